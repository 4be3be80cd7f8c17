/** The protocol's methods, and the sessions that are open. */
import { randomUUID } from "node:crypto"
import { isAbsolute, resolve } from "node:path"
import * as Protocol from "@agentclientprotocol/sdk"
import type { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { Models } from "@caretwire/agent/Models"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { VERSION } from "@caretwire/protocol/shared/version"
import type { Servers } from "@caretwire/tools/Mcp"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberSet from "effect/FiberSet"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { Choices, Options, Services } from "./Options.ts"
import { Client } from "./Client.ts"
import { type Failure, toRequestError } from "./errors.ts"
import { Session } from "./Session.ts"
import type { Settings } from "./settings.ts"

const STORED_LOGIN = "stored-login"

const authMethods = ({ loginArgs }: Options, { auth }: Protocol.ClientCapabilities): Array<Protocol.AuthMethod> =>
  loginArgs && auth?.terminal
    ? [{ type: "terminal", id: "login", name: "Log in to Cursor", args: [...loginArgs] }]
    : [{ id: STORED_LOGIN, name: "Use the stored login", description: "Run `caretwire login` in a terminal first." }]

const byName = (pairs: ReadonlyArray<Protocol.EnvVariable>): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]))

/** One that does not start costs a notice, and not the session. */
const serversOf = ({ mcpServers, cwd }: Protocol.NewSessionRequest): Servers =>
  Object.fromEntries(
    mcpServers.map((server) => [
      server.name,
      "url" in server
        ? { type: server.type, url: server.url, headers: byName(server.headers), isOptional: true }
        : { command: server.command, args: server.args, env: byName(server.env), cwd, isOptional: true },
    ]),
  )

/** A request's signal is also aborted when the editor goes away. */
const isWithdrawn = ({ reason }: AbortSignal): boolean =>
  reason instanceof Protocol.RequestError && reason.code === Protocol.RequestError.requestCancelled().code

/** It fails without usable credentials, so it is also the test of the login. */
const listModels = Models.use((models) => models.list())

const listSessions = Effect.fnUntraced(function* ({ describe }: Options, { cwd }: Protocol.ListSessionsRequest) {
  if (describe === undefined) return yield* Effect.fail(Protocol.RequestError.methodNotFound("session/list"))
  const sessions: Array<Protocol.SessionInfo> = []
  for (const { name, updatedAt } of yield* ConversationStore.use((store) => store.list)) {
    const listing = yield* describe(name)
    if (listing && (!cwd || resolve(cwd) === resolve(listing.cwd)))
      sessions.push({ sessionId: name, ...listing, updatedAt: new Date(updatedAt).toISOString() })
  }
  return { sessions }
})

