/** What the model must be told of earlier turns. */
import type { TurnTrace } from "../../Trace.ts"
import { isStoreBreakdown } from "../moves.ts"
import { SYSTEM } from "../plan.ts"
import { tagsIn } from "../tags.ts"
import { brief, eachTurn, eachTurnWhere, has } from "./Judge.ts"

/** Undefined if no Run lasted until its history had been read. */
export const historyOf = (turn: TurnTrace): string | undefined => {
  const history = turn.runs.findLast(
    (run) => run.history.length > 0 || run.played.some((step) => step !== "http"),
  )?.history
  return history && JSON.stringify(history)
}

const isBeside =
  (turn: TurnTrace) =>
  (other: TurnTrace): boolean =>
    other.plan.conversation === turn.plan.conversation

export const historyKept = eachTurn({
  isExercised: (turn, _, earlier) =>
    historyOf(turn) !== undefined && earlier.filter(isBeside(turn)).some(({ ending }) => ending === "finish"),
  judge: (turn, { isStepwise, supports }, earlier) => {
    const history = historyOf(turn)
    if (history === undefined) return undefined
    let place = 0
    for (const { plan, ending, toolRuns } of earlier.filter(isBeside(turn))) {
      if (ending !== "finish" && plan.moves.some(isStoreBreakdown)) continue
      // A host keeps its own history, and that of the small contract holds only text.
      const hidden = isStepwise || supports ? undefined : toolRuns.find((tag) => !history.includes(tag))
      if (hidden !== undefined) return `the history hides the call ${hidden}, whose tool ran`
      if (ending !== "finish") continue
      for (const piece of [plan.prompt, ...tagsIn(plan.text)]) {
        place = history.indexOf(piece, place)
        if (place === -1) return `the history lacks ${brief(piece)} of an earlier turn, or has it out of order`
      }
    }
    return undefined
  },
})

/** The Runs that came as far as the model. */
const answered = ({ runs }: TurnTrace): TurnTrace["runs"] =>
  runs.filter(({ played }) => played.some((step) => step !== "http"))

export const systemKept = eachTurnWhere(
  (turn) => has(turn, "system") && answered(turn).length > 0,
  (turn) =>
    answered(turn).some(({ instructions }) => !instructions.some((text) => text.includes(SYSTEM))) &&
    "the model of a Run did not get the system prompt",
)

export const apart = eachTurn({
  isExercised: (turn, _, earlier) => !earlier.every(isBeside(turn)),
  judge: (turn, _, earlier) => {
    const ids = new Set(turn.runs.map((run) => run.conversationId))
    const strangers = earlier.filter((other) => !isBeside(turn)(other))
    if (strangers.some(({ runs }) => runs.some((run) => ids.has(run.conversationId))))
      return "two conversations shared an id"
    return (
      strangers.some(({ plan }) => historyOf(turn)?.includes(plan.prompt)) &&
      "the history holds a turn of another conversation"
    )
  },
})
