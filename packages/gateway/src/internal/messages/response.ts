/** A step's output as a message, whole or as events. */
import { randomUUID } from "node:crypto"
import type { Answer, End } from "@caretwire/agent/shared/HostStep"
import { inputTokens } from "@caretwire/agent/shared/HostUsage"
import { named } from "../eventStream.ts"
import { ownField } from "../ownField.ts"
import type { EventWriter } from "../Protocol.ts"
import { toError } from "./dialect.ts"

/** What the request says about its reply. */
export interface Reply {
  readonly model: string
  readonly showsThinking: boolean
  /** Whether the answer was asked for as a compaction block. */
  readonly isSummary: boolean
}

/** Clients discard thinking that has no signature. This one proves nothing, and is never checked. */
const SIGNATURE = "caretwire"

// Anthropic's types promise these fields, so a client may test them against null alone.
const NO_STOP = { stop_reason: null, stop_sequence: null, stop_details: null, container: null }
const NO_USAGE = {
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
  output_tokens: 0,
  cache_creation: null,
  inference_geo: null,
  output_tokens_details: null,
  server_tool_use: null,
  service_tier: null,
  speed: null,
}

const head = ({ model }: Reply): object => ({
  id: `msg_${randomUUID().replaceAll("-", "")}`,
  type: "message",
  role: "assistant",
  model,
  diagnostics: null,
})

const toBlock = (part: Answer["content"][number]): object => {
  if (part.type === "tool-call") {
    return { type: "tool_use", id: part.id, name: part.name, input: part.args, caller: { type: "direct" } }
  }
  return part.type === "text"
    ? { type: "text", text: part.text, citations: null }
    : { type: "thinking", thinking: part.text, signature: SIGNATURE }
}

/** A null content says that the compaction failed. */
const summaryFields = (summary: string): object => ({ content: summary.trim() || null, encrypted_content: null })

const stopReason = ({ isSummary }: Reply, { reason, stopSequence }: End): string => {
  if (isSummary) return "compaction"
  if (reason === "tool-calls") return "tool_use"
  return stopSequence === undefined ? "end_turn" : "stop_sequence"
}

const toStop = (reply: Reply, end: End): object => ({
  ...NO_STOP,
  stop_reason: stopReason(reply, end),
  stop_sequence: end.stopSequence ?? null,
})

/** Here the input leaves out the cached tokens, and clients add the three counts up. */
const toUsage = (end: End): object => {
  const { uncached, cacheRead, cacheWrite } = inputTokens(end)
  return {
    ...NO_USAGE,
    input_tokens: uncached,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    output_tokens: end.usage.outputTokens,
  }
}

/** Without the thinking that stood between them, the texts are one block: many clients read only the first. */
const toBlocks = ({ isSummary, showsThinking }: Reply, content: Answer["content"]): Array<object> => {
  if (showsThinking) return content.map(toBlock)
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("")
  if (isSummary) return [{ type: "compaction", ...summaryFields(text) }]
  const calls = content.filter((part) => part.type === "tool-call").map(toBlock)
  return text === "" ? calls : [toBlock({ type: "text", text }), ...calls]
}

export const toMessage = (reply: Reply, { content, end }: Answer): object => ({
  ...head(reply),
  content: toBlocks(reply, content),
  ...toStop(reply, end),
  usage: toUsage(end),
  ...ownField(end),
})

/** The first event must count the input before the service has, so it has the `estimate`. The last corrects it. */
export const toEvents = (reply: Reply, estimate: number): EventWriter => {
  let index = 0
  let summary = ""
  const start = (block: object): string => named({ type: "content_block_start", index, content_block: block })
  const extend = (delta: object): string => named({ type: "content_block_delta", index, delta })
  const stop = (): string => named({ type: "content_block_stop", index: index++ })
  let isInText = false
  const inText = (isWanted: boolean): string => {
    if (isInText === isWanted) return ""
    isInText = isWanted
    return isWanted ? start(toBlock({ type: "text", text: "" })) : stop()
  }
  const summaryBlock = (): string =>
    start({ type: "compaction", ...summaryFields("") }) +
    extend({ type: "compaction_delta", ...summaryFields(summary) }) +
    stop()
  return {
    begin: () => {
      const usage = { ...NO_USAGE, input_tokens: estimate }
      return named({
        type: "message_start",
        message: { ...head(reply), content: [], ...NO_STOP, usage },
      })
    },
    keepAlive: () => named({ type: "ping" }),
    fail: (refusal) => named(toError(refusal)),
    write: (part) => {
      if (!reply.showsThinking && part.type.startsWith("reasoning")) return ""
      if (reply.isSummary && part.type !== "finish") {
        if (part.type === "text-delta") summary += part.delta
        return ""
      }
      switch (part.type) {
        case "text-start":
          return inText(true)
        case "text-delta":
          return extend({ type: "text_delta", text: part.delta })
        case "text-end":
          return reply.showsThinking ? inText(false) : ""
        case "reasoning-start":
          return start({ type: "thinking", thinking: "", signature: "" })
        case "reasoning-delta":
          return extend({ type: "thinking_delta", thinking: part.delta })
        case "reasoning-end":
          return extend({ type: "signature_delta", signature: SIGNATURE }) + stop()
        case "tool-call":
          return (
            inText(false) +
            start(toBlock({ ...part, args: {} })) +
            extend({ type: "input_json_delta", partial_json: JSON.stringify(part.args) }) +
            stop()
          )
        case "finish":
          return (
            (reply.isSummary ? summaryBlock() : inText(false)) +
            named({ type: "message_delta", delta: toStop(reply, part), usage: toUsage(part), ...ownField(part) }) +
            named({ type: "message_stop" })
          )
      }
    },
  }
}
