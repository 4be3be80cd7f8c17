import { createExtension, type Host } from "@caretwire/adapters/Pi"
import * as Pi from "@earendil-works/pi-ai"
import { LOOKUP } from "../../../../adapters/test/support.ts"
import type { Entry, Open } from "./Driver.ts"

type Config = Parameters<Host["registerProvider"]>[1]

const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }

const model: Pi.Model<Pi.Api> = {
  id: "composer-2.5",
  name: "Composer 2.5",
  api: "cursor-agent",
  provider: "cursor",
  baseUrl: "",
  reasoning: false,
  input: ["text", "image"],
  cost,
  contextWindow: 128_000,
  maxTokens: 16_384,
}

const toMessage = (entry: Entry): Pi.Message => {
  const text = { type: "text", text: entry.text } as const
  if (entry.role === "assistant") {
    const calls = entry.calls.map(({ id, name, args }) =>
      Pi.fauxToolCall(name, JSON.parse(JSON.stringify(args)), { id }),
    )
    return Pi.fauxAssistantMessage([text, ...calls])
  }
  const images = entry.png
    ? [{ type: "image", mimeType: "image/png", data: entry.png.toString("base64") } as const]
    : []
  const shared = { content: [text, ...images], timestamp: Date.now() }
  return entry.role === "user"
    ? { role: "user", ...shared }
    : { role: "toolResult", toolCallId: entry.id, toolName: "lookup", isError: false, ...shared }
}

/** Loads the extension into a host that has none of pi's model runtime, as Atomic does not. */
export const load = (options: Parameters<typeof createExtension>[0], token: string) => {
  const configs: Array<Config> = []
  const handlers = new Map<string, (event: unknown, context: typeof session) => unknown>()
  const session = { modelRegistry: { getApiKeyForProvider: async (): Promise<string | undefined> => token } }
  createExtension(options)({
    registerProvider: (_, config) => void configs.push(config),
    on: (event: string, handler: (event: unknown, context: typeof session) => unknown) => handlers.set(event, handler),
  })
  return {
    config: () => configs.at(-1),
    emit: async (event: string) => void (await handlers.get(event)?.({}, session)),
  }
}

export const open: Open = async (options, isAtomic) => {
  const { config, emit } = load(options, options.accessToken)
  return {
    step: async (chat, { system = "", hasNoTools, chatId, signal, onText } = {}) => {
      const context = { systemPrompt: system, messages: chat.map(toMessage), tools: hasNoTools ? [] : [LOOKUP] }
      const events = Pi.lazyStream(model, async () => {
        const given = { apiKey: options.accessToken, ...(chatId && { sessionId: chatId }), ...(signal && { signal }) }
        const stream = config()?.streamSimple?.(model, isAtomic ? context : Pi.normalizeContext(context), given)
        if (stream === undefined) throw new Error("No provider was registered.")
        return stream
      })
      for await (const event of events) if (event.type === "text_delta") onText?.(event.delta)
      const { content, usage, stopReason, errorMessage, diagnostics } = await events.result()
      if (stopReason === "error" || stopReason === "aborted") {
        throw new Error(errorMessage, { cause: diagnostics?.at(-1)?.details?.["reason"] })
      }
      return {
        role: "assistant",
        text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
        thinking: content.map((part) => (part.type === "thinking" ? part.thinking : "")).join(""),
        calls: content.flatMap((part) =>
          part.type === "toolCall" ? { id: part.id, name: part.name, args: part.arguments } : [],
        ),
        wantsResults: stopReason === "toolUse",
        usage: { input: usage.input + usage.cacheRead, output: usage.output },
      }
    },
    reasonOf: (error) => error instanceof Error && error.cause,
    close: () => emit("session_shutdown"),
  }
}
