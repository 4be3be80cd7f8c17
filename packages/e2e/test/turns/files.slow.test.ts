import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { EmbeddedTurns, FileConversationStore, Policy } from "@caretwire/agent"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Stream } from "effect"
import { scratchFolder } from "../../../agent/test/support/stores.ts"
import { call, say } from "../turn/support.ts"
import { suite } from "./suite.ts"
import { always, failure, textOf, typesOf, world } from "./support.ts"

const onFiles = (directory) => ({ store: () => FileConversationStore.layer({ directory }), turns: EmbeddedTurns.layer })
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name))

describe.concurrent("the embedded Layer on files", () => suite(Effect.map(scratchFolder, onFiles)))

describe.concurrent("the files of events", () => {
  const turn = { conversation: "../c", id: "../../job" }
  const suspended = Effect.gen(function* () {
    const folder = yield* scratchFolder
    const { boot } = yield* world(onFiles(folder), [always("go", say("Één. "), call("a", "pay"), say("Two."))])
    const one = yield* boot()
    const events = yield* one.upTo(yield* one.start({ ...turn, prompt: "go" }), "suspended")
    yield* one.stop
    const path = filesIn(folder).find((file) => file.endsWith(".jsonl") && dirname(file).endsWith(".turns"))
    const change = (edit) => fs.writeFileSync(path, edit(fs.readFileSync(path, "utf8")))
    return { folder, path, events, change, boot }
  })

  it.live("are private, leave no lock, and go with their conversation", () =>
    Effect.gen(function* () {
      const { folder, boot } = yield* suspended
      expect(filesIn(folder).filter((file) => /\.(lock|holder)$/.test(file) || fs.statSync(file).mode & 0o077)).toEqual(
        [],
      )
      yield* (yield* boot()).store.remove(turn.conversation)
      expect(filesIn(folder)).toEqual([])
    }),
  )

  it.live.each([
    ["a write that a crash cut short", (text) => `${text}{"sequence":99,"at":1,"state":"runn`],
    ["a byte order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ])("go on after %s", ([, edit]) =>
    Effect.gen(function* () {
      const { events, change, boot } = yield* suspended
      change(edit)
      const two = yield* boot()
      yield* two.decide(turn, { a: Policy.allow })
      const all = yield* two.all(turn)
      expect([all.slice(0, events.length), textOf(all)]).toEqual([events, "Één. Two."])
    }),
  )

  it.live.each([
    ["of a newer version", (text) => text.replace('"version":1', '"version":2'), /newer caretwire/],
    ["with a line missing", (text) => text.replace(/^\{"sequence":2,.*\n/m, ""), /event 2 is missing/],
    ["with a damaged event", (text) => text.replace('"type":"started"', '"type":"started'), /is damaged/],
  ])("are refused and left as they are, %s", ([, edit, words]) =>
    Effect.gen(function* () {
      const { path, change, boot } = yield* suspended
      change(edit)
      const before = fs.readFileSync(path, "utf8")
      const two = yield* boot({ retention: 1 })
      for (const effect of [two.all(turn), two.decide(turn, { a: Policy.allow }), two.cancel(turn)])
        expect(yield* failure(effect)).toMatch(new RegExp(`^StoreDamaged.*${words.source}`))
      expect(fs.readFileSync(path, "utf8")).toBe(before)
    }),
  )

  it.live("go on after a kill that left their lock behind", () =>
    Effect.gen(function* () {
      const { path, boot } = yield* suspended
      fs.writeFileSync(`${path}.holder`, "")
      fs.utimesSync(`${path}.holder`, 1, 1)
      const two = yield* boot()
      yield* two.decide(turn, { a: Policy.allow })
      expect((yield* two.result(turn)).answer).toBe("Two.")
    }),
  )

  it.live("are given to a reader only once their writer has flushed them", () =>
    Effect.gen(function* () {
      const { path, boot } = yield* suspended
      const { events } = (yield* boot()).store
      const order = []
      const write = Effect.gen(function* () {
        yield* FileLock.holdBriefly(path)
        const readers = yield* Effect.forEach([events.last(turn), Stream.runDrain(events.read(turn, 0))], (read) =>
          Effect.forkChild(Effect.map(read, () => order.push("read"))),
        )
        yield* Effect.sleep(50)
        order.push("flushed")
        return readers
      })
      yield* Fiber.joinAll(yield* Effect.scoped(write))
      expect(order).toEqual(["flushed", "read", "read"])
    }),
  )

  it.live.runIf(process.platform === "linux")("do not take a full disk for an outage", () =>
    Effect.gen(function* () {
      const { path, boot } = yield* suspended
      const { events } = (yield* boot()).store
      fs.rmSync(path)
      fs.symlinkSync("/dev/full", path)
      const error = yield* Effect.flip(events.append(turn, { after: 0, events: ["1"], state: "runnable", at: 1 }))
      expect(error).toMatchObject({ message: expect.stringContaining("ENOSPC"), isRetryable: false })
    }),
  )

  it.live("give each number to one of the stores that race for it", () =>
    Effect.gen(function* () {
      const { boot } = yield* world(onFiles(yield* scratchFolder))
      const stores = yield* Effect.forEach([1, 2, 3], () => Effect.map(boot(), ({ store }) => store.events))
      const winners = []
      for (const after of [0, 1, 2]) {
        const add = (events, index) => events.append(turn, { after, events: [`${index}`], state: "waiting", at: 1 })
        const won = yield* Effect.forEach(stores, add, { concurrency: 3 })
        expect(won.filter(Boolean)).toHaveLength(1)
        winners.push({ sequence: after + 1, json: `${won.indexOf(true)}` })
      }
      expect(yield* Stream.runCollect(stores[0].read(turn, 0))).toEqual(winners)
    }),
  )

  it.live("open in version 1, whose suspended turn and queued turn go on", () =>
    Effect.gen(function* () {
      const folder = yield* scratchFolder
      fs.cpSync(new URL("fixtures/v1", import.meta.url), folder, { recursive: true })
      const { boot, ran } = yield* world(onFiles(folder), [always("Pay", call("a", "pay"), say("Paid."))])
      const one = yield* boot({ retention: Infinity })
      const [done, waiting, queued] = ["done", "waiting", "queued"].map((id) => ({ conversation: "shop", id }))
      expect(typesOf(yield* one.all(done))).toEqual(["queued", "started", "text", "finish"])
      expect(yield* one.status(waiting)).toMatchObject({ status: "suspended", calls: [{ id: "a", args: { sum: 5 } }] })
      yield* one.decide(waiting, { a: Policy.allow })
      expect((yield* one.result(queued)).text).toContain("Thanks")
      expect([textOf(yield* one.all(waiting)), ran]).toEqual(["Paid.", ["a"]])
    }),
  )
})
