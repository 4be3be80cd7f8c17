/** The history as the JSON messages that the model reads. */
import { type Content, type ImagePart, type Message, textOf } from "../../Message.ts"
import { joinTexts } from "../history.ts"

/** The service expects a system entry even when the caller has no instructions. */
const GENERIC_SYSTEM = "You are a helpful assistant."

export interface RootMessages {
  readonly entries: ReadonlyArray<Buffer>
  /** The size of the entries without their images. */
  readonly bytes: number
}

/** `history` must be normalised. Reasoning is not replayed, because models refuse another model's. */
export const rootMessages = (system: string | undefined, history: ReadonlyArray<Message>): RootMessages => {
  const entries: Array<Buffer> = []
  let bytes = 0
  const add = (json: object): void => {
    const entry = Buffer.from(JSON.stringify(json))
    entries.push(entry)
    bytes += entry.length
  }
  const addUser = (content: Content): void => {
    const parts = content.map((part) => (part.type === "text" ? { type: "text", text: part.text } : imageJson(part)))
    add({ role: "user", content: parts })
    for (const part of parts) if ("image" in part) bytes -= part.image.length
  }
  add({ role: "system", content: system || GENERIC_SYSTEM })
  let toolImages: Array<Content[number]> = []
  history.forEach((message, index) => {
    if (message.role === "user") return addUser(message.content)
    if (message.role === "assistant") {
      // Texts that reasoning stood between are joined, as they are for a host that keeps no reasoning.
      const content = joinTexts(message.content.filter((part) => part.type !== "thinking")).map((part) =>
        part.type === "tool-call"
          ? { type: part.type, toolCallId: part.id, toolName: part.name, args: part.args }
          : { type: part.type, text: part.text },
      )
      return content.length > 0 ? add({ role: "assistant", content }) : undefined
    }
    const { id, name, isError } = message
    const result = {
      type: "tool-result",
      toolName: name,
      toolCallId: id,
      result: textOf(message),
      ...(isError && { isError }),
    }
    add({ role: "tool", id, content: [result] })
    // A replayed result holds text only, so its images follow the batch as a user entry.
    const images = message.content.filter((part) => part.type === "image")
    if (images.length > 0) toolImages.push({ type: "text", text: `Returned by the call ${id} to ${name}:` }, ...images)
    if (toolImages.length > 0 && history[index + 1]?.role !== "tool") {
      addUser(toolImages)
      toolImages = []
    }
  })
  return { entries, bytes }
}

const imageJson = ({ mediaType, data }: ImagePart): { type: "image"; image: string; mediaType: string } => ({
  type: "image",
  image: `data:${mediaType};base64,${Buffer.from(data).toString("base64")}`,
  mediaType,
})
