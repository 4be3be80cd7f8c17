/**
 * Where `Turns` keeps each turn's events. The built-in conversation stores each have one, as their `events`, and delete
 * a conversation's events with it. Implement this interface to run `Turns` on a store of your own.
 *
 * ```ts
 * import { ConversationStore } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const waiting = ConversationStore.ConversationStore.use(
 *   ({ events }) => events?.open("review-17") ?? Effect.succeed([]),
 * )
 * ```
 */
import type { NonEmptyReadonlyArray } from "effect/Array"
import type * as Effect from "effect/Effect"
import type * as Stream from "effect/Stream"
import type { AgentError } from "./AgentError.ts"

/** Names a turn. It is plain data, so any process can make one. */
export interface Handle {
  readonly conversation: string
  readonly id: string
}

/** One stored event. */
export interface Row {
  /** A turn's first event is 1, and each later one is the next number. */
  readonly sequence: number
  /** The event as one line of JSON. A store does not look inside. */
  readonly json: string
}

/** Events that are stored together. */
export interface Batch {
  /** The number of the turn's last event so far, or 0 for a new turn. */
  readonly after: number
  readonly events: NonEmptyReadonlyArray<string>
  /** How they leave the turn. A `waiting` one needs a decision. A later batch opens an `ended` one again. */
  readonly state: "runnable" | "waiting" | "ended"
  /** In epoch milliseconds. */
  readonly at: number
}

/** Any number of processes may call these at once. */
export interface Service {
  /**
   * Adds the batch if the turn's last event is still `after`, and says whether it did. Of two batches with the same
   * `after`, only one is added. It succeeds once the events would survive a crash.
   */
  readonly append: (turn: Handle, batch: Batch) => Effect.Effect<boolean, AgentError>
  /** The events that are stored now and come after this number, in order. It does not hold them all in memory. */
  readonly read: (turn: Handle, after: number) => Stream.Stream<Row, AgentError>
  /** The turn's last event, in a time that does not grow with the turn or its conversation. */
  readonly last: (turn: Handle) => Effect.Effect<Row | undefined, AgentError>
  /** The ids of the conversation's turns that have not ended, in the order in which they were opened. */
  readonly open: (conversation: string) => Effect.Effect<ReadonlyArray<string>, AgentError>
  /** The conversations that have such a turn, and none that is `waiting`. */
  readonly conversations: Effect.Effect<ReadonlyArray<string>, AgentError>
  /** Of each turn that ended before this time, in epoch milliseconds, deletes every event but the last. */
  readonly prune: (before: number) => Effect.Effect<void, AgentError>
}
