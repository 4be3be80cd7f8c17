import { ConversationStore, Message, NodeAgent, Policy, Steps, Tool } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { expect, it } from "@effect/vitest"
import { Agent } from "@caretwire/agent/Agent"
import { Effect, Layer, Metric, Option, Stream, Tracer } from "effect"
import { Tool as AiTool, Toolkit } from "effect/ai"
import { call, inTime, simulated, turn, worker } from "./support.ts"

const spansOf = (effect) => {
  const spans = []
  const span = (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1]
  return Effect.as(Effect.withTracer(effect, Tracer.make({ span })), spans)
}

it.effect("runs a Toolkit's handler under its call's span", () =>
  Effect.gen(function* () {
    const Work = Toolkit.make(AiTool.make("work"))
    const request = Effect.flatMap(Tool.fromToolkit(Work), (tools) => turn({ tools })).pipe(
      Effect.withSpan("request"),
      Effect.provide(Work.toLayer({ work: () => Effect.withSpan(Effect.void, "query") })),
    )
    const query = (yield* spansOf(request)).find(({ name }) => name === "query")
    expect(Option.getOrThrow(query.parent).name).toBe("execute_tool work")
  }).pipe(simulated([{ steps: [call("a")] }])),
)

it.effect("has a span for a turn that never got its conversation", () =>
  Effect.gen(function* () {
    yield* ConversationStore.ConversationStore.use((store) => store.lease("c", "fail"))
    const [span] = yield* spansOf(turn({ conversation: "c", whenBusy: "fail" }))
    expect([span.name, span.status._tag, span.attributes.get("error.type")]).toEqual([
      "invoke_agent",
      "Ended",
      "ConversationBusy",
    ])
  }).pipe(simulated([])),
)

it.live("records a failed connection by its type alone", () =>
  Effect.gen(function* () {
    const layer = NodeAgent.layer({
      baseUrl: "http://127.0.0.1:1",
      accessToken: "token",
      proxy: false,
      modelCache: false,
    })
    const spans = yield* spansOf(
      Effect.provide(Effect.ignore(Agent.use((agent) => agent.run({ prompt: "hi", retries: 0 }))), layer),
    )
    const { attributes, status } = spans.find(({ name }) => name === "connect")
    expect([attributes.get("error.type"), status.exit.cause.reasons[0].error]).toEqual(["Refused", "Refused"])
  }),
)

it.effect("counts the parked turns of every Layer, until each closes", () =>
  Effect.gen(function* () {
    const parked = Effect.map(
      Metric.snapshot,
      (metrics) => metrics.find(({ id }) => id === "caretwire.turns.parked").state.value,
    )
    const park = Effect.gen(function* () {
      const context = yield* Layer.build(Layer.fresh(NodeAgent.layerMemory()))
      const step = Steps.Steps.use((steps) =>
        Stream.runDrain(steps.stream({ messages: [Message.user("work")], tools: [{ name: "work" }] })),
      )
      yield* inTime(Effect.provide(step, context))
    })
    expect([yield* Effect.scoped(Effect.andThen(Effect.all([park, park]), parked)), yield* parked]).toEqual([2, 0])
  }).pipe(Effect.provide(Simulator.layer())),
)

it.effect("names the conversation, times the wait for an approval, and counts tokens by model", () =>
  Effect.gen(function* () {
    const policy = () => Effect.delay(Effect.succeed(Policy.allow), "30 seconds")
    const spans = yield* spansOf(turn({ ...worker(), policy, conversation: "c", model: "grok-4" }))
    const named = spans.filter(({ attributes }) => attributes.get("gen_ai.conversation.id") === "c")
    expect(named.map(({ name }) => name)).toEqual(["invoke_agent", "chat grok-4"])
    const { attributes, status } = spans.find(({ name }) => name === "approve_tool work")
    expect([attributes.get("caretwire.decision"), status.endTime - status.startTime]).toEqual([
      "Allow",
      30n * 10n ** 9n,
    ])
    const metrics = (yield* Metric.snapshot).filter(({ id }) => id === "gen_ai.client.token.usage")
    expect(metrics.map(({ attributes }) => attributes["gen_ai.request.model"])).toContain("grok-4")
  }).pipe(simulated([{ steps: [call("a")] }])),
)
