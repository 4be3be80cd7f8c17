/** A repeat gets the remembered result, and any other call is run. */
import type { Trace, TurnTrace } from "../../Trace.ts"
import { changesProcess, handoverIn, isInterfering, isTrouble, mayLoseSaves } from "../moves.ts"
import { moveOf } from "../tags.ts"
import { executionIn, resultOf } from "../work.ts"
import { brief, callsOf, eachTurn, eachTurnWhere, type Judge, mayBeRefusedTooOften, outcome } from "./Judge.ts"
import { hasLostResult, type Judged, requestsOf } from "./repeatModel.ts"

export const timesIn = (tags: ReadonlyArray<string>, tag: string): number =>
  tags.filter((other) => other === tag).length

/** The first of these tags that is there more often than the service can have asked for a new call. */
export const doneTooOften = (tags: ReadonlyArray<string>, turn: TurnTrace, trace: Trace): string | undefined => {
  const asked = requestsOf(turn, trace).flatMap(({ tag, verdict }) => (verdict === "repeat" ? [] : [tag]))
  return tags.find((tag) => timesIn(tags, tag) > Math.max(1, timesIn(asked, tag)))
}

/** Which run of its tool the request was answered from. */
const executionOf = ({ answer }: Judged): string | undefined => answer && executionIn(answer.text)

export const toolOnce = eachTurn({
  // Any client runs a tool once for a call that comes once.
  isExercised: (turn, trace) =>
    requestsOf(turn, trace).some(
      ({ verdict, answer, tag }) => verdict === "repeat" && answer && turn.toolRuns.includes(tag),
    ),
  judge: (turn, trace) => {
    // A write that was refused as a conflict did nothing, and may be tried again. Those that were made have their own rule.
    const writes = requestsOf(turn, trace).filter(({ step }) => step.type === "edit" || step.type === "write")
    const others = turn.toolRuns.filter((one) => !writes.some(({ tag }) => tag === one))
    const tag = doneTooOften(others, turn, trace)
    if (tag !== undefined) return `the tool ran twice for the call ${tag}`
    // A call is saved only before it runs, so a kill or a failing store may leave no trace of one that was reported.
    if (handoverIn(turn.plan.moves)?.how === "killed" || mayLoseSaves(turn.plan.moves)) return undefined
    const id = callsOf(turn).find((one, index, ids) => ids.indexOf(one) < index)
    return id !== undefined && `the call ${brief(id)} was reported twice`
  },
})

/** The new calls that look like an earlier one must each be answered from a run of their own. */
const runsAfresh = (hasId: boolean): Judge => {
  const lookalikes = (turn: TurnTrace, trace: Trace): Array<readonly [Judged, ReadonlyArray<Judged>]> =>
    requestsOf(turn, trace).flatMap((request, index, all) => {
      const { verdict, wireId, tag } = request
      if (verdict !== "new" || (wireId !== "") !== hasId || executionOf(request) === undefined) return []
      const earlier = all.slice(0, index).filter((other) => other.wireId === wireId)
      return earlier.length > 0 && moveOf(turn.plan, tag)?.type !== "loop" ? [[request, earlier] as const] : []
    })
  return eachTurnWhere(
    (turn, trace) => lookalikes(turn, trace).length > 0,
    (turn, trace) => {
      const [stale] =
        lookalikes(turn, trace).find(([request, earlier]) =>
          earlier.some((other) => executionOf(other) === executionOf(request)),
        ) ?? []
      return (
        stale && `the new call ${brief(stale.id)} did not run, and was answered with ${brief(stale.answer?.text ?? "")}`
      )
    },
  )
}

export const reusedIdRuns = runsAfresh(true)
export const missingIdRuns = runsAfresh(false)

const answeredRepeats = (turn: TurnTrace, trace: Trace): Array<Judged> =>
  requestsOf(turn, trace).filter(
    (request) =>
      request.verdict === "repeat" &&
      request.answer &&
      request.equals.every(executionOf) &&
      !hasLostResult(turn, request),
  )

export const repeatsRemember = eachTurnWhere(
  (turn, trace) => answeredRepeats(turn, trace).length > 0,
  (turn, trace) => {
    for (const request of answeredRepeats(turn, trace)) {
      const { id, step, run, answer } = request
      const first = request.equals.find((other) => executionOf(other) === executionOf(request))
      const text = answer?.text ?? ""
      if (first?.answer === undefined || (step.type === "read" && text !== first.answer.text))
        return `the repeat of ${brief(id)} was answered with ${brief(text)}, which is not the remembered result`
      const { at } = first.answer
      const edit = requestsOf(turn, trace).find(
        (other) =>
          other.step.type === "edit" &&
          other.verdict === "new" &&
          other.answer?.isError === false &&
          other.at > at &&
          other.run < run,
      )
      const isBare = first.verdict === "new" && text === first.answer.text
      if (edit !== undefined && isBare && (step.type === "call" || step.type === "shell"))
        return `the repeat of ${brief(id)} did not say that its result is older than the edit ${edit.tag}`
    }
    return undefined
  },
)

const LOOP_LIMIT = 25

export const loopsEnd = eachTurnWhere(
  (turn, { isStepwise }) => {
    const [{ moves }, { runs }] = [turn.plan, turn]
    const [loop, ...others] = moves.filter((move) => isTrouble(move) || isInterfering(move) || move.type === "retries")
    // A new process counts afresh.
    const isAlone = others.length === 0 && !changesProcess(moves) && !mayBeRefusedTooOften(turn)
    return (
      !isStepwise &&
      loop?.type === "loop" &&
      isAlone &&
      runs.some(({ calls }) => calls.some(({ id }) => id.includes("-loop")))
    )
  },
  (turn, trace) => {
    const rounds = requestsOf(turn, trace).filter(({ id }) => id.includes("-loop"))
    const { tag = "" } = rounds[0] ?? {}
    const times = timesIn(turn.toolRuns, tag)
    if (times > LOOP_LIMIT) return `an equal call with an equal result was run ${times} times in a row`
    if (turn.ending === "finish") return undefined
    if (times < LOOP_LIMIT) return `after only ${times} equal calls, the turn ended in ${outcome(turn)}`
    return (
      rounds.every(({ answer }) => !answer || answer.text === resultOf(tag)) &&
      "a loop was ended with no warning to the model"
    )
  },
)
