/** The turn machine's vocabulary: its states, what can happen to it, and what it asks its driver to do. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { ClientFrame } from "@caretwire/protocol/shared/ClientFrame"
import type { Delta, ServerFrame } from "@caretwire/protocol/shared/ServerFrame"
import type * as Cause from "effect/Cause"
import type * as Exit from "effect/Exit"
import type * as HashMap from "effect/HashMap"
import type * as HashSet from "effect/HashSet"
import type { AgentError } from "../../AgentError.ts"
import type { AgentEvent, Compacted, Remedy, ToolProgress, Usage } from "../../AgentEvent.ts"
import type { Message, ToolCallPart } from "../../Message.ts"
import type { Mode, Todo } from "../../Planning.ts"
import type * as Policy from "../../Policy.ts"
import type { Tool } from "../../Tool.ts"
import type { Status } from "../../TurnRecord.ts"
import type { Query } from "../../Turn.ts"
import type { Resolved } from "../../shared/TurnOptions.ts"
import type { Action, Assessment, ChangedFile, Permission } from "../../Workspace.ts"
import type { RequestChanges, RequestFacts } from "../errors/facts.ts"
import type { SteeringStatus } from "./steeringInbox.ts"
import type {
  HeldRead,
  Job,
  KnownCall,
  OpenCall,
  Past,
  Recorded,
  Rejoined,
  Settlement,
  Streak,
  UnwrittenEdit,
  WholeRead,
} from "./callTypes.ts"

/** What stays the same for a whole turn: the options that the machine reads, and what follows from the others. */
export interface Config extends Pick<Resolved, "mode" | "deadlines" | "limits" | "retries" | "maxValueDepth"> {
  readonly model: string
  /** If true, the caller named no model. */
  readonly isDefaultModel: boolean
  /** The caller's tools, by every name that the service may use for them. */
  readonly tools: ReadonlyMap<string, Omit<Tool, "run">>
  readonly context: AgentV1.RequestContext
  /** What the workspace allows without asking, or undefined if there is no workspace. */
  readonly workspaceAllows: ReadonlyArray<Permission> | undefined
  readonly startedAt: number
  /** If true, a call's decision is the caller's, and may take a person's time. */
  readonly hasPolicy: boolean
  /** If true, the workspace has a say on each action. */
  readonly canAssess: boolean
  readonly canApprove: boolean
  readonly canAsk: boolean
  readonly canPropose: boolean
  /** The todo list as the last turn left it. */
  readonly todos: ReadonlyArray<Todo>
  /** What it had spent before: in an earlier process, or ahead of a repair or a follow-up. */
  readonly spent: Usage
  readonly servesTasks: boolean
  readonly hasResources: boolean
  readonly compacts: "never" | "once" | "repeatedly"
  readonly reportsBatches: boolean
  readonly isSubagent: boolean
  /** The id of the turn if it is stored, and so can be resumed. */
  readonly turn: string | undefined
  /** No new call takes the id of one of these, or a decision that is sent again would count for it. */
  readonly decided: ReadonlyArray<{ readonly id: string }>
  /** The id by which steering messages name the Run. It stays the same across attempts. */
  readonly runId: string
  /** A random number from 0 to 1. It spreads the retries of many clients, and names calls that come without an id. */
  readonly seed: number
}

export interface SteeringMessage {
  readonly id: number
  readonly text: string
}

export interface SteeringState {
  /** Oldest first. Only the first can be on its way. */
  readonly waiting: ReadonlyArray<SteeringMessage>
  /** Delivered, and to be recorded once the open calls have their results. */
  readonly delivered: ReadonlyArray<SteeringMessage>
  /** After one message fails no other is sent, so that they keep their order. */
  readonly hasFailed: boolean
}

