import type { MessageInitShape } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import { textOf, type ToolMessage } from "../../Message.ts"
import * as ImageType from "../../shared/ImageType.ts"

type Item = MessageInitShape<typeof AgentV1.McpToolResultContentItemSchema>

/** The two variants that `McpResult` and `McpToolResult` have in common. */
export type ToolOutcome =
  | { readonly case: "success"; readonly value: { content: Array<Item>; isError: boolean } }
  | { readonly case: "error"; readonly value: { error: string } }

/** A result in wire form. The `error` variant has no room for images, so a failure with one goes as `is_error`. */
export const toolOutcome = (result: Pick<ToolMessage, "content" | "isError">): ToolOutcome => {
  if (result.isError && result.content.every((part) => part.type === "text")) {
    return { case: "error", value: { error: textOf({ role: "user", content: result.content }) } }
  }
  const content = result.content.map((part): Item => ({
    content:
      part.type === "text"
        ? { case: "text", value: { text: part.text } }
        : { case: "image", value: { data: part.data, mimeType: ImageType.toSend(part) } },
  }))
  return { case: "success", value: { content, isError: result.isError } }
}
