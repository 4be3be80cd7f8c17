/**
 * A strict fake of the service, in memory, for testing an app with no account. It follows published captures and what
 * open-source clients report, and was never compared with the real service. It has no model: a scenario says what it does.
 */
import * as Transport from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as TestClock from "effect/testing/TestClock"
import { memoryHttp } from "./internal/memory.ts"
import { Service as FakeService } from "./internal/Service.ts"
import type { RunLog } from "./RunLog.ts"
import type { Reply, Scenario } from "./Scenario.ts"

/** A test's view of a running simulator. */
export interface Service {
  /** The latest 1,000 Runs, oldest first. */
  readonly runs: () => ReadonlyArray<RunLog>
  /** How many Run streams are open. */
  readonly openStreams: () => number
  /** How many API keys and refresh tokens were traded for tokens. */
  readonly exchanges: () => number
  /** Adds replies after those of the scenario. */
  readonly add: (...replies: ReadonlyArray<Reply>) => void
  /** The replies that no Run has taken yet. */
  readonly unused: () => ReadonlyArray<Reply>
}

/** The simulator behind the `Transport` of {@link layer}. */
export class Simulator extends Context.Service<Simulator, Service>()("caretwire/simulator/Simulator") {}

/**
 * The real transport, with its framing, deadlines and errors, on a simulator instead of sockets.
 *
 * ```ts
 * import { Agent, NodeAgent } from "caretwire"
 * import { Simulator } from "caretwire/simulator"
 * import { Effect, Layer } from "effect"
 *
 * const simulator = Simulator.layer({ replies: [{ steps: [{ type: "text", text: "Hello." }] }] })
 * const turn = Agent.run({ prompt: "hi" })
 * const { text } = await Effect.runPromise(Effect.provide(turn, Layer.provide(NodeAgent.layerMemory(), simulator)))
 * ```
 */
export const layer = (
  scenario: Scenario = {},
  options: Transport.Options = {},
): Layer.Layer<Simulator | Transport.Transport> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const service = new FakeService(scenario, yield* Effect.context<never>())
      const transport = yield* Transport.make(memoryHttp(service), { baseUrl: "http://127.0.0.1", ...options })
      return Context.add(Context.make(Simulator, service), Transport.Transport, transport)
    }),
  )

/** Enough turns of the event loop for the client and the simulator to pass on what they have in hand. */
const YIELDS_BEFORE_A_JUMP = 20

/**
 * Runs an effect under `TestClock`, as in `it.effect`, and moves the clock to the next timer whenever the effect waits.
 * Retries, gaps between calls and timeouts then take no real time. It cannot see a wait for a real file, process or
 * socket, during which a deadline may pass, so use `it.live` for those.
 *
 * ```ts
 * import { Agent } from "caretwire"
 * import { Simulator } from "caretwire/simulator"
 *
 * const turn = Simulator.fastForward(Agent.run({ prompt: "hi" }))
 * ```
 */
export const fastForward = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  TestClock.testClockWith((clock) => {
    // On the real clock, time moves by itself.
    if (!Predicate.hasProperty(clock, "stateUnsafe")) return effect
    const jump = Effect.gen(function* () {
      for (let count = 0; count < YIELDS_BEFORE_A_JUMP; count++) yield* Effect.yieldNow
      const [next = Infinity] = clock.stateUnsafe().sleeps[0] ?? []
      yield* next < Infinity ? clock.setTime(next) : TestClock.withLive(Effect.sleep(1))
    })
    return Effect.acquireUseRelease(
      Effect.forkChild(Effect.interruptible(Effect.forever(jump))),
      () => effect,
      Fiber.interrupt,
    )
  })
