/** What a store keeps of one turn: its id, how far it has come, and where its messages lie. It does no I/O. */
import { Code } from "@caretwire/protocol/Code"
import * as Schema from "effect/Schema"
import { Reason } from "./AgentError.ts"
import { Usage } from "./AgentEvent.ts"
import { UserMessage } from "./Message.ts"
import { Mode } from "./Planning.ts"
import { Call, Decision } from "./Policy.ts"
import { ChangedFile } from "./Workspace.ts"

const [Int, optionalKey, Text] = [Schema.Int, Schema.optionalKey, Schema.String]

/** The statuses of a turn that has not ended. One is `interrupted` when its process stops or dies, or its reader leaves. */
export const Unfinished = Schema.Literals(["running", "suspended", "interrupted"])
export type Unfinished = typeof Unfinished.Type

/** How far a turn has come. */
export const Status = Schema.Literals([...Unfinished.literals, "finished", "failed", "cancelled"])
export type Status = typeof Status.Type

/** A call that has not started. With its entry in the transcript, it is all that another process needs to run it. */
export const WaitingCall = Schema.Struct({
  id: Text,
  /** Its place in its batch. */
  order: Schema.Number,
  /** The call as the policy saw it, while it waits for a decision. */
  asked: optionalKey(Call),
  /** The decision, and what it was given for: the call's needs, and a digest of its arguments. */
  answer: optionalKey(Schema.Struct({ decision: Decision, needs: Schema.Array(Text), shape: Text })),
  /** For a built-in tool, the kind of request. */
  request: optionalKey(Text),
  /** What a write's arguments leave out: its bytes, or the text between the `head` and `tail` of its basis. */
  content: optionalKey(
    Schema.Union([Schema.Struct({ bytes: Schema.Uint8Array }), Schema.Struct({ head: Int, tail: Int, text: Text })]),
  ),
})
export type WaitingCall = typeof WaitingCall.Type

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
  /** A digest of the prompt that the id stands for. */
  promptDigest: optionalKey(Text),
  /** A prompt that the model has not answered yet. It then moves into the transcript. */
  prompt: optionalKey(UserMessage),
  /** If true, it has written to the transcript. */
  hasOutput: optionalKey(Schema.Boolean),
  /** What its calls' idempotency keys are made from. */
  seed: optionalKey(Text),
  waiting: optionalKey(Schema.Array(WaitingCall)),
  /** The calls that have had a decision, so that one which is sent again is known. */
  decided: optionalKey(Schema.Array(Schema.Struct({ id: Text, isAllowed: Schema.Boolean }))),
  /** How often a stop hook, and a schema, have sent the model back to work. */
  followUps: optionalKey(Int),
  repairs: optionalKey(Int),
  /** If true, the model has ended, and a stop hook or a schema has yet to accept its answer. */
  awaitsReview: optionalKey(Schema.Boolean),
  /** Set if it has left the mode that it was given. */
  mode: optionalKey(Schema.Struct({ from: Mode, to: Mode })),
  requestId: optionalKey(Text),
  changedFiles: optionalKey(Schema.Array(ChangedFile)),
  /** The result of a finished turn whose messages have been replaced. `text` is absent if it is the answer. */
  result: optionalKey(Schema.Struct({ answer: Text, text: optionalKey(Text) })),
  /** Why it failed or was cancelled. */
  error: optionalKey(Schema.Struct({ reason: Reason, message: Text, code: Code, isRetryable: Schema.Boolean })),
})
export type TurnRecord = typeof TurnRecord.Type

/**
 * Whether a turn with this status has yet to end.
 *
 * ```ts
 * import { type Conversation, TurnRecord } from "caretwire"
 *
 * export const unfinished = ({ turns }: Conversation.Conversation) =>
 *   [...turns.values()].filter(({ status }) => TurnRecord.isUnfinished(status))
 * ```
 */
export const isUnfinished = (status: Status): status is Unfinished =>
  Unfinished.literals.some((unfinished) => unfinished === status)

/** The calls of this turn that wait for a decision. */
export const undecided = ({ waiting = [] }: Pick<TurnRecord, "waiting">): Array<Call> =>
  waiting.flatMap(({ asked }) => asked ?? [])

/** Whether the conversation takes no new prompt, because this turn waits for a decision or has yet to act on one. */
export const holdsUp = ({ span, waiting }: TurnRecord): boolean =>
  span !== undefined && waiting?.some(({ asked, answer }) => asked ?? answer) === true
