/** How a turn must end, and what it must leave behind. */
import { isFault, isHurried, isOutlasting, isTrouble } from "../moves.ts"
import { TOKEN, TOOL_SECRET } from "../plan.ts"
import { DEFECT } from "../Saboteur.ts"
import {
  eachTurn,
  eachTurnWhere,
  hasPlayed,
  mayBeRefusedTooOften,
  mayHoldDeadToken,
  type OfTurn,
  outcome,
} from "./Judge.ts"

export const oneEnding = eachTurn({
  isExercised: ({ ending }) => ending !== "stopped",
  judge: (turn) => {
    const { events, ending } = turn
    if (ending === "hang" || (ending === "crash" && !turn.detail.includes(DEFECT)))
      return `the client's turn ended in a ${outcome(turn)}`
    if (events.some(({ type }) => type === "not-json")) return "a line of the output was not a JSON event"
    const finishes = events.filter(({ type }) => type === "finish").length
    if (finishes > 1) return `there were ${finishes} finish events`
    if (ending === "error")
      return (finishes > 0 || events.some(({ type }) => type === "error")) && "the error was a second ending"
    return ending === "finish" && events.at(-1)?.type !== "finish" && "the last event of a success was not its finish"
  },
})

export const noFalseSuccess = eachTurn({
  isExercised: ({ runs, plan, ending }) =>
    ending !== "cancelled" && plan.moves.some(isFault) && !runs.some((run) => run.hasEndedTurn),
  judge: ({ ending, runs }) =>
    ending === "finish" &&
    !runs.some((run) => run.hasEndedTurn) &&
    "the client reported success, but turn_ended was never sent",
})

export const errorCounts = eachTurnWhere(
  ({ runs, plan }, { isDeterministic }) => {
    const last = runs.at(-1)
    // After turn_ended, the client need not wait for an error that is slow to come.
    const isPrompt =
      !plan.moves.some((move) => move.type === "delay" || isHurried(move)) &&
      (isDeterministic || last?.httpVersion === "http2")
    return (isPrompt || !runs.some((run) => run.hasEndedTurn)) && last?.played.at(-1) === "error"
  },
  ({ ending }) => ending === "finish" && "the stream ended in an error, and the client reported success",
)

const isCalm: OfTurn<boolean> = (turn, _, earlier) =>
  !mayBeRefusedTooOften(turn) &&
  !turn.plan.moves.some((move) => isTrouble(move) || (move.type === "retries" && mayHoldDeadToken(earlier)))

export const calmFinishes = eachTurn({
  isExercised: (turn, ...rest) => isCalm(turn, ...rest) && hasPlayed(turn, "exec", "query", "unknown"),
  judge: (turn, ...rest) =>
    isCalm(turn, ...rest) &&
    !turn.plan.moves.some(isOutlasting) &&
    turn.ending !== "finish" &&
    `nothing went wrong, yet the turn ended in ${outcome(turn)}`,
})

export const busyIsNotIdle = eachTurnWhere(
  (turn, ...rest) => isCalm(turn, ...rest) && turn.plan.moves.some(isOutlasting),
  (turn, { supports }) => {
    const cause = "a tool or the model was busy for longer than the idle timeout"
    if (turn.ending !== "finish") return `${cause}, and the turn ended in ${outcome(turn)}`
    // Under the small contract, nothing else calls for a second Run.
    return supports !== undefined && turn.runs.length > 1 && `${cause}, and the client broke off its Run`
  },
)

export const nothingLeaks = eachTurnWhere(
  // From outside, only a stream that the service does not end itself can be seen to stay open.
  (turn, { supports }) => turn.ending !== "hang" && (supports === undefined || hasPlayed(turn, "stall")),
  ({ leaks }) => leaks.length > 0 && `this was left open: ${leaks.join(", ")}`,
)

export const noSecret = eachTurn({
  // Each fault ends one Run, in order. A client that was given a key never held the token that is echoed.
  isExercised: ({ plan, runs }, { secrets }) =>
    secrets.includes(TOKEN) &&
    plan.moves
      .filter(isFault)
      .some(
        (move, index) => move.type === "fault" && move.kind === "echo-token" && runs[index]?.played.at(-1) === "error",
      ),
  judge: ({ detail, events, runs }, { secrets }) => {
    if (secrets.some((secret) => detail.includes(secret) || events.some(({ text }) => text?.includes(secret))))
      return "a secret was shown"
    const isSent = runs.some(({ results }) => results.some(({ text }) => text.includes(TOOL_SECRET)))
    return isSent && "the model was sent the message of a tool's defect, which held a secret"
  },
})
