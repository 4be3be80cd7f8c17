/** What the caller must be told. */
import type { TurnTrace } from "../../Trace.ts"
import { handoverIn, isHurried, isStoreBreakdown, isTrouble, OTHER_CALLS } from "../moves.ts"
import { TOOL } from "../work.ts"
import { brief, contrast, eachTurn, has, textOf } from "./Judge.ts"

/** A new process goes on from what the store has. If that broke down, the text may start again at an earlier point. */
const keptText = (turn: TurnTrace): string => {
  const { events, plan } = turn
  if (!handoverIn(plan.moves) || !plan.moves.some(isStoreBreakdown)) return textOf(turn)
  const pieces = [""]
  for (const { type, text = "" } of events) {
    if (type === "retry") pieces.push("")
    else if (type === "text") pieces.push(`${pieces.pop()}${text}`)
  }
  return pieces.reduce((kept, piece) => {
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
    // A finish has only the text of its own process.
    const isWhole = handoverIn(plan.moves) ? textOf(turn).endsWith(whole ?? "") : whole === textOf(turn)
    if (whole !== undefined && !isWhole) return `the finish has the text ${brief(whole)}`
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
