import * as fs from "node:fs"
import { join } from "node:path"
import { inspect } from "node:util"
import { Agent, Models, NodeAgent } from "@caretwire/agent"
import { Login, TokenStore } from "@caretwire/auth"
import { LoopbackServer } from "@caretwire/simulator"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect } from "effect"
import {
  entry,
  openFiles,
  reasonOf,
  reveal,
  save,
  scratchFolder,
  texts,
  tokens,
} from "../../../agent/test/support/stores.ts"

/** A store that holds the conversation "a" with two entries. */
const setUp = Effect.gen(function* () {
  const folder = join(yield* scratchFolder, "new")
  const stores = yield* openFiles(folder)
  yield* save(stores.store, "a", entry("one"), entry("twö 🦀"))
  return { ...stores, folder, path: join(folder, fs.readdirSync(folder).join()) }
})

const filesIn = (folder: string) =>
  fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => fs.statSync(join(folder, file)).isFile())

it.live("a save that was cut at any byte is absent, and the next one takes its place", () =>
  Effect.gen(function* () {
    const { store, path } = yield* setUp
    const whole = fs.readFileSync(path)
    for (let size = whole.lastIndexOf("\n", -2) + 1; size < whole.length - 1; size++) {
      fs.writeFileSync(path, Buffer.concat([whole.subarray(0, size), Buffer.alloc(size % 2 ? 64 : 0)]))
      expect(yield* texts(store, "a")).toEqual(["one"])
      yield* save(store, "a", entry("next"))
      expect(yield* texts(store, "a")).toEqual(["one", "next"])
    }
  }),
)

it.live("a file that has lost its last line end, or gained a BOM and CRLF, loses nothing", () =>
  Effect.gen(function* () {
    const { store, path } = yield* setUp
    const text = fs.readFileSync(path, "utf8")
    for (const saved of [text.trimEnd(), `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
      fs.writeFileSync(path, saved)
      yield* save(store, "a", entry("3"), entry("4"))
      expect(yield* texts(store, "a")).toEqual(["one", "twö 🦀", "3", "4"])
    }
  }),
)

const damages: Array<[string, (text: string) => string, string]> = [
  ["a changed letter", (text) => text.replace('"one"', '"ore"'), "line 2"],
  ["a changed last entry", (text) => text.replace("twö", "two"), "line 3"],
  ["foreign text at the end", (text) => `${text}notes`, "line 4"],
  ["a broken header", (text) => text.slice(1), "line 1"],
  ["nothing", () => "", "line 1"],
  ["a newer version", (text) => text.replace('"version":2', '"version":3'), "newer caretwire"],
]
for (const [what, damage, place] of damages)
  it.live(`a file with ${what} is reported, never overwritten, and can be removed`, () =>
    Effect.gen(function* () {
      const { store, path } = yield* setUp
      const damaged = damage(fs.readFileSync(path, "utf8"))
      fs.writeFileSync(path, damaged)
      for (const use of [store.read("a"), store.lease("a", "fail")]) {
        const { reason, message } = yield* Effect.flip(use)
        expect([reason._tag, message.includes(path), message.includes(place)]).toEqual(["StoreDamaged", true, true])
      }
      yield* store.list
      expect(fs.readFileSync(path, "utf8")).toBe(damaged)
      expect(yield* store.remove("a")).toBe(true)
    }),
  )

it.live("a damaged login is reported without its tokens, never overwritten, and can be removed", () =>
  Effect.gen(function* () {
    const { login, folder } = yield* setUp
    for (const text of [
      '{"version":1,"accessToken":"SECRET',
      '{"version":2,"accessToken":"SECRET","refreshToken":""}',
    ]) {
      fs.writeFileSync(join(folder, "login.json"), text)
      const error = yield* Effect.flip(login.update(() => Effect.succeed(tokens("new"))))
      expect(error.reason._tag).toBe("StoreDamaged")
      expect(inspect(error, { depth: null })).not.toContain("SECRET")
      expect(fs.readFileSync(join(folder, "login.json"), "utf8")).toBe(text)
    }
    expect(yield* login.remove).toBe(true)
  }),
)

it.live.skipIf(process.platform === "win32")("only the owner can read the folder and its files", () =>
  Effect.gen(function* () {
    const { login, folder, path } = yield* setUp
    fs.writeFileSync(join(folder, "login.json"), '{"version":1,"accessToken":"a","refreshToken":"b"}', { mode: 0o644 })
    yield* login.update(() => Effect.succeed(tokens("new")))
    const modes = [folder, path, join(folder, "login.json")].map((file) => fs.statSync(file).mode & 0o777)
    expect(modes).toEqual([0o700, 0o600, 0o600])
  }),
)

it.live("no name leads out of the folder", () =>
  Effect.gen(function* () {
    const root = yield* scratchFolder
    const { store } = yield* openFiles(join(root, "x", "y"))
    const names = ["../a", "../../a", join(root, "a"), "..\\a", ".", "🦀".repeat(100)]
    for (const name of names) yield* save(store, name, entry(name))
    expect(filesIn(root)).toEqual(names.map(() => expect.stringMatching(/^x.y.\w*-[0-9a-f]{24}\.log$/)))
  }),
)

it.live("the list passes over copies and other files", () =>
  Effect.gen(function* () {
    const { store, folder, path } = yield* setUp
    fs.copyFileSync(path, join(folder, "backup.log"))
    fs.mkdirSync(join(folder, "old.log"))
    expect(yield* store.list).toMatchObject([{ name: "a" }])
  }),
)

it.live("appending leaves the earlier bytes where they are", () =>
  Effect.gen(function* () {
    const { store, path } = yield* setUp
    const [before, { ino }] = [fs.readFileSync(path, "utf8"), fs.statSync(path)]
    yield* save(store, "a", entry("three"))
    expect(fs.statSync(path).ino).toBe(ino)
    expect(fs.readFileSync(path, "utf8").replace(before, "")).toMatch(/^[0-9a-f]{16} \{.*"three".*\}\n$/)
  }),
)

it.live("a folder that cannot be made is a typed error", () =>
  Effect.gen(function* () {
    const { store, login } = yield* openFiles(join((yield* setUp).path, "inside-a-file"))
    for (const use of [store.lease("a", "wait"), store.list, login.update(() => Effect.succeed(tokens("a")))])
      expect(yield* reasonOf(use)).toBe("StoreUnavailable")
  }),
)

it.live("after a login, a listing and a turn, only the login's file holds a token", () =>
  Effect.gen(function* () {
    const home = yield* scratchFolder
    const { url } = yield* LoopbackServer.make({ auth: {} })
    const environment = {
      XDG_CONFIG_HOME: join(home, "config"),
      XDG_DATA_HOME: join(home, "data"),
      XDG_CACHE_HOME: join(home, "cache"),
    }
    const secrets = yield* Effect.gen(function* () {
      const pending = yield* Login.begin()
      const stored = yield* pending.tokens
      yield* TokenStore.TokenStore.use((login) => login.update(() => Effect.succeed(stored)))
      yield* Models.Models.use((models) => models.list())
      yield* Agent.Agent.use((agent) => agent.run({ prompt: "hi", conversation: "a" }))
      return reveal(stored) ?? []
    }).pipe(
      Effect.provide(NodeAgent.layer({ baseUrl: url })),
      Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(environment)),
    )
    const holdsToken = (file: string) =>
      secrets.some((secret) => fs.readFileSync(join(home, file), "utf8").includes(secret))
    expect(filesIn(home)).toHaveLength(3)
    expect(filesIn(home).filter(holdsToken)).toEqual([join("config", "caretwire", "login.json")])
  }),
)
