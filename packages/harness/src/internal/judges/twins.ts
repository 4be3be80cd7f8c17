/** Rules that compare a case with its twin: the same case without one kind of move. */
import * as Schema from "effect/Schema"
import type { Case } from "../../Case.ts"
import type { Trace, TurnTrace } from "../../Trace.ts"
import { blursIds, isAbandoning, isAboutMode, isHurried, isTrouble, type Move, OTHER_CALLS } from "../moves.ts"
import { brief, callsOf, eachTurn, has, type Judge, mayBeRefusedTooOften, textOf } from "./Judge.ts"

/** Changes nothing, and keeps the other moves in the places that their texts are named after. */
const PLAIN = { type: "chunks", sizes: [] } as const

/** The same case without these kinds of move. */
export const twinWithout = ({ moves }: Case, types: ReadonlyArray<Move["type"]>): Case => ({
  moves: moves.map((move) => (types.includes(move.type) ? PLAIN : move)),
})

/** How much of what two views share is shown ahead of their first difference. */
const SHARED_LENGTH = 80

interface Comparison {
  readonly without: ReadonlyArray<Move["type"]>
  /** Whether a race, or the policy itself, lets the two runs differ. */
  readonly mayDiffer: (move: Move, trace: Trace) => boolean
  readonly view: (turn: TurnTrace, trace: Trace) => string
  readonly what: string
}

const compare = ({ without, mayDiffer, view, what }: Comparison): Judge => {
  // Which save a kill meets depends on every race. It has a twin of its own.
  const isSteady = (trace: Trace): boolean =>
    !trace.turns.some(({ plan }) =>
      plan.moves.some((move) => isAbandoning(move) || move.type === "kill" || mayDiffer(move, trace)),
    )
  const isExercised = (trace: Trace): boolean =>
    trace.turns.some((turn) => turn.runs.length > 0 && has(turn, ...without)) && isSteady(trace)
  return {
    isExercised,
    twin: (testCase, trace) => (isExercised(trace) ? twinWithout(testCase, without) : undefined),
    judge: (trace, twin) =>
      isSteady(twin) &&
      eachTurn({
        isExercised: () => true,
        judge: (turn, _, { length: index }) => {
          const other = twin.turns[index]
          if (other === undefined || turn.ending === "stopped" || view(turn, trace) === view(other, trace))
            return undefined
          const [ours, theirs] = [view(turn, trace), view(other, trace)]
          let from = 0
          while (ours[from + SHARED_LENGTH] !== undefined && ours.startsWith(theirs.slice(0, from + SHARED_LENGTH)))
            from++
          return `${what}: ${brief(ours.slice(from))} against ${brief(theirs.slice(from))}`
        },
      }).judge(trace, twin),
  }
}

export const sameEvents = compare({
  without: ["chunks"],
  // In real time every fault is a race. So is one that meets a request which the client's own answer sets off.
  mayDiffer: (move, { isDeterministic, turns }) =>
    isDeterministic && !turns.some((turn) => has(turn, ...OTHER_CALLS, "todos", "steer", "breakdown"))
      ? isHurried(move)
      : isTrouble(move),
  view: (turn) => `${turn.ending} ${textOf(turn)} after ${callsOf(turn).length} calls`,
  what: "the same bytes in other pieces gave other events",
})

const isEntry = Schema.is(Schema.Struct({ role: Schema.String, content: Schema.Array(Schema.Json) }))

/** The history that the turn began with, part by part. Where a result stands depends on when its tool happened to end. */
const openingHistory = (turn: TurnTrace): Array<string> => {
  const parts = (turn.runs[0]?.history ?? [])
    .filter(isEntry)
    .flatMap(({ role, content }) => content.map((part) => `${role} ${JSON.stringify(part)}`))
  const isResult = (part: string): boolean => part.startsWith("tool ")
  // The id that a client makes up for a call with none may be random.
  return [...parts.filter((part) => !isResult(part)), ...parts.filter(isResult).map(withoutId).sort()].map(withoutId)
}

const withoutId = (part: string): string => part.replace(/"toolCallId":"call_[\da-f]{8,}\w*"/, "")

const CLEAN_BREAKS = ["unavailable", "reset", "drop"]

/** A process that lives on lets its tools finish after a break, and one that ends cannot. */
const breaksAtRest = (turn: TurnTrace): boolean =>
  turn.runs.length <= 4 &&
  !mayBeRefusedTooOften(turn) &&
  !has(turn, "retries") &&
  // A client does not try again once the model has ended its turn, so there is nothing to compare a resume with.
  !turn.runs.some(({ played }) => played.includes("end-turn") && played.includes("error")) &&
  turn.runs.every(({ calls }) => calls.every(({ answer }) => answer !== undefined))

export const sameWarmAndCold = compare({
  without: ["restart", "handover"],
  mayDiffer: (move, { isStepwise, isDeterministic, turns }) => {
    // The ids of commands and subagents are random, and a new process begins in the mode that its options give.
    if (move.type === "background" || move.type === "task" || isAboutMode(move)) return true
    // A host's history keeps neither the service's ids nor its batches.
    if (isStepwise) return isTrouble(move) || blursIds(move)
    const isClean = move.type === "fault" && CLEAN_BREAKS.includes(move.kind)
    return isTrouble(move) && !(isClean && isDeterministic && turns.every(breaksAtRest))
  },
  view: (turn, { isStepwise, isDeterministic }) => {
    const answers = turn.runs.flatMap(({ calls }) => calls.map(({ id, answer }) => `${id} ${answer?.text}`))
    const work = isStepwise || !isDeterministic ? [] : [turn.ending, ...answers, ...(turn.files?.values() ?? [])]
    return [...openingHistory(turn), ...work].join()
  },
  what: "in a new process, the history, the results or the files were different",
})
