/** A Chat Completions request as a step. */
import type { Content, Message, ToolCallPart } from "@caretwire/agent/Message"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"
import { joinSystem } from "@caretwire/agent/shared/HostStep"
import type { Definition } from "@caretwire/agent/Tool"
import * as Effect from "effect/Effect"
import { decode, fieldsSet, translate } from "../body.ts"
import { attachment, customTool, textsOf, toJsonFormat } from "../openai/common.ts"
import type { Protocol, Translation } from "../Protocol.ts"
import { type Choice, choose, definition, toolResult } from "../tools.ts"
import { toChunks, toCompletion } from "./response.ts"
import * as Chat from "./schema.ts"

const toPart = (part: Chat.Part): Content[number] => {
  if (part.type === "input_audio") throw invalidInput("The service takes only text and images, not audio.")
  if (part.type === "image_url") return file("", part.image_url.url)
  if (part.type === "file") return attachment(part.file)
  return text(part.type === "text" ? part.text : part.refusal)
}

const toContent = (content: string | ReadonlyArray<Chat.Part> | null | undefined): Content =>
  typeof content === "string" ? [text(content)] : (content ?? []).map(toPart)

/** The older `function_call` has no id, so its place in the history stands for one. */
const functionCallId = (index: number): string => `function_call_${index}`

const callsOf = (message: Chat.Message & { role: "assistant" }, index: number): Array<ToolCallPart> => [
  ...(message.tool_calls ?? []).map((call) =>
    "function" in call
      ? toolCall(call.id, call.function.name, call.function.arguments)
      : toolCall(call.id, call.custom.name, { input: call.custom.input }),
  ),
  ...(message.function_call
    ? [toolCall(functionCallId(index), message.function_call.name, message.function_call.arguments)]
    : []),
]

const toMessage = (message: Chat.Message, index: number, all: ReadonlyArray<Chat.Message>): Message | [] => {
  switch (message.role) {
    case "user":
      return { role: "user", content: toContent(message.content) }
    case "assistant":
      return { role: "assistant", content: [...textsOf(message).map(text), ...callsOf(message, index)] }
    case "tool":
      return toolResult(message.tool_call_id, toContent(message.content))
    case "function": {
      const before = all[index - 1]
      return before?.role === "assistant" && before.function_call
        ? toolResult(functionCallId(index - 1), toContent(message.content))
        : { role: "user", content: [text(`The function ${message.name} gave:`), ...toContent(message.content)] }
    }
    default:
      return []
  }
}

const toolsOf = ({ tools, functions }: Chat.Body): Array<Definition> => [
  ...(tools ?? []).flatMap((tool) => {
    if (tool.type === "other") return []
    return tool.type === "function"
      ? definition(tool.function.name, tool.function.description, tool.function.parameters)
      : customTool(tool.custom.name, tool.custom.description, tool.custom.format?.grammar)
  }),
  ...(functions ?? []).map(({ name, description, parameters }) => definition(name, description, parameters)),
]

const nameOf = (tool: Chat.Named): string => ("function" in tool ? tool.function : tool.custom).name

const choiceOf = ({ tool_choice: choice, function_call }: Chat.Body): Choice => {
  if (!choice || typeof choice === "string") return { mode: choice ?? function_call ?? "auto" }
  if (!("allowed_tools" in choice)) return { mode: { name: nameOf(choice) } }
  const { mode, tools } = choice.allowed_tools
  return { mode: mode === "required" ? mode : "auto", among: tools.map(nameOf) }
}

const toTranslation = (body: Chat.Body, unsupported: ReadonlyArray<string>): Translation => {
  const { model, messages, response_format: format } = body
  const tools = body.tools ?? []
  const dropped = tools.flatMap((tool) => (tool.type === "other" ? tool.name : []))
  const { settings, ignored } = choose(toolsOf(body), choiceOf(body), dropped.length > 0)
  const reply = {
    model,
    customTools: new Set(tools.flatMap((tool) => (tool.type === "custom" ? tool.custom.name : []))),
    usesFunctions: tools.length === 0 && Boolean(body.functions?.length),
    wantsUsage: body.stream_options?.include_usage ?? false,
  }
  return {
    model,
    effort: body.reasoning_effort,
    request: {
      ...settings,
      system: joinSystem(messages.filter(({ role }) => role === "system" || role === "developer").flatMap(textsOf)),
      messages: messages.flatMap(toMessage),
      parallelCalls: reply.usesFunctions ? false : (body.parallel_tool_calls ?? undefined),
      json: toJsonFormat(format?.type, format?.json_schema),
      stop: typeof body.stop === "string" ? [body.stop] : (body.stop ?? undefined),
      seed: body.seed ?? undefined,
      chatId: body.prompt_cache_key ?? undefined,
    },
    ignored: [...unsupported, ...ignored],
    dropped,
    events: body.stream ? toChunks(reply) : undefined,
    whole: (answer) => toCompletion(reply, answer),
  }
}

export const readChat: Protocol = (json) =>
  Effect.flatMap(decode(Chat.Body, "chat completion", json), (body) =>
    translate(() => toTranslation(body, fieldsSet(json, Chat.UNSUPPORTED))),
  )
