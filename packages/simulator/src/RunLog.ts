/** What the simulator saw of one Run. It never holds a token. */
import type * as Schema from "effect/Schema"

/** An image as it arrived. */
export interface Image {
  readonly mediaType: string
  readonly data: Uint8Array
}

/** The client's answer to a call. */
export interface CallResult {
  readonly id: string
  readonly text: string
  readonly images: ReadonlyArray<Image>
  readonly isError: boolean
}

/** One Run. It fills up while the stream is open. */
export interface RunLog {
  readonly requestId: string
  readonly httpVersion: "http2" | "http1"
  readonly conversationId: string
  /** The requested id and its parameters. */
  readonly model: string
  readonly parameters: Readonly<Record<string, string>>
  /** The turn's prompt. For a resume, that is the last user message of the history. */
  readonly prompt: string
  readonly isResume: boolean
  readonly images: ReadonlyArray<Image>
  /** The JSON messages that the model reads, the system prompt first. */
  readonly history: ReadonlyArray<Schema.Json>
  /** The instructions in the request context. */
  readonly rules: ReadonlyArray<string>
  readonly tools: ReadonlyArray<{ readonly name: string; readonly parameters: Schema.Json | undefined }>
  /** The answer's text, as far as it was sent. */
  readonly said: string
  readonly results: ReadonlyArray<CallResult>
  /** The requests that the client has not answered, such as `exec 3`. */
  readonly unanswered: ReadonlyArray<string>
  /** Where the client broke the protocol, or sent what the service is known to refuse. */
  readonly violations: ReadonlyArray<string>
  /** The types of the steps that were played. */
  readonly played: ReadonlyArray<string>
  readonly heartbeats: number
  /** Whether `turn_ended` was sent in full. */
  readonly hasEndedTurn: boolean
  /** Whether the client sent a cancel action. */
  readonly isCancelled: boolean
  readonly isOpen: boolean
}
