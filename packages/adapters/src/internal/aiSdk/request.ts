/** An AI SDK call as a step. */
import type * as Sdk from "@ai-sdk/provider"
import { parseEffort } from "@caretwire/agent/Catalog"
import { output } from "@caretwire/agent/Tool"
import type * as Turn from "@caretwire/agent/Turn"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { misspeltOption } from "@caretwire/agent/shared/Nearest"
import { type Entry, readHistory, type SaidPart } from "@caretwire/agent/shared/HostHistory"
import { given, type HostCall, missingTools } from "@caretwire/agent/shared/HostStep"
import { file, type HostPart, leftOut, text, textFile, toolCall, withExamples } from "@caretwire/agent/shared/HostParts"

export type CallOptions = (Sdk.LanguageModelV3CallOptions | Sdk.LanguageModelV4CallOptions) &
  Pick<Sdk.LanguageModelV4CallOptions, "reasoning">

type SdkMessage = Sdk.LanguageModelV3Message | Sdk.LanguageModelV4Message
type ResultOutput = Sdk.LanguageModelV3ToolResultOutput | Sdk.LanguageModelV4ToolResultOutput
type ContentPart = Extract<ResultOutput, { type: "content" }>["value"][number] | Sdk.LanguageModelV3FilePart
type ReplyPart = Extract<SdkMessage, { role: "assistant" | "tool" }>["content"][number]

const toFile = ({ mediaType, data, filename }: Extract<ContentPart, { type: "file" }>): HostPart => {
  // Version 3 gives the data itself, and version 4 tags it.
  if (typeof data === "string" || data instanceof Uint8Array || data instanceof URL) {
    return file(mediaType, data, filename)
  }
  if (data.type === "reference") return leftOut("a file that another provider stores", filename)
  if (data.type === "text") return textFile(data.text, filename)
  return file(mediaType, data.type === "url" ? data.url : data.data, filename)
}

const toPart = (part: ContentPart): HostPart => {
  switch (part.type) {
    case "text":
      return text(part.text)
    case "file":
      return toFile(part)
    case "file-data":
      return file(part.mediaType, part.data, part.filename)
    case "image-data":
      return file(part.mediaType, part.data)
    case "file-url":
    case "image-url":
      return file("", part.url)
    default:
      return leftOut(`another provider's ${part.type} part`)
  }
}

const toContent = (result: ResultOutput): ReadonlyArray<HostPart> => {
  if (result.type === "content") return result.value.map(toPart)
  return output(result.type === "execution-denied" ? (result.reason ?? "The user denied this call.") : result.value)
    .content
}

const said = (part: SaidPart): Entry => ({ role: "assistant", content: [part] })

/** Assistant messages in a row read as one, so each part can be a message. */
const fromPart = (part: ReplyPart): Entry | [] => {
  switch (part.type) {
    case "text":
      return said(text(part.text))
    case "reasoning":
      return said({ type: "thinking", text: part.text })
    case "tool-call":
      return said(toolCall(part.toolCallId, part.toolName, part.input))
    case "tool-result": {
      const isError = part.output.type === "execution-denied" || part.output.type.startsWith("error")
      return { role: "tool", id: part.toolCallId, name: part.toolName, content: toContent(part.output), isError }
    }
    case "file":
      return said(toFile(part))
    case "custom":
      return said(leftOut(`another provider's ${part.kind} part`))
    // Reasoning is never sent back, and approvals are the host's own affair.
    case "reasoning-file":
    case "tool-approval-response":
      return []
  }
}

const toEntries = (message: SdkMessage): ReadonlyArray<Entry> => {
  if (message.role === "system") return [{ role: "system", content: [text(message.content)] }]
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
  const dropped = tools.filter((tool) => tool.type === "provider")
  const lost = dropped.map(({ name }) => name)
  const isChoiceLost = toolChoice.type === "tool" && lost.includes(toolChoice.toolName)
  const choice = toolChoice.type === "tool" ? { name: toolChoice.toolName } : toolChoice.type
  const { replaced, ...history } = readHistory([missingTools(lost), settings.system], prompt.flatMap(toEntries))
  const functions = tools.filter((tool) => tool.type === "function")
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
      ...history,
      tools: functions.map(({ name, description, inputExamples, inputSchema }) => ({
        name,
        description: withExamples(
          description,
          inputExamples?.map(({ input }) => input),
        ),
        parameters: { ...inputSchema },
      })),
      chatId: typeof chatId === "string" ? chatId : undefined,
      stop: options.stopSequences,
      parallelCalls: providerOptions?.cursor?.parallelToolCalls !== false,
      seed: options.seed,
      toolChoice: isChoiceLost ? "auto" : choice,
      json: responseFormat?.type === "json" ? responseFormat : undefined,
    },
    ignored: [
      ...given(options, UNSUPPORTED),
      ...(reasoningEffort && defaultEffort === undefined ? ["reasoningEffort"] : []),
      ...dropped.map(({ id }) => id),
      ...(isChoiceLost ? ["toolChoice"] : []),
      ...(functions.some(({ strict }) => strict) ? ["strict"] : []),
    ],
    replaced,
  }
}
