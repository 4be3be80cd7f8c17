/** A host's history as a system prompt and a transcript. Every adapter and gateway route reads its history through here. */
import { joinSystem, reminder } from "../internal/steps/instructions.ts"
import { keptApart } from "../internal/steps/keptApart.ts"
import { type AssistantMessage, type Content, type Message, type TextPart, type ToolMessage, user } from "../Message.ts"
import { type HostPart, leftOut, text } from "./HostParts.ts"

export type SaidPart = AssistantMessage["content"][number] | HostPart

/** A message as a host has it. */
export type Entry =
  | { readonly role: "system" | "user"; readonly content: ReadonlyArray<HostPart> }
  | { readonly role: "assistant"; readonly content: ReadonlyArray<SaidPart> }
  | (Omit<ToolMessage, "content"> & { readonly content: ReadonlyArray<HostPart> })

export interface History {
  readonly system: string | undefined
  readonly messages: ReadonlyArray<Message>
  /** The kinds of the parts that the model gets as a line of text. */
  readonly replaced: ReadonlyArray<string>
}

/** The service answers only a user, and some programs send nothing but instructions. */
const OPENING = "Follow your instructions."

/** Claude Code's line for Anthropic's accounts, which proxies pass on in any protocol. It may change with every request. */
const BILLING_LINE = /^x-anthropic-billing-header:.*\n*/gm

/**
 * Only the system messages at the start join `instructions` in the system prompt, which must not change within a Run.
 * A later one stays at its place, as a reminder in the prompt or the result next to it. So it can reach an open Run,
 * which takes nothing but results.
 */
export const readHistory = (
  instructions: ReadonlyArray<string | undefined>,
  entries: ReadonlyArray<Entry>,
): History => {
  const leading = [...instructions]
  const messages: Array<Message> = []
  const replaced = new Set<string>()
  /** Reminders that follow the model's output, and wait for the next prompt or result. */
  let waiting: Array<TextPart> = []
  /** The content of the last message, if that is a prompt or a result. */
  let open: Array<Content[number]> | undefined

  const asText = (part: HostPart): TextPart => {
    if (part.type === "image") return asText(leftOut("an image outside a prompt or a result"))
    if (part.type === "stand-in") replaced.add(part.kind)
    return text(part.text)
  }
  const flush = (): void => {
    if (waiting.length > 0) messages.push({ role: "user", content: waiting })
    waiting = []
  }

  for (const entry of entries) {
    if (entry.role === "system") {
      const words = joinSystem(entry.content.map((part) => asText(part).text))
      if (messages.length === 0) leading.push(words)
      else if (words?.trim()) (open ?? waiting).push(text(reminder(words)))
    } else if (entry.role === "assistant") {
      flush()
      open = undefined
      const content = entry.content.map((part) =>
        part.type === "image" || part.type === "stand-in" ? text(`\n${asText(part).text}\n`) : part,
      )
      messages.push({ role: "assistant", content })
    } else {
      open = [...waiting, ...entry.content.map((part) => (part.type === "stand-in" ? asText(part) : part))]
      waiting = []
      messages.push(entry.role === "tool" ? { ...entry, content: open } : { role: "user", content: open })
    }
  }
  flush()

  const system = joinSystem(leading.map((words) => words?.replace(BILLING_LINE, "")))
  // The later steps of such a turn need the same opening, or they would not find its Run.
  if (system !== undefined && !messages.some(({ role }) => role === "user")) messages.unshift(user(OPENING))
  return { system, messages: keptApart(messages), replaced: [...replaced] }
}
