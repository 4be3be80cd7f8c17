/** The shape of a property's rule, and what the rules share. */
import type { RunLog } from "@caretwire/simulator/RunLog"
import type { Case } from "../../Case.ts"
import type { Trace, TurnTrace } from "../../Trace.ts"
import { isTokenExpiry, type Move } from "../moves.ts"

/** What is wrong, if anything. */
export type Finding = string | false | undefined

export interface Judge {
  readonly twin?: (testCase: Case, trace: Trace) => Case | undefined
  readonly judge: (trace: Trace, twin: Trace) => Finding
  readonly isExercised: (trace: Trace) => boolean
}

export type OfTurn<A> = (turn: TurnTrace, trace: Trace, earlier: ReadonlyArray<TurnTrace>) => A

export interface TurnRule {
  /** Whether the turn put the rule to the test. One in which no Run reached the service never does. */
  readonly isExercised: OfTurn<boolean>
  readonly judge: OfTurn<Finding>
}

export const eachTurn = ({ isExercised, judge }: TurnRule): Judge => ({
  isExercised: (trace) =>
    trace.turns.some((turn, index) => turn.runs.length > 0 && isExercised(turn, trace, trace.turns.slice(0, index))),
  judge: (trace) => {
    for (const [index, turn] of trace.turns.entries()) {
      const finding = judge(turn, trace, trace.turns.slice(0, index))
      if (finding) return `In turn ${index + 1}, ${finding}.`
    }
    return undefined
  },
})

/** For a rule that says nothing about the turns that do not exercise it. */
export const eachTurnWhere = (isExercised: OfTurn<boolean>, judge: OfTurn<Finding>): Judge =>
  eachTurn({ isExercised, judge: (...context) => isExercised(...context) && judge(...context) })

const CONTEXT_LENGTH = 30

export const brief = (text: string): string => JSON.stringify(text.replace(/(.)\1{9,}/g, "$1…").slice(0, 200))

/** Both texts from just before their first difference, with what cannot be seen spelt out. */
export const contrast = (got: string, wanted: string): string => {
  let same = 0
  while (same < got.length && got[same] === wanted[same]) same++
  const from = Math.max(0, same - CONTEXT_LENGTH)
  const show = (text: string): string =>
    brief((from > 0 ? "…" : "") + text.slice(from, same + CONTEXT_LENGTH)).replace(
      /[^ -~…]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    )
  return `${show(got)} in place of ${show(wanted)}`
}

export const textOf = ({ events }: TurnTrace, type = "text"): string =>
  events.map((event) => (event.type === type ? event.text : "")).join("")

export const callsOf = ({ events }: TurnTrace): Array<string> =>
  events.flatMap(({ type, id = "" }) => (type === "tool-call" ? [id] : []))

export const outcome = ({ ending, detail }: TurnTrace): string => {
  const [reason] = detail.split("\n", 1)
  return `${ending === "stopped" ? "a wait" : ending}${reason ? ` (${brief(reason)})` : ""}`
}

export const has = ({ plan }: TurnTrace, ...types: Array<Move["type"]>): boolean =>
  plan.moves.some(({ type }) => types.includes(type))

export const hasPlayed = ({ runs }: TurnTrace, ...steps: Array<string>): boolean =>
  runs.some(({ played }) => played.some((step) => steps.includes(step)))

export const hasReachedModel = ({ played }: RunLog): boolean => played.some((step) => step !== "http")

const REFUSALS: Partial<Record<Move["type"], number>> = {
  exec: 1,
  builtin: 1,
  again: 1,
  background: 2,
  plan: 1,
  "switch-mode": 1,
  task: 1,
  resource: 1,
}

/** A client may give up on a model after 12 refusals, and a resumed Run asks for each again. */
export const mayBeRefusedTooOften = ({ plan }: TurnTrace): boolean =>
  plan.moves.reduce((sum, { type }) => sum + (REFUSALS[type] ?? 0), 0) > 6

/** A token that expired in an earlier turn may still be the client's, and is then one more fault of this one. */
export const mayHoldDeadToken = (earlier: ReadonlyArray<TurnTrace>): boolean =>
  earlier.some(({ plan }) => plan.moves.some(isTokenExpiry))
