/**
 * What `Turns.events` gives: the events of `AgentEvent`, and those below, each with its number. Pieces of text that come
 * together are stored as one event. Later releases may add events, so ignore unknown types.
 */
import * as Schema from "effect/Schema"
import { AgentError } from "./AgentError.ts"
import { AgentEvent } from "./AgentEvent.ts"
import { ImagePart } from "./Message.ts"
import { Call, Decision } from "./Policy.ts"

/** The turn was accepted. It comes first, and again if the turn is started anew after a temporary error. */
export const Queued = Schema.Struct({
  type: Schema.Literal("queued"),
  prompt: Schema.String,
  images: Schema.optionalKey(Schema.Array(ImagePart)),
  agent: Schema.String,
  input: Schema.optionalKey(Schema.Json),
})
export interface Queued extends Schema.Schema.Type<typeof Queued> {}

/** A process began or resumed the turn. Any that ran it before can add no more events. */
export const Started = Schema.Struct({
  type: Schema.Literal("started"),
  /** A random id, new each time. */
  runner: Schema.String,
})
export interface Started extends Schema.Schema.Type<typeof Started> {}

/**
 * Output was lost with the process that ran the turn, and the model will write it anew. Replace all of the turn's text
 * with `text`, which is the start of what you have. Drop the thinking that came since the last text, call or result.
 */
export const Reset = Schema.Struct({
  type: Schema.Literal("reset"),
  text: Schema.String,
  /** Drop the calls with these ids too, and their results. One that the history holds comes again, as it is there. */
  calls: Schema.optionalKey(Schema.Array(Schema.String)),
})
export interface Reset extends Schema.Schema.Type<typeof Reset> {}

/** These calls wait for `Turns.decide`. */
export const Suspended = Schema.Struct({ type: Schema.Literal("suspended"), calls: Schema.Array(Call) })
export interface Suspended extends Schema.Schema.Type<typeof Suspended> {}

/** Decisions were stored, by call id. */
export const Decided = Schema.Struct({
  type: Schema.Literal("decided"),
  decisions: Schema.Record(Schema.String, Decision),
})
export interface Decided extends Schema.Schema.Type<typeof Decided> {}

/** A message was sent to the turn. A `steering` event says what became of it. */
export const Steer = Schema.Struct({ type: Schema.Literal("steer"), text: Schema.String })
export interface Steer extends Schema.Schema.Type<typeof Steer> {}

/** A cancel was asked for. The turn may still finish first. */
export const Cancelling = Schema.Struct({ type: Schema.Literal("cancelling") })
export interface Cancelling extends Schema.Schema.Type<typeof Cancelling> {}

/** The turn was cancelled, and its tools have stopped. */
export const Cancelled = Schema.Struct({ type: Schema.Literal("cancelled") })
export interface Cancelled extends Schema.Schema.Type<typeof Cancelled> {}

/** The turn failed. The error's `cause` is not stored. */
export const Failed = Schema.Struct({ type: Schema.Literal("failed"), error: AgentError })
export interface Failed extends Schema.Schema.Type<typeof Failed> {}

/** Any event of a turn that `Turns` runs. */
export const TurnEvent = Schema.Union([
  ...AgentEvent.members,
  Queued,
  Started,
  Reset,
  Suspended,
  Decided,
  Steer,
  Cancelling,
  Cancelled,
  Failed,
])
export type TurnEvent =
  | AgentEvent
  | Queued
  | Started
  | Reset
  | Suspended
  | Decided
  | Steer
  | Cancelling
  | Cancelled
  | Failed

/** An event with its number. */
export const Stored = Schema.Struct({
  /** The first is 1, and each later one is the next number. A number keeps its event until the conversation is deleted. */
  sequence: Schema.Int,
  event: TurnEvent,
  /** Set on a turn's ending if events that the reader had not seen were pruned. The ending still has the result. */
  isAfterPruned: Schema.optionalKey(Schema.Literal(true)),
})
export interface Stored {
  readonly sequence: number
  readonly event: TurnEvent
  readonly isAfterPruned?: true
}

/**
 * An event as one line of JSON, with bytes in base64.
 *
 * ```ts
 * import { TurnEvent } from "caretwire"
 *
 * const toSse = (stored: TurnEvent.Stored) => `id: ${stored.sequence}\ndata: ${TurnEvent.toJson(stored)}\n\n`
 * ```
 */
export const toJson: (stored: Stored) => string = Schema.encodeSync(Schema.fromJsonString(Schema.toCodecJson(Stored)))
