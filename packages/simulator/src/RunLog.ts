/** What the simulator saw of one Run, for a test to assert on. It never holds a token, and it keeps no raw frames. */
import type * as Schema from "effect/Schema"
import type { Step } from "./Scenario.ts"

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

/** What came of a call to one of the service's own tools. An edit's read and write are one entry. */
export interface BuiltinResult {
  readonly id: string
  /** The step's type, such as `read` or `question`. */
  readonly tool: string
  /**
   * The variant of the client's last answer, such as `success`, `failure`, `rejected` or `file_not_found`. It is `thrown`
   * for a throw, `hidden` if the client's headers hide the tool, and `no_match` for an edit whose old text is missing.
   */
  readonly outcome: string
  /** What the model would read: the content, the matches, the output, or the reason for an error. */
  readonly text: string
  readonly isError: boolean
  /** For a command that ran to its end. */
  readonly exitCode?: number
}

/** When something happened in a Run. */
export interface Moment {
  /** The index in `played` of the step that was under way. */
  readonly place: number
  /** The clock's milliseconds. */
  readonly at: number
}

/** One request for a call of any kind. A call that is asked for twice has two. */
export interface AskedCall extends Moment {
  /** Its name in the scenario. */
  readonly id: string
  /** It is empty if the request carried no id. */
  readonly wireId: string
  readonly step: Step
  /** There is none until the client has answered. */
  readonly answer: (Moment & { readonly text: string; readonly isError: boolean }) | undefined
}

/** The user's answer to a `question` step. */
export interface QuestionResult {
  readonly id: string
  /** `success`, `rejected` or `error`. */
  readonly outcome: string
  readonly answers: ReadonlyArray<{
    readonly questionId: string
    readonly optionIds: ReadonlyArray<string>
    readonly text: string
  }>
  /** Whether it came later, in a message of its own. */
  readonly isAsync: boolean
}

/** A steering message that the client sent into the Run. */
export interface Injection {
  readonly id: string
  readonly text: string
  /** The last state that the client was told. */
  readonly state: "queued" | "delivered" | "queued_for_next_turn" | "cancelled" | "rejected"
}

/**
 * One Run. It fills up while the stream is open.
 *
 * ```ts
 * import { Simulator } from "caretwire/simulator"
 *
 * const violations = Simulator.Simulator.useSync((simulator) => simulator.runs().flatMap((run) => run.violations))
 * ```
 */
export interface RunLog {
  readonly requestId: string
  readonly httpVersion: "http2" | "http1"
  readonly conversationId: string
  /** The requested id and its parameters. */
  readonly model: string
  readonly parameters: Readonly<Record<string, string>>
  readonly isMaxMode: boolean
  /** The turn's prompt. For a resume, that is the last user message of the history. */
  readonly prompt: string
  readonly isResume: boolean
  /** The mode of the prompt, or for a resume that of the checkpoint, in lower case. */
  readonly mode: string | undefined
  readonly images: ReadonlyArray<Image>
  /** The JSON messages that the model reads, the system prompt first. */
  readonly history: ReadonlyArray<Schema.Json>
  /** The instructions in the request context. */
  readonly rules: ReadonlyArray<string>
  /**
   * The instructions that the model would really see. With no history they are the rules. With history the service ignores
   * the rules, and only a user entry in `<rules>` tags counts. The system entry never does.
   */
  readonly instructions: ReadonlyArray<string>
  /** The folders that the request context names. */
  readonly workspacePaths: ReadonlyArray<string>
  /** Where the request context says that background commands have their files. */
  readonly terminalsFolder: string
  /** The names in the `x-cursor-agent-allowed-tools` header, if the client sent it. */
  readonly allowedTools: ReadonlyArray<string> | undefined
  readonly tools: ReadonlyArray<{
    readonly name: string
    readonly description: string
    readonly parameters: Schema.Json | undefined
  }>
  /** The answer's text, as far as it was sent. */
  readonly said: string
  /** The calls in the order asked for. `results` and `builtins` are in the order answered. */
  readonly calls: ReadonlyArray<AskedCall>
  readonly results: ReadonlyArray<CallResult>
  readonly builtins: ReadonlyArray<BuiltinResult>
  readonly questions: ReadonlyArray<QuestionResult>
  readonly injections: ReadonlyArray<Injection>
  /** The first answer to each `exec` and `query` step, in protobuf JSON. `request` is, for example, `exec fetch`. */
  readonly answers: ReadonlyArray<{ readonly request: string; readonly answer: Schema.Json }>
  /** The requests that the client has not answered, such as `exec 3`. */
  readonly unanswered: ReadonlyArray<string>
  /** Where the client broke the protocol, or sent what the service is known to refuse. */
  readonly violations: ReadonlyArray<string>
  /** Why the simulator refused the Run, if it did. An `error` step is not a refusal. */
  readonly refusal: string | undefined
  /** The types of the steps that were played. */
  readonly played: ReadonlyArray<string>
  readonly heartbeats: number
  /** Whether `turn_ended` was sent in full. */
  readonly hasEndedTurn: boolean
  /** Whether the client sent a cancel action. */
  readonly isCancelled: boolean
  readonly isOpen: boolean
}
