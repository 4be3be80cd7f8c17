/** The body of a Chat Completions request. `QUIET` says which of its other fields need no warning. */
import * as Schema from "effect/Schema"
import { type Quiet, quiet } from "../fields.ts"
import { contentOf, JsonSchema, maybe, oneOf, other, resultOf, typed, unreadable } from "../schemas.ts"
import { FileFields, Format, FORMAT_TYPES, Grammar } from "../openai/common.ts"

const Part = oneOf([
  typed("text", { text: Schema.String }),
  typed("refusal", { refusal: Schema.String }),
  typed("image_url", { image_url: Schema.Union([Schema.Struct({ url: Schema.String }), Schema.String]) }),
  typed("file", { file: Schema.Struct(FileFields) }),
  typed("input_audio", {}),
])
export type Part = typeof Part.Type

const FunctionCall = Schema.Struct({ name: Schema.String, arguments: maybe(Schema.Unknown) })
const Call = Schema.Union([
  Schema.Struct({ id: Schema.String, function: FunctionCall }),
  Schema.Struct({ id: Schema.String, custom: Schema.Struct({ name: Schema.String, input: Schema.String }) }),
  unreadable(["function", "custom"]),
])
export type Call = typeof Call.Type

const spoken = { content: maybe(contentOf(Part)), name: maybe(Schema.String) }

const Message = Schema.Union([
  Schema.Struct({ role: Schema.Literal("system"), ...spoken }),
  Schema.Struct({ role: Schema.Literal("developer"), ...spoken }),
  Schema.Struct({ role: Schema.Literal("user"), ...spoken }),
  Schema.Struct({
    role: Schema.Literal("assistant"),
    ...spoken,
    refusal: maybe(Schema.String),
    audio: maybe(Schema.Unknown),
    tool_calls: maybe(Schema.Array(Call)),
    function_call: maybe(FunctionCall),
  }),
  Schema.Struct({
    role: Schema.Literal("tool"),
    content: resultOf(Part),
    tool_call_id: maybe(Schema.String),
    name: maybe(Schema.String),
  }),
  Schema.Struct({ role: Schema.Literal("function"), content: resultOf(Part), name: maybe(Schema.String) }),
])
export type Message = typeof Message.Type

const FunctionTool = Schema.Struct({
  name: Schema.String,
  description: maybe(Schema.String),
  parameters: maybe(JsonSchema),
})
const Tool = Schema.Union([
  typed("function", { function: FunctionTool }),
  typed("custom", {
    custom: Schema.Struct({
      name: Schema.String,
      description: maybe(Schema.String),
      format: maybe(Schema.Struct({ grammar: maybe(Grammar) })),
    }),
  }),
  other("function", "custom"),
])

const Name = Schema.Struct({ name: Schema.String })
const Named = Schema.Union([Schema.Struct({ function: Name }), Schema.Struct({ custom: Name })])
export type Named = typeof Named.Type

export const Body = Schema.Struct({
  model: Schema.NonEmptyString,
  messages: Schema.NonEmptyArray(Message),
  tools: maybe(Schema.Array(Tool)),
  tool_choice: maybe(
    Schema.Union([
      Schema.Literals(["auto", "none", "required"]),
      Named,
      Schema.Struct({ allowed_tools: Schema.Struct({ mode: Schema.String, tools: Schema.Array(Named) }) }),
    ]),
  ),
  functions: maybe(Schema.Array(FunctionTool)),
  function_call: maybe(Schema.Union([Schema.Literals(["auto", "none"]), Name])),
  parallel_tool_calls: maybe(Schema.Boolean),
  response_format: maybe(Schema.Struct({ type: Schema.String, json_schema: maybe(Format) })),
  reasoning_effort: maybe(Schema.String),
  stop: maybe(Schema.Union([Schema.String, Schema.Array(Schema.String)])),
  seed: maybe(Schema.Number),
  stream: maybe(Schema.Boolean),
  stream_options: maybe(Schema.Struct({ include_usage: maybe(Schema.Boolean) })),
  prompt_cache_key: maybe(Schema.String),
  web_search_options: maybe(Schema.Unknown),
})
export type Body = typeof Body.Type

export const QUIET: Quiet = {
  ...quiet(...Object.keys(Body.fields)),
  // These concern OpenAI's own records, caches and queues.
  ...quiet("metadata", "store", "user", "safety_identifier", "service_tier"),
  ...quiet("prompt_cache_options", "prompt_cache_retention"),
  n: [1],
  modalities: ["text"],
  tools: { ...quiet("type", "custom", "cache_control"), function: quiet(...Object.keys(FunctionTool.fields)) },
  response_format: { type: FORMAT_TYPES, json_schema: quiet("name", ...Object.keys(Format.fields)) },
}
