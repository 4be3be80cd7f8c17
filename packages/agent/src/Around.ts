/**
 * One function around every call that runs, whether it is to one of your tools or to the workspace. It may change the
 * arguments, refuse the call, or add to the result. The policy is heard first, so a declined call never gets here.
 */
import type * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type { Content } from "./Message.ts"

/** A call that has been allowed. */
export interface Call {
  readonly id: string
  readonly name: string
  readonly args: Schema.JsonObject
  /** What the call does in the workspace, or `tool` for one of your own tools, or `subagent` for the task tool. */
  readonly access: "read" | "write" | "shell" | "tool" | "subagent"
  /** Set for a call to an MCP tool. */
  readonly mcp?: { readonly server: string; readonly tool: string } | undefined
  /** Set if a subagent makes the call. */
  readonly agentId?: string | undefined
}

/** What `Policy.decline` gives. The model is told the reason. */
export interface Refusal {
  readonly _tag: "Decline"
  readonly reason: string
  readonly isByPerson?: boolean | undefined
}

/** How a call is to run. */
export interface Changes {
  /** Replaces the arguments. The workspace and the policy then judge the call again. */
  readonly args?: Schema.JsonObject | undefined
  /** Puts the call to the policy again, as one that no saved rule covers. The text says why. */
  readonly ask?: string | undefined
}

/** How a call ended. */
export interface Result {
  readonly content: Content
  readonly isError: boolean
  /** If true, the call was refused and did not run. */
  readonly isDeclined?: boolean | undefined
  /** What the model is told beside the result. See {@link withNote}. */
  readonly notes?: ReadonlyArray<string> | undefined
}

/** Runs the call. It runs at most once: a second use gives the first one's result. */
export type Next = (changes?: Changes) => Effect.Effect<Result>

/**
 * Gives the result of `next`, another result, or `Policy.decline`. If it fails, the model gets an error.
 *
 * ```ts
 * import { Around } from "caretwire"
 * import { Effect } from "effect"
 *
 * const remind: Around.Around = (call, next) =>
 *   Effect.map(next(), (result) => (call.access === "write" ? Around.withNote(result, "Run the tests.") : result))
 * ```
 */
export type Around<R = never> = (call: Call, next: Next) => Effect.Effect<Result | Refusal, unknown, R>

/** The result, with a text for the model beside it. */
export const withNote = (result: Result, note: string): Result => ({
  ...result,
  notes: [...(result.notes ?? []), note],
})
