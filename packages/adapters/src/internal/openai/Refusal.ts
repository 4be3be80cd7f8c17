/** Every failure of the server, in the shape that OpenAI clients read. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { factsOf } from "@caretwire/agent/shared/HostErrors"

export interface Refusal {
  readonly status: number
  readonly headers: Readonly<Record<string, string>>
  readonly error: { readonly message: string; readonly type: string; readonly param: null; readonly code: string }
}

const TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  403: "permission_error",
  429: "rate_limit_error",
}

export const refusal = (status: number, code: string, message: string, headers: Refusal["headers"] = {}): Refusal => ({
  status,
  // caretwire has spent its own retries by now, and a client's would multiply them.
  headers: { "x-should-retry": "false", ...headers },
  error: { message, type: TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"), param: null, code },
})

/** The code is OpenAI's own where it has one, since clients act on those. */
const ANSWERS: Readonly<Record<AgentError["reason"]["_tag"], readonly [status: number, code: string]>> = {
  InvalidInput: [400, "invalid_request"],
  ContextOverflow: [400, "context_length_exceeded"],
  ContentBlocked: [400, "content_filter"],
  Unauthenticated: [401, "upstream_unauthenticated"],
  PlanRestricted: [403, "plan_restricted"],
  PermissionDenied: [403, "permission_denied"],
  UnknownModel: [404, "model_not_found"],
  ConversationBusy: [409, "conversation_busy"],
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
  BuiltinRefused: [502, "builtin_refused"],
  InvalidOutput: [502, "invalid_output"],
  AmbiguousExhaustion: [503, "ambiguous_exhaustion"],
  Timeout: [504, "timeout"],
}

export const fromAgent = (failure: AgentError): Refusal => {
  const { requestId, retryAfterMs } = failure
  const plain = refusal(...ANSWERS[failure.reason._tag], failure.message, {
    ...(requestId !== undefined && { "x-request-id": requestId }),
    ...(retryAfterMs !== undefined && { "retry-after": String(Math.ceil(retryAfterMs / 1000)) }),
  })
  const error = { ...plain.error, cursor: factsOf(failure) }
  return { ...plain, error }
}
