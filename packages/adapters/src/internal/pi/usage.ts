/** pi reads a message's usage as the size of its context, and compacts on it. */
import { inputTokens } from "@caretwire/agent/shared/HostUsage"
import type * as Steps from "@caretwire/agent/Steps"
import type * as Pi from "@earendil-works/pi-ai"

/** The service gives no prices. */
export const NO_COST = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } as const

export const toUsage = (end: Pick<Steps.Finish, "usage" | "promptTokens">): Pi.Usage => {
  const { total, uncached: input, cacheRead, cacheWrite } = inputTokens(end)
  const { outputTokens: output, reasoningTokens, contextTokens } = end.usage
  return {
    input,
    cacheRead,
    cacheWrite,
    output,
    ...(reasoningTokens !== undefined && { reasoning: reasoningTokens }),
    // The service's own figure already includes the output.
    totalTokens: total === contextTokens ? total : total + output,
    cost: { ...NO_COST, total: 0 },
  }
}
