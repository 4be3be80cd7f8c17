/** The body of a Chat Completions request. Fields that are not here are accepted and left unread. */
import * as Schema from "effect/Schema"
import { contentOf, JsonSchema, maybe, other, typed } from "../schemas.ts"
import { FileFields, Format, FormatType, Grammar, ReasoningPart } from "../openai/common.ts"

const TextPart = typed("text", { text: Schema.String })
const Part = Schema.Union([
  TextPart,
  typed("refusal", { refusal: Schema.String }),
  typed("image_url", { image_url: Schema.Struct({ url: Schema.String }) }),
  typed("file", { file: Schema.Struct(FileFields) }),
  typed("input_audio", {}),
])
export type Part = typeof Part.Type

const FunctionCall = Schema.Struct({ name: Schema.String, arguments: maybe(Schema.Unknown) })
const Call = Schema.Union([
  Schema.Struct({ id: Schema.String, function: FunctionCall }),
  Schema.Struct({ id: Schema.String, custom: Schema.Struct({ name: Schema.String, input: Schema.String }) }),
])

const Message = Schema.Union([
  Schema.Struct({ role: Schema.Literal("system"), content: contentOf(TextPart) }),
  Schema.Struct({ role: Schema.Literal("developer"), content: contentOf(TextPart) }),
  Schema.Struct({ role: Schema.Literal("user"), content: contentOf(Part) }),
  Schema.Struct({
    role: Schema.Literal("assistant"),
    content: maybe(contentOf(Schema.Union([Part, ReasoningPart]))),
    tool_calls: maybe(Schema.Array(Call)),
    function_call: maybe(FunctionCall),
  }),
  Schema.Struct({ role: Schema.Literal("tool"), content: maybe(contentOf(Part)), tool_call_id: Schema.String }),
  Schema.Struct({ role: Schema.Literal("function"), content: maybe(contentOf(Part)), name: Schema.String }),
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

export const UNSUPPORTED = [
  "temperature",
  "top_p",
  "max_tokens",
  "max_completion_tokens",
  "presence_penalty",
  "frequency_penalty",
  "logit_bias",
  "logprobs",
  "top_logprobs",
  "modalities",
  "audio",
  "prediction",
  "verbosity",
  "web_search_options",
]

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
  response_format: maybe(Schema.Struct({ type: FormatType, json_schema: maybe(Format) })),
  reasoning_effort: maybe(Schema.String),
  stop: maybe(Schema.Union([Schema.String, Schema.Array(Schema.String)])),
  seed: maybe(Schema.Number),
  n: maybe(Schema.Literal(1)),
  stream: maybe(Schema.Boolean),
  stream_options: maybe(Schema.Struct({ include_usage: maybe(Schema.Boolean) })),
  prompt_cache_key: maybe(Schema.String),
})
export type Body = typeof Body.Type
