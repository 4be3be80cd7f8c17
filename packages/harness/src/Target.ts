/**
 * What is checked: a client in this process, a JavaScript module, or any program. Each is only ever given a simulator of
 * its own. An outside client is not sandboxed.
 */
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
import type { Feature } from "./Glue.ts"
import { HarnessError } from "./HarnessError.ts"
import { countingTimers } from "./internal/countingTimers.ts"
import { playInProcess } from "./internal/inProcess.ts"
import { fullContract, smallContract } from "./internal/outside/commandContracts.ts"
import type { Contract } from "./internal/outside/Contract.ts"
import { moduleContract } from "./internal/outside/moduleContract.ts"
import { MODULE_FEATURES, playableBy } from "./internal/outside/playable.ts"
import { playOutside } from "./internal/outside/playOutside.ts"
import { hasSignals } from "./internal/outside/program.ts"
import { inRealTime, REAL, VIRTUAL } from "./internal/pace.ts"
import { type Plan, planOf } from "./internal/plan.ts"
import { runVirtually } from "./internal/virtualTime.ts"
import type { Trace } from "./Trace.ts"

/** Something that can play a case. */
export interface Target {
  readonly kind: "memory" | "http2" | "http1" | "command" | "module"
  readonly play: (testCase: Case) => Effect.Effect<Trace, HarnessError>
  /** How messages name an outside client: its command or its file. */
  readonly label?: string | undefined
  /** What a client under the small contract has declared. Any other supports everything. */
  readonly supports?: ReadonlyArray<Feature> | undefined
  /** The case without the moves that this target leaves out. */
  readonly restrict?: ((testCase: Case) => Case) | undefined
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

/**
 * In memory, on a virtual clock, where a case always gives the same run. The client must not wait on real I/O.
 *
 * ```ts
 * import { Check, Target } from "caretwire/harness"
 *
 * const report = Check.run(Target.memory(Target.caretwire), { runs: 1000, seed: 1 })
 * ```
 */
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
    const plan = planOf({ moves: inRealTime(testCase.moves) }, REAL.scale)
    return LoopbackServer.make(plan.scenario).pipe(
      Effect.mapError((cause) => new HarnessError({ reason: { _tag: "BadTarget" }, message: cause.message, cause })),
      Effect.flatMap((server) => play(plan, server)),
      Effect.scoped,
    )
  }

/** On loopback sockets, in real time. Timers count as leaks only if they are on Effect's `Clock`. */
export const sockets = (httpVersion: "http2" | "http1", client: Client = caretwire): Target => ({
  kind: httpVersion,
  play: onLoopback((plan, { url, simulator }) =>
    Effect.flatMap(Layer.build(NodeTransport.layer({ baseUrl: url, httpVersion, proxy: false })), (context) => {
      const transport = Context.get(context, Transport)
      return countingTimers((timers) => playInProcess(plan, { client, transport, simulator, pace: REAL, timers }))
    }),
  ),
})

/** Settings of an outside client. */
export interface OutsideOptions {
  /** What the client supports. Giving this puts a program under the small contract, and overrides a module's own list. */
  readonly supports?: ReadonlyArray<Feature> | undefined
}

const outside = (kind: Target["kind"], label: string, contract: Contract): Target => {
  const restrict = playableBy(contract.supports, kind === "module" || hasSignals())
  const play = onLoopback((plan, server) => playOutside(contract, plan, server))
  return { kind, label, supports: contract.supports, restrict, play: (testCase) => play(restrict(testCase)) }
}

const namesAnotherHost = (word: string): boolean =>
  /^--(base|run)-url/.test(word) || /\bhttps?:\/\/(?!(127(\.\d+){3}|localhost|\[::1\])(:\d+)?(\/|$))/i.test(word)

/**
 * A program, with any arguments of its own, that is started for each turn. One that is told of a host other than loopback
 * is refused.
 *
 * ```ts
 * import { Check, Target } from "caretwire/harness"
 * import { Effect } from "effect"
 *
 * const report = Effect.flatMap(Target.command(["python3", "glue.py"], { supports: ["tools"] }), (target) =>
 *   Check.run(target, { runs: 40, seed: 1 }),
 * )
 * ```
 */
export const command = (
  argv: ReadonlyArray<string>,
  { supports }: OutsideOptions = {},
): Effect.Effect<Target, HarnessError> => {
  const refuse = (message: string): Effect.Effect<never, HarnessError> =>
    Effect.fail(new HarnessError({ reason: { _tag: "BadTarget" }, message }))
  if (!argv[0] || argv.some(namesAnotherHost))
    return refuse("Give a program, without a URL: it is checked only against the checker's own simulator, on loopback.")
  const barred = supports?.find((feature) => MODULE_FEATURES.includes(feature))
  if (barred !== undefined)
    return refuse(`Only a JavaScript module can declare ${barred}. Give its file with --module.`)
  return Effect.succeed(
    outside("command", argv.join(" "), supports ? smallContract(argv, supports) : fullContract(argv)),
  )
}

/**
 * A JavaScript file whose default export is a `Glue.Client`. It runs in a child process that lasts until the scope closes,
 * so that its crashes and its environment stay apart from yours.
 *
 * ```ts
 * import { Check, Target } from "caretwire/harness"
 * import { Effect } from "effect"
 *
 * const report = Effect.scoped(
 *   Effect.flatMap(Target.module("glue.js"), (target) => Check.run(target, { runs: 40, seed: 1 })),
 * )
 * ```
 */
export const module = (
  file: string,
  { supports }: OutsideOptions = {},
): Effect.Effect<Target, HarnessError, Scope.Scope> =>
  Effect.map(moduleContract(file, supports), (contract) => outside("module", file, contract))
