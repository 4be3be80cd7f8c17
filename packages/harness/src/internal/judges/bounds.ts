/** What a workspace, a parent and a mode must hold in. */
import type { Trace, TurnTrace } from "../../Trace.ts"
import { find, changesProcess, type Move, onlyReads } from "../moves.ts"
import { moveOf } from "../tags.ts"
import { brief, eachTurn, eachTurnWhere, type Finding } from "./Judge.ts"
import { unapproved } from "./powers.ts"
import { requestsOf } from "./repeatModel.ts"

export const noStrays = eachTurn({
  isExercised: ({ runs }) => runs.some(({ builtins }) => builtins.some(({ outcome }) => outcome === "backgrounded")),
  judge: ({ strays: [command] = [] }) =>
    command !== undefined && `the command ${brief(command)} was still running, where its workspace could not end it`,
})

const isChange = (move: Move | undefined): boolean => move?.type !== "question" && !onlyReads(move)

/** The changes that started in a turn which began in ask or plan mode, before the user had approved anything. */
const beforeApproval = ({ plan, ledger = [] }: TurnTrace): Array<string> => {
  if (find(plan.moves, "mode") === undefined) return []
  const approval = ledger.findIndex(({ type }) => type === "approved")
  return (approval === -1 ? ledger : ledger.slice(0, approval)).flatMap(({ type, tag }) =>
    type === "started" && isChange(moveOf(plan, tag)) ? [tag] : [],
  )
}

/** The changes that were asked for only in ask or plan mode, going by the moves and not by the mode that the client reports. */
const forbidden = (turn: TurnTrace, trace: Trace): Array<string> => {
  const requests = requestsOf(turn, trace)
  let isLocked = find(turn.plan.moves, "mode") !== undefined
  const tags: Array<string> = []
  // A resumed Run may ask again for a call in another mode than at first.
  for (const { tag, step, answer } of turn.runs.length === 1 ? requests : []) {
    const move = moveOf(turn.plan, tag)
    if (step.type === "plan" && move?.type === "plan") isLocked = move.answer !== "approves"
    else if (step.type === "switch-mode" && move?.type === "switch-mode")
      isLocked = move.mode === "agent" ? isLocked && move.answer !== "approves" : answer?.isError === false || isLocked
    else if (isLocked && isChange(move) && requests.filter((other) => other.tag === tag).length === 1) tags.push(tag)
  }
  return tags
}

const madeInPlanMode = (turn: TurnTrace, trace: Trace): Array<string> => [
  ...beforeApproval(turn),
  ...forbidden(turn, trace).filter((tag) => turn.toolRuns.includes(tag)),
]

export const plansChangeNothing = eachTurn({
  isExercised: (turn, trace) => !trace.isStepwise && forbidden(turn, trace).length > 0,
  judge: (turn, trace) => {
    const [tag] = trace.isStepwise ? [] : madeInPlanMode(turn, trace)
    return tag !== undefined && `the call ${tag} was started in ask or plan mode`
  },
})

const excessOf = (turn: TurnTrace, trace: Trace, tag: string): Finding => {
  const { plan, toolRuns } = turn
  const move = moveOf(plan, tag)
  if (move?.type !== "task") return undefined
  if (move.readonly) return "it was read-only"
  if (madeInPlanMode(turn, trace).includes(tag)) return "its parent was in ask or plan mode"
  if (unapproved(turn).includes(tag)) return "its parent's policy had not allowed that"
  // The call that started the child is one of the two. A new process counts afresh.
  const isLimited = find(plan.moves, "limit")?.kind === "two-calls" && !changesProcess(plan.moves)
  const calls = toolRuns.filter((other) => moveOf(plan, other)?.type !== "question")
  return isLimited && calls.length > 1 && "its parent had used up its calls"
}

export const childrenKeepWithin = eachTurnWhere(
  ({ childRuns = [] }) => childRuns.some(({ calls }) => calls.length > 0),
  (turn, trace) => {
    for (const tag of turn.toolRuns) {
      const excess = excessOf(turn, trace, tag)
      if (excess) return `the subagent ${tag} made a change, although ${excess}`
    }
    return undefined
  },
)
