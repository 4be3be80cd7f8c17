/** How the catalog and a turn meet. */
import { Agent, Models, NodeAgent } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { Transport } from "@caretwire/transport"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { reasonOf } from "../../../agent/test/support/stores.ts"

const simulated = (scenario = {}, options = {}) =>
  Layer.provideMerge(NodeAgent.layerMemory(options), Simulator.layer(scenario))
const run = (options = {}) => Agent.Agent.use((agent) => agent.run({ prompt: "hi", ...options }))
const requested = Simulator.Simulator.useSync((simulator) => simulator.runs().map(({ model }) => model))

it.effect("an id that no list at hand holds is sent as it is", () =>
  Effect.gen(function* () {
    yield* run({ model: "New.Model-max" })
    expect(yield* requested).toEqual(["New.Model-max"])
  }).pipe(Effect.provide(simulated({ models: ["New.Model-max"] }))),
)

it.effect("without credentials, an unlisted id is an error about those", () =>
  Effect.gen(function* () {
    expect(yield* reasonOf(run({ model: "unlisted" }))).toBe("Unauthenticated")
  }).pipe(Effect.provide(simulated({}, { credentials: Credentials.layerToken("") }))),
)

it.effect("an effort chooses the listed sibling, and a model without it is an error before any Run", () =>
  Effect.gen(function* () {
    yield* run({ model: "x-low-fast", effort: "high" })
    expect(yield* reasonOf(run({ model: "plain", effort: "high" }))).toBe("InvalidInput")
    expect(yield* requested).toEqual(["x-high-fast"])
  }).pipe(Effect.provide(simulated({ models: ["x-low-fast", "x-high", "x-high-fast", "plain"] }))),
)

it.effect("a discovery that hangs holds up neither a renewal nor a turn", () => {
  const hanging = Layer.effect(
    Transport.Transport,
    Transport.Transport.useSync((transport) => ({ ...transport, unary: () => Effect.never })),
  )
  return Effect.gen(function* () {
    const credentials = yield* Credentials.Credentials
    const token = yield* credentials.token
    yield* Effect.forkChild(
      Models.Models.use((models) => models.list()),
      { startImmediately: true },
    )
    yield* credentials.renew(token)
    expect((yield* run()).text).toContain("hi")
  }).pipe(
    Effect.provide(NodeAgent.layerMemory({ credentials: Credentials.layerApiKey("key") })),
    Effect.provide(Layer.provide(hanging, Simulator.layer())),
  )
})
