/** Errors and models as OpenAI's clients read them. */
import { factsOf } from "@caretwire/agent/shared/HostErrors"
import type { Dialect } from "../Dialect.ts"
import type { Refusal } from "../Refusal.ts"

const TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  403: "permission_error",
  429: "rate_limit_error",
}

export interface OpenAiError {
  readonly message: string
  readonly type: string
  readonly param: string | null
  readonly code: string
  readonly cursor: object | undefined
}

export const toError = ({ status, code, message, param, cause }: Refusal): OpenAiError => ({
  // Some clients compact on the code, and others on OpenAI's words.
  message:
    code === "context_length_exceeded" ? `Your input exceeds the context window of this model. ${message}` : message,
  type: TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"),
  param: param ?? null,
  code,
  cursor: cause && factsOf(cause),
})

/** The service gives no dates, and clients require the field. The size has the two names that other servers give it. */
const model: Dialect["model"] = ({ id, contextWindow }) => ({
  id,
  object: "model",
  created: 0,
  owned_by: "cursor",
  context_length: contextWindow,
  context_window: contextWindow,
})

export const openAi: Dialect = {
  error: (refusal) => ({ error: toError(refusal) }),
  model,
  modelList: (models) => ({ object: "list", data: models.map(model) }),
}
