/** A step's output as a response, whole or as events. */
import type { Answer, Block, End } from "@caretwire/agent/shared/HostStep"
import { inputTokens } from "@caretwire/agent/shared/HostUsage"
import { named } from "../eventStream.ts"
import { toError } from "../openai/dialect.ts"
import { ownField } from "../ownField.ts"
import type { EventWriter } from "../Protocol.ts"
import { itemId } from "./ids.ts"
import { blockItem, blockPart, callItem, type NextId, type OutputItem } from "./items.ts"
import type { ClientTool } from "./tools.ts"

/** What the request says about its reply. */
export interface Reply {
  readonly id: string
  readonly createdAt: number
  /** The settings that a response repeats. */
  readonly echoed: object
  readonly tools: ReadonlyMap<string, ClientTool>
  /** Gets the output of a response that has completed. */
  readonly keep: (id: string, output: ReadonlyArray<OutputItem>) => void
}

const snapshot = ({ id, createdAt, echoed }: Reply, status: string, output: ReadonlyArray<OutputItem>): object => ({
  id,
  object: "response",
  created_at: createdAt,
  completed_at: status === "completed" ? Math.floor(Date.now() / 1000) : null,
  status,
  error: null,
  incomplete_details: null,
  access_programs: null,
  ...echoed,
  output,
  usage: null,
})

const complete = (reply: Reply, output: ReadonlyArray<OutputItem>, end: End): object => {
  reply.keep(reply.id, output)
  const { total, cacheRead, cacheWrite } = inputTokens(end)
  const { outputTokens, reasoningTokens = 0 } = end.usage
  const usage = {
    input_tokens: total,
    input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
    output_tokens: outputTokens,
    output_tokens_details: { reasoning_tokens: reasoningTokens },
    total_tokens: total + outputTokens,
  }
  return { ...snapshot(reply, "completed", output), usage, ...ownField(end) }
}

export const toResponse = (reply: Reply, { content, end }: Answer): object => {
  const output = content.map((part, index) => {
    const nextId: NextId = (prefix) => itemId(prefix, reply.id, index)
    return part.type === "tool-call"
      ? callItem(part, reply.tools.get(part.name), nextId)
      : blockItem(part.type, nextId, part.text)
  })
  return complete(reply, output, end)
}

/** The names of a block's events, and the fields that they all have. */
const BLOCKS = {
  text: { part: "content_part", text: "output_text", index: { content_index: 0 }, extra: { logprobs: [] } },
  reasoning: { part: "reasoning_summary_part", text: "reasoning_summary_text", index: { summary_index: 0 }, extra: {} },
}

/** The field of a call that has delta events, and their name. */
const CALL_DELTAS: Readonly<Record<string, readonly [field: string, event: string]>> = {
  function_call: ["arguments", "function_call_arguments"],
  custom_tool_call: ["input", "custom_tool_call_input"],
}

export const toEvents = (reply: Reply): EventWriter => {
  const output: Array<OutputItem> = []
  let open: { readonly block: Block; readonly at: object; text: string } | undefined
  let sequence = 0
  const nextId: NextId = (prefix) => itemId(prefix, reply.id, output.length)
  const event = (name: string, fields: object): string =>
    named({ type: `response.${name}`, sequence_number: sequence++, ...fields })
  const added = (item: object): string => event("output_item.added", { output_index: output.length, item })
  const done = (item: OutputItem): string => event("output_item.done", { output_index: output.push(item) - 1, item })

  const inProgress = (): object => ({
    response: snapshot(
      reply,
      "in_progress",
      open ? [...output, { ...blockItem(open.block, nextId, open.text), status: "in_progress" }] : output,
    ),
  })

  const start = (block: Block): string => {
    const item = blockItem(block, nextId)
    open = { block, at: { item_id: item.id, output_index: output.length, ...BLOCKS[block].index }, text: "" }
    return added(item) + event(`${BLOCKS[block].part}.added`, { ...open.at, part: blockPart(block, "") })
  }

  const extend = (delta: string): string => {
    if (open === undefined) return ""
    open.text += delta
    const names = BLOCKS[open.block]
    return event(`${names.text}.delta`, { ...open.at, delta, ...names.extra })
  }

  const end = (): string => {
    if (open === undefined) return ""
    const { block, at, text } = open
    const names = BLOCKS[block]
    open = undefined
    return (
      event(`${names.text}.done`, { ...at, text, ...names.extra }) +
      event(`${names.part}.done`, { ...at, part: blockPart(block, text) }) +
      done(blockItem(block, nextId, text))
    )
  }

  const call = (item: OutputItem): string => {
    const [field, name] = CALL_DELTAS[item.type ?? ""] ?? []
    if (field === undefined) return added({ ...item, status: "in_progress" }) + done(item)
    const at = { item_id: item.id, output_index: output.length }
    return (
      added({ ...item, status: "in_progress", [field]: "" }) +
      event(`${name}.delta`, { ...at, delta: item[field] }) +
      event(`${name}.done`, { ...at, name: item["name"], [field]: item[field] }) +
      done(item)
    )
  }

  return {
    begin: () => event("created", inProgress()) + event("in_progress", inProgress()),
    // An event, because Codex's idle timeout does not count comments.
    keepAlive: () => event("in_progress", inProgress()),
    // OpenAI's client throws at the first event, and Codex reads the second.
    fail: (refusal) => {
      const error = toError(refusal)
      return (
        named({ ...error, type: "error", sequence_number: sequence++, error }) +
        event("failed", { response: { ...snapshot(reply, "failed", output), error } })
      )
    },
    isAlwaysEvent: ({ code }) => code === "context_length_exceeded",
    write: (part) => {
      switch (part.type) {
        case "text-start":
          return start("text")
        case "reasoning-start":
          return start("reasoning")
        case "text-delta":
        case "reasoning-delta":
          return extend(part.delta)
        case "text-end":
        case "reasoning-end":
          return end()
        case "tool-call":
          return call(callItem(part, reply.tools.get(part.name), nextId))
        case "finish":
          return event("completed", { response: complete(reply, output, part) })
      }
    },
  }
}
