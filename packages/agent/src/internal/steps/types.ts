/** The public types of `Steps`, which re-exports them. */
import type * as Duration from "effect/Duration"
import type * as Stream from "effect/Stream"
import type { AgentError } from "../../AgentError.ts"
import type { Notice, Retry, Text, Thinking, ToolCall, Usage } from "../../AgentEvent.ts"
import type { Effort } from "../../Catalog.ts"
import type { Message } from "../../Message.ts"
import type { Definition } from "../../Tool.ts"
import type * as Turn from "../../Turn.ts"

/** Whether the model may call tools, must not, must call one, or must call the one with this name. */
export type ToolChoice = "auto" | "none" | "required" | { readonly name: string }

/** Asks for a final answer in JSON. */
export interface JsonFormat {
  /** A JSON Schema that the model is shown. Checking the answer against it is left to the host. */
  readonly schema?: unknown
  readonly description?: string | undefined
}

/** One call from a host. Its `turn` deadline bounds this step alone. */
export interface Request extends Turn.Settings {
  /** The whole history, ending in the user's message or in tool results. */
  readonly messages: ReadonlyArray<Message>
  readonly tools?: ReadonlyArray<Definition> | undefined
  /** The host's id for the chat. It only tells apart chats that are otherwise alike. */
  readonly chatId?: string | undefined
  /** The answer ends just before the first of these texts, and the turn is cancelled. */
  readonly stop?: ReadonlyArray<string> | undefined
  /** The model is told of a forced choice. If it still makes no call, the step has a warning. Default: `"auto"`. */
  readonly toolChoice?: ToolChoice | undefined
  /** If false, a step has at most one call, and the model's other calls come in later steps. Default: true. */
  readonly parallelCalls?: boolean | undefined
  /** Never sent. A request that differs from an earlier one only in this is answered afresh instead of repeated. */
  readonly seed?: number | string | undefined
  /** The text is held back until the step ends, and a final answer is cut down to the JSON in it. */
  readonly json?: JsonFormat | undefined
  /** The effort to use unless `effort` is set or the model's id names one. It suits an effort that a host always sends. */
  readonly defaultEffort?: Effort | undefined
  /** If true, a history with more entries than `historyCeiling` has its oldest messages joined into one. Default: false. */
  readonly packHistory?: boolean | undefined
}

/** The end of a step. */
export interface Finish {
  readonly type: "finish"
  /** After `"tool-calls"`, send the history again with this step's output and a result for each of its calls. */
  readonly reason: "stop" | "tool-calls"
  /** This step's share, so that steps add up. The service bills only at the end of a turn, so the last has most of it. */
  readonly usage: Usage
  /**
   * The size of the context, cached tokens included: the figure from which a host decides when to compact. It is an
   * estimate until the service reports one. It is never 0.
   */
  readonly promptTokens: number
  /** The sequence in `stop` that ended the answer, if one did. */
  readonly stopSequence?: string
  /** The model that Auto chose, if the service named it during this step. */
  readonly routedModel?: string
}

/** Any event of a step. Its calls come together, just before its {@link Finish}. */
export type Event = Text | Thinking | ToolCall | Notice | Retry | Finish

/** What `Steps` does. */
export interface Service {
  /** Ends in one `Finish` or one error. Leaving before that cancels the turn, and sending the step again is safe. */
  readonly stream: (request: Request) => Stream.Stream<Event, AgentError>
}

/** Settings of `layer`. */
export interface Options {
  /** For every step. Its `system` goes in front of a step's own. */
  readonly defaults?: Turn.Settings | undefined
  /** How long a stream stays parked, and a step's outcome remembered. Default: 5 minutes. */
  readonly parkTimeout?: Duration.Input | undefined
  /** Past this many parked streams, the oldest is cancelled. Default: 256. */
  readonly maxParked?: number | undefined
  /** Roughly the most memory that is held between steps, for parked streams and all else together. Default: 128 MiB. */
  readonly maxParkedBytes?: number | undefined
  /**
   * A batch of calls ends when the service's count is reached, or else after this much quiet. Default: 1 second while a
   * counted or announced call is missing, and otherwise 250 ms.
   */
  readonly batchWindow?: Duration.Input | undefined
}
