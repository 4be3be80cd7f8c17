/** Sends a stored OAuth login with a server's requests, and renews it. Only `login.ts` ever involves the user. */
import { isLoopback, makeFetch } from "@caretwire/transport/shared/fetch"
import {
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from "@modelcontextprotocol/client"
import * as Effect from "effect/Effect"
import { KEY_NAME, messageOf } from "./errors.ts"
import { bounded } from "./http.ts"
import * as Store from "./loginStore.ts"
import type { Options, RemoteServer } from "./Server.ts"

const REQUEST_TIMEOUT_MS = 30_000
const MAX_REPLY_BYTES = 1024 * 1024
const FINAL_ERRORS = ["invalid_grant", "invalid_client", "unauthorized_client"]

/** Tokens travel only over TLS or to this machine. */
export const isPrivate = (url: URL): boolean =>
  url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url))

/** A proxy would see a token that goes to loopback in clear. */
const tokenFetch = (options: Options): FetchLike => {
  const [proxied, direct] = [makeFetch(options), makeFetch({ proxy: false })]
  return async (target, init) => {
    const url = new URL(target)
    if (!isPrivate(url)) throw new Error(`A login needs https, and ${url.origin} does not use it.`)
    return (url.protocol === "https:" ? proxied : direct)(url, init)
  }
}

/** For an authorization server, which gets none of the MCP server's own headers. */
export const oauthFetch = (options: Options): FetchLike => {
  const fetch = bounded(tokenFetch(options), MAX_REPLY_BYTES)
  return (url, init) => {
    const signal = AbortSignal.any([AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...(init?.signal ? [init.signal] : [])])
    return fetch(url, { ...init, signal })
  }
}

export const fromTokens = (tokens: OAuthTokens): Pick<Store.Login, "accessToken" | "refreshToken" | "expiresAt"> => ({
  accessToken: tokens.access_token,
  refreshToken: tokens.refresh_token,
  expiresAt: tokens.expires_in ? Date.now() + tokens.expires_in * 1000 : undefined,
})

export const hasOwnAuthorization = ({ headers = {} }: RemoteServer): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === "authorization")

export class Authorizer {
  /** The tokens that have been used, to be removed from errors. */
  readonly secrets = new Set<string>()
  /** What the user must do, if the latest request was refused for want of a login. */
  advice: string | undefined
  readonly fetch: FetchLike
  readonly #name: string
  readonly #options: Options

  constructor(name: string, server: RemoteServer | undefined, options: Options) {
    this.#name = name
    this.#options = options
    const url = server && URL.parse(server.url)
    const withToken = tokenFetch(options)
    const hasKey = url?.search || Object.keys(server?.headers ?? {}).some((header) => KEY_NAME.test(header))
    // A key from the config is kept from a proxy as a login is.
    const plain = url && hasKey && isPrivate(url) ? withToken : makeFetch(options)
    if (!url || hasOwnAuthorization(server)) {
      this.fetch = plain
      return
    }
    this.fetch = async (target, init) => {
      if (new URL(target).origin !== url.origin) return plain(target, init)
      const send = (login: Store.Login | undefined): Promise<Response> => {
        if (login === undefined) return plain(target, init)
        this.secrets.add(login.accessToken)
        const headers = new Headers(init?.headers)
        headers.set("authorization", `Bearer ${login.accessToken}`)
        return withToken(target, { ...init, headers })
      }
      this.advice = undefined
      // A store that cannot be used matters only to a server that wants a login, and is reported at its refusal.
      let login = await Effect.runPromise(Store.read(url)).catch(() => undefined)
      if (login !== undefined && (login.expiresAt ?? Infinity) <= Date.now())
        login = await this.#renew(url, server, login).catch(() => login)
      let response = await send(login)
      if (response.status === 401) {
        await response.body?.cancel()
        const renewed = await this.#renew(url, server, login)
        if (renewed === undefined) throw this.#refusal(login ? "Its login has ended." : "It needs a login (HTTP 401).")
        // A request that was refused has not run.
        response = await send(renewed)
      }
      const { error, scope = "" } = extractWWWAuthenticateParams(response)
      if (response.status !== 401 && (response.status !== 403 || error !== "insufficient_scope")) return response
      await response.body?.cancel()
      throw this.#refusal(
        response.status === 401
          ? "It refuses the login (HTTP 401)."
          : `Its login needs more scopes: ${JSON.stringify(scope)}. Add them to auth.scopes in its config.`,
      )
    }
  }

  #refusal(why: string): Error {
    const word = /^\w[\w.-]*$/.test(this.#name) ? this.#name : "NAME"
    this.advice = `${why} Run \`caretwire mcp login ${word}\`, with the same --workspace or --mcp-config.`
    return new Error(this.advice)
  }

  /** Gives a login other than the refused one, or nothing if only the user can get one. */
  #renew(url: URL, { auth }: RemoteServer, refused: Store.Login | undefined): Promise<Store.Login | undefined> {
    const refresh = async (login: Store.Login | undefined): Promise<Store.Login | undefined> => {
      // Another request or process may have been first.
      if (login === undefined || login.accessToken !== refused?.accessToken) return login
      const { refreshToken, clientId, tokenEndpoint, authMethods, resource } = login
      if (refreshToken === undefined) return undefined
      const secret = auth?.clientId === clientId ? auth.clientSecret : login.clientSecret
      this.secrets.add(refreshToken).add(secret ?? "")
      try {
        const tokens = await refreshAuthorization(tokenEndpoint, {
          // Of these, a refresh reads only the token endpoint and its methods.
          metadata: {
            issuer: tokenEndpoint,
            authorization_endpoint: tokenEndpoint,
            response_types_supported: ["code"],
            token_endpoint: tokenEndpoint,
            token_endpoint_auth_methods_supported: [...authMethods],
          },
          clientInformation: { client_id: clientId, ...(secret && { client_secret: secret }) },
          refreshToken,
          ...(resource && { resource }),
          fetchFn: oauthFetch(this.#options),
        })
        return { ...login, ...fromTokens(tokens) }
      } catch (cause) {
        if (cause instanceof OAuthError && FINAL_ERRORS.includes(cause.code)) return undefined
        throw new Error(`Its login could not be renewed: ${messageOf(cause)}`, { cause })
      }
    }
    return Effect.runPromise(
      refused === undefined
        ? Store.read(url)
        : Store.update(url, (login) =>
            Effect.tryPromise({ try: () => refresh(login), catch: (cause) => new Error(messageOf(cause)) }),
          ),
    )
  }
}
