import { Agent, ConversationStore } from "@caretwire/agent"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import { call, fail, inTime, runs, say, simulated, turn, worker } from "./support.ts"

const WAIT = { type: "await" }
const tokens = (count) => ({ type: "tokens", count })
const billed = (inputTokens, outputTokens) => ({ type: "end-turn", inputTokens, outputTokens })
const on = (when, ...steps) => ({ when, steps })
const talk = (times) => Array.from({ length: times }, () => [say("plum "), tokens(100)]).flat()
const within = (count) => ({ limits: { tokens: count } })
const passed = (limit) => ({ reason: { _tag: "TokenLimit", limit }, isRetryable: false })

describe("a budget", () => {
  it.effect("stops the model at the frame that passes it, however the frames are bundled", () =>
    Effect.gen(function* () {
      const { error } = yield* turn(within(500))
      expect(error).toMatchObject({
        ...passed(500),
        partial: { text: "plum ".repeat(6), usage: { outputTokens: 600 } },
      })
      expect(yield* runs).toHaveLength(1)
    }).pipe(simulated([on("hi", ...talk(9))])),
  )

  it.effect("keeps an answer that is complete, whatever it is then billed", () =>
    Effect.gen(function* () {
      expect((yield* turn(within(500))).of("finish")).toMatchObject([{ usage: { inputTokens: 9000 } }])
    }).pipe(simulated([on("hi", ...talk(5), billed(9000, 600))])),
  )

  it.effect("counts characters where the service sends no counts", () =>
    Effect.gen(function* () {
      const { error } = yield* turn(within(150))
      expect(error).toMatchObject({ ...passed(150), partial: { usage: { outputTokens: 200 } } })
    }).pipe(simulated([on("hi", ...Array.from({ length: 5 }, () => say("x".repeat(400))))])),
  )

  it.effect("counts the context once for each batch of calls", () =>
    Effect.gen(function* () {
      const work = worker()
      const { error } = yield* turn({ ...work, ...within(2500) })
      expect(error).toMatchObject({ ...passed(2500), partial: { usage: { estimatedInputTokens: 3000 } } })
      expect(work.started).toEqual(["a", "b", "c"])
    }).pipe(
      simulated([
        on("hi", ...["a", "b", "c", "d"].flatMap((id) => [{ type: "checkpoint", usedTokens: 1000 }, call(id), WAIT])),
      ]),
    ),
  )

  it.effect("lets a running call finish, and starts no later one", () =>
    Effect.gen(function* () {
      const work = worker("5 seconds")
      const { error, of } = yield* turn({ ...work, ...within(500) })
      expect([error.reason._tag, work.started]).toEqual(["TokenLimit", ["a"]])
      expect(of("tool-result")).toMatchObject([{ id: "a", isError: false }])
    }).pipe(simulated([on("hi", call("a"), tokens(600), call("b"))])),
  )

  it.effect("is spent by every attempt", () =>
    Effect.gen(function* () {
      expect((yield* turn(within(500))).error).toMatchObject({ partial: { usage: { outputTokens: 600 } } })
      expect(yield* runs).toHaveLength(2)
    }).pipe(simulated([{ steps: [tokens(300), fail("unavailable")], times: 9 }])),
  )

  it.effect("stops a turn inside a tool, whatever its own limit, and lets no other start", () =>
    Effect.gen(function* () {
      const reasons = []
      const child = Effect.map(Effect.flip(Agent.run({ prompt: "child", ...within(Infinity) })), ({ reason }) =>
        reasons.push(reason),
      )
      const nest = { name: "work", run: () => Effect.as(Effect.andThen(child, child), "done") }
      const { error } = yield* turn({ tools: [nest], ...within(500) })
      expect(error).toMatchObject({ ...passed(500), partial: { usage: { outputTokens: 600 } } })
      expect(reasons).toEqual([passed(500).reason, passed(500).reason])
      expect(yield* runs).toHaveLength(2)
    }).pipe(simulated([on("hi", tokens(300), call("a")), on("child", ...talk(9))])),
  )

  const overflowing = (summary) => simulated([on("Below is part", ...summary), on("hi", say("Hello"), billed(10, 1))])
  const history = Array.from({ length: 12 }, (_, index) => ({
    role: index % 2 ? "assistant" : "user",
    content: [say(`message ${index}`)],
  }))
  const summarising = { history, model: "gpt-5", compaction: true, historyCeiling: { entries: 8, bytes: 1e6 } }

  it.effect("stops a summary", () =>
    Effect.gen(function* () {
      const { error } = yield* turn({ ...summarising, ...within(500) })
      expect(error).toMatchObject({ ...passed(500), partial: { usage: { outputTokens: 600 } } })
    }).pipe(overflowing(talk(9))),
  )

  it.effect("is spent by a summary's input, which the turn's usage includes", () =>
    Effect.gen(function* () {
      expect((yield* turn(summarising)).of("finish")).toMatchObject([{ usage: { inputTokens: 610, outputTokens: 6 } }])
    }).pipe(overflowing([say("In short"), billed(600, 5)])),
  )

  it.effect("allows no repair once it is spent", () =>
    Effect.gen(function* () {
      const error = yield* inTime(Effect.flip(Agent.generate({ prompt: "hi", schema: Schema.Int, ...within(500) })))
      expect(error).toMatchObject({ ...passed(500), partial: { usage: { inputTokens: 600, outputTokens: 2 } } })
      expect(yield* runs).toHaveLength(2)
    }).pipe(simulated([{ steps: [say("No"), billed(300, 1)], times: 9 }])),
  )
})

it.effect("usage is reported as it grows, but not at every count", () =>
  Effect.gen(function* () {
    const { of } = yield* turn()
    expect(of("usage").map(({ usage }) => usage.outputTokens)).toEqual([120, 240])
  }).pipe(
    simulated([
      on("hi", ...Array.from({ length: 7 }, () => [tokens(40), { type: "delay", ms: 1000 }]).flat(), billed(1, 300)),
    ]),
  ),
)

it.effect("a turn whose reader leaves stores its usage, and counts it when it resumes", () =>
  Effect.gen(function* () {
    const job = { conversation: "c", turn: "job", prompt: "hi", ...within(500) }
    const stored = ConversationStore.ConversationStore.use((store) => store.turn("c", "job"))
    yield* inTime(Stream.runDrain(Stream.takeUntil(Agent.stream(job), ({ type }) => type === "usage")))
    expect(yield* stored).toMatchObject({ status: "interrupted", usage: { outputTokens: 300 } })
    expect((yield* turn(job)).error).toMatchObject(passed(500))
    expect(yield* stored).toMatchObject({ status: "failed", usage: { outputTokens: 600 } })
  }).pipe(simulated([{ steps: [tokens(300), { type: "stall" }], times: 2 }])),
)
