/** The errors that the agent raises by itself. Foreign ones are translated in `classify.ts`. */
import { inspect } from "node:util"
import { AgentError } from "../AgentError.ts"

type Fields = ConstructorParameters<typeof AgentError>[0]

/** The same error with some fields replaced. */
export const amend = (error: AgentError, fields: Partial<Fields>): AgentError => {
  const { reason, message, code, isRetryable, retryAfterMs, requestId, service, partial, cause } = error
  return new AgentError({
    reason,
    message,
    code,
    isRetryable,
    retryAfterMs,
    requestId,
    service,
    partial,
    cause,
    ...fields,
  })
}

export const invalidInput = (message: string, cause?: unknown): AgentError =>
  new AgentError({ reason: { _tag: "InvalidInput" }, message, code: "invalid_argument", isRetryable: false, cause })

export const incomplete = (model: string, hasOutput: boolean): AgentError =>
  new AgentError({
    reason: { _tag: "Incomplete" },
    message: hasOutput
      ? "The service closed the stream before the model had ended its turn. Continue the conversation to go on."
      : `The service gave an empty reply for the model ${model}. Try again, or choose another model.`,
    code: "internal",
    isRetryable: true,
  })

export const idleTimeout = (millis: number): AgentError =>
  new AgentError({
    reason: { _tag: "Timeout", deadline: "idle" },
    message: `The turn timed out after ${millis} ms without progress. Try again, or raise the idle timeout.`,
    code: "deadline_exceeded",
    isRetryable: true,
  })

/** `last` is the failure that was being retried, if any. */
export const turnTimeout = (millis: number, last?: AgentError): AgentError =>
  new AgentError({
    reason: { _tag: "Timeout", deadline: "turn" },
    message: `The turn timed out after ${millis} ms. Raise its timeout if it needs longer.${last ? ` The last attempt failed: ${last.message}` : ""}`,
    code: "deadline_exceeded",
    isRetryable: true,
    cause: last,
  })

/** What a caller's function failed with, in words. */
export const describe = (failure: unknown): string => {
  if (failure instanceof Error) return failure.message || failure.name
  return typeof failure === "string" ? failure : inspect(failure)
}
