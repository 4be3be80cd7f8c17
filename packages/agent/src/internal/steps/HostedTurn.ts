/** An ordinary turn whose tools wait for a host's results. It outlives the step that began it. */
import type * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Mutable } from "effect/Types"
import type { AgentError } from "../../AgentError.ts"
import type { AgentEvent, ToolCall, ToolResult, Usage } from "../../AgentEvent.ts"
import type { ToolMessage } from "../../Message.ts"
import type { Event, Request } from "./types.ts"
import type { Output, Tool } from "../../Tool.ts"
import type { Services } from "../driver/plan.ts"
import { runTurn } from "../driver/runTurn.ts"

type Batch = ReadonlyArray<AgentEvent>
type Pulled<A> = Effect.Effect<A, AgentError | Cause.Done>

export class HostedTurn {
  /** The name under which its checkpoint is kept for the chat's next turn. */
  readonly conversation: string
  /** Called when the turn stops waiting for a call, which makes the host's result useless to it. */
  onAbandoned: (() => void) | undefined

  readonly #scope: Scope.Closeable
  readonly #results = new Map<string, Deferred.Deferred<Output>>()
  #pull: Pulled<Batch> = Effect.never
  /** A read that outlasted a batch window. It is kept, or the events that it gets would be lost. */
  #reading: Fiber.Fiber<Batch, AgentError | Cause.Done> | undefined
  #calls: Array<ToolCall> = []
  #usage: Usage = { outputTokens: 0 }
  #reportedOutput = 0

  constructor(conversation: string, scope: Scope.Closeable) {
    this.conversation = conversation
    this.#scope = scope
  }

  start(services: Services, { messages, tools = [], ...settings }: Request): Effect.Effect<void, AgentError> {
    const run: Tool["run"] = (_, { id }) =>
      Effect.onInterrupt(Deferred.await(this.#resultOf(id)), () => Effect.sync(() => this.onAbandoned?.()))
    const events = runTurn(services, {
      ...settings,
      history: messages,
      conversation: this.conversation,
      tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters, run })),
      // The host may go on for hours; each step has its own deadline, and each wait between two the park's.
      deadlines: { ...settings.deadlines, turn: Infinity },
    })
    return Effect.map(Scope.provide(Stream.toPull(events), this.#scope), (pull) => void (this.#pull = pull))
  }

  #resultOf(id: string): Deferred.Deferred<Output> {
    const result = this.#results.get(id) ?? Deferred.makeUnsafe()
    this.#results.set(id, result)
    return result
  }

  supply(results: ReadonlyArray<ToolMessage>): void {
    for (const { id, content, isError } of results)
      Deferred.doneUnsafe(this.#resultOf(id), Effect.succeed({ content, isError }))
  }

  /** The step's next events, perhaps none. Calls are held back until `batchWindow` has passed without another event. */
  next(batchWindow: Duration.Input): Pulled<ReadonlyArray<Event>> {
    if (this.#calls.length === 0 && this.#reading === undefined)
      return Effect.map(this.#pull, (batch) => this.#translate(batch))
    return Effect.gen({ self: this }, function* () {
      const reading = (this.#reading ??= yield* Effect.forkIn(this.#pull, this.#scope))
      const exit = yield* Effect.timeoutOption(Fiber.await(reading), this.#calls.length > 0 ? batchWindow : Infinity)
      if (Option.isNone(exit)) return [...this.#calls.splice(0), this.#finish("tool-calls")]
      this.#reading = undefined
      return this.#translate(yield* exit.value)
    })
  }

  #translate(batch: Batch): Array<Event> {
    const events: Array<Event> = []
    for (const event of batch) {
      if (event.type === "tool-call") this.#calls.push(event)
      else if (event.type === "tool-result") events.push(...this.#withdraw(event))
      else if (event.type === "usage" || event.type === "finish") this.#usage = event.usage
      else events.push(event)
      if (event.type === "finish") events.push(this.#finish("stop"))
    }
    return events
  }

  /** A result for a call that is still held back means that the service no longer wants it. */
  #withdraw({ id, name }: ToolResult): Array<Event> {
    if (!this.#calls.some((call) => call.id === id)) return []
    this.#calls = this.#calls.filter((call) => call.id !== id)
    return [{ type: "notice", kind: "warning", text: `The service took back a call to ${name} before it was run.` }]
  }

  #finish(reason: "stop" | "tool-calls"): Event {
    const usage: Mutable<Usage> = { ...this.#usage }
    usage.outputTokens = Math.max(0, usage.outputTokens - this.#reportedOutput)
    this.#reportedOutput += usage.outputTokens
    return { type: "finish", reason, usage }
  }

  /** Cancels the turn, unless it has ended. */
  close(): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.onAbandoned = undefined
      return Scope.close(this.#scope, Exit.void)
    })
  }
}
