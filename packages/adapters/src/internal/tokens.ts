/** The service's totals include their parts, and hosts want the remainders too. */
import type { Usage } from "@caretwire/agent/AgentEvent"

export const uncachedInput = ({ inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 }: Usage): number | undefined =>
  inputTokens === undefined ? undefined : Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens)

export const outputTokens = ({
  outputTokens: total,
  reasoningTokens: reasoning,
}: Usage): { total: number; text: number | undefined; reasoning: number | undefined } => ({
  total,
  text: reasoning === undefined ? undefined : Math.max(0, total - reasoning),
  reasoning,
})

/** The size of the context, for which hosts have no field. It is not a billing total. */
export const contextOf = (usage: Usage): { contextTokens: number | null; contextLimit: number | null } => ({
  contextTokens: usage.contextTokens ?? null,
  contextLimit: usage.contextLimit ?? null,
})
