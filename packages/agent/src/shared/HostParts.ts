/** The pieces of a transcript, from the forms in which hosts hold them. What cannot be carried is refused, never dropped. */
import * as Schema from "effect/Schema"
import { invalidInput } from "../internal/errors/own.ts"
import type { Content, TextPart, ToolCallPart } from "../Message.ts"
import * as ImageType from "./ImageType.ts"

export const text = (value: string): TextPart => ({ type: "text", text: value })

const DATA_URL = /^data:([^;,]*)[^,]*;base64,/i

const fromBase64 = (encoded: string): Uint8Array => {
  // Buffer skips what it cannot read, so a URL would become a few bytes of noise.
  if (/[^\w+/=\s-]/.test(encoded)) {
    throw invalidInput("A file must be given as bytes, base64 or a base64 data: URL. caretwire fetches no URL.")
  }
  return Buffer.from(encoded, "base64")
}

/** An image, or a text file as text. A data: URL names its own media type. */
export const file = (declaredType: string, source: Uint8Array | string | URL): Content[number] => {
  const data = source instanceof URL ? source.href : source
  const [prefix = "", ownType] = (typeof data === "string" && DATA_URL.exec(data)) || []
  const bytes = typeof data === "string" ? fromBase64(data.slice(prefix.length)) : data
  const mediaType = ImageType.ofFile((ownType || declaredType).toLowerCase(), bytes)
  if (mediaType.startsWith("image/")) return { type: "image", mediaType, data: bytes }
  if (/^text(\/|$)/.test(mediaType)) return text(new TextDecoder().decode(bytes))
  throw invalidInput(`The service takes only text and images, not "${mediaType}".`)
}

/** The value of some JSON text, or undefined if it is not JSON. */
export const parseJson = (json: string): unknown => {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

const isJsonObject = Schema.is(Schema.JsonObject)

/** An earlier call, with its arguments as a value or as JSON text. Another model's may be no object, and are wrapped. */
export const toolCall = (id: string, name: string, given: unknown): ToolCallPart => {
  const json = typeof given === "string" ? given : JSON.stringify(given ?? {})
  const args = parseJson(json.trim() || "{}")
  return { type: "tool-call", id, name, args: isJsonObject(args) ? args : { input: json } }
}
