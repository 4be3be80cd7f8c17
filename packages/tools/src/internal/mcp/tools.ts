/** The servers' tools as caretwire's. A session that has ended is replaced at the next call. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Tool } from "@caretwire/agent/Tool"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import { SdkHttpError, type Tool as McpTool } from "@modelcontextprotocol/client"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as RcRef from "effect/RcRef"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { invalid, messageOf } from "./errors.ts"
import type { Offer } from "./names.ts"
import { toOutput } from "./output.ts"
import type { Options, Server, Servers } from "./Server.ts"
import { open, request, type Session, undoneOnFailure } from "./session.ts"

const START_TIMEOUT = "30 seconds"
const KEPT_STDERR = 16 * 1024
const MAX_ERROR_LENGTH = 8 * 1024
const MIN_SECRET_LENGTH = 8

/** Any variable, header or query value may be a key, whole or after a word such as `Bearer`. */
const scrubberFor = (server: Server): ((text: string) => string) => {
  const values =
    "command" in server
      ? Object.values(server.env ?? {})
      : [...Object.values(server.headers ?? {}), ...(URL.parse(server.url)?.searchParams.values() ?? [])]
  const parts = values.flatMap((value) => [value, ...value.split(" ")])
  return Secrets.scrubber(parts.filter((part) => part.length >= MIN_SECRET_LENGTH))
}

/** The specification says 404 for a session that the server has forgotten, and many servers say 400. */
const isForgotten = ({ transport }: Session, error: unknown): boolean =>
  transport.sessionId !== undefined && error instanceof SdkHttpError && [400, 404].includes(error.status)

const list = ({ client }: Session): Effect.Effect<ReadonlyArray<McpTool>, unknown> =>
  client.getServerCapabilities()?.tools
    ? request(async (limits) => (await client.listTools(undefined, limits)).tools)
    : Effect.succeed([])

const offersOf = Effect.fnUntraced(function* (
  name: string,
  server: Server,
  options: Options,
): Effect.fn.Return<Array<Offer>, AgentError, Scope.Scope> {
  const scrub = scrubberFor(server)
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

  let stderr = ""
  const sessions = yield* RcRef.make({
    acquire: inTime(open(server, options, (text) => (stderr = (stderr + text).slice(-KEPT_STDERR)))),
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

  const toTool = (tool: McpTool): Tool => ({
    name: tool.name,
    description: tool.description,
    parameters: tool.inputSchema,
    mcp: { server: name, tool: tool.name, hints: tool.annotations ?? {} },
    needsApproval: tool.annotations?.destructiveHint === true,
    run: (args) =>
      withSession(({ client }) => {
        // The tool has run by the time its output could be checked, and the model can use an imperfect result.
        const toolDefinition = { ...tool, outputSchema: undefined }
        return request((limits) => client.callTool({ name: tool.name, arguments: args }, { ...limits, toolDefinition }))
      }).pipe(Effect.mapBoth({ onSuccess: toOutput, onFailure: explain })),
  })

  const tools = yield* Effect.mapError(inTime(withSession(list)), (cause) =>
    invalid(`The MCP server ${JSON.stringify(name)} did not start: ${explain(cause)}\n${scrub(stderr)}`.trim()),
  )
  // A tool that runs only as a task would fail every call.
  const usable = tools.filter(({ execution }) => execution?.taskSupport !== "required")
  return [...new Map(usable.map((tool) => [tool.name, tool])).values()].map((tool) => ({
    server: name,
    tool: toTool(tool),
  }))
})

const isServer = Schema.is(
  Schema.Union([
    Schema.Struct({ command: Schema.NonEmptyString, args: Schema.optional(Schema.Array(Schema.Unknown)) }),
    Schema.Struct({ url: Schema.Union([Schema.String, Schema.URL]) }),
  ]),
)

export const toolsOf = Effect.fnUntraced(function* (
  servers: Servers,
  options: Options,
): Effect.fn.Return<Array<Offer>, AgentError, Scope.Scope> {
  // For callers without types, who often pass a whole config file's value.
  const example = 'such as { files: { command: "npx", args: ["server"] } }'
  if (!Predicate.isObject(servers)) return yield* invalid(`Give the MCP servers by name, ${example}.`)
  const [wrong] = Object.entries(servers).find(([, server]) => !isServer(server)) ?? []
  if (wrong !== undefined)
    return yield* invalid(
      `The MCP server ${JSON.stringify(wrong)} needs a command with an array of args, or a url. Give the servers by name, ${example}.`,
    )
  const starting = Effect.forEach(Object.entries(servers), ([name, server]) => offersOf(name, server, options), {
    concurrency: "unbounded",
  })
  return (yield* undoneOnFailure(starting, "parallel")).flat()
})
