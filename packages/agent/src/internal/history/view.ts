/** What the model reads of a transcript that holds summaries, and where a history can be cut for a new one. */
import type { Message } from "../../Message.ts"
import { sizeAsJson } from "../text/shorten.ts"

export const isSummary = (message: Message): boolean => message.role === "user" && message.summary !== undefined

/** Prompts and results stay one message each however a store joins the model's, so a summary counts those. */
const isCounted = (message: Message): boolean => message.role !== "assistant" && !isSummary(message)

/** Where the messages begin that belong with the prompt or result at `index`. */
const startOf = (messages: ReadonlyArray<Message>, index: number): number => {
  let start = index
  if (messages[index]?.role === "tool") while (messages[start - 1]?.role === "assistant") start--
  return start
}

/** The latest summary, what it keeps, and what came after it. */
export const modelView = (transcript: ReadonlyArray<Message>): ReadonlyArray<Message> => {
  const at = transcript.findLastIndex(isSummary)
  const summary = transcript[at]
  if (summary?.role !== "user") return transcript
  let first = at
  for (let [index, left] = [at - 1, summary.summary?.keeps ?? 0]; index >= 0 && left > 0; index--) {
    const message = transcript[index]
    if (message !== undefined && isCounted(message)) [first, left] = [index, left - 1]
  }
  return [summary, ...transcript.slice(startOf(transcript, first)).filter((message) => !isSummary(message))]
}

export interface Size {
  readonly entries: number
  readonly bytes: number
}

/** Roughly, and as the ceiling counts: without images and thinking. */
export const sizeOf = (messages: ReadonlyArray<Message>): Size => {
  let bytes = 0
  for (const part of messages.flatMap<Message["content"][number]>(({ content }) => content)) {
    if (part.type === "text") bytes += sizeAsJson(part.text)
    if (part.type === "tool-call") bytes += Buffer.byteLength(JSON.stringify(part.args))
  }
  return { entries: messages.length, bytes }
}

export interface Split {
  readonly older: ReadonlyArray<Message>
  readonly recent: ReadonlyArray<Message>
  /** The prompts and results among the recent messages. */
  readonly keeps: number
}

/** Keeps the latest messages that fit `room`, and always a prompt that has no answer yet. No call loses its result. */
export const split = (view: ReadonlyArray<Message>, room: Size): Split => {
  const uncalled = new Set<string>()
  let [cut, keeps, counted, start, bytes] = [view.length, 0, 0, -1, 0]
  for (let index = view.length - 1; index >= 0; index--) {
    const message = view[index]
    if (message === undefined || isSummary(message)) break
    if (isCounted(message)) [counted, start] = [counted + 1, startOf(view, index)]
    if (message.role === "tool") uncalled.add(message.id)
    for (const part of message.content) if (part.type === "tool-call") uncalled.delete(part.id)
    bytes += sizeOf([message]).bytes
    const isPrompt = index === view.length - 1 && message.role === "user"
    if (!isPrompt && (bytes > room.bytes || view.length - index > room.entries)) break
    if (uncalled.size === 0 && index === start) [cut, keeps] = [index, counted]
  }
  return { older: view.slice(0, cut), recent: view.slice(cut), keeps }
}
