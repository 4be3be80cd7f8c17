/** What is checked: a client in this process, or any program. Each only ever talks to a simulator of its own. */
import * as Agent from "@caretwire/agent/Agent"
import type { ConversationStore } from "@caretwire/agent/ConversationStore"
import type { Models } from "@caretwire/agent/Models"
import * as Steps from "@caretwire/agent/Steps"
import type { Credentials } from "@caretwire/auth/Credentials"
import * as LoopbackServer from "@caretwire/simulator/LoopbackServer"
import * as Simulator from "@caretwire/simulator/Simulator"
import * as NodeTransport from "@caretwire/transport/NodeTransport"
import { Transport } from "@caretwire/transport/Transport"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { Case } from "./Case.ts"
import { HarnessError } from "./HarnessError.ts"
import { playExternal } from "./internal/external.ts"
import { playInProcess } from "./internal/inProcess.ts"
import { REAL, VIRTUAL } from "./internal/pace.ts"
import { type Plan, planOf } from "./internal/plan.ts"
import { runVirtually } from "./internal/virtualTime.ts"
import type { Trace } from "./Trace.ts"

/** Something that can play a case. */
export interface Target {
  readonly kind: "memory" | "http2" | "http1" | "command"
  readonly play: (testCase: Case) => Effect.Effect<Trace, HarnessError>
}

/** A client in process. Wrap {@link caretwire} to check what you have built around it. */
export type Client = Layer.Layer<Agent.Agent | Steps.Steps, never, Transport | Credentials | Models | ConversationStore>

/** caretwire as it ships. */
export const caretwire: Client = Layer.merge(Agent.layer(), Steps.layer())

const stuck = ({ turns }: Plan): Trace => ({
  turns: turns.slice(0, 1).map((plan) => ({
    plan,
    ending: "hang",
    detail: "",
    events: [],
    toolRuns: [],
    runs: [],
    leaks: [],
    unstableSteps: [],
  })),
  isStepwise: false,
  isDeterministic: true,
  secrets: [],
  transitions: new Set(),
})

/** In memory, on a virtual clock, where a case always gives the same run. The client must not wait on real I/O. */
export const memory = (client: Client = caretwire): Target => ({
  kind: "memory",
  play: (testCase) => {
    const plan = planOf(testCase, VIRTUAL.scale)
    const trace = runVirtually((timers) =>
      Effect.scoped(
        Effect.flatMap(Layer.build(Simulator.layer(plan.scenario)), (context) => {
          const [transport, simulator] = [Context.get(context, Transport), Context.get(context, Simulator.Simulator)]
          return playInProcess(plan, { client, transport, simulator, pace: VIRTUAL, timers })
        }),
      ),
    )
    return Effect.map(trace, (found) => found ?? stuck(plan))
  },
})

const onLoopback =
  (
    play: (plan: Plan, server: LoopbackServer.Server) => Effect.Effect<Trace, HarnessError, Scope.Scope>,
  ): Target["play"] =>
  (testCase) => {
    const plan = planOf(testCase, REAL.scale)
    return LoopbackServer.make(plan.scenario).pipe(
      Effect.mapError((cause) => new HarnessError({ reason: { _tag: "BadTarget" }, message: cause.message, cause })),
      Effect.flatMap((server) => play(plan, server)),
      Effect.scoped,
    )
  }

/** On loopback sockets, in real time. */
export const sockets = (httpVersion: "http2" | "http1", client: Client = caretwire): Target => ({
  kind: httpVersion,
  play: onLoopback((plan, { url, simulator }) =>
    Effect.flatMap(Layer.build(NodeTransport.layer({ baseUrl: url, httpVersion, proxy: false })), (context) =>
      playInProcess(plan, {
        client,
        transport: Context.get(context, Transport),
        simulator,
        pace: REAL,
        timers: () => 0,
      }),
    ),
  ),
})

const namesAnotherHost = (word: string): boolean =>
  /^--(base|run)-url/.test(word) || /\bhttps?:\/\/(?!(127(\.\d+){3}|localhost|\[::1\])(:\d+)?(\/|$))/i.test(word)

/** A program, with any arguments of its own. One that is told of a host other than loopback is refused. */
export const command = (argv: ReadonlyArray<string>): Effect.Effect<Target, HarnessError> =>
  !argv[0] || argv.some(namesAnotherHost)
    ? Effect.fail(
        new HarnessError({
          reason: { _tag: "BadTarget" },
          message:
            "Give a program, without a URL: it is checked only against the checker's own simulator, on loopback.",
        }),
      )
    : Effect.succeed({ kind: "command", play: onLoopback((plan, server) => playExternal(argv, plan, server)) })
