import { Agent } from "@caretwire/agent/Agent"
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { Check, Target } from "../src/index.ts"

it.live.each(["http2", "http1"])("finds nothing in caretwire over %s", (version) =>
  Effect.map(Check.run(Target.sockets(version), { runs: 16, seed: 1, concurrency: 8 }), ({ results }) =>
    expect(results.flatMap(({ violation }) => (violation ? [[violation.message, violation.case]] : []))).toEqual([]),
  ),
)

it.live("does not take a token request that outlives a cancelled turn for a leak", () => {
  const moves = [
    { type: "cancel", after: "ms", count: 0 },
    { type: "fault", kind: "expire-token" },
  ]
  return Effect.map(Check.once(Target.sockets("http2"), { moves }), (violations) => expect(violations).toEqual([]))
})

it.live("goes silent inside a response only in a turn that announces no call", () => {
  const silence = { type: "cut", afterBytes: 212, how: "silence" }
  const call = { type: "call", id: "safe", ms: 0, fails: false }
  const moves = [silence, call, { type: "turn", conversation: "a" }, silence]
  return Effect.map(Target.sockets("http2").play({ moves }), ({ turns }) =>
    expect(turns.map(({ plan }) => plan.moves)).toEqual([[call], [silence]]),
  )
})

it.live("sees a timer that outlives its turn", () => {
  const forgetful = Agent.useSync((agent) => ({
    ...agent,
    stream: (options) => Stream.onStart(agent.stream(options), Effect.forkDetach(Effect.sleep("3 seconds"))),
  }))
  const client = Layer.provideMerge(Layer.effect(Agent, forgetful), Target.caretwire)
  return Effect.map(Check.once(Target.sockets("http2", client), { moves: [] }), (violations) =>
    expect(violations).toMatchObject([{ property: "no-leak", message: expect.stringContaining("1 timers") }]),
  )
})