/** What lasts across a turn's attempts. */
export interface TurnState {
  readonly config: Config
  readonly mode: Mode
  /** What the user said to the last plan. An approval is forgotten once the model makes a call. */
  readonly lastPlan: Settlement["verdict"]
  readonly todos: ReadonlyArray<Todo>
  /** The time of the last input, and the turn's deadline as of then. */
  readonly clockAt: number
  readonly deadlineAt: number
  readonly attempt: number
  /** How much of the retry budget is used. */
  readonly retries: number
  readonly remedies: ReadonlyArray<Remedy>
  /** What earlier remedies have changed for the rest of the turn. */
  readonly changes: RequestChanges
  readonly lastError: AgentError | undefined
  /** A limit was passed. The turn fails with this once its open calls have their results. */
  readonly verdict: AgentError | undefined
  readonly open: HashMap.HashMap<string, OpenCall>
  /** The ids of the open calls that wait for their turn to run, and the number that are running. */
  readonly queued: ReadonlyArray<string>
  readonly runningCount: number
  /** The calls that had not started when the turn ended, and that a resume takes up. */
  readonly kept: ReadonlyArray<OpenCall>
  /** The approvals of reads that a resume has brought. The edit that asks for such a read again does not wait again. */
  readonly approvedReads: ReadonlyArray<NonNullable<OpenCall["answer"]>>
  /** How many open calls wait for a person. */
  readonly askingCount: number
  /** Its subagents' calls count too. */
  readonly callCount: number
  /** In a subagent, how many more calls the turns above it allow. */
  readonly callsLeft: number
  readonly recorded: Recorded | undefined
  readonly rejoined: ReadonlyArray<Rejoined>
  readonly heldReads: ReadonlyArray<HeldRead>
  /** By path, the last text that was recorded as an edit's basis, and that edit's id. */
  readonly lastBases: HashMap.HashMap<string, { readonly id: string; readonly text: string }>
  readonly streak: Streak | undefined
  /** Built-in requests that were refused since the last successful call. */
  readonly refusals: number
  /** Requests that were answered without becoming a call. */
  readonly futileRequests: number
  /** Those of them since the last call. */
  readonly futileInRow: number
  readonly steering: SteeringState
  /** Output that is not yet recorded. */
  readonly openPart: Delta | undefined
  /** If true, text or a call has come. Thinking does not count, because a retry may drop it. */
  readonly hasOutput: boolean
  /** If true, text came since the last call or result. Another attempt would then say it twice. */
  readonly isMidText: boolean
  /** The tokens of earlier attempts, and of subagents. */
  readonly spent: Usage
  /** The service's estimate of this attempt's output tokens. */
  readonly estimate: number
  /** Under a budget, the characters that this attempt has written, and the tokens that its model calls have read. */
  readonly written: number
  readonly reread: number
  /** The output tokens in the last `usage` event. */
  readonly reportedOutput: number
  /** The limit on tokens that will be passed first, which may be a parent's, and the turn's own count at that point. */
  readonly budget: { readonly limit: number; readonly endsAt: number } | undefined
  readonly billed: AgentV1.TurnEndedUpdate | undefined
  readonly contextSize: AgentV1.ConversationTokenDetails | undefined
}

/** What the display updates have told us of a call whose exec has not come yet. */
export interface Announcement {
  /** The `ToolCall` variant, once an update has named it. */
  readonly kind: AgentV1.ToolCall["tool"]["case"]
  /** Its place among the model's moves, and the time of its last update. */
  readonly order: number
  readonly at: number
  readonly isStarted: boolean
  readonly argsText: string
  readonly args: Readonly<Record<string, Uint8Array>>
}

/** `awaiting` means that a counted or announced call is missing, and `unknown` that the service has given no sign. */
export type BatchStatus = "complete" | "awaiting" | "unknown"

/** The calls of the model's current step. */
export interface Batch {
  /** The service's count, if it has come. */
  readonly count: number | undefined
  readonly toolCalls: number
  /** The ids of the calls to the service's own tools. */
  readonly others: HashSet.HashSet<string>
  /** The size of the batch before this one, if its count never came. */
  readonly uncounted: number | undefined
}

/** A query that the caller is deciding. */
export interface OpenQuery {
  readonly id: number
  readonly query: Query
  readonly response:
    | "webSearchRequestResponse"
    | "webFetchRequestResponse"
    | "exaSearchRequestResponse"
    | "exaFetchRequestResponse"
  /** If true, the query before it had the same subject, so it is no progress even if it is approved. */
  readonly isSameAsLast: boolean
}

