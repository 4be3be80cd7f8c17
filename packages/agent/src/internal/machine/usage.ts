import type { Mutable } from "effect/Types"
import type { Usage } from "../../AgentEvent.ts"
import type { Draft } from "./draft.ts"
import type { TurnState } from "./types.ts"

const billedCounts = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens"] as const

/** The counts so far. A Run that broke never reports its own, so its estimate stands. */
export const usageOf = ({ billed, contextSize, estimate, spent }: TurnState): Usage => {
  const usage: Mutable<Usage> = { ...spent }
  usage.outputTokens += Number(billed?.outputTokens ?? estimate)
  for (const name of billedCounts)
    if (billed?.[name] !== undefined) usage[name] = (spent[name] ?? 0) + Number(billed[name])
  if (contextSize !== undefined) usage.contextTokens = contextSize.usedTokens
  if (contextSize?.maxTokens) usage.contextLimit = contextSize.maxTokens
  return usage
}

/** Adds the billed counts, or with `-1` takes them away. The size of the context is that of `usage`. */
export const addUsage = (usage: Usage, more: Usage, sign: 1 | -1 = 1): Usage => {
  const sum: Mutable<Usage> = { ...usage, outputTokens: usage.outputTokens + sign * more.outputTokens }
  for (const name of billedCounts) if (more[name] !== undefined) sum[name] = (usage[name] ?? 0) + sign * more[name]
  return sum
}

export const reportUsage = ({ turn, events }: Draft): void => {
  turn.reportedEstimate = turn.estimate
  events.push({ type: "usage", usage: usageOf(turn) })
}

/** Adds an attempt's counts to the turn's, before the next one begins. */
export const carryUsageOver = ({ turn }: Draft): void => {
  turn.spent = usageOf(turn)
  turn.reportedEstimate -= turn.estimate
  turn.estimate = 0
  turn.billed = undefined
}
