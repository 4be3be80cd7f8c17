/** Begins a turn: checks its options, takes its conversation, and starts a driver on the machine. */
import { randomUUID } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Random from "effect/Random"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Tracer from "effect/Tracer"
import type { AgentError } from "../../AgentError.ts"
import type { AgentEvent, Finish, Notice, Usage } from "../../AgentEvent.ts"
import type { Lease } from "../../ConversationStore.ts"
import { textOf } from "../../Message.ts"
import { Parent } from "../../shared/Parent.ts"
import * as TurnMachine from "../../shared/TurnMachine.ts"
import { asSummary, type Continued, type Resolved, spentBefore } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import type { HookedTurn, OpenTurn } from "../../Workspace.ts"
import { withEndedCommands } from "../builtins/background.ts"
import { amend, invalidInput, turnTimeout } from "../errors/own.ts"
import { Journal } from "../history/Journal.ts"
import { lastTurn } from "../history/repair.ts"
import { isOpen } from "../history/todos.ts"
import { inbox } from "../machine/steeringInbox.ts"
import { NOTHING_SPENT } from "../machine/usage.ts"
import { type GuardedLease, guardLease, underLease } from "../store/guardLease.ts"
import { openBriefing } from "../turn/Briefing.ts"
import { defaultsUnder } from "../turn/child.ts"
import { withFollowUps } from "../turn/followUps.ts"
import { makePlan, type Plan, type Services } from "../turn/plan.ts"
import * as telemetry from "../turn/telemetry.ts"
import { currentExchanges, type TurnContext } from "../turn/TurnContext.ts"
import { monotonicMillis } from "../turn/clocks.ts"
import { type Bond, Payer, RunningCall } from "./Children.ts"
import { Driver, type Held } from "./Driver.ts"

/** Only a turn that `reportsBatches` has events beyond the public ones. */
export function runTurn(
  services: Services & { readonly reportsBatches?: false },
  options: Turn.Options,
  defaults: Resolved,
): Stream.Stream<AgentEvent, AgentError>
export function runTurn(
  services: Services,
  options: Turn.Options,
  defaults: Resolved,
): Stream.Stream<TurnMachine.Event, AgentError>
export function runTurn(
  services: Services,
  options: Turn.Options,
  defaults: Resolved,
): Stream.Stream<TurnMachine.Event, AgentError> {
  return Stream.unwrap(begin(services, options, defaults, 0))
}

/** Runs a turn's events to their end. */
export const finishOf = <E, R>(events: Stream.Stream<TurnMachine.Event, E, R>): Effect.Effect<Finish, E, R> =>
  Effect.flatMap(Stream.runLast(events), (last) =>
    Option.isSome(last) && last.value.type === "finish"
      ? Effect.succeed(last.value)
      : Effect.die("A turn ended without its Finish."),
  )

const runAside: TurnContext["runAside"] = (services, options, defaults) =>
  finishOf(runTurn(services, options, defaults))

/** A host's step runs no calls and has no limits, so it needs no parent. */
const standsAlone = (services: Services, options: Turn.Options): boolean =>
  services.reportsBatches === true || options?.independent === true

/** Once the driver runs, the span is its to end. */
const begin: (
  services: Services,
  options: Continued,
  defaults: Resolved,
  followUps: number,
) => Effect.Effect<Stream.Stream<TurnMachine.Event, AgentError>, AgentError, Scope.Scope> = Effect.fnUntraced(
  function* (services, options, defaults, followUps) {
    const clock = yield* Clock.Clock
    const found = yield* Parent
    const payer = found instanceof Payer && !standsAlone(services, options) ? found : undefined
    const call = payer instanceof RunningCall && !Predicate.hasProperty(options, asSummary) ? payer : undefined
    const child = call?.offspring()
    const plan = yield* makePlan(options, child ? defaultsUnder(child.parent, services, defaults) : defaults, child)
    const bond = payer && (yield* call && child ? call.adopt(child.agentId) : payer.charge())
    // In its parent's workspace, a child has its parent's hooks already.
    const hasOwnHooks = plan.workspace?.hooks !== child?.parent.plan.workspace?.hooks
    const span = yield* telemetry.turnSpan(plan.model, plan.options.conversation)
    const driver = yield* Effect.uninterruptibleMask((restore) =>
      restore(
        setUp(services, plan, monotonicMillis(clock), hasOwnHooks ? followUps : undefined, options[spentBefore]),
      ).pipe(
        Effect.flatMap((ready) => launch(ready, span, bond)),
        Effect.onError((cause) =>
          Effect.sync(() => telemetry.endSpan(span, clock, telemetry.errorTypeOf(Exit.failCause(cause)))),
        ),
      ),
    )
    const events = Stream.fromPull(Effect.succeed(driver.buffer.take))
    const { hooks } = driver.plan
    if (hooks === undefined || child) return events
    return withFollowUps(events, hooks, options, (next) =>
      Stream.unwrap(begin(services, next, defaults, followUps + 1)),
    )
  },
)

