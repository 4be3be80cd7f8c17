/** Errors and models as Anthropic's clients read them. */
import { factsOf } from "@caretwire/agent/shared/HostErrors"
import type { Dialect } from "../Dialect.ts"
import type { Refusal } from "../Refusal.ts"

const TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  503: "overloaded_error",
  504: "timeout_error",
}

/** Anthropic has no code for a full context. Its clients compact on these words, and some read the figures. */
const messageOf = ({ message, cause }: Refusal): string => {
  if (cause?.reason._tag !== "ContextOverflow") return message
  const { contextTokens = 0, contextLimit = Infinity } = cause.reason
  const figures = contextTokens > contextLimit ? `: ${contextTokens} tokens > ${contextLimit} maximum` : ""
  return `prompt is too long${figures}. ${message}`
}

export const toError = (refusal: Refusal): { readonly type: "error"; readonly [field: string]: unknown } => {
  const { status, details, cause } = refusal
  const type = TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error")
  return {
    type: "error",
    error: { type, message: messageOf(refusal), details, cursor: cause && factsOf(cause) },
    request_id: cause?.requestId ?? null,
  }
}

const model: Dialect["model"] = ({ id, name, contextWindow }) => ({
  type: "model",
  id,
  display_name: name,
  // The service gives no dates, and Anthropic uses the epoch for a date that it does not know.
  created_at: "1970-01-01T00:00:00Z",
  max_input_tokens: contextWindow ?? null,
  max_tokens: null,
  capabilities: null,
  lifecycle: "active",
  line: null,
  deprecated_at: null,
  retires_at: null,
})

export const anthropic: Dialect = {
  error: toError,
  model,
  modelList: (models) => ({
    data: models.map(model),
    has_more: false,
    first_id: models[0]?.id ?? null,
    last_id: models.at(-1)?.id ?? null,
  }),
}
