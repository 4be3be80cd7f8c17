/** Plays a case against a client in this process, on whichever transport it is given. */
import { inspect } from "node:util"
import { Agent } from "@caretwire/agent/Agent"
import * as ConversationStore from "@caretwire/agent/ConversationStore"
import type { Message } from "@caretwire/agent/Message"
import * as Models from "@caretwire/agent/Models"
import { Steps } from "@caretwire/agent/Steps"
import * as TurnMachine from "@caretwire/agent/shared/TurnMachine"
import * as Credentials from "@caretwire/auth/Credentials"
import type { Service as Simulator } from "@caretwire/simulator/Simulator"
import { type Service as TransportService, Transport } from "@caretwire/transport/Transport"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as References from "effect/References"
import * as Scope from "effect/Scope"
import type { Trace, TurnPlan, TurnTrace } from "../Trace.ts"
import { Caller } from "./Caller.ts"
import type { Process } from "./handover.ts"
import { find, suspensionIn } from "./moves.ts"
import { BLANK_NOTES, NOTES } from "./notes.ts"
import { childRunsOf, runsOf, secretsOf, stillOpen } from "./observe.ts"
import { hangMs, type Pace, VIRTUAL } from "./pace.ts"
import { API_KEY, type Plan, TOKEN } from "./plan.ts"
import { openProcesses } from "./Processes.ts"
import { Pulse } from "./Pulse.ts"
import { Saboteur } from "./Saboteur.ts"

export interface Bench {
  readonly client: Layer.Layer<
    Agent | Steps,
    never,
    Transport | Credentials.Credentials | Models.Models | ConversationStore.ConversationStore
  >
  readonly transport: TransportService
  readonly simulator: Simulator
  readonly pace: Pace
  readonly timers: () => number
}

const endingOf = (
  outcome: Option.Option<Exit.Exit<"finish" | "cancelled", unknown>>,
): Pick<TurnTrace, "ending" | "detail"> => {
  if (Option.isNone(outcome)) return { ending: "hang", detail: "" }
  if (Exit.isSuccess(outcome.value)) return { ending: outcome.value.value, detail: "" }
  const { cause } = outcome.value
  const error = Cause.squash(cause)
  const isTyped = Cause.hasFails(cause) && !Cause.hasDies(cause)
  return {
    ending: isTyped ? "error" : "crash",
    detail: isTyped ? `${String(error)}\n${JSON.stringify(error)}` : inspect(error),
  }
}

