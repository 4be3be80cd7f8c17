/** What Chat Completions and Responses have in common: custom tools, files, reasoning and answer formats. */
import type { ToolCall } from "@caretwire/agent/AgentEvent"
import { file, type HostPart, leftOut } from "@caretwire/agent/shared/HostParts"
import { joinSystem } from "@caretwire/agent/shared/HostStep"
import type { JsonFormat } from "@caretwire/agent/Steps"
import type { Definition } from "@caretwire/agent/Tool"
import * as Mime from "effect/http/Mime"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { maybe } from "../schemas.ts"

/**
 * Hosts replay reasoning as `thinking`, `redacted_thinking`, `reasoning`, `reasoning.text` and more. It is left out, so
 * that the service gets the same history whether or not a host kept it.
 */
export const isReasoning = (type: string): boolean => /thinking|reasoning|thought|summary_text/.test(type)

/** Any other, such as a grammar, is a warning. */
export const FORMAT_TYPES: ReadonlyArray<string> = ["text", "json_object", "json_schema"]
export const Format = Schema.Struct({ schema: Schema.optional(Schema.Unknown), description: maybe(Schema.String) })

export const toJsonFormat = (
  type: string | undefined,
  format: typeof Format.Type | null | undefined,
): JsonFormat | undefined =>
  type === "json_object" || type === "json_schema"
    ? { schema: format?.schema, description: format?.description ?? undefined }
    : undefined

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

export const FileFields = {
  file_data: maybe(Schema.String),
  file_url: maybe(Schema.String),
  file_id: maybe(Schema.String),
  filename: maybe(Schema.String),
}

/** Bare base64 has no media type, so the name gives one. */
export const attachment = ({
  file_data,
  file_url,
  file_id,
  filename,
}: Schema.Struct.Type<typeof FileFields>): HostPart => {
  const data = file_data ?? file_url
  if (typeof data !== "string") return leftOut("a file that OpenAI stores", filename ?? file_id)
  return file(
    Option.getOrElse(Mime.getType(filename ?? ""), () => ""),
    data,
    filename,
  )
}
