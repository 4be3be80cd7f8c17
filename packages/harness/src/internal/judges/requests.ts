/** How a client must answer the service's requests and calls. */
import { isDeepStrictEqual } from "node:util"
import * as Predicate from "effect/Predicate"
import type { Trace, TurnTrace } from "../../Trace.ts"
import { changesProcess, isAbandoning, isInterfering, isTrouble, readsEmptyFile } from "../moves.ts"
import { NOTES } from "../notes.ts"
import { moveOf, tagIn } from "../tags.ts"
import { resultOf, TOOL, wholeResultOf } from "../work.ts"
import { brief, callsOf, contrast, eachTurn, eachTurnWhere, type Finding } from "./Judge.ts"
import { hasLostResult, type Judged, requestsOf } from "./repeatModel.ts"

export const answeredOnce = eachTurn({
  isExercised: () => true,
  judge: ({ runs, childRuns = [], plan }, { isStepwise }) => {
    const [violation] = [...runs, ...childRuns].flatMap((run) => run.violations)
    if (violation !== undefined) return violation
    // Only a Run that stopped short of its end can have been left waiting. A kill or a suspension does leave it so.
    const kept = changesProcess(plan.moves) ? runs.slice(-1) : runs
    const [open] = kept.flatMap((run) => (run.hasEndedTurn ? [] : run.unanswered))
    return !isStepwise && !plan.moves.some(isTrouble) && open !== undefined && `${open} was never answered`
  },
})

/** The answers that must be a text of ours. A host that runs the tools itself has no workspace. */
const resultsOf = (turn: TurnTrace, trace: Trace): Array<Judged> =>
  requestsOf(turn, trace).filter((request) => {
    const { tag, step, answer, equals } = request
    if (hasLostResult(turn, request)) return false
    // A call that was running when its process ended has only the news of that for a result.
    if (answer === undefined || (changesProcess(turn.plan.moves) && equals.some((other) => !other.answer))) return false
    const type = moveOf(turn.plan, tag)?.type
    if (type === "task" || type === "background") return false
    if (step.type === "call") return true
    if (step.type === "read-resource") return !trace.isStepwise && step.saveTo === undefined
    return (
      !trace.isStepwise &&
      (step.type === "read" ? step.path !== NOTES : ["glob", "shell", "question"].includes(step.type))
    )
  })

const changedArguments = (turn: TurnTrace, trace: Trace): Finding => {
  const sent = requestsOf(turn, trace).flatMap(({ step }) =>
    step.type === "call" && step.name === TOOL ? [step.args] : [],
  )
  for (const args of turn.toolArgs ?? []) {
    const meant = sent.filter((other) => tagIn(JSON.stringify(other)) === tagIn(JSON.stringify(args) ?? ""))
    if (meant.length > 0 && !meant.some((other) => isDeepStrictEqual(other, args)))
      return `the tool got the arguments ${contrast(JSON.stringify(args), JSON.stringify(meant[0]))}`
  }
  return undefined
}

/** A model that is not told of the arguments cannot give them. A client may add to the description and the schema. */
const changedOffer = ({ runs, offer }: TurnTrace): Finding => {
  const seen = runs.flatMap(({ tools }) => tools).find(({ name }) => name.endsWith(TOOL))
  if (seen === undefined || offer === undefined) return undefined
  const { description, parameters } = seen
  if (!description.includes(offer.description))
    return `the tool was offered with the description ${contrast(description, offer.description)}`
  const isKept = (key: string): boolean =>
    Predicate.hasProperty(parameters, key) && isDeepStrictEqual(parameters[key], offer.parameters[key])
  const lost = ["properties", "required"].find((key) => !isKept(key))
  return lost && `the tool was offered with a schema that lacks or changes its ${brief(lost)}`
}

/** A client may add words of its own around a result. */
const changedResult = ({ plan }: TurnTrace, { id, tag, step, answer }: Judged): Finding => {
  const text = answer?.text ?? ""
  if (readsEmptyFile(moveOf(plan, tag))) return answer?.isError && `the read ${brief(id)} of an empty file failed`
  if (!text.includes(resultOf(tag))) return `the call ${brief(id)} was answered with ${brief(text)}`
  if (step.type !== "call" || step.name !== TOOL) return undefined
  const [fails, whole] = [step.args?.["fails"], wholeResultOf(step.args, text)]
  if (!text.includes(whole)) return `the call ${brief(id)} was answered with ${contrast(text, whole)}`
  return (
    answer?.isError !== fails && `the ${fails ? "failure" : "success"} of the call ${brief(id)} was not sent as one`
  )
}

export const resultsArrive = eachTurnWhere(
  (turn, trace) =>
    !turn.plan.moves.some((move) => isAbandoning(move) || isInterfering(move)) && resultsOf(turn, trace).length > 0,
  (turn, trace) =>
    changedOffer(turn) ||
    changedArguments(turn, trace) ||
    resultsOf(turn, trace)
      .map((request) => changedResult(turn, request))
      .find(Boolean),
)

export const stableSteps = eachTurn({
  isExercised: (turn, { turns }) =>
    callsOf(turn).length > 0 &&
    turns.some(({ plan }) => plan.moves.some((move) => move.type === "steps" && move.repeats)),
  judge: ({ unstableSteps: [first] }) => first && `a step that was sent twice got ${first}`,
})
