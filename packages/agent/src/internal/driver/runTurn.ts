/** A turn from end to end: take the conversation, drive the machine, save what happened, and end the stream once. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Random from "effect/Random"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Tracer from "effect/Tracer"
import type { AgentError } from "../../AgentError.ts"
import type { AgentEvent, Finish, Notice } from "../../AgentEvent.ts"
import type { Lease } from "../../ConversationStore.ts"
import { textOf } from "../../Message.ts"
import type * as Turn from "../../Turn.ts"
import * as TurnMachine from "../../shared/TurnMachine.ts"
import { amend, invalidInput, turnTimeout } from "../errors.ts"
import { merge, normalise, startOfLastTurn } from "../history.ts"
import { usageOf } from "../machine/usage.ts"
import * as telemetry from "../telemetry.ts"
import { monotonicMillis } from "./Alarm.ts"
import { Driver } from "./Driver.ts"
import { Journal } from "./Journal.ts"
import { makePlan, type Plan, type Services } from "./plan.ts"
import type { Setting } from "./prepare.ts"

export const runTurn = (services: Services, options: Turn.Options): Stream.Stream<AgentEvent, AgentError> =>
  Stream.unwrap(begin(services, options))

/** Once the driver runs, the span is its to end. */
const begin = Effect.fnUntraced(function* (services: Services, options: Turn.Options) {
  const clock = yield* Clock.Clock
  const plan = yield* makePlan(options)
  const span = yield* telemetry.turnSpan(plan.model)
  const driver = yield* Effect.uninterruptibleMask((restore) =>
    restore(setUp(services, plan, monotonicMillis(clock))).pipe(
      Effect.onError((cause) =>
        Effect.sync(() => telemetry.endSpan(span, clock, telemetry.errorTypeOf(Exit.failCause(cause)))),
      ),
      Effect.flatMap((ready) => launch(ready, span)),
    ),
  )
  return Stream.fromPull(Effect.succeed(driver.buffer.take))
})

interface Ready {
  readonly setting: Setting
  readonly first: TurnMachine.Step
  readonly notices: ReadonlyArray<Notice>
  readonly leaseScope: Scope.Closeable | undefined
}

const setUp = Effect.fnUntraced(function* (
  services: Services,
  plan: Plan,
  startedAt: number,
): Effect.fn.Return<Ready, AgentError, Scope.Scope> {
  const { options } = plan
  // The lease ends with the turn and not with its consumer, which may start the next turn as soon as it sees the last event.
  let leaseScope: Scope.Closeable | undefined
  let held: Lease | undefined
  if (options.conversation !== undefined) {
    leaseScope = yield* Scope.fork(yield* Effect.scope)
    held = yield* Scope.provide(lease(services, plan, options.conversation), leaseScope)
  }
  const journal = new Journal(held, options.history, plan.prompt)

  const { messages, orphans } = normalise(journal.transcript)
  if (messages.length === 0)
    return yield* invalidInput("There is nothing to answer. Give a prompt, an image or a history.")
  const { model, tools, idleMs, turnMs, retries, maxValueDepth } = plan
  const config: TurnMachine.Config = {
    model,
    tools,
    context: plan.offer.context,
    idleMs,
    turnMs,
    startedAt,
    deadlineAt: startedAt + turnMs,
    retries,
    maxValueDepth,
    canApprove: options.approve !== undefined,
    canCompact: options.compact !== undefined,
    seed: yield* Random.next,
  }
  const first = TurnMachine.start(config, messages.slice(startOfLastTurn(messages)), startedAt)
  return { setting: { services, plan, journal }, first, notices: warnings(plan, journal, orphans), leaseScope }
})

const launch = Effect.fnUntraced(function* ({ setting, first, notices, leaseScope }: Ready, span: telemetry.Span) {
  const outer = yield* Effect.context<never>()
  const context = span === undefined ? outer : Context.add(outer, Tracer.ParentSpan, span)
  const concluded = Deferred.makeUnsafe<void>()
  const driver: Driver = new Driver(setting, context, first.state, () =>
    Effect.runForkWith(context)(Deferred.into(conclude(driver, span, leaseScope), concluded)),
  )
  driver.buffer.offer(notices)
  driver.start(first)
  yield* Scope.addFinalizerExit(yield* Effect.scope, () => {
    driver.dispatch({ _tag: "Cancel" })
    return Deferred.await(concluded)
  })
  return driver
})

