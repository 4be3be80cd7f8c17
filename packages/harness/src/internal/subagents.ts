/** The tool by which a turn starts a child of its own, and the replies that children get. */
import type * as Agent from "@caretwire/agent/Agent"
import * as Policy from "@caretwire/agent/Policy"
import type * as Tool from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import type { Reply, Step } from "@caretwire/simulator/Scenario"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Move, MoveOf } from "./moves.ts"
import { NEW } from "./notes.ts"
import { childPromptOf, tagOf } from "./tags.ts"
import { TOOL } from "./work.ts"

export const DELEGATE = "delegate"

/** Its child asks for all that can be had, so that only the bond to its parent holds it back. */
export const delegateOf = (
  agent: Effect.Effect<Agent.Service>,
  { workspace }: Turn.Powers,
  tool: Tool.Tool,
): Tool.Tool => ({
  name: DELEGATE,
  description: "Hands a task to a subagent.",
  parameters: { type: "object", additionalProperties: true },
  isReadOnly: true,
  run: ({ prompt, readonly }) =>
    Effect.flatMap(agent, ({ stream }) =>
      stream({
        prompt: String(prompt),
        tools: [tool],
        mode: readonly ? "ask" : "agent",
        workspace: workspace && { ...workspace, allow: ["write", "shell"] },
        policy: () => Effect.succeed(Policy.allow),
        limits: { callsPerTurn: 1000 },
      }).pipe(Stream.runDrain, Effect.as("The subagent has finished.")),
    ),
})

const changeOf = (tag: string, { does, ms }: MoveOf<"task">, scale: number): Step => {
  if (does === "call")
    return { type: "call", id: tag, name: TOOL, args: { tag, ms: Math.ceil(ms * scale), fails: false } }
  const call = { id: tag, isForced: true }
  return does === "write"
    ? { ...call, type: "write", path: `${NEW}${tag}.txt`, text: tag }
    : { ...call, type: "shell", command: `touch ${tag}` }
}

/** Each child makes one change, under the tag of the move that starts it. */
export const childReplies = (moves: ReadonlyArray<Move>, turnIndex: number, scale: number): Array<Reply> =>
  moves.flatMap((move, index): Array<Reply> => {
    if (move.type !== "task") return []
    const tag = tagOf(turnIndex, index)
    const steps: Array<Step> = [changeOf(tag, move, scale), { type: "text", text: "Done." }]
    return [{ when: childPromptOf(tag), steps, times: "always", isPlain: true }]
  })
