/** Every failure of the gateway, before a protocol gives it its own shape. */
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Effect from "effect/Effect"

export interface Refusal {
  readonly status: number
  /** OpenAI's own code where it has one, since its clients act on those. */
  readonly code: string
  readonly message: string
  readonly headers: Readonly<Record<string, string>>
  /** The field of the request that is at fault. */
  readonly param?: string
  /** What Anthropic's clients read to recover. */
  readonly details?: { readonly error_code: string }
  readonly cause?: AgentError
}

export const refusal = (status: number, code: string, message: string, headers: Refusal["headers"] = {}): Refusal => ({
  status,
  code,
  message,
  // caretwire has spent its own retries by now, and a client's would multiply them.
  headers: { "x-should-retry": "false", ...headers },
})

const ANSWERS: Readonly<Record<AgentError["reason"]["_tag"], readonly [status: number, code: string]>> = {
  InvalidInput: [400, "invalid_request"],
  ContextOverflow: [400, "context_length_exceeded"],
  ContentBlocked: [400, "content_filter"],
  Unauthenticated: [401, "upstream_unauthenticated"],
  PlanRestricted: [403, "plan_restricted"],
  PermissionDenied: [403, "permission_denied"],
  UnknownModel: [404, "model_not_found"],
  ConversationBusy: [409, "conversation_busy"],
  Suspended: [409, "suspended"],
  Cancelled: [409, "cancelled"],
  Superseded: [409, "superseded"],
  QuotaExceeded: [429, "insufficient_quota"],
  RateLimited: [429, "rate_limit_exceeded"],
  StoreDamaged: [500, "store_damaged"],
  StoreUnavailable: [500, "store_unavailable"],
  OutdatedClient: [502, "outdated_client"],
  VendorFailure: [502, "vendor_failure"],
  MissingBlob: [502, "missing_blob"],
  ServiceFailure: [502, "service_failure"],
  Network: [502, "network"],
  Incomplete: [502, "incomplete"],
  Protocol: [502, "protocol"],
  CallLimit: [502, "call_limit"],
  TokenLimit: [502, "token_limit"],
  BuiltinRefused: [502, "builtin_refused"],
  NoSandbox: [500, "no_sandbox"],
  InvalidOutput: [502, "invalid_output"],
  AmbiguousExhaustion: [503, "ambiguous_exhaustion"],
  Timeout: [504, "timeout"],
}

export const fromAgent = (cause: AgentError): Refusal => {
  const { retryAfterMs } = cause
  const headers = { ...(retryAfterMs !== undefined && { "retry-after": String(Math.ceil(retryAfterMs / 1000)) }) }
  return { ...refusal(...ANSWERS[cause.reason._tag], cause.message, headers), cause }
}

/** The client learns only that there was a defect. The log gets its cause. */
export const hidingDefects = <A, R>(effect: Effect.Effect<A, Refusal, R>): Effect.Effect<A, Refusal, R> =>
  Effect.catchDefect(effect, (defect) =>
    Effect.andThen(
      Effect.logError("A request failed unexpectedly.", defect),
      Effect.fail(refusal(500, "internal_error", "caretwire failed unexpectedly. Its log says more.")),
    ),
  )
