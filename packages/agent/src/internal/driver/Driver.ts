/** Interprets the turn machine: it feeds it one input at a time and carries out its commands. It decides nothing. */
import { randomUUID } from "node:crypto"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import type { Mutable } from "effect/Types"
import type { AgentError } from "../../AgentError.ts"
import type { Usage } from "../../AgentEvent.ts"
import { Spending } from "../../shared/Spending.ts"
import * as TurnMachine from "../../shared/TurnMachine.ts"
import type { OpenTurn } from "../../Workspace.ts"
import type { Journal } from "../history/Journal.ts"
import { endedAs } from "../history/Ledger.ts"
import { injection } from "../machine/steering.ts"
import { inbox, type SteeringStatus } from "../machine/steeringInbox.ts"
import type { Budget, Conclude, Conclusion } from "../machine/types.ts"
import { addUsage, ownBudget, tighter, tokensIn } from "../machine/usage.ts"
import type { News } from "../turn/Briefing.ts"
import { inTime } from "../store/inTime.ts"
import { monotonicMillis } from "../turn/clocks.ts"
import type { Plan, Services } from "../turn/plan.ts"
import * as telemetry from "../turn/telemetry.ts"
import type { TurnContext } from "../turn/TurnContext.ts"
import { Alarm } from "./Alarm.ts"
import { Attempt } from "./Attempt.ts"
import { hearOnCall, hearOnQuery, runCall, save, saveSoon } from "./calls.ts"
import { type Bond, Children } from "./Children.ts"
import type { DriverHandle } from "./DriverHandle.ts"
import { EventBuffer } from "./EventBuffer.ts"
import { KnownSecrets } from "./KnownSecrets.ts"
import { SeenFiles } from "./SeenFiles.ts"

const STILL_OPEN = "The workspace did not close its turn in time. The turn has ended without waiting for it."
const STILL_RUNNING = "A tool was still running long after it was interrupted. The turn has ended without it."

/** What a round holds until it ends. */
export interface Held {
  /** Holds `openTurn`. */
  readonly roundScope: Scope.Closeable | undefined
  readonly openTurn: OpenTurn | undefined
  /** If true, a stop hook or a schema has the last word on an answer, and the conversation is held until then. */
  readonly isReviewed: boolean
}

type Resources = Held & {
  readonly context: Context.Context<never>
  readonly span: telemetry.Span
  /** Set for a subagent. */
  readonly bond: Bond | undefined
}

export class Driver implements DriverHandle {
  readonly services: Services
  readonly plan: Plan
  readonly course: TurnContext["course"]
  readonly journal: Journal
  readonly briefing: TurnContext["briefing"]
  readonly runAside: TurnContext["runAside"]
  readonly context: Context.Context<never>
  readonly clock: Clock.Clock
  readonly buffer: EventBuffer
  readonly children: Children
  readonly secrets = new KnownSecrets()
  readonly seenFiles: SeenFiles = new SeenFiles(this)
  readonly ended = Deferred.makeUnsafe<void>()
  state: TurnMachine.State

  readonly #resources: Resources
  readonly #transition: typeof TurnMachine.transition
  readonly #alarm = new Alarm(this)
  readonly #fibers = new Set<Fiber.Fiber<unknown, AgentError>>()
  /** Who waits for each steering message's fate. */
  #senders: Map<number, (status: SteeringStatus) => void> | undefined
  #attempt: Attempt | undefined
  #calls: Map<string, Fiber.Fiber<unknown, AgentError>> | undefined
  /** Inputs that came while another was being handled. */
  #pending: Array<TurnMachine.Input> | undefined
  #isBusy = false
  #hasSeenOutput = false

  constructor(turn: TurnContext, resources: Resources, state: TurnMachine.State) {
    this.services = turn.services
    this.plan = turn.plan
    this.course = turn.course
    this.journal = turn.journal
    this.briefing = turn.briefing
    this.runAside = turn.runAside
    this.context = resources.context
    this.clock = Context.get(this.context, Clock.Clock)
    this.buffer = new EventBuffer(resources.bond?.buffer)
    this.children = new Children(this, resources.bond?.siblings)
    this.state = state
    this.#resources = resources
    this.#transition = Context.get(this.context, TurnMachine.Transition)
    const { steering } = turn.plan.options
    if (steering === undefined) return
    let count = 0
    steering[inbox].receiver = (text, reply) => {
      this.#senders = (this.#senders ?? new Map()).set(++count, reply)
      this.dispatch({ _tag: "Steer", message: { id: count, text } })
    }
  }

  start(first: TurnMachine.Reaction): void {
    this.#isBusy = true
    this.#apply(first)
    this.#work(this.#pending?.shift())
  }

