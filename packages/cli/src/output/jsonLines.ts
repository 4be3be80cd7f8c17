import type { AgentEvent } from "@caretwire/agent/AgentEvent"
import type * as Effect from "effect/Effect"
import { writeJson } from "./print.ts"

const toJson = (event: AgentEvent): string => {
  if (event.type === "finish") return JSON.stringify({ ...event, messages: undefined })
  if (event.type !== "tool-result") return JSON.stringify(event)
  const content = event.content.map((part) =>
    part.type === "image" ? { ...part, data: Buffer.from(part.data).toString("base64") } : part,
  )
  return JSON.stringify({ ...event, content })
}

/** One line for each event, and one write for the batch. */
export const printEvents = (events: ReadonlyArray<AgentEvent>): Effect.Effect<void> =>
  writeJson(`${events.map(toJson).join("\n")}\n`)
