/** The lock and the atomic write of the file stores, within one process. `processes.slow.test.ts` has the rest. */
import fs from "node:fs"
import promises from "node:fs/promises"
import os from "node:os"
import { join } from "node:path"
import { ConversationStore, FileConversationStore } from "@caretwire/agent"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect } from "effect"
import {
  entry,
  openFiles,
  patch,
  reasonOf,
  reveal,
  save,
  scratchFolder,
  systemError,
  texts,
  tokens,
} from "../../../agent/test/support/stores.ts"

/** Two clients of a folder that holds the conversation "a". */
const setUp = Effect.gen(function* () {
  const folder = yield* scratchFolder
  const [{ store, login }, { store: other }] = [yield* openFiles(folder), yield* openFiles(folder)]
  yield* save(store, "a", entry("one"))
  return { store, login, other, folder, path: join(folder, fs.readdirSync(folder).join()) }
})

/** A lock that was last renewed this long ago, with no holder's name unless one is given. */
const leaveLock = (path: string, ageMs: number, holder?: object) => {
  fs.mkdirSync(`${path}.lock`)
  fs.utimesSync(`${path}.lock`, new Date(), new Date(Date.now() - ageMs))
  const { ino, birthtimeMs } = fs.statSync(`${path}.lock`)
  if (holder) fs.writeFileSync(`${path}.lock.holder`, JSON.stringify({ ...holder, directory: `${ino} ${birthtimeMs}` }))
}

const ownName = (store: ConversationStore.Service, path: string) =>
  Effect.scoped(Effect.map(store.lease("a", "fail"), () => JSON.parse(fs.readFileSync(`${path}.lock.holder`, "utf8"))))

const advanceClock = (ms: number) => patch(Date, "now", (now) => () => now() + ms)

it.live("a live holder keeps its lock when the clock jumps, as it does after a sleep", () =>
  Effect.gen(function* () {
    const { store, other } = yield* setUp
    const lease = yield* store.lease("a", "fail")
    yield* advanceClock(60_000)
    expect(yield* reasonOf(other.lease("a", "fail"))).toBe("ConversationBusy")
    yield* lease.append(entry("two"))
    expect(yield* texts(other, "a")).toEqual(["one", "two"])
  }),
)

/** Runs `look` at each turn of the event loop, which is wherever a tool could block it, until the scope closes. */
const atEachTick = (look: () => void) =>
  Effect.suspend(() => {
    let next = setImmediate(function tick() {
      next = setImmediate(tick)
      look()
    })
    return Effect.addFinalizer(() => Effect.sync(() => clearImmediate(next)))
  })

it.live("wherever the event loop is blocked, a lock that is being taken or released has its holder's name", () =>
  Effect.gen(function* () {
    const { store, path } = yield* setUp
    const seen = new Set()
    yield* atEachTick(() => fs.existsSync(`${path}.lock`) && seen.add(fs.existsSync(`${path}.lock.holder`)))
    for (let round = 0; round < 10; round++) yield* save(store, "a", entry("more"))
    expect(seen).toEqual(new Set([true]))
  }),
)

it.live("a holder that is blocked just after a renewal does not take its successor's lock for its own", () =>
  Effect.gen(function* () {
    const { store, path } = yield* setUp
    let renew = () => {}
    yield* patch(globalThis, "setInterval", (setInterval) => (run, ms) => setInterval((renew = run), ms))
    const lease = yield* store.lease("a", "fail")
    // Long enough for the successor's directory to get another time of birth.
    yield* Effect.sleep(20)
    const { mtimeMs } = fs.statSync(`${path}.lock`)
    renew()
    for (let tick = 0; tick < 20; tick++) yield* Effect.promise(() => Promise.resolve())
    while (fs.statSync(`${path}.lock`).mtimeMs === mtimeMs);
    fs.rmdirSync(`${path}.lock`)
    leaveLock(path, 500)
    yield* Effect.sleep(5)
    expect(yield* reasonOf(lease.append(entry("stale")))).toBe("StoreUnavailable")
  }),
)

