/** Modes, plans and the todo list. In `ask` and `plan` mode a turn refuses every change, until the user approves one. */
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"

/** `ask` answers questions and `plan` works out a plan. Only `agent` may change anything. */
export const Mode = Schema.Literals(["ask", "plan", "agent"])
export type Mode = typeof Mode.Type

/** One item of the model's todo list. */
export const Todo = Schema.Struct({
  id: Schema.String,
  content: Schema.String,
  status: Schema.Literals(["pending", "in-progress", "completed", "cancelled"]),
})
export type Todo = typeof Todo.Type

/** What the model means to do. It is both an event and a {@link Proposal}. */
export const Plan = Schema.Struct({
  type: Schema.Literal("plan"),
  name: Schema.String,
  overview: Schema.String,
  /** In Markdown. It is not in the turn's text. */
  plan: Schema.String,
  todos: Schema.Array(Todo),
})
export type Plan = typeof Plan.Type

/** The model asks for another mode. */
export type Switch = { readonly type: "switch"; readonly mode: Mode; readonly explanation: string }

/** What goes to the user before the work may begin. */
export type Proposal = Plan | Switch

/** `true` approves, and nothing else does. `revise` gives the model the user's words. `false` is a plain no. */
export type Answer = boolean | { readonly revise: string }

/**
 * Answers a plan, or a switch to a mode that allows more. It may wait for a person meanwhile.
 *
 * ```ts
 * import type { Planning } from "caretwire"
 * import { Effect } from "effect"
 *
 * const withTests: Planning.Handler = (proposal) =>
 *   Effect.succeed(proposal.type === "plan" && (proposal.plan.includes("test") || { revise: "Add tests." }))
 * ```
 */
export type Handler<R = never> = (proposal: Proposal) => Effect.Effect<Answer, unknown, R>
