/** One server, with its tools as caretwire's. A session that has ended is replaced at the next request. */
import type { Resource, ResourceContent } from "@caretwire/agent/McpServers"
import { progress, type Tool } from "@caretwire/agent/Tool"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import { ProtocolError, SdkHttpError, type Tool as McpTool } from "@modelcontextprotocol/client"
import type * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Queue from "effect/Queue"
import * as RcRef from "effect/RcRef"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { KEY_NAME, messageOf } from "./errors.ts"
import { Authorizer } from "./oauth.ts"
import { toOutput, toResourceContent } from "./output.ts"
import type { LocalServer, Options, RemoteServer } from "./Server.ts"
import { open, type Owner, request, type Session } from "./session.ts"
import { variablesFor } from "./stdio.ts"

const START_TIMEOUT = "30 seconds"
const KEPT_STDERR = 16 * 1024
const MAX_ERROR_LENGTH = 8 * 1024
const MIN_SECRET_LENGTH = 8
const MIN_PATH_KEY_LENGTH = 20
const WAITING_REPORTS = 64
const RESOURCE_NOT_FOUND = -32002
const INVALID_PARAMS = -32602

/** What a server offered when it was last asked. */
export interface Listing {
  readonly tools: ReadonlyArray<Tool>
  readonly instructions: string | undefined
  readonly hasResources: boolean
  /** One sentence for each tool that is left out. */
  readonly problems: ReadonlyArray<string>
}

export interface Failure {
  readonly state: "failed" | "needs-login"
  readonly problem: string
}

export interface Connection {
  /** Starts the server if need be. */
  readonly list: Effect.Effect<Listing, Failure>
  /** Whether the tools may have changed since `list`. */
  readonly isStale: () => boolean
  readonly listResources: Effect.Effect<ReadonlyArray<Resource>, string>
  readonly readResource: (uri: string) => Effect.Effect<ResourceContent | undefined, string>
}

/** Hosted servers put a key in the query, or in the path. */
const keysIn = (address: string): Array<string> => {
  const url = URL.parse(address)
  const segments = url?.pathname.split("/").filter(({ length }) => length >= MIN_PATH_KEY_LENGTH) ?? []
  return url?.host ? [url.password, ...url.searchParams.values(), ...segments] : []
}

/** Most arguments are names and paths, which an error must show. So only those that are called a key count. */
const keysAmong = (args: ReadonlyArray<string>): Array<string> =>
  args.flatMap((arg, index) => {
    const [, name = "", value = ""] = /^([\w-]+)(?:=|:(?!\/\/))(.*)$/s.exec(arg) ?? [arg, args[index - 1], arg]
    return [...keysIn(value), ...(/^[\w-]+$/.test(name) && KEY_NAME.test(name) ? [value] : [])]
  })

/** Any variable or header may be a key, whole or after a word such as `Bearer`. */
export const secretsOf = (server: LocalServer | RemoteServer): Array<string> => {
  const values =
    "command" in server
      ? [
          ...Object.values(server.env ?? {}),
          ...Object.values(variablesFor(server)).flatMap(keysIn),
          ...keysAmong((server.args ?? []).map(String)),
        ]
      : [...Object.values(server.headers ?? {}), ...keysIn(server.url), server.auth?.clientSecret ?? ""]
  return values.flatMap((value) => [value, ...value.split(" ")]).filter((part) => part.length >= MIN_SECRET_LENGTH)
}

/** The specification says 404 for a session that the server has forgotten, and many servers say 400. */
const isForgotten = ({ transport }: Session, error: unknown): boolean =>
  transport.sessionId !== undefined && error instanceof SdkHttpError && [400, 404].includes(error.status)

/** The code for a missing resource changed in MCP 2026-07-28, and servers used the new one before. */
const isMissing = (error: unknown): boolean =>
  error instanceof ProtocolError && [RESOURCE_NOT_FOUND, INVALID_PARAMS].includes(error.code)

const hasAudience = Schema.is(Schema.Struct({ ui: Schema.Struct({ visibility: Schema.Array(Schema.Unknown) }) }))

/** A tool that runs only as a task would fail every call, and some tools are only for the buttons of a server's own app. */
const isForModel = ({ execution, _meta }: McpTool): boolean =>
  execution?.taskSupport !== "required" && (!hasAudience(_meta) || _meta.ui.visibility.includes("model"))

const progressText = ({ message, progress: done, total }: Readonly<Record<string, unknown>>): string => {
  const count = Predicate.isNumber(total) ? `${done} of ${total}` : undefined
  return Predicate.isString(message) && message ? `${message}${count ? ` (${count})` : ""}` : (count ?? String(done))
}

