/** A Messages request as a step. */
import { type Entry, readHistory } from "@caretwire/agent/shared/HostHistory"
import { text } from "@caretwire/agent/shared/HostParts"
import { estimateTokens, missingTools } from "@caretwire/agent/shared/HostStep"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { decode, translate } from "../body.ts"
import { unheeded, withoutVendorTools } from "../fields.ts"
import type { Translation } from "../Protocol.ts"
import { type Refusal, refusal } from "../Refusal.ts"
import { type Choice, choose } from "../tools.ts"
import { toEntries } from "./history.ts"
import { type Reply, toEvents, toMessage } from "./response.ts"
import * as Messages from "./schema.ts"
import { toolsOf } from "./tools.ts"

const SUMMARIZE =
  "Summarize this conversation, so that the work can go on from your summary alone. Keep the goal, each decision, what is done and what is left. Reply with only the summary."

/** At this code Anthropic's SDKs send the whole history, from which the step goes on as any other does. */
const THREAD_NOT_FOUND: Refusal = {
  ...refusal(404, "thread_not_found", "This server keeps no threads. Send the whole conversation."),
  details: { error_code: "thread_not_found" },
}

const choiceOf = ({ tool_choice: choice }: Messages.Body): Choice => {
  if (choice?.type === "tool") return { mode: { name: choice.name } }
  return { mode: choice?.type === "any" ? "required" : (choice?.type ?? "auto") }
}

/** A system message's effort holds from there on. */
const effortOf = ({ output_config: config, messages }: Messages.Body): string | null | undefined =>
  [config, ...messages.map((message) => (message.role === "system" ? message.output_config : undefined))].findLast(
    (one) => one?.effort,
  )?.effort

const wantsCitations = ({ messages }: Messages.Body): boolean =>
  Messages.allBlocks(messages).some((block) => "citations" in block && block.citations?.enabled)

const toTranslation = (body: Messages.Body, json: unknown): Translation => {
  const { model, thinking, compaction } = body
  const { definitions, dropped } = toolsOf(body)
  const { settings, ignored } = choose(definitions, compaction ? { mode: "none" } : choiceOf(body), dropped.length > 0)
  const askForSummary: Array<Entry> = compaction
    ? [{ role: "user", content: [text(compaction.instructions?.trim() || SUMMARIZE)] }]
    : []
  const { replaced, ...history } = readHistory([missingTools(dropped)], [...toEntries(body), ...askForSummary])
  const request = {
    ...settings,
    ...history,
    parallelCalls: body.tool_choice?.disable_parallel_tool_use ? false : undefined,
    ...(!compaction && {
      json: body.output_config?.format ?? body.output_format ?? undefined,
      stop: body.stop_sequences ?? undefined,
    }),
    chatId: body.metadata?.user_id ?? undefined,
  }
  // A client that has not asked for thinking takes the first block for the answer.
  const showsThinking = !compaction && (thinking?.type ?? "disabled") !== "disabled"
  const reply: Reply = { model, showsThinking, isSummary: Boolean(compaction) }
  return {
    model,
    effort: effortOf(body),
    request,
    ignored: [
      ...unheeded(withoutVendorTools(json, dropped), Messages.QUIET),
      ...(wantsCitations(body) ? ["citations"] : []),
      ...ignored,
    ],
    dropped,
    replaced,
    events: body.stream ? toEvents(reply, estimateTokens(request)) : undefined,
    whole: (answer) => toMessage(reply, answer),
  }
}

/** Read before the Schema, because such a request may leave out whatever its thread already has. */
const continuesThread = (json: unknown): boolean =>
  Predicate.isObject(json) && Predicate.isObject(json["thread"]) && json["thread"]["type"] !== "create"

export const readMessages = (json: unknown): Effect.Effect<Translation, Refusal> =>
  continuesThread(json)
    ? Effect.fail(THREAD_NOT_FOUND)
    : Effect.flatMap(decode(Messages.Body, "Messages", json), (body) => translate(() => toTranslation(body, json)))

/** An estimate, because the service has no route that counts. */
export const countTokens = (json: unknown): Effect.Effect<object, Refusal> =>
  Effect.map(readMessages(json), ({ request }) => ({ input_tokens: estimateTokens(request) }))
