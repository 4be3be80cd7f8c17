/** Whether a failed attempt is followed by another, and after how long. */
import type { AgentError } from "../../AgentError.ts"
import { emptyResume } from "../errors/own.ts"
import type { RequestFacts } from "../errors/facts.ts"
import { firstUntried, remedies } from "./remedies.ts"
import type { OpenRun, RetryPlan, TurnState } from "./types.ts"

const FIRST_BACKOFF_MS = 400
const MAX_BACKOFF_MS = 30_000
/** A caller would rather hear of a longer `Retry-After` than wait it out. */
const MAX_RETRY_AFTER_MS = 60_000

/** The plan for another attempt, or undefined if the failure is final. */
export const planRetry = (
  turn: TurnState,
  error: AgentError,
  request: RequestFacts | undefined,
  now: number,
): RetryPlan | undefined => {
  const { deadlineAt } = turn
  const { retries, seed } = turn.config
  const asked = error.retryAfterMs ?? 0
  if (turn.isMidText || asked > MAX_RETRY_AFTER_MS || (asked > 0 && now + asked >= deadlineAt)) return undefined
  const hasBudget = turn.retries < retries
  // A temporary error needs time, and no remedy would mend it.
  if (error.isRetryable) {
    const backoff = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** turn.retries) * (0.5 + seed / 2)
    const delayMs = Math.ceil(Math.max(asked, backoff))
    return hasBudget ? { error, remedy: undefined, delayMs, isFree: false } : undefined
  }
  const remedy = firstUntried(turn, ({ applies, isFree }) => (hasBudget || isFree) && applies(error, request, turn))
  return remedy && { error, remedy, delayMs: asked, isFree: remedies[remedy].isFree ?? false }
}

/** The plan for another attempt after a Run that ended well, or undefined if the turn is finished. */
export const planAfterEnd = (turn: TurnState, run: OpenRun, now: number): RetryPlan | undefined => {
  if (now >= turn.deadlineAt) return undefined
  const remedy = firstUntried(turn, ({ appliesAfterEnd }) => appliesAfterEnd?.(run))
  return remedy && { error: emptyResume(), remedy, delayMs: 0, isFree: true }
}