/** Nothing is started before the first request. */
export const makeConnection = Effect.fnUntraced(function* (
  name: string,
  server: LocalServer | RemoteServer,
  options: Options,
): Effect.fn.Return<Connection, never, Scope.Scope> {
  const authorizer = new Authorizer(name, "url" in server ? server : undefined, options)
  const scrub = (text: string): string => Secrets.scrubber([...secretsOf(server), ...authorizer.secrets])(text)
  const explain = (cause: unknown): string =>
    scrub(`${cause instanceof SdkHttpError ? `HTTP ${cause.status}. ` : ""}${messageOf(cause)}`).slice(
      0,
      MAX_ERROR_LENGTH,
    )
  const duration = Duration.fromInputUnsafe(options.startTimeout ?? START_TIMEOUT)
  const inTime = <A, R>(effect: Effect.Effect<A, unknown, R>): Effect.Effect<A, unknown, R> =>
    Effect.timeoutOrElse(effect, {
      duration,
      orElse: () => Effect.fail(`It timed out after ${Duration.format(duration)}.`),
    })

  let [stderr, isStale, calls] = ["", true, 0]
  const badTools = new Set<string>()
  const reports = new Map<unknown, Queue.Queue<string, Cause.Done>>()
  const owner: Owner = {
    fetch: authorizer.fetch,
    onStderr: (text) => (stderr = (stderr + text).slice(-KEPT_STDERR)),
    onToolsChanged: () => (isStale = true),
    onBadTool: (problem) => badTools.add(problem),
    onProgress: (params) => {
      const queue = reports.get(params["progressToken"])
      if (queue !== undefined) Queue.offerUnsafe(queue, progressText(params))
    },
  }
  const sessions = yield* RcRef.make({
    acquire: inTime(open(server, options, owner)),
    idleTimeToLive: Duration.infinity,
  })
  let isStopped = false
  yield* Effect.addFinalizer(() => Effect.sync(() => (isStopped = true)))
  const latest = Effect.suspend(() =>
    isStopped ? Effect.fail("The server was stopped when its scope closed.") : RcRef.get(sessions),
  )
  let replaced: Session | undefined
  const current = Effect.flatMap(latest, (session) => {
    if (!session.isOver) return Effect.succeed(session)
    // Of the calls that find a session over, only the first replaces it.
    const retire = replaced === session ? Effect.void : RcRef.invalidate(sessions)
    replaced = session
    isStale = true
    return Effect.andThen(retire, latest)
  })

  /** A request is sent again only if the server refused it unread, so that no tool runs twice. */
  const withSession = <A>(use: (session: Session) => Effect.Effect<A, unknown>): Effect.Effect<A, unknown> =>
    Effect.scoped(
      Effect.flatMap(current, (session) =>
        Effect.catch(use(session), (error) => {
          if (!isForgotten(session, error)) return Effect.fail(error)
          session.isOver = true
          return Effect.flatMap(current, use)
        }),
      ),
    )

  const call = Effect.fnUntraced(function* (toolDefinition: McpTool, args: Schema.JsonObject) {
    const [progressToken, queue] = [++calls, yield* Queue.sliding<string, Cause.Done>(WAITING_REPORTS)]
    const params = { name: toolDefinition.name, arguments: args, _meta: { progressToken } }
    reports.set(progressToken, queue)
    const calling = withSession(({ client }) =>
      request((limits) => client.callTool(params, { ...limits, toolDefinition })),
    ).pipe(Effect.ensuring(Effect.suspend(() => (reports.delete(progressToken), Queue.end(queue)))))
    const [result] = yield* Effect.all([calling, Stream.runForEach(Stream.fromQueue(queue), progress)], {
      concurrency: 2,
    })
    return toOutput(result)
  }, Effect.mapError(explain))

  const toTool = (tool: McpTool): Tool => ({
    name: tool.name,
    description: tool.description,
    parameters: tool.inputSchema,
    mcp: { server: name, tool: tool.name, hints: tool.annotations ?? {} },
    needsApproval: tool.annotations?.destructiveHint === true,
    run: (args) => call(tool, args),
  })

  const listOn = ({ client }: Session): Effect.Effect<Listing, unknown> =>
    request(async (limits) => {
      // A change that is reported from here on may be missing from the answer.
      isStale = false
      badTools.clear()
      const { tools: hasTools, resources } = client.getServerCapabilities() ?? {}
      const all = hasTools ? (await client.listTools(undefined, { ...limits, cacheMode: "bypass" })).tools : []
      const usable = all.filter((tool) => isForModel(tool) && !server.disabledTools?.includes(tool.name))
      return {
        tools: [...new Map(usable.map((tool) => [tool.name, tool])).values()].map(toTool),
        instructions: client.getInstructions()?.trim() || undefined,
        hasResources: resources !== undefined,
        problems: [...badTools],
      }
    })

  return {
    list: Effect.catch(inTime(withSession(listOn)), (cause) => {
      const failure: Failure =
        authorizer.advice === undefined
          ? { state: "failed", problem: `${explain(cause)}\n${scrub(stderr)}`.trim() }
          : { state: "needs-login", problem: scrub(authorizer.advice) }
      stderr = ""
      return Effect.andThen(RcRef.invalidate(sessions), Effect.fail(failure))
    }),
    isStale: () => isStale,
    listResources: withSession(({ client }) =>
      request((limits) => client.listResources(undefined, { ...limits, cacheMode: "bypass" })),
    ).pipe(
      inTime,
      Effect.mapBoth({
        onSuccess: ({ resources }) =>
          resources.map(({ mimeType, ...resource }) => ({ ...resource, server: name, mediaType: mimeType })),
        onFailure: explain,
      }),
    ),
    readResource: (uri) =>
      withSession(({ client }) =>
        request((limits) => client.readResource({ uri }, { ...limits, cacheMode: "bypass" })),
      ).pipe(
        Effect.map(toResourceContent),
        Effect.catch((error) => (isMissing(error) ? Effect.undefined : Effect.fail(explain(error)))),
      ),
  }
})
