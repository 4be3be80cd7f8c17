/** The counts that end a turn whose model would otherwise never stop. Each sets a verdict, and open calls finish first. */
import { builtinRefused, callLimit } from "../errors.ts"
import type { Draft } from "./draft.ts"

const MAX_REFUSALS = 12

/** Counts a refused request for a built-in tool. */
export const countRefusal = ({ turn }: Draft): void => {
  if (turn.refusals < MAX_REFUSALS) turn.refusals += 1
  else turn.verdict ??= builtinRefused(MAX_REFUSALS, turn.config.workspaceAllows !== undefined)
}

/** Counts a new call, and says whether it may run. */
export const countCall = ({ turn }: Draft): boolean => {
  const { callsPerTurn } = turn.config.limits
  if (++turn.callCount <= callsPerTurn) return true
  turn.verdict ??= callLimit(callsPerTurn)
  return false
}

/**
 * Counts a request that is answered without becoming a call, such as a repeat or one for an unknown tool. These have a
 * count of their own, so that a few of them take nothing from a small limit.
 */
export const countFutileRequest = ({ turn }: Draft): void => {
  const { callsPerTurn } = turn.config.limits
  if (++turn.futileRequests > Math.max(callsPerTurn, MAX_REFUSALS)) turn.verdict ??= callLimit(callsPerTurn)
}