it.live("a refresh that has lost its lock cannot undo a later login or logout, and is stored if there was none", () =>
  Effect.gen(function* () {
    const { login, folder } = yield* setUp
    const logIn = (token: string) => login.update(() => Effect.succeed(tokens(token)))
    const loseLock = Effect.sync(() => fs.rmdirSync(join(folder, "login.json.lock")))
    const outlast = (meanwhile) =>
      reasonOf(login.update(() => loseLock.pipe(Effect.andThen(meanwhile), Effect.as(tokens("late")))))
    yield* logIn("first")
    expect([yield* outlast(logIn("second")), reveal(yield* login.read)?.[0]]).toEqual(["StoreUnavailable", "second"])
    expect([yield* outlast(Effect.void), reveal(yield* login.read)?.[0]]).toEqual(["no failure", "late"])
    expect([yield* outlast(login.remove), yield* login.read]).toEqual(["StoreUnavailable", undefined])
  }),
)

it.live.runIf(process.platform === "linux")("a holder whose pid another process has got is dead", () =>
  Effect.gen(function* () {
    const { store, path } = yield* setUp
    leaveLock(path, 0, { ...(yield* ownName(store, path)), startedAt: "1" })
    expect(yield* reasonOf(store.lease("a", "fail"))).toBe("no failure")
  }),
)

it.live("a dead holder's name does not free a lock that somebody else has made since", () =>
  Effect.gen(function* () {
    const { store, path } = yield* setUp
    const dead = { ...(yield* ownName(store, path)), startedAt: "1", directory: "1 1" }
    leaveLock(path, 0)
    fs.writeFileSync(`${path}.lock.holder`, JSON.stringify(dead))
    expect(yield* reasonOf(store.lease("a", "fail"))).toBe("ConversationBusy")
  }),
)

it.live("a holder that cannot be looked up is watched, and loses its lock only if it stays silent", () =>
  Effect.gen(function* () {
    const outcome = Effect.fnUntraced(function* (changes: object, ageMs: number, wakes = false) {
      const { store, path } = yield* setUp
      leaveLock(path, ageMs, { ...(yield* ownName(store, path)), ...changes })
      if (wakes) setTimeout(() => fs.utimesSync(`${path}.lock`, new Date(), new Date()), 100)
      return yield* reasonOf(store.lease("a", "fail"))
    })
    const outcomes = {
      elsewhereSilent: outcome({ machine: "another" }, 60_000),
      elsewhereWaking: outcome({ machine: "another" }, 60_000, true),
      pidInUse: outcome({ startedAt: undefined }, 60_000),
      pidInUseForLong: outcome({ startedAt: undefined }, 3_600_000),
    }
    expect(yield* Effect.all(outcomes, { concurrency: "unbounded" })).toEqual({
      elsewhereSilent: "no failure",
      elsewhereWaking: "ConversationBusy",
      pidInUse: "ConversationBusy",
      pidInUseForLong: "no failure",
    })
  }),
)

it.live.runIf(process.platform === "linux")("exactly one of many takes over a dead holder's lock", () =>
  Effect.gen(function* () {
    const { store, folder, path } = yield* setUp
    const clients = yield* Effect.replicateEffect(openFiles(folder), 12)
    const dead = { ...(yield* ownName(store, path)), startedAt: "1" }
    for (let round = 0; round < 40; round++) {
      leaveLock(path, 60_000, dead)
      const tries = clients.map(({ store }, index) => Effect.delay(reasonOf(store.lease("a", "fail")), index % 3))
      const reasons = yield* Effect.scoped(Effect.all(tries, { concurrency: "unbounded" }))
      expect(reasons.filter((reason) => reason !== "ConversationBusy")).toEqual(["no failure"])
    }
  }),
)

it.live("a holder whose lock was taken over cannot overwrite its successor, not even by compacting", () =>
  Effect.gen(function* () {
    const { store, other, folder } = yield* setUp
    yield* save(store, "large", entry("x".repeat(100_000)))
    for (const name of ["a", "new", "large"]) {
      const stale = yield* store.lease(name, "fail")
      for (const file of fs.readdirSync(folder)) if (file.endsWith(".lock")) fs.rmdirSync(join(folder, file))
      yield* save(other, name, entry("successor"))
      expect(yield* reasonOf(stale.append(entry("stale", { clearsMessages: true })))).toBe("StoreUnavailable")
      expect((yield* texts(store, name))?.at(-1)).toBe("successor")
    }
  }),
)

