import { Agent, NodeAgent, Steering, Steps } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { expect, it } from "@effect/vitest"
import { Clock, Effect, Layer, Stream } from "effect"

const call = (id) => ({ type: "call", id, name: "work" })
const say = (text) => ({ type: "text", text })
const simulated = (...replies) =>
  Effect.provide(Layer.provideMerge(NodeAgent.layerMemory(), Simulator.layer({ replies })))
const run = (options) => Agent.Agent.use((agent) => agent.run({ prompt: "hi", ...options }))

it.effect("plays parallel calls under a clock that nobody moves", () =>
  Effect.gen(function* () {
    const { text } = yield* run({ tools: [{ name: "work", run: (_, { id }) => Effect.succeed(id) }] })
    expect([text, yield* Clock.currentTimeMillis]).toEqual(["a b", 0])
  }).pipe(simulated({ steps: [call("a"), call("b"), say("{{a}} {{b}}")] })),
)

it.effect("fast-forwards through a retry and the gaps between calls, and no further", () =>
  Effect.gen(function* () {
    const { text } = yield* Simulator.fastForward(
      run({ tools: [{ name: "work", run: () => Effect.map(Clock.currentTimeMillis, String) }] }),
    )
    const [first, second] = text.split(" ").map(Number)
    expect(first).toBeGreaterThan(0)
    expect([Math.round(second - first), yield* Clock.currentTimeMillis]).toEqual([85, second])
  }).pipe(
    simulated(
      { steps: [{ type: "error", code: "unavailable" }] },
      { callGapMs: 85, steps: [call("a"), call("b"), say("{{a}} {{b}}")] },
    ),
  ),
)

it.effect("fast-forwards to a deadline, and gives the effect's failure", () =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(Simulator.fastForward(run({ retries: 0, deadlines: { idle: "30 seconds" } })))
    expect([error.reason._tag, yield* Clock.currentTimeMillis]).toEqual(["Timeout", 30_000])
  }).pipe(simulated({ steps: [{ type: "stall" }] })),
)

it.effect("fast-forwards through a host's step whose calls are spaced and not counted", () =>
  Effect.gen(function* () {
    const messages = [{ role: "user", content: [{ type: "text", text: "hi" }] }]
    const step = (yield* Steps.Steps).stream({ messages, tools: [{ name: "work" }] })
    const events = yield* Simulator.fastForward(Stream.runCollect(step))
    expect(events.filter(({ type }) => type === "tool-call").map(({ id }) => id)).toEqual(["a", "b", "c"])
  }).pipe(simulated({ callCount: "absent", callGapMs: 85, steps: [call("a"), call("b"), call("c")] })),
)

it.live("leaves the real clock alone", () =>
  Effect.gen(function* () {
    expect((yield* Simulator.fastForward(run())).text).toBe("ok")
  }).pipe(simulated({ steps: [say("ok")] })),
)

const named = (...names) => names.map((name) => ({ name, run: () => Effect.succeed(`${name} ran`) }))

it.effect("knows tools by the app's own names, whatever they are on the wire", () => {
  const names = ["read", "shelf.count", "long".repeat(20)]
  const steps = [...names.map((name, id) => ({ type: "call", id: `${id}`, name })), say("{{0}},{{1}},{{2}}")]
  return Effect.gen(function* () {
    expect((yield* run({ tools: named(...names) })).text).toBe(names.map((name) => `${name} ran`).join())
    expect((yield* run({ prompt: "read it", tools: named("mark_read", "read") })).text).toBe("read gave read ran.")
    expect((yield* run({ prompt: "read it", tools: named("mark_read") })).text).toContain("You said")
  }).pipe(simulated({ match: { tools: names }, steps }))
})

it.effect("improvises no answer when the client asks again after a resume that gave nothing", () =>
  Effect.gen(function* () {
    const { text } = yield* Simulator.fastForward(run({ tools: named("work") }))
    expect([text, (yield* Simulator.Simulator).runs().length]).toEqual(["", 3])
  }).pipe(simulated({ steps: [call("a"), { type: "await" }, { type: "reset" }] }, { steps: [call("a")] })),
)

it.effect("resumes a turn of the real client after a question and a steering message", () => {
  const question = { type: "question", id: "q", isAsync: true, questions: [{ id: "db", prompt: "Which?" }] }
  const before = [question, { type: "await" }, call("a"), { type: "steer", id: "s" }, { type: "await" }]
  return Effect.gen(function* () {
    const steering = Steering.make()
    const tools = [{ name: "work", run: () => steering.send("Use tabs").pipe(Effect.forkDetach, Effect.as("done")) }]
    const onQuestion = () => Effect.succeed([{ id: "db", text: "sqlite" }])
    const { text } = yield* Simulator.fastForward(run({ tools, steering, onQuestion }))
    const [first, second] = (yield* Simulator.Simulator).runs()
    expect([text, first.violations, second.violations]).toEqual(["done Use tabs", [], []])
    expect([first.questions, second.questions]).toMatchObject([[{ answers: [{ text: "sqlite" }] }], []])
  }).pipe(simulated({ steps: [...before, { type: "reset" }] }, { when: "hi", steps: [...before, say("{{a}} {{s}}")] }))
})
