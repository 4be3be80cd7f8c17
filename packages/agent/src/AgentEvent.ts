/**
 * What a turn reports. Events are plain data, and each has a Schema. A turn that succeeds ends in exactly one
 * {@link Finish}. Failures are not events: see `AgentError`. Later releases may add events, so ignore unknown types.
 */
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { Content, Message, TextPart, ThinkingPart, ToolCallPart } from "./Message.ts"
import { Mode, Plan, Todo } from "./Planning.ts"
import { ChangedFile } from "./Workspace.ts"

/** Token counts, with those of the turn's retries, subagents and summaries. An absent one is unknown. */
export const Usage = Schema.Struct({
  /**
   * Billed output: the service's count, or until it gives one, the sum of its running estimates. Under `limits.tokens`,
   * the estimate is at least one token for every four characters.
   */
  outputTokens: Schema.Number,
  /** Billed input, over every model call of the turn. It reportedly includes the two cache counts. */
  inputTokens: Schema.optionalKey(Schema.Number),
  /** Under `limits.tokens`, input that was not billed yet: the size of the context, once for each batch of calls. */
  estimatedInputTokens: Schema.optionalKey(Schema.Number),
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
export const Text = TextPart
export type Text = TextPart

/** A piece of the model's reasoning. */
export const Thinking = ThinkingPart
export type Thinking = ThinkingPart

/** The model called a tool. Each id is reported once, and is followed by at most one result. */
export const ToolCall = ToolCallPart.mapFields(Struct.omit(["memo"]))
export type ToolCall = typeof ToolCall.Type

/** Output of a call that is still running. It is for display, and the model does not get it. */
export const ToolProgress = Schema.Struct({
  type: Schema.Literal("tool-progress"),
  id: Schema.String,
  name: Schema.String,
  /** `stdout` and `stderr` are the next piece of a command's output. A `preliminary` result replaces the one before. */
  kind: Schema.Literals(["stdout", "stderr", "preliminary"]),
  text: Schema.String,
})
export interface ToolProgress extends Schema.Schema.Type<typeof ToolProgress> {}

/** A call's result, as the history keeps it. */
export const ToolResult = Schema.Struct({
  type: Schema.Literal("tool-result"),
  id: Schema.String,
  name: Schema.String,
  content: Content,
  isError: Schema.Boolean,
  /** Set if caretwire, and not the tool, ended the call. A `declined` or `over-limit` call never started. */
  outcome: Schema.optionalKey(Schema.Literals(["declined", "over-limit", "timed-out", "interrupted"])),
  /** The change that a workspace made to a file, as a unified diff. */
  diff: Schema.optionalKey(Schema.String),
})
export interface ToolResult extends Schema.Schema.Type<typeof ToolResult> {}

/** The counts so far. It comes when the output has grown by 100 tokens, when the context changes size, and before a call. */
export const UsageUpdate = Schema.Struct({ type: Schema.Literal("usage"), usage: Usage })
export interface UsageUpdate extends Schema.Schema.Type<typeof UsageUpdate> {}

/** Something for the user that is not model output. */
export const Notice = Schema.Struct({
  type: Schema.Literal("notice"),
  /**
   * `service`: the service's own notice. `summary`: it compacted the context. `refusal`: we declined one of its built-in
   * tools or queries. `warning`: the request could not be sent quite as it was given, or the model's output is suspect.
   */
  kind: Schema.Literals(["service", "summary", "refusal", "warning"]),
  text: Schema.String,
})
export interface Notice extends Schema.Schema.Type<typeof Notice> {}

/** The whole todo list. It comes when the list changes, and at the start of a turn that inherits open items. */
export const Todos = Schema.Struct({ type: Schema.Literal("todos"), todos: Schema.Array(Todo) })
export interface Todos extends Schema.Schema.Type<typeof Todos> {}

/** The mode from here on. It comes when the mode changes, and when the model is prompted to carry out its plan. */
export const ModeChange = Schema.Struct({ type: Schema.Literal("mode"), mode: Mode })
export interface ModeChange extends Schema.Schema.Type<typeof ModeChange> {}

/** The model that the service chose for Auto, by its display name. */
export const RoutedModel = Schema.Struct({ type: Schema.Literal("model"), name: Schema.String })
export interface RoutedModel extends Schema.Schema.Type<typeof RoutedModel> {}

/** What became of a message that was sent into the running turn. Each message is reported once. */
export const SteeringResult = Schema.Struct({
  type: Schema.Literal("steering"),
  text: Schema.String,
  status: Schema.Literals(["delivered", "undelivered"]),
})
export interface SteeringResult extends Schema.Schema.Type<typeof SteeringResult> {}

/** Older history was summarised, so that the conversation fits the model again. */
export const Compacted = Schema.Struct({
  type: Schema.Literal("compaction"),
  summary: Schema.String,
  /** How many messages the summary stands for, and how many the model still reads word for word. */
  summarisedMessages: Schema.Number,
  keptMessages: Schema.Number,
  /** How many requests the summary took, and their tokens. The turn's usage includes them. */
  requests: Schema.Number,
  usage: Usage,
})
export interface Compacted extends Schema.Schema.Type<typeof Compacted> {}

/** A change to the request that may get past a failure. Later releases may add more. */
export const Remedy = Schema.Literals([
  "refresh-token",
  "drop-checkpoint",
  "listed-model-id",
  "refresh-models",
  "successor-model",
  "compact",
  "text-only-steps",
  "continue-message",
  "new-conversation-id",
])
export type Remedy = typeof Remedy.Type

/** An attempt failed and another follows. No text and no tool run is repeated. */
export const Retry = Schema.Struct({
  type: Schema.Literal("retry"),
  /** The number of the coming attempt. The first is 1, so this is at least 2. */
  attempt: Schema.Number,
  delayMs: Schema.Number,
  /** If true, the attempt continues after tool results instead of starting afresh. */
  isResume: Schema.Boolean,
  remedy: Schema.UndefinedOr(Remedy),
  /** The failure's reason tag, and its message. */
  reason: Schema.String,
  message: Schema.String,
  /** If true, discard the thinking that came since the last text, call or result. The model will think again. */
  dropsThinking: Schema.optionalKey(Schema.Boolean),
})
export interface Retry extends Schema.Schema.Type<typeof Retry> {}

/** An event of a subagent. It comes between the `tool-call` and the `tool-result` of the call that started the child. */
export const Subagent: Schema.Struct<{
  readonly type: Schema.Literal<"subagent">
  readonly id: Schema.String
  readonly agentId: Schema.String
  readonly event: Schema.suspend<Schema.Codec<AgentEvent>>
}> = Schema.Struct({
  type: Schema.Literal("subagent"),
  id: Schema.String,
  agentId: Schema.String,
  event: Schema.suspend((): Schema.Codec<AgentEvent> => AgentEvent),
})
export interface Subagent {
  readonly type: "subagent"
  /** The id of the parent's call. */
  readonly id: string
  /** Which child it is. One call may start several. */
  readonly agentId: string
  readonly event: AgentEvent
}

/** The turn succeeded and, if it belongs to a conversation, is saved. */
export const Finish = Schema.Struct({
  type: Schema.Literal("finish"),
  /** All the text of the turn. */
  text: Schema.String,
  /** The last answer alone: the text after the last call. */
  answer: Schema.String,
  /** What the turn added to the history: the prompt, the model's output and the tool results. */
  messages: Schema.Array(Message),
  usage: Usage,
  requestId: Schema.String,
  /** The turn's id, if it belongs to a conversation. */
  turn: Schema.optionalKey(Schema.String),
  /** The mode in which the turn ended, if it began in another. */
  mode: Schema.optionalKey(Mode),
  /** The files that the turn's edits and commands changed, sorted by path. It is absent without a workspace. */
  changedFiles: Schema.optionalKey(Schema.Array(ChangedFile)),
})
export interface Finish extends Schema.Schema.Type<typeof Finish> {}

/**
 * Any event of a turn.
 *
 * ```ts
 * import { AgentEvent } from "caretwire"
 * import { Schema } from "effect"
 *
 * const Line = Schema.fromJsonString(Schema.toCodecJson(AgentEvent.AgentEvent))
 * const event = Schema.decodeSync(Line)('{"type":"text","text":"Hello"}')
 * ```
 */
export const AgentEvent = Schema.Union([
  Text,
  Thinking,
  ToolCall,
  ToolProgress,
  ToolResult,
  UsageUpdate,
  Notice,
  Plan,
  Todos,
  ModeChange,
  RoutedModel,
  SteeringResult,
  Compacted,
  Retry,
  Subagent,
  Finish,
])
export type AgentEvent =
  | Text
  | Thinking
  | ToolCall
  | ToolProgress
  | ToolResult
  | UsageUpdate
  | Notice
  | Plan
  | Todos
  | ModeChange
  | RoutedModel
  | SteeringResult
  | Compacted
  | Retry
  | Subagent
  | Finish
