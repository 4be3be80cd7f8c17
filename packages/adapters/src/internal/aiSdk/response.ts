/** A step's output as the AI SDK reads it. */
import type * as Sdk from "@ai-sdk/provider"
import type { ToolCall } from "@caretwire/agent/AgentEvent"
import type { Cursor } from "../Bridge.ts"
import { type Answer, type End, type HostCall, type Part, replacedWarning } from "@caretwire/agent/shared/HostStep"
import { inputTokens, outputTokens, usageFacts } from "@caretwire/agent/shared/HostUsage"
import { asApiCallError } from "./errors.ts"

type StreamPart = Sdk.LanguageModelV3StreamPart & Sdk.LanguageModelV4StreamPart
type Ending = Omit<Extract<StreamPart, { type: "finish" }>, "type">
export type Result = Sdk.LanguageModelV3GenerateResult & Sdk.LanguageModelV4GenerateResult
export interface StreamResult {
  readonly stream: ReadableStream<StreamPart>
}

const toWarnings = ({ ignored, replaced }: HostCall): Array<Sdk.SharedV3Warning & Sdk.SharedV4Warning> => [
  ...ignored.map((feature) => ({ type: "unsupported" as const, feature })),
  ...replaced.map((kind) => ({ type: "other" as const, message: replacedWarning(kind) })),
]

const toCall = ({ id, name, args }: ToolCall): Sdk.LanguageModelV3ToolCall & Sdk.LanguageModelV4ToolCall => ({
  type: "tool-call",
  toolCallId: id,
  toolName: name,
  input: JSON.stringify(args),
})

const toEnding = (
  reason: End["reason"] | "error",
  end: Pick<End, "usage" | "promptTokens" | "notices" | "routedModel">,
): Ending => {
  const { uncached: noCache, ...input } = inputTokens(end)
  return {
    finishReason: { unified: reason, raw: undefined },
    usage: { inputTokens: { ...input, noCache }, outputTokens: outputTokens(end.usage) },
    providerMetadata: {
      cursor: { ...usageFacts(end.usage), notices: end.notices, routedModel: end.routedModel ?? null },
    },
  }
}

export const toResult = (call: HostCall, { content, end }: Answer): Result => ({
  ...toEnding(end.reason, end),
  content: content.map((part) => (part.type === "tool-call" ? toCall(part) : part)),
  warnings: toWarnings(call),
})

const toStreamParts = (part: Part): Array<StreamPart> => {
  if (part.type === "tool-call") {
    const { id, name: toolName } = part
    const call = toCall(part)
    // A tool's `onInputStart` and `onInputDelta`, and chat interfaces, wait for these.
    return [
      { type: "tool-input-start", id, toolName },
      { type: "tool-input-delta", id, delta: call.input },
      { type: "tool-input-end", id },
      call,
    ]
  }
  if (part.type === "finish") return [{ type: "finish", ...toEnding(part.reason, part) }]
  // The SDK cannot take a block back, so a program is told which one to hide.
  if ("isDropped" in part) return [{ type: part.type, id: part.id, providerMetadata: { cursor: { isDropped: true } } }]
  return [part]
}

const enqueue = (controller: ReadableStreamDefaultController<StreamPart>, part: Part): void => {
  for (const streamed of toStreamParts(part)) controller.enqueue(streamed)
}

/** As with the SDK's own providers, a failure before any output rejects, and a later one is an `error` part. */
export const toStreamResult = async (
  call: HostCall,
  parts: Cursor<Part>,
  signal: AbortSignal | undefined,
): Promise<StreamResult> => {
  const first = await parts.next()
  const stream = new ReadableStream<StreamPart>({
    start: (controller) => {
      controller.enqueue({ type: "stream-start", warnings: toWarnings(call) })
      if (!first.done) enqueue(controller, first.value)
    },
    pull: (controller) =>
      parts.next().then(
        (next) => (next.done ? controller.close() : enqueue(controller, next.value)),
        (error: unknown) => {
          if (signal?.aborted) throw error
          controller.enqueue({ type: "error", error: asApiCallError(error) })
          controller.enqueue({
            type: "finish",
            ...toEnding("error", { promptTokens: 0, usage: { outputTokens: 0 }, notices: [] }),
          })
          controller.close()
        },
      ),
    cancel: async () => void (await parts.return()),
  })
  return { stream }
}
