/** The input items of a Responses request as a host's history. */
import type { Entry, SaidPart } from "@caretwire/agent/shared/HostHistory"
import { file, foreign, type HostPart, leftOut, text, toolCall } from "@caretwire/agent/shared/HostParts"
import { attachment, isReasoning } from "../openai/common.ts"
import { looseResult, toolResult, toolsFound } from "../tools.ts"
import type * as Responses from "./schema.ts"
import { clientTools, flatName, TOOL_SEARCH } from "./tools.ts"

const toPart = (part: Responses.Part): HostPart | [] => {
  switch (part.type) {
    case "input_text":
    case "output_text":
    case "text":
      return text(part.text)
    case "refusal":
      return text(part.refusal)
    case "input_image":
      return part.image_url ? file("", part.image_url) : leftOut("an image that OpenAI stores", part.file_id)
    case "input_file":
      return attachment(part)
    case "input_audio":
      return leftOut("audio")
    case "other":
      return isReasoning(part.name) ? [] : foreign(part.name, part.json)
  }
}

const toContent = (content: string | ReadonlyArray<Responses.Part> | null | undefined): Array<HostPart> =>
  typeof content === "string" ? [text(content)] : (content ?? []).flatMap(toPart)

const said = (part: SaidPart): Entry => ({ role: "assistant", content: [part] })

/** Who is behind a kind of item that only OpenAI serves. What a tool gave must not speak as the system. */
const roleOf = (kind: string): "system" | "assistant" | "user" => {
  if (/_(reminder|deadline)$/.test(kind)) return "system"
  return /(_call|_request|_list_tools|^program)$/.test(kind) ? "assistant" : "user"
}

export const toEntry = (item: Responses.Item): Entry | [] => {
  if ("role" in item) {
    return { role: item.role === "developer" ? "system" : item.role, content: toContent(item.content) }
  }
  switch (item.type) {
    case "function_call":
      return said(toolCall(item.call_id, flatName(item.name, item.namespace), item.arguments))
    case "custom_tool_call":
      return said(toolCall(item.call_id, flatName(item.name, item.namespace), { input: item.input }))
    case "function_call_output":
    case "custom_tool_call_output": {
      const content = toContent(item.output)
      return item.call_id ? toolResult(item.call_id, content) : looseResult(item.name, content)
    }
    // A search that the vendor ran has no call id. The tools that it found are offered all the same.
    case "tool_search_call":
      return item.call_id ? said(toolCall(item.call_id, TOOL_SEARCH, item.arguments)) : []
    case "tool_search_output":
      return item.call_id ? toolResult(item.call_id, [toolsFound([...clientTools(item.tools).keys()])]) : []
    case "compaction":
      return {
        role: "user",
        content: [leftOut("a compaction item, which is an encrypted summary of the earlier chat")],
      }
    case "other":
      return { role: roleOf(item.name), content: [foreign(item.name, item.json)] }
    // One that is remembered has been replaced by its item. Reasoning would not have been sent anyway.
    case "item_reference":
      return item.id.startsWith("rs_") ? [] : said(leftOut("an earlier item that this server does not remember"))
    // The request's tools and effort take in the first two.
    case "additional_tools":
    case "configuration_update":
    case "reasoning":
      return []
  }
}
