/**
 * What a turn takes from MCP servers: their tools, instructions and resources. `Mcp.start` gives a
 * value of this type, for a turn's `mcp` option.
 *
 * ```ts
 * import { Agent, type McpServers } from "caretwire"
 *
 * export const triage = (mcp: McpServers.McpServers) => Agent.run({ prompt: "Label the new issues.", mcp })
 * ```
 */
import type * as Effect from "effect/Effect"
import type { Tool } from "./Tool.ts"

/** A document that a server offers for reading. */
export interface Resource {
  readonly server: string
  readonly uri: string
  readonly name?: string | undefined
  readonly description?: string | undefined
  readonly mediaType?: string | undefined
}

/** What a resource holds. */
export interface ResourceContent {
  readonly mediaType?: string | undefined
  readonly data: string | Uint8Array
}

/** What the servers offer to one turn. */
export interface Offer {
  readonly tools: ReadonlyArray<Tool>
  /** What each server says about its own use. */
  readonly instructions: ReadonlyArray<{ readonly server: string; readonly text: string }>
  /** The names of the servers that have resources. */
  readonly resourceServers: ReadonlyArray<string>
  /** Which servers and tools are left out, and why. Each is given once. */
  readonly notices: ReadonlyArray<string>
}

/** Running servers. A failure is a sentence for the model. */
export interface McpServers {
  /** Asked at the start of each turn. No tool gets one of the `taken` names. */
  readonly offer: (taken?: ReadonlyArray<string>) => Effect.Effect<Offer>
  readonly listResources: (server: string) => Effect.Effect<ReadonlyArray<Resource>, string>
  /** Nothing if the server has no such resource. */
  readonly readResource: (server: string, uri: string) => Effect.Effect<ResourceContent | undefined, string>
}
