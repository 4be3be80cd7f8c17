/** Rough sizes of what a host sends: in bytes, to bound memory, and in tokens, until the service gives a count. */
import type { Message } from "../../Message.ts"
import type { Request } from "./types.ts"

type Part = Message["content"][number]
type Sized = Pick<Request, "messages" | "system" | "tools">

const BYTES_PER_TOKEN = 4
/** Vendors scale an image down first, so its bytes say little. */
const TOKENS_PER_IMAGE = 1500

export const bytesOfPart = (part: Part): number => {
  if (part.type === "image") return part.data.length
  return Buffer.byteLength(part.type === "tool-call" ? part.name + JSON.stringify(part.args) : part.text)
}

export const tokensOfPart = (part: Part): number =>
  part.type === "image" ? TOKENS_PER_IMAGE : bytesOfPart(part) / BYTES_PER_TOKEN

const sum = ({ messages, system = "", tools = [] }: Sized, measure: (part: Part) => number): number => {
  const offered = tools.map(({ name, description, parameters }) => [name, description, parameters])
  let total = measure({ type: "text", text: system + (tools.length > 0 ? JSON.stringify(offered) : "") })
  for (const { content } of messages) for (const part of content) total += measure(part)
  return total
}

export const bytesOf = (request: Sized): number => sum(request, bytesOfPart)

/** A quarter of the bytes of text, and a flat rate for each image. Reasoning is never sent back, so it does not count. */
export const estimateTokens = (request: Sized): number =>
  Math.max(1, Math.ceil(sum(request, (part) => (part.type === "thinking" ? 0 : tokensOfPart(part)))))
