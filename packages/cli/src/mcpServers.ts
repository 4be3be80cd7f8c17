/** From the flags to MCP servers. Nothing is loaded for a turn that has none. */
import { realpath } from "node:fs/promises"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Running, Servers } from "@caretwire/tools/Mcp"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import type * as Scope from "effect/Scope"
import type { Invocation } from "./Command.ts"
import { readText } from "./files.ts"

const START_TIMEOUT_MS = 30_000

const loadMcp = Effect.promise(() => import("@caretwire/tools/Mcp"))

/** The servers that are saved for `root`, and those of `--mcp-config`, which win. */
export const serversOf = Effect.fnUntraced(function* (
  args: Invocation,
  root: string | undefined,
): Effect.fn.Return<Servers, AgentError> {
  const saved = root === undefined || args.has("no-mcp") ? {} : yield* (yield* loadMcp).find(root)
  const file = args.text("mcp-config")
  if (file === undefined) return saved
  const options = { workspaceFolder: args.text("workspace") }
  const named = yield* (yield* loadMcp).parseConfig(yield* readText(file, 1), file, options)
  // The named file may be the project's own, which then needs no other trust.
  const real = yield* Effect.promise(() => realpath(file).catch(() => file))
  return { ...Record.filter(saved, ({ sources }) => sources?.[0] !== real), ...named }
})

export const startServers = (
  args: Invocation,
  servers: Servers,
  ca: string | ReadonlyArray<string> | undefined,
): Effect.Effect<Running, AgentError, Scope.Scope> =>
  Effect.flatMap(loadMcp, ({ start }) =>
    start(servers, { startTimeout: Math.min(START_TIMEOUT_MS, args.number("timeout") ?? Infinity), ca }),
  )

/** A turn's `mcp` option. The servers run until the scope closes. `more` win over those of the flags. */
export const mcpOf = (
  args: Invocation,
  ca: string | ReadonlyArray<string> | undefined,
  more: Servers = {},
): Effect.Effect<Running | undefined, AgentError, Scope.Scope> =>
  Effect.flatMap(serversOf(args, args.text("workspace")), (found) => {
    const servers = { ...found, ...more }
    return Record.isEmptyReadonlyRecord(servers) ? Effect.undefined : startServers(args, servers, ca)
  })
