/** A process that is stopped in mid-turn, for longer than its lease lasts. */
import * as fs from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Schedule } from "effect"
import { openFiles, scratchFolder } from "../../../agent/test/support/stores.ts"
import { databaseUrl, openPostgres, scratchSchema } from "../../../postgres/test/support.ts"
import { start } from "./child.ts"

const until = (condition) => Effect.repeat(condition, { until: Boolean, schedule: Schedule.spaced(20) })

/** Where the storage is, a client of it, and a wait until the frozen holder's lease has run out. */
const kinds = {
  file: Effect.gen(function* () {
    const place = yield* scratchFolder
    // A holder on this machine never loses its lock, so this one is made to look like one elsewhere.
    const expire = Effect.sync(() => {
      const lock = join(
        place,
        fs.readdirSync(place).find((file) => file.endsWith(".lock")),
      )
      fs.rmSync(`${lock}.holder`)
      fs.utimesSync(lock, new Date(), new Date(Date.now() - 60_000))
    })
    return { place, expire, ...(yield* openFiles(place)) }
  }),
  PostgreSQL: Effect.gen(function* () {
    const { url, sql } = yield* scratchSchema
    const expire = until(Effect.map(sql`SELECT FROM caretwire_leases WHERE expires_at < now()`, (rows) => rows.length))
    return { place: url, expire, ...(yield* openPostgres(url)) }
  }),
}

for (const [kind, storage] of Object.entries(kinds))
  describe.concurrent.skipIf(process.platform !== "linux" || (kind === "PostgreSQL" && databaseUrl === ""))(
    kind,
    () => {
      const wakes = Effect.fnUntraced(function* (meanwhile) {
        const { place, expire, store } = yield* storage
        const child = yield* start("frozen.mjs", kind, place)
        expect(yield* child.next).toBe("freezing")
        yield* until(Effect.sync(() => fs.readFileSync(`/proc/${child.pid}/stat`, "utf8").includes(") T ")))
        yield* Effect.andThen(expire, meanwhile(store))
        process.kill(child.pid, "SIGCONT")
        return yield* child.next
      })

      it.live("starts no tool if another has taken the conversation", () =>
        Effect.map(
          wakes((store) => store.lease("a", "wait")),
          (ending) => expect(ending).toBe("StoreUnavailable, after 0 runs"),
        ),
      )

      it.live("goes on if nobody has", () =>
        Effect.map(
          wakes(() => Effect.void),
          (ending) => expect(ending).toBe("done, after 1 runs"),
        ),
      )
    },
  )
