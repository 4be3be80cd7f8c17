/** The vocabulary of calls. A call to a caller's tool, to the workspace and a question to the user are all calls. */
import type * as HashMap from "effect/HashMap"
import type { ToolResult } from "../../AgentEvent.ts"
import type { ResultMemo, ToolCallPart } from "../../Message.ts"
import type * as Question from "../../Question.ts"
import type { BuiltinCall, Outcome } from "../builtins/Call.ts"

/** The two ids that an exec's answer echoes. */
export interface ExecRef {
  readonly id: number
  readonly execId: string
}

/** What running a call means. */
export type Job =
  | { readonly _tag: "Tool" }
  | { readonly _tag: "Builtin"; readonly builtin: BuiltinCall }
  | { readonly _tag: "Question"; readonly form: Question.Form }

/** A request on the open stream that waits for a call's result. Its kind decides the form of the answer. */
export type Waiter =
  | { readonly _tag: "Tool"; readonly exec: ExecRef }
  /** `isLive` if it has been sent the call's output as it came. */
  | { readonly _tag: "Builtin"; readonly exec: ExecRef; readonly builtin: BuiltinCall; readonly isLive: boolean }
  | { readonly _tag: "Question"; readonly queryId: number }
  | { readonly _tag: "AsyncQuestion"; readonly toolCallId: string; readonly args: Uint8Array }

/** How a call ended. The last two fields hold what its own kind of answer needs. */
export interface Settlement extends Omit<ToolResult, "type" | "id" | "name"> {
  /** If true, the call was stopped while it ran, so its effects are unknown. */
  readonly isInterrupted?: boolean
  /** Stored as the result's `memo.seen`. */
  readonly seen?: ResultMemo["seen"]
  readonly builtin?: Outcome
  readonly answers?: ReadonlyArray<Question.Answer>
}

/** A read that may be the first half of an edit is not reported until that is known. */
export type Hold = "may-be-edit" | "announced-edit"

/** A call that has no result yet. */
export interface OpenCall {
  readonly call: ToolCallPart
  readonly job: Job
  readonly waiters: ReadonlyArray<Waiter>
  readonly phase: "deciding" | "queued" | "running"
  /** When its time limit passes. */
  readonly dueAt: number
  readonly hold: Hold | undefined
}

/** What is remembered of every call, to tell a repeat from a new call under the same id. */
export interface KnownCall {
  readonly call: ToolCallPart
  /** The attempt that last asked for it, or 0 if it comes from the history. */
  readonly attempt: number
  /** How many calls the turn had made when it was last asked for. */
  readonly position: number
  /** The names of the arguments that only its announcement carried. */
  readonly announcedOnly: ReadonlyArray<string>
  readonly settlement: Settlement | undefined
}

/** A tool and its arguments. `isBare` if those that only an announcement carried are left out. */
export type Shape = readonly [name: string, args: ToolCallPart["args"], isBare: boolean]

/** The calls under one of the service's ids, so that a turn need not compare each with all before it. */
export interface ReusedId {
  /** How many of them have been seen. */
  readonly count: number
  /** The id of the latest call of each shape. */
  readonly latest: HashMap.HashMap<Shape, string>
}

/** A read that has been answered, and is not yet in the events or the history. */
export interface HeldRead {
  readonly call: ToolCallPart
  readonly settlement: Settlement
  readonly hold: Hold
}

/** The latest read of a whole file under one of the service's call ids. */
export interface WholeRead {
  /** The id of our own call. */
  readonly id: string
  readonly path: string
  readonly outcome: Outcome
  readonly attempt: number
  /** If true, a write has been joined to it. */
  readonly isEdit: boolean
}
