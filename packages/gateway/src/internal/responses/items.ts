/** A step's blocks and calls as the output items of a response. */
import type { ToolCall } from "@caretwire/agent/AgentEvent"
import type { Block } from "@caretwire/agent/shared/HostStep"
import { customInput } from "../openai/common.ts"
import type { Item } from "./schema.ts"
import type { ClientTool } from "./tools.ts"

/** Output is read again as input, when a later request builds on it. */
export type OutputItem = Item & { readonly id: string; readonly [field: string]: unknown }

/** Gives the next item's id with this prefix. */
export type NextId = (prefix: string) => string

export const blockPart = (block: Block, text: string): object =>
  block === "text" ? outputText(text) : { type: "summary_text", text }

const outputText = (text: string) => ({ type: "output_text", text, annotations: [], logprobs: [] }) as const

/** Without a text, the item has just begun. */
export const blockItem = (block: Block, nextId: NextId, text?: string): OutputItem => {
  const texts = text === undefined ? [] : [text]
  const status = text === undefined ? "in_progress" : "completed"
  return block === "text"
    ? { type: "message", id: nextId("msg"), status, role: "assistant", content: texts.map(outputText) }
    : { type: "reasoning", id: nextId("rs"), summary: texts.map((summary) => blockPart(block, summary)) }
}

export const callItem = (call: ToolCall, tool: ClientTool | undefined, nextId: NextId): OutputItem => {
  const shared = { call_id: call.id, status: "completed" }
  const named = { ...shared, name: tool?.name ?? call.name, namespace: tool?.namespace }
  switch (tool?.kind) {
    case "custom":
      return { type: "custom_tool_call", id: nextId("ctc"), ...named, input: customInput(call) }
    case "tool_search":
      return { type: "tool_search_call", id: nextId("tsc"), ...shared, execution: "client", arguments: call.args }
    default:
      return { type: "function_call", id: nextId("fc"), ...named, arguments: JSON.stringify(call.args) }
  }
}
