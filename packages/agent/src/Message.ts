/**
 * The transcript: what was said and done in a conversation. Everything sent to the service is rebuilt from it. It has no
 * system message, because the system prompt is a setting of each turn.
 */
import * as Schema from "effect/Schema"

/** Text from the user, the model or a tool. */
export const TextPart = Schema.Struct({ type: Schema.Literal("text"), text: Schema.String })
export type TextPart = typeof TextPart.Type

/** An image from the user or a tool. */
export const ImagePart = Schema.Struct({
  type: Schema.Literal("image"),
  mediaType: Schema.String,
  data: Schema.Uint8Array,
})
export type ImagePart = typeof ImagePart.Type

/** The model's reasoning. */
export const ThinkingPart = Schema.Struct({ type: Schema.Literal("thinking"), text: Schema.String })
export type ThinkingPart = typeof ThinkingPart.Type

/** A text as its difference from the `basis` of the call `from`: how much they share at each end, and what lies between. */
const Splice = Schema.Struct({ from: Schema.String, head: Schema.Int, tail: Schema.Int, text: Schema.String })

/**
 * What caretwire remembers of a call, so that any process knows it when the service asks for it again. Keep a memo with
 * its message, unchanged. It is never sent to the service.
 */
export const CallMemo = Schema.Struct({
  /** Who serves the call: one of your tools, the workspace or the user. */
  kind: Schema.Literals(["tool", "builtin", "question"]),
  /** The number of its batch within the turn. */
  batch: Schema.Int,
  /** The service's id, if it is not the call's own, or `null` if the service gave none. */
  wireId: Schema.optionalKey(Schema.NullOr(Schema.String)),
  /** The names of the arguments that only the call's announcement carried. */
  announcedOnly: Schema.optionalKey(Schema.Array(Schema.String)),
  /** Set on a read that was not announced, and so may be the first half of an edit. */
  mayBeginEdit: Schema.optionalKey(Schema.Literal(true)),
  /** The text that an edit was made from, or `null` if the file did not exist. */
  basis: Schema.optionalKey(Schema.Union([Schema.String, Splice, Schema.Null])),
})
export type CallMemo = typeof CallMemo.Type

/** A file as the model knows it after a read or a write, so that no later write discards a change that it has not seen. */
export const SeenNote = Schema.Struct({
  path: Schema.String,
  /** A later note has a higher number, wherever it stands in the history. */
  order: Schema.Int,
  id: Schema.String,
  /** A hash of each line, with spaces between. */
  hashes: Schema.String,
  /** An earlier note, whose first `head` and last `tail` lines go before and after these. */
  base: Schema.optionalKey(Schema.Struct({ id: Schema.String, head: Schema.Int, tail: Schema.Int })),
})
export type SeenNote = typeof SeenNote.Type

/** What caretwire remembers of a result beside its content. Like a {@link CallMemo}, it is never sent. */
export const ResultMemo = Schema.Struct({
  /** The call was stopped before it began, so it has no result to repeat. */
  neverStarted: Schema.optionalKey(Schema.Boolean),
  /** The result as the workspace gave it, or the user's answers. A repeat is answered from this. */
  exact: Schema.optionalKey(Schema.Json),
  seen: Schema.optionalKey(SeenNote),
})
export type ResultMemo = typeof ResultMemo.Type

/** The model's call to a tool. An id from caretwire matches `[\w-]{1,64}`. */
export const ToolCallPart = Schema.Struct({
  type: Schema.Literal("tool-call"),
  id: Schema.String,
  name: Schema.String,
  args: Schema.JsonObject,
  memo: Schema.optionalKey(CallMemo),
})
export type ToolCallPart = typeof ToolCallPart.Type

/** What a user or a tool can say. */
export const Content = Schema.Array(Schema.Union([TextPart, ImagePart]))
export type Content = typeof Content.Type

/** A prompt, or a summary that compaction wrote. */
export const UserMessage = Schema.Struct({
  role: Schema.Literal("user"),
  content: Content,
  /**
   * Marks a summary. The model reads it in place of the history before it, except for the last `keeps` prompts and
   * tool results, the calls of those results, and what the model said after them.
   */
  summary: Schema.optionalKey(Schema.Struct({ keeps: Schema.Int })),
  /** Marks a steering message, which does not begin a turn. It is never sent. */
  memo: Schema.optionalKey(Schema.Struct({ isSteering: Schema.Boolean })),
})
export type UserMessage = typeof UserMessage.Type

/** The model's output. Two of these in a row read as one. */
export const AssistantMessage = Schema.Struct({
  role: Schema.Literal("assistant"),
  content: Schema.Array(Schema.Union([TextPart, ThinkingPart, ToolCallPart])),
  /** Earlier calls that the service asked for again as part of a later batch. It is never sent. */
  memo: Schema.optionalKey(
    Schema.Struct({ repeated: Schema.Array(Schema.Struct({ id: Schema.String, batch: Schema.Int })) }),
  ),
})
export type AssistantMessage = typeof AssistantMessage.Type

/** The result of the call with this `id`. */
export const ToolMessage = Schema.Struct({
  role: Schema.Literal("tool"),
  id: Schema.String,
  name: Schema.String,
  content: Content,
  isError: Schema.Boolean,
  /** The tool was stopped before it finished, so its effects are unknown. */
  isInterrupted: Schema.optionalKey(Schema.Boolean),
  memo: Schema.optionalKey(ResultMemo),
})
export type ToolMessage = typeof ToolMessage.Type

/** One entry of a transcript. */
export const Message = Schema.Union([UserMessage, AssistantMessage, ToolMessage])
export type Message = typeof Message.Type

/**
 * A prompt with optional images.
 *
 * ```ts
 * import { Agent, Message } from "caretwire"
 *
 * const history = [Message.user("I am going to Oslo"), Message.assistant("Have a good trip.")]
 * const turn = Agent.run({ history, prompt: "What should I pack?" })
 * ```
 */
export const user = (text: string, images: ReadonlyArray<ImagePart> = []): UserMessage => ({
  role: "user",
  content: text === "" ? images : [{ type: "text", text }, ...images],
})

/** An earlier answer. */
export const assistant = (text: string): AssistantMessage => ({ role: "assistant", content: [{ type: "text", text }] })

/** A message's text, without its reasoning, images or calls. */
export const textOf = (message: Message): string =>
  message.content.map((part) => (part.type === "text" ? part.text : "")).join("")
