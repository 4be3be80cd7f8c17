/** An AI SDK call as a step. */
import type * as Sdk from "@ai-sdk/provider"
import type { Content, Message } from "@caretwire/agent/Message"
import { type Output, output } from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { effortOf, given, type HostCall, joinSystem } from "@caretwire/agent/shared/HostStep"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"

type ContentPart = Extract<Sdk.LanguageModelV4ToolResultOutput, { type: "content" }>["value"][number]
type ReplyPart = Extract<Sdk.LanguageModelV4Message, { role: "assistant" | "tool" }>["content"][number]

const toPart = (part: ContentPart): Content[number] => {
  if (part.type === "text") return text(part.text)
  if (part.type === "custom" || part.data.type === "reference") {
    throw invalidInput(
      "The service takes only text and images, not another provider's file references or custom parts.",
    )
  }
  if (part.data.type === "text") return text(part.data.text)
  return file(part.mediaType, part.data.type === "url" ? part.data.url : part.data.data)
}

const toOutput = (result: Sdk.LanguageModelV4ToolResultOutput): Output => {
  if (result.type === "content") return { content: result.value.map(toPart) }
  if (result.type === "execution-denied") return output(result.reason ?? "The user denied this call.", true)
  return output(result.value, result.type.startsWith("error"))
}

/** Assistant messages in a row read as one, so each part can be a message. Approvals are the host's own affair. */
const fromPart = (part: ReplyPart): Message | [] => {
  switch (part.type) {
    case "text":
      return { role: "assistant", content: [text(part.text)] }
    case "reasoning":
      return { role: "assistant", content: [{ type: "thinking", text: part.text }] }
    case "tool-call":
      return { role: "assistant", content: [toolCall(part.toolCallId, part.toolName, part.input)] }
    case "tool-result": {
      const { content, isError = false } = toOutput(part.output)
      return { role: "tool", id: part.toolCallId, name: part.toolName, content, isError }
    }
    default:
      return []
  }
}

const toMessages = (message: Sdk.LanguageModelV4Message): ReadonlyArray<Message> => {
  if (message.role === "system") return []
  return message.role === "user"
    ? [{ role: "user", content: message.content.map(toPart) }]
    : message.content.flatMap(fromPart)
}

const UNSUPPORTED = [
  "maxOutputTokens",
  "temperature",
  "topP",
  "topK",
  "presencePenalty",
  "frequencyPenalty",
  "seed",
] as const

export const toHostCall = (settings: Turn.Settings, options: Sdk.LanguageModelV4CallOptions): HostCall => {
  const { prompt, tools = [], toolChoice = { type: "auto" }, responseFormat, reasoning, providerOptions } = options
  const system = prompt.flatMap((message) => (message.role === "system" ? message.content : []))
  const chatId = providerOptions?.cursor?.chatId
  return {
    request: {
      ...settings,
      effort: (reasoning === "provider-default" ? undefined : effortOf(reasoning)) ?? settings.effort,
      system: joinSystem([settings.system, ...system]),
      messages: prompt.flatMap(toMessages),
      tools: tools
        .filter((tool) => tool.type === "function")
        .map(({ name, description, inputSchema }) => ({ name, description, parameters: { ...inputSchema } })),
      chatId: typeof chatId === "string" ? chatId : undefined,
      stop: options.stopSequences,
      seed: options.seed,
      toolChoice: toolChoice.type === "tool" ? { name: toolChoice.toolName } : toolChoice.type,
      json: responseFormat?.type === "json" ? responseFormat : undefined,
    },
    ignored: [...given(options, UNSUPPORTED), ...tools.flatMap((tool) => (tool.type === "provider" ? tool.id : []))],
  }
}
