/** The body of a Messages request. Fields that are not here, such as `cache_control`, are accepted and left unread. */
import * as Schema from "effect/Schema"
import { contentOf, JsonSchema, maybe, oneOf, other, typed } from "../schemas.ts"

const Text = typed("text", { text: Schema.String })
const Base64 = typed("base64", { media_type: Schema.String, data: Schema.String })
const Image = typed("image", { source: Schema.Union([Base64, other("base64")]) })
const Document = typed("document", {
  title: maybe(Schema.String),
  source: Schema.Union([
    Base64,
    typed("text", { data: Schema.String }),
    typed("content", { content: contentOf(Schema.Union([Text, Image])) }),
    other("base64", "text", "content"),
  ]),
})
const SearchResult = typed("search_result", {
  title: Schema.String,
  source: Schema.String,
  content: Schema.Array(Text),
})

const PARTS = [Text, Image, Document, SearchResult] as const
const Part = oneOf(PARTS)
export type Part = typeof Part.Type

const Block = oneOf([
  ...PARTS,
  typed("tool_use", { id: Schema.String, name: Schema.String, input: maybe(Schema.Unknown) }),
  typed("tool_result", {
    tool_use_id: Schema.String,
    content: maybe(contentOf(Part)),
    is_error: maybe(Schema.Boolean),
  }),
  typed("thinking", {}),
  typed("redacted_thinking", {}),
])
export type Block = typeof Block.Type

const Message = Schema.Struct({ role: Schema.Literals(["user", "assistant", "system"]), content: contentOf(Block) })
export type Message = typeof Message.Type

/** Anthropic's own tools have a versioned type, such as `web_search_20250305`, and no schema. */
const Tool = Schema.Union([
  Schema.Struct({
    type: maybe(Schema.Literal("custom")),
    name: Schema.String,
    description: maybe(Schema.String),
    input_schema: maybe(JsonSchema),
  }),
  other("custom"),
])

const oneAtATime = { disable_parallel_tool_use: maybe(Schema.Boolean) }
const Format = Schema.Struct({ schema: Schema.Unknown })

export const UNSUPPORTED = [
  "max_tokens",
  "temperature",
  "top_p",
  "top_k",
  "container",
  "mcp_servers",
  "context_management",
]

export const Body = Schema.Struct({
  model: Schema.NonEmptyString,
  system: maybe(contentOf(Text)),
  messages: Schema.NonEmptyArray(Message),
  tools: maybe(Schema.Array(Tool)),
  tool_choice: maybe(
    Schema.Union([
      Schema.Struct({ type: Schema.Literals(["auto", "any", "none"]), ...oneAtATime }),
      typed("tool", { name: Schema.String, ...oneAtATime }),
    ]),
  ),
  thinking: maybe(Schema.Struct({ type: Schema.String })),
  output_config: maybe(Schema.Struct({ effort: maybe(Schema.String), format: maybe(Format) })),
  /** Where the format was while it was a beta. */
  output_format: maybe(Format),
  stop_sequences: maybe(Schema.Array(Schema.String)),
  stream: maybe(Schema.Boolean),
  metadata: maybe(Schema.Struct({ user_id: maybe(Schema.String) })),
})
export type Body = typeof Body.Type
