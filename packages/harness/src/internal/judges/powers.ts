/** What must hold for approvals, changes to the workspace, and steering. */
import type { RunLog } from "@caretwire/simulator/RunLog"
import type { SteeringTrace, TurnTrace } from "../../Trace.ts"
import { find, isFault, isStoreBreakdown } from "../moves.ts"
import { moveOf, tagsIn } from "../tags.ts"
import { historyOf } from "./history.ts"
import { brief, eachTurn, eachTurnWhere, type Finding } from "./Judge.ts"

/** Questions are not calls that a policy sees, and without a policy, reading needs no permission. */
const isGuarded = ({ plan }: TurnTrace, tag: string): boolean => {
  const [guard, move] = [find(plan.moves, "guard"), moveOf(plan, tag)]
  if (guard === undefined || move?.type === "question") return false
  const isRead = move?.type === "builtin" && (move.tool === "read" || move.tool === "glob")
  return guard.policy !== "none" || (guard.needsApproval && !isRead)
}

export const onlyApprovedRuns = eachTurnWhere(
  (turn, { isStepwise }) =>
    !isStepwise &&
    turn.runs.some(({ results, builtins }) => [...results, ...builtins].some(({ id }) => isGuarded(turn, id))),
  (turn) => {
    const approvals = new Map<string, number>()
    for (const { type, tag } of turn.ledger ?? []) {
      const left = approvals.get(tag) ?? 0
      if (type === "allowed") approvals.set(tag, left + 1)
      if (type !== "started" || !isGuarded(turn, tag)) continue
      if (left === 0) return `the call ${tag} was started without an approval`
      approvals.set(tag, left - 1)
    }
    return undefined
  },
)

const CHANGES = ["edit", "write", "delete", "shell"]

const changesOf = ({ ledger = [] }: TurnTrace): Array<string> =>
  ledger.flatMap(({ type, tag }) => (type === "changed" ? [tag] : []))

export const writesOnce = eachTurn({
  isExercised: (turn) => changesOf(turn).length > 0,
  judge: (turn) => {
    const changes = changesOf(turn)
    const twice = changes.find((tag, index) => changes.indexOf(tag) < index)
    if (twice !== undefined) return `the change ${twice} was made twice`
    const told = turn.runs
      .flatMap((run) => run.builtins)
      .filter(({ tool, isError }) => CHANGES.includes(tool) && !isError)
    const unmade = told.find(({ id }) => !changes.includes(id))
    if (unmade !== undefined)
      return `the model was told that the ${unmade.tool} ${unmade.id} succeeded, but it was never made`
    const kept = tagsIn([...(turn.files?.values() ?? [])].join())
    const undone = told.find(({ id, tool }) => (tool === "edit" || tool === "write") && !kept.includes(id))
    return undone && `the ${undone.tool} ${undone.id} succeeded, and another one overwrote it`
  },
})

const occurrences = (whole: string, text: string): number => whole.split(text).length - 1

/** How often the model of one Run had the message. */
const timesIn = (run: RunLog | undefined, text: string): number =>
  run === undefined
    ? 0
    : occurrences(JSON.stringify([run.history, run.prompt]), text) +
      run.injections.filter((injection) => injection.text === text && injection.state === "delivered").length

const withinTurn = (turn: TurnTrace, { text, status }: SteeringTrace): Finding => {
  const { runs, ending, plan } = turn
  if (status === undefined) return ending !== "hang" && `the sender of ${brief(text)} was never told its fate`
  if (runs.some((run) => timesIn(run, text) > 1)) return `the model got ${brief(text)} twice`
  const last = timesIn(runs.at(-1), text)
  if (status === "delivered" && ending === "finish" && last === 0)
    return `${brief(text)} counts as delivered, but the model that finished the turn did not have it`
  // A fault may cut off the service's word that it has delivered the message.
  return status === "undelivered" && ending === "finish" && last > 0 && !plan.moves.some(isFault)
    ? `${brief(text)} was handed back, although the model had it`
    : undefined
}

export const steersOnce = eachTurn({
  isExercised: ({ runs }) => runs.some(({ injections }) => injections.length > 0),
  judge: (turn, _, earlier) => {
    const finding = turn.steering?.map((message) => withinTurn(turn, message)).find(Boolean)
    const history = historyOf(turn)
    if (finding || history === undefined) return finding
    const sent = earlier.flatMap(({ plan, steering = [] }) =>
      plan.conversation === turn.plan.conversation && !plan.moves.some(isStoreBreakdown) ? steering : [],
    )
    const wrong = sent.find(({ text, status }) => occurrences(history, text) !== (status === "delivered" ? 1 : 0))
    return (
      wrong && `the history holds the ${wrong.status} ${brief(wrong.text)} ${occurrences(history, wrong.text)} times`
    )
  },
})
