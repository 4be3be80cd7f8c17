/** The body of a Responses request. `QUIET` says which of its other fields need no warning. */
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import { type Quiet, quiet } from "../fields.ts"
import { FileFields, Format, FORMAT_TYPES, Grammar } from "../openai/common.ts"
import { contentOf, JsonSchema, maybe, oneOf, other, resultOf, typed, typedBut, unreadable } from "../schemas.ts"

const named = { name: Schema.String, description: maybe(Schema.String) }
const FunctionTool = typed("function", { ...named, parameters: maybe(JsonSchema), output_schema: maybe(JsonSchema) })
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

const Part = oneOf([
  typed("input_text", { text: Schema.String }),
  typed("output_text", { text: Schema.String }),
  typed("text", { text: Schema.String }),
  typed("input_audio", {}),
  typed("refusal", { refusal: Schema.String }),
  typed("input_image", { image_url: maybe(Schema.String), file_id: maybe(Schema.String) }),
  typed("input_file", FileFields),
])
export type Part = typeof Part.Type

const call = { call_id: Schema.String, name: Schema.String, namespace: maybe(Schema.String) }
const result = { call_id: maybe(Schema.String), name: maybe(Schema.String), output: resultOf(Part) }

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

const Reasoning = Schema.Struct({ effort: maybe(Schema.String) })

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
  typed("configuration_update", { reasoning: maybe(Reasoning), text: maybe(Schema.Unknown) }),
] as const

const Item = Schema.Union([
  // With one role in each member, an error speaks only of the member that was meant.
  ...(["user", "system", "developer", "assistant"] as const).map((role) =>
    Schema.Struct({ ...message, role: Schema.Literal(role), content: maybe(contentOf(Part)) }),
  ),
  ...TypedItems,
  BareReference,
  unreadable(
    TypedItems.map((item) => item.fields.type.literal),
    typedBut("message"),
  ),
])
export type Item = typeof Item.Type

const Mode = Schema.Literals(["auto", "none", "required"])
const ChosenTool = Schema.Struct({ type: Schema.String, name: maybe(Schema.String), namespace: maybe(Schema.String) })
export type ChosenTool = typeof ChosenTool.Type

export const Body = Schema.Struct({
  model: Schema.NonEmptyString,
  input: maybe(contentOf(Item)),
  instructions: maybe(Schema.String),
  previous_response_id: maybe(Schema.String),
  store: maybe(Schema.Boolean),
  tools: maybe(Schema.Array(Tool)),
  tool_choice: maybe(
    Schema.Union([Mode, typed("allowed_tools", { mode: maybe(Mode), tools: Schema.Array(ChosenTool) }), ChosenTool]),
  ),
  parallel_tool_calls: maybe(Schema.Boolean),
  text: maybe(Schema.Struct({ format: maybe(Schema.Struct({ type: Schema.String, ...Format.fields })) })),
  reasoning: maybe(Reasoning),
  stream: maybe(Schema.Boolean),
  prompt_cache_key: maybe(Schema.String),
  conversation: maybe(Schema.Unknown),
  prompt: maybe(Schema.Unknown),
})
export type Body = typeof Body.Type

/** A deferred tool is offered from the start. */
const QUIET_TOOL: Quiet = {
  allowed_callers: ["direct"],
  ...quiet("type", "name", "description", "parameters", "output_schema", "format", "execution", "defer_loading"),
}

export const QUIET: Quiet = {
  ...quiet(...Object.keys(Body.fields)),
  // These concern OpenAI's own records, caches and queues.
  ...quiet("metadata", "client_metadata", "user", "safety_identifier", "service_tier", "storage_routing"),
  ...quiet("prompt_cache_options", "prompt_cache_retention", "stream_options"),
  include: ["reasoning.encrypted_content"],
  truncation: ["disabled"],
  reasoning: quiet("effort", "summary", "generate_summary"),
  text: { format: { type: FORMAT_TYPES, ...quiet("name", ...Object.keys(Format.fields)) } },
  tools: { ...QUIET_TOOL, tools: QUIET_TOOL },
}
