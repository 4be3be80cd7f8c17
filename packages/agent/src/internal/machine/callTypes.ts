/** The vocabulary of calls. A call to a caller's tool, to the workspace and a question to the user are all calls. */
import type { ToolResult } from "../../AgentEvent.ts"
import type { AssistantMessage, CallMemo, Content, ResultMemo, ToolCallPart, ToolMessage } from "../../Message.ts"
import type { Proposal } from "../../Planning.ts"
import type * as Policy from "../../Policy.ts"
import type * as Question from "../../Question.ts"
import type { WaitingCall } from "../../TurnRecord.ts"
import type { Assessment, ShellOutput } from "../../Workspace.ts"
import type { BuiltinCall, BuiltinWork, Outcome } from "../builtins/registry.ts"

/** The two ids that an exec's answer echoes. */
export interface ExecRef {
  readonly id: number
  readonly execId: string
}

/** What running a call means. */
export type Job =
  | { readonly _tag: "Tool" }
  | { readonly _tag: "Builtin"; readonly builtin: BuiltinWork }
  | { readonly _tag: "Question"; readonly form: Question.Form }
  | { readonly _tag: "Proposal"; readonly proposal: Proposal }

/** A request on the open stream that waits for a call's result. Its kind decides the form of the answer. */
export type Waiter =
  | { readonly _tag: "Tool"; readonly exec: ExecRef }
  /** `isLive` if it has been sent the call's output as it came. `order` is its own place, if it shares a read. */
  | {
      readonly _tag: "Builtin"
      readonly exec: ExecRef
      readonly builtin: BuiltinCall
      readonly isLive: boolean
      readonly order?: number | undefined
    }
  | { readonly _tag: "Question"; readonly queryId: number }
  | { readonly _tag: "Proposal"; readonly queryId: number; readonly type: Proposal["type"] }
  | { readonly _tag: "AsyncQuestion"; readonly toolCallId: string; readonly args: Uint8Array }

/** How a call ended. The last two fields hold what its own kind of answer needs. */
export interface Settlement extends Omit<ToolResult, "type" | "id" | "name"> {
  /** If true, the call was stopped while it ran, so its effects are unknown. */
  readonly isInterrupted?: boolean
  /** If true, it was stopped before it began, so it has no result to repeat. */
  readonly neverStarted?: boolean
  /** Set if it was put to the policy again before it did anything, and is to wait for a decision. It is no result. */
  readonly asked?: Policy.Call
  /** Stored as the result's `memo.seen`. */
  readonly seen?: ResultMemo["seen"]
  /** Set if a proposal got a plain yes or no. */
  readonly verdict?: "approved" | "rejected" | undefined
  readonly builtin?: Outcome
  readonly answers?: ReadonlyArray<Question.Answer>
}

/** A read that may be the first half of an edit is not reported until that is known. */
export type Hold = "may-be-edit" | "announced-edit"

/** What a whole read saw: the text, `null` for a missing file, or nothing that an edit could build on. */
export type Basis = string | null | undefined

/** What a call's memo is made from. */
export interface Facts {
  readonly kind: CallMemo["kind"]
  readonly batch: number
  /** The service's id in its safe form, or `null` if it gave none. */
  readonly wireId: string | null
  /** The names of the arguments that only its announcement carried. */
  readonly announcedOnly: ReadonlyArray<string>
  readonly basis: Basis
  readonly mayBeginEdit?: true
}

export type Access = BuiltinCall["access"] | "tool" | "question"

/** Where a call stands among those that the model has asked for, and what it may do to the workspace. */
export interface Place {
  readonly order: number
  readonly access: Access
}

export interface Printed extends ShellOutput {
  readonly before: Printed | undefined
}

/** A call that has no result yet. */
export interface OpenCall {
  readonly call: ToolCallPart
  readonly job: Job
  readonly facts: Facts
  /** A digest of its tool and arguments. */
  readonly shape: string
  readonly place: Place
  readonly waiters: ReadonlyArray<Waiter>
  readonly assessment: Assessment
  readonly phase: "deciding" | "suspended" | "queued" | "running"
  /** While it is suspended, the call as the policy saw it. */
  readonly asked?: Policy.Call | undefined
  /** The decision that it was given while its turn was suspended. */
  readonly answer?: WaitingCall["answer"] | undefined
  /** What a command has printed, the latest piece first. It is the result if the call is stopped. */
  readonly printed?: Printed | undefined
  /** When its time limit passes. */
  readonly dueAt: number
  /** Set while subagents of its own wait for a person: how many, and the time that the call had left. */
  readonly pause?: { readonly children: number; readonly timeLeft: number } | undefined
  readonly hold: Hold | undefined
  /** For a read that a write may build on, the key under which that write will look for it. */
  readonly fileKey: string | undefined
  /** For the write of an edit, the id of its read, which has shown the model nothing. */
  readonly ownRead: string | undefined
}

