/** Begins a turn: checks its options, takes its conversation, and starts a driver on the machine. */
import { randomUUID } from "node:crypto"
import type { AccessToken } from "@caretwire/auth/Credentials"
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
import type { AgentEvent, Finish, Notice } from "../../AgentEvent.ts"
import { textOf, user } from "../../Message.ts"
import { Parent } from "../../shared/Parent.ts"
import * as TurnMachine from "../../shared/TurnMachine.ts"
import { asSummary, type Resolved } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import type { HookedTurn, OpenTurn } from "../../Workspace.ts"
import { withEndedCommands } from "../builtins/background.ts"
import { invalidInput } from "../errors/own.ts"
import { lastTurn } from "../history/repair.ts"
import { storedFinish } from "../history/results.ts"
import { isOpen } from "../history/todos.ts"
import { NONE } from "../machine/draft.ts"
import { inbox } from "../machine/steeringInbox.ts"
import { recordedIn } from "../machine/records.ts"
import { whyNotResume } from "../machine/waiting.ts"
import { underLease } from "../store/guardLease.ts"
import { openBriefing } from "../turn/Briefing.ts"
import { defaultsUnder } from "../turn/child.ts"
import { Course, openCourse } from "../turn/Course.ts"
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
  return Stream.unwrap(begin(services, options, defaults, undefined))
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

type Events = Stream.Stream<TurnMachine.Event, AgentError>

/** A reader that joins the texts gets what the turn's first reader got. */
const replay = (finish: Finish): Events =>
  Stream.fromArray(finish.text === "" ? [finish] : [{ type: "text", text: finish.text } as const, finish])

/** Begins a round: the first, or with a `course` a later one. Once the driver runs, the span is its to end. */
const begin: (
  services: Services,
  options: Turn.Options,
  defaults: Resolved,
  course: Course | undefined,
) => Effect.Effect<Events, AgentError, Scope.Scope> = Effect.fnUntraced(function* (services, options, defaults, given) {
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
  const startedAt = monotonicMillis(clock)
  const withoutDriver = (events: Events): Events => (telemetry.endSpan(span, clock, undefined), events)
  return yield* Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      const course = given ?? (yield* restore(openCourse(services, plan)))
      if (!(course instanceof Course)) return withoutDriver(replay(course))
      const ready = yield* restore(setUp(services, plan, course, startedAt, hasOwnHooks))
      const { ledger, transcript } = course.journal
      const events =
        ledger && course.earlier.awaitsReview
          ? withoutDriver(replay(storedFinish(ledger.record, transcript)))
          : Stream.fromPull(Effect.succeed((yield* launch(ready, span, bond)).buffer.take))
      if (!ready.isReviewed) return events
      const reviewers = { hooks: child ? undefined : ready.turn.plan.hooks, structure: plan.structure }
      const next = Stream.unwrap(Effect.suspend(() => begin(services, options, defaults, course)))
      return withFollowUps(events, course, reviewers, next)
    }).pipe(
      Effect.onError((cause) =>
        Effect.sync(() => telemetry.endSpan(span, clock, telemetry.errorTypeOf(Exit.failCause(cause)))),
      ),
    ),
  )
})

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
  readonly first: TurnMachine.Reaction
  readonly notices: ReadonlyArray<Notice>
  /** Calls that run before any Run must not show it either. */
  readonly token: AccessToken | undefined
}

/** A schema needs something to answer, so with no prompt its demand is one. */
const promptOf = ({ structure }: Plan, { prompt, journal }: Course): Plan["prompt"] => {
  const isAnswered = journal.messages.length === 0 && journal.transcript.at(-1)?.role !== "user"
  return prompt ?? (structure && isAnswered ? user(structure.demand) : undefined)
}