/** What lasts only while one stream is open. */
export interface OpenRun {
  readonly request: RequestFacts
  readonly progressAt: number
  readonly heartbeatAt: number
  readonly execHeartbeatAt: number
  /** What the driver has yet to finish writing. */
  readonly writing: "nothing" | "heartbeat" | "answer"
  /** If true, reading has stopped for a slow consumer. */
  readonly isPaused: boolean
  /** If true, this Run has given no text and no new call. */
  readonly isEmpty: boolean
  /** When the wait for the end of the stream is over. Set by `turn_ended`. */
  readonly drainUntil: number | undefined
  readonly queries: ReadonlyArray<OpenQuery>
  /** The calls that are being written. */
  readonly announced: HashMap.HashMap<string, Announcement>
  /** The calls that the service completed without an exec. One may still follow. */
  readonly completed: HashMap.HashMap<string, Announcement>
  /** The ids whose exec has come, and the last stage of that call that the service has reported. */
  readonly requested: HashMap.HashMap<string, "open" | "started" | "completed">
  /** The `tool_call_id` of each update's `call_id`, where an update gave both. */
  readonly aliases: HashMap.HashMap<string, string>
  readonly batch: Batch
  /** Counts what the model does: calls, announcements, text and thinking. */
  readonly moves: number
  /** That count when the latest result was given. */
  readonly answeredAt: number
  /** If true, the frames that are being read have repeated a call of the last batch. */
  readonly hasJustRepeated: boolean
  /** The number of the turn's latest batch, and of its changes to files. */
  readonly batchNumber: number
  readonly changes: number
  readonly past: Past
  /** The positions of the past calls that this Run has repeated. */
  readonly repeated: HashSet.HashSet<number>
  /** This Run's calls, the id of the latest under each of the service's ids and each shape, and each id's last number. */
  readonly calls: HashMap.HashMap<string, KnownCall>
  readonly latest: HashMap.HashMap<string, string>
  readonly ids: HashMap.HashMap<string, number>
  /** By id and path, oldest first. */
  readonly reads: HashMap.HashMap<string, ReadonlyArray<WholeRead>>
  readonly unwritten: ReadonlyArray<UnwrittenEdit>
  /** By id, how many edits have been written and not yet reported as complete. */
  readonly written: HashMap.HashMap<string, number>
  /** By id, the changes to the todo list that have started and not completed. */
  readonly todoChanges: HashMap.HashMap<string, AgentV1.UpdateTodosArgs>
  /** What the last search or fetch was for. */
  readonly lastQuery: string | undefined
  /** The id under which the first waiting steering message was sent. */
  readonly injectionId: string | undefined
}

/** The decision to try again. */
export interface RetryPlan {
  readonly error: AgentError
  readonly remedy: Remedy | undefined
  readonly delayMs: number
  /** If true, the attempt does not count against the retry budget. */
  readonly isFree: boolean
}

export type Ending =
  | { readonly _tag: "Finished" }
  | { readonly _tag: "Failed"; readonly error: AgentError }
  | { readonly _tag: "Cancelled" }
  /** A defect in caretwire or in a Layer beneath it, which is raised to the consumer. */
  | { readonly _tag: "Crashed"; readonly cause: Cause.Cause<AgentError> }

/** Where a turn stands. */
export type State = { readonly turn: TurnState } & (
  | { readonly _tag: "Connecting" }
  /** It is the service's move, and the idle clock runs. */
  | { readonly _tag: "Streaming"; readonly run: OpenRun }
  /** We owe a call's result or the answer to a query. Reading goes on. */
  | { readonly _tag: "Answering"; readonly run: OpenRun }
  /** The model has ended its turn. The last checkpoint, or an error, may still come. */
  | { readonly _tag: "Draining"; readonly run: OpenRun }
  /** Open calls have no stream, and the next Run needs their results. With no plan, they were taken up from the store. */
  | { readonly _tag: "Settling"; readonly plan: RetryPlan | undefined }
  /** There is no plan if nothing failed, and the next Run only takes the work further. */
  | { readonly _tag: "BackingOff"; readonly plan: RetryPlan | undefined; readonly until: number }
  /** The turn is being saved and its tools are stopping. A failure of that can still change the ending. */
  | { readonly _tag: "Closing"; readonly ending: Ending }
  | Ending
)

/** What the driver found when it concluded the turn. */
export interface Conclusion {
  /** What the turn added to the history. */
  readonly messages: ReadonlyArray<Message>
  readonly requestId: string
  readonly saveError: AgentError | undefined
  readonly hasRenewedToken: boolean
  /** What the workspace has to report, if it followed the turn. */
  readonly changes?:
    | { readonly files: ReadonlyArray<ChangedFile>; readonly warnings: ReadonlyArray<string> }
    | undefined
}

/** The answer to `AssessCall` or to `DecideCall`. There is no decision if either failed. */
export type CallSay =
  | { readonly assessment: Assessment | undefined; readonly toolAsks: boolean }
  | { readonly decision: Policy.Answer | undefined; readonly asked?: Policy.Call }

/** The answer to `AssessQuery` or to `DecideQuery`. */
export type QuerySay = { readonly assessment: Assessment } | { readonly isApproved: boolean }

/** What a subagent has done since its last report. */
export interface ChildReport {
  /** The call that started it. */
  readonly id: string
  readonly agentId: string
  readonly events: ReadonlyArray<AgentEvent>
  readonly calls: number
  readonly usage: Usage
  /** 1 if it has begun to wait for a person, and -1 if it has stopped. */
  readonly asking: number
}

/** A limit on tokens, and what is left of it. */
export interface Budget {
  readonly limit: number
  readonly left: number
}

/** What the turns above a subagent allow at this moment. */
export interface Bounds {
  readonly callsLeft: number
  readonly mayChange: boolean
  readonly budget?: Budget | undefined
}

