/** A step's token counts as hosts want them. */
import type { Usage } from "../AgentEvent.ts"
import type { Finish } from "../Steps.ts"

/** The size of the context. The three parts add up to the total, so that no host counts a cached token twice. */
export interface InputTokens {
  readonly total: number
  readonly uncached: number
  readonly cacheRead: number
  readonly cacheWrite: number
}

/** The service's cache counts cover every model call of a turn, so the context gets them in proportion. */
export const inputTokens = ({ usage, promptTokens: total }: Pick<Finish, "usage" | "promptTokens">): InputTokens => {
  const share = usage.inputTokens ? Math.min(1, total / usage.inputTokens) : 1
  const cacheRead = Math.min(total, Math.round((usage.cacheReadTokens ?? 0) * share))
  const cacheWrite = Math.min(total - cacheRead, Math.round((usage.cacheWriteTokens ?? 0) * share))
  return { total, uncached: total - cacheRead - cacheWrite, cacheRead, cacheWrite }
}

export const outputTokens = ({
  outputTokens: total,
  reasoningTokens: reasoning,
}: Usage): { total: number; text: number | undefined; reasoning: number | undefined } => ({
  total,
  text: reasoning === undefined ? undefined : Math.max(0, total - reasoning),
  reasoning,
})

/** An alias, because an interface would not count as JSON in the hosts' types. */
export type UsageFacts = {
  readonly contextTokens: number | null
  readonly contextLimit: number | null
  /** The step's share of what the service bills. */
  readonly billed: { readonly [Name in keyof Usage]: number }
}

/** The service's own figures, for which hosts have no field. */
export const usageFacts = ({ contextTokens, contextLimit, ...billed }: Usage): UsageFacts => ({
  contextTokens: contextTokens ?? null,
  contextLimit: contextLimit ?? null,
  billed,
})
