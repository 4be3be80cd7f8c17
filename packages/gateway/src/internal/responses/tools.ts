/** The kinds of tools that Responses has, as plain tools with one name each. */
import { joinSystem } from "@caretwire/agent/shared/HostStep"
import type { Definition } from "@caretwire/agent/Tool"
import { customTool } from "../openai/common.ts"
import { definition } from "../tools.ts"
import type { Tool } from "./schema.ts"

/** A tool that the client runs, and how its calls are written. */
export interface ClientTool {
  readonly kind: "function" | "custom" | "tool_search"
  readonly name: string
  readonly namespace: string | undefined
  readonly definition: Definition
}

export const TOOL_SEARCH = "tool_search"

export const flatName = (name: string, namespace: string | null | undefined): string =>
  namespace ? `${namespace}__${name}` : name

const resultShape = (schema: object | null | undefined): string | undefined =>
  schema ? `Its result has this JSON Schema: ${JSON.stringify(schema)}` : undefined

const toClientTools = (tool: Tool, within?: Extract<Tool, { type: "namespace" }>): Array<ClientTool> => {
  const namespace = within?.name
  switch (tool.type) {
    case "function":
    case "custom": {
      const name = flatName(tool.name, namespace)
      const description = joinSystem([tool.description ?? undefined, within?.description ?? undefined])
      const plain =
        tool.type === "function"
          ? definition(name, joinSystem([description, resultShape(tool.output_schema)]), tool.parameters)
          : customTool(name, description, tool.format)
      return [{ kind: tool.type, name: tool.name, namespace, definition: plain }]
    }
    case "namespace":
      return tool.tools.flatMap((member) => toClientTools(member, tool))
    // Codex hides its MCP tools behind this one.
    case "tool_search":
      return tool.execution === "client"
        ? [
            {
              kind: tool.type,
              name: TOOL_SEARCH,
              namespace,
              definition: definition(TOOL_SEARCH, tool.description, tool.parameters),
            },
          ]
        : []
    default:
      return []
  }
}

/** By the name that the model sees. Of two tools with one name, the later wins. */
export const clientTools = (tools: ReadonlyArray<Tool>): Map<string, ClientTool> =>
  new Map(tools.flatMap((tool) => toClientTools(tool)).map((tool) => [tool.definition.name, tool]))

export const droppedTools = (tools: ReadonlyArray<Tool>): Array<string> =>
  tools.flatMap((tool) => {
    if (tool.type === "other") return tool.name
    return tool.type === "tool_search" && tool.execution !== "client" ? tool.type : []
  })
