/**
 * The one error of this package. No secret appears anywhere in it, and the server's text is cut at a set size. It says how
 * a call failed, and leaves what a service error means for a turn to `AgentError`.
 */
import { Code } from "@caretwire/protocol/Code"
import { ServiceStatus } from "@caretwire/protocol/ServiceStatus"
import * as Schema from "effect/Schema"

/** Why a call failed. */
export const Reason = Schema.TaggedUnion({
  /** The name did not resolve. */
  Dns: { host: Schema.String },
  /** The connection was refused, or the address is unreachable. */
  Refused: { address: Schema.String },
  /** The handshake or the certificate check failed. */
  Tls: {},
  /** The peer offers no HTTP/2, and the HTTP/1.1 mode is switched off or was refused too. */
  NoAlpn: {},
  /** The proxy could not be reached, or refused the tunnel with this status. */
  Proxy: { status: Schema.optional(Schema.Number) },
  /** The stream was reset, with this HTTP/2 error code, or its connection was lost. */
  Reset: { rstCode: Schema.optional(Schema.Number) },
  /** The server closed the connection under this stream. */
  GoAway: { errorCode: Schema.Number },
  /** A deadline passed. */
  Timeout: { deadline: Schema.Literals(["connect", "write", "idle", "call"]), millis: Schema.Number },
  /** An HTTP status other than 200. `service` is the Connect error in its body, if it holds one. */
  Status: {
    status: Schema.Number,
    body: Schema.String,
    service: Schema.optional(ServiceStatus),
    retryAfterMs: Schema.optional(Schema.Number),
  },
  /** An error in the end-stream frame or in the trailers. */
  Service: { service: ServiceStatus },
  /** The body ended cleanly, but inside a frame or without an end-stream frame. */
  Truncated: {},
  /** The reply broke the protocol or a size limit. */
  Malformed: {},
  /** The call was never made: a bad URL, header or setting, or a token that would have travelled in clear. */
  InvalidRequest: {},
})
export type Reason = typeof Reason.Type

/**
 * A failed call.
 *
 * ```ts
 * import type { TransportError } from "caretwire/transport/TransportError"
 *
 * const unknownHost = ({ reason }: TransportError) => (reason._tag === "Dns" ? reason.host : undefined)
 * ```
 */
export class TransportError extends Schema.TaggedError<TransportError>()("TransportError", {
  reason: Reason,
  /** What happened and what to do next. */
  message: Schema.String,
  code: Code,
  /** If true, the error is temporary. Whether a retry is safe depends on what the call had already done. */
  isRetryable: Schema.Boolean,
  cause: Schema.optional(Schema.Defect()),
}) {}
