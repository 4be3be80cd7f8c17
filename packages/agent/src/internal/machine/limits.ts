/** The counts that end a turn whose model would otherwise never stop. Each sets a verdict, and open calls finish first. */
import { isDeepStrictEqual } from "node:util"
import { isRejection, type Outcome } from "../builtins/Call.ts"
import { builtinRefused, callLimit, futileLoop, loop } from "../errors/own.ts"
import type { OpenCall, Settlement } from "./callTypes.ts"
import type { Draft } from "./draft.ts"

const MAX_REFUSALS = 12
/** The model is warned when this many equal calls are left. */
const WARNING_AHEAD = 5

/** Counts a refused request for a built-in tool. */
export const countRefusal = ({ turn }: Draft): void => {
  if (turn.refusals < MAX_REFUSALS) turn.refusals += 1
  else turn.verdict ??= builtinRefused(MAX_REFUSALS, turn.config.workspaceAllows !== undefined)
}

/** A person who says no is there to stop the turn, so that is not counted. */
export const isRefusal = (outcome: Outcome | undefined): boolean =>
  outcome !== undefined && isRejection(outcome) && !(outcome._tag === "Declined" && outcome.isByPerson)

/** Counts a new call, and says whether it may run. */
export const countCall = ({ turn }: Draft): boolean => {
  const { callsPerTurn } = turn.config.limits
  turn.futileInRow = 0
  if (++turn.callCount <= callsPerTurn) return true
  turn.verdict ??= callLimit(callsPerTurn)
  return false
}

/** What the model is told beside a result. */
export interface Note {
  readonly text: string
  /** What happens to a built-in tool's success that has no room for a note. */
  readonly ifNoRoom: "drop" | "fail-search" | "fail"
}

const warning = (count: number, limit: number): Note | undefined => {
  const first = Math.max(2, limit - WARNING_AHEAD)
  if (count < first) return undefined
  return {
    text: `You have asked for the same thing ${count} times in a row, with the same result. Do something else, or the turn will be stopped at ${limit}.`,
    ifNoRoom: count === first ? "fail" : "drop",
  }
}

/** Counts a call's result towards a loop, and gives the warning that is due. Calls that poll would be exempted here. */
export const countResult = (
  { turn }: Draft,
  { shape }: OpenCall,
  { content, isError }: Settlement,
): Note | undefined => {
  const { streak, config } = turn
  const { equalCalls } = config.limits
  const isSame = streak?.shape === shape && streak.isError === isError && isDeepStrictEqual(streak.content, content)
  const count = isSame ? streak.count + 1 : 1
  turn.streak = { shape, content, isError, count }
  if (count >= equalCalls) turn.verdict ??= loop(equalCalls)
  return warning(count, equalCalls)
}

/**
 * Counts a request that is answered without becoming a call, such as a repeat or one for an unknown tool. These have a
 * count of their own, so that a few of them take nothing from a small limit.
 */
export const countFutileRequest = ({ turn }: Draft): Note | undefined => {
  const { callsPerTurn, equalCalls } = turn.config.limits
  if (++turn.futileRequests > Math.max(callsPerTurn, MAX_REFUSALS)) turn.verdict ??= callLimit(callsPerTurn)
  const inRow = Math.max(equalCalls, MAX_REFUSALS)
  if (++turn.futileInRow >= inRow) turn.verdict ??= futileLoop(inRow)
  return warning(turn.futileInRow, inRow)
}
