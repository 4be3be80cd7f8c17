/** An OAuth login through the user's browser: discovery, registration and PKCE, with a redirect to loopback. */
import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import {
  auth,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  selectClientAuthMethod,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { secretsOf } from "./connection.ts"
import { invalid, messageOf } from "./errors.ts"
import { urlOf } from "./http.ts"
import * as Store from "./loginStore.ts"
import { fromTokens, hasOwnAuthorization, isPrivate, oauthFetch } from "./oauth.ts"
import type { LoginOptions, RemoteServer, Server } from "./Server.ts"

const TIMEOUT = "10 minutes"
const MAX_ERROR_LENGTH = 2000

const attempt = <A>(work: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, unknown> =>
  Effect.tryPromise({ try: work, catch: (cause) => cause })

/** Any page can send the browser to loopback, so only a request with our `state` counts. */
const listen = Effect.fnUntraced(function* (port: number, state: string) {
  const answer = yield* Deferred.make<URLSearchParams>()
  const listener = createServer((request, response) => {
    const params = URL.parse(request.url ?? "", "http://127.0.0.1")?.searchParams
    const isOurs = params?.get("state") === state
    response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain", "cache-control": "no-store" })
    response.end(isOurs ? "You can close this page, and go back to caretwire." : "This is not caretwire's login.")
    if (isOurs) response.on("close", () => Deferred.doneUnsafe(answer, Effect.succeed(params)))
  })
  yield* Effect.addFinalizer(() => Effect.sync(() => listener.close().closeAllConnections()))
  yield* attempt(() => once(listener.listen(port, "127.0.0.1"), "listening"))
  const address = listener.address()
  const redirectUrl = `http://127.0.0.1:${Predicate.isObject(address) ? address.port : port}/callback`
  return { redirectUrl, answer: Deferred.await(answer) }
})

/** A refusal may say where the server's metadata is, and which scopes it wants. */
const challengeOf = async (url: URL, server: RemoteServer, fetch: FetchLike) => {
  const headers = { ...server.headers, accept: "application/json, text/event-stream" }
  const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" })
  const ping = { method: "POST", headers: { ...headers, "content-type": "application/json" }, body }
  const response = await fetch(url, server.type === "sse" ? { headers } : ping)
  await response.body?.cancel()
  return extractWWWAuthenticateParams(response)
}

/** What the client's two legs of the flow hand to each other. */
interface Flow {
  client?: StoredOAuthClientInformation | undefined
  discovery?: OAuthDiscoveryState
  verifier?: string
  resource?: string
  link?: URL
  tokens?: StoredOAuthTokens
}

const providerFor = (flow: Flow, redirectUrl: string, state: string): OAuthClientProvider => ({
  redirectUrl,
  // The client would print advice for programmers. Its failures are thrown too.
  sdkLogger: {},
  clientMetadata: {
    client_name: "caretwire",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  },
  state: () => state,
  clientInformation: () => flow.client,
  saveClientInformation: (client) => void (flow.client = client),
  discoveryState: () => flow.discovery,
  saveDiscoveryState: (discovery) => void (flow.discovery = discovery),
  codeVerifier: () => flow.verifier ?? "",
  saveCodeVerifier: (verifier) => void (flow.verifier = verifier),
  saveResourceUrl: (resource) => void (flow.resource = resource),
  redirectToAuthorization: (link) => void (flow.link = link),
  tokens: () => undefined,
  saveTokens: (tokens) => void (flow.tokens = tokens),
})

const toLogin = ({ client, discovery, resource, tokens }: Flow, server: RemoteServer): Store.Login | undefined => {
  if (!client || !discovery || !tokens) return undefined
  const metadata = discovery.authorizationServerMetadata
  return {
    ...fromTokens(tokens),
    clientId: client.client_id,
    clientSecret: server.auth?.clientId === undefined ? client.client_secret : undefined,
    tokenEndpoint: metadata?.token_endpoint ?? new URL("/token", discovery.authorizationServerUrl).href,
    authMethods: [selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? [])],
    resource,
  }
}

const remote = (server: Server): Effect.Effect<RemoteServer, string> =>
  "url" in server
    ? Effect.succeed(server)
    : Effect.fail("problem" in server ? server.problem : "It is a local server, which needs no login.")

const run = Effect.fnUntraced(function* (given: Server, options: LoginOptions, flow: Flow) {
  const server = yield* remote(given)
  const url = yield* urlOf(server)
  if (hasOwnAuthorization(server))
    return yield* Effect.fail("Its config has an Authorization header, which is sent instead of a login. Remove it.")
  // A store that cannot take the login should say so before the user has done their part.
  yield* Store.update(url, Effect.succeed)
  const { clientId, clientSecret, scopes } = server.auth ?? {}
  if (clientId !== undefined)
    flow.client = { client_id: clientId, ...(clientSecret && { client_secret: clientSecret }) }
  const state = randomBytes(24).toString("base64url")
  const { redirectUrl, answer } = yield* listen(options.port ?? 0, state)
  const [provider, fetch] = [providerFor(flow, redirectUrl, state), oauthFetch(options)]
  const until =
    (signal: AbortSignal): FetchLike =>
    (target, init) =>
      fetch(target, { ...init, signal })
  const { resourceMetadataUrl, scope: asked } = yield* attempt((signal) => challengeOf(url, server, until(signal)))
  const scope = scopes?.join(" ") || asked
  const common = { serverUrl: url, ...(resourceMetadataUrl && { resourceMetadataUrl }), ...(scope && { scope }) }

  yield* Effect.mapError(
    attempt((signal) => auth(provider, { ...common, fetchFn: until(signal) })),
    (cause) =>
      flow.discovery && !flow.client
        ? `${messageOf(cause)}\nIf the server does not register clients itself, put yours in auth.CLIENT_ID.`
        : cause,
  )
  // The link goes to the system's opener, which would also run other kinds of address.
  if (flow.link === undefined || !isPrivate(flow.link)) return yield* Effect.fail("Its login page does not use https.")
  yield* options.onLink(flow.link.href)
  const duration = Duration.fromInputUnsafe(options.timeout ?? TIMEOUT)
  const params = yield* Effect.timeoutOrElse(answer, {
    duration,
    orElse: () => Effect.fail(`The browser did not come back within ${Duration.format(duration)}.`),
  })
  const [code, iss] = [params.get("code"), params.get("iss")]
  if (!code) return yield* Effect.fail(`It was refused: ${params.get("error_description") ?? params.get("error")}`)
  yield* attempt((signal) =>
    auth(provider, { ...common, authorizationCode: code, ...(iss && { iss }), fetchFn: until(signal) }),
  )
  const login = toLogin(flow, server)
  if (login === undefined) return yield* Effect.fail("The server gave no token.")
  yield* Store.update(url, () => Effect.succeed(login))
}, Effect.scoped)

export const logIn = (server: Server, options: LoginOptions): Effect.Effect<void, AgentError> =>
  Effect.suspend(() => {
    const flow: Flow = {}
    return Effect.mapError(run(server, options, flow), (cause) => {
      const secrets = [...("url" in server ? secretsOf(server) : []), flow.client?.client_secret, flow.verifier]
      const text = Secrets.scrubber(secrets.filter(Predicate.isString))(messageOf(cause))
      return invalid(`The login failed. ${text.slice(0, MAX_ERROR_LENGTH)}`)
    })
  })

export const logOut = (server: Server): Effect.Effect<boolean, AgentError> =>
  Effect.gen(function* () {
    let wasThere = false
    yield* Store.update(yield* Effect.flatMap(remote(server), urlOf), (login) => {
      wasThere = login !== undefined
      return Effect.undefined
    })
    return wasThere
  }).pipe(Effect.mapError((cause) => invalid(`No login was deleted. ${messageOf(cause)}`)))
