import type { AgentError } from "@caretwire/agent/AgentError"
import type { Tool } from "@caretwire/agent/Tool"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Invocation } from "./Command.ts"
import { misuse } from "./failures.ts"
import { readText } from "./files.ts"

const START_TIMEOUT_MS = 30_000

/** Starts the servers that `--mcp-config` names. */
export const mcpTools = Effect.fnUntraced(function* (
  args: Invocation,
  ca: string | ReadonlyArray<string> | undefined,
): Effect.fn.Return<ReadonlyArray<Tool>, AgentError, Scope.Scope> {
  const file = args.text("mcp-config")
  if (file === undefined) return []
  const Mcp = yield* Effect.promise(() => import("@caretwire/tools/Mcp"))
  const servers = yield* Mcp.parseConfig(yield* readText(file, 1), file)
  const startTimeout = Math.min(START_TIMEOUT_MS, args.number("timeout") ?? Infinity)
  return yield* Effect.mapError(Mcp.connect(servers, { startTimeout, ca }), ({ message }) =>
    misuse(`${file}: ${message}`),
  )
})
