/**
 * Where conversations live between turns. A store keeps each one whole: transcript, turns, checkpoint and blobs. This
 * module has the interface and the store in memory. `FileConversationStore` and `caretwire/postgres` have those that last.
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { AgentError } from "./AgentError.ts"
import type { Conversation, Entry } from "./Conversation.ts"
import { makeMemoryStore } from "./internal/store/memoryStore.ts"
import type * as TurnEventStore from "./TurnEventStore.ts"
import type { TurnRecord, Unfinished } from "./TurnRecord.ts"

/** The sole right to change one conversation. */
export interface Lease {
  /**
   * The conversation when the lease began. A new one is empty. No turn of it is `running`: see
   * `Conversation.interruption`. A store should give the same message objects from lease to lease where it can, because
   * a turn encodes only the messages that it has not seen.
   */
  readonly conversation: Conversation
  /**
   * Stores the entry whole or not at all, and succeeds once it would survive a crash. Call it one at a time. If a call
   * fails but has stored its entry, as when a database's answer is lost, the next call takes that entry's place. A
   * turn repeats a call whose error `isRetryable`, until the lease is lost.
   */
  readonly append: (entry: Entry) => Effect.Effect<void, AgentError>
  /** Ends when the lease can no longer be trusted, before another holder can begin. The turn is then interrupted. */
  readonly lost: Effect.Effect<void>
  /**
   * Whether the lease holds at this moment. A turn asks before it starts a tool, because a process that was frozen may
   * get there before `lost` has ended. Once this has been false, `lost` must end.
   */
  readonly isHeld: Effect.Effect<boolean>
}

/** A line of a listing of turns. */
export interface UnfinishedTurn {
  readonly conversation: string
  readonly id: string
  readonly status: Unfinished
}

/** A line of a listing. */
export interface Summary {
  readonly name: string
  /** In epoch milliseconds. */
  readonly updatedAt: number
}

/**
 * What a {@link ConversationStore} does. A name or a turn's id is any text of 1 to 200 characters. A turn that is stored
 * as `running` is given as `interrupted` if no live lease holds its conversation.
 */
export interface Service {
  /** Holds the conversation until the scope closes. If another holds it, waits or fails as `ConversationBusy`. */
  readonly lease: (name: string, whenBusy: "wait" | "fail") => Effect.Effect<Lease, AgentError, Scope.Scope>
  /** What is stored now, without waiting for a lease. */
  readonly read: (name: string) => Effect.Effect<Conversation | undefined, AgentError>
  /** One turn's record, without waiting for a lease. */
  readonly turn: (name: string, id: string) => Effect.Effect<TurnRecord | undefined, AgentError>
  /** The turns of all conversations that have one of these statuses. Those of one conversation come oldest first. */
  readonly unfinished: (statuses: ReadonlyArray<Unfinished>) => Effect.Effect<ReadonlyArray<UnfinishedTurn>, AgentError>
  /** Every conversation, the most recently changed first. */
  readonly list: Effect.Effect<ReadonlyArray<Summary>, AgentError>
  /** Deletes a conversation, even a damaged one, and says whether there was one. A leased one is `ConversationBusy`. */
  readonly remove: (name: string) => Effect.Effect<boolean, AgentError>
  /** Where `Turns` keeps its events, which `remove` deletes too. A store that only `Agent` uses needs none. */
  readonly events?: TurnEventStore.Service | undefined
}

/**
 * The store of named conversations.
 *
 * ```ts
 * import { ConversationStore } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const names = ConversationStore.ConversationStore.use((store) => store.list).pipe(
 *   Effect.map((summaries) => summaries.map(({ name }) => name)),
 *   Effect.provide(ConversationStore.layerMemory()),
 * )
 * ```
 */
export class ConversationStore extends Context.Service<ConversationStore, Service>()(
  "caretwire/agent/ConversationStore",
) {}

/** Settings of {@link layerMemory}. */
export interface MemoryOptions {
  /** Default: 1,000. */
  readonly maxConversations?: number | undefined
  /** Roughly, the texts, images and blobs of all conversations together. Default: 256 MiB. */
  readonly maxBytes?: number | undefined
}

/**
 * A store in memory. Past a limit it drops whole conversations, the least recently used first, but never one that is
 * in use, nor the last one used. A dropped one fails as `StoreUnavailable` until it is removed.
 */
export const layerMemory = (options: MemoryOptions = {}): Layer.Layer<ConversationStore> =>
  Layer.sync(ConversationStore, () => makeMemoryStore(options))
