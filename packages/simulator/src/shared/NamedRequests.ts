/** The execs and queries of the schema, by the names that a scenario uses: `fetch_args` is `fetch`. */
import { type DescField, type DescMessage, fromJson, type JsonValue, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type * as Schema from "effect/Schema"

export interface NamedRequests {
  readonly names: ReadonlyArray<string>
  readonly nameOf: (field: number) => string | undefined
  /** Throws if the name is unknown, or if `args` is not that request's message. */
  readonly encode: (name: string, args?: Schema.JsonObject) => { readonly field: number; readonly body: Uint8Array }
  readonly faultIn: (name: string, args?: Schema.JsonObject) => string | undefined
}

const nameOf = ({ name }: DescField): string => name.replace(/_(args|request|request_query|interaction_query)$/, "")

const namedRequests = (schema: DescMessage): NamedRequests => {
  const fields = schema.fields.filter((field) => field.oneof !== undefined)
  const encode: NamedRequests["encode"] = (name, args = {}) => {
    const field = fields.find((candidate) => nameOf(candidate) === name)
    if (field === undefined) throw new Error(`no request is named ${name}`)
    const { number, message } = field
    if (message === undefined && Object.keys(args).length > 0) throw new Error(`the arguments of ${name} are not known`)
    // The two JSON types differ only in being readonly.
    return { field: number, body: message ? toBinary(message, fromJson(message, args as JsonValue)) : new Uint8Array() }
  }
  return {
    names: fields.map(nameOf),
    nameOf: (number) => fields.filter((field) => field.number === number).map(nameOf)[0],
    encode,
    faultIn: (name, args) => {
      try {
        return void encode(name, args)
      } catch (error) {
        return error instanceof Error ? error.message : String(error)
      }
    },
  }
}

export const execs: NamedRequests = namedRequests(AgentV1.ExecServerMessageSchema)
export const queries: NamedRequests = namedRequests(AgentV1.InteractionQuerySchema)
/** The variants of `ToolCall`, by their names in the headers that allow and exclude tools. */
export const toolCalls: NamedRequests = namedRequests(AgentV1.ToolCallSchema)
