/**
 * The error of logging in and of renewing a token. No secret appears anywhere in it. A turn never fails with it, but with
 * an `AgentError`.
 */
import { Code } from "@caretwire/protocol/Code"
import * as Schema from "effect/Schema"

/** Why there is no usable token. */
export const Reason = Schema.TaggedUnion({
  /** No token, API key or stored login was found. */
  NoCredentials: {},
  /** The service refused the key, the refresh or the login, or a token that cannot be renewed. */
  Refused: {},
  /** The browser login was not completed in time. */
  LoginTimeout: {},
  /** A request failed without a verdict on the credentials. The cause is a `TransportError`. */
  RequestFailed: {},
  /** The service answered with something other than tokens. */
  BadReply: {},
  /** The stored login cannot be understood. It is left as it is. */
  StoreDamaged: {},
  /** The store could not be read, written or locked. */
  StoreUnavailable: {},
})
export type Reason = typeof Reason.Type

/**
 * A failure to log in, or to find or renew a token.
 *
 * ```ts
 * import type { AuthError } from "caretwire"
 *
 * const needsLogin = ({ reason }: AuthError.AuthError) => reason._tag === "NoCredentials" || reason._tag === "Refused"
 * ```
 */
export class AuthError extends Schema.TaggedError<AuthError>()("AuthError", {
  reason: Reason,
  /** What happened and what to do next. */
  message: Schema.String,
  code: Code,
  isRetryable: Schema.Boolean,
  cause: Schema.optional(Schema.Defect()),
}) {}
