/** The tools of a Messages request, after every change that its history makes to them. */
import { withExamples } from "@caretwire/agent/shared/HostParts"
import type { Definition } from "@caretwire/agent/Tool"
import { definition } from "../tools.ts"
import { allBlocks, type Body, type Tool } from "./schema.ts"

export interface Offer {
  readonly definitions: ReadonlyArray<Definition>
  /** The types of the tools that only Anthropic serves. */
  readonly dropped: ReadonlyArray<string>
}

export const toolsOf = ({ tools, messages, tool_choice: choice }: Body): Offer => {
  const declared = new Map<string, Exclude<Tool, { type: "other" }>>()
  const dropped: Array<string> = []
  /** What the history has done last with a tool. */
  const isOffered = new Map<string, boolean>(choice?.type === "tool" ? [[choice.name, true]] : [])
  const declare = (tool: Tool): void =>
    void (tool.type === "other" ? dropped.push(tool.name) : declared.set(tool.name, tool))

  for (const tool of tools ?? []) declare(tool)
  for (const block of allBlocks(messages)) {
    if (block.type === "tool_reference") isOffered.set(block.tool_name, true)
    if (block.type !== "tool_addition" && block.type !== "tool_removal") continue
    const { tool } = block
    if (tool.type === "other") dropped.push(tool.name)
    else if (tool.type === "tool_reference") isOffered.set(tool.name, block.type === "tool_addition")
    else {
      declare(tool.definition)
      isOffered.set(tool.definition.name, true)
    }
  }

  // Without Anthropic's search, nothing would ever load the tools that wait for it.
  const loadsAll = dropped.some((type) => type.startsWith("tool_search"))
  const definitions = [...declared.values()]
    .filter(({ name, defer_loading }) => isOffered.get(name) ?? (loadsAll || !defer_loading))
    .map((tool) => definition(tool.name, withExamples(tool.description, tool.input_examples), tool.input_schema))
  return { definitions, dropped }
}