/** Whoever cancels a turn waits for its stop hooks, but not for long. */
const ABORTED_WAIT_MS = 2000

const withHooks = Effect.fnUntraced(function* (
  plan: Plan,
  turn: Pick<HookedTurn, "id" | "followUps" | "follow">,
): Effect.fn.Return<Plan, AgentError, Scope.Scope> {
  const { workspace, model, options, agentId } = plan
  if (workspace?.hooks === undefined) return plan
  const prompt = agentId === undefined && plan.prompt ? textOf(plan.prompt) : undefined
  const hooks = yield* Effect.mapError(
    workspace.hooks({ ...turn, conversation: options.conversation, model, prompt }),
    (error) => invalidInput(error.message, error),
  )
  const aborted = Effect.timeoutOption(Effect.interruptible(hooks.stop("aborted")), ABORTED_WAIT_MS)
  if (agentId === undefined) yield* Effect.addFinalizer(() => aborted)
  return { ...plan, hooks, arounds: hooks.around ? [...plan.arounds, hooks.around] : plan.arounds }
})

interface Ready extends Held {
  readonly turn: TurnContext
  readonly held: GuardedLease | undefined
  readonly first: TurnMachine.Reaction
  readonly notices: ReadonlyArray<Notice>
}

const setUp = Effect.fnUntraced(function* (
  services: Services,
  plan: Plan,
  startedAt: number,
  followUps: number | undefined,
  spent: Usage = NOTHING_SPENT,
): Effect.fn.Return<Ready, AgentError, Scope.Scope> {
  const { options } = plan
  // The lease ends with the turn and not with its consumer, which may start the next turn as soon as it sees the last event.
  let leaseScope: Scope.Closeable | undefined
  let held: GuardedLease | undefined
  if (options.conversation !== undefined) {
    leaseScope = yield* Scope.fork(yield* Effect.scope)
    const taken = yield* Scope.provide(lease(services, plan, options.conversation), leaseScope)
    held = guardLease(options.conversation, taken, options.deadlines.store)
  }
  const id = randomUUID()
  let openTurn: OpenTurn | undefined
  if (plan.workspace?.openTurn !== undefined) {
    leaseScope ??= yield* Scope.fork(yield* Effect.scope)
    const identity = { id, conversation: options.conversation, prompt: plan.prompt && textOf(plan.prompt) }
    openTurn = yield* Scope.provide(plan.workspace.openTurn(identity, plan.workspace), leaseScope)
    plan = { ...plan, workspace: openTurn.workspace }
  }
  if (followUps !== undefined)
    plan = yield* withHooks(plan, { id, followUps, follow: openTurn?.follow ?? ((work) => work) })
  if (plan.prompt !== undefined && plan.workspace?.background !== undefined) {
    const history = options.history ?? held?.conversation.messages ?? []
    plan = { ...plan, prompt: yield* withEndedCommands(plan.prompt, history, plan.workspace.background) }
  }
  const journal = new Journal(held, options.history, plan.prompt)
  const briefing = plan.workspace && (yield* openBriefing(plan.workspace, journal))
  if (briefing !== undefined) plan = { ...plan, offer: briefing.addTo(plan.offer) }
  const turn = { services, plan, journal, briefing, runAside }
  const exchanges = currentExchanges(turn)
  const { messages = [], orphans = [] } = exchanges.at(-1) ?? {}
  if (messages.length === 0)
    return yield* invalidInput("There is nothing to answer. Give a prompt, an image or a history.")
  const config = configOf(turn, id, startedAt, yield* Random.next, spent)
  const first = TurnMachine.start(config, lastTurn(turn.journal.transcript), startedAt)
  return { turn, held, first, notices: warnings(turn, orphans), leaseScope, openTurn }
})

