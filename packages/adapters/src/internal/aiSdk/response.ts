/** A step's output as the AI SDK reads it. */
import type * as Sdk from "@ai-sdk/provider"
import type { ToolCall } from "@caretwire/agent/AgentEvent"
import type { Cursor } from "../Bridge.ts"
import type { Answer, End, HostCall, Part } from "@caretwire/agent/shared/HostStep"
import { inputTokens, outputTokens, usageFacts } from "@caretwire/agent/shared/HostUsage"

type Ending = Omit<Extract<Sdk.LanguageModelV4StreamPart, { type: "finish" }>, "type">

const toWarnings = ({ ignored }: HostCall): Array<Sdk.SharedV4Warning> =>
  ignored.map((feature) => ({ type: "unsupported", feature }))

const toCall = ({ id, name, args }: ToolCall): Sdk.LanguageModelV4ToolCall => ({
  type: "tool-call",
  toolCallId: id,
  toolName: name,
  input: JSON.stringify(args),
})

const toEnding = (reason: End["reason"] | "error", end: Pick<End, "usage" | "promptTokens" | "notices">): Ending => {
  const { uncached: noCache, ...input } = inputTokens(end)
  return {
    finishReason: { unified: reason, raw: undefined },
    usage: { inputTokens: { ...input, noCache }, outputTokens: outputTokens(end.usage) },
    providerMetadata: { cursor: { ...usageFacts(end.usage), notices: end.notices } },
  }
}

export const toResult = (call: HostCall, { content, end }: Answer): Sdk.LanguageModelV4GenerateResult => ({
  ...toEnding(end.reason, end),
  content: content.map((part) => (part.type === "tool-call" ? toCall(part) : part)),
  warnings: toWarnings(call),
})

const toStreamPart = (part: Part): Sdk.LanguageModelV4StreamPart => {
  if (part.type === "tool-call") return toCall(part)
  return part.type === "finish" ? { type: "finish", ...toEnding(part.reason, part) } : part
}

/** As with the SDK's own providers, a failure before any output rejects, and a later one is an `error` part. */
export const toStreamResult = async (
  call: HostCall,
  parts: Cursor<Part>,
  signal: AbortSignal | undefined,
): Promise<Sdk.LanguageModelV4StreamResult> => {
  const first = await parts.next()
  const stream = new ReadableStream<Sdk.LanguageModelV4StreamPart>({
    start: (controller) => {
      controller.enqueue({ type: "stream-start", warnings: toWarnings(call) })
      if (!first.done) controller.enqueue(toStreamPart(first.value))
    },
    pull: (controller) =>
      parts.next().then(
        (next) => (next.done ? controller.close() : controller.enqueue(toStreamPart(next.value))),
        (error: unknown) => {
          if (signal?.aborted) throw error
          controller.enqueue({ type: "error", error })
          controller.enqueue({ type: "finish", ...toEnding("error", { usage: { outputTokens: 0 }, notices: [] }) })
          controller.close()
        },
      ),
    cancel: async () => void (await parts.return()),
  })
  return { stream }
}
