/** The body of a Responses request. Fields that are not here are accepted and left unread. */
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import { FileFields, Format, FormatType, Grammar, ReasoningPart } from "../openai/common.ts"
import { contentOf, JsonSchema, maybe, other, typed } from "../schemas.ts"

const named = { name: Schema.String, description: maybe(Schema.String) }
const FunctionTool = typed("function", { ...named, parameters: maybe(JsonSchema) })
const CustomTool = typed("custom", { ...named, format: maybe(Grammar) })

const Tool = Schema.Union([
  FunctionTool,
  CustomTool,
  typed("namespace", { ...named, tools: Schema.Array(Schema.Union([FunctionTool, CustomTool])) }),
  typed("tool_search", {
    execution: maybe(Schema.String),
    description: maybe(Schema.String),
    parameters: maybe(JsonSchema),
  }),
  other("function", "custom", "namespace", "tool_search"),
])
export type Tool = typeof Tool.Type

const Part = Schema.Union([
  Schema.Struct({ type: Schema.Literals(["input_text", "output_text"]), text: Schema.String }),
  typed("refusal", { refusal: Schema.String }),
  typed("input_image", { image_url: maybe(Schema.String) }),
  typed("input_file", FileFields),
])
export type Part = typeof Part.Type

const call = { call_id: Schema.String, name: Schema.String, namespace: maybe(Schema.String) }
const result = { call_id: Schema.String, output: maybe(contentOf(Part)) }

const Reference = typed("item_reference", { id: Schema.String })

/** A reference may leave out its type. So may a message, and a wrong one must not pass for a reference. */
const BareReference = Schema.Struct({
  type: Schema.optional(Schema.Null),
  id: Schema.String,
  role: Schema.optionalKey(Schema.Never),
}).pipe(
  Schema.decodeTo(Reference, {
    decode: SchemaGetter.transform(({ id }) => ({ type: "item_reference" as const, id })),
    encode: SchemaGetter.transform(({ id }) => ({ id })),
  }),
)

const message = { type: maybe(Schema.Literal("message")) }

const TypedItems = [
  typed("function_call", { ...call, arguments: maybe(Schema.Unknown) }),
  typed("custom_tool_call", { ...call, input: Schema.String }),
  typed("tool_search_call", { call_id: maybe(Schema.String), arguments: maybe(Schema.Unknown) }),
  typed("function_call_output", result),
  typed("custom_tool_call_output", result),
  typed("tool_search_output", { call_id: maybe(Schema.String), tools: Schema.Array(Tool) }),
  typed("additional_tools", { tools: Schema.Array(Tool) }),
  Reference,
  typed("reasoning", {}),
  typed("compaction", {}),
] as const

const Item = Schema.Union([
  // With one role in each member, an error speaks only of the member that was meant.
  ...(["user", "system", "developer"] as const).map((role) =>
    Schema.Struct({ ...message, role: Schema.Literal(role), content: contentOf(Part) }),
  ),
  Schema.Struct({
    ...message,
    role: Schema.Literal("assistant"),
    content: contentOf(Schema.Union([Part, ReasoningPart])),
  }),
  ...TypedItems,
  BareReference,
  other("message", ...TypedItems.map((item) => item.fields.type.literal)),
])
export type Item = typeof Item.Type

const ChosenTool = Schema.Struct({ type: Schema.String, name: maybe(Schema.String), namespace: maybe(Schema.String) })
export type ChosenTool = typeof ChosenTool.Type

export const UNSUPPORTED = [
  "temperature",
  "top_p",
  "top_logprobs",
  "max_output_tokens",
  "max_tool_calls",
  "context_management",
]

export const Body = Schema.Struct({
  model: Schema.NonEmptyString,
  input: maybe(contentOf(Item)),
  instructions: maybe(Schema.String),
  previous_response_id: maybe(Schema.String),
  store: maybe(Schema.Boolean),
  tools: maybe(Schema.Array(Tool)),
  tool_choice: maybe(
    Schema.Union([
      Schema.Literals(["auto", "none", "required"]),
      typed("allowed_tools", { mode: Schema.Literals(["auto", "required"]), tools: Schema.Array(ChosenTool) }),
      ChosenTool,
    ]),
  ),
  parallel_tool_calls: maybe(Schema.Boolean),
  text: maybe(Schema.Struct({ format: maybe(Schema.Struct({ type: FormatType, ...Format.fields })) })),
  reasoning: maybe(Schema.Struct({ effort: maybe(Schema.String) })),
  stream: maybe(Schema.Boolean),
  background: maybe(Schema.Boolean),
  prompt_cache_key: maybe(Schema.String),
  conversation: maybe(Schema.Unknown),
  prompt: maybe(Schema.Unknown),
})
export type Body = typeof Body.Type
