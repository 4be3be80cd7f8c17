import type { Message, TextPart } from "../../Message.ts"

/**
 * Puts a line break between two texts that would otherwise run into one word. The wire joins the texts of a message, and
 * those of assistant messages in a row.
 */
export const keptApart = (messages: ReadonlyArray<Message>): Array<Message> => {
  let isOpen = false
  const apart = <Part extends Message["content"][number]>(part: Part): Part | TextPart => {
    if (part.type !== "text" || part.text === "") return part
    const needsBreak = isOpen && /^\S/.test(part.text)
    isOpen = /\S/.test(part.text.slice(-1))
    return needsBreak ? { type: "text", text: `\n${part.text}` } : part
  }
  return messages.map((message, index) => {
    if (message.role !== "assistant" || messages[index - 1]?.role !== "assistant") isOpen = false
    if (message.role === "assistant") return { ...message, content: message.content.map(apart) }
    return { ...message, content: message.content.map(apart) }
  })
}
