/** A Messages request as a step. */
import type { AssistantMessage, Content, Message } from "@caretwire/agent/Message"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"
import { estimateTokens, joinSystem } from "@caretwire/agent/shared/HostStep"
import * as Effect from "effect/Effect"
import { decode, fieldsSet, translate } from "../body.ts"
import type { Translation } from "../Protocol.ts"
import type { Refusal } from "../Refusal.ts"
import { type Choice, choose, definition, toolResult } from "../tools.ts"
import { toEvents, toMessage } from "./response.ts"
import * as Messages from "./schema.ts"

const blocksOf = <Block>(
  content: string | ReadonlyArray<Block> | null | undefined,
): ReadonlyArray<Block | { type: "text"; text: string }> =>
  typeof content === "string" ? [text(content)] : (content ?? [])

const toContent = (block: Messages.Block): Content => {
  switch (block.type) {
    case "text":
      return [text(block.text)]
    case "search_result":
      return [text(`${block.title} (${block.source})`), ...block.content.flatMap(toContent)]
    case "image":
    case "document": {
      const { source } = block
      if (source.type === "other") {
        throw invalidInput(`Send an image or a document inline. caretwire cannot read a "${source.name}" source.`)
      }
      const title = block.type === "document" && block.title ? [text(block.title)] : []
      if (source.type === "content") return [...title, ...blocksOf(source.content).flatMap(toContent)]
      return [...title, source.type === "text" ? text(source.data) : file(source.media_type, source.data)]
    }
    default:
      return []
  }
}

/** Thinking is left out: the service gets the same history whether or not a host kept it. */
const toOutput = (block: Messages.Block): AssistantMessage["content"] => {
  if (block.type === "tool_use") return [toolCall(block.id, block.name, block.input)]
  return block.type === "text" ? [text(block.text)] : []
}

/** A user message holds the results of calls, and may go on with words of the user's own. */
const toMessages = ({ role, content }: Messages.Message): Array<Message> => {
  const blocks = blocksOf(content)
  if (role !== "user") return role === "assistant" ? [{ role, content: blocks.flatMap(toOutput) }] : []
  const results = blocks
    .filter((block) => block.type === "tool_result")
    .map((block) => toolResult(block.tool_use_id, blocksOf(block.content).flatMap(toContent), block.is_error ?? false))
  const said = blocks.flatMap(toContent)
  return said.length === 0 && results.length > 0 ? results : [...results, { role, content: said }]
}

const droppedBlocks = (block: Messages.Block): Array<string> => {
  if (block.type === "tool_result") return blocksOf(block.content).flatMap(droppedBlocks)
  return block.type === "other" ? [block.name] : []
}

const choiceOf = ({ tool_choice: choice }: Messages.Body): Choice => {
  if (choice?.type === "tool") return { mode: { name: choice.name } }
  return { mode: choice?.type === "any" ? "required" : (choice?.type ?? "auto") }
}

const toTranslation = (body: Messages.Body, unsupported: ReadonlyArray<string>): Translation => {
  const { model, messages, thinking } = body
  const tools = body.tools ?? []
  const dropped = tools.flatMap((tool) => (tool.type === "other" ? tool.name : []))
  const definitions = tools.flatMap((tool) =>
    tool.type === "other" ? [] : definition(tool.name, tool.description, tool.input_schema),
  )
  const { settings, ignored } = choose(definitions, choiceOf(body), dropped.length > 0)
  const system = [body.system, ...messages.filter(({ role }) => role === "system").map(({ content }) => content)]
  const request = {
    ...settings,
    system: joinSystem(system.flatMap(blocksOf).map((block) => (block.type === "text" ? block.text : undefined))),
    messages: messages.flatMap(toMessages),
    parallelCalls: body.tool_choice?.disable_parallel_tool_use ? false : undefined,
    json: body.output_config?.format ?? body.output_format ?? undefined,
    stop: body.stop_sequences ?? undefined,
    chatId: body.metadata?.user_id ?? undefined,
  }
  // A client that has not asked for thinking takes the first block for the answer.
  const reply = { model, showsThinking: (thinking?.type ?? "disabled") !== "disabled" }
  return {
    model,
    effort: body.output_config?.effort,
    request,
    ignored: [...unsupported, ...ignored],
    dropped: [...dropped, ...messages.flatMap(({ content }) => blocksOf(content).flatMap(droppedBlocks))],
    events: body.stream ? toEvents(reply, estimateTokens(request)) : undefined,
    whole: (answer) => toMessage(reply, answer),
  }
}

export const readMessages = (json: unknown): Effect.Effect<Translation, Refusal> =>
  Effect.flatMap(decode(Messages.Body, "Messages", json), (body) =>
    translate(() => toTranslation(body, fieldsSet(json, Messages.UNSUPPORTED))),
  )

/** An estimate, because the service has no route that counts. */
export const countTokens = (json: unknown): Effect.Effect<object, Refusal> =>
  Effect.map(readMessages(json), ({ request }) => ({ input_tokens: estimateTokens(request) }))