/** Something that happened. */
export type Input =
  | { readonly _tag: "Compacted"; readonly report: Compacted }
  | { readonly _tag: "Opened"; readonly request: RequestFacts }
  | { readonly _tag: "Received"; readonly frames: ReadonlyArray<ServerFrame>; readonly above?: Bounds }
  | ({ readonly _tag: "ChildReported" } & ChildReport)
  /** Everything sent so far has left. */
  | { readonly _tag: "Written" }
  /** Reading has stopped for a slow consumer, or has started again. */
  | { readonly _tag: "Pressure"; readonly isPaused: boolean }
  | ({ readonly _tag: "CallDecided"; readonly id: string } & CallSay)
  | ({ readonly _tag: "CallProgressed" } & Pick<ToolProgress, "id" | "kind" | "text">)
  | { readonly _tag: "CallSettled"; readonly id: string; readonly settlement: Settlement }
  | ({ readonly _tag: "QueryDecided"; readonly id: number } & QuerySay)
  | { readonly _tag: "Steer"; readonly message: SteeringMessage }
  /** The stream ended with a clean end-stream frame. */
  | { readonly _tag: "Closed" }
  | { readonly _tag: "Broke"; readonly error: AgentError }
  /** The time that `wakeAt` gave has come. */
  | { readonly _tag: "Tick" }
  /** With an `error`, the consumer is still there, and is told. */
  | { readonly _tag: "Cancel"; readonly error?: AgentError }
  /** A call could not be saved before it ran. */
  | { readonly _tag: "SaveFailed"; readonly error: AgentError }
  | { readonly _tag: "Defect"; readonly cause: Cause.Cause<AgentError> }
  | ({ readonly _tag: "Concluded" } & Conclusion)

/** A client message, before it is encoded. */
export type Outgoing = ClientFrame

/** Saves the turn, waits for its tools to stop, releases the conversation, and reports `Concluded`. */
export interface Conclude {
  readonly _tag: "Conclude"
  /** How the turn stands in its record, and why. */
  readonly status: Status
  readonly error: AgentError | undefined
  /** How long to wait for the tools' finalizers. */
  readonly waitMs: number
  /** If set, the token is renewed for the next turn, within this time. */
  readonly renewalMs: number | undefined
}

/** Asks the policy, with the diff that the call would make. */
export interface DecideCall {
  readonly _tag: "DecideCall"
  readonly call: Policy.Call
  readonly job: Job
}

/** Something for the driver to do. */
export type Command =
  /** Builds a request from the transcript and opens a stream. */
  | { readonly _tag: "Open"; readonly changes: RequestChanges; readonly isRetry: boolean }
  /** Resets the stream, after a cancel action if `sendsCancel`. */
  | { readonly _tag: "Close"; readonly sendsCancel: boolean }
  | { readonly _tag: "Send"; readonly message: Outgoing }
  /** Answers a blob request from the driver's store. */
  | { readonly _tag: "SendBlob"; readonly id: number; readonly blobId: Uint8Array }
  | { readonly _tag: "KeepBlob"; readonly blobId: Uint8Array; readonly data: Uint8Array }
  | { readonly _tag: "KeepCheckpoint"; readonly checkpoint: AgentV1.ConversationStateStructure }
  /** Adds to the transcript. */
  | { readonly _tag: "Record"; readonly message: Message }
  /** Saves the transcript now, since no call may follow that would. */
  | { readonly _tag: "Save" }
  /** Finds out what the workspace says of `action`, and whether the caller's tool asks for approval. */
  | { readonly _tag: "AssessCall"; readonly call: ToolCallPart; readonly job: Job; readonly action: Action | undefined }
  | DecideCall
  | { readonly _tag: "RunCall"; readonly call: ToolCallPart; readonly job: Job }
  | { readonly _tag: "StopCall"; readonly id: string }
  | { readonly _tag: "AssessQuery"; readonly id: number; readonly action: Action }
  | { readonly _tag: "DecideQuery"; readonly id: number; readonly query: Query }
  | { readonly _tag: "AnswerSteering"; readonly id: number; readonly status: SteeringStatus }
  | Conclude
  /** Logs a warning that no consumer is left to hear. */
  | { readonly _tag: "Warn"; readonly text: string }
  /** Ends the consumer's stream. */
  | { readonly _tag: "End"; readonly exit: Exit.Exit<void, AgentError>; readonly usage: Usage }

/** `batch` is only for `Steps`. It follows each input that shows the service at work while calls are open. */
export type Event = AgentEvent | { readonly type: "batch"; readonly status: BatchStatus }

/** What the machine makes of one input. */
export interface Reaction {
  readonly state: State
  readonly events: ReadonlyArray<Event>
  readonly commands: ReadonlyArray<Command>
}
