/** How a failure is reported, and with which exit code. */
import { AgentError } from "@caretwire/agent/AgentError"
import type { AuthError } from "@caretwire/auth/AuthError"
import type { HarnessError } from "@caretwire/harness/HarnessError"
import { TransportError } from "@caretwire/transport/TransportError"
import type * as Effect from "effect/Effect"
import { withBase64 } from "./output/jsonLines.ts"
import { printJson, warn } from "./output/print.ts"

export type Failure = AgentError | AuthError | TransportError | HarnessError

export const INTERRUPTED = 130

export const misuse = (message: string, cause?: unknown): AgentError =>
  new AgentError({ reason: { _tag: "InvalidInput" }, message, code: "invalid_argument", isRetryable: false, cause })

export const messageOf = (cause: unknown): string => (cause instanceof Error ? cause.message : String(cause))

const exitCodes: Record<Exclude<Failure["reason"]["_tag"], "RequestFailed">, number> = {
  InvalidInput: 2,
  InvalidRequest: 2,
  BadTarget: 2,
  BadFile: 2,
  UnknownProperty: 2,
  ConversationBusy: 2,
  StoreDamaged: 2,
  StoreUnavailable: 2,
  NoSandbox: 2,
  Superseded: 2,
  Unauthenticated: 3,
  NoCredentials: 3,
  Refused: 3,
  QuotaExceeded: 4,
  RateLimited: 4,
  PlanRestricted: 4,
  PermissionDenied: 4,
  UnknownModel: 4,
  ContextOverflow: 4,
  OutdatedClient: 4,
  VendorFailure: 4,
  ContentBlocked: 4,
  AmbiguousExhaustion: 4,
  MissingBlob: 4,
  ServiceFailure: 4,
  CallLimit: 4,
  TokenLimit: 4,
  BuiltinRefused: 4,
  InvalidOutput: 4,
  Status: 4,
  Service: 4,
  Network: 5,
  Timeout: 5,
  LoginTimeout: 5,
  Dns: 5,
  Tls: 5,
  NoAlpn: 5,
  Proxy: 5,
  Reset: 5,
  GoAway: 5,
  Incomplete: 6,
  Protocol: 6,
  BadReply: 6,
  Truncated: 6,
  Malformed: 6,
  Suspended: 7,
  Cancelled: INTERRUPTED,
}

export const exitCodeOf = (error: Failure): number => {
  // The transport's `Refused` is about a connection, and auth's about credentials.
  if (error._tag === "TransportError" && error.reason._tag === "Refused") return exitCodes.Network
  if (error.reason._tag !== "RequestFailed") return exitCodes[error.reason._tag]
  return error.cause instanceof TransportError ? exitCodeOf(error.cause) : exitCodes.Network
}

export const errorLine = (error: Failure): string =>
  `error: ${error.message}${error._tag === "AgentError" && error.requestId ? ` (request ${error.requestId})` : ""}`

export const report = (error: Failure, isJson: boolean): Effect.Effect<void> => {
  const { message, code, isRetryable, reason } = error
  const { requestId, retryAfterMs, partial }: Partial<AgentError> = error._tag === "AgentError" ? error : {}
  if (isJson)
    return printJson({
      type: "error",
      message,
      code,
      reason: reason._tag,
      isRetryable,
      requestId,
      retryAfterMs,
      ...(reason._tag === "Suspended" && { turn: reason.turn, calls: reason.calls }),
      usage: partial?.usage,
      changedFiles: partial?.changedFiles,
      // If the save failed, this is the only copy.
      partial: partial && {
        text: partial.text,
        messages: partial.messages.map((said) => ({ ...said, content: said.content.map(withBase64) })),
      },
    })
  return warn(errorLine(error))
}
