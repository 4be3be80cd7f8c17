/** What the caller must be told. */
import * as Schema from "effect/Schema"
import type { TurnTrace } from "../../Trace.ts"
import { isHurried, isTrouble, mayLoseSaves, OTHER_CALLS } from "../moves.ts"
import { TOOL } from "../work.ts"
import { brief, contrast, eachTurn, has, textOf } from "./Judge.ts"

/** The text between one retry and the next. */
const piecesOf = ({ events }: TurnTrace): Array<string> => {
  const pieces = [""]
  for (const { type, text = "" } of events) {
    if (type === "retry") pieces.push("")
    else if (type === "text") pieces.push(`${pieces.pop()}${text}`)
  }
  return pieces
}

const isModels = Schema.is(Schema.Struct({ role: Schema.Literal("assistant") }))

/** A model would go on from a text that broke off. The simulator says it again. */
const resumesText = ({ runs }: TurnTrace): boolean =>
  runs.some(({ isResume, history }) => isResume && isModels(history.at(-1)))

/** A kill may come between the saving of a text and its reading, so only the finish has the whole answer. */
const textAfterKill = (turn: TurnTrace): string => {
  const { events, plan, ending } = turn
  // The stored result of a finished turn comes in one piece, with all that the simulator said twice.
  const said = resumesText(turn) ? turn.runs.map((run) => run.said).join("") : ""
  const wrong = piecesOf(turn).find((piece) => !plan.text.includes(piece) && !said.includes(piece))
  return wrong ?? (ending === "finish" && !resumesText(turn) ? (events.at(-1)?.text ?? "") : plan.text)
}

/** A new process goes on from what the store has. If that broke down, the text may start again at an earlier point. */
const keptText = (turn: TurnTrace): string => {
  const { plan, kills = [] } = turn
  if (!mayLoseSaves(plan.moves)) return textOf(turn)
  if (kills.length > 0) return textAfterKill(turn)
  return piecesOf(turn).reduce((kept, piece) => {
    const start = plan.text.lastIndexOf(piece, kept.length)
    return (start === -1 ? kept : kept.slice(0, start)) + piece
  })
}

export const textIntact = eachTurn({
  isExercised: (turn) => textOf(turn) !== "",
  judge: (turn, { isDeterministic, isStepwise }) => {
    const [text, { plan }] = [keptText(turn), turn]
    // A client may add words of its own around the user's.
    const asked = turn.runs.find((run) => run.prompt.includes(plan.prompt) && !run.prompt.includes(plan.message))
    if (asked) return `the model got the prompt ${contrast(asked.prompt, plan.message)}`
    const isRight = turn.ending === "finish" ? text === plan.text : plan.text.startsWith(text)
    if (!isRight) return `the caller got the text ${contrast(text, plan.text)}`
    const said = turn.runs.map((run) => run.said).join("")
    const mustHaveAll =
      isDeterministic &&
      !isStepwise &&
      turn.ending === "error" &&
      !plan.moves.some(isHurried) &&
      !turn.kills?.length &&
      !has(turn, "breakdown", "limit")
    return (
      mustHaveAll &&
      text !== said &&
      `the service sent ${brief(said)} before it failed, and the caller got ${brief(text)}`
    )
  },
})

const speechOf = (events: TurnTrace["events"]): string =>
  events.map(({ type, text }) => (type === "text" || type === "thinking" ? text : "")).join("")

export const eventsIntact = eachTurn({
  isExercised: (turn, { supports }) =>
    turn.ending === "finish" &&
    ((has(turn, "thinking") && !turn.plan.moves.some(isTrouble)) || (!supports && turn.toolRuns.length > 0)),
  judge: (turn, { isStepwise, supports }) => {
    const { events, ending, plan, toolRuns, runs } = turn
    if (ending !== "finish") return undefined
    const count = (wanted: string): number => events.filter(({ type }) => type === wanted).length
    const [calls, results, whole] = [count("tool-call"), count("tool-result"), events.at(-1)?.text]
    // The events of a process that dies are lost with it.
    if (turn.kills?.length && mayLoseSaves(plan.moves)) return undefined
    if (whole !== undefined && whole !== keptText(turn)) return `the finish has the text ${brief(whole)}`
    // The small contract does not report calls.
    if (!supports && calls < toolRuns.length) return `${toolRuns.length} tools ran, and ${calls} calls were reported`
    if (!isStepwise && results !== calls) return `${calls} calls were reported, and ${results} results`
    const misnamed = events.find(({ type, name = TOOL }) => type === "tool-call" && !name.endsWith(TOOL))
    if (misnamed !== undefined && !has(turn, ...OTHER_CALLS))
      return `a call was reported as one to ${brief(misnamed.name ?? "")}`
    if (runs.length !== 1 || plan.moves.some(isTrouble)) return undefined
    const thinking = textOf(turn, "thinking")
    if (thinking !== plan.thinking) return `the caller got the thinking ${contrast(thinking, plan.thinking)}`
    const isReordered = textOf(turn) === plan.text && speechOf(events) !== speechOf(plan.passages)
    return isReordered && "text and thinking were reported in another order than they came"
  },
})
