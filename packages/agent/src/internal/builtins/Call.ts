/** A built-in call in plain terms, and how it can end. Both are data, so that the turn machine can remember them. */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import type * as Schema from "effect/Schema"
import type * as Workspace from "../../Workspace.ts"

export type Request = Workspace.Request

export type Exec = Exclude<AgentV1.ExecServerMessage["message"], { case: undefined }>
export type ArgsByKind = { [E in Exec as E["case"]]: E["value"] }

/** The execs that a workspace serves. */
export type ServedKind =
  | `${"read" | "ls" | "grep" | "write" | "delete" | "shell" | "shellStream" | "miniSweAgentBash"}Args`
  | `pi${"Read" | "Ls" | "Grep" | "Find" | "Write" | "Edit" | "Bash"}Args`

export interface BuiltinCall {
  /** The service's call id. The `pi_*` execs have none. */
  readonly wireId: string | undefined
  /** The name and arguments for events, the policy and the history. */
  readonly name: "read" | "ls" | "grep" | "glob" | "edit" | "write" | "delete" | "bash"
  readonly args: Schema.JsonObject
  readonly access: "read" | "write" | "shell"
  readonly request: Request
  /** The exec as it came, which decides the form of the answer. */
  readonly exec: Extract<Exec, { case: ServedKind }>
}

/** A request that the workspace carried out. */
export type Served =
  | { readonly _tag: "Read"; readonly result: Workspace.ReadResult }
  | { readonly _tag: "Listed"; readonly result: Workspace.ListResult }
  | { readonly _tag: "Globbed"; readonly result: Workspace.GlobResult; readonly folder: string }
  | { readonly _tag: "Grepped"; readonly result: Workspace.GrepResult; readonly folder: string }
  | { readonly _tag: "Written"; readonly result: Workspace.WriteResult }
  | { readonly _tag: "Deleted"; readonly result: Workspace.DeleteResult }
  | { readonly _tag: "Ran"; readonly result: Workspace.ShellResult }

/** A request that has no result. The turn makes these too. */
export type Unserved =
  | { readonly _tag: "Failed"; readonly message: string; readonly reason?: Workspace.Reason }
  | { readonly _tag: "Declined"; readonly reason: string; readonly isByPerson?: boolean }
  | { readonly _tag: "TimedOut"; readonly afterMs: number }
  | { readonly _tag: "Interrupted" }

export type Outcome = Served | Unserved

/** Whether the call was not allowed, as opposed to tried in vain. */
export const isRejection = (outcome: Outcome): boolean =>
  outcome._tag === "Declined" ||
  (outcome._tag === "Failed" && ["OutsideFolder", "Hidden", "Denied"].includes(outcome.reason?._tag ?? ""))
