/** What Chat Completions and Responses have in common: custom tools, files, reasoning and answer formats. */
import { isUtf8 } from "node:buffer"
import type { ToolCall } from "@caretwire/agent/AgentEvent"
import type { Content } from "@caretwire/agent/Message"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { file } from "@caretwire/agent/shared/HostParts"
import { joinSystem } from "@caretwire/agent/shared/HostStep"
import type { JsonFormat } from "@caretwire/agent/Steps"
import type { Definition } from "@caretwire/agent/Tool"
import * as Mime from "effect/http/Mime"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { maybe } from "../schemas.ts"

/** Hosts replay reasoning as `thinking`, `redacted_thinking`, `reasoning`, `reasoning.text` and more. */
export const ReasoningPart = Schema.Struct({
  type: Schema.String.check(Schema.isPattern(/thinking|reasoning|thought|summary_text/)),
})

type Part = { readonly type: string; readonly text?: string; readonly refusal?: string }

/** Reasoning is left out, as its text is not read: the service gets the same history whether or not a host kept it. */
export const textsOf = ({
  content,
}: {
  readonly content?: string | ReadonlyArray<Part> | null | undefined
}): Array<string> =>
  typeof content === "string" ? [content] : (content ?? []).flatMap((part) => part.text ?? part.refusal ?? [])

export const FormatType = Schema.Literals(["text", "json_object", "json_schema"])
export const Format = Schema.Struct({ schema: Schema.optional(Schema.Unknown), description: maybe(Schema.String) })

export const toJsonFormat = (
  type: typeof FormatType.Type | undefined,
  format: typeof Format.Type | null | undefined,
): JsonFormat | undefined =>
  type === undefined || type === "text"
    ? undefined
    : { schema: format?.schema, description: format?.description ?? undefined }

export const Grammar = Schema.Struct({ syntax: maybe(Schema.String), definition: maybe(Schema.String) })

/** A custom tool takes free text. The service has only JSON arguments, so the text travels as the one argument. */
export const customTool = (
  name: string,
  description: string | null | undefined,
  grammar: typeof Grammar.Type | null | undefined,
): Definition => ({
  name,
  description: joinSystem([
    description ?? undefined,
    'Pass the whole text, exactly as the tool should get it, in the argument "input".',
    grammar?.definition
      ? `The text must match this ${grammar.syntax ?? ""} grammar:\n${grammar.definition}`
      : undefined,
  ]),
  parameters: { type: "object", properties: { input: { type: "string" } }, required: ["input"] },
})

/** Other arguments go as JSON, so that the host's tool can tell the model what is wrong with them. */
export const customInput = ({ args }: ToolCall): string =>
  typeof args["input"] === "string" ? args["input"] : JSON.stringify(args)

/** Images and files that were uploaded or linked exist only at the vendor. */
export const inline = (data: string | null | undefined): string => {
  if (typeof data === "string") return data
  throw invalidInput("Send an image or a file inline, as base64. caretwire has no file store and fetches no URL.")
}

export const FileFields = { file_data: maybe(Schema.String), filename: maybe(Schema.String) }

/** Bare base64 has no media type. Names mislead about source code (`.ts` is a video), so any UTF-8 is text. */
export const attachment = ({ file_data, filename }: Schema.Struct.Type<typeof FileFields>): Content[number] => {
  const data = inline(file_data)
  const named = Option.getOrElse(Mime.getType(filename ?? ""), () => "application/octet-stream")
  return file(named !== "application/pdf" && isUtf8(Buffer.from(data, "base64")) ? "text/plain" : named, data)
}
