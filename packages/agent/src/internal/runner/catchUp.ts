/**
 * A turn's events and its messages are stored apart, so after a kill either may be ahead. The messages are the truth.
 * This gives the events that bring a reader level with them. It does no I/O.
 */
import * as Struct from "effect/Struct"
import { assistant, type Message, type ToolMessage } from "../../Message.ts"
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
  const lost = lostCalls(shown, saved)
  const mustReset = kept !== shown.text || shown.hasLooseOutput || lost.length > 0
  const events: Array<TurnEvent> = mustReset
    ? [{ type: "reset", text: kept, ...(lost.length > 0 && { calls: lost }) }]
    : []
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
    else if (event.type === "tool-call" && lost.includes(event.id)) events.push(event)
    thinking = []
  }
  return events
}

/** The calls that readers have and the history lacks, or whose result it lacks. */
const lostCalls = ({ calls, results }: Shown, saved: ReadonlyArray<TurnEvent>): Array<string> => {
  const idsOf = (type: "tool-call" | "tool-result"): Set<string> =>
    new Set(saved.flatMap((event) => (event.type === type ? [event.id] : [])))
  const [savedCalls, savedResults] = [idsOf("tool-call"), idsOf("tool-result")]
  return [...calls].filter((id) => !savedCalls.has(id) || (results.has(id) && !savedResults.has(id)))
}

/** For a finished turn whose messages have been replaced since. Nothing is known of its calls any more. */
export const catchUpOnText = ({ text, hasLooseOutput }: Shown, whole: string): Array<TurnEvent> =>
  catchUp({ text, hasLooseOutput, calls: new Set(), results: new Set() }, [assistant(whole)])

const isShown = ({ calls, results }: Shown, event: TurnEvent): boolean =>
  (event.type === "tool-call" && calls.has(event.id)) || (event.type === "tool-result" && results.has(event.id))
