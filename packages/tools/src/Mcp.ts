/**
 * Offers the tools of MCP servers to the model. Servers are reached over stdio, Streamable HTTP or SSE, and they stop
 * when the scope closes. The config files of Cursor, Claude Desktop and VS Code are read as they are saved.
 *
 * Only tools are used. Prompts, resources, sampling, elicitation and OAuth are left out, and a server's list of tools
 * is read once.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Tool } from "@caretwire/agent/Tool"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Config from "./internal/mcp/config.ts"
import { withUniqueNames } from "./internal/mcp/names.ts"
import type { ConfigOptions, Options, Servers } from "./internal/mcp/Server.ts"

export type { ConfigOptions, LocalServer, Options, RemoteServer, Server, Servers } from "./internal/mcp/Server.ts"

/**
 * Starts the servers, and gives their tools. A tool keeps its name, unless two servers use that name: then each gets
 * its server's name in front. If one server does not start, all are stopped, and the error names it.
 *
 * ```ts
 * import { Agent } from "caretwire/agent/Agent"
 * import * as Mcp from "caretwire/tools/Mcp"
 * import { Effect } from "effect"
 *
 * const program = Effect.gen(function* () {
 *   const tools = yield* Mcp.connect({ tickets: { url: "https://tickets.example.com/mcp" } })
 *   const agent = yield* Agent
 *   return yield* agent.run({ prompt: "Which tickets are open?", tools })
 * }).pipe(Effect.scoped)
 * ```
 */
export const connect = (
  servers: Servers,
  options: Options = {},
): Effect.Effect<ReadonlyArray<Tool>, AgentError, Scope.Scope> =>
  Effect.gen(function* () {
    // Loaded here, so that programs without MCP do not pay for its client at start-up.
    const { toolsOf } = yield* Effect.promise(() => import("./internal/mcp/tools.ts"))
    return withUniqueNames(yield* toolsOf(servers, options))
  })

/**
 * The enabled servers of a config file, with its variables expanded. An error names the file and the place in it.
 *
 * ```ts
 * import * as Mcp from "caretwire/tools/Mcp"
 * import { Effect } from "effect"
 *
 * const tools = Effect.flatMap(Mcp.readConfig(".cursor/mcp.json"), (servers) => Mcp.connect(servers))
 * ```
 */
export const readConfig = (file: string, options: ConfigOptions = {}): Effect.Effect<Servers, AgentError> =>
  Effect.flatMap(Config.readText(file), (text) => Config.parse(text, file, options))

/** Like {@link readConfig}, for text that has been read from `file` already. */
export const parseConfig = (
  text: string,
  file: string,
  options: ConfigOptions = {},
): Effect.Effect<Servers, AgentError> => Config.parse(text, file, options)
