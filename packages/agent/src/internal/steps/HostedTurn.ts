/** An ordinary turn whose tools wait for a host's results. It outlives the step that began it. */
import type * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type * as ConversationStore from "../../ConversationStore.ts"
import type { Message } from "../../Message.ts"
import type { Resolved } from "../../shared/TurnOptions.ts"
import type { Output, Tool } from "../../Tool.ts"
import type * as Turn from "../../Turn.ts"
import { runTurn } from "../driver/runTurn.ts"
import type { Event as TurnEvent } from "../machine/types.ts"
import { makeMemoryStore } from "../store/memoryStore.ts"
import type { Services } from "../turn/plan.ts"
import { CallBatch } from "./CallBatch.ts"
import type { StepOutput } from "./StepOutput.ts"
import { TokenCount } from "./TokenCount.ts"
import type { Request } from "./types.ts"

type Pulled<A> = Effect.Effect<A, AgentError | Cause.Done>

/** The services of every turn of one `Steps`. */
export type SharedServices = Pick<Services, "transport" | "credentials" | "models">

export class HostedTurn {
  readonly chat: ChatState
  readonly batch: CallBatch
  readonly tokens: TokenCount
  /** Called when the turn stops waiting for a call, which makes the host's result useless to it. */
  onAbandoned: (() => void) | undefined
  /** Whether the Run was opened with web search and fetch on offer. */
  allowsWeb = false

  readonly #scope: Scope.Closeable
  readonly #results = new Map<string, Deferred.Deferred<Output>>()
  /** Those of the latest step, whose host is the one that is listening. */
  #callbacks: Pick<Turn.Settings, "approve" | "compact"> = {}
  #pull: Pulled<ReadonlyArray<TurnEvent>> = Effect.never
  /** A read that outlasted its step. It is kept, or the events that it gets would be lost. */
  #reading: Fiber.Fiber<ReadonlyArray<TurnEvent>, AgentError | Cause.Done> | undefined

  constructor(chat: ChatState, scope: Scope.Closeable, batchWindowMs: number | undefined) {
    this.chat = chat
    this.batch = new CallBatch(batchWindowMs)
    this.tokens = new TokenCount(chat.tokenCorrection)
    this.#scope = scope
  }

  start(services: SharedServices, options: Resolved, request: Request): Effect.Effect<void, AgentError> {
    const { approve, compact, tools = [] } = request
    this.#callbacks = { approve, compact }
    this.allowsWeb = approve !== undefined
    const run: Tool["run"] = (_, { id }) =>
      Effect.onInterrupt(Deferred.await(this.#resultOf(id)), () => Effect.sync(() => this.onAbandoned?.()))
    const events = runTurn(
      { ...services, store: this.chat.store, isBackground: true, reportsBatches: true },
      {
        conversation: ChatState.NAME,
        tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters, run })),
        approve: approve && ((query) => this.#callbacks.approve?.(query) ?? Effect.succeed(false)),
        compact: compact && ((history, overflow) => (this.#callbacks.compact ?? compact)(history, overflow)),
      },
      options,
    )
    return Effect.map(Scope.provide(Stream.toPull(events), this.#scope), (pull) => void (this.#pull = pull))
  }

  #resultOf(id: string): Deferred.Deferred<Output> {
    const result = this.#results.get(id) ?? Deferred.makeUnsafe()
    this.#results.set(id, result)
    return result
  }

  /** Gives the waiting calls their results. */
  resume(results: ReadonlyArray<Message>, { approve, compact }: Request): void {
    this.#callbacks = { approve, compact }
    for (const result of results) {
      if (result.role !== "tool") continue
      Deferred.doneUnsafe(
        this.#resultOf(result.id),
        Effect.succeed({ content: result.content, isError: result.isError }),
      )
    }
  }

  /** Feeds the step the turn's next events, or ends it if its batch of calls has been quiet for long enough. */
  advance(step: StepOutput): Pulled<void> {
    const { quietMs } = step
    if (quietMs === undefined && this.#reading === undefined)
      return Effect.map(this.#pull, (events) => step.feed(events))
    return Effect.gen({ self: this }, function* () {
      const reading = (this.#reading ??= yield* Effect.forkIn(this.#pull, this.#scope, { startImmediately: true }))
      const exit =
        quietMs === 0
          ? reading.pollUnsafe()
          : Option.getOrUndefined(yield* Effect.timeoutOption(Fiber.await(reading), quietMs ?? Infinity))
      if (exit === undefined) return step.end()
      this.#reading = undefined
      step.feed(yield* exit)
    })
  }

  /** Cancels the turn, unless it has ended. */
  close(): Effect.Effect<void> {
    return Effect.suspend(() => {
      this.onAbandoned = undefined
      this.chat.tokenCorrection = this.tokens.correction
      return Scope.close(this.#scope, Exit.void)
    })
  }
}

/** What a chat carries from one turn to the next. Each has a store of its own, so that letting go of it frees it all. */
export class ChatState {
  static readonly NAME = "chat"

  /** Holds the wire id, the checkpoint and its blobs under {@link NAME}. */
  readonly store: ConversationStore.Service
  /** The size of the blobs that the service has had us keep. */
  blobBytes = 0
  /** See `TokenCount`. */
  tokenCorrection = 0

  constructor() {
    const store = makeMemoryStore({})
    this.store = {
      ...store,
      lease: (name, whenBusy) =>
        Effect.map(store.lease(name, whenBusy), (lease) => ({
          ...lease,
          append: (entry) => {
            if (entry.clearsBlobs) this.blobBytes = 0
            for (const [, blob] of entry.blobs) this.blobBytes += blob.length
            return lease.append(entry)
          },
        })),
    }
  }
}
