import { Agent, NodeAgent } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { Effect, Fiber, Layer, Stream } from "effect"
import { TestClock } from "effect/testing"

export const say = (text) => ({ type: "text", text })
export const call = (id, name = "work", args = {}) => ({ type: "call", id, name, args })
export const fail = (code, more) => ({ type: "error", code, ...more })

export const simulated = (replies, { scenario, ...options } = {}) =>
  Effect.provide(Layer.provideMerge(NodeAgent.layerMemory(options), Simulator.layer({ replies, ...scenario })))

export const runs = Simulator.Simulator.useSync((simulator) => simulator.runs())

/** Runs the effect while the test's clock moves on. */
export const inTime = (effect) =>
  Effect.gen(function* () {
    const fiber = yield* Effect.forkChild(effect)
    while (fiber.pollUnsafe() === undefined) yield* TestClock.adjust("1 second")
    return yield* Fiber.join(fiber)
  })

/** A turn's events and its ending. */
export const turn = (options) =>
  Effect.gen(function* () {
    const events = []
    const stream = (yield* Agent.Agent).stream({ prompt: "hi", ...options })
    const result = yield* inTime(
      Effect.result(Stream.runForEach(stream, (event) => Effect.sync(() => events.push(event)))),
    )
    const of = (type) => events.filter((event) => event.type === type)
    return {
      events,
      of,
      error: result.failure,
      text: of("finish")[0]?.text,
      remedies: of("retry").map(({ remedy }) => remedy),
    }
  })

export const worker = (duration = 0) => {
  const started = []
  const run = (_, { id }) =>
    Effect.suspend(() => (started.push(id), Effect.delay(Effect.succeed(`did ${id}`), duration)))
  // `started` is no option, so it stays behind when this is spread into a turn.
  return Object.defineProperty({ tools: [{ name: "work", run }] }, "started", { value: started })
}

/** A history as `role: text` lines. */
export const outline = ({ history }) =>
  history
    .slice(1)
    .map(
      ({ role, content }) =>
        `${role}: ${content.map((part) => part.text ?? part.result ?? `call ${part.toolCallId}`).join(" ")}`,
    )