const setUp = Effect.fnUntraced(function* (
  services: Services,
  plan: Plan,
  course: Course,
  startedAt: number,
  hasOwnHooks: boolean,
): Effect.fn.Return<Ready, AgentError, Scope.Scope> {
  const [{ options }, { journal, earlier }, prompt] = [plan, course, promptOf(plan, course)]
  const { followUps = 0, waiting = [] } = earlier
  const id = randomUUID()
  plan = { ...plan, prompt }
  let roundScope: Scope.Closeable | undefined
  let openTurn: OpenTurn | undefined
  if (plan.workspace?.openTurn !== undefined) {
    roundScope = yield* Scope.fork(yield* Effect.scope)
    const identity = {
      id,
      conversation: options.conversation,
      prompt: prompt && textOf(prompt),
      key: course.key,
      changedFiles: earlier.changedFiles,
    }
    openTurn = yield* Scope.provide(plan.workspace.openTurn(identity, plan.workspace), roundScope)
    plan = { ...plan, workspace: openTurn.workspace }
  }
  if (hasOwnHooks) plan = yield* withHooks(plan, { id, followUps, follow: openTurn?.follow ?? ((work) => work) })
  const background = plan.workspace?.background
  if (prompt) journal.addPrompt(background ? yield* withEndedCommands(prompt, journal.transcript, background) : prompt)
  const briefing = plan.workspace && (yield* openBriefing(plan.workspace, journal))
  if (briefing !== undefined) plan = { ...plan, offer: briefing.addTo(plan.offer) }
  const turn = { services, plan, course, journal, briefing, runAside }
  const exchanges = currentExchanges(turn)
  const { messages = [], orphans = [] } = exchanges.at(-1) ?? {}
  if (messages.length === 0)
    return yield* invalidInput("There is nothing to answer. Give a prompt, an image or a history.")
  const [config, resumed] = [configOf(turn, id, startedAt, yield* Random.next), lastTurn(journal.transcript)]
  const obstacle = waiting.length > 0 ? whyNotResume(config, recordedIn(resumed), waiting) : undefined
  if (obstacle) return yield* obstacle
  yield* course.begin(services, { changedFiles: earlier.changedFiles ?? (openTurn && []) })
  const token =
    waiting.length > 0 ? yield* Effect.orElseSucceed(services.credentials.token, () => undefined) : undefined
  const first = TurnMachine.start(config, resumed, startedAt, earlier)
  const isReviewed =
    Boolean(plan.structure ?? (plan.agentId === undefined && plan.hooks)) || earlier.awaitsReview === true
  return { turn, first, notices: warnings(turn, orphans), roundScope, openTurn, isReviewed, token }
})

const configOf = (
  { services, plan, course, journal }: TurnContext,
  runId: string,
  startedAt: number,
  seed: number,
): TurnMachine.Config => {
  const { options, model, tools } = plan
  return {
    mode: options.mode,
    deadlines: options.deadlines,
    limits: options.limits,
    retries: options.retries,
    maxValueDepth: options.maxValueDepth,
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
    spent: course.earlier.usage,
    turn: course.id,
    decided: journal.ledger?.record.decided ?? NONE,
    isSubagent: plan.agentId !== undefined,
    servesTasks: plan.servesTasks,
    hasResources: Boolean(plan.mcp?.resourceServers.length),
    compacts: options.compaction ? "repeatedly" : options.compact ? "once" : "never",
    reportsBatches: services.reportsBatches ?? false,
    runId,
    seed,
  }
}

const launch = Effect.fnUntraced(function* (
  { turn, first, notices, token, ...held }: Ready,
  span: telemetry.Span,
  bond: Bond | undefined,
) {
  const given = yield* Effect.context<never>()
  // What the turn itself starts, such as a summary, is no child of the call that started the turn.
  const outer = Context.get(given, Parent) === undefined ? given : Context.add(given, Parent, undefined)
  const scope = yield* Effect.scope
  if (turn.course.cancelled) return yield* turn.course.cancelled
  const steered = turn.plan.options.steering?.[inbox]
  if (steered?.receiver !== undefined)
    return yield* invalidInput("This Steering handle is in use by another turn. Make one for each turn that runs.")
  if (steered) steered.refuses = turn.plan.hooks?.refusesPrompt
  const traced = span === undefined ? outer : Context.add(outer, Tracer.ParentSpan, span)
  const context = underLease(traced, turn.course.lease, bond !== undefined)
  const driver = new Driver(turn, { ...held, context, span, bond }, first.state)
  driver.secrets.add(token)
  const { todos } = first.state.turn
  const unfinished = todos.some(isOpen) ? [{ type: "todos", todos } as const] : []
  driver.start({ ...first, events: [...notices, ...unfinished, ...first.events] })
  bond?.attach(driver)
  yield* Scope.addFinalizerExit(scope, () => {
    driver.dispatch({ _tag: "Cancel" })
    return Deferred.await(driver.ended)
  })
  yield* turn.course.attach(driver)
  return driver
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
