/** The file stores among real processes: other holders and writers, and a host. */
import { execFile } from "node:child_process"
import * as fs from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { entry, openFiles, reasonOf, reveal, save, scratchFolder, texts } from "../../../agent/test/support/stores.ts"
import { fixture, start } from "./child.ts"

const ROOT = fileURLToPath(new URL("../../../..", import.meta.url))

const setUp = Effect.gen(function* () {
  const folder = yield* scratchFolder
  const { store } = yield* openFiles(folder)
  yield* save(store, "a", entry("one"))
  const path = join(folder, fs.readdirSync(folder).join())
  return {
    store,
    folder,
    path,
    tryLease: reasonOf(Effect.scoped(store.lease("a", "fail"))),
    /** As if nobody had renewed the lock for a minute. */
    age: Effect.sync(() => fs.utimesSync(`${path}.lock`, new Date(), new Date(Date.now() - 60_000))),
  }
})

/** Every module that the package exports. */
const entryPoints = () =>
  Object.entries(JSON.parse(fs.readFileSync(join(ROOT, "package.json"), "utf8")).exports).flatMap(
    ([subpath, target]) => {
      const [name, file] = [`caretwire${subpath.slice(1)}`, (target as { default?: string } | null)?.default]
      if (file === undefined) return []
      if (!file.endsWith("*.js")) return [name]
      const modules = fs.readdirSync(join(ROOT, file, "..")).filter((module) => module.endsWith(".js"))
      return modules.map((module) => name.replace("*", module.slice(0, -3)))
    },
  )

describe.concurrent("processes", () => {
  it.live("no entry point hooks the process, so a host's slow shutdown runs to its end", () =>
    Effect.gen(function* () {
      expect(entryPoints()).toEqual(expect.arrayContaining(["caretwire", "caretwire/pi", "caretwire/auth/Login"]))
      const host = yield* start("host.mjs", yield* scratchFolder, ...entryPoints())
      expect([yield* host.next, yield* host.kill("SIGTERM")]).toEqual(["[]", 0])
    }),
  )

  it.live("two processes lose none of each other's entries and login updates", () =>
    Effect.gen(function* () {
      const folder = yield* scratchFolder
      const write = Effect.promise(() => promisify(execFile)(process.execPath, [fixture("writer.mjs"), folder, "100"]))
      yield* Effect.all([write, write], { concurrency: 2 })
      const { store, login } = yield* openFiles(folder)
      expect(yield* texts(store, "a")).toEqual(Array.from({ length: 200 }, (_, index) => String(index)))
      expect(reveal(yield* login.read)).toEqual(["200", "200"])
    }),
  )

  it.live("a holder whose event loop is blocked keeps its lock, and saves afterwards", () =>
    Effect.gen(function* () {
      const { store, folder, age, tryLease } = yield* setUp
      const holder = yield* start("holder.mjs", folder)
      yield* Effect.andThen(holder.next, age)
      expect(yield* tryLease).toBe("ConversationBusy")
      expect(yield* Effect.andThen(holder.ask("go"), holder.ended)).toBe(0)
      expect([yield* texts(store, "a"), fs.readdirSync(folder).length]).toEqual([["one", "after the block"], 1])
    }),
  )

  it.live("a killed holder's turn reads as interrupted, and its lock is taken over, at once", () =>
    Effect.gen(function* () {
      const { store, folder, tryLease } = yield* setUp
      const holder = yield* start("holder.mjs", folder)
      const status = Effect.map(store.turn("a", "t"), (turn) => turn.status)
      expect(yield* Effect.andThen(holder.next, status)).toBe("running")
      expect(yield* Effect.andThen(holder.kill("SIGKILL"), status)).toBe("interrupted")
      expect([yield* tryLease, fs.readdirSync(folder).length]).toEqual(["no failure", 1])
    }),
  )

  it.live("a blocked holder whose lock another has taken writes nothing, and leaves that lock alone", () =>
    Effect.gen(function* () {
      const { store, folder, path } = yield* setUp
      const holder = yield* start("holder.mjs", folder)
      yield* holder.next
      fs.rmdirSync(`${path}.lock`)
      yield* store.lease("a", "fail")
      expect(yield* holder.ask("go")).toBe("StoreUnavailable")
      yield* holder.ended
      expect([yield* texts(store, "a"), fs.existsSync(`${path}.lock`)]).toEqual([["one"], true])
    }),
  )
})