it.live("logging out removes the tokens that a killed save left behind, and no backup", () =>
  Effect.gen(function* () {
    const folder = yield* scratchFolder
    const backups = ["login.json.1", "login.json.1798301998", "login.json.20261201", "login.json.tmp"]
    for (const file of [...backups, "login.json.caretwire-0123456789abcdef.tmp"]) {
      fs.writeFileSync(join(folder, file), "SECRET")
      fs.utimesSync(join(folder, file), new Date(), new Date(Date.now() - 3_600_000))
    }
    yield* (yield* openFiles(folder)).login.remove
    expect(fs.readdirSync(folder).sort()).toEqual(backups)
  }),
)

it.live("a lock with no holder's name and a half-written file with a numbered name do no harm", () =>
  Effect.gen(function* () {
    const { store, login, folder, path } = yield* setUp
    for (const file of [path, join(folder, "login.json")]) {
      leaveLock(file, 60_000)
      fs.writeFileSync(`${file}.2718281828`, "{")
    }
    const logIn = login.update(() => Effect.succeed(tokens("new")))
    yield* Effect.all([save(store, "a", entry("two")), logIn], { concurrency: 2 })
    expect([yield* texts(store, "a"), reveal(yield* login.read)?.[0]]).toEqual([["one", "two"], "new"])
    expect((yield* store.list).map(({ name }) => name)).toEqual(["a"])
  }),
)

it.live.skipIf(process.platform === "win32")("a login that is a symbolic link stays one", () =>
  Effect.gen(function* () {
    const { login, folder } = yield* setUp
    const real = join(yield* scratchFolder, "real.json")
    fs.writeFileSync(real, '{"version":1,"accessToken":"a","refreshToken":"b"}')
    fs.symlinkSync(real, join(folder, "login.json"))
    yield* login.update(() => Effect.succeed(tokens("new")))
    expect(fs.readFileSync(real, "utf8")).toContain("refresh-new")
  }),
)

it.live("where the environment names no home, the system's is used", () =>
  Effect.gen(function* () {
    const home = yield* scratchFolder
    yield* patch(os, "homedir", () => () => home)
    for (const environment of [{}, { HOME: "", USERPROFILE: "" }])
      yield* ConversationStore.ConversationStore.use((store) => save(store, "a", entry("hi"))).pipe(
        Effect.provide(FileConversationStore.layer()),
        Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(environment)),
      )
    const [log] = fs.readdirSync(home, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".log"))
    expect(fs.readFileSync(join(home, log), "utf8").match(/"hi"/g)).toHaveLength(2)
  }),
)

it.live("a file that is briefly in use, as on Windows, is tried again", () =>
  Effect.gen(function* () {
    const { store, login, folder } = yield* setUp
    const refusingOnce = (original) => {
      const refused = new Set()
      return (path, other) => {
        if (other?.recursive || refused.size === refused.add(path).size) return original(path, other)
        throw systemError("EPERM")
      }
    }
    for (const name of ["mkdir", "rmdir", "unlink", "rename"]) {
      yield* patch(promises, name, refusingOnce)
      yield* patch(fs, `${name}Sync`, refusingOnce)
    }
    yield* login.update(() => Effect.succeed(tokens("new")))
    expect(reveal(yield* login.read)?.[0]).toBe("new")
    expect([yield* store.remove("a"), fs.readdirSync(folder)]).toEqual([true, ["login.json"]])
  }),
)

it.live("a torn line is cut where a handle that appends cannot truncate, as on Windows", () =>
  Effect.gen(function* () {
    const { store, other, path } = yield* setUp
    yield* patch(promises, "open", (open) => async (file, flags, mode) => {
      const handle = await open(file, flags, mode)
      if (flags & fs.constants.O_APPEND) handle.truncate = () => Promise.reject(systemError("EPERM"))
      return handle
    })
    fs.appendFileSync(path, '0123456789abcdef {"at":')
    yield* save(store, "a", entry("two"))
    expect(yield* texts(other, "a")).toEqual(["one", "two"])
  }),
)
