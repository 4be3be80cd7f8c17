/**
 * An agent as a tool. Like every turn that starts inside a call, it has at most its parent's permissions, passes its
 * parent's policy, counts towards its parent's limits and usage, and ends with the call.
 */
import * as Effect from "effect/Effect"
import type { NoExcessProperties } from "effect/Types"
import * as Agent from "./Agent.ts"
import type { Tool } from "./Tool.ts"

export type { SubagentKind as Kind, SubagentOptions as Options } from "./shared/TurnOptions.ts"

/** The tool as the parent's model sees it, and the options of the child's turn. */
export interface ToolOptions extends Omit<
  Agent.Options,
  "prompt" | "images" | "steering" | "independent" | "onProposal"
> {
  readonly name: string
  /** When the parent should use it. */
  readonly description: string
  /** If true, the child runs in ask mode, which refuses every change and command. */
  readonly readonly?: boolean | undefined
  /** If true, the child starts only if the parent's `policy` allows it. */
  readonly needsApproval?: boolean | undefined
}

const PARAMETERS = {
  type: "object",
  properties: {
    prompt: {
      type: "string",
      description: "The task, with all that it needs. The agent cannot see this conversation.",
    },
  },
  required: ["prompt"],
}

/**
 * A tool that takes a `prompt`, runs a child on it, and gives the child's answer.
 *
 * ```ts
 * import { Agent, Subagent } from "caretwire"
 *
 * const reviewer = Subagent.tool({
 *   name: "review",
 *   description: "Reviews a change and lists its faults.",
 *   system: "You review code. Name each fault with its file and line.",
 *   readonly: true,
 * })
 * const turn = Agent.run({ prompt: "Fix the bug, then have it reviewed.", tools: [reviewer] })
 * ```
 */
export const tool = <const O extends NoExcessProperties<ToolOptions, O>>(options: O): Tool<Agent.Requirements<O>> => {
  const { name, description, readonly, needsApproval, ...turn }: ToolOptions = options
  const ask = (prompt: unknown): Effect.Effect<string, unknown, unknown> =>
    typeof prompt === "string" && prompt.trim() !== ""
      ? Effect.map(
          Agent.run<Agent.Options>({ ...turn, ...(readonly && { mode: "ask" }), prompt }),
          ({ answer }) => answer,
        )
      : Effect.fail("Give the task as prompt.")
  // The signature demands what the options need.
  const run: Tool<Agent.Requirements<O>>["run"] = ({ prompt }) => ask(prompt) as Effect.Effect<string, unknown>
  // It may be called in any mode, because the child is held to that mode.
  return { name, description, parameters: PARAMETERS, needsApproval, isReadOnly: true, run }
}
