/** What must hold for approvals, waits for a person, and steering. */
import { isDeepStrictEqual } from "node:util"
import type { RunLog } from "@caretwire/simulator/RunLog"
import * as Predicate from "effect/Predicate"
import type { SteeringTrace, TurnTrace } from "../../Trace.ts"
import { find, isFault, isStoreBreakdown, isTrouble, type Move, msOf, onlyReads } from "../moves.ts"
import { NOTES } from "../notes.ts"
import { moveOf, steeringIn } from "../tags.ts"
import { changesNotes } from "./changes.ts"
import { historyOf } from "./history.ts"
import {
  brief,
  contrast,
  eachTurn,
  eachTurnWhere,
  type Finding,
  mayBeRefusedTooOften,
  mayHoldDeadToken,
  outcome,
} from "./Judge.ts"

/** Questions are not calls that a policy sees, and without a policy, reading needs no permission. */
const isGuarded = ({ plan }: TurnTrace, tag: string): boolean => {
  const [guard, move] = [find(plan.moves, "guard"), moveOf(plan, tag)]
  if (guard === undefined || move?.type === "question") return false
  const isRead = onlyReads(move)
  return guard.policy !== "none" || (guard.needsApproval && !isRead)
}

/** The calls that were started with no approval of their own. */
export const unapproved = (turn: TurnTrace): Array<string> => {
  const approvals = new Map<string, number>()
  return (turn.ledger ?? []).flatMap(({ type, tag }) => {
    const subject = changesNotes(turn, tag) ? NOTES : tag
    const left = approvals.get(subject) ?? 0
    if (type === "allowed") approvals.set(subject, left + 1)
    if (type !== "started" || !isGuarded(turn, tag)) return []
    if (left === 0) return [tag]
    approvals.set(subject, left - 1)
    return []
  })
}

/** An approval covers only the arguments that the user was shown. A client may show more. */
const unshown = ({ plan, asked, toolArgs = [], writes = [] }: TurnTrace): Finding => {
  if (asked === undefined || find(plan.moves, "guard") === undefined) return undefined
  const isShown = (args: object): boolean =>
    asked.some((shown) => Object.entries(args).every(([key, value]) => isDeepStrictEqual(shown[key], value)))
  const hidden = [...toolArgs, ...writes].filter(Predicate.isObject).find((args) => !isShown(args))
  return hidden && `a call ran with ${brief(JSON.stringify(hidden))}, which is not what the user was asked about`
}

export const onlyApprovedRuns = eachTurnWhere(
  (turn, { isStepwise }) =>
    !isStepwise &&
    turn.runs.some(({ results, builtins }) => [...results, ...builtins].some(({ id }) => isGuarded(turn, id))),
  (turn) => {
    const [tag] = unapproved(turn)
    return tag === undefined ? unshown(turn) : `the call ${tag} was started without an approval`
  },
)

/** How long the turn's moves take, apart from the waits for a person. */
const busyMs = ({ plan: { moves }, runs }: TurnTrace): number => {
  const requests = runs.reduce((sum, { calls }) => sum + calls.length, moves.length)
  const isOnce = ({ type }: Move): boolean => type === "delay" || type === "connect"
  const isWaiting = ({ type }: Move): boolean => type === "guard" || type === "question" || type === "timeout"
  return moves.reduce((sum, move) => sum + (isWaiting(move) ? 0 : msOf(move) * (isOnce(move) ? 1 : requests)), 0)
}

export const waitsForPeople = eachTurnWhere(
  (turn, { isStepwise, isDeterministic }, earlier) => {
    const { moves } = turn.plan
    const [timeout, ...others] = moves.filter(
      (move) => isTrouble(move) || move.type === "slow-reader" || move.type === "background",
    )
    if (timeout?.type !== "timeout" || others.length > 0 || isStepwise || !isDeterministic) return false
    const isLate = moves.some((move) => (move.type === "guard" || move.type === "question") && move.ms >= timeout.ms)
    const hasAsked = turn.runs.some(({ calls }) => calls.length > 0)
    return isLate && hasAsked && busyMs(turn) < timeout.ms && !mayBeRefusedTooOften(turn) && !mayHoldDeadToken(earlier)
  },
  (turn) =>
    turn.ending !== "finish" &&
    `only a wait for a person took longer than the deadline, and the turn ended in ${outcome(turn)}`,
)

const occurrences = (json: string, text: string): number => json.split(JSON.stringify(text).slice(1, -1)).length - 1

/** How often the model of one Run had the message. */
const timesIn = (run: RunLog | undefined, text: string): number =>
  run === undefined
    ? 0
    : occurrences(JSON.stringify([run.history, run.prompt]), text) +
      run.injections.filter((injection) => injection.text === text && injection.state === "delivered").length

const withinTurn = (turn: TurnTrace, { text, status }: SteeringTrace): Finding => {
  const { runs, ending, plan } = turn
  if (status === undefined) return ending !== "hang" && `the sender of ${brief(text)} was never told its fate`
  const changed = runs
    .flatMap((run) => run.injections)
    .find((injection) => injection.text !== text && injection.text.includes(steeringIn(text)))
  if (changed) return `the model was sent the message ${contrast(changed.text, text)}`
  if (runs.some((run) => timesIn(run, text) > 1)) return `the model got ${brief(text)} twice`
  const last = timesIn(runs.at(-1), text)
  if (status === "delivered" && ending === "finish" && last === 0)
    return `${brief(text)} counts as delivered, but the model that finished the turn did not have it`
  // A fault may cut off the service's word that it has delivered the message, but then it is not in the history.
  const mustKnow = !plan.moves.some(isFault) || occurrences(JSON.stringify(runs.at(-1)?.history ?? []), text) > 0
  return status === "undelivered" && ending === "finish" && last > 0 && mustKnow
    ? `${brief(text)} was handed back, although the model had it`
    : undefined
}

export const steersOnce = eachTurn({
  isExercised: ({ runs }) => runs.some(({ injections }) => injections.length > 0),
  judge: (turn, { supports }, earlier) => {
    const finding = turn.steering?.map((message) => withinTurn(turn, message)).find(Boolean)
    const history = historyOf(turn)
    // The history of the small contract leaves out the turns that failed, and their messages with them.
    if (finding || history === undefined || supports) return finding
    const sent = earlier.flatMap(({ plan, steering = [] }) =>
      plan.conversation === turn.plan.conversation && !plan.moves.some(isStoreBreakdown) ? steering : [],
    )
    const wrong = sent.find(({ text, status }) => occurrences(history, text) !== (status === "delivered" ? 1 : 0))
    return (
      wrong && `the history holds the ${wrong.status} ${brief(wrong.text)} ${occurrences(history, wrong.text)} times`
    )
  },
})
