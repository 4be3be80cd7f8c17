/** A Responses request as a step. */
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { readHistory } from "@caretwire/agent/shared/HostHistory"
import { missingTools } from "@caretwire/agent/shared/HostStep"
import * as Effect from "effect/Effect"
import { decode, translate } from "../body.ts"
import { unheeded, withoutVendorTools } from "../fields.ts"
import { toJsonFormat } from "../openai/common.ts"
import type { Protocol, Translation } from "../Protocol.ts"
import { refusal } from "../Refusal.ts"
import { type Choice, choose } from "../tools.ts"
import { echo } from "./echo.ts"
import { toEntry } from "./history.ts"
import { newResponseId, placeOf } from "./ids.ts"
import { type Reply, toEvents, toResponse } from "./response.ts"
import { history, type ResponseMemory } from "./ResponseMemory.ts"
import * as Responses from "./schema.ts"
import { clientTools, droppedTools, flatName } from "./tools.ts"

const nameOf = ({ type, name, namespace }: Responses.ChosenTool): string => flatName(name ?? type, namespace)

const choiceOf = ({ tool_choice: choice }: Responses.Body): Choice => {
  if (!choice || typeof choice === "string") return { mode: choice ?? "auto" }
  return "tools" in choice
    ? { mode: choice.mode ?? "auto", among: choice.tools.map(nameOf) }
    : { mode: { name: nameOf(choice) } }
}

/** The choice as the response repeats it: without the tools that were dropped. */
const servedChoice = ({ tool_choice: choice }: Responses.Body, tools: Reply["tools"]): unknown => {
  if (!choice || typeof choice === "string") return choice ?? "auto"
  const isServed = (tool: Responses.ChosenTool): boolean => tools.has(nameOf(tool))
  if ("tools" in choice) return { ...choice, mode: choice.mode ?? "auto", tools: choice.tools.filter(isServed) }
  return isServed(choice) ? choice : "auto"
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
  const served = withoutVendorTools(json, dropped)
  const echoed = { ...echo(served), tool_choice: servedChoice(body, tools) }
  const reply = { id: newResponseId(), createdAt: Math.floor(Date.now() / 1000), echoed, tools, keep }
  const instructions = [missingTools(dropped), body.instructions ?? undefined]
  const { replaced, ...transcript } = readHistory(instructions, items.flatMap(toEntry))
  const updates = items.filter((item) => item.type === "configuration_update")
  return {
    model: body.model,
    effort: [body, ...updates].findLast(({ reasoning }) => reasoning?.effort)?.reasoning?.effort,
    request: {
      ...settings,
      ...transcript,
      parallelCalls: body.parallel_tool_calls ?? undefined,
      json: toJsonFormat(body.text?.format?.type, body.text?.format),
      chatId: body.prompt_cache_key ?? undefined,
    },
    ignored: [
      ...unheeded(served, Responses.QUIET),
      ...updates.flatMap(({ text = null }) => unheeded({ text }, Responses.QUIET)),
      ...ignored,
    ],
    dropped,
    replaced,
    events: body.stream ? toEvents(reply) : undefined,
    whole: (answer) => toResponse(reply, answer),
  }
}

/** The AI SDK sends a reference in place of an item that it takes the server to have stored. */
const dereference = (item: Responses.Item, memory: ResponseMemory): Responses.Item => {
  if (item.type !== "item_reference") return item
  const { responseId, index } = placeOf(item.id)
  return memory.get(responseId)?.output[index] ?? item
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
      : (body.input ?? []).map((item) => dereference(item, memory))
  const keep: Reply["keep"] = (id, output) => {
    if (body.store !== false) memory.set(id, { previous, input, output })
  }
  return yield* translate(() => toTranslation(body, [...history(previous), ...input], json, keep))
})
