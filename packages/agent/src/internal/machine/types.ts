/** The turn machine's vocabulary: its states, what can happen to it, and what it asks its driver to do. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { ClientFrame } from "@caretwire/protocol/shared/ClientFrame"
import type { Delta, ServerFrame } from "@caretwire/protocol/shared/ServerFrame"
import type * as HashMap from "effect/HashMap"
import type { AgentError } from "../../AgentError.ts"
import type { AgentEvent, Finish, Remedy } from "../../AgentEvent.ts"
import type { AssistantMessage, Content, ToolCallPart, ToolMessage } from "../../Message.ts"
import type { Definition } from "../../Tool.ts"
import type { Query } from "../../Turn.ts"
import type { RequestFacts } from "../request/facts.ts"

/** What stays the same for a whole turn. */
export interface Config {
  readonly model: string
  readonly tools: ReadonlyMap<string, Definition>
  readonly context: AgentV1.RequestContext
  readonly idleMs: number
  readonly turnMs: number
  /** When the turn began, and when its own deadline passes. */
  readonly startedAt: number
  readonly deadlineAt: number
  readonly retries: number
  readonly maxValueDepth: number
  readonly canApprove: boolean
  readonly canCompact: boolean
  /** A random number from 0 to 1. It spreads the retries of many clients, and names calls that come without an id. */
  readonly seed: number
}

/** The two ids that an exec's answer echoes. */
export interface ExecRef {
  readonly id: number
  readonly execId: string
}

/** A running tool, and the execs on the open stream that wait for it. */
export interface RunningCall {
  readonly name: string
  readonly execs: ReadonlyArray<ExecRef>
}

/** What lasts across a turn's attempts. */
export interface Turn {
  readonly config: Config
  readonly attempt: number
  readonly remedies: ReadonlyArray<Remedy>
  readonly lastError: AgentError | undefined
  readonly running: HashMap.HashMap<string, RunningCall>
  /** What a repeated call id is answered with. */
  readonly results: HashMap.HashMap<string, ToolMessage>
  /** Each call that was started, to tell a repeat from another call under the same id. */
  readonly calls: HashMap.HashMap<string, ToolCallPart>
  /** Output that is not yet recorded. */
  readonly openPart: Delta | undefined
  readonly hasOutput: boolean
  /** Whether text came since the last call or result. Another attempt would then say it twice. */
  readonly isMidText: boolean
  /** Output tokens: the estimates of all attempts, those of earlier ones alone, and the last that was reported. */
  readonly estimate: number
  readonly earlierEstimate: number
  readonly reportedEstimate: number
  readonly billed: AgentV1.TurnEndedUpdate | undefined
  readonly contextSize: AgentV1.ConversationTokenDetails | undefined
}

/** What the display updates have told us of a call whose exec has not come yet. */
export interface Announcement {
  readonly argsText: string
  readonly args: Readonly<Record<string, Uint8Array>>
}

/** A query that the caller is deciding. */
export interface OpenQuery {
  readonly id: number
  readonly response:
    | "webSearchRequestResponse"
    | "webFetchRequestResponse"
    | "exaSearchRequestResponse"
    | "exaFetchRequestResponse"
}

/** What lasts only while one stream is open. */
export interface Link {
  readonly request: RequestFacts
  readonly progressAt: number
  readonly heartbeatAt: number
  readonly execHeartbeatAt: number
  /** What the driver has yet to finish writing. */
  readonly writing: "nothing" | "heartbeat" | "answer"
  /** Whether reading has stopped for a slow consumer. */
  readonly isPaused: boolean
  /** When the wait for the end of the stream is over. Set by `turn_ended`. */
  readonly drainUntil: number | undefined
  readonly queries: ReadonlyArray<OpenQuery>
  readonly announced: HashMap.HashMap<string, Announcement>
  /** The `tool_call_id` of each update's `call_id`, where an update gave both. */
  readonly aliases: HashMap.HashMap<string, string>
}

/** The decision to try again. */
export interface RetryPlan {
  readonly error: AgentError
  readonly remedy: Remedy | undefined
  readonly delayMs: number
}

/** Where a turn stands. */
export type State = { readonly turn: Turn } & (
  | { readonly _tag: "Connecting" }
  /** It is the service's move, and the idle clock runs. */
  | { readonly _tag: "Streaming"; readonly link: Link }
  /** We owe a tool result or the answer to a query. Reading goes on. */
  | { readonly _tag: "Answering"; readonly link: Link }
  /** The model has ended its turn. The last checkpoint, or an error, may still come. */
  | { readonly _tag: "Draining"; readonly link: Link }
  /** The stream broke under running tools. Their results are needed to resume. */
  | { readonly _tag: "Settling"; readonly plan: RetryPlan }
  | { readonly _tag: "BackingOff"; readonly remedy: Remedy | undefined; readonly until: number }
  | { readonly _tag: "Finished" }
  | { readonly _tag: "Failed"; readonly error: AgentError }
  | { readonly _tag: "Cancelled" }
)

/** Something that happened. */
export type Input =
  | { readonly _tag: "Opened"; readonly request: RequestFacts }
  | { readonly _tag: "Received"; readonly frames: ReadonlyArray<ServerFrame> }
  /** Everything sent so far has left. */
  | { readonly _tag: "Written" }
  /** Reading has stopped for a slow consumer, or has started again. */
  | { readonly _tag: "Pressure"; readonly isPaused: boolean }
  | { readonly _tag: "ToolSettled"; readonly id: string; readonly content: Content; readonly isError: boolean }
  | { readonly _tag: "QueryDecided"; readonly id: number; readonly isApproved: boolean }
  /** The stream ended with a clean end-stream frame. */
  | { readonly _tag: "Closed" }
  | { readonly _tag: "Broke"; readonly error: AgentError }
  /** The time that `wakeAt` gave has come. */
  | { readonly _tag: "Tick" }
  | { readonly _tag: "Cancel" }

/** A client message, before it is encoded. */
export type Outgoing = ClientFrame

/** Something for the driver to do. */
export type Command =
  /** Applies the new remedy, builds a request from the transcript and opens a stream. */
  | { readonly _tag: "Open"; readonly remedy: Remedy | undefined }
  /** Resets the stream, after a cancel action if `sendsCancel`. */
  | { readonly _tag: "Close"; readonly sendsCancel: boolean }
  | { readonly _tag: "Send"; readonly message: Outgoing }
  /** Answers a blob request from the driver's store. */
  | { readonly _tag: "SendBlob"; readonly id: number; readonly blobId: Uint8Array }
  | { readonly _tag: "KeepBlob"; readonly blobId: Uint8Array; readonly data: Uint8Array }
  | { readonly _tag: "KeepCheckpoint"; readonly checkpoint: AgentV1.ConversationStateStructure }
  /** Adds to the transcript. */
  | { readonly _tag: "Record"; readonly message: AssistantMessage | ToolMessage }
  | { readonly _tag: "RunTool"; readonly call: ToolCallPart }
  | { readonly _tag: "StopTool"; readonly id: string }
  | { readonly _tag: "Ask"; readonly id: number; readonly query: Query }

/** Any event but `Finish`, which the driver emits once it has saved a `Finished` turn. */
export type Event = Exclude<AgentEvent, Finish>

/** The outcome of one input. */
export interface Step {
  readonly state: State
  readonly events: ReadonlyArray<Event>
  readonly commands: ReadonlyArray<Command>
}