const configOf = (
  { services, plan, journal }: TurnContext,
  runId: string,
  startedAt: number,
  seed: number,
  spent: Usage,
): TurnMachine.Config => {
  const { options, model, tools } = plan
  return {
    ...options,
    model,
    isDefaultModel: !options.model,
    tools,
    context: plan.offer.context,
    workspaceAllows: plan.workspace?.allow,
    startedAt,
    hasPolicy: options.policy !== undefined,
    canAssess: plan.workspace?.assess !== undefined,
    canApprove: options.approve !== undefined,
    canAsk: options.onQuestion !== undefined,
    canPropose: options.onProposal !== undefined,
    todos: journal.todos,
    spent,
    servesTasks: plan.servesTasks,
    hasResources: Boolean(plan.mcp?.resourceServers.length),
    compacts: options.compaction ? "repeatedly" : options.compact ? "once" : "never",
    reportsBatches: services.reportsBatches ?? false,
    runId,
    seed,
  }
}

const launch = Effect.fnUntraced(function* (
  { turn, held, first, notices, leaseScope, openTurn }: Ready,
  span: telemetry.Span,
  bond: Bond | undefined,
) {
  const given = yield* Effect.context<never>()
  // What the turn itself starts, such as a summary, is no child of the call that started the turn.
  const outer = Context.get(given, Parent) === undefined ? given : Context.add(given, Parent, undefined)
  const scope = yield* Effect.scope
  const steered = turn.plan.options.steering?.[inbox]
  if (steered?.receiver !== undefined)
    return yield* invalidInput("This Steering handle is in use by another turn. Make one for each turn that runs.")
  if (steered) steered.refuses = turn.plan.hooks?.refusesPrompt
  const traced = span === undefined ? outer : Context.add(outer, Tracer.ParentSpan, span)
  const context = underLease(traced, held, bond !== undefined)
  const driver = new Driver(turn, { context, span, leaseScope, openTurn, bond }, first.state)
  const { todos } = first.state.turn
  const unfinished = todos.some(isOpen) ? [{ type: "todos", todos } as const] : []
  driver.start({ ...first, events: [...notices, ...unfinished, ...first.events] })
  bond?.attach(driver)
  yield* Scope.addFinalizerExit(scope, () => {
    driver.dispatch({ _tag: "Cancel" })
    return Deferred.await(driver.ended)
  })
  if (held && leaseScope)
    yield* Effect.forkIn(
      Effect.map(held.lost, (error) => driver.dispatch({ _tag: "Cancel", error })),
      leaseScope,
    )
  return driver
})

const lease = ({ store }: Services, { options }: Plan, name: string): Effect.Effect<Lease, AgentError, Scope.Scope> =>
  Effect.timeoutOrElse(store.lease(name, options.whenBusy), {
    duration: options.deadlines.turn,
    orElse: () => {
      const error = turnTimeout(options.deadlines.turn)
      return Effect.fail(
        amend(error, { message: `${error.message} It was waiting for another turn of this conversation.` }),
      )
    },
  })

const warnings = ({ plan, journal, briefing }: TurnContext, orphans: ReadonlyArray<string>): Array<Notice> =>
  [
    plan.offer.sizeWarning,
    ...(briefing?.warnings ?? []),
    ...(plan.mcp?.notices ?? []),
    ...(plan.hooks?.takeWarnings() ?? []),
    journal.hadBadCheckpoint && "The stored checkpoint could not be read, so the state is rebuilt from the history.",
    orphans.length > 0 && `These results answer no open call, so they are sent as text: ${orphans.join(", ")}.`,
  ].flatMap((text) => (text ? [{ type: "notice", kind: "warning", text }] : []))
