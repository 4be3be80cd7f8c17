/** An `effect/ai` call as a step. */
import type { AssistantMessage, Content, Message } from "@caretwire/agent/Message"
import type * as Steps from "@caretwire/agent/Steps"
import { output } from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import type { ProviderOptions } from "effect/ai/LanguageModel"
import type * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import { type HostCall, joinSystem } from "@caretwire/agent/shared/HostStep"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"

const toContent = (parts: ReadonlyArray<Prompt.TextPart | Prompt.FilePart>): Content =>
  parts.map((part) => (part.type === "text" ? text(part.text) : file(part.mediaType, part.data)))

const said = (part: AssistantMessage["content"][number]): Message => ({ role: "assistant", content: [part] })

/** Assistant messages in a row read as one, so each part can be a message. Approvals are the host's own affair. */
const fromPart = (part: Prompt.AssistantMessagePart | Prompt.ToolMessagePart): Message | [] => {
  switch (part.type) {
    case "text":
      return said(text(part.text))
    case "reasoning":
      return said({ type: "thinking", text: part.text })
    case "tool-call":
      return said(toolCall(part.id, part.name, part.params))
    case "tool-result": {
      const content = part.modelOutput === undefined ? output(part.result).content : toContent(part.modelOutput)
      return { role: "tool", id: part.id, name: part.name, content, isError: part.isFailure }
    }
    default:
      return []
  }
}

const toMessages = (message: Prompt.Message): ReadonlyArray<Message> => {
  if (message.role === "system") return []
  return message.role === "user"
    ? [{ role: "user", content: toContent(message.content) }]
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
  const system = prompt.content.flatMap((message) => (message.role === "system" ? message.content : []))
  return {
    request: {
      ...settings,
      system: joinSystem([settings.system, ...system]),
      messages: prompt.content.flatMap(toMessages),
      tools: tools
        .filter((tool) => !Tool.isProviderDefined(tool) && isAllowed(toolChoice, tool.name))
        .map((tool) => ({
          name: tool.name,
          description: Tool.getDescription(tool),
          parameters: Tool.getJsonSchema(tool),
        })),
      toolChoice: toChoice(toolChoice),
      json:
        responseFormat.type === "json" ? { schema: Tool.getJsonSchemaFromSchema(responseFormat.schema) } : undefined,
    },
    ignored: tools.filter(Tool.isProviderDefined).map(({ id }) => id),
  }
}
