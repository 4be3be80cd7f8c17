/** Counts a turn's tokens, reports them as they grow, and says when they have passed its budget. */
import type { Mutable } from "effect/Types"
import type { AgentError } from "../../AgentError.ts"
import type { Usage } from "../../AgentEvent.ts"
import { tokenLimit } from "../errors/own.ts"
import type { Draft } from "./draft.ts"
import type { Budget, TurnState } from "./types.ts"

const billedCounts = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens"] as const
const summedCounts = [...billedCounts, "estimatedInputTokens"] as const

const CHARACTERS_PER_TOKEN = 4
/** A third of all frames are counts, so an event for each would be a third of all events. */
const TOKENS_PER_REPORT = 100

export const NOTHING_SPENT: Usage = { outputTokens: 0 }

/** A Run that broke never reports its own counts, so its estimates stand. */
const outputOf = ({ spent, billed, estimate, written }: TurnState): number =>
  spent.outputTokens + Number(billed?.outputTokens ?? Math.max(estimate, Math.ceil(written / CHARACTERS_PER_TOKEN)))

/** The counts so far. */
export const usageOf = (turn: TurnState): Usage => {
  const { billed, contextSize, reread, spent } = turn
  const usage: Mutable<Usage> = { ...spent, outputTokens: outputOf(turn) }
  for (const name of billedCounts)
    if (billed?.[name] !== undefined) usage[name] = (spent[name] ?? 0) + Number(billed[name])
  if (billed?.inputTokens === undefined && reread > 0)
    usage.estimatedInputTokens = (spent.estimatedInputTokens ?? 0) + reread
  if (contextSize !== undefined) usage.contextTokens = contextSize.usedTokens
  if (contextSize?.maxTokens) usage.contextLimit = contextSize.maxTokens
  return usage
}

/** Adds the counts, or with `-1` takes them away. The size of the context is that of `usage`. */
export const addUsage = (usage: Usage, more: Usage, sign: 1 | -1 = 1): Usage => {
  const sum: Mutable<Usage> = { ...usage, outputTokens: usage.outputTokens + sign * more.outputTokens }
  for (const name of summedCounts) if (more[name] !== undefined) sum[name] = (usage[name] ?? 0) + sign * more[name]
  return sum
}

/** The counts without those that the turn began with. */
export const newUsageOf = (turn: TurnState): Usage => addUsage(usageOf(turn), turn.config.spent, -1)

export const reportUsage = ({ turn, events }: Draft): void => {
  turn.reportedOutput = outputOf(turn)
  events.push({ type: "usage", usage: usageOf(turn) })
}

/** Reports the counts if the output has changed by `least` tokens since the last report. */
export const reportGrowth = (draft: Draft, least: number = TOKENS_PER_REPORT): void => {
  if (Math.abs(outputOf(draft.turn) - draft.turn.reportedOutput) >= least) reportUsage(draft)
}

/** Adds an attempt's counts to the turn's, before the next one begins. */
export const carryUsageOver = ({ turn }: Draft): void => {
  turn.spent = usageOf(turn)
  turn.estimate = turn.written = turn.reread = 0
  turn.billed = undefined
}

/** What a budget counts. The cache counts are part of the input, and reasoning is part of the output. */
export const tokensIn = ({ outputTokens, inputTokens = 0, estimatedInputTokens = 0 }: Usage): number =>
  outputTokens + inputTokens + estimatedInputTokens

/** What the turn's own limit leaves, if it has one. */
export const ownBudget = (turn: TurnState): Budget | undefined => {
  const limit = turn.config.limits.tokens
  return limit === Infinity ? undefined : { limit, left: limit - tokensIn(usageOf(turn)) }
}

export const tighter = (one: Budget | undefined, other: Budget | undefined): Budget | undefined =>
  one === undefined || (other !== undefined && other.left < one.left) ? other : one

/** Holds a turn to what the turns above it have left now. */
export const boundBy = ({ turn }: Draft, above: Budget | undefined): void => {
  const budget = above && tighter(above, ownBudget(turn))
  if (budget) turn.budget = { limit: budget.limit, endsAt: tokensIn(usageOf(turn)) + budget.left }
}

/** If the budget is spent, gives the turn its verdict and returns it. */
export const checkBudget = ({ turn }: Draft): AgentError | undefined =>
  turn.budget === undefined || tokensIn(usageOf(turn)) <= turn.budget.endsAt
    ? undefined
    : (turn.verdict ??= tokenLimit(turn.budget.limit))
