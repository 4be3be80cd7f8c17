/** From a prompt's blocks to a turn's text and images. */
import { unescape } from "node:querystring"
import { fileURLToPath } from "node:url"
import type * as Protocol from "@agentclientprotocol/sdk"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Content, ImagePart } from "@caretwire/agent/Message"
import { invalidInput, translating } from "@caretwire/agent/shared/HostErrors"
import * as HostParts from "@caretwire/agent/shared/HostParts"
import type * as Workspace from "@caretwire/agent/Workspace"
import * as Project from "@caretwire/tools/Project"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"

export interface Prompt {
  /** The user's own words. */
  readonly typed: string
  /** Those words, and then all that they name or attach. */
  readonly text: string
  readonly images: ReadonlyArray<ImagePart>
  readonly warnings: ReadonlyArray<string>
}

type Reasons = ReadonlyArray<Workspace.Reason["_tag"]>

/** A read that fails for one of these reasons was allowed. */
const ALLOWED: Reasons = ["NotFound", "NotAFile", "NotText", "TooLarge"]
const FORBIDDEN: Reasons = ["Hidden", "Denied", "UnreadableRules"]

const pathOf = (uri: string): string | undefined => Result.getOrUndefined(Result.try(() => fileURLToPath(uri)))

/** A file goes by its path, which the model's tools take. A selection keeps its lines, such as `#L3-5`. */
const nameOf = (uri: string): string => {
  const path = pathOf(uri)
  return path === undefined ? uri : path + new URL(uri).hash
}

const wordsOf = (block: Protocol.ContentBlock): string => {
  if (block.type === "text") return block.text
  if (block.type === "resource_link") return `[${block.name}](${nameOf(block.uri)})`
  return block.type === "resource" ? `[attached](${nameOf(block.resource.uri)})` : ""
}

/** Unlike a host's history, a prompt can be sent again without the file, so it is refused. */
const filePart = (mediaType: string, data: string): Content[number] => {
  const part = HostParts.file(mediaType, data)
  if (part.type === "stand-in") throw invalidInput(`The service takes only text and images, not ${part.kind}.`)
  return part
}

/** It throws on what the service cannot take. */
const attachedIn = (block: Protocol.ContentBlock): Content => {
  if (block.type === "audio") throw invalidInput("The service takes only text and images, not audio.")
  if (block.type === "image") return [filePart(block.mimeType, block.data)]
  if (block.type !== "resource") return []
  const { resource } = block
  const part = "text" in resource ? HostParts.text(resource.text) : filePart(resource.mimeType ?? "", resource.blob)
  return [
    part.type === "text"
      ? HostParts.text(`<file path=${JSON.stringify(nameOf(resource.uri))}>\n${part.text}\n</file>`)
      : part,
  ]
}

/**
 * Editors attach the open file unasked, and that may be `.env` or a key. They name it by a `file:` URL, by a path, or by
 * a URL of their own that has the path in it. A screenshot may come from any folder.
 */
const whyWithheld = (
  workspace: Workspace.Service | undefined,
  block: Protocol.ContentBlock,
): Effect.Effect<string | undefined> => {
  const source = block.type === "resource" ? block.resource : block.type === "image" ? block : undefined
  if (workspace === undefined || !source?.uri) return Effect.undefined
  // The letter of a drive is no scheme.
  const url = /^[a-z]:/i.test(source.uri) ? null : URL.parse(source.uri)
  const isImage = !("text" in source) && Boolean(source.mimeType?.startsWith("image/"))
  const mustBeReadable = !isImage && (url === null || url.protocol === "file:")
  const path = pathOf(source.uri) ?? (url ? (url.searchParams.get("path") ?? unescape(url.pathname)) : source.uri)
  return Effect.match(workspace.read({ path, offset: 1, limit: 1 }), {
    onSuccess: () => undefined,
    onFailure: ({ reason: { _tag }, message }) =>
      (mustBeReadable ? !ALLOWED.includes(_tag) : FORBIDDEN.includes(_tag))
        ? `${message} It is not attached.`
        : undefined,
  })
}

/** Editors cut a sentence into blocks at each mention, and other clients send a block for each paragraph. */
const sentenceOf = (blocks: ReadonlyArray<Protocol.ContentBlock>): string =>
  blocks
    .map((block, index) => (block.type === "text" && blocks[index - 1]?.type === "text" ? "\n" : "") + wordsOf(block))
    .join("")

export const promptOf = Effect.fnUntraced(function* (
  blocks: ReadonlyArray<Protocol.ContentBlock>,
  workspace: Workspace.Service | undefined,
): Effect.fn.Return<Prompt, AgentError> {
  const attached: Array<Content[number]> = []
  const withheld: Array<string> = []
  for (const block of blocks) {
    const why = yield* whyWithheld(workspace, block)
    if (why === undefined) attached.push(...(yield* translating(() => attachedIn(block))))
    else withheld.push(why)
  }
  const typed = sentenceOf(blocks)
  // With no prompt, a turn would answer the last one again.
  if (typed.trim() === "" && attached.length === 0)
    return yield* invalidInput(["The prompt is empty.", ...withheld].join(" "))
  const { prompt, warnings } = workspace
    ? yield* Effect.mapError(Project.expand(workspace, typed), (error) => invalidInput(error.message, error))
    : { prompt: typed, warnings: [] }
  return {
    typed,
    text: [prompt, ...attached.flatMap((part) => (part.type === "text" ? [part.text] : []))].join("\n\n"),
    images: attached.filter((part) => part.type === "image"),
    warnings: [...withheld, ...warnings],
  }
})
