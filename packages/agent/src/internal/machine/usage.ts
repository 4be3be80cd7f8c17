import type { Mutable } from "effect/Types"
import type { Usage } from "../../AgentEvent.ts"
import type { Draft } from "./draft.ts"
import type { Turn } from "./types.ts"

const billedCounts = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens"] as const

/** The counts so far. A run that broke never reports its own, so its estimate stands. */
export const usageOf = ({ billed, contextSize, estimate, earlierEstimate }: Turn): Usage => {
  const usage: Mutable<Usage> = {
    outputTokens: billed?.outputTokens === undefined ? estimate : earlierEstimate + Number(billed.outputTokens),
  }
  for (const name of billedCounts) if (billed?.[name] !== undefined) usage[name] = Number(billed[name])
  if (contextSize !== undefined) usage.contextTokens = contextSize.usedTokens
  if (contextSize?.maxTokens) usage.contextLimit = contextSize.maxTokens
  return usage
}

export const reportUsage = ({ turn, events }: Draft): void => {
  turn.reportedEstimate = turn.estimate
  events.push({ type: "usage", usage: usageOf(turn) })
}
