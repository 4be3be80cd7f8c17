/** A tool's result as the model gets it: images as images, text as text, and a description of anything else. */
import { isUtf8 } from "node:buffer"
import { isDeepStrictEqual } from "node:util"
import type { ResourceContent } from "@caretwire/agent/McpServers"
import type { Content } from "@caretwire/agent/Message"
import * as ImageType from "@caretwire/agent/shared/ImageType"
import type { Output } from "@caretwire/agent/Tool"
import type { CallToolResult, ReadResourceResult } from "@modelcontextprotocol/client"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"

type Part = Content[number]

const BINARY = /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip|gzip)$/

const text = (value: string): Part => ({ type: "text", text: value })

const fromBlob = (base64: string, mimeType: string = "", uri?: string): Part => {
  const data = Buffer.from(base64, "base64")
  const label = mimeType.replace(/;.*/s, "").trim().toLowerCase().replace("image/jpg", "image/jpeg")
  const mediaType = ImageType.ofFile(label, data)
  if (ImageType.isViewable(mediaType) && data.length > 0) return { type: "image", mediaType, data }
  const isText = mediaType.startsWith("text/") || (!BINARY.test(mediaType) && isUtf8(data) && !data.includes(0))
  if (isText) return text(new TextDecoder().decode(data))
  return text(
    `[${data.length} bytes of ${mediaType || "binary data"}${uri ? ` at ${uri}` : ""}, which the model cannot be sent]`,
  )
}

const toPart = (item: CallToolResult["content"][number]): Part => {
  if (item.type === "text") return text(item.text)
  if (item.type === "image" || item.type === "audio") return fromBlob(item.data, item.mimeType)
  if (item.type === "resource_link")
    return text(`[Link to ${item.name}: ${item.uri}${item.description ? ` (${item.description})` : ""}]`)
  const { resource } = item
  return "text" in resource ? text(resource.text) : fromBlob(resource.blob, resource.mimeType, resource.uri)
}

/** Servers wrap a plain result in an object of one field, and give a list as one text for each item. */
const isRepeated = (data: unknown, content: CallToolResult["content"]): boolean => {
  const texts = content.flatMap((item) => (item.type === "text" ? [item.text] : []))
  const says = (said: string | undefined, value: unknown): boolean =>
    said === value || isDeepStrictEqual(Result.getOrUndefined(Result.try(() => JSON.parse(said ?? ""))), value)
  const fields = Predicate.isObject(data) ? Object.values(data) : []
  return (
    texts.some((said) => said.includes(JSON.stringify(data))) ||
    [data, ...(fields.length === 1 ? fields : [])].some(
      (value) =>
        texts.some((said) => says(said, value)) ||
        (Array.isArray(value) &&
          value.length > 0 &&
          (isDeepStrictEqual(value, content) || value.every((item, index) => says(texts[index], item)))),
    )
  )
}

export const toOutput = ({ content, structuredContent: data, isError }: CallToolResult): Output => ({
  content: [
    ...content.map(toPart),
    ...(data === undefined || isRepeated(data, content) ? [] : [text(JSON.stringify(data))]),
  ],
  isError,
})

/** The wire carries one content for a resource, so several are joined as text. */
export const toResourceContent = ({ contents }: ReadResourceResult): ResourceContent | undefined => {
  const [first] = contents
  if (first === undefined) return undefined
  if (contents.length === 1)
    return { mediaType: first.mimeType, data: "text" in first ? first.text : Buffer.from(first.blob, "base64") }
  const sections = contents.map((resource) => {
    const part = toPart({ type: "resource", resource })
    return `[${resource.uri}]\n${part.type === "text" ? part.text : "An image. Read its own address to see it."}`
  })
  return { mediaType: "text/plain", data: sections.join("\n\n") }
}
