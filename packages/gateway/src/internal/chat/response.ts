/** A step's output as a chat completion, whole or in chunks. */
import { randomUUID } from "node:crypto"
import type { ToolCall } from "@caretwire/agent/AgentEvent"
import type { Answer, Block, End } from "@caretwire/agent/shared/HostStep"
import { inputTokens } from "@caretwire/agent/shared/HostUsage"
import { customInput } from "../openai/common.ts"
import { openAi } from "../openai/dialect.ts"
import { ownField } from "../ownField.ts"
import type { EventWriter } from "../Protocol.ts"

/** What the request says about its reply. */
export interface Reply {
  readonly model: string
  readonly customTools: ReadonlySet<string>
  /** Whether the tools came in the older `functions` field, whose clients read `function_call`. */
  readonly usesFunctions: boolean
  readonly wantsUsage: boolean
}

const head = (object: string, { model }: Reply): object => ({
  id: `chatcmpl-${randomUUID()}`,
  object,
  created: Math.floor(Date.now() / 1000),
  model,
})

const toFunction = ({ name, args }: ToolCall): object => ({ name, arguments: JSON.stringify(args) })

const toCall = ({ customTools }: Reply, call: ToolCall): object =>
  customTools.has(call.name)
    ? { id: call.id, type: "custom", custom: { name: call.name, input: customInput(call) } }
    : { id: call.id, type: "function", function: toFunction(call) }

const toUsage = (end: End): object => {
  const { total, cacheRead } = inputTokens(end)
  const { outputTokens, reasoningTokens } = end.usage
  return {
    prompt_tokens: total,
    completion_tokens: outputTokens,
    total_tokens: total + outputTokens,
    prompt_tokens_details: { cached_tokens: cacheRead },
    completion_tokens_details: { reasoning_tokens: reasoningTokens },
  }
}

const finishReason = ({ usesFunctions }: Reply, { reason }: End): string =>
  reason === "stop" ? "stop" : usesFunctions ? "function_call" : "tool_calls"

export const toCompletion = (reply: Reply, { content, end }: Answer): object => {
  const joined = (block: Block): string => content.map((part) => (part.type === block ? part.text : "")).join("")
  const calls = content.filter((part) => part.type === "tool-call")
  const [first] = calls
  const message = {
    role: "assistant",
    content: joined("text") || (first ? null : ""),
    refusal: null,
    reasoning_content: joined("reasoning") || undefined,
    ...(first &&
      (reply.usesFunctions
        ? { function_call: toFunction(first) }
        : { tool_calls: calls.map((call) => toCall(reply, call)) })),
  }
  return {
    ...head("chat.completion", reply),
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(reply, end) }],
    usage: toUsage(end),
    ...ownField(end),
  }
}

const event = (data: object): string => `data: ${JSON.stringify(data)}\n\n`

export const toChunks = (reply: Reply): EventWriter => {
  const shared = head("chat.completion.chunk", reply)
  let role: "assistant" | undefined = "assistant"
  let calls = 0
  const chunk = (delta: object, reason: string | null = null, extra?: object): string => {
    const choice = { index: 0, delta: { role, ...delta }, logprobs: null, finish_reason: reason }
    role = undefined
    return event({ ...shared, choices: [choice], ...extra })
  }
  // Most chunks are deltas, which differ in one string, so the rest is written once.
  const opening = `data: ${JSON.stringify(shared).slice(0, -1)},"choices":[{"index":0,"delta":{`
  const delta = (field: string, text: string): string =>
    role === undefined
      ? `${opening}"${field}":${JSON.stringify(text)}},"logprobs":null,"finish_reason":null}]}\n\n`
      : chunk({ [field]: text })
  return {
    begin: () => "",
    keepAlive: () => ": keep-alive\n\n",
    fail: (refusal) => event(openAi.error(refusal)),
    write: (part) => {
      switch (part.type) {
        case "text-delta":
          return delta("content", part.delta)
        case "reasoning-delta":
          return delta("reasoning_content", part.delta)
        case "tool-call":
          return reply.usesFunctions
            ? chunk({ function_call: toFunction(part) })
            : chunk({ tool_calls: [{ index: calls++, ...toCall(reply, part) }] })
        case "finish": {
          const usage = reply.wantsUsage ? event({ ...shared, choices: [], usage: toUsage(part) }) : ""
          return `${chunk({}, finishReason(reply, part), ownField(part))}${usage}data: [DONE]\n\n`
        }
        default:
          return ""
      }
    },
  }
}
