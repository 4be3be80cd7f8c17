/** Connect's error codes, and how HTTP and gRPC statuses map to them. It does not say which are worth a retry. */
import * as Schema from "effect/Schema"

/** Every Connect code, in the order of its gRPC number. */
export const Code = Schema.Literals([
  "canceled",
  "unknown",
  "invalid_argument",
  "deadline_exceeded",
  "not_found",
  "already_exists",
  "permission_denied",
  "resource_exhausted",
  "failed_precondition",
  "aborted",
  "out_of_range",
  "unimplemented",
  "internal",
  "unavailable",
  "data_loss",
  "unauthenticated",
])
export type Code = typeof Code.Type

const byHttpStatus: Readonly<Record<number, Code>> = {
  400: "internal",
  401: "unauthenticated",
  403: "permission_denied",
  404: "unimplemented",
  429: "unavailable",
  502: "unavailable",
  503: "unavailable",
  504: "unavailable",
}

/**
 * The code of a failed response whose body names none.
 *
 * ```ts
 * import { Code } from "caretwire/protocol"
 *
 * const code = Code.fromHttpStatus(503) // "unavailable"
 * ```
 */
export const fromHttpStatus = (status: number): Code => byHttpStatus[status] ?? "unknown"

/** The code of a `grpc-status` trailer other than 0. */
export const fromGrpcStatus = (status: number): Code => Code.literals[status - 1] ?? "unknown"
