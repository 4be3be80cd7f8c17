import { AgentError, createCursor } from "@caretwire/adapters/AiSdk"
import { generateText, jsonSchema, type ModelMessage, streamText } from "ai"
import { LOOKUP } from "../../../../adapters/test/support.ts"
import type { Entry, Open } from "./Driver.ts"

const lookup = { description: LOOKUP.description, inputSchema: jsonSchema(LOOKUP.parameters) }

const toMessage = (entry: Entry): ModelMessage => {
  const text = { type: "text", text: entry.text } as const
  if (entry.role === "assistant") {
    const calls = entry.calls.map(
      ({ id, name, args }) => ({ type: "tool-call", toolCallId: id, toolName: name, input: args }) as const,
    )
    return { role: "assistant", content: [text, ...calls] }
  }
  const files = entry.png
    ? [{ type: "file", mediaType: "image/png", data: { type: "data", data: entry.png } } as const]
    : []
  if (entry.role === "user") return { role: "user", content: [text, ...files] }
  const output = entry.png
    ? { type: "content" as const, value: [text, ...files] }
    : { type: "text" as const, value: entry.text }
  return { role: "tool", content: [{ type: "tool-result", toolCallId: entry.id, toolName: "lookup", output }] }
}

export const open: Open = async (options, isPlain) => {
  const cursor = createCursor(options)
  return {
    step: async (chat, { system, hasNoTools, chatId, signal, onText } = {}) => {
      const request = {
        model: cursor("composer-2.5"),
        messages: chat.map(toMessage),
        tools: { lookup },
        activeTools: hasNoTools ? [] : ["lookup" as const],
        providerOptions: { cursor: { chatId } },
        ...(system && { instructions: system }),
        ...(signal && { abortSignal: signal }),
      }
      const streamed = async () => {
        const result = streamText({ ...request, onError: () => {} })
        for await (const part of result.stream) {
          if (part.type === "text-delta") onText?.(part.text)
          if (part.type === "error") throw part.error
        }
        return result.finalStep
      }
      const step = isPlain ? (await generateText(request)).finalStep : await streamed()
      return {
        role: "assistant",
        text: step.text,
        thinking: step.reasoningText ?? "",
        calls: step.toolCalls.map(({ toolCallId, toolName, input }) => ({
          id: toolCallId,
          name: toolName,
          args: input,
        })),
        wantsResults: step.finishReason === "tool-calls",
        usage: { input: step.usage.inputTokens, output: step.usage.outputTokens },
      }
    },
    reasonOf: (error) => error instanceof AgentError && error.reason._tag,
    close: cursor.close,
  }
}
