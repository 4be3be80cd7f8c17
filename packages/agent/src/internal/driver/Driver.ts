/** Runs the turn machine: it feeds it inputs one at a time, carries out its commands, and keeps its one timer. */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { AgentError } from "../../AgentError.ts"
import type { ToolCallPart } from "../../Message.ts"
import type { Query } from "../../Turn.ts"
import * as TurnMachine from "../../shared/TurnMachine.ts"
import * as telemetry from "../telemetry.ts"
import { Alarm, monotonicMillis } from "./Alarm.ts"
import { Attempt, type Host } from "./Attempt.ts"
import { EventBuffer } from "./EventBuffer.ts"
import type { Journal } from "./Journal.ts"
import type { Plan, Services } from "./plan.ts"
import type { Setting } from "./prepare.ts"
import { runTool } from "./runTool.ts"

/** How long the end of a turn waits for its fibers. A tool that ignores its interruption must not hang it. */
const STOP_GRACE = "2 seconds"

export class Driver implements Host {
  readonly services: Services
  readonly plan: Plan
  readonly journal: Journal
  readonly context: Context.Context<never>
  readonly clock: Clock.Clock
  readonly buffer = new EventBuffer()
  state: TurnMachine.State
  attempt: Attempt | undefined
  /** A defect in caretwire or in a Layer beneath it. It cancels the turn, and is then raised to the consumer. */
  defect: Cause.Cause<AgentError> | undefined
  /** Why a call could not be saved. No tool can run without that, so it cancels the turn, which then fails with it. */
  saveError: AgentError | undefined

  readonly #transition: typeof TurnMachine.transition
  readonly #onEnd: () => void
  readonly #alarm = new Alarm(this)
  readonly #fibers = new Set<Fiber.Fiber<unknown, AgentError>>()
  #tools: Map<string, Fiber.Fiber<unknown, AgentError>> | undefined
  /** Inputs that came during a step. */
  #inbox: Array<TurnMachine.Input> | undefined
  #isBusy = false
  #hasEnded = false

  /** `onEnd` is called once, when the machine has reached a final state. */
  constructor(setting: Setting, context: Context.Context<never>, state: TurnMachine.State, onEnd: () => void) {
    this.services = setting.services
    this.plan = setting.plan
    this.journal = setting.journal
    this.context = context
    this.clock = Context.get(context, Clock.Clock)
    this.state = state
    this.#transition = Context.get(context, TurnMachine.Transition)
    this.#onEnd = onEnd
  }

  start(first: TurnMachine.Step): void {
    this.#isBusy = true
    this.#apply(first)
    this.#work(this.#inbox?.shift())
  }

  /** A command may report back at once. Its input then waits until the current step is complete. */
  dispatch(input: TurnMachine.Input): void {
    if (this.#isBusy) (this.#inbox ??= []).push(input)
    else this.#work(input)
  }

  #work(first: TurnMachine.Input | undefined): void {
    this.#isBusy = true
    for (let input = first; input !== undefined; input = this.#inbox?.shift()) {
      try {
        this.#apply(this.#transition(this.state, input, monotonicMillis(this.clock)))
        if (!this.#inbox?.length) this.attempt?.flush()
      } catch (defect) {
        this.#crash(Cause.die(defect))
      }
    }
    this.#inbox = undefined
    this.#isBusy = false
    const { _tag } = this.state
    if (_tag !== "Finished" && _tag !== "Failed" && _tag !== "Cancelled")
      this.#alarm.set(TurnMachine.wakeAt(this.state))
    else if (!this.#hasEnded) {
      this.#hasEnded = true
      this.#alarm.clear()
      this.#onEnd()
    }
    this.buffer.wake()
  }

  #apply({ state, events, commands }: TurnMachine.Step): void {
    if (state.turn.hasOutput && !this.state.turn.hasOutput) {
      telemetry.firstToken.updateUnsafe(
        (monotonicMillis(this.clock) - state.turn.config.startedAt) / 1000,
        this.context,
      )
    }
    this.state = state
    this.buffer.offer(events)
    for (const command of commands) this.#perform(command)
  }

  #perform(command: TurnMachine.Command): void {
    const { attempt, journal } = this
    switch (command._tag) {
      case "Open":
        if (attempt !== undefined) telemetry.retries.updateUnsafe(1, this.context)
        this.attempt = new Attempt(this)
        return this.attempt.start(this.state.turn, command.remedy, attempt?.token)
      case "Close":
        return attempt?.close(command.sendsCancel)
      case "Send":
        return attempt?.send(command.message)
      case "SendBlob":
        return attempt?.sendBlob(command.id, command.blobId)
      case "KeepBlob":
        return journal.keepBlob(command.blobId, command.data)
      case "KeepCheckpoint":
        return journal.keepCheckpoint(command.checkpoint)
      case "Record":
        return journal.record(command.message)
      case "RunTool":
        return this.#startTool(command.call)
      case "StopTool":
        this.#tools?.get(command.id)?.interruptUnsafe()
        return void this.#tools?.delete(command.id)
      case "Ask":
        return attempt?.own(this.#ask(command.id, command.query))
    }
  }

  /** The call is saved before it runs, so that not even a crash can hide it from the model. */
  #startTool(call: ToolCallPart): void {
    const { journal, plan, clock } = this
    const tool = plan.tools.get(call.name)
    if (tool === undefined) throw new Error(`The machine asked for the unknown tool ${call.name}.`)
    const run = Effect.flatMap(runTool(tool, call, clock), ({ content, isError = false }) => {
      this.dispatch({ _tag: "ToolSettled", id: call.id, content, isError })
      // What fails to be saved here is saved, or reported, at the end of the turn.
      return Effect.ignore(journal.save())
    })
    const settle = Effect.matchEffect(journal.save(), {
      onSuccess: () => run,
      onFailure: (error) =>
        Effect.sync(() => {
          this.saveError ??= error
          this.dispatch({ _tag: "Cancel" })
        }),
    })
    const fiber = this.fork(settle)
    const tools = (this.#tools ??= new Map()).set(call.id, fiber)
    fiber.addObserver(() => tools.delete(call.id))
  }

  #ask(id: number, query: Query): Effect.Effect<void> {
    return Effect.suspend(() => this.plan.options.approve?.(query) ?? Effect.succeed(false)).pipe(
      Effect.catchCause(() => Effect.succeed(false)),
      Effect.map((isApproved) => this.dispatch({ _tag: "QueryDecided", id, isApproved })),
    )
  }

  fork(effect: Effect.Effect<unknown, AgentError>): Fiber.Fiber<unknown, AgentError> {
    const fiber = Effect.runForkWith(this.context)(effect)
    this.#fibers.add(fiber)
    fiber.addObserver((exit) => {
      this.#fibers.delete(fiber)
      if (Exit.isFailure(exit) && Cause.hasDies(exit.cause)) this.#crash(exit.cause)
    })
    return fiber
  }

  #crash(cause: Cause.Cause<AgentError>): void {
    if (this.defect !== undefined) return
    this.defect = cause
    this.dispatch({ _tag: "Cancel" })
  }

  /** Waits for the fibers that the last step told to stop. */
  stopped(): Effect.Effect<void> {
    return Effect.suspend(() =>
      this.#fibers.size === 0
        ? Effect.void
        : Effect.ignore(Effect.timeout(Fiber.awaitAll([...this.#fibers]), STOP_GRACE)),
    )
  }
}
