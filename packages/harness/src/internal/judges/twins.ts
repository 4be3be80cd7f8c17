/** Rules that compare a case with its twin: the same case without one kind of move. */
import * as Schema from "effect/Schema"
import type { Trace, TurnTrace } from "../../Trace.ts"
import { isAbandoning, isHurried, isTrouble, type Move } from "../moves.ts"
import { brief, callsOf, eachTurn, has, type Judge, textOf } from "./Judge.ts"

/** Changes nothing, and keeps the other moves in the places that their texts are named after. */
const PLAIN = { type: "chunks", sizes: [] } as const

interface Comparison {
  readonly without: Move["type"]
  /** Whether a race, or the policy itself, lets the two runs differ. */
  readonly mayDiffer: (move: Move, trace: Trace) => boolean
  readonly view: (turn: TurnTrace) => string
  readonly what: string
}

const compare = ({ without, mayDiffer, view, what }: Comparison): Judge => {
  const isExercised = (trace: Trace): boolean =>
    trace.turns.some((turn) => turn.runs.length > 0 && has(turn, without)) &&
    !trace.turns.some(({ plan }) => plan.moves.some((move) => isAbandoning(move) || mayDiffer(move, trace)))
  return {
    isExercised,
    twin: ({ moves }, trace) =>
      isExercised(trace) ? { moves: moves.map((move) => (move.type === without ? PLAIN : move)) } : undefined,
    judge: (trace, twin) =>
      eachTurn({
        isExercised: () => true,
        judge: (turn, _, { length: index }) => {
          const other = twin.turns[index]
          if (other === undefined || turn.ending === "stopped" || view(turn) === view(other)) return undefined
          return `${what}: ${brief(view(turn))} against ${brief(view(other))}`
        },
      }).judge(trace, twin),
  }
}

export const sameEvents = compare({
  without: "chunks",
  // In real time every fault is a race. So is one that meets a request which the client's own answer sets off.
  mayDiffer: (move, { isDeterministic, turns }) =>
    isDeterministic && !turns.some((turn) => has(turn, "builtin", "question", "steer", "breakdown"))
      ? isHurried(move)
      : isTrouble(move),
  view: (turn) => `${turn.ending} ${textOf(turn)} after ${callsOf(turn).length} calls`,
  what: "the same bytes in other pieces gave other events",
})

const isEntry = Schema.is(Schema.Struct({ role: Schema.String, content: Schema.Array(Schema.Json) }))

export const sameHistory = compare({
  without: "restart",
  // To a resumed Run, an id from an earlier Run is a repeat.
  mayDiffer: (move) => isTrouble(move) || move.type === "reuse",
  // The history that the turn began with, part by part. Where a result stands depends on when its tool happened to end.
  view: (turn) => {
    const parts = (turn.runs[0]?.history ?? [])
      .filter(isEntry)
      .flatMap(({ role, content }) => content.map((part) => `${role} ${JSON.stringify(part)}`))
    const isResult = (part: string): boolean => part.startsWith("tool ")
    return [...parts.filter((part) => !isResult(part)), ...parts.filter(isResult).sort()].join()
  },
  what: "a restarted client sent another history",
})
