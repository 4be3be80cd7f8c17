/** An `AgentError` as an `AiError`. Some reasons have no description, so the message is in the metadata too. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as AiError from "effect/ai/AiError"
import * as Duration from "effect/Duration"
import { factsOf } from "@caretwire/agent/shared/HostErrors"

const toReason = (error: AgentError): AiError.AiErrorReason => {
  const metadata = { cursor: { ...factsOf(error), message: error.message } }
  const fields = { description: error.message, metadata }
  switch (error.reason._tag) {
    case "Unauthenticated":
      return new AiError.AuthenticationError({ ...fields, kind: "Unknown" })
    case "PlanRestricted":
    case "PermissionDenied":
      return new AiError.AuthenticationError({ ...fields, kind: "InsufficientPermissions" })
    case "QuotaExceeded":
      return new AiError.QuotaExhaustedError({ metadata })
    case "RateLimited": {
      const retryAfter = error.retryAfterMs === undefined ? undefined : Duration.millis(error.retryAfterMs)
      return new AiError.RateLimitError({ metadata, retryAfter })
    }
    case "ContentBlocked":
      return new AiError.ContentPolicyError(fields)
    case "InvalidInput":
    case "UnknownModel":
    case "ContextOverflow":
    case "OutdatedClient":
      return new AiError.InvalidRequestError(fields)
    case "Protocol":
    case "InvalidOutput":
      return new AiError.InvalidResponseError(fields)
    default:
      // These two differ in `isRetryable`, which callers' retry policies read.
      return error.isRetryable ? new AiError.InternalProviderError(fields) : new AiError.UnknownError(fields)
  }
}

export const toAiError =
  (method: string) =>
  (error: AgentError): AiError.AiError =>
    AiError.make({ module: "caretwire", method, reason: toReason(error) })