const lease = (
  { store }: Services,
  { options, turnMs }: Plan,
  name: string,
): Effect.Effect<Lease, AgentError, Scope.Scope> =>
  Effect.timeoutOrElse(store.lease(name, options.whenBusy ?? "wait"), {
    duration: turnMs,
    orElse: () => {
      const error = turnTimeout(turnMs)
      return Effect.fail(
        amend(error, { message: `${error.message} It was waiting for another turn of this conversation.` }),
      )
    },
  })

const warnings = (plan: Plan, journal: Journal, orphans: ReadonlyArray<string>): Array<Notice> =>
  [
    plan.offer.sizeWarning,
    journal.hadBadCheckpoint && "The stored checkpoint could not be read, so the state is rebuilt from the history.",
    orphans.length > 0 && `These results answer no open call, so they are sent as text: ${orphans.join(", ")}.`,
  ].flatMap((text) => (text ? [{ type: "notice", kind: "warning", text }] : []))

const RENEWAL_WAIT_MS = 2000

/** A token that was refused when no attempt could follow is renewed now, or every later turn would begin with it. */
const renewForNextTurn = ({ state, attempt, services, clock }: Driver): Effect.Effect<boolean> => {
  const token = attempt?.token
  const isRefused = state._tag === "Failed" && state.error.reason._tag === "Unauthenticated"
  if (!isRefused || token === undefined || state.turn.remedies.includes("refresh-token")) return Effect.succeed(false)
  const wait = Math.min(RENEWAL_WAIT_MS, state.turn.config.deadlineAt - monotonicMillis(clock))
  return Effect.isSuccess(Effect.timeout(services.credentials.renew(token), wait))
}

const conclude = (driver: Driver, span: telemetry.Span, leaseScope: Scope.Closeable | undefined): Effect.Effect<void> =>
  Effect.gen(function* () {
    const { journal, state } = driver
    if (state._tag === "Finished") journal.markWorked()
    const saved = yield* Effect.result(journal.save())
    yield* driver.stopped()
    const advice = (yield* renewForNextTurn(driver)) ? " The token has since been renewed, so try again first." : ""
    const messages = journal.hasOutput ? merge(journal.added) : []
    const text = messages.map((message) => (message.role === "assistant" ? textOf(message) : "")).join("")
    const partial = { text, messages, usage: usageOf(state.turn) }
    const requestId = driver.attempt?.requestId ?? ""
    telemetry.recordUsage(span, partial.usage, driver.context)

    const saveError = driver.saveError ?? (saved._tag === "Failure" ? saved.failure : undefined)
    if (driver.defect !== undefined) return yield* Effect.failCause(driver.defect)
    if (state._tag === "Failed") {
      const unsaved = saveError ? ` The turn could not be saved either: ${saveError.message}` : ""
      return yield* amend(state.error, { message: state.error.message + advice + unsaved, requestId, partial })
    }
    if (saveError === undefined)
      return state._tag === "Finished" ? ({ type: "finish", ...partial, requestId } satisfies Finish) : undefined
    if (state._tag === "Cancelled" && driver.saveError === undefined)
      yield* Effect.logWarning(`A cancelled turn could not be saved: ${saveError.message}`)
    return yield* amend(saveError, { requestId, partial })
  }).pipe(
    Effect.ensuring(leaseScope ? Scope.close(leaseScope, Exit.void) : Effect.void),
    Effect.exit,
    Effect.map((exit) => {
      telemetry.endSpan(span, driver.clock, telemetry.errorTypeOf(exit))
      if (Exit.isSuccess(exit) && exit.value !== undefined) driver.buffer.offer([exit.value])
      driver.buffer.end(exit)
    }),
  )