/** When the scope closes, the requests in progress are interrupted first, and then the sessions are closed. */
export const makeApp = Effect.fnUntraced(function* (
  options: Options,
): Effect.fn.Return<Protocol.AgentApp, never, Services | Scope.Scope> {
  const allSessions = yield* Scope.fork(yield* Effect.scope)
  const fork = yield* FiberSet.makeRuntime<Services>()
  const sessions = new Map<string, { readonly session: Session; readonly scope: Scope.Closeable }>()
  const loading = Semaphore.makeUnsafe(1)
  let capabilities: Protocol.ClientCapabilities = {}

  const handler =
    <Params, A>(
      body: (params: Params, peer: Protocol.AgentContext, signal: AbortSignal) => Effect.Effect<A, Failure, Services>,
    ) =>
    ({ params, client, signal }: Protocol.AgentHandlerContext<Params>): Promise<A> =>
      new Promise((succeed, fail) => {
        const answering = Effect.tapDefect(
          Effect.suspend(() => body(params, client, signal)),
          Effect.logError,
        )
        fork(answering, { signal }).addObserver((exit) =>
          Exit.isSuccess(exit) ? succeed(exit.value) : fail(toRequestError(exit.cause)),
        )
      })

  const withSession = <A>(
    id: string,
    use: (session: Session) => Effect.Effect<A, AgentError, Services>,
  ): Effect.Effect<A, Failure, Services> => {
    const entry = sessions.get(id)
    return entry ? use(entry.session) : Effect.fail(Protocol.RequestError.sessionNotFound(id))
  }

  const close = Effect.fnUntraced(function* (id: string) {
    const entry = sessions.get(id)
    if (entry === undefined) return
    sessions.delete(id)
    yield* entry.session.stop
    yield* Scope.close(entry.scope, Exit.void)
  }, Effect.uninterruptible)

  const open = Effect.fnUntraced(function* (
    id: string,
    request: Protocol.NewSessionRequest,
    peer: Protocol.AgentContext,
    earlier?: Choices,
  ) {
    const { cwd } = request
    if (!isAbsolute(cwd)) return yield* invalidInput("A session's cwd must be an absolute path.")
    const catalog = yield* listModels
    const client = new Client(peer, capabilities, id, cwd)
    const scope = yield* Scope.fork(allSessions)
    const setup = yield* options.open({ id, cwd, mcpServers: serversOf(request), editor: client.editor }).pipe(
      Scope.provide(scope),
      Effect.onError((cause) => Scope.close(scope, Exit.failCause(cause))),
    )
    const session = new Session(client, setup, catalog, earlier)
    sessions.set(id, { session, scope })
    return session
  })

  /** The editor knows a session only from the answer, which is written before the event loop turns. */
  const answerFor = (session: Session): Settings => {
    setImmediate(() => fork(session.offerSkills))
    return session.settings()
  }

  const load = Effect.fnUntraced(function* (request: Protocol.LoadSessionRequest, peer: Protocol.AgentContext) {
    const { sessionId: id } = request
    const earlier = sessions.get(id)?.session
    yield* close(id)
    const stored = yield* ConversationStore.use((store) => store.read(id))
    if (stored === undefined && !earlier) return yield* Effect.fail(Protocol.RequestError.sessionNotFound(id))
    const session = yield* open(id, request, peer, earlier?.choices())
    if (stored) yield* session.replay(stored)
    return answerFor(session)
  }, loading.withPermits(1))

  return Protocol.agent({ name: "caretwire" })
    .onRequest("initialize", ({ params }) => {
      capabilities = params.clientCapabilities ?? {}
      return {
        protocolVersion: Protocol.PROTOCOL_VERSION,
        agentInfo: { name: "caretwire", version: VERSION },
        authMethods: authMethods(options, capabilities),
        agentCapabilities: {
          loadSession: true,
          promptCapabilities: { image: true, embeddedContext: true },
          mcpCapabilities: { http: true, sse: true },
          sessionCapabilities: { close: {}, ...(options.describe && { list: {} }) },
        },
      }
    })
    .onRequest(
      "authenticate",
      handler(({ methodId }) =>
        methodId === STORED_LOGIN
          ? Effect.as(listModels, {})
          : Effect.fail(invalidInput(`There is no login method ${JSON.stringify(methodId)}.`)),
      ),
    )
    .onRequest(
      "session/new",
      handler((request, peer) => {
        const sessionId = `acp-${randomUUID()}`
        return Effect.map(open(sessionId, request, peer), (session) => ({ sessionId, ...answerFor(session) }))
      }),
    )
    .onRequest("session/load", handler(load))
    .onRequest(
      "session/list",
      handler((request) => listSessions(options, request)),
    )
    .onRequest(
      "session/close",
      handler(({ sessionId }) => Effect.as(close(sessionId), {})),
    )
    .onRequest(
      "session/prompt",
      handler(({ sessionId, prompt }, _, signal) =>
        withSession(sessionId, (session) => session.prompt(prompt, () => isWithdrawn(signal))),
      ),
    )
    .onRequest(
      "session/set_mode",
      handler(({ sessionId, modeId }) =>
        withSession(sessionId, (session) => Effect.as(session.choose("mode", modeId), {})),
      ),
    )
    .onRequest(
      "session/set_config_option",
      handler(({ sessionId, configId, value }) =>
        withSession(sessionId, (session) =>
          Effect.map(session.choose(configId, value), () => ({ configOptions: session.settings().configOptions })),
        ),
      ),
    )
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.session.cancel())
})
