/** A tool's result as the model gets it: images as images, text as text, and a description of anything else. */
import { isUtf8 } from "node:buffer"
import type { Content } from "@caretwire/agent/Message"
import type { Output } from "@caretwire/agent/Tool"
import type { CallToolResult } from "@modelcontextprotocol/client"

type Part = Content[number]

/** Vendors refuse a whole request that holds an image of any other type. */
const IMAGE = /^image\/(png|jpeg|gif|webp)$/
const BINARY = /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip|gzip)$/

const text = (value: string): Part => ({ type: "text", text: value })

const fromBlob = (base64: string, mimeType: string = "", uri?: string): Part => {
  const data = Buffer.from(base64, "base64")
  const mediaType = mimeType.replace(/;.*/s, "").trim().toLowerCase().replace("image/jpg", "image/jpeg")
  if (IMAGE.test(mediaType) && data.length > 0) return { type: "image", mediaType, data }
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

/** A server's text usually repeats its structured content, so that is added only where there is no text. */
export const toOutput = ({ content, structuredContent, isError }: CallToolResult): Output => {
  const isStructured = structuredContent !== undefined && !content.some(({ type }) => type === "text")
  return {
    content: [...content.map(toPart), ...(isStructured ? [text(JSON.stringify(structuredContent))] : [])],
    isError,
  }
}
