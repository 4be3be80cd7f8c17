import type { AgentError } from "@caretwire/agent/AgentError"
import type { Tool } from "@caretwire/agent/Tool"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { readConfig } from "./config.ts"

const START_TIMEOUT_MS = 30_000

/** Starts every server in the file. A tool gets its server's name in front only where two share a name. */
export const mcpTools = Effect.fnUntraced(function* (
  file: string | undefined,
  timeoutMs: number = Infinity,
): Effect.fn.Return<Array<Tool>, AgentError, Scope.Scope> {
  if (file === undefined) return []
  const servers = yield* readConfig(file)
  const { connect } = yield* Effect.promise(() => import("./connect.ts"))
  const offers = yield* Effect.forEach(
    servers,
    ([name, server]) =>
      Effect.map(connect(file, name, server, Math.min(START_TIMEOUT_MS, timeoutMs)), (tools) =>
        tools.map((tool) => ({ server: name, tool })),
      ),
    { concurrency: "unbounded" },
  )
  const counts = new Map<string, number>()
  for (const { tool } of offers.flat()) counts.set(tool.name, (counts.get(tool.name) ?? 0) + 1)
  return offers
    .flat()
    .map(({ server, tool }) =>
      counts.get(tool.name) === 1 ? tool : { ...tool, name: `${server.replace(/[^\w-]/g, "_")}_${tool.name}` },
    )
})
