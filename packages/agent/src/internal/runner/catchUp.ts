/**
 * A turn's events and its messages are stored apart, so after a kill either may be ahead. The messages are the truth.
 * This gives the events that bring a reader level with them. It does no I/O.
 */
import * as Struct from "effect/Struct"
import type { Message, ToolMessage } from "../../Message.ts"
import type { TurnEvent } from "../../TurnEvent.ts"
import type { History } from "./History.ts"

type Shown = Pick<History, "text" | "hasLooseOutput" | "calls" | "results">

const resultOf = ({ id, name, content, isError, isInterrupted }: ToolMessage): TurnEvent => ({
  type: "tool-result",
  id,
  name,
  content,
  isError,
  ...(isInterrupted && { outcome: "interrupted" }),
})

const eventsOf = (message: Message): ReadonlyArray<TurnEvent> => {
  if (message.role === "user") return []
  if (message.role === "tool") return [resultOf(message)]
  return message.content.map((part) => (part.type === "tool-call" ? Struct.omit(part, ["memo"]) : part))
}

export const catchUp = (shown: Shown, messages: ReadonlyArray<Message>): Array<TurnEvent> => {
  const saved = messages.flatMap(eventsOf)
  const text = saved.map((event) => (event.type === "text" ? event.text : "")).join("")
  const kept = text.startsWith(shown.text) ? shown.text : shown.text.startsWith(text) ? text : ""
  const events: Array<TurnEvent> = kept !== shown.text || shown.hasLooseOutput ? [{ type: "reset", text: kept }] : []
  let toSkip = kept.length
  /** Readers have the thinking that leads up to whatever they have. */
  let thinking: Array<TurnEvent> = []
  for (const event of saved) {
    if (event.type === "thinking") {
      thinking.push(event)
      continue
    }
    if (event.type === "text" && toSkip > 0) {
      if (event.text.length > toSkip) events.push({ type: "text", text: event.text.slice(toSkip) })
      toSkip = Math.max(0, toSkip - event.text.length)
    } else if (!isShown(shown, event)) events.push(...thinking, event)
    thinking = []
  }
  return events
}

const isShown = ({ calls, results }: Shown, event: TurnEvent): boolean =>
  (event.type === "tool-call" && calls.has(event.id)) || (event.type === "tool-result" && results.has(event.id))
