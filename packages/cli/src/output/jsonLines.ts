import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import type { Message } from "@caretwire/agent/Message"
import type * as Effect from "effect/Effect"
import { writeJson } from "./print.ts"

export const withBase64 = (part: Message["content"][number]): object =>
  part.type === "image" ? { ...part, data: Buffer.from(part.data).toString("base64") } : part

const toJson = (event: AgentEvent): string => {
  if (event.type === "finish") return JSON.stringify({ ...event, messages: undefined })
  if (event.type !== "tool-result") return JSON.stringify(event)
  return JSON.stringify({ ...event, content: event.content.map(withBase64) })
}

/** One line for each event, and one write for the batch. */
export const printEvents = (events: ReadonlyArray<AgentEvent>): Effect.Effect<void> =>
  writeJson(`${events.map(toJson).join("\n")}\n`)
