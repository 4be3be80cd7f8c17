/** The history as the JSON messages that the model reads. */
import { type Content, type ImagePart, type Message, textOf } from "../../Message.ts"
import * as ImageType from "../../shared/ImageType.ts"
import { joinTexts } from "../history/repair.ts"
import { type Blobs, put } from "./blobs.ts"

/** The service expects a system entry even when the caller has no instructions. */
const GENERIC_SYSTEM = "You are a helpful assistant."

export interface RootEntries {
  readonly ids: Array<Uint8Array>
  /** The size of the entries without their images. */
  bytes: number
}

const encode = (json: object): Buffer => Buffer.from(JSON.stringify(json))

const add = (entries: RootEntries, blobs: Blobs, json: object): void => {
  const entry = encode(json)
  entries.ids.push(put(blobs, entry))
  entries.bytes += entry.length
}

const addUser = (entries: RootEntries, blobs: Blobs, content: Content): void => {
  const make = (): Buffer => userEntry(content)
  const entry = make()
  const imageBytes = content.reduce((sum, part) => sum + (part.type === "image" ? dataUrlLength(part) : 0), 0)
  // The transcript already holds the images, so their base64 is not kept too.
  entries.ids.push(put(blobs, entry, imageBytes > 0 ? make : entry))
  entries.bytes += entry.length - imageBytes
}

export const addRules = (entries: RootEntries, blobs: Blobs, text: string | undefined): void => {
  if (text) addUser(entries, blobs, [{ type: "text", text: `<rules>\n${text}\n</rules>` }])
}

/** The entries ahead of the history. The service applies `rules` only while there is none, so they are repeated here. */
export const leadingEntries = (system: string | undefined, rules: ReadonlyArray<string>, blobs: Blobs): RootEntries => {
  const entries: RootEntries = { ids: [], bytes: 0 }
  add(entries, blobs, { role: "system", content: system || GENERIC_SYSTEM })
  addRules(entries, blobs, rules.join("\n\n"))
  return entries
}

/** `history` must be normalised. Reasoning is not replayed, because models refuse another model's. */
export const historyEntries = (history: ReadonlyArray<Message>, blobs: Blobs): RootEntries => {
  const entries: RootEntries = { ids: [], bytes: 0 }
  let toolImages: Array<Content[number]> = []
  history.forEach((message, index) => {
    if (message.role === "user") return addUser(entries, blobs, message.content)
    if (message.role === "assistant") {
      // Texts that reasoning stood between are joined, as they are for a host that keeps no reasoning.
      const content = joinTexts(message.content.filter((part) => part.type !== "thinking")).map((part) =>
        part.type === "tool-call"
          ? { type: part.type, toolCallId: part.id, toolName: part.name, args: part.args }
          : { type: part.type, text: part.text },
      )
      return content.length > 0 ? add(entries, blobs, { role: "assistant", content }) : undefined
    }
    const { id, name, isError } = message
    const result = {
      type: "tool-result",
      toolName: name,
      toolCallId: id,
      result: textOf(message),
      ...(isError && { isError }),
    }
    add(entries, blobs, { role: "tool", id, content: [result] })
    // A replayed result holds text only, so its images follow the batch as a user entry.
    const images = message.content.filter((part) => part.type === "image")
    if (images.length > 0) toolImages.push({ type: "text", text: `Returned by the call ${id} to ${name}:` }, ...images)
    if (toolImages.length > 0 && history[index + 1]?.role !== "tool") {
      addUser(entries, blobs, toolImages)
      toolImages = []
    }
  })
  return entries
}

const dataUrlLength = (image: ImagePart): number =>
  `data:${ImageType.toSend(image)};base64,`.length + 4 * Math.ceil(image.data.length / 3)

/** Base64 needs no escaping, so it stays a piece of its own. `JSON.stringify` would copy it several times. */
const imagePieces = (image: ImagePart): Array<string> => {
  const [mediaType, { data }] = [ImageType.toSend(image), image]
  return [
    `{"type":"image","image":${JSON.stringify(`data:${mediaType};base64,`).slice(0, -1)}`,
    Buffer.from(data.buffer, data.byteOffset, data.length).toString("base64"),
    `","mediaType":${JSON.stringify(mediaType)}}`,
  ]
}

const userEntry = (content: Content): Buffer => {
  const parts = content.flatMap((part, index) => [
    index === 0 ? "" : ",",
    ...(part.type === "text" ? [JSON.stringify({ type: "text", text: part.text })] : imagePieces(part)),
  ])
  const pieces = ['{"role":"user","content":[', ...parts, "]}"]
  const entry = Buffer.allocUnsafe(pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0))
  pieces.reduce((at, piece) => at + entry.write(piece, at), 0)
  return entry
}
