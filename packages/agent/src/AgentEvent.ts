/** What a turn reports. Events are plain data. A turn that succeeds ends in exactly one {@link Finish}. */
import * as Schema from "effect/Schema"
import type { Content, Message, TextPart, ThinkingPart, ToolCallPart } from "./Message.ts"

/** Token counts. An absent one is unknown. */
export const Usage = Schema.Struct({
  /** Billed output: the service's count, or until it gives one, the sum of its running estimates. */
  outputTokens: Schema.Number,
  /** Billed input, over every model call of the turn. It reportedly includes the two cache counts. */
  inputTokens: Schema.optionalKey(Schema.Number),
  cacheReadTokens: Schema.optionalKey(Schema.Number),
  cacheWriteTokens: Schema.optionalKey(Schema.Number),
  reasoningTokens: Schema.optionalKey(Schema.Number),
  /** The size of the context at the latest checkpoint. It is not a total, and it can fall. */
  contextTokens: Schema.optionalKey(Schema.Number),
  /** The context window, as the service gives it. */
  contextLimit: Schema.optionalKey(Schema.Number),
})
export type Usage = typeof Usage.Type

/** A piece of the answer. */
export type Text = TextPart

/** A piece of the model's reasoning. */
export type Thinking = ThinkingPart

/** The model called a tool. Each id is reported once, and is followed by at most one result. */
export type ToolCall = ToolCallPart

/** A call's outcome, as the model gets it. */
export interface ToolResult {
  readonly type: "tool-result"
  readonly id: string
  readonly name: string
  readonly content: Content
  readonly isError: boolean
}

/** The counts so far. It comes when a checkpoint changes the size of the context, and before a call if they grew. */
export interface UsageUpdate {
  readonly type: "usage"
  readonly usage: Usage
}

/** Something for the user that is not model output. */
export interface Notice {
  readonly type: "notice"
  /**
   * `service`: the service's own notice. `summary`: it compacted the context. `refusal`: we declined one of its built-in
   * tools or queries. `warning`: the request could not be sent quite as it was given, or the model said nothing.
   */
  readonly kind: "service" | "summary" | "refusal" | "warning"
  readonly text: string
}

/** A change to the request that may get past a failure. Each is tried at most once in a turn. */
export type Remedy =
  | "refresh-token"
  | "drop-checkpoint"
  | "listed-model-id"
  | "refresh-models"
  | "compact"
  | "text-only-steps"
  | "continue-message"
  | "new-conversation-id"

/** An attempt failed and another follows. No text and no tool run is repeated. */
export interface Retry {
  readonly type: "retry"
  /** The number of the coming attempt. The first is 1, so this is at least 2. */
  readonly attempt: number
  readonly delayMs: number
  /** Whether it continues after tool results instead of starting afresh. */
  readonly isResume: boolean
  readonly remedy: Remedy | undefined
  /** The failure's reason tag, and its message. */
  readonly reason: string
  readonly message: string
}

/** The turn succeeded and, if it belongs to a conversation, is saved. */
export interface Finish {
  readonly type: "finish"
  /** All the text of the turn. */
  readonly text: string
  /** What the turn added to the history: the prompt, the model's output and the tool results. */
  readonly messages: ReadonlyArray<Message>
  readonly usage: Usage
  readonly requestId: string
}

/** Any event of a turn. */
export type AgentEvent = Text | Thinking | ToolCall | ToolResult | UsageUpdate | Notice | Retry | Finish
