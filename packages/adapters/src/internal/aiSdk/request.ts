/** An AI SDK call as a step. */
import type * as Sdk from "@ai-sdk/provider"
import { parseEffort } from "@caretwire/agent/Catalog"
import type { Content, Message } from "@caretwire/agent/Message"
import { type Output, output } from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { misspeltOption } from "@caretwire/agent/shared/Nearest"
import { given, type HostCall, joinSystem } from "@caretwire/agent/shared/HostStep"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"

export type CallOptions = (Sdk.LanguageModelV3CallOptions | Sdk.LanguageModelV4CallOptions) &
  Pick<Sdk.LanguageModelV4CallOptions, "reasoning">

type SdkMessage = Sdk.LanguageModelV3Message | Sdk.LanguageModelV4Message
type ResultOutput = Sdk.LanguageModelV3ToolResultOutput | Sdk.LanguageModelV4ToolResultOutput
type ContentPart = Extract<ResultOutput, { type: "content" }>["value"][number] | Sdk.LanguageModelV3FilePart
type ReplyPart = Extract<SdkMessage, { role: "assistant" | "tool" }>["content"][number]

const cannotCarry = (): never => {
  throw invalidInput("The service takes only text and images, not another provider's file references or custom parts.")
}

const toFile = ({ mediaType, data }: Extract<ContentPart, { type: "file" }>): Content[number] => {
  // Version 3 gives the data itself, and version 4 tags it.
  if (typeof data === "string" || data instanceof Uint8Array || data instanceof URL) return file(mediaType, data)
  if (data.type === "reference") return cannotCarry()
  return data.type === "text" ? text(data.text) : file(mediaType, data.type === "url" ? data.url : data.data)
}

const toPart = (part: ContentPart): Content[number] => {
  switch (part.type) {
    case "text":
      return text(part.text)
    case "file":
      return toFile(part)
    case "file-data":
    case "image-data":
      return file(part.mediaType, part.data)
    case "file-url":
    case "image-url":
      return file("", part.url)
    default:
      return cannotCarry()
  }
}

const toOutput = (result: ResultOutput): Output => {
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

const toMessages = (message: SdkMessage): ReadonlyArray<Message> => {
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

const PROVIDER_OPTIONS = ["chatId", "reasoningEffort", "parallelToolCalls"]

export const toHostCall = (settings: Turn.Settings, options: CallOptions): HostCall => {
  const { prompt, tools = [], toolChoice = { type: "auto" }, responseFormat, reasoning, providerOptions } = options
  const system = prompt.flatMap((message) => (message.role === "system" ? message.content : []))
  // Hosts put options for other providers here too, so only a near miss is an error.
  const problem = misspeltOption(providerOptions?.cursor ?? {}, PROVIDER_OPTIONS, "providerOptions.cursor.")
  if (problem !== undefined) throw invalidInput(problem)
  const { chatId, reasoningEffort } = providerOptions?.cursor ?? {}
  const defaultEffort = typeof reasoningEffort === "string" ? parseEffort(reasoningEffort) : undefined
  return {
    request: {
      ...settings,
      effort: (reasoning === "provider-default" ? undefined : reasoning) ?? settings.effort,
      defaultEffort,
      system: joinSystem([settings.system, ...system]),
      messages: prompt.flatMap(toMessages),
      tools: tools
        .filter((tool) => tool.type === "function")
        .map(({ name, description, inputSchema }) => ({ name, description, parameters: { ...inputSchema } })),
      chatId: typeof chatId === "string" ? chatId : undefined,
      stop: options.stopSequences,
      parallelCalls: providerOptions?.cursor?.parallelToolCalls !== false,
      seed: options.seed,
      toolChoice: toolChoice.type === "tool" ? { name: toolChoice.toolName } : toolChoice.type,
      json: responseFormat?.type === "json" ? responseFormat : undefined,
    },
    ignored: [
      ...given(options, UNSUPPORTED),
      ...(reasoningEffort && defaultEffort === undefined ? ["reasoningEffort"] : []),
      ...tools.flatMap((tool) => (tool.type === "provider" ? tool.id : [])),
    ],
  }
}
