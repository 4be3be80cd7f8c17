/** The body of a Messages request, with its beta fields. `QUIET` says which of its other fields need no warning. */
import * as Schema from "effect/Schema"
import { type Quiet, quiet } from "../fields.ts"
import { contentOf, JsonSchema, maybe, oneOf, other, resultOf, typed } from "../schemas.ts"

const CustomTool = Schema.Struct({
  type: maybe(Schema.Literal("custom")),
  name: Schema.String,
  description: maybe(Schema.String),
  input_schema: maybe(JsonSchema),
  input_examples: maybe(Schema.Array(Schema.Unknown)),
  defer_loading: maybe(Schema.Boolean),
})

/** Anthropic's own tools have a versioned type, such as `web_search_20250305`, and no schema. */
const Tool = Schema.Union([CustomTool, other("custom")])
export type Tool = typeof Tool.Type

const Text = typed("text", { text: Schema.String })
const Base64 = typed("base64", { media_type: Schema.String, data: Schema.String })
const ELSEWHERE = [typed("url", { url: Schema.String }), typed("file", { file_id: Schema.String })] as const
const Image = typed("image", { source: oneOf([Base64, ...ELSEWHERE]) })
const citations = { citations: maybe(Schema.Struct({ enabled: maybe(Schema.Boolean) })) }
const Document = typed("document", {
  ...citations,
  title: maybe(Schema.String),
  context: maybe(Schema.String),
  source: oneOf([
    Base64,
    ...ELSEWHERE,
    typed("text", { data: Schema.String }),
    typed("content", { content: contentOf(oneOf([Text, Image])) }),
  ]),
})
const SearchResult = typed("search_result", {
  ...citations,
  title: Schema.String,
  source: Schema.String,
  content: Schema.Array(Text),
})

const PARTS = [Text, Image, Document, SearchResult, typed("tool_reference", { tool_name: Schema.String })] as const
const Part = oneOf(PARTS)
export type Part = typeof Part.Type

const ToolReference = typed("tool_reference", { name: Schema.String })
const TOOL_CHANGES = [
  typed("tool_addition", { tool: oneOf([ToolReference, typed("tool_definition", { definition: Tool })]) }),
  typed("tool_removal", { tool: oneOf([ToolReference]) }),
] as const

const Block = oneOf([
  ...PARTS,
  ...TOOL_CHANGES,
  typed("tool_use", { id: Schema.String, name: Schema.String, input: maybe(Schema.Unknown) }),
  typed("tool_result", {
    tool_use_id: Schema.String,
    content: resultOf(Part),
    is_error: maybe(Schema.Boolean),
    status: maybe(Schema.String),
  }),
  typed("compaction", { content: maybe(Schema.String), tool_changes: maybe(Schema.Array(oneOf(TOOL_CHANGES))) }),
  typed("thinking", {}),
  typed("redacted_thinking", {}),
])
export type Block = typeof Block.Type

const effort = { effort: maybe(Schema.String) }

const Message = Schema.Union([
  Schema.Struct({ role: Schema.Literal("user"), content: maybe(contentOf(Block)) }),
  Schema.Struct({ role: Schema.Literal("assistant"), content: maybe(contentOf(Block)) }),
  Schema.Struct({
    role: Schema.Literal("system"),
    content: maybe(contentOf(Block)),
    clear_at: maybe(Schema.String),
    output_config: maybe(Schema.Struct(effort)),
  }),
])
export type Message = typeof Message.Type

export const blocksOf = <A>(
  content: string | ReadonlyArray<A> | null | undefined,
): ReadonlyArray<A | typeof Text.Type> =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])

/** Every block of a history, in order, with those inside a result or a compaction block. */
export const allBlocks = (messages: ReadonlyArray<Message>): Array<Block> =>
  messages
    .flatMap(({ content }) => blocksOf(content))
    .flatMap((block): ReadonlyArray<Block> => {
      if (block.type === "compaction") return block.tool_changes ?? []
      return block.type === "tool_result" ? blocksOf(block.content) : [block]
    })

const oneAtATime = { disable_parallel_tool_use: maybe(Schema.Boolean) }
const Format = Schema.Struct({ schema: Schema.Unknown })

export const Body = Schema.Struct({
  model: Schema.NonEmptyString,
  system: maybe(contentOf(Part)),
  messages: Schema.NonEmptyArray(Message),
  tools: maybe(Schema.Array(Tool)),
  tool_choice: maybe(
    Schema.Union([
      Schema.Struct({ type: Schema.Literals(["auto", "any", "none"]), ...oneAtATime }),
      typed("tool", { name: Schema.String, ...oneAtATime }),
    ]),
  ),
  thinking: maybe(Schema.Struct({ type: Schema.String })),
  output_config: maybe(Schema.Struct({ ...effort, format: maybe(Format) })),
  /** Where the format was while it was a beta. */
  output_format: maybe(Format),
  stop_sequences: maybe(Schema.Array(Schema.String)),
  stream: maybe(Schema.Boolean),
  metadata: maybe(Schema.Struct({ user_id: maybe(Schema.String) })),
  compaction: maybe(Schema.Struct({ instructions: maybe(Schema.String) })),
})
export type Body = typeof Body.Type

export const QUIET: Quiet = {
  ...quiet(...Object.keys(Body.fields)),
  // A new thread is an ordinary request, and the SDKs recover when its sequel is refused.
  thread: true,
  // These concern Anthropic's own bills, caches and queues.
  ...quiet("billing_policy", "cache_control", "diagnostics", "fallback_credit_token", "service_tier"),
  thinking: quiet("type", "display", "block_binding"),
  output_config: quiet("effort", "format"),
  tools: {
    ...quiet(...Object.keys(CustomTool.fields), "cache_control", "eager_input_streaming"),
    allowed_callers: ["direct"],
  },
}
