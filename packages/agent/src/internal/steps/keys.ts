/** A request reduced to the digests by which `matchStep` recognises it. They hold none of its text. */
import { type AssistantMessage, type Message, textOf, type ToolMessage } from "../../Message.ts"
import { selectionOf } from "../../shared/TurnOptions.ts"
import { digest } from "../text/digest.ts"
import { fingerprint, merge, normalise, safeCallId } from "../history/repair.ts"
import type { Request } from "./types.ts"

export interface Keys {
  readonly account: string
  readonly chatId: string | undefined
  /** The account with every setting that an open stream has fixed. */
  readonly setup: string
  readonly allowsWeb: boolean
  readonly history: string
  /** The setup, the history, and the settings that shape one step's answer. */
  readonly request: string
  /** The step that this request follows, as {@link sequelKey} names it, if it follows one. */
  readonly follows: string | undefined
  /** The ids of the results that come after that step. */
  readonly resultIds: ReadonlyArray<string>
  /** Whether anything else comes after it, such as more from the user. */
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

const isAssistant = (message: Message): message is AssistantMessage => message.role === "assistant"

/** A host may regroup the blocks of an answer, and `keptApart` puts a line break between two blocks. */
const withoutBreaks = (message: Message): Message =>
  isAssistant(message)
    ? {
        ...message,
        content: message.content.map((part) =>
          part.type === "text" ? { ...part, text: part.text.replaceAll("\n", "") } : part,
        ),
      }
    : message

/** The results that follow the model's last output. */
export const lastResults = (messages: ReadonlyArray<Message>): Array<ToolMessage> =>
  messages
    .slice(messages.findLastIndex(isAssistant) + 1)
    .filter((message) => message.role === "tool")
    .map((result) => ({ ...result, id: safeCallId(result.id) }))

export const keysOf = (account: string, request: Request): Keys => {
  const { defaultEffort, system, tools = [] } = request
  const { stop = [], toolChoice = "auto", parallelCalls = true, seed } = request
  const offered = tools.map(({ name, description, parameters }) => [name, description, parameters])
  const setup = digest(JSON.stringify([account, selectionOf(request), defaultEffort, system?.trim(), offered]))
  const messages = merge(request.messages).map(withoutBreaks)
  const history = fingerprint(messages)
  const split = messages.findLastIndex(isAssistant)
  const said = messages[split]
  return {
    account,
    chatId: request.chatId,
    setup,
    allowsWeb: request.approve !== undefined,
    history,
    request: digest(JSON.stringify([setup, history, stop, toolChoice, parallelCalls, seed])),
    follows: said?.role === "assistant" ? sequelKey(account, fingerprint(messages.slice(0, split)), said) : undefined,
    resultIds: lastResults(messages).map(({ id }) => id),
    hasMore: normalise(messages.slice(split + 1).filter(({ role }) => role !== "tool")).messages.length > 0,
  }
}
