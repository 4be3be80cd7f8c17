import { Agent, Compaction, ConversationStore, Message, Steering } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { call, fail, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const model = "gpt-5.4-high"
const summary = { when: "Write the summary", steps: [say("The gist.")], times: "always" }
const ok = { steps: [say("ok")], times: "always" }
const tooLong = fail("resource_exhausted", { kind: "CONVERSATION_TOO_LONG" })
const chat = (turns, size = 0) =>
  Array.from({ length: turns }, (_, n) => [Message.user(`q${n}${".".repeat(size)}`), Message.assistant(`a${n}`)]).flat()
const calls = (from, to) =>
  Array.from({ length: to - from }, (_, n) => [call(`c${from + n}`), { type: "await" }]).flat()
const stored = (name) => ConversationStore.ConversationStore.use((store) => store.read(name))
const isSummaryRun = ({ prompt }) => prompt.includes(summary.when)

describe("compaction", () => {
  it.effect("summarises in pieces that fit and miss nothing, and the store keeps every message", () =>
    Effect.gen(function* () {
      const history = chat(110, 6000)
      const { of } = yield* turn({ model, history, conversation: "c", compaction: true, retries: 0 })
      const pieces = (yield* runs).filter(isSummaryRun).map(({ prompt }) => prompt)
      const [report] = of("compaction")
      expect(report).toMatchObject({
        summary: "The gist.",
        requests: pieces.length,
        summarisedMessages: 221 - report.keptMessages,
      })
      expect([pieces.length > 1, pieces.every(({ length }) => length < 210_000)]).toEqual([true, true])
      const sent = [...pieces, ...outline((yield* runs).at(-1))].join("\n")
      expect(sent.match(/\bq\d+/g)).toEqual(history.filter(({ role }) => role === "user").map((_, n) => `q${n}`))
      expect((yield* stored("c")).messages.slice(0, 220)).toEqual(history)
      expect((yield* turn({ model, conversation: "c", prompt: "more" })).of("retry")).toEqual([])
      expect(outline((yield* runs).at(-1))[0]).toContain("The gist.")
    }).pipe(simulated([summary, ok])),
  )

  it.effect("lets a chat of 300 turns finish", () =>
    Effect.gen(function* () {
      for (let count = 0; count < 300; count++)
        yield* Simulator.fastForward(Agent.run({ model, prompt: `q${count}`, conversation: "c", compaction: true }))
      const { messages } = yield* stored("c")
      expect([
        messages.filter(({ summary }) => !summary).length,
        messages.filter(({ summary }) => summary).length,
      ]).toEqual([600, 3])
      expect((yield* runs).flatMap(({ violations }) => violations)).toEqual([])
    }).pipe(simulated([summary, ok], { scenario: { isPlain: true, remembersBlobs: true } })),
  )

  it.effect("lets a turn of 500 calls finish, each run once, and keeps its task in sight", () =>
    Effect.gen(function* () {
      const { started, tools } = worker()
      const { answer, messages } = yield* Simulator.fastForward(
        Agent.run({ model, prompt: "Count the sheep.", tools, compaction: true }),
      )
      expect([answer, started.length, new Set(started).size]).toEqual(["done", 500, 500])
      expect(messages.filter(({ role }) => role === "tool")).toHaveLength(500)
      const own = (yield* runs).filter((run) => !isSummaryRun(run))
      expect(own.map(({ violations, prompt }) => [violations, prompt.includes("Count the sheep.")])).toEqual(
        own.map(() => [[], true]),
      )
    }).pipe(
      simulated(
        [
          summary,
          ...[0, 1, 2, 3].map((n) => ({
            steps: [...calls(n * 110, n * 110 + 110), n % 2 ? tooLong : { type: "drop" }],
          })),
          { steps: [...calls(440, 500), say("done")] },
        ],
        { scenario: { isPlain: true } },
      ),
    ),
  )

  it.effect("takes smaller pieces if the summariser's own context is full", () =>
    Effect.gen(function* () {
      expect((yield* turn({ model, history: chat(110, 3000), compaction: { model: "composer-2.5" } })).text).toBe("ok")
      const [first, second] = yield* runs
      expect([first.model, second.prompt.length < first.prompt.length * 0.6]).toEqual(["composer-2.5", true])
    }).pipe(simulated([{ ...summary, steps: [tooLong], times: 1 }, summary, ok])),
  )

  it.effect("fails as an overflow, and changes nothing, if it cannot help", () =>
    Effect.gen(function* () {
      yield* turn({ conversation: "c" })
      const before = (yield* stored("c")).messages
      const { error, remedies } = yield* turn({ conversation: "c", prompt: "huge", compaction: true })
      expect([error.reason._tag, remedies, (yield* stored("c")).messages]).toEqual([
        "ContextOverflow",
        ["compact"],
        before,
      ])
    }).pipe(simulated([summary, { when: "huge", steps: [tooLong], times: "always" }, ok])),
  )

  it.effect("is cancelled with the turn, and leaves the conversation as it was", () =>
    Effect.gen(function* () {
      const options = { model, conversation: "c", compaction: true }
      yield* turn({ ...options, history: chat(95) })
      const { messages } = yield* stored("c")
      yield* inTime(Effect.timeoutOption(Agent.run({ ...options, prompt: "more" }), 3000))
      expect((yield* stored("c")).messages).toEqual(messages)
      expect((yield* runs).filter(isSummaryRun)).toMatchObject([{ isCancelled: true }])
      expect((yield* turn({ ...options, whenBusy: "fail" })).text).toBe("ok")
    }).pipe(simulated([{ ...summary, steps: [{ type: "delay", ms: 60_000 }, say("The gist.")] }, ok])),
  )

  it.effect("passes a steering message on to the turn, and not to the summary", () =>
    Effect.gen(function* () {
      const steering = Steering.make()
      yield* Effect.forkChild(Effect.delay(steering.send("Be brief."), 2000))
      const { of } = yield* turn({ model, history: chat(110), compaction: true, steering })
      expect(of("steering")).toMatchObject([{ status: "delivered" }])
      expect(of("finish")[0].messages.map(({ role }) => role)).toEqual(["user", "user", "user", "assistant"])
    }).pipe(
      simulated([
        { ...summary, steps: [{ type: "delay", ms: 5000 }, say("The gist.")] },
        { steps: [{ type: "steer" }, say("ok")] },
      ]),
    ),
  )

  it.effect("can be asked for, and adds up with an earlier summary", () =>
    Effect.gen(function* () {
      expect(yield* inTime(Compaction.compact("c"))).toBeUndefined()
      yield* turn({ conversation: "c", history: chat(20) })
      yield* inTime(Compaction.compact("c"))
      yield* inTime(Compaction.compact("c", { instructions: "Keep the dates." }))
      expect((yield* runs).at(-1).prompt).toMatch(/Keep the dates[^]*The gist/)
      yield* turn({ conversation: "c", prompt: "next" })
      expect(outline((yield* runs).at(-1))).toEqual([expect.stringContaining("The gist."), "user: hi", "assistant: ok"])
    }).pipe(simulated([summary, ok])),
  )
})

describe("the caller's own compact", () => {
  it.effect("can use the ready summariser on a history past the ceiling", () =>
    Effect.gen(function* () {
      const compact = (older) => Compaction.summarise(older, { model })
      expect((yield* inTime(Agent.run({ model, prompt: "hi", history: chat(110), compact }))).answer).toBe("ok")
    }).pipe(simulated([summary, ok])),
  )

  it.effect("gets the older calls of one long turn, each with its result", () =>
    Effect.gen(function* () {
      let given
      const compact = (older) => Effect.sync(() => ((given = older), []))
      const { text } = yield* Simulator.fastForward(
        Agent.run({ model, prompt: "task", tools: worker().tools, compact }),
      )
      expect([text, given.length > 150, given.at(-1).role]).toEqual(["ok", true, "tool"])
      expect([outline((yield* runs)[1])[0], (yield* runs)[1].violations]).toEqual(["user: task", []])
    }).pipe(simulated([{ steps: [...calls(0, 110), tooLong], isPlain: true }, ok])),
  )
})

describe("a value by a Schema", () => {
  const schema = Schema.Struct({ city: Schema.String, people: Schema.Int })
  const replies = ["Lima, I think.", '{"city":"Lima"}', 'Here:\n```json\n{"city":"Lima","people":10}\n```'].map(
    (text) => ({ steps: [say(text)] }),
  )

  it.effect.each([{}, { conversation: "c" }])("is repaired with the fault named (%j)", (options) =>
    Effect.gen(function* () {
      const { value, messages } = yield* inTime(Agent.generate({ prompt: "Capital?", schema, ...options }))
      const last = (yield* runs)[2]
      expect([value, messages.length, outline(last).length]).toEqual([{ city: "Lima", people: 10 }, 6, 4])
      expect(last.prompt).toMatch(/not valid[^]*people/)
    }).pipe(simulated(replies)),
  )

  it.effect("fails with the last answer once the repairs are used up", () =>
    Effect.gen(function* () {
      const { reason, partial } = yield* inTime(Effect.flip(Agent.generate({ prompt: "Capital?", schema, repairs: 1 })))
      expect([reason, partial.messages.length]).toEqual([{ _tag: "InvalidOutput", text: '{"city":"Lima"}' }, 4])
    }).pipe(simulated(replies)),
  )
})