export const playInProcess = Effect.fnUntraced(function* (
  plan: Plan,
  bench: Bench,
): Effect.fn.Return<Trace, never, Scope.Scope> {
  const { simulator, pace } = bench
  const stepwise = find(
    plan.turns.flatMap((turn) => turn.moves),
    "steps",
  )
  const transitions = new Set<string>()
  const pulse = new Pulse()
  const saboteur = new Saboteur(pace, pulse)
  const store = Context.get(yield* Layer.build(ConversationStore.layerMemory()), ConversationStore.ConversationStore)
  const lasting = Context.make(Transport, saboteur.transport(bench.transport)).pipe(
    Context.add(ConversationStore.ConversationStore, saboteur.store(store)),
  )
  const layer = bench.client.pipe(
    Layer.provide(Models.layer({ cacheDirectory: false })),
    Layer.provide(plan.usesApiKey ? Credentials.layerApiKey(API_KEY) : Credentials.layerToken(TOKEN)),
    Layer.provide(Layer.succeedContext(lasting)),
  )
  const outer = yield* Effect.scope
  const start = Effect.gen(function* () {
    const scope = yield* Scope.fork(outer)
    return { scope, context: yield* Layer.buildWithMemoMap(layer, Layer.makeMemoMapUnsafe(), scope) }
  })
  let client = yield* start
  const restart = Effect.gen(function* () {
    yield* Scope.close(client.scope, Exit.void)
    client = yield* start
  })
  const inner = Context.get(client.context, TurnMachine.Transition)
  const watched: typeof inner = (state, input, now) => {
    const step = inner(state, input, now)
    if (step.state !== state) transitions.add(`${state._tag} ${input._tag} ${step.state._tag}`)
    return step
  }

  const agent = Effect.sync(() => Context.get(client.context, Agent))
  const processOf = ({ prompt }: TurnPlan): Process => ({
    agent,
    replace: Effect.uninterruptible(restart),
    runs: () => runsOf(simulator, prompt).length,
  })
  /** A turn that waits for decisions holds up its conversation, so a caller that gives up on one cancels it. */
  const giveUp = ({ conversation, prompt }: TurnPlan): Effect.Effect<void> => {
    saboteur.beginTurn([])
    return Effect.ignore(Effect.flatMap(agent, ({ cancel }) => cancel({ conversation, turn: prompt })))
  }

  const files = new Map([[NOTES, BLANK_NOTES]])
  const hasProcesses = plan.turns.some(({ moves }) => find(moves, "background"))
  const processes = hasProcesses
    ? yield* Effect.acquireRelease(openProcesses(pace.scale), ({ close }) => close)
    : undefined
  const closing = ({ moves }: TurnPlan): Effect.Effect<never> => {
    const move = find(moves, "close")
    return move && processes
      ? Effect.andThen(Effect.delay(processes.close, move.ms * pace.scale), Effect.never)
      : Effect.never
  }
  const histories = new Map<string, ReadonlyArray<Message>>()
  const converse = (caller: Caller, turn: TurnPlan): Effect.Effect<unknown, unknown> => {
    const prepare = find(turn.moves, "restart") ? restart : Effect.void
    // With a seed of its own, a turn's backoff does not depend on how many numbers the turns before it drew.
    const seeded = Random.withSeed(turn.prompt)
    if (stepwise === undefined) return Effect.flatMap(prepare, () => seeded(caller.runTurn(processOf(turn))))
    const steps = Effect.map(Effect.uninterruptible(prepare), () => Context.get(client.context, Steps))
    return Effect.map(
      seeded(caller.runSteps(steps, histories.get(turn.conversation) ?? [], stepwise.repeats)),
      (history) => histories.set(turn.conversation, history),
    )
  }

  const turns: Array<Omit<TurnTrace, "runs">> = []
  for (const turn of plan.turns) {
    const caller = new Caller(turn, pace, { files, processes }, pulse)
    saboteur.beginTurn(turn.moves)
    const fiber = yield* Effect.forkDetach(
      Effect.raceFirst(
        Effect.as(converse(caller, turn), "finish" as const),
        Effect.raceFirst(Effect.as(caller.impatience, "cancelled" as const), closing(turn)),
      ).pipe(
        Effect.provideService(TurnMachine.Transition, watched),
        Effect.provideService(References.MinimumLogLevel, "None"),
      ),
    )
    const { ending, detail } = endingOf(yield* Effect.timeoutOption(Fiber.await(fiber), hangMs(turn.moves, pace)))
    fiber.interruptUnsafe()
    // A host that gives up between two steps leaves its stream parked, until the client closes.
    if (stepwise !== undefined && ending !== "finish") yield* restart
    // A token request belongs to the client and not to the turn, so a cancelled turn leaves it to finish.
    const renewalMs = plan.usesApiKey ? pace.graceMs : 0
    const leaks = [
      ...(yield* stillOpen("streams", simulator.openStreams, pace.graceMs)),
      ...(yield* stillOpen("running tools", () => caller.work.running)),
      ...(stepwise === undefined ? yield* stillOpen("timers", bench.timers, renewalMs) : []),
    ]
    const strays = processes ? yield* processes.strays : []
    if (processes && turn === plan.turns.at(-1))
      strays.push(...(yield* Effect.andThen(processes.close, processes.strays)))
    const { events, work, unstableSteps, steered, relay } = caller
    turns.push({
      plan: turn,
      events,
      toolRuns: work.started,
      toolArgs: work.args,
      ledger: work.ledger,
      files: new Map(files),
      steering: steered,
      kills: relay.kills,
      rerun: relay.rerun,
      unstableSteps,
      ending,
      detail,
      leaks,
      strays,
    })
    if (ending === "hang") break
    if (ending !== "finish" && suspensionIn(turn.moves)) yield* giveUp(turn)
  }
  yield* Scope.close(client.scope, Exit.void)
  const afterClose = yield* stillOpen("timers of a closed client", bench.timers)
  return {
    turns: turns.map((turn) => ({
      ...turn,
      runs: runsOf(simulator, turn.plan.prompt),
      childRuns: childRunsOf(simulator, turn.plan.prompt),
      leaks: [...turn.leaks, ...afterClose],
    })),
    isStepwise: stepwise !== undefined,
    isDeterministic: pace === VIRTUAL,
    secrets: secretsOf(plan),
    transitions,
  }
})
