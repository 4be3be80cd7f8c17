/** The browser login with PKCE, and its refresh. It neither stores tokens nor opens a browser. */
import { hash, randomBytes, randomUUID } from "node:crypto"
import * as Route from "@caretwire/protocol/shared/Route"
import { Transport } from "@caretwire/transport/Transport"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { AuthError } from "./AuthError.ts"
import { renewalTime } from "./internal/claims.ts"
import { badReply, fromRequest, refused, requestFailed, statusOf } from "./internal/errors.ts"
import { exchange, readTokens } from "./internal/exchange.ts"
import { siteOf } from "./internal/origin.ts"
import type { Tokens } from "./TokenStore.ts"

const LOGIN_PAGE = "https://cursor.com/loginDeepControl"
const FIRST_WAIT_MS = 1000
const MAX_WAIT_MS = 10_000
const MAX_POLLS = 150
const MAX_FAILURES = 3

/** A login that waits for the user. */
export interface Pending {
  /** The page for the user to open. It holds no secret. */
  readonly url: string
  /** Polls until the user has logged in, for about 24 minutes. Interrupt it to give up. */
  readonly tokens: Effect.Effect<Tokens, AuthError>
}

/**
 * Begins a login with a fresh verifier. Nothing is sent until its `tokens` are run.
 *
 * ```ts
 * import { Login } from "caretwire"
 * import { Console, Effect } from "effect"
 *
 * const tokens = Effect.flatMap(Login.begin(), ({ url, tokens }) => Effect.andThen(Console.log(`Open ${url}`), tokens))
 * ```
 */
export const begin = (): Effect.Effect<Pending, never, Transport> =>
  Transport.useSync((transport) => {
    const verifier = randomBytes(96).toString("base64url")
    const uuid = randomUUID()
    const challenge = hash("sha256", verifier, "base64url")
    return {
      url: `${LOGIN_PAGE}?${new URLSearchParams({ challenge, uuid, mode: "login", redirectTarget: "cli" })}`,
      tokens: poll(transport, uuid, verifier),
    }
  })

const poll = Effect.fnUntraced(function* (
  transport: Transport["Service"],
  uuid: string,
  verifier: string,
): Effect.fn.Return<Tokens, AuthError> {
  const what = "The login failed."
  const secrets = [Redacted.make(verifier), Redacted.make(uuid)]
  const ask = transport.json({ method: "GET", path: Route.loginPoll, query: { uuid, verifier }, secrets })
  let failures = 0
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    yield* Effect.sleep(Math.min(MAX_WAIT_MS, FIRST_WAIT_MS * 1.2 ** polls))
    const reply = yield* Effect.result(ask)
    if (Result.isSuccess(reply)) {
      const { accessToken, refreshToken } = yield* readTokens(what, reply.success)
      const { origin } = new URL(transport.endpoint.baseUrl)
      return {
        accessToken: Redacted.make(accessToken),
        refreshToken: Redacted.make(refreshToken || accessToken),
        origin,
      }
    }
    const error = reply.failure
    failures = statusOf(error) === 404 ? 0 : failures + 1
    if (error.reason._tag === "InvalidRequest") return yield* requestFailed(what, error)
    if (failures >= MAX_FAILURES) return yield* fromRequest(what)(error)
  }
  return yield* new AuthError({
    reason: { _tag: "LoginTimeout" },
    message: "The login timed out before it was completed in the browser. Start it again.",
    code: "deadline_exceeded",
    isRetryable: true,
  })
})

/** Whether a login may be sent to this base URL. A simulator must not get a real one, nor replace it by its refresh. */
export const isFor = ({ origin }: Tokens, baseUrl: string): boolean =>
  origin === undefined || siteOf(origin) === siteOf(baseUrl)

/** Settings of {@link refresh}. */
export interface RefreshOptions {
  /** An OAuth client id of your own. With one, the OAuth route is used instead of the key exchange. */
  readonly clientId?: string | undefined
}

const NOT_RENEWED = "The login could not be renewed."

/** New tokens for a login. If the service gives no new refresh token, the old one is kept. */
export const refresh = (
  { refreshToken, origin }: Tokens,
  { clientId }: RefreshOptions = {},
): Effect.Effect<Tokens, AuthError, Transport> =>
  Effect.map(clientId === undefined ? exchange(NOT_RENEWED, refreshToken) : oauth(clientId, refreshToken), (reply) => ({
    accessToken: Redacted.make(reply.accessToken),
    refreshToken: reply.refreshToken ? Redacted.make(reply.refreshToken) : refreshToken,
    origin,
  }))

const OAuthReply = Schema.Struct({
  access_token: Schema.optional(Schema.String),
  refresh_token: Schema.optional(Schema.NullOr(Schema.String)),
  shouldLogout: Schema.optional(Schema.Boolean),
})

const oauth = Effect.fnUntraced(function* (clientId: string, refreshToken: Redacted.Redacted<string>) {
  const json = { grant_type: "refresh_token", client_id: clientId, refresh_token: Redacted.value(refreshToken) }
  const reply = yield* Effect.mapError(
    Transport.use((transport) =>
      transport.json({ method: "POST", path: Route.oauthToken, json, secrets: [refreshToken] }),
    ),
    fromRequest(NOT_RENEWED),
  )
  if (!Schema.is(OAuthReply)(reply)) return yield* badReply(NOT_RENEWED)
  if (reply.access_token) return { accessToken: reply.access_token, refreshToken: reply.refresh_token }
  return yield* reply.shouldLogout ? refused("The service has ended this login.") : badReply(NOT_RENEWED)
})

/** When to refresh a token that was just obtained, in epoch milliseconds: 5 minutes before it expires. */
export const expiryOf = (accessToken: Redacted.Redacted<string>): Effect.Effect<number> =>
  Effect.map(Clock.currentTimeMillis, (now) => renewalTime(accessToken, now))
