/** Whether a failed attempt is followed by another, after how long, and with what change to the request. */
import type { AgentError } from "../../AgentError.ts"
import type { Remedy } from "../../AgentEvent.ts"
import { mayRefuseResume } from "../models/families.ts"
import type { RequestFacts } from "../request/facts.ts"
import type { RetryPlan, Turn } from "./types.ts"

const FIRST_BACKOFF_MS = 400
const MAX_BACKOFF_MS = 30_000
/** A caller would rather hear of a longer `Retry-After` than wait it out. */
const MAX_RETRY_AFTER_MS = 60_000

/** `request` is undefined if the attempt failed before it was sent. */
type Applies = (error: AgentError, request: RequestFacts | undefined, turn: Turn) => boolean | undefined

const is = (error: AgentError, tag: AgentError["reason"]["_tag"]): boolean => error.reason._tag === tag
const isBadRequest = (error: AgentError): boolean => is(error, "ServiceFailure") && error.code === "invalid_argument"

/** In the order in which they are tried. */
const remedies: ReadonlyArray<readonly [Remedy, Applies]> = [
  ["refresh-token", (error, request) => is(error, "Unauthenticated") && request?.canRenewToken],
  ["drop-checkpoint", (error) => is(error, "MissingBlob")],
  ["refresh-models", (error, request) => error.service?.kind === "MAX_MODE_REQUIRED" && request?.isMaxMode === false],
  [
    "listed-model-id",
    (error, request, turn) =>
      (is(error, "UnknownModel") || isBadRequest(error)) && request?.hasDerivedParameters && !turn.hasOutput,
  ],
  ["compact", (error, _, turn) => is(error, "ContextOverflow") && turn.config.canCompact],
  ["text-only-steps", (error, request) => isBadRequest(error) && request?.isThirdParty && request.hasRichSteps],
  ["continue-message", (error, request) => isBadRequest(error) && request?.isResume && mayRefuseResume(request.model)],
  [
    "new-conversation-id",
    (error, request, turn) => is(error, "AmbiguousExhaustion") && request?.hasWorked && !turn.hasOutput,
  ],
]

/** The plan for another attempt, or undefined if the failure is final. */
export const planRetry = (
  turn: Turn,
  error: AgentError,
  request: RequestFacts | undefined,
  now: number,
): RetryPlan | undefined => {
  const { retries, seed, deadlineAt } = turn.config
  if (turn.isMidText || turn.attempt > retries) return undefined
  const asked = error.retryAfterMs ?? 0
  if (asked > MAX_RETRY_AFTER_MS || (asked > 0 && now + asked >= deadlineAt)) return undefined
  const remedy = remedies.find(([name, applies]) => !turn.remedies.includes(name) && applies(error, request, turn))?.[0]
  // A service that says when to come back has named a passing fault, which no remedy would mend.
  if (remedy !== undefined && !error.isRetryable) return { error, remedy, delayMs: asked }
  if (!error.isRetryable) return undefined
  const backoff = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (turn.attempt - 1)) * (0.5 + seed / 2)
  return { error, remedy: undefined, delayMs: Math.ceil(Math.max(asked, backoff)) }
}
