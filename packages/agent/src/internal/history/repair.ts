/** Makes any transcript fit to be sent: safe call ids, and each call followed by exactly one result. */
import { isDeepStrictEqual } from "node:util"
import type { Mutable } from "effect/Types"
import type { Conversation } from "../../Conversation.ts"
import {
  type AssistantMessage,
  type Content,
  type Message,
  textOf,
  type ToolCallPart,
  type ToolMessage,
} from "../../Message.ts"
import { digest } from "../text/digest.ts"

const MAX_ID_LENGTH = 64
const ID_HASH_LENGTH = 16

/** Keeps a safe id. Any other is cleaned and given a hash of the original, so that no two collide. */
export const safeCallId = (id: string): string =>
  /^[\w-]{1,64}$/.test(id)
    ? id
    : `${id.slice(0, MAX_ID_LENGTH - ID_HASH_LENGTH - 1).replace(/[^\w-]/g, "_")}_${digest(id).slice(0, ID_HASH_LENGTH)}`

export const INTERRUPTED = "The call was interrupted before it finished. It may or may not have taken effect."

export const NEVER_STARTED = "The call was not run. It was cancelled before it started."

/** The result of a call that never finished. */
const interrupted = ({ id, name }: Pick<ToolCallPart, "id" | "name">): ToolMessage => ({
  role: "tool",
  id,
  name,
  content: [{ type: "text", text: INTERRUPTED }],
  isError: true,
  isInterrupted: true,
})

type Part = AssistantMessage["content"][number]

/** Joins texts that follow each other, which a host may keep delta by delta, and adds them to `joined`. */
export const joinTexts = (parts: ReadonlyArray<Part>, joined: Array<Part> = []): Array<Part> => {
  for (const part of parts) {
    const last = joined.at(-1)
    if (part.type === "text" && last?.type === "text")
      joined[joined.length - 1] = { type: "text", text: last.text + part.text }
    else joined.push(part)
  }
  return joined
}

/** Joins assistant messages that follow each other. */
export const merge = (messages: ReadonlyArray<Message>): Array<Message> => {
  const merged: Array<Message> = []
  let open: (Mutable<AssistantMessage> & { content: Array<Part> }) | undefined
  for (const message of messages) {
    if (message.role !== "assistant") {
      open = undefined
      merged.push(message)
      continue
    }
    if (open === undefined) merged.push((open = { role: "assistant", content: [] }))
    joinTexts(message.content, open.content)
    if (message.memo) open.memo = { repeated: [...(open.memo?.repeated ?? []), ...message.memo.repeated] }
  }
  return merged
}

export const isBlank = (part: Content[number]): boolean => part.type === "text" && part.text.trim() === ""

/** A transcript that is fit to be sent, and the ids of the results that had no call. */
export interface Normalised {
  readonly messages: ReadonlyArray<Message>
  readonly orphans: ReadonlyArray<string>
}

/**
 * Drops empty messages and moves each result to just after its call. A result belongs to the earliest open call with
 * its id in the latest message that has one. A call without a result is marked as interrupted. A result without an open
 * call, such as a second one for the same id, would fail the run, so it becomes labelled assistant text.
 */
export const normalise = (transcript: ReadonlyArray<Message>): Normalised => {
  const messages: Array<Message> = []
  const orphans: Array<string> = []
  const openSlots = new Map<string, Array<number>>()
  for (const message of merge(transcript)) {
    if (message.role === "tool") {
      const id = safeCallId(message.id)
      const slot = openSlots.get(id)?.shift()
      const placeholder = slot === undefined ? undefined : messages[slot]
      if (slot !== undefined && placeholder?.role === "tool")
        messages[slot] = { ...message, id, name: placeholder.name }
      else {
        orphans.push(id)
        messages.push(asAssistantText(message))
      }
    } else if (message.role === "user") {
      const content = message.content.filter((part) => !isBlank(part))
      if (content.length > 0) messages.push({ role: "user", content })
    } else {
      const content = message.content
        .filter((part) => part.type === "tool-call" || part.text !== "")
        .map((part) => (part.type === "tool-call" ? { ...part, id: safeCallId(part.id) } : part))
      if (content.length > 0) messages.push({ role: "assistant", content })
      const calls = content.filter((part) => part.type === "tool-call")
      for (const call of calls) openSlots.set(call.id, [])
      for (const call of calls) openSlots.get(call.id)?.push(messages.push(interrupted(call)) - 1)
    }
  }
  return { messages, orphans }
}

const asAssistantText = (result: ToolMessage): AssistantMessage => ({
  role: "assistant",
  content: [{ type: "text", text: `[Result of an earlier call to the tool ${result.name}]\n${textOf(result)}` }],
})

/** Where the last user message is, or 0. */
export const startOfLastTurn = (messages: ReadonlyArray<Message>): number =>
  Math.max(
    0,
    messages.findLastIndex((message) => message.role === "user"),
  )

export const isPrompt = (message: Message): boolean =>
  message.role === "user" && !message.summary && !message.memo?.isSteering && !message.content.every(isBlank)

/** The turn in progress, from its prompt on. Neither a steering message nor a summary begins a turn. */
export const lastTurn = (transcript: ReadonlyArray<Message>): ReadonlyArray<Message> =>
  transcript.slice(Math.max(0, transcript.findLastIndex(isPrompt)))

/** The results of the calls that were still waiting to start when their process died. */
export const resultsOfWaiting = ({ messages, wire }: Pick<Conversation, "messages" | "wire">): Array<ToolMessage> => {
  if (wire?.waiting === undefined) return []
  const turn = lastTurn(messages)
  const waiting = new Set(wire.waiting)
  for (const message of turn) if (message.role === "tool") waiting.delete(message.id)
  const calls = turn.flatMap((message) => (message.role === "assistant" ? message.content : []))
  return calls
    .filter((part) => part.type === "tool-call")
    .filter(({ id }) => waiting.has(id))
    .map(({ id, name }) => ({
      role: "tool",
      id,
      name,
      content: [{ type: "text", text: NEVER_STARTED }],
      isError: true,
      memo: { neverStarted: true },
    }))
}

/**
 * The same for two histories that the model would read alike. Hosts trim text, regroup parts and drop reasoning, so none
 * of that counts.
 */
export const fingerprint = (transcript: ReadonlyArray<Message>): string => digest(JSON.stringify(outlines(transcript)))

/** Whether the model would read all of `stored` at the start of `history`. */
export const keepsAll = (history: ReadonlyArray<Message>, stored: ReadonlyArray<Message>): boolean => {
  const old = outlines(stored)
  return isDeepStrictEqual(outlines(history).slice(0, old.length), old)
}

const outlines = (transcript: ReadonlyArray<Message>): Array<ReturnType<typeof outline>> =>
  normalise(transcript)
    .messages.map(outline)
    .filter(([, text, rest]) => text !== "" || rest.length > 0)

const outline = (message: Message): readonly [role: string, text: string, rest: ReadonlyArray<unknown>] => {
  const rest: Array<unknown> = message.role === "tool" ? [message.id, message.isError] : []
  for (const part of message.content) {
    if (part.type === "image") rest.push(digest(part.data))
    if (part.type === "tool-call") rest.push([part.id, part.name, part.args])
  }
  return [message.role, textOf(message).trim(), rest]
}
