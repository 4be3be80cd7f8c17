/**
 * The source of access tokens: a fixed token, an API key or a stored login. It renews a token before it expires. It
 * never starts a browser login: `Login` does that.
 */
import { hash } from "node:crypto"
import { Transport } from "@caretwire/transport/Transport"
import * as Config from "effect/Config"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import type { AuthError } from "./AuthError.ts"
import { claimsOf } from "./internal/claims.ts"
import { noCredentials, refused } from "./internal/errors.ts"
import { exchange } from "./internal/exchange.ts"
import { isSame, renewing, type Source } from "./internal/renewing.ts"
import * as Login from "./Login.ts"
import { type Tokens, TokenStore } from "./TokenStore.ts"

/** A bearer token, and what is known about it. */
export interface AccessToken {
  readonly value: Redacted.Redacted<string>
  /** The JWT's subject, or else a digest of the credential. It is no secret, and it stays the same across renewals. */
  readonly account: string
  /** In epoch milliseconds, where the token says. */
  readonly expiresAt: number | undefined
  readonly source: "token" | "api-key" | "login"
  /** The API key that the token was exchanged for, so that a turn keeps that out of its output too. */
  readonly apiKey?: Redacted.Redacted<string> | undefined
}

/** What {@link Credentials} do. */
export interface Service {
  /** A token that is not about to expire. Callers that need a renewal at the same time share one. */
  readonly token: Effect.Effect<AccessToken, AuthError>
  /** Replaces a token that the service refused, unless someone already has. A fixed token fails as `Refused`. */
  readonly renew: (refused: AccessToken) => Effect.Effect<AccessToken, AuthError>
  /** Names these credentials without the network, so that their cached models are found while no token is to be had. */
  readonly offlineId: Effect.Effect<string | undefined>
}

/**
 * The caller's credentials.
 *
 * ```ts
 * import { Credentials } from "caretwire"
 * import { Effect } from "effect"
 *
 * const account = Credentials.Credentials.use(({ token }) => Effect.map(token, ({ account }) => account)).pipe(
 *   Effect.provide(Credentials.layerToken("an access token")),
 * )
 * ```
 */
export class Credentials extends Context.Service<Credentials, Service>()("caretwire/auth/Credentials") {}

type Secret = Redacted.Redacted<string>

/** A secret that was pasted or read from a file often has a stray space or line end. */
const tidy = (secret: string | Secret): Secret =>
  Redacted.make((Redacted.isRedacted(secret) ? Redacted.value(secret) : secret).trim())

const digestOf = (secret: Secret): string => hash("sha256", Redacted.value(secret)).slice(0, 16)

const toAccessToken = (value: Secret, source: AccessToken["source"], identity: Secret): AccessToken => {
  const { subject, expiresAt } = claimsOf(value)
  const apiKey = source === "api-key" && { apiKey: identity }
  return { value, source, expiresAt, account: subject ?? digestOf(identity), ...apiKey }
}

/** What a token says of itself, for a {@link Service} of your own. */
export const describe = (token: Secret, source: AccessToken["source"]): Effect.Effect<AccessToken> =>
  Effect.sync(() => toAccessToken(token, source, token))

/** A token that is never renewed. */
export const layerToken = (token: string | Secret): Layer.Layer<Credentials> =>
  Layer.sync(Credentials, () => {
    const value = tidy(token)
    return {
      token:
        Redacted.value(value) === ""
          ? Effect.fail(noCredentials())
          : Effect.succeed(toAccessToken(value, "token", value)),
      renew: () => Effect.fail(refused("The service refused the access token, which cannot be renewed.")),
      offlineId: Effect.undefined,
    }
  })

const fromSource = (
  source: Source,
  kind: AccessToken["source"],
  identity: Secret,
): Effect.Effect<Service, never, Scope.Scope> =>
  Effect.map(renewing(source), ({ token, renew }) => ({
    token: Effect.map(token, (value) => toAccessToken(value, kind, identity)),
    renew: (old) => Effect.map(renew(old.value), (value) => toAccessToken(value, kind, identity)),
    offlineId:
      kind === "api-key"
        ? Effect.succeed(digestOf(identity))
        : Effect.match(source.current, {
            onFailure: () => undefined,
            onSuccess: (value) => value && toAccessToken(value, kind, identity).account,
          }),
  }))

/** Tokens from an API key, which is exchanged again whenever one runs out. Nothing is stored. */
export const layerApiKey = (apiKey: string | Secret): Layer.Layer<Credentials, never, Transport> =>
  Layer.effect(
    Credentials,
    Effect.flatMap(Transport, (transport) => {
      const key = tidy(apiKey)
      let current: Secret | undefined
      const obtain = exchange("The API key could not be exchanged for a token.", key).pipe(
        Effect.provideService(Transport, transport),
        Effect.map(({ accessToken }) => (current = Redacted.make(accessToken))),
      )
      const replace: Source["replace"] = (old) =>
        Effect.suspend(() => {
          if (Redacted.value(key) === "") return Effect.fail(noCredentials())
          return current === undefined || isSame(current, old) ? obtain : Effect.succeed(current)
        })
      return fromSource({ current: Effect.sync(() => current), replace, isSpentOnUse: false }, "api-key", key)
    }),
  )

/** Tokens from the stored login. Among all who share the store, one refreshes it and the others adopt the result. */
export const layerLogin = (
  options: Login.RefreshOptions = {},
): Layer.Layer<Credentials, never, Transport | TokenStore> =>
  Layer.effect(
    Credentials,
    Effect.gen(function* () {
      const [transport, store] = [yield* Transport, yield* TokenStore]
      const usable = (stored: Tokens | undefined): Effect.Effect<Tokens, AuthError> => {
        if (stored !== undefined && Login.isFor(stored, transport.endpoint.baseUrl)) return Effect.succeed(stored)
        return Effect.fail(
          noCredentials(stored && `The stored login is for ${stored.origin}, and is not sent to another base URL.`),
        )
      }
      const current = Effect.map(Effect.flatMap(store.read, usable), (stored) => stored.accessToken)
      const replace: Source["replace"] = (old) =>
        store
          .update((found) =>
            Effect.flatMap(usable(found), (stored) =>
              isSame(stored.accessToken, old)
                ? Effect.provideService(Login.refresh(stored, options), Transport, transport)
                : Effect.succeed(stored),
            ),
          )
          .pipe(Effect.map((tokens) => tokens.accessToken))
      // A store holds one login, so the word is identity enough for tokens that name no subject.
      return yield* fromSource({ current, replace, isSpentOnUse: true }, "login", Redacted.make("login"))
    }),
  )

const variable = (name: string): Effect.Effect<string> =>
  Effect.map(
    Effect.orElseSucceed(Config.String(name), () => ""),
    (value) => value.trim(),
  )

/** The first of `CURSOR_ACCESS_TOKEN`, `CURSOR_API_KEY` and the stored login. `CURSOR_OAUTH_CLIENT_ID` is its `clientId`. */
export const layerConfig = (): Layer.Layer<Credentials, never, Transport | TokenStore> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const [token, apiKey] = [yield* variable("CURSOR_ACCESS_TOKEN"), yield* variable("CURSOR_API_KEY")]
      if (token !== "") return layerToken(token)
      if (apiKey !== "") return layerApiKey(apiKey)
      return layerLogin({ clientId: (yield* variable("CURSOR_OAUTH_CLIENT_ID")) || undefined })
    }),
  )
