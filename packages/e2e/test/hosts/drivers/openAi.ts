import { Predicate } from "effect"
import OpenAI from "openai"
import { serve } from "../serve.ts"
import { LOOKUP } from "../../../../adapters/test/support.ts"
import type { Entry, Open } from "./Driver.ts"

const toMessage = (entry: Entry): OpenAI.ChatCompletionMessageParam => {
  if (entry.role === "assistant") {
    const calls = entry.calls.map(
      ({ id, name, args }) => ({ id, type: "function", function: { name, arguments: JSON.stringify(args) } }) as const,
    )
    return { role: "assistant", content: entry.text || null, tool_calls: calls }
  }
  if (entry.role === "tool") return { role: "tool", tool_call_id: entry.id, content: entry.text }
  const url = `data:image/png;base64,${entry.png?.toString("base64")}`
  const images = entry.png ? [{ type: "image_url", image_url: { url } } as const] : []
  return { role: "user", content: [{ type: "text", text: entry.text }, ...images] }
}

const reasoningOf = (message: unknown): string =>
  Predicate.hasProperty(message, "reasoning_content") ? String(message.reasoning_content) : ""

export const open: Open = async (options, isPlain) => {
  const { url, apiKey, close } = await serve(options)
  const { completions } = new OpenAI({ baseURL: url, apiKey }).chat
  return {
    step: async (chat, { system = "", hasNoTools, chatId, signal, onText } = {}) => {
      const body = {
        model: "composer-2.5",
        messages: [{ role: "system" as const, content: system }, ...chat.map(toMessage)],
        tools: hasNoTools ? [] : [{ type: "function" as const, function: LOOKUP }],
        ...(chatId && { prompt_cache_key: chatId }),
      }
      let thinking = ""
      const { choices, usage } = isPlain
        ? await completions.create(body, { signal })
        : await completions
            .stream({ ...body, stream_options: { include_usage: true } }, { signal })
            .on("content", (delta) => onText?.(delta))
            .on("chunk", (chunk) => (thinking += reasoningOf(chunk.choices[0]?.delta)))
            .finalChatCompletion()
      const { message, finish_reason } = choices[0] ?? {}
      return {
        role: "assistant",
        text: message?.content ?? "",
        thinking: thinking || reasoningOf(message),
        calls: (message?.tool_calls ?? []).flatMap((call) =>
          call.type === "function"
            ? { id: call.id, name: call.function.name, args: JSON.parse(call.function.arguments) }
            : [],
        ),
        wantsResults: finish_reason === "tool_calls",
        usage: { input: usage?.prompt_tokens, output: usage?.completion_tokens },
      }
    },
    reasonOf: (error) => {
      const facts =
        error instanceof OpenAI.APIError && Predicate.hasProperty(error.error, "cursor") && error.error.cursor
      return Predicate.hasProperty(facts, "reason") && facts.reason
    },
    close,
  }
}
