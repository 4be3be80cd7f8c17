/** pi stores the login, refreshes it and passes a token with each call. Nothing here touches caretwire's own store. */
import { AuthError } from "@caretwire/auth/AuthError"
import * as Credentials from "@caretwire/auth/Credentials"
import * as Login from "@caretwire/auth/Login"
import type { Tokens } from "@caretwire/auth/TokenStore"
import type { Transport } from "@caretwire/transport/Transport"
import type { OAuthCredentials, OAuthLoginCallbacks } from "@earendil-works/pi-ai"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"

const CallToken = Context.Reference<Redacted.Redacted<string>>("caretwire/pi/CallToken", {
  defaultValue: () => Redacted.make(""),
})

/** Gives the token to everything that a call starts. */
export const contextOf = (token: string): Context.Context<never> => Context.make(CallToken, Redacted.make(token.trim()))

const unauthenticated = (_tag: "NoCredentials" | "Refused", message: string): AuthError =>
  new AuthError({ reason: { _tag }, message, code: "unauthenticated", isRetryable: false })

export const credentials: Layer.Layer<Credentials.Credentials> = Layer.sync(Credentials.Credentials, () => {
  let latest: Credentials.AccessToken | undefined
  const seen = new WeakSet<Redacted.Redacted<string>>()
  return {
    token: Effect.gen(function* () {
      const value = yield* CallToken
      if (Redacted.value(value) === "") return yield* unauthenticated("NoCredentials", "There is no Cursor login.")
      const own = yield* Credentials.describe(value, "token")
      if (!seen.has(value)) latest = own
      seen.add(value)
      // A turn outlives the call that began it, and pi may have refreshed the token since.
      return latest?.account === own.account ? latest : own
    }),
    renew: () => Effect.fail(unauthenticated("Refused", "The service refused the token.")),
    offlineId: Effect.undefined,
  }
})

const toStored = ({ accessToken, refreshToken }: Tokens): Effect.Effect<OAuthCredentials> =>
  Effect.map(Login.expiryOf(accessToken), (expires) => ({
    access: Redacted.value(accessToken),
    refresh: Redacted.value(refreshToken),
    expires,
  }))

const STANDING =
  "caretwire is unofficial and has been tested against simulators only. Cursor does not support this API, its terms " +
  "forbid reverse engineering, and using it can get your account banned."

export const login = (callbacks: OAuthLoginCallbacks): Effect.Effect<OAuthCredentials, AuthError, Transport> =>
  Effect.flatMap(Login.begin(), ({ url, tokens }) => {
    callbacks.onAuth({ url, instructions: STANDING })
    return Effect.flatMap(tokens, toStored)
  })

export const refresh = (stored: OAuthCredentials): Effect.Effect<OAuthCredentials, AuthError, Transport> =>
  Effect.flatMap(
    Login.refresh(
      { accessToken: Redacted.make(stored.access), refreshToken: Redacted.make(stored.refresh) },
      { clientId: process.env.CURSOR_OAUTH_CLIENT_ID || undefined },
    ),
    toStored,
  )
