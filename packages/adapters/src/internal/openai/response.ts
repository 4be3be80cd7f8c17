/** A step's output as a chat completion, whole or in chunks. */
import { randomUUID } from "node:crypto"
import type { ToolCall, Usage } from "@caretwire/agent/AgentEvent"
import type { Answer, Block, End, Part } from "@caretwire/agent/shared/HostStep"
import { usageFacts } from "@caretwire/agent/shared/HostUsage"
import type { ChatRequest } from "./request.ts"

const head = (object: string, { model }: ChatRequest): object => ({
  id: `chatcmpl-${randomUUID()}`,
  object,
  created: Math.floor(Date.now() / 1000),
  model,
})

const toCall = ({ id, name, args }: ToolCall): object => ({
  id,
  type: "function",
  function: { name, arguments: JSON.stringify(args) },
})

const toUsage = ({ inputTokens = 0, outputTokens, cacheReadTokens, reasoningTokens }: Usage): object => ({
  prompt_tokens: inputTokens,
  completion_tokens: outputTokens,
  total_tokens: inputTokens + outputTokens,
  prompt_tokens_details: { cached_tokens: cacheReadTokens },
  completion_tokens_details: { reasoning_tokens: reasoningTokens },
})

const finishReason = ({ reason }: End): string => (reason === "stop" ? "stop" : "tool_calls")

const extras = ({ usage, notices }: End): object => ({ cursor: { ...usageFacts(usage), notices } })

export const toCompletion = (request: ChatRequest, { content, end }: Answer): object => {
  const joined = (block: Block): string => content.map((part) => (part.type === block ? part.text : "")).join("")
  const calls = content.filter((part) => part.type === "tool-call").map(toCall)
  const message = {
    role: "assistant",
    content: joined("text") || (calls.length > 0 ? null : ""),
    refusal: null,
    reasoning_content: joined("reasoning") || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  }
  return {
    ...head("chat.completion", request),
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(end) }],
    usage: toUsage(end.usage),
    ...extras(end),
  }
}

/** Translates the parts of one step, in order. */
export const toChunks = (request: ChatRequest): ((part: Part) => Array<object>) => {
  const shared = head("chat.completion.chunk", request)
  let role: "assistant" | undefined = "assistant"
  let calls = 0
  const chunk = (delta: object, reason: string | null = null): object => {
    const choice = { index: 0, delta: { role, ...delta }, logprobs: null, finish_reason: reason }
    role = undefined
    return { ...shared, choices: [choice] }
  }
  return (part) => {
    switch (part.type) {
      case "text-delta":
        return [chunk({ content: part.delta })]
      case "reasoning-delta":
        return [chunk({ reasoning_content: part.delta })]
      case "tool-call":
        return [chunk({ tool_calls: [{ index: calls++, ...toCall(part) }] })]
      case "finish":
        return [
          { ...chunk({}, finishReason(part)), ...extras(part) },
          ...(request.wantsUsage ? [{ ...shared, choices: [], usage: toUsage(part.usage) }] : []),
        ]
      default:
        return []
    }
  }
}
