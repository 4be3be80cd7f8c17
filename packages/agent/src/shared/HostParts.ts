/**
 * The pieces of a transcript, from the forms in which hosts hold them. A host cannot take back its history, so nothing
 * here refuses: what cannot be carried becomes a line that names it.
 */
import { isUtf8 } from "node:buffer"
import { unescape } from "node:querystring"
import { MAX_DEPTH } from "@caretwire/protocol/Value"
import * as Schema from "effect/Schema"
import type { ImagePart, TextPart, ToolCallPart } from "../Message.ts"
import * as ImageType from "./ImageType.ts"

/** The line that the model reads in place of a part. */
export interface StandIn {
  readonly type: "stand-in"
  /** Names the part in a warning, so it holds nothing of the chat. */
  readonly kind: string
  readonly text: string
}

export type HostPart = TextPart | ImagePart | StandIn

export const text = (value: string): TextPart => ({ type: "text", text: value })

const MAX_NAME_LENGTH = 500

const quoted = (name: string): string => JSON.stringify(name.slice(0, MAX_NAME_LENGTH))

/** `name` is a file's name, id or URL. */
export const leftOut = (kind: string, name?: string | null): StandIn => ({
  type: "stand-in",
  kind,
  text: `[Left out, because it cannot be sent to you: ${kind}${name ? ` ${quoted(name)}` : ""}]`,
})

const OPAQUE_FIELD = /^(encrypted_.*|cache_control|signature|fingerprint)$/
const ENCODED = /^(data:[^,]{0,200};base64,|[\w+/=-]{256})/

/** A block that only its vendor knows, such as a search that the vendor ran. The model gets what is readable in it. */
export const foreign = (kind: string, block: unknown): StandIn => {
  const readable = JSON.stringify(block, (field, value: unknown) => {
    if (OPAQUE_FIELD.test(field)) return undefined
    return typeof value === "string" && ENCODED.test(value) ? "(data left out)" : value
  })
  return { type: "stand-in", kind, text: `[A record from another system: ${readable}]` }
}

/** A text file. Its name keeps it apart from the words and the files around it. */
export const textFile = (content: string, name?: string | null): TextPart =>
  text(name ? `<file name=${quoted(name)}>\n${content}\n</file>` : content)

const DATA_URL = /^data:([^;,]*)([^,]*),/i

/** Buffer skips what it cannot read, so a URL would become a few bytes of noise. */
const fromBase64 = (encoded: string): Uint8Array | undefined =>
  /[^\w+/=\s-]/.test(encoded) ? undefined : Buffer.from(encoded, "base64")

const read = (data: string): { readonly ownType?: string; readonly bytes: Uint8Array | undefined } => {
  const [prefix, ownType = "", parameters = ""] = DATA_URL.exec(data) ?? []
  if (prefix === undefined) return { bytes: fromBase64(data) }
  const rest = data.slice(prefix.length)
  return { ownType, bytes: /;base64$/i.test(parameters) ? fromBase64(rest) : Buffer.from(unescape(rest)) }
}

const isPdf = (bytes: Uint8Array): boolean => String.fromCharCode(...bytes.subarray(0, 5)) === "%PDF-"

const NEVER_TEXT = /^(application\/pdf|audio|video(?!\/mp2t)|image(?!\/svg))/

/** Labels mislead about source code, JSON and the like (`.ts` is `video/mp2t`), so the bytes decide. */
const asText = (mediaType: string, bytes: Uint8Array): string | undefined => {
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe
  if (/^text(\/|$)/.test(mediaType)) return new TextDecoder(isUtf16 ? "utf-16le" : "utf-8").decode(bytes)
  if (NEVER_TEXT.test(mediaType) || !isUtf8(bytes) || bytes.includes(0)) return undefined
  return new TextDecoder().decode(bytes)
}

/** An image that models take, a text file as text, or a stand-in. A data: URL names its own media type. */
export const file = (declaredType: string, source: Uint8Array | string | URL, name?: string | null): HostPart => {
  const data = source instanceof URL ? source.href : source
  const { ownType, bytes } = typeof data === "string" ? read(data) : { bytes: data }
  if (bytes === undefined) {
    const isLink = ownType === undefined && URL.canParse(String(data))
    return isLink ? leftOut("a file given by URL", String(data)) : leftOut("a file that is not base64", name)
  }
  const [label = ""] = /^[\w.+*/-]{0,100}/.exec((ownType || declaredType).toLowerCase()) ?? []
  const mediaType = isPdf(bytes) ? "application/pdf" : ImageType.ofFile(label, bytes)
  if (ImageType.isViewable(mediaType) && bytes.length > 0) return { type: "image", mediaType, data: bytes }
  const content = asText(mediaType, bytes)
  return content === undefined ? leftOut(`a file of type ${mediaType || "unknown"}`, name) : textFile(content, name)
}

/** The wire has no field for a tool's examples, so they go in its description. */
export const withExamples = (
  description: string | null | undefined,
  examples: ReadonlyArray<unknown> | null | undefined,
): string | undefined =>
  examples?.length
    ? [description, "Examples of its input:", ...examples.map((example) => JSON.stringify(example))].join("\n").trim()
    : (description ?? undefined)

/** The value of some JSON text, or undefined if it is not JSON. */
export const parseJson = (json: string): unknown => {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

const isJsonObject = Schema.is(Schema.JsonObject)

const nestsWithin = (json: unknown, levels: number): boolean =>
  typeof json !== "object" ||
  json === null ||
  (levels > 0 && Object.values(json).every((one) => nestsWithin(one, levels - 1)))

/**
 * An earlier call, with its arguments as a value or as JSON text. Another model's may be no object, or nested too deeply
 * for the wire, and are wrapped as text.
 */
export const toolCall = (id: string, name: string, given: unknown): ToolCallPart => {
  const json = typeof given === "string" ? given : JSON.stringify(given ?? {})
  const args = parseJson(json.trim() || "{}")
  return {
    type: "tool-call",
    id,
    name,
    args: nestsWithin(args, MAX_DEPTH + 1) && isJsonObject(args) ? args : { input: json },
  }
}
