/**
 * Approvals: one function that sees each call before it runs, whether it is to one of your tools or to the workspace.
 * The service's web searches and fetches are not calls; the `approve` option decides those.
 */
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Refusal } from "./Around.ts"
import type { McpOrigin } from "./Tool.ts"
import { type Need, Permission } from "./Workspace.ts"

/** A call that is about to run. */
export interface Call {
  readonly id: string
  readonly name: string
  readonly args: Schema.JsonObject
  /** What the call does in the workspace, or `tool` for one of your own tools, or `subagent` for the task tool. */
  readonly access: "read" | "write" | "shell" | "tool" | "subagent"
  /** Set if a subagent makes the call. `id` is then unique only among that child's calls. */
  readonly agentId?: string | undefined
  /** If true, the tool asks for approval, or the call needs `write`, `shell` or `protected`. */
  readonly needsApproval: boolean
  /** If true, a hook or `around` wants a person to be asked. No saved rule and no earlier answer covers the call. */
  readonly mustAsk?: boolean | undefined
  /** If true, the call waited in a suspended turn and was approved. It runs unless the policy now declines it. */
  readonly isApproved?: boolean | undefined
  /** What the call needs and the workspace does not give. {@link allow} gives all of it but `unconfined`. */
  readonly needs: ReadonlyArray<Need>
  /** Why the call needs more than usual, for the person who is asked. */
  readonly caution?: string | undefined
  /** The file that the call would change, as an absolute path with its links resolved. */
  readonly path?: string | undefined
  /** Set for a call to an MCP tool. */
  readonly mcp?: McpOrigin | undefined
  /** The change that the call would make to a file, as a unified diff. */
  readonly diff?: string | undefined
}

const [Flag, Literals, optional, Text] = [Schema.Boolean, Schema.Literals, Schema.optional, Schema.String]
const Hint = optional(Flag)
const Hints = Schema.Struct({ readOnlyHint: Hint, destructiveHint: Hint, idempotentHint: Hint, openWorldHint: Hint })

/** The Schema of a call, as a suspended turn stores it. */
export const Call: Schema.Codec<Call> = Schema.Struct({
  id: Text,
  name: Text,
  args: Schema.JsonObject,
  access: Literals(["read", "write", "shell", "tool", "subagent"]),
  agentId: optional(Text),
  needsApproval: Flag,
  mustAsk: optional(Flag),
  isApproved: optional(Flag),
  needs: Schema.Array(Literals([...Permission.literals, "protected"])),
  caution: optional(Text),
  path: optional(Text),
  mcp: optional(Schema.Struct({ server: Text, tool: Text, hints: Hints })),
  diff: optional(Text),
})

/** Whether a call runs. The model is told the reason for a refusal. */
export type Decision = { readonly _tag: "Allow"; readonly grant?: ReadonlyArray<Permission> | undefined } | Refusal

/** The Schema of a decision, for one that is stored or sent to another process. */
export const Decision: Schema.Codec<Decision> = Schema.Union([
  Schema.TaggedStruct("Allow", { grant: optional(Schema.Array(Permission)) }),
  Schema.TaggedStruct("Decline", { reason: Text, isByPerson: optional(Flag) }),
])

/** A policy's answer: a decision, or {@link suspend}. */
export type Answer = Decision | { readonly _tag: "Suspend" }

/**
 * Decides a call, and may wait for a person meanwhile. If it fails, the call is declined.
 *
 * ```ts
 * import { Policy } from "caretwire"
 * import { Effect } from "effect"
 *
 * const noDeleting: Policy.Policy = (call) =>
 *   Effect.succeed(call.name === "delete" ? Policy.decline("Leave the files in place.") : Policy.standard(call))
 * ```
 */
export type Policy<R = never> = (call: Call) => Effect.Effect<Answer, unknown, R>

/** Lets the call run, even if it needs approval. */
export const allow: Decision = { _tag: "Allow" }

/** Lets the call run, with these permissions for it alone, as in `allowWith("network")`. */
export const allowWith = (...grant: ReadonlyArray<Permission>): Decision => ({ _tag: "Allow", grant })

/** Keeps the call from running. The turn goes on. */
export const decline = (reason = "The user declined it."): Refusal => ({ _tag: "Decline", reason })

/** Like {@link decline}, for a person's answer. It does not count towards `BuiltinRefused`. */
export const declineByPerson = (reason = "The user declined it."): Refusal => ({
  _tag: "Decline",
  reason,
  isByPerson: true,
})

/**
 * Leaves the decision for later. The call is stored, and the turn fails as `Suspended`, holding nothing. Any process can
 * then run it again with `decisions`. The turn needs a `conversation`. A subagent cannot wait, so its call is declined.
 *
 * ```ts
 * import { Policy } from "caretwire"
 * import { Effect } from "effect"
 *
 * const askLater: Policy.Policy = (call) => Effect.succeed(call.needsApproval ? Policy.suspend : Policy.allow)
 * ```
 */
export const suspend: Answer = { _tag: "Suspend" }

/** The decision of a turn that has no policy: a call runs unless it needs approval. */
export const standard = (call: Pick<Call, "needsApproval">): Decision =>
  call.needsApproval ? decline("It needs the user's approval, and nobody can be asked.") : allow
