/**
 * A stored conversation as data: the transcript, which is the truth, and a cache of the service's own state. Use it to
 * write a `ConversationStore` of your own. It does no I/O.
 */
import * as Schema from "effect/Schema"
import { changedTurns } from "./internal/store/turnRecords.ts"
import { Message } from "./Message.ts"
import { TurnRecord } from "./TurnRecord.ts"

/** The service's view of a conversation. Losing it loses no history. */
export const WireState = Schema.Struct({
  /** The `conversation_id` that requests carry. */
  conversationId: Schema.String,
  /** The account that the id and the checkpoint belong to. */
  account: Schema.String,
  /** Whether a turn has finished under this id. */
  hasWorked: Schema.Boolean,
  /** The last checkpoint, less the fields that are rebuilt from the transcript. */
  checkpoint: Schema.optionalKey(Schema.Uint8Array),
  /** A digest of the system prompt and model that the checkpoint was made with. */
  binding: Schema.String,
  /** The ids of the stored calls that have not started. If the process dies, these are known to have had no effect. */
  waiting: Schema.optionalKey(Schema.Array(Schema.String)),
})
export type WireState = typeof WireState.Type

/** One atomic change to a conversation. A turn appends one around each tool call, and one at its end. */
export const Entry = Schema.Struct({
  /** In epoch milliseconds. */
  at: Schema.Number,
  /**
   * Empties the transcript first, because the history was edited, compacted or imported. Earlier turns keep their
   * records, without `span`.
   */
  clearsMessages: Schema.optionalKey(Schema.Boolean),
  /** Empties the blobs first, because the checkpoint that needed them was dropped. */
  clearsBlobs: Schema.optionalKey(Schema.Boolean),
  messages: Schema.Array(Message),
  /** The blobs that the service wrote since the last entry, by their id in hex. */
  blobs: Schema.Array(Schema.Tuple([Schema.String, Schema.Uint8Array])),
  /** Replaces the wire state. */
  wire: Schema.optionalKey(WireState),
  /** Each replaces the record that has its id, in that one's place, or is added as the newest. */
  turns: Schema.optionalKey(Schema.Array(TurnRecord)),
})
export type Entry = typeof Entry.Type

/** The sum of a conversation's entries. */
export interface Conversation {
  readonly messages: ReadonlyArray<Message>
  readonly blobs: ReadonlyMap<string, Uint8Array>
  readonly wire: WireState | undefined
  /** By id, oldest first. */
  readonly turns: ReadonlyMap<string, TurnRecord>
  /** In epoch milliseconds. */
  readonly updatedAt: number
}

/**
 * Adds up entries, oldest first.
 *
 * ```ts
 * import { Conversation, Message } from "caretwire"
 *
 * export const { messages } = Conversation.fromEntries([
 *   { at: 1, messages: [Message.user("Hello")], blobs: [] },
 *   { at: 2, messages: [Message.assistant("Hi")], blobs: [] },
 * ])
 * ```
 */
export const fromEntries = (entries: Iterable<Entry>): Conversation => {
  const messages: Array<Message> = []
  const blobs = new Map<string, Uint8Array>()
  const turns = new Map<string, TurnRecord>()
  let wire: WireState | undefined
  let updatedAt = 0
  for (const entry of entries) {
    if (entry.clearsMessages) messages.length = 0
    if (entry.clearsBlobs) blobs.clear()
    for (const message of entry.messages) messages.push(message)
    for (const [id, data] of entry.blobs) blobs.set(id, data)
    for (const [id, record] of changedTurns(turns, entry)) turns.set(id, record)
    wire = entry.wire ?? wire
    updatedAt = entry.at
  }
  return { messages, blobs, wire, turns, updatedAt }
}

/**
 * The entry that marks every `running` turn as `interrupted`, or undefined if none is running. A store appends it when
 * a lease begins, because the holder that ran those turns is gone.
 */
export const interruption = ({ turns, updatedAt }: Conversation): Entry | undefined => {
  const interrupted: Array<TurnRecord> = []
  for (const record of turns.values())
    if (record.status === "running") interrupted.push({ ...record, status: "interrupted" })
  return interrupted.length === 0 ? undefined : { at: updatedAt, messages: [], blobs: [], turns: interrupted }
}