  /** A command may report back at once. Its input then waits until the current one has been handled. */
  dispatch(input: TurnMachine.Input): void {
    if (this.#isBusy) (this.#pending ??= []).push(input)
    else this.#work(input)
  }

  tell({ text, warnings }: News): void {
    this.buffer.offer(warnings.map((text) => ({ type: "notice", kind: "warning", text })))
    if (text !== undefined) this.#attempt?.send(injection(this.state.turn, randomUUID(), text))
  }

  #work(first: TurnMachine.Input | undefined): void {
    this.#isBusy = true
    for (let input = first; input !== undefined; input = this.#pending?.shift()) {
      try {
        this.#apply(this.#transition(this.state, this.#withBounds(input), monotonicMillis(this.clock)))
        if (!this.#pending?.length) this.#attempt?.flush()
      } catch (defect) {
        const cause = Cause.die(defect)
        // A machine that fails on these two inputs cannot end the turn itself.
        if (input._tag === "Defect" || input._tag === "Concluded") this.#end(Exit.failCause(cause), undefined)
        else this.dispatch({ _tag: "Defect", cause })
      }
    }
    this.#pending = undefined
    this.#isBusy = false
    if (!Deferred.isDoneUnsafe(this.ended)) this.#alarm.set(TurnMachine.wakeAt(this.state))
    this.buffer.wake()
  }

  /** What this turn's own limit leaves. A child's call counts as soon as it is made, even if its report is still queued. */
  get ownCallsLeft(): number {
    const { config, callCount } = this.state.turn
    const queued = this.#pending?.reduce((sum, input) => sum + (input._tag === "ChildReported" ? input.calls : 0), 0)
    return config.limits.callsPerTurn - callCount - (queued ?? 0)
  }

  /** The same for tokens. */
  get ownBudget(): Budget | undefined {
    const own = ownBudget(this.state.turn)
    const queued = this.#pending?.map((input) => (input._tag === "ChildReported" ? tokensIn(input.usage) : 0)) ?? []
    return own && { ...own, left: queued.reduce((left, tokens) => left - tokens, own.left) }
  }

  /** The turns above a subagent, and its siblings, spend from the same limits. Their mode can change too. */
  #withBounds(input: TurnMachine.Input): TurnMachine.Input {
    const { bond } = this.#resources
    if (input._tag !== "Received" || (!bond && !this.#pending?.length)) return input
    const { callsLeft, mayChange, budget } = bond?.siblings.bounds ?? { callsLeft: Infinity, mayChange: true }
    const left = { callsLeft: Math.min(callsLeft, this.ownCallsLeft), budget: tighter(budget, this.ownBudget) }
    return { ...input, above: { ...left, mayChange } }
  }

  #apply({ state, events, commands }: TurnMachine.Reaction): void {
    this.state = state
    if (!this.#hasSeenOutput && (state.turn.hasOutput || state.turn.openPart !== undefined)) {
      this.#hasSeenOutput = true
      telemetry.firstToken.updateUnsafe(this.#seconds(), this.context)
    }
    this.buffer.offer(events)
    this.#resources.bond?.report(state, events)
    for (const command of commands) this.#perform(command)
  }

  #perform(command: TurnMachine.Command): void {
    const attempt = this.#attempt
    switch (command._tag) {
      case "Open":
        if (command.isRetry) telemetry.retries.updateUnsafe(1, this.context)
        this.#attempt = new Attempt(this)
        return this.#attempt.start(command.changes, attempt?.token)
      case "Close":
        return attempt?.close(command.sendsCancel)
      case "Send":
        return attempt?.send(command.message)
      case "SendBlob":
        return attempt?.sendBlob(command.id, command.blobId)
      case "KeepBlob":
        return this.journal.keepBlob(command.blobId, command.data)
      case "KeepCheckpoint":
        return this.journal.keepCheckpoint(command.checkpoint)
      case "Record":
        return this.journal.record(command.message)
      case "Save":
        return void this.fork(saveSoon(this))
      case "AssessCall":
      case "DecideCall":
        return this.#forkCall(command.call.id, hearOnCall(this, command))
      case "RunCall":
        return this.#forkCall(command.call.id, runCall(this, command.call, command.job))
      case "StopCall":
        return this.#calls?.get(command.id)?.interruptUnsafe()
      case "AssessQuery":
      case "DecideQuery":
        return attempt?.own(hearOnQuery(this, command))
      case "AnswerSteering":
        return this.#answerSender(command.id, command.status)
      case "Conclude":
        return this.#conclude(command)
      case "Warn":
        return void this.fork(Effect.logWarning(command.text))
      case "End":
        return this.#end(command.exit, command.usage)
    }
  }

  #forkCall(id: string, effect: Effect.Effect<void>): void {
    this.secrets.add(this.#attempt?.token)
    const calls = (this.#calls ??= new Map())
    const fiber = this.fork(effect)
    calls.set(id, fiber)
    // The fiber that decided a call may end after the one that runs it has begun.
    fiber.addObserver(() => calls.get(id) === fiber && calls.delete(id))
  }

  fork(effect: Effect.Effect<unknown, AgentError>): Fiber.Fiber<unknown, AgentError> {
    const fiber = Effect.runForkWith(this.context)(effect)
    this.#fibers.add(fiber)
    fiber.addObserver((exit) => {
      this.#fibers.delete(fiber)
      if (Exit.isFailure(exit) && Cause.hasDies(exit.cause)) this.dispatch({ _tag: "Defect", cause: exit.cause })
    })
    return fiber
  }

  #answerSender(id: number, status: SteeringStatus): void {
    const reply = this.#senders?.get(id)
    this.#senders?.delete(id)
    reply?.(status)
  }

  /** Whatever goes wrong is reported to the machine, which decides what it means. */
  #conclude({ status, error, waitMs, renewalMs }: Conclude): void {
    this.#alarm.clear()
    const [{ course, journal, services, plan }, fibers, { roundScope, openTurn, isReviewed }] = [
      this,
      this.#fibers,
      this.#resources,
    ]
    const { token, requestId = "" } = this.#attempt ?? {}
    const found: Mutable<Conclusion> = { messages: [], requestId, saveError: undefined, hasRenewedToken: false }
    const awaitsReview = status === "finished" && isReviewed
    if (status === "finished") journal.markWorked()
    journal.ledger?.update({
      ...(awaitsReview ? { awaitsReview } : endedAs(status, error)),
      ...(requestId && { requestId }),
    })
    const saving = Effect.catch(save(this), (failure) => Effect.sync(() => (found.saveError = failure)))
    const limit = { duration: waitMs, orElse: () => Effect.logWarning(STILL_RUNNING) }
    const stop = Effect.suspend(() =>
      fibers.size === 0 ? Effect.void : Effect.timeoutOrElse(Fiber.awaitAll([...fibers]), limit),
    )
    const close = roundScope && Effect.suspend(() => Scope.close(roundScope, Exit.void))
    const release = Effect.ensuring(
      close ? inTime(close, plan.options.deadlines.store, () => Effect.logWarning(STILL_OPEN)) : Effect.void,
      Effect.suspend(() => (awaitsReview && !found.saveError ? Effect.void : course.release())),
    )
    const noteChanges = Effect.gen(function* () {
      if (openTurn === undefined) return
      found.changes = { files: yield* openTurn.changedFiles, warnings: yield* openTurn.warnings }
      journal.ledger?.update({ changedFiles: found.changes.files })
    })
    const work = Effect.gen({ self: this }, function* () {
      yield* Effect.ensuring(Effect.ensuring(noteChanges, saving), stop)
      yield* noteChanges
      // A tool may have changed and spent more as it stopped. The ending is stored already.
      if (journal.ledger && !found.saveError) yield* Effect.ignore(save(this))
      if (renewalMs === undefined || token === undefined) return
      found.hasRenewedToken = yield* Effect.isSuccess(Effect.timeout(services.credentials.renew(token), renewalMs))
    })
    const report = (exit: Exit.Exit<void>): void => {
      if (Exit.isFailure(exit)) this.dispatch({ _tag: "Defect", cause: exit.cause })
      this.dispatch({ _tag: "Concluded", ...found, messages: journal.messages })
    }
    Effect.runForkWith(this.context)(Effect.map(Effect.exit(Effect.ensuring(work, release)), report))
  }

  #end(exit: Exit.Exit<void, AgentError>, usage: Usage | undefined): void {
    const { span, context, bond } = this.#resources
    const errorType = telemetry.errorTypeOf(exit)
    this.#alarm.clear()
    this.#attempt?.close(true)
    const { steering } = this.plan.options
    if (steering !== undefined) steering[inbox].receiver = undefined
    for (const id of this.#senders?.keys() ?? []) this.#answerSender(id, "undelivered")
    // A subagent's tokens reach the metrics with its parent's.
    if (usage !== undefined) {
      const { spent, model } = this.state.turn.config
      telemetry.recordUsage(span, addUsage(usage, spent, -1), model, bond ? undefined : context)
      if (!bond) Context.get(context, Spending)?.(usage)
    }
    telemetry.recordDuration(this.#seconds(), errorType, context)
    telemetry.endSpan(span, this.clock, errorType)
    this.buffer.end(exit)
    Deferred.doneUnsafe(this.ended, Effect.void)
  }

  #seconds(): number {
    return (monotonicMillis(this.clock) - this.state.turn.config.startedAt) / 1000
  }
}
