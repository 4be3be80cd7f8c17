/** How a request is recognised: as a step that we have answered before, or as the sequel to one. */
import { type AssistantMessage, type Message, textOf, type ToolMessage } from "../../Message.ts"
import type { Request } from "./types.ts"
import { digest } from "../digest.ts"
import { fingerprint, merge, normalise, safeCallId } from "../history.ts"

export interface Keys {
  /** The account, and the account with every setting that an open stream has fixed. */
  readonly account: string
  readonly setup: string
  /** The request's whole history. */
  readonly history: string
  /** The step that this request follows, as {@link sequelKey} names it, if it follows one. */
  readonly follows: string | undefined
  /** The results that come after that step. */
  readonly results: ReadonlyArray<ToolMessage>
  /** Whether anything else does, such as more from the user. */
  readonly hasMore: boolean
}

/**
 * Names a step by the history that it answered and by what it said. Hosts store our output with other whitespace and with
 * defaults filled into the arguments, so neither counts.
 */
export const sequelKey = (account: string, history: string, said: AssistantMessage): string => {
  const calls = said.content.filter((part) => part.type === "tool-call").map(({ id }) => safeCallId(id))
  return digest(JSON.stringify([account, history, textOf(said).replace(/\s+/g, ""), calls.sort()]))
}

export const keysOf = (account: string, request: Request): Keys => {
  const { model, effort, modelParameters, system, tools = [] } = request
  const offered = tools.map(({ name, description, parameters }) => [name, description, parameters])
  const messages = merge(request.messages)
  const split = messages.findLastIndex((message) => message.role === "assistant")
  const said = messages[split]
  const rest: ReadonlyArray<Message> = messages.slice(split + 1)
  const results = rest
    .filter((message) => message.role === "tool")
    .map((result) => ({ ...result, id: safeCallId(result.id) }))
  return {
    account,
    setup: digest(JSON.stringify([account, model, effort, modelParameters, system?.trim(), offered])),
    history: fingerprint(messages),
    follows: said?.role === "assistant" ? sequelKey(account, fingerprint(messages.slice(0, split)), said) : undefined,
    results,
    hasMore: normalise(rest.filter((message) => message.role !== "tool")).messages.length > 0,
  }
}
