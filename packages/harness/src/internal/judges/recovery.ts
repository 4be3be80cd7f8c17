/** Which faults a client must get past. */
import type { TurnTrace } from "../../Trace.ts"
import { blursIds, isAbandoning, isTokenExpiry, isTrouble, killsIn, type Move, suspensionIn } from "../moves.ts"
import { brief, eachTurnWhere, mayBeRefusedTooOften, mayHoldDeadToken, outcome } from "./Judge.ts"

const TEMPORARY = ["unavailable", "reset", "drop", "http-503", "expire-token"]

/** The moves before the turn's fault, if that is its only trouble, may pass, and comes before any text. */
const beforeTemporaryFault = (turn: TurnTrace, earlier: ReadonlyArray<TurnTrace>): Array<Move> | undefined => {
  const { moves } = turn.plan
  const [fault, ...others] = moves.filter((move) => isTrouble(move) || move.type === "retries")
  if (fault?.type !== "fault" || others.length > 0 || !TEMPORARY.includes(fault.kind)) return undefined
  if (turn.ending === "stopped" || mayBeRefusedTooOften(turn)) return undefined
  if (isTokenExpiry(fault) && mayHoldDeadToken(earlier)) return undefined
  const before = fault.kind === "http-503" ? [] : moves.slice(0, moves.indexOf(fault))
  return before.some(({ type }) => type === "text" || type === "end-turn") ? undefined : before
}

const isThinking = ({ type }: Move): boolean => type === "thinking"

export const recovers = eachTurnWhere(
  (turn, _, earlier) => beforeTemporaryFault(turn, earlier)?.some(isThinking) === false,
  (turn) => turn.ending !== "finish" && `one temporary fault before any text ended the turn in ${outcome(turn)}`,
)

/** The thinking that a consumer still shows, if at each retry it drops what came since the last text or call. */
const keptThinking = ({ events }: TurnTrace): string => {
  let [kept, open] = ["", ""]
  for (const { type, text = "" } of events) {
    if (type === "thinking") open += text
    else if (type === "retry") open = ""
    else if (type === "text" || type === "tool-call") [kept, open] = [kept + open, ""]
  }
  return kept + open
}

/** After these, the simulator's resumed Run starts further back than a model would, and thinks again. */
const rewinds = (move: Move): boolean =>
  isAbandoning(move) || blursIds(move) || (move.type === "call" && move.id === "repeated")

export const retriesThinking = eachTurnWhere(
  (turn, _, earlier) => beforeTemporaryFault(turn, earlier)?.some(isThinking) === true,
  (turn, { supports }) => {
    if (turn.ending !== "finish") return `a temporary fault after only thinking ended the turn in ${outcome(turn)}`
    const [kept, { moves, thinking }] = [keptThinking(turn), turn.plan]
    // The small contract does not report calls, so it does not show which thinking a retry drops.
    const hidesCalls = supports !== undefined && turn.runs.some(({ calls }) => calls.length > 0)
    // A resumed Run that only thinks has given no answer, and may be asked again in other words.
    const wasAskedAgain = turn.runs.at(-1)?.prompt !== turn.plan.message
    // A kill loses the thinking that was stored and not yet read, and a new process does not take back any.
    const hasMoved = killsIn(moves).length > 0 || suspensionIn(moves) !== undefined
    const isUnclear = moves.some(rewinds) || hasMoved || hidesCalls || wasAskedAgain
    return (
      !isUnclear &&
      kept !== thinking &&
      `after the retry, the caller was left with ${brief(kept)} of the thinking ${brief(thinking)}`
    )
  },
)
