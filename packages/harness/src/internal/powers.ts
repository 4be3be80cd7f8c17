/** The workspace, limits, questions, mode and resources that a turn's moves ask for. */
import type { McpServers } from "@caretwire/agent/McpServers"
import type * as Planning from "@caretwire/agent/Planning"
import type * as Question from "@caretwire/agent/Question"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import type { TurnPlan } from "../Trace.ts"
import { MemoryWorkspace } from "./MemoryWorkspace.ts"
import { find, isAboutMode, type MoveOf, msOf, needsWorkspace } from "./moves.ts"
import type { Processes } from "./Processes.ts"
import { moveOf, tagIn } from "./tags.ts"
import { SERVER, type Work } from "./work.ts"

const limitsOf = ({ kind }: MoveOf<"limit">, scale: number): Turn.Limits =>
  ({
    "one-at-a-time": { concurrentCalls: 1 },
    "two-calls": { callsPerTurn: 2 },
    "one-second": { callTimeout: 1000 * scale },
  })[kind]

const proposalsOf =
  (plan: TurnPlan, work: Work, timeOf: (tag: string) => number): Planning.Handler =>
  (proposal) => {
    const tag = tagIn(proposal.type === "plan" ? proposal.plan : proposal.explanation) ?? ""
    const move = moveOf(plan, tag)
    const answer = move !== undefined && "answer" in move ? move.answer : "fails"
    const thought = Effect.andThen(Effect.sleep(timeOf(tag)), work.pulse.ifAlive(Effect.void))
    return Effect.flatMap(thought, (): Effect.Effect<Planning.Answer, string> => {
      if (answer === "fails") return Effect.fail("Nobody can be reached.")
      if (answer === "revises") return Effect.succeed({ revise: "Think again." })
      work.ledger.push({ type: "approved", tag })
      return Effect.succeed(true)
    })
  }

const serversOf = (plan: TurnPlan, work: Work, timeOf: (tag: string) => number): McpServers => ({
  offer: () => Effect.succeed({ tools: [], instructions: [], resourceServers: [SERVER], notices: [] }),
  listResources: (server) => Effect.succeed([{ server, uri: "docs://index" }]),
  readResource: (_, uri) => {
    const tag = tagIn(uri) ?? ""
    const move = moveOf(plan, tag)
    // A download is written down by its write.
    return move?.type === "resource" && move.action === "download"
      ? Effect.succeed({ data: tag })
      : work.perform(tag, timeOf(tag), (data) => ({ data }))
  },
})

/** What lasts from turn to turn. */
export interface Project {
  readonly files: Map<string, string>
  readonly processes: Processes | undefined
}

export const powersOf = (plan: TurnPlan, work: Work, { files, processes }: Project, scale: number): Turn.Powers => {
  const { moves } = plan
  const timeOf = (tag: string): number => msOf(moveOf(plan, tag)) * scale
  const [guard, limit] = [find(moves, "guard"), find(moves, "limit")]
  const workspace = new MemoryWorkspace(files, plan, work, timeOf).service(
    guard?.needsApproval ? [] : ["write", "shell"],
  )
  const onQuestion: Question.Handler = ({ questions }) =>
    Effect.forEach(questions, ({ id }) => work.perform(id, timeOf(id), (text) => ({ id, text })))
  return {
    workspace: moves.some(needsWorkspace) ? (processes?.serve(workspace, work) ?? workspace) : undefined,
    mcp: find(moves, "resource") && serversOf(plan, work, timeOf),
    mode: find(moves, "mode")?.mode,
    onProposal: moves.some(isAboutMode) ? proposalsOf(plan, work, timeOf) : undefined,
    onQuestion: find(moves, "question") && onQuestion,
    limits: limit && limitsOf(limit, scale),
  }
}
