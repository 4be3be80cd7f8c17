/** pi reads a message's usage as the size of its context too, and compacts on it. */
import type { Usage } from "@caretwire/agent/AgentEvent"
import type * as Pi from "@earendil-works/pi-ai"
import { uncachedInput } from "../tokens.ts"

/** The service gives no prices. */
export const NO_COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } as const

export const toUsage = (usage: Usage, contextWindow: number): Pi.Usage => {
  const { inputTokens = 0, outputTokens: output, contextTokens, reasoningTokens } = usage
  // Billed input sums every model call of the turn. Past the window, pi would take it for an overflow.
  const input =
    inputTokens > contextWindow
      ? { input: Math.min(contextTokens ?? 0, contextWindow), cacheRead: 0, cacheWrite: 0 }
      : {
          input: uncachedInput(usage) ?? 0,
          cacheRead: usage.cacheReadTokens ?? 0,
          cacheWrite: usage.cacheWriteTokens ?? 0,
        }
  return {
    ...input,
    output,
    ...(reasoningTokens !== undefined && { reasoning: reasoningTokens }),
    totalTokens: contextTokens ?? input.input + input.cacheRead + input.cacheWrite + output,
    cost: { ...NO_COST, total: 0 },
  }
}
