/** What is particular to files about turns and failing saves. The contract has the rest. */
import fs from "node:fs"
import promises from "node:fs/promises"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect, Logger } from "effect"
import {
  entry,
  openFiles,
  patch,
  save,
  scratchFolder,
  systemError,
  texts,
  turnEntry,
} from "../../../agent/test/support/stores.ts"

/** `fresh` gives a client that has read nothing yet. */
const setUp = Effect.gen(function* () {
  const folder = yield* scratchFolder
  const fresh = Effect.map(
    Effect.suspend(() => openFiles(folder)),
    ({ store }) => store,
  )
  const store = yield* fresh
  yield* save(store, "a", entry("one"))
  return { store, fresh, path: join(folder, fs.readdirSync(folder).join()) }
})

it.live("a recent turn, and the logs with no wanted turn, are read only at their ends", () =>
  Effect.gen(function* () {
    const { store, fresh } = yield* setUp
    yield* save(store, "a", turnEntry("old", "finished"), entry("x".repeat(2_000_000)), turnEntry("new", "suspended"))
    const other = yield* fresh
    let wholeReads = 0
    yield* patch(
      promises,
      "open",
      (open) =>
        (...args) => (wholeReads++, open(...args)),
    )
    expect([(yield* other.turn("a", "new")).status, yield* other.unfinished(["interrupted"]), wholeReads]).toEqual([
      "suspended",
      [],
      0,
    ])
    expect([(yield* other.turn("a", "old")).status, wholeReads]).toEqual(["finished", 1])
  }),
)

it.live("a waiting turn is found behind a torn save, and in a log that an editor has saved", () =>
  Effect.gen(function* () {
    const { store, fresh, path } = yield* setUp
    yield* save(store, "a", turnEntry("t", "suspended"))
    const text = fs.readFileSync(path, "utf8")
    for (const saved of [`${text}0123456789abcdef {"at":`, text.trimEnd(), `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
      fs.writeFileSync(path, saved)
      expect(yield* (yield* fresh).unfinished(["suspended"])).toEqual([
        { conversation: "a", id: "t", status: "suspended" },
      ])
      expect((yield* (yield* fresh).turn("a", "t")).status).toBe("suspended")
    }
  }),
)

it.live("a damaged log or a copy does not spoil the listing of turns", () =>
  Effect.gen(function* () {
    const { store, fresh, path } = yield* setUp
    for (const name of ["a", "b"]) yield* save(store, name, turnEntry("t", "suspended"))
    fs.copyFileSync(path, `${path}.copy.log`)
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace('"one"', '"ore"'))
    expect(yield* (yield* fresh).unfinished(["suspended"])).toMatchObject([{ conversation: "b" }])
  }).pipe(Effect.provide(Logger.layer([]))),
)

it.live.each([
  ["an append", "close", {}],
  ["a rewrite", "sync", { clearsMessages: true }],
])("%s that fails after it has written is stored once when it is tried again", ([, step, more]) =>
  Effect.gen(function* () {
    const { store, fresh, path } = yield* setUp
    yield* save(store, "a", entry("x".repeat(100_000)))
    const lease = yield* store.lease("a", "fail")
    const next = entry("next", more)
    const failing = patch(promises, "open", (open) => async (file, ...rest) => {
      const handle = await open(file, ...rest)
      const real = handle[step].bind(handle)
      if (fs.statSync(file).isDirectory() || (step === "close" && file === path))
        handle[step] = () => real().then(() => Promise.reject(systemError("EIO")))
      return handle
    })
    const error = yield* Effect.flip(Effect.scoped(Effect.andThen(failing, lease.append(next))))
    expect([error.isRetryable, (yield* texts(yield* fresh, "a")).at(-1)]).toEqual([true, "next"])
    yield* Effect.forEach([next, entry("last")], lease.append)
    expect((yield* texts(yield* fresh, "a")).filter((text) => text.length === 4)).toEqual(["next", "last"])
  }),
)

it.live.each([
  ["EIO", 3000, true],
  ["EIO", 4500, false],
  ["EPERM", 60_000, true],
])("a lock whose renewals fail with %s is held after %i ms: %s", ([code, silentMs, isHeld]) =>
  Effect.gen(function* () {
    const { store } = yield* setUp
    let [renew, now] = [() => {}, Date.now()]
    yield* patch(Date, "now", () => () => now)
    yield* patch(globalThis, "setInterval", (setInterval) => (run, ms) => setInterval((renew = run), ms))
    const lease = yield* store.lease("a", "fail")
    const loss = yield* Effect.forkChild(lease.lost, { startImmediately: true })
    yield* patch(fs, "utimesSync", () => () => {
      throw systemError(code)
    })
    now += silentMs
    renew()
    expect([loss.pollUnsafe() === undefined, yield* lease.isHeld]).toEqual([isHeld, isHeld])
  }),
)
