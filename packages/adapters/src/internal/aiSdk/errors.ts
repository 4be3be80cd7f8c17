/** An `AgentError` that the AI SDK takes for its own `APICallError` too. The SDK tests for marks, not for a class. */
import { AgentError } from "@caretwire/agent/AgentError"

const MARKS = { [Symbol.for("vercel.ai.error")]: true, [Symbol.for("vercel.ai.error.AI_APICallError")]: true }

/** The statuses on which the SDK's hosts act. */
const STATUS: Partial<Record<AgentError["reason"]["_tag"], number>> = {
  InvalidInput: 400,
  ContextOverflow: 400,
  Unauthenticated: 401,
  QuotaExceeded: 402,
  PlanRestricted: 403,
  PermissionDenied: 403,
  UnknownModel: 404,
  RateLimited: 429,
}

export const isRetryable = (error: unknown): boolean => error instanceof AgentError && error.isRetryable

/** Any other failure, such as the reason of an abort, stays as it is. */
export const asApiCallError = (error: unknown): unknown => {
  if (!(error instanceof AgentError)) return error
  const { reason, message, retryAfterMs } = error
  // opencode compacts on this code.
  const code = reason._tag === "ContextOverflow" ? "context_length_exceeded" : error.code
  return Object.assign(error, MARKS, {
    url: "",
    statusCode: STATUS[reason._tag],
    responseHeaders: retryAfterMs === undefined ? {} : { "retry-after-ms": String(retryAfterMs) },
    responseBody: JSON.stringify({ error: { code, message } }),
  })
}
