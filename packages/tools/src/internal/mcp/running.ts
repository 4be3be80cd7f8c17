/** Several servers as one. Each starts, fails and recovers by itself. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { McpServers, Offer } from "@caretwire/agent/McpServers"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { protectWhileRunning } from "../permissions/namedFiles.ts"
import { type Connection, type Listing, makeConnection } from "./connection.ts"
import { invalid, nameOf } from "./errors.ts"
import { withUniqueNames } from "./names.ts"
import type { Options, Running, Server, Servers, Status } from "./Server.ts"
import { undoneOnFailure } from "./session.ts"

const RETRY_AFTER_MS = 60_000
const NOTHING: Listing = { tools: [], instructions: undefined, hasResources: false, problems: [] }

interface State extends Listing {
  readonly state: Status["state"]
}

interface Member {
  readonly name: string
  readonly server: Server
  readonly connection: Connection | undefined
  readonly now: () => State
  /** Brings `now` up to date before a turn. */
  readonly refresh: Effect.Effect<void>
}

const startMember = Effect.fnUntraced(function* (
  name: string,
  server: Server,
  options: Options,
): Effect.fn.Return<Member, never, Scope.Scope> {
  if ("problem" in server) {
    const state = { ...NOTHING, state: server.state, problems: server.state === "disabled" ? [] : [server.problem] }
    return { name, server, connection: undefined, now: () => state, refresh: Effect.void }
  }
  const { sources = [] } = server
  const words = "command" in server ? [server.command, ...(server.args ?? []).map(String)] : []
  yield* protectWhileRunning({ words, cwd: "command" in server ? server.cwd : undefined, files: sources })
  const [scope, lock] = [yield* Effect.scope, yield* Semaphore.make(1)]
  const connection = yield* makeConnection(name, server, options)
  const title = `${sources.length > 0 ? `${sources[0]}: ` : ""}The ${nameOf(name)}`
  const ask: Effect.Effect<State> = Effect.match(connection.list, {
    onSuccess: (listing) => ({
      ...listing,
      state: "ready",
      problems: listing.problems.map((problem) => `${title} started. ${problem}`),
    }),
    onFailure: ({ state, problem }) => ({ ...NOTHING, state, problems: [`${title} did not start: ${problem}`] }),
  })
  let [current, triedAt] = [yield* ask, yield* Clock.currentTimeMillis]
  const update = Effect.map(ask, (state) => void (current = state))
  const refresh = Effect.flatMap(Clock.currentTimeMillis, (now) => {
    const isWorthWaiting = current.state === "ready" ? connection.isStale() : current.state === "needs-login"
    if (!isWorthWaiting && (current.state === "ready" || now - triedAt < RETRY_AFTER_MS)) return Effect.void
    triedAt = now
    // A server that has failed may hang again, so no turn waits for it. A turn that is cancelled leaves the work running.
    return Effect.flatMap(Effect.forkIn(update, scope), (fiber) => (isWorthWaiting ? Fiber.await(fiber) : Effect.void))
  })
  return { name, server, connection, now: () => current, refresh: lock.withPermit(Effect.asVoid(refresh)) }
})

const isServer = Schema.is(
  Schema.Union([
    Schema.Struct({ command: Schema.NonEmptyString, args: Schema.optional(Schema.Array(Schema.Unknown)) }),
    Schema.Struct({ url: Schema.Union([Schema.String, Schema.URL]) }),
    Schema.Struct({ problem: Schema.String }),
  ]),
)

/** For callers without types, who often pass a whole config file's value. */
const checkShape = (servers: Servers): Effect.Effect<void, AgentError> => {
  const example = 'such as { files: { command: "npx", args: ["server"] } }'
  if (!Predicate.isObject(servers)) return Effect.fail(invalid(`Give the MCP servers by name, ${example}.`))
  const [wrong] = Object.entries(servers).find(([, server]) => !isServer(server)) ?? []
  return wrong === undefined
    ? Effect.void
    : Effect.fail(
        invalid(
          `The ${nameOf(wrong)} needs a command with an array of args, or a url. Give the servers by name, ${example}.`,
        ),
      )
}

const asOne = (members: ReadonlyArray<Member>): Running => {
  const refresh = Effect.forEach(members, (member) => member.refresh, { concurrency: "unbounded", discard: true })
  let told = new Set<string>()
  const offerNow = (taken: ReadonlyArray<string>): Offer => {
    const states = members.map(({ name, now }) => ({ server: name, ...now() }))
    const problems = new Set(states.flatMap((state) => state.problems))
    const notices = [...problems].filter((problem) => !told.has(problem))
    told = problems
    return {
      tools: withUniqueNames(
        states.flatMap(({ server, tools }) => tools.map((tool) => ({ server, tool }))),
        taken,
      ),
      instructions: states.flatMap(({ server, instructions: text }) => (text ? [{ server, text }] : [])),
      resourceServers: states.filter(({ hasResources }) => hasResources).map(({ server }) => server),
      notices,
    }
  }
  const withResources = (server: string): Effect.Effect<Connection, string> =>
    Effect.suspend(() => {
      const { connection } = members.find(({ name, now }) => name === server && now().hasResources) ?? {}
      return connection ? Effect.succeed(connection) : Effect.fail(`There is no ${nameOf(server)} with resources.`)
    })
  const servers: McpServers = {
    offer: (taken = []) => Effect.map(refresh, () => offerNow(taken)),
    listResources: (server) => Effect.flatMap(withResources(server), ({ listResources }) => listResources),
    readResource: (server, uri) => Effect.flatMap(withResources(server), ({ readResource }) => readResource(uri)),
  }
  const statusOf = ({ name, server, now }: Member): Status => {
    const { state, tools, hasResources, problems } = now()
    return { name, state, source: server.sources?.[0], tools: tools.map((tool) => tool.name), hasResources, problems }
  }
  return { ...servers, status: Effect.sync(() => members.map(statusOf)) }
}

export const startAll = (servers: Servers, options: Options): Effect.Effect<Running, AgentError, Scope.Scope> =>
  Effect.gen(function* () {
    yield* checkShape(servers)
    const members = yield* Effect.forEach(
      Object.entries(servers),
      // The servers stop side by side, and the parts of each one in order.
      ([name, server]) => undoneOnFailure(startMember(name, server, options)),
      { concurrency: "unbounded" },
    )
    const needed = members.filter(({ server, now }) => !server.isOptional && now().state !== "disabled")
    if (needed.length > 0 && needed.every(({ now }) => now().state !== "ready"))
      return yield* invalid(needed.flatMap(({ now }) => now().problems).join("\n"))
    return asOne(members)
  }).pipe((starting) => undoneOnFailure(starting, "parallel"))
