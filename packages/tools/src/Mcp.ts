/**
 * Offers the tools, resources and instructions of MCP servers to the model. Servers are reached over stdio, Streamable
 * HTTP or SSE, and they stop when the scope closes. The config files of Cursor, Claude Desktop and VS Code are read as
 * they are saved. Prompts, sampling and elicitation are left out.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Tool } from "@caretwire/agent/Tool"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import type * as Scope from "effect/Scope"
import * as Config from "./internal/mcp/config.ts"
import * as Found from "./internal/mcp/find.ts"
import type { ConfigOptions, LoginOptions, Options, Running, Server, Servers } from "./internal/mcp/Server.ts"

export type {
  Common,
  ConfigOptions,
  InactiveServer,
  LocalServer,
  LoginOptions,
  OAuthClient,
  Options,
  RemoteServer,
  Running,
  Server,
  Servers,
  Status,
} from "./internal/mcp/Server.ts"

// Loaded on demand, so that programs without MCP do not pay for its client at start-up.
const loadRunning = Effect.promise(() => import("./internal/mcp/running.ts"))
const loadLogin = Effect.promise(() => import("./internal/mcp/login.ts"))

/**
 * Starts the servers, for a turn's `mcp` option. A server or a tool that does not work is left out, with a `notice`
 * event in the next turn. It fails only if none of the servers starts, not counting the optional ones.
 *
 * ```ts
 * import { Agent, Mcp } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const program = Effect.gen(function* () {
 *   const mcp = yield* Mcp.start({ tickets: { url: "https://tickets.example.com/mcp" } })
 *   return yield* Agent.run({ prompt: "Which tickets are open?", mcp })
 * }).pipe(Effect.scoped)
 * ```
 */
export const start = (servers: Servers, options: Options = {}): Effect.Effect<Running, AgentError, Scope.Scope> =>
  Effect.flatMap(loadRunning, ({ startAll }) => startAll(servers, options))

/**
 * Like {@link start}, but gives only the tools that the servers have now, for you to pick from or wrap. What is left out
 * is logged as a warning.
 *
 * ```ts
 * import { Agent, Mcp } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const program = Effect.gen(function* () {
 *   const all = yield* Mcp.connect({ tickets: { url: "https://tickets.example.com/mcp" } })
 *   const tools = all.filter((tool) => tool.mcp?.hints.readOnlyHint)
 *   return yield* Agent.run({ prompt: "Which tickets are open?", tools })
 * }).pipe(Effect.scoped)
 * ```
 */
export const connect = (
  servers: Servers,
  options: Options = {},
): Effect.Effect<ReadonlyArray<Tool>, AgentError, Scope.Scope> =>
  Effect.gen(function* () {
    const { tools, notices } = yield* (yield* start(servers, options)).offer()
    for (const notice of notices) yield* Effect.logWarning(notice)
    return tools
  })

/**
 * The servers of your own `~/.cursor/mcp.json`, and of each `.cursor/mcp.json` from the top of the repository down to
 * `root`. A project's servers are inactive until `Trust` says otherwise. All are optional.
 *
 * ```ts
 * import { Mcp } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const running = Effect.flatMap(Mcp.find("."), (servers) => Mcp.start(servers))
 * ```
 */
export const find = (
  root: string,
  options: Omit<ConfigOptions, "workspaceFolder"> = {},
): Effect.Effect<Servers, AgentError> => Found.find(root, options)

/**
 * The enabled servers of a config file, with its variables expanded. The file is trusted, because you name it. An entry
 * with a mistake becomes an inactive server, whose problem names the file and the place in it.
 *
 * ```ts
 * import { Mcp } from "caretwire"
 * import { Effect } from "effect"
 *
 * export const running = Effect.flatMap(Mcp.readConfig(".cursor/mcp.json"), (servers) => Mcp.start(servers))
 * ```
 */
export const readConfig = (file: string, options: ConfigOptions = {}): Effect.Effect<Servers, AgentError> =>
  Effect.flatMap(Config.readText(file), (text) => parseConfig(text, file, options))

/** Like {@link readConfig}, for text that has been read from `file` already. */
export const parseConfig = (
  text: string,
  file: string,
  options: ConfigOptions = {},
): Effect.Effect<Servers, AgentError> =>
  Effect.map(Config.parse(text, file, options), (servers) =>
    Record.filter(servers, (server) => !("state" in server && server.state === "disabled")),
  )

/**
 * Logs in to a remote server with OAuth, and stores the tokens in a private file. Every later connection to the same
 * URL sends them, and renews them.
 *
 * ```ts
 * import { Mcp } from "caretwire"
 * import { Console } from "effect"
 *
 * export const loggingIn = Mcp.login({ url: "https://tickets.example.com/mcp" }, { onLink: Console.log })
 * ```
 */
export const login = (server: Server, options: LoginOptions): Effect.Effect<void, AgentError> =>
  Effect.flatMap(loadLogin, ({ logIn }) => logIn(server, options))

/** Deletes a remote server's stored login, and says whether there was one. The server is not told. */
export const logout = (server: Server): Effect.Effect<boolean, AgentError> =>
  Effect.flatMap(loadLogin, ({ logOut }) => logOut(server))
