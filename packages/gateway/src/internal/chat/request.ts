/** A Chat Completions request as a step. */
import { type Entry, readHistory, type SaidPart } from "@caretwire/agent/shared/HostHistory"
import { file, foreign, type HostPart, leftOut, text, toolCall } from "@caretwire/agent/shared/HostParts"
import { missingTools } from "@caretwire/agent/shared/HostStep"
import type { Definition } from "@caretwire/agent/Tool"
import * as Effect from "effect/Effect"
import { decode, translate } from "../body.ts"
import { unheeded, withoutVendorTools } from "../fields.ts"
import { attachment, customTool, isReasoning, toJsonFormat } from "../openai/common.ts"
import type { Protocol, Translation } from "../Protocol.ts"
import { type Choice, choose, definition, looseResult, toolResult } from "../tools.ts"
import { toChunks, toCompletion } from "./response.ts"
import * as Chat from "./schema.ts"

const toPart = (part: Chat.Part): HostPart | [] => {
  switch (part.type) {
    case "text":
      return text(part.text)
    case "refusal":
      return text(part.refusal)
    case "image_url":
      return file("", typeof part.image_url === "string" ? part.image_url : part.image_url.url)
    case "file":
      return attachment(part.file)
    case "input_audio":
      return leftOut("audio")
    case "other":
      return isReasoning(part.name) ? [] : foreign(part.name, part.json)
  }
}

const toContent = (content: string | ReadonlyArray<Chat.Part> | null | undefined): Array<HostPart> =>
  typeof content === "string" ? [text(content)] : (content ?? []).flatMap(toPart)

/** The older `function_call` has no id, so its place in the history stands for one. */
const functionCallId = (index: number): string => `function_call_${index}`

const toCall = (call: Chat.Call): SaidPart => {
  if ("function" in call) return toolCall(call.id, call.function.name, call.function.arguments)
  return "custom" in call
    ? toolCall(call.id, call.custom.name, { input: call.custom.input })
    : foreign(call.name, call.json)
}

const callsOf = (message: Chat.Message & { role: "assistant" }, index: number): Array<SaidPart> => [
  ...(message.tool_calls ?? []).map(toCall),
  ...(message.function_call
    ? [toolCall(functionCallId(index), message.function_call.name, message.function_call.arguments)]
    : []),
]

const speaker = (name: string | null | undefined): Array<HostPart> => (name ? [text(`[From ${name}]\n`)] : [])

const toEntry = (message: Chat.Message, index: number, all: ReadonlyArray<Chat.Message>): Entry => {
  const content = toContent(message.content)
  switch (message.role) {
    case "system":
    case "developer":
      return { role: "system", content: [...speaker(message.name), ...content] }
    case "user":
      return { role: "user", content: [...speaker(message.name), ...content] }
    case "assistant": {
      const calls = callsOf(message, index)
      const said = [...content, ...toContent(message.refusal), ...(message.audio ? [leftOut("audio")] : [])]
      // A parked Run is found by what its model said with its calls, so a name cannot be added to that.
      return {
        role: "assistant",
        content: calls.length > 0 ? [...said, ...calls] : [...speaker(message.name), ...said],
      }
    }
    case "tool":
      return typeof message.tool_call_id === "string"
        ? toolResult(message.tool_call_id, content)
        : looseResult(message.name, content)
    case "function": {
      const before = all[index - 1]
      return before?.role === "assistant" && before.function_call
        ? toolResult(functionCallId(index - 1), content)
        : looseResult(message.name, content)
    }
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

const toTranslation = (body: Chat.Body, json: unknown): Translation => {
  const { model, messages, response_format: format } = body
  const tools = body.tools ?? []
  const dropped = tools.flatMap((tool) => (tool.type === "other" ? tool.name : []))
  if (body.web_search_options) dropped.push("web_search_options")
  const { replaced, ...history } = readHistory([missingTools(dropped)], messages.map(toEntry))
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
      ...history,
      parallelCalls: reply.usesFunctions ? false : (body.parallel_tool_calls ?? undefined),
      json: toJsonFormat(format?.type, format?.json_schema),
      stop: typeof body.stop === "string" ? [body.stop] : (body.stop ?? undefined),
      seed: body.seed ?? undefined,
      chatId: body.prompt_cache_key ?? undefined,
    },
    ignored: [...unheeded(withoutVendorTools(json, dropped), Chat.QUIET), ...ignored],
    dropped,
    replaced,
    events: body.stream ? toChunks(reply) : undefined,
    whole: (answer) => toCompletion(reply, answer),
  }
}

export const readChat: Protocol = (json) =>
  Effect.flatMap(decode(Chat.Body, "chat completion", json), (body) => translate(() => toTranslation(body, json)))
