/** Some models refuse a history of many entries, however short. Joining the oldest into one loses none of them. */
import type { Content, Message } from "../../Message.ts"

/** The entries that a request has beside its history: the system prompt, twice, and the packed message. */
const RESERVED = 3

const PREFACE = "This is the earlier part of our conversation, in full. It goes on after this message.\n"

/** At most: a result's images need an entry of their own. */
const entriesOf = ({ role, content }: Message): number =>
  role === "tool" && content.some(({ type }) => type === "image") ? 2 : 1

const labelOf = (message: Message): string =>
  message.role === "tool"
    ? `${message.isError ? "error" : "result"} of call ${message.id} to ${message.name}`
    : message.role

const transcribe = (messages: ReadonlyArray<Message>): Content => {
  const content: Array<Content[number]> = []
  let text = PREFACE
  for (const message of messages) {
    text += `\n[${labelOf(message)}]\n`
    for (const part of message.content) {
      if (part.type === "text") text += `${part.text}\n`
      if (part.type === "tool-call") text += `[call ${part.id} to ${part.name}] ${JSON.stringify(part.args)}\n`
      if (part.type === "image") {
        content.push({ type: "text", text }, part)
        text = ""
      }
    }
  }
  return text === "" ? content : [...content, { type: "text", text }]
}

/**
 * Fits a normalised history into `maxEntries`. The cut moves by half of that at a time, so that most requests begin as
 * the one before did and a vendor's prompt cache keeps working. It never parts a call from its result.
 */
export const packHistory = (messages: ReadonlyArray<Message>, maxEntries: number): ReadonlyArray<Message> => {
  const excess = messages.reduce((sum, message) => sum + entriesOf(message), RESERVED) - maxEntries
  if (excess <= 0) return messages
  const stride = Math.max(1, Math.floor(maxEntries / 2))
  const wanted = Math.ceil(excess / stride) * stride
  let [cut, packed] = [0, 0]
  for (const [index, message] of messages.entries()) {
    if (message.role !== "tool") cut = index
    if (message.role !== "tool" && packed >= wanted) break
    packed += entriesOf(message)
  }
  return cut === 0 ? messages : [{ role: "user", content: transcribe(messages.slice(0, cut)) }, ...messages.slice(cut)]
}
