/**
 * A strict fake of the service, in memory. It follows what open-source clients report, and was never compared with the
 * real one. It takes its time from Effect's `Clock`, so it works under `TestClock`.
 */
import * as Transport from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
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
}

/** The simulator behind the `Transport` of {@link layer}. */
export class Simulator extends Context.Service<Simulator, Service>()("caretwire/simulator/Simulator") {}

/** The real transport, with its framing, deadlines and errors, on a simulator instead of sockets. */
export const layer = (
  scenario: Scenario = {},
  options: Transport.Options = {},
): Layer.Layer<Simulator | Transport.Transport> =>
  Layer.effectContext(
    Effect.gen(function* () {
      const service = new FakeService(scenario, yield* Effect.context<never>())
      const transport = yield* Transport.make(memoryHttp(service), { baseUrl: "http://127.0.0.1", ...options })
      return Context.add(Context.make(Simulator, service.observer), Transport.Transport, transport)
    }),
  )
