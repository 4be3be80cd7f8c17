/** The errors that the agent raises by itself. Foreign ones are translated in `classify.ts`. */
import { AgentError, type Reason } from "../../AgentError.ts"

type Fields = ConstructorParameters<typeof AgentError>[0]

/** The same error with some fields replaced. */
export const amend = (error: AgentError, fields: Partial<Fields>): AgentError => {
  const { reason, message, code, isRetryable, retryAfterMs, requestId, service, partial, cause } = error
  const own = { reason, message, code, isRetryable, retryAfterMs, requestId, service, partial, cause }
  return new AgentError({ ...own, ...fields })
}

/** The code that goes with each reason, and whether trying again may help. */
const USUAL = {
  InvalidInput: { code: "invalid_argument", isRetryable: false },
  Incomplete: { code: "internal", isRetryable: true },
  Protocol: { code: "internal", isRetryable: false },
  Timeout: { code: "deadline_exceeded", isRetryable: true },
  CallLimit: { code: "resource_exhausted", isRetryable: false },
  TokenLimit: { code: "resource_exhausted", isRetryable: false },
  ContextOverflow: { code: "resource_exhausted", isRetryable: false },
  BuiltinRefused: { code: "failed_precondition", isRetryable: false },
  NoSandbox: { code: "failed_precondition", isRetryable: false },
  InvalidOutput: { code: "failed_precondition", isRetryable: false },
  Suspended: { code: "failed_precondition", isRetryable: false },
  Cancelled: { code: "canceled", isRetryable: false },
  Superseded: { code: "failed_precondition", isRetryable: false },
  ConversationBusy: { code: "aborted", isRetryable: true },
  StoreDamaged: { code: "data_loss", isRetryable: false },
  StoreUnavailable: { code: "unavailable", isRetryable: true },
} as const

export const ownError = (
  reason: Extract<Reason, { _tag: keyof typeof USUAL }>,
  message: string,
  more?: Partial<Fields>,
): AgentError => new AgentError({ reason, message, ...USUAL[reason._tag], ...more })

export const invalidInput = (message: string, cause?: unknown): AgentError =>
  ownError({ _tag: "InvalidInput" }, message, { cause })

export const incomplete = (model: string, hasOutput: boolean): AgentError =>
  ownError(
    { _tag: "Incomplete" },
    hasOutput
      ? "The service closed the stream before the model had ended its turn. Continue the conversation to go on."
      : `The service gave an empty reply for the model ${model}. Try again, or choose another model.`,
  )

export const emptyResume = (): AgentError =>
  ownError({ _tag: "Incomplete" }, "The model said nothing after the tool results.")

export const callLimit = (limit: number): AgentError =>
  ownError(
    { _tag: "CallLimit", limit },
    `The model asked for more than the limit of ${limit} calls in one turn. Continue the conversation to go on, or raise limits.callsPerTurn.`,
  )

export const tokenLimit = (limit: number): AgentError =>
  ownError(
    { _tag: "TokenLimit", limit },
    `The turn spent more than its limit of ${limit} tokens, and was stopped. Continue the conversation to go on, or raise limits.tokens (--max-tokens on the command line).`,
  )

export const tooDeep = (limit: number): AgentError =>
  ownError(
    { _tag: "CallLimit", limit },
    `No subagent was started, because the limit of ${limit} levels of subagents is reached. Do without one, or raise subagents.maxDepth.`,
  )

export const tooManySubagents = (limit: number): AgentError =>
  ownError(
    { _tag: "CallLimit", limit },
    `No subagent was started, because the limit of ${limit} subagents in one turn is reached. Do without one, or raise subagents.maxCount.`,
  )

export const parentEnded = (): AgentError =>
  ownError(
    { _tag: "Incomplete" },
    "This turn was started inside a tool, and that call has ended. Have the tool wait for it, or start it with independent: true.",
    { code: "canceled", isRetryable: false },
  )

const inLoop = (limit: number, what: string): AgentError =>
  ownError(
    { _tag: "CallLimit", limit },
    `The model is in a loop, and reached the limit of ${limit} ${what} in a row. Continue the conversation with a hint, or raise limits.equalCalls (--max-equal-calls on the command line).`,
  )

export const loop = (limit: number): AgentError => inLoop(limit, "equal calls with equal results")

export const futileLoop = (limit: number): AgentError => inLoop(limit, "repeated or refused requests")

export const builtinRefused = (refusals: number, hasWorkspace: boolean): AgentError =>
  ownError(
    { _tag: "BuiltinRefused", refusals },
    `The model kept asking for the service's built-in tools after ${refusals} refusals in a row. ${
      hasWorkspace
        ? "Let the workspace allow more (--allow on the command line), or ask for less."
        : "Serve them with the workspace option (--workspace on the command line), or choose another model."
    }`,
  )

/** `why` is the workspace's account of what is wrong with the sandbox, and of how to install one. */
export const noSandbox = (why = "No sandbox works here."): AgentError =>
  ownError(
    { _tag: "NoSandbox" },
    `The model's command was not run, because it could not be confined. ${why} Either make the sandbox work (caretwire doctor checks it), or let commands run without one: add "unconfined" to the workspace's allow (--allow unconfined on the command line).`,
  )

export const idleTimeout = (millis: number): AgentError =>
  ownError(
    { _tag: "Timeout", deadline: "idle" },
    `The turn timed out after ${millis} ms without progress. Try again, or raise the idle timeout.`,
  )

/** `last` is the failure that was being retried, if any. */
export const turnTimeout = (millis: number, last?: AgentError): AgentError =>
  ownError(
    { _tag: "Timeout", deadline: "turn" },
    `The turn timed out after ${millis} ms. Raise its timeout if it needs longer.${last ? ` The last attempt failed: ${last.message}` : ""}`,
    { cause: last },
  )

/** What a caller's function failed with, in words. A stack never goes in, because it may hold paths and secrets. */
export const describe = (failure: unknown): string => {
  if (failure instanceof Error) return failure.message || failure.name
  if (typeof failure === "string") return failure
  try {
    return JSON.stringify(failure, withoutStacks) ?? String(failure)
  } catch {
    return "a value that cannot be written as JSON"
  }
}

const withoutStacks = (key: string, value: unknown): unknown => {
  if (key === "stack") return undefined
  return value instanceof Error ? describe(value) : value
}
