/** Decides how much of the captured service's awkwardness a reply gets. It adds nothing that the reply states itself. */
import type { Reply, Scenario, Step } from "../Scenario.ts"

export interface Style {
  readonly isPlain: boolean
  readonly sendsTokenDeltas: boolean
  readonly writesBlobs: boolean
  readonly callCount: NonNullable<Reply["callCount"]>
  /** `"captured"` is the default spacing, which takes time only on the real clock. */
  readonly callGap: number | "captured"
  readonly hasLongIds: boolean
}

const BREAKS = new Set<Step["type"]>([
  "close",
  "error",
  "truncate",
  "reset",
  "drop",
  "stall",
  "goaway",
  "frame",
  "bytes",
])

const statesTokens = (step: Step): boolean =>
  step.type === "tokens" || (step.type === "end-turn" && step.outputTokens !== undefined)

export const styleOf = (scenario: Scenario, reply: Reply): Style => {
  const { steps } = reply
  // A cut counts bytes, so added frames would move it.
  const isPlain = reply.isPlain ?? (reply.isBare === true || reply.cut !== undefined || scenario.isPlain === true)
  // A client takes the token deltas of a broken Run as its bill, so they would change the totals that a scenario gives.
  const mayAddTokens = (reply.isPlain ?? scenario.isPlain) === false || !steps.some(({ type }) => BREAKS.has(type))
  const statesTiming = steps.some(({ type }) => type === "delay" || type === "withdraw")
  return {
    isPlain,
    sendsTokenDeltas: !isPlain && mayAddTokens && !steps.some(statesTokens),
    writesBlobs: !isPlain && !steps.some(({ type }) => type === "blob"),
    callCount: reply.callCount ?? scenario.callCount ?? (isPlain ? "absent" : "late"),
    callGap: reply.callGapMs ?? scenario.callGapMs ?? (isPlain || statesTiming ? 0 : "captured"),
    hasLongIds: reply.hasLongIds ?? scenario.hasLongIds ?? false,
  }
}
