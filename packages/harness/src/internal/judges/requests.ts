/** How a client must answer the service's requests and calls. */
import type { Trace, TurnTrace } from "../../Trace.ts"
import { isAbandoning, isInterfering, isTrouble } from "../moves.ts"
import { tagOf } from "../tags.ts"
import { resultOf } from "../work.ts"
import { brief, callsOf, eachTurn, eachTurnWhere, has } from "./Judge.ts"

export const answeredOnce = eachTurn({
  isExercised: () => true,
  judge: ({ runs, plan }, { isStepwise }) => {
    const [violation] = runs.flatMap((run) => run.violations)
    if (violation !== undefined) return violation
    // Only a Run that stopped short of its end can have been left waiting.
    const [open] = runs.flatMap((run) => (run.hasEndedTurn ? [] : run.unanswered))
    return !isStepwise && !plan.moves.some(isTrouble) && open !== undefined && `${open} was never answered`
  },
})

/** The ids that stand for two calls each. */
const reusedIds = ({ plan }: TurnTrace, turnIndex: number): Array<string> =>
  plan.moves.flatMap(({ type }, index) => (type === "reuse" ? [tagOf(turnIndex, index)] : []))

const repeated = (items: ReadonlyArray<string>): Array<string> =>
  items.filter((item, index) => items.indexOf(item) < index)

/** Any client runs a tool once for a call that comes once, so only a call that came again tests the rule. */
const hasRepeatedCall = (turn: TurnTrace, turnIndex: number): boolean => {
  const reused = reusedIds(turn, turnIndex)
  const answered = turn.runs.flatMap(({ results }) => results.map(({ id }) => id))
  return repeated(answered).some((id) => !reused.includes(id))
}

export const toolOnce = eachTurn({
  isExercised: (turn, _, earlier) => turn.toolRuns.length > 0 && hasRepeatedCall(turn, earlier.length),
  judge: (turn, _, earlier) => {
    const [again, reused] = [repeated(turn.toolRuns), reusedIds(turn, earlier.length)]
    const tag = again.find((other) => !reused.includes(other)) ?? repeated(again)[0]
    if (tag !== undefined) return `the tool ran twice for the call ${tag}`
    const [id] = repeated(callsOf(turn))
    return id !== undefined && `the call ${brief(id)} was reported twice`
  },
})

/** What the model was told of each call whose result is a text of ours. */
const resultsOf = ({ runs }: TurnTrace, { isStepwise }: Trace): Array<{ id: string; text: string }> =>
  runs.flatMap(({ results, builtins }) => [
    ...results,
    // A host that runs the tools itself has no workspace.
    ...builtins.filter(({ tool }) => !isStepwise && ["read", "glob", "shell", "question"].includes(tool)),
  ])

export const resultsArrive = eachTurnWhere(
  (turn, trace) =>
    !turn.plan.moves.some((move) => isAbandoning(move) || isInterfering(move)) && resultsOf(turn, trace).length > 0,
  (turn, trace) => {
    const results = resultsOf(turn, trace)
    const wrong = results.find(({ id, text }) => !text.includes(resultOf(/^[a-z\d]*/.exec(id)?.[0] ?? id)))
    return wrong && `the call ${brief(wrong.id)} was answered with ${brief(wrong.text)}`
  },
)

/** The second result for each reused id. In a later Run it would be a repeat, so only the first Run counts. */
const secondResults = (turn: TurnTrace, turnIndex: number): Array<{ id: string; text: string }> =>
  reusedIds(turn, turnIndex).flatMap((id) => turn.runs[0]?.results.filter((result) => result.id === id).slice(1) ?? [])

export const reusedIdRuns = eachTurnWhere(
  (turn, _, earlier) =>
    !has(turn, "cancel", "timeout") &&
    !turn.plan.moves.some(isInterfering) &&
    secondResults(turn, earlier.length).length > 0,
  (turn, _, earlier) => {
    const stale = secondResults(turn, earlier.length).find(({ id, text }) => !text.includes(resultOf(id, 2)))
    return stale && `a new call with the id ${brief(stale.id)} did not run, and was answered with ${brief(stale.text)}`
  },
)

export const stableSteps = eachTurn({
  isExercised: (turn, { turns }) =>
    callsOf(turn).length > 0 &&
    turns.some(({ plan }) => plan.moves.some((move) => move.type === "steps" && move.repeats)),
  judge: ({ unstableSteps: [first] }) => first && `a step that was sent twice got ${first}`,
})
