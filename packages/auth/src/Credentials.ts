/** The source of access tokens: a fixed token, an API key or a stored login. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import type { AuthError } from "./AuthError.ts"

/** A bearer token, and what is known about it. */
export interface AccessToken {
  readonly value: Redacted.Redacted<string>
  /** The JWT's subject, or else a digest of the credential. It is no secret, and it stays the same across renewals. */
  readonly account: string
  /** In epoch milliseconds, where the token says. */
  readonly expiresAt: number | undefined
  readonly source: "token" | "api-key" | "login"
}

/** What {@link Credentials} do. */
export interface Service {
  /** A token that is not about to expire. Callers that need a renewal at the same time share one. */
  readonly token: Effect.Effect<AccessToken, AuthError>
  /** Replaces a token that the service refused, unless someone already has. A fixed token fails as `Refused`. */
  readonly renew: (refused: AccessToken) => Effect.Effect<AccessToken, AuthError>
}

/** The caller's credentials. */
export class Credentials extends Context.Service<Credentials, Service>()("caretwire/auth/Credentials") {}
