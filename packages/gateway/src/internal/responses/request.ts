/** A Responses request as a step. */
import type { Content, Message, ToolCallPart } from "@caretwire/agent/Message"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"
import { joinSystem } from "@caretwire/agent/shared/HostStep"
import * as Effect from "effect/Effect"
import { decode, fieldsSet, translate } from "../body.ts"
import { attachment, inline, textsOf, toJsonFormat } from "../openai/common.ts"
import type { Protocol, Translation } from "../Protocol.ts"
import { type Refusal, refusal } from "../Refusal.ts"
import { type Choice, choose, toolResult } from "../tools.ts"
import { newResponseId, placeOf } from "./ids.ts"
import { type Reply, toEvents, toResponse } from "./response.ts"
import { history, type ResponseMemory } from "./ResponseMemory.ts"
import * as Responses from "./schema.ts"
import { clientTools, droppedTools, flatName, TOOL_SEARCH } from "./tools.ts"

const toPart = (part: Responses.Part): Content[number] => {
  if (part.type === "input_image") return file("", inline(part.image_url))
  if (part.type === "input_file") return attachment(part)
  return text(part.type === "refusal" ? part.refusal : part.text)
}

const toContent = (content: string | ReadonlyArray<Responses.Part> | null | undefined): Content =>
  typeof content === "string" ? [text(content)] : (content ?? []).map(toPart)

const called = (call: ToolCallPart): Message => ({ role: "assistant", content: [call] })

const toMessage = (item: Responses.Item): Message | [] => {
  if ("role" in item) {
    if (item.role === "user") return { role: "user", content: toContent(item.content) }
    return item.role === "assistant" ? { role: "assistant", content: textsOf(item).map(text) } : []
  }
  switch (item.type) {
    case "function_call":
      return called(toolCall(item.call_id, flatName(item.name, item.namespace), item.arguments))
    case "custom_tool_call":
      return called(toolCall(item.call_id, flatName(item.name, item.namespace), { input: item.input }))
    case "function_call_output":
    case "custom_tool_call_output":
      return toolResult(item.call_id, toContent(item.output))
    // A search that the vendor ran has no call id.
    case "tool_search_call":
      return item.call_id ? called(toolCall(item.call_id, TOOL_SEARCH, item.arguments)) : []
    case "tool_search_output": {
      const found = [...clientTools(item.tools).keys()].join(", ") || "none"
      return item.call_id ? toolResult(item.call_id, [text(`Tools found, which you can call: ${found}`)]) : []
    }
    case "compaction":
      throw invalidInput("Only OpenAI can read a compaction item. Send the history that it stands for, or a summary.")
    default:
      return []
  }
}

const systemOf = (item: Responses.Item): Array<string> =>
  "role" in item && (item.role === "system" || item.role === "developer") ? textsOf(item) : []

const nameOf = ({ type, name, namespace }: Responses.ChosenTool): string => flatName(name ?? type, namespace)

const choiceOf = ({ tool_choice: choice }: Responses.Body): Choice => {
  if (!choice || typeof choice === "string") return { mode: choice ?? "auto" }
  return "tools" in choice ? { mode: choice.mode, among: choice.tools.map(nameOf) } : { mode: { name: nameOf(choice) } }
}

const toTranslation = (
  body: Responses.Body,
  items: ReadonlyArray<Responses.Item>,
  json: unknown,
  keep: Reply["keep"],
): Translation => {
  if (body.conversation || body.prompt) {
    throw invalidInput("Conversations and prompts that OpenAI stores cannot be read. Send their content as input.")
  }
  const offered = [...items.flatMap((item) => ("tools" in item ? item.tools : [])), ...(body.tools ?? [])]
  const [tools, dropped] = [clientTools(offered), droppedTools(offered)]
  const definitions = [...tools.values()].map((tool) => tool.definition)
  const { settings, ignored } = choose(definitions, choiceOf(body), dropped.length > 0)
  const reply = { id: newResponseId(), createdAt: Math.floor(Date.now() / 1000), json, tools, keep }
  return {
    model: body.model,
    effort: body.reasoning?.effort,
    request: {
      ...settings,
      system: joinSystem([body.instructions ?? undefined, ...items.flatMap(systemOf)]),
      messages: items.flatMap(toMessage),
      parallelCalls: body.parallel_tool_calls ?? undefined,
      json: toJsonFormat(body.text?.format?.type, body.text?.format),
      chatId: body.prompt_cache_key ?? undefined,
    },
    ignored: [...fieldsSet(json, Responses.UNSUPPORTED), ...(body.background ? ["background"] : []), ...ignored],
    dropped: [...dropped, ...items.flatMap((item) => (item.type === "other" ? item.name : []))],
    events: body.stream ? toEvents(reply) : undefined,
    whole: (answer) => toResponse(reply, answer),
  }
}

/** The AI SDK sends a reference in place of an item that it takes the server to have stored. */
const dereference = (item: Responses.Item, memory: ResponseMemory): Effect.Effect<Responses.Item, Refusal> => {
  if (item.type !== "item_reference") return Effect.succeed(item)
  const { responseId, index } = placeOf(item.id)
  const found = memory.get(responseId)?.output[index]
  return found === undefined
    ? Effect.fail({ ...refusal(404, "item_not_found", `Item with id '${item.id}' not found.`), param: "input" })
    : Effect.succeed(found)
}

export const readResponses: Protocol = Effect.fnUntraced(function* (json, { responses: memory }) {
  const body = yield* decode(Responses.Body, "Responses", json)
  const previousId = body.previous_response_id
  const previous = previousId ? memory.get(previousId) : undefined
  if (previousId && previous === undefined) {
    const forgotten = refusal(
      400,
      "previous_response_not_found",
      `Previous response with id '${previousId}' not found.`,
    )
    return yield* Effect.fail({ ...forgotten, param: "previous_response_id" })
  }
  const input: ReadonlyArray<Responses.Item> =
    typeof body.input === "string"
      ? [{ role: "user", content: body.input }]
      : yield* Effect.forEach(body.input ?? [], (item) => dereference(item, memory))
  const keep: Reply["keep"] = (id, output) => {
    if (body.store !== false) memory.set(id, { previous, input, output })
  }
  return yield* translate(() => toTranslation(body, [...history(previous), ...input], json, keep))
})
