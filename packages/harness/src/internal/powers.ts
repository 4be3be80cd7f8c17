/** The workspace, approvals, limits and questions that a turn's moves ask for. */
import * as Policy from "@caretwire/agent/Policy"
import type * as Question from "@caretwire/agent/Question"
import type * as Turn from "@caretwire/agent/Turn"
import * as Effect from "effect/Effect"
import type { TurnPlan } from "../Trace.ts"
import { MemoryWorkspace } from "./MemoryWorkspace.ts"
import { find, type MoveOf } from "./moves.ts"
import { NEW, NOTES } from "./notes.ts"
import { moveOf, tagIn } from "./tags.ts"
import type { Work } from "./work.ts"

const policyOf = ({ policy, ms }: MoveOf<"guard">, work: Work, scale: number): Policy.Policy | undefined => {
  if (policy === "none") return undefined
  let asked = 0
  return ({ args, access }) => {
    const subject = JSON.stringify(args)
    // The arguments of a change to the shared file hold other calls' lines too, so its approvals go by the file.
    const tag = access !== "read" && subject.includes(NOTES) ? NOTES : tagIn(subject)
    // The read that begins an edit or a write is let through, so that the write itself is put to the test.
    if (tag === undefined || (access === "read" && subject.includes(NEW))) return Effect.succeed(Policy.allow)
    const isAllowed = policy === "allows" || (policy === "alternates" && asked++ % 2 === 0)
    return Effect.flatMap(Effect.sleep(ms * scale), () => {
      work.ledger.push({ type: isAllowed ? "allowed" : "declined", tag })
      if (policy === "fails") return Effect.fail("Nobody can be reached.")
      return Effect.succeed(isAllowed ? Policy.allow : Policy.decline())
    })
  }
}

const limitsOf = ({ kind }: MoveOf<"limit">, scale: number): Turn.Limits =>
  ({
    "one-at-a-time": { concurrentCalls: 1 },
    "two-calls": { callsPerTurn: 2 },
    "one-second": { callTimeout: 1000 * scale },
  })[kind]

export const powersOf = (plan: TurnPlan, work: Work, files: Map<string, string>, scale: number): Turn.Powers => {
  const { moves } = plan
  const msOf = (tag: string): number => {
    const move = moveOf(plan, tag)
    return move !== undefined && "ms" in move ? move.ms * scale : 0
  }
  const [guard, limit] = [find(moves, "guard"), find(moves, "limit")]
  const workspace = new MemoryWorkspace(files, plan, work, msOf)
  const onQuestion: Question.Handler = ({ questions }) =>
    Effect.forEach(questions, ({ id }) => work.perform(id, msOf(id), (text) => ({ id, text })))
  return {
    workspace: find(moves, "builtin") && workspace.service(guard?.needsApproval ? [] : ["write", "shell"]),
    policy: guard && policyOf(guard, work, scale),
    onQuestion: find(moves, "question") && onQuestion,
    limits: limit && limitsOf(limit, scale),
  }
}