/** A call's result, and how many changes the turn had made to files by then. */
export interface Ended {
  readonly settlement: Settlement
  readonly changes: number
}

/** A call of this Run. */
export interface KnownCall extends Pick<Facts, "kind" | "batch" | "wireId"> {
  readonly id: string
  /** The shapes of the requests that could repeat it. */
  readonly shapes: ReadonlyArray<string>
  /** `moves` is the Run's count when the result was given. */
  readonly ended: (Ended & { readonly moves: number }) | undefined
}

/** A call from before this Run that has a result to repeat. */
export interface PastCall extends Pick<KnownCall, "id" | "batch" | "wireId" | "shapes"> {
  /** Its index among the turn's calls. A host's ids need not be unique. */
  readonly position: number
  /** Unknown for a call without a memo. */
  readonly kind: Facts["kind"] | undefined
  readonly args: ToolCallPart["args"]
  readonly ended: Ended
  /** What it saw, if it is an edit or a whole read. */
  readonly basis: () => Basis
}

/** What a Run knows of the turn's calls before it. It does not change during the Run. */
export interface Past {
  /** The ids that the history has. */
  readonly ids: ReadonlySet<string>
  /** The calls that each of the service's ids names. */
  readonly byId: ReadonlyMap<string, ReadonlyArray<PastCall>>
  /** The calls of the last batch, by shape. */
  readonly lastBatch: ReadonlyMap<string, ReadonlyArray<PastCall>>
  /** The latest whole read under each id and path. */
  readonly bases: ReadonlyMap<string, Pick<WholeRead, "isUsed" | "hold"> & { readonly basis: () => Basis }>
  /** By path, the positions of the edits that failed. */
  readonly failedEdits: ReadonlyMap<string, ReadonlyArray<number>>
  /** The number of the last batch, and of the changes to files. */
  readonly batch: number
  readonly changes: number
}

/** The turn's calls and results as the transcript has them, the latest first. */
export interface Recorded {
  readonly entry: ToolCallPart | ToolMessage
  /** The highest number of a batch so far. */
  readonly batch: number
  readonly before: Recorded | undefined
}

/** A past call that was repeated as part of a later batch. */
export type Rejoined = NonNullable<AssistantMessage["memo"]>["repeated"][number]

/** Equal calls with equal results, in a row. */
export interface Streak {
  readonly shape: string
  readonly content: Content
  readonly isError: boolean
  readonly count: number
}

/** A read that has been answered, and is not yet in the events or the history. */
export interface HeldRead {
  readonly call: ToolCallPart
  readonly facts: Facts
  readonly settlement: Settlement
  readonly hold: Hold
  /** The streak before it, which goes on if the read turns out to be part of an edit. */
  readonly streak: Streak | undefined
}

/** A read of a whole file that has been answered, and that a write may build on. */
export interface WholeRead {
  /** Tells it from the others in its line. */
  readonly number: number
  /** The id of our own call, if this Run made it. */
  readonly id: string | undefined
  readonly basis: Basis
  readonly wireId: string | null
  readonly hold: Hold | undefined
  readonly order: number | undefined
  /** The batch in which it was answered, and the time. */
  readonly batch: number
  readonly at: number
  /** If true, a write has been joined to it. */
  readonly isUsed: boolean
  /** The edit whose old text it was given: one of an earlier Run, or one whose write was still open. */
  readonly repeats: KnownCall | PastCall | undefined
  /** A later read that a write took ahead of this one. That was a guess, so the next write may still be made from it. */
  readonly rival?: Pick<WholeRead, "basis" | "repeats"> | undefined
}

/** An announced edit whose read was answered `at` this time, and whose write has not come. */
export interface UnwrittenEdit {
  readonly fileKey: string
  readonly wireId: string | null
  readonly order: number
  readonly at: number
}
