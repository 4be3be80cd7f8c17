/** What a store keeps of one turn: its id, how far it has come, and where its messages lie. It does no I/O. */
import * as Schema from "effect/Schema"
import { Usage } from "./AgentEvent.ts"

/** The statuses of a turn that has not ended. One is `interrupted` when its process stops or dies, or its reader leaves. */
export const Unfinished = Schema.Literals(["running", "suspended", "interrupted"])
export type Unfinished = typeof Unfinished.Type

/** How far a turn has come. */
export const Status = Schema.Literals([...Unfinished.literals, "finished", "failed", "cancelled"])
export type Status = typeof Status.Type

/** One stored turn. A store looks only at `id`, `status` and `span`, and keeps the rest as it is. */
export const TurnRecord = Schema.Struct({
  /** Unique within its conversation. */
  id: Schema.String,
  status: Status,
  /** In epoch milliseconds. */
  startedAt: Schema.Number,
  /** In epoch milliseconds. */
  updatedAt: Schema.Number,
  usage: Usage,
  /** Its messages are `messages.slice(from, to)` of the conversation. Absent once the transcript has been replaced. */
  span: Schema.optionalKey(Schema.Struct({ from: Schema.Number, to: Schema.Number })),
})
export type TurnRecord = typeof TurnRecord.Type

/**
 * Whether a turn with this status has yet to end.
 *
 * ```ts
 * import { type Conversation, TurnRecord } from "caretwire/agent"
 *
 * export const unfinished = ({ turns }: Conversation.Conversation) =>
 *   [...turns.values()].filter(({ status }) => TurnRecord.isUnfinished(status))
 * ```
 */
export const isUnfinished = (status: Status): status is Unfinished =>
  Unfinished.literals.some((unfinished) => unfinished === status)
