/** An `effect/ai` call as a step. */
import type * as Steps from "@caretwire/agent/Steps"
import { output } from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import type { ProviderOptions } from "effect/ai/LanguageModel"
import type * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import { type Entry, readHistory, type SaidPart } from "@caretwire/agent/shared/HostHistory"
import { type HostCall, missingTools } from "@caretwire/agent/shared/HostStep"
import { file, type HostPart, text, toolCall } from "@caretwire/agent/shared/HostParts"

const toPart = (part: Prompt.TextPart | Prompt.FilePart): HostPart =>
  part.type === "text" ? text(part.text) : file(part.mediaType, part.data, part.fileName)

const said = (part: SaidPart): Entry => ({ role: "assistant", content: [part] })

/** Assistant messages in a row read as one, so each part can be a message. Approvals are the host's own affair. */
const fromPart = (part: Prompt.AssistantMessagePart | Prompt.ToolMessagePart): Entry | [] => {
  switch (part.type) {
    case "text":
    case "file":
      return said(toPart(part))
    case "reasoning":
      return said({ type: "thinking", text: part.text })
    case "tool-call":
      return said(toolCall(part.id, part.name, part.params))
    case "tool-result": {
      const content = part.modelOutput === undefined ? output(part.result).content : part.modelOutput.map(toPart)
      return { role: "tool", id: part.id, name: part.name, content, isError: part.isFailure }
    }
    default:
      return []
  }
}

const toEntries = (message: Prompt.Message): ReadonlyArray<Entry> => {
  if (message.role === "system") return [{ role: "system", content: [text(message.content)] }]
  return message.role === "user"
    ? [{ role: "user", content: message.content.map(toPart) }]
    : message.content.flatMap(fromPart)
}

const toChoice = (choice: ProviderOptions["toolChoice"]): Steps.ToolChoice => {
  if (typeof choice === "string") return choice
  return "tool" in choice ? { name: choice.tool } : (choice.mode ?? "auto")
}

const isAllowed = (choice: ProviderOptions["toolChoice"], name: string): boolean =>
  typeof choice === "string" || !("oneOf" in choice) || choice.oneOf.includes(name)

export const toHostCall = (
  settings: Turn.Settings,
  { prompt, tools, toolChoice, responseFormat }: ProviderOptions,
): HostCall => {
  const dropped = tools.filter(Tool.isProviderDefined)
  const lost = dropped.map(({ name }) => name)
  const choice = toChoice(toolChoice)
  const isChoiceLost = typeof choice === "object" && lost.includes(choice.name)
  const { replaced, ...history } = readHistory([missingTools(lost), settings.system], prompt.content.flatMap(toEntries))
  return {
    request: {
      ...settings,
      ...history,
      tools: tools
        .filter((tool) => !Tool.isProviderDefined(tool) && isAllowed(toolChoice, tool.name))
        .map((tool) => ({
          name: tool.name,
          description: Tool.getDescription(tool),
          parameters: Tool.getJsonSchema(tool),
        })),
      toolChoice: isChoiceLost ? "auto" : choice,
      json:
        responseFormat.type === "json" ? { schema: Tool.getJsonSchemaFromSchema(responseFormat.schema) } : undefined,
    },
    ignored: [...dropped.map(({ id }) => id), ...(isChoiceLost ? ["toolChoice"] : [])],
    replaced,
  }
}
