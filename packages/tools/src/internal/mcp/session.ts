/** Opens one connection to a server, in the first dialect that the server accepts. */
import { VERSION } from "@caretwire/protocol/shared/version"
import { Client, type FetchLike, ProtocolError, SdkHttpError, type Transport } from "@modelcontextprotocol/client"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Result from "effect/Result"
import * as Scope from "effect/Scope"
import { endSession, openHttp } from "./http.ts"
import { mendLists } from "./lists.ts"
import type { LocalServer, Options, RemoteServer } from "./Server.ts"
import { openStdio } from "./stdio.ts"

const CLIENT = { name: "caretwire", version: VERSION }
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024

/** Our own deadlines bound every request, so the client's is set as high as a timer goes. */
const NO_TIMEOUT = 2 ** 31 - 1

export interface Session {
  readonly client: Client
  readonly transport: Transport
  /** Whether the next call needs a new session. */
  isOver: boolean
}

type Server = LocalServer | RemoteServer

/** What a session tells its owner, and how it reaches a remote server. */
export interface Owner {
  readonly fetch: FetchLike
  readonly onStderr: (text: string) => void
  readonly onToolsChanged: () => void
  /** Gets the name of a tool that cannot be used, and the reason. */
  readonly onBadTool: (problem: string) => void
  readonly onProgress: (params: Readonly<Record<string, unknown>>) => void
}

interface Dialect {
  readonly http: "http" | "sse"
  /** `legacy` sends `initialize`. `auto` first sends `server/discover`, as MCP 2026-07-28 needs. */
  readonly mode: "legacy" | "auto"
}

/** `initialize` comes first, because some older servers exit or stay silent at a method that they do not know. */
const dialectsOf = (server: Server): ReadonlyArray<Dialect> => {
  const current: Array<Dialect> = [
    { http: "http", mode: "legacy" },
    { http: "http", mode: "auto" },
  ]
  const sse: Dialect = { http: "sse", mode: "legacy" }
  return "command" in server ? current : server.type === "sse" ? [sse] : [...current, sse]
}

/** Whether the server turned the request down in a way that another dialect may mend. */
const isWrongDialect = (error: unknown): boolean =>
  error instanceof SdkHttpError
    ? error.status >= 400 && error.status < 500 && ![401, 403, 429].includes(error.status)
    : error instanceof ProtocolError

export const request = <A>(
  send: (options: { signal: AbortSignal; timeout: number }) => Promise<A>,
): Effect.Effect<A, unknown> =>
  Effect.tryPromise({ try: (signal) => send({ signal, timeout: NO_TIMEOUT }), catch: (cause) => cause })

/** Runs in a part of the scope that closes at once if it fails. */
export const undoneOnFailure = <A, E>(
  effect: Effect.Effect<A, E, Scope.Scope>,
  finalizers?: "parallel",
): Effect.Effect<A, E, Scope.Scope> =>
  Effect.flatMap(
    Effect.flatMap(Effect.scope, (scope) => Scope.fork(scope, finalizers)),
    (part) => Effect.onError(Scope.provide(effect, part), (cause) => Scope.close(part, Exit.failCause(cause))),
  )

export const open = Effect.fnUntraced(function* (
  server: Server,
  options: Options,
  owner: Owner,
): Effect.fn.Return<Session, unknown, Scope.Scope> {
  const limit = options.maxMessageBytes ?? MAX_MESSAGE_BYTES
  const speak = Effect.fnUntraced(function* ({ http, mode }: Dialect): Effect.fn.Return<Session, unknown, Scope.Scope> {
    const transport = yield* "command" in server
      ? openStdio(server, limit, owner.onStderr)
      : openHttp(server, http, limit, owner.fetch)
    yield* Effect.addFinalizer(() =>
      Effect.andThen(endSession(transport), Effect.ignore(request(() => transport.close()))),
    )
    // From MCP 2026-07-28 on, a server reports changes only to a client that has asked.
    const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged: owner.onToolsChanged } }
    const client = new Client(CLIENT, { versionNegotiation: { mode }, listChanged })
    const session = { client, transport, isOver: false }
    session.client.onclose = () => void (session.isOver = true)
    yield* request((limits) => session.client.connect(transport, limits))
    const deliver = transport.onmessage
    transport.onmessage = (message, extra) => {
      if (!("method" in message)) return deliver?.(mendLists(message, owner.onBadTool), extra)
      // The client handles a notification a moment late, when the answer behind it has already ended the call.
      if (message.method === "notifications/progress") return owner.onProgress(message.params ?? {})
      if (message.method === "notifications/tools/list_changed") owner.onToolsChanged()
      deliver?.(message, extra)
    }
    return session
  })
  const errors: Array<unknown> = []
  for (const dialect of dialectsOf(server)) {
    const outcome = yield* Effect.result(undoneOnFailure(speak(dialect)))
    if (Result.isSuccess(outcome)) return outcome.success
    errors.push(outcome.failure)
    if (!isWrongDialect(errors[0])) break
  }
  return yield* Effect.fail(errors[0])
})
