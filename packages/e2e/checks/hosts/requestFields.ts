/**
 * Every field and kind of block in the SDKs' request types, with what the gateway does with it. The compiler fails here
 * when an upgrade brings one that is not listed. `test/hosts/requestFields.test.ts` checks the warnings.
 *
 * - `carried`: it reaches the model, or takes effect in the gateway.
 * - `warned`: it is named in a warning. A block of such a kind also reaches the model, as a line of text.
 * - `refused`: it is named in an error.
 * - `inert`: it concerns only the vendor's own records, bills, caches or formats.
 */
import type Anthropic from "@anthropic-ai/sdk"
import type OpenAI from "openai"

type Fate = "carried" | "warned" | "refused" | "inert"
type Fates<Name> = { readonly [fate in Fate]?: ReadonlyArray<Name> }

/** Takes a list only if it has every name. The compiler's message shows those that are missing. */
const all =
  <Name>() =>
  <const Listed extends Fates<Name>>(
    listed: Listed & ([Missing<Name, Listed>] extends [never] ? unknown : { missing: Missing<Name, Listed> }),
  ): Fates<Name> =>
    listed

type Missing<Name, Listed> = Exclude<Name, Item<Listed[keyof Listed]>>
type Item<List> = List extends ReadonlyArray<infer One> ? One : never
type Fields<Union> = Union extends object ? keyof Union : never
type Kinds<Union> = Union extends { readonly type?: infer Type } ? Extract<Type, string> : never
type Of<Union, Field> = Union extends object ? (Field extends keyof Union ? NonNullable<Union[Field]> : never) : never
/** The fields of these kinds of a union. A member with no type counts too. */
type FieldsOf<Union, Kind> = Fields<Extract<Union, { readonly type?: Kind | null }>>

type Chat = OpenAI.ChatCompletionCreateParams
type ChatMessage = Item<Chat["messages"]>
type ChatPart = Item<ChatMessage["content"]>
type ChatTool = Item<Chat["tools"]>

export const chat = {
  body: all<Fields<Chat>>()({
    carried: [
      "model",
      "messages",
      "tools",
      "tool_choice",
      "functions",
      "function_call",
      "parallel_tool_calls",
      "response_format",
      "reasoning_effort",
      "stop",
      "seed",
      "stream",
      "stream_options",
      "prompt_cache_key",
    ],
    warned: [
      "audio",
      "modalities",
      "moderation",
      "prediction",
      "verbosity",
      "web_search_options",
      "temperature",
      "top_p",
      "frequency_penalty",
      "presence_penalty",
      "logit_bias",
      "logprobs",
      "top_logprobs",
      "max_tokens",
      "max_completion_tokens",
      "n",
    ],
    inert: [
      "metadata",
      "store",
      "user",
      "safety_identifier",
      "service_tier",
      "prompt_cache_options",
      "prompt_cache_retention",
    ],
  }),
  roles: all<ChatMessage["role"]>()({ carried: ["system", "developer", "user", "assistant", "tool", "function"] }),
  message: all<Fields<ChatMessage>>()({
    carried: ["role", "content", "name", "refusal", "tool_calls", "function_call", "tool_call_id"],
    warned: ["audio"],
  }),
  parts: all<Kinds<ChatPart>>()({ carried: ["text", "refusal", "image_url", "file"], warned: ["input_audio"] }),
  part: all<Fields<ChatPart | Of<ChatPart, "file" | "image_url">>>()({
    carried: ["type", "text", "refusal", "image_url", "url", "file", "file_data", "filename"],
    warned: ["input_audio", "file_id"],
    inert: ["detail", "prompt_cache_breakpoint"],
  }),
  tools: all<Kinds<ChatTool | Item<Of<ChatMessage, "tool_calls">>>>()({ carried: ["function", "custom"] }),
  tool: all<Fields<Of<ChatTool, "function" | "custom">>>()({
    carried: ["name", "description", "parameters", "format"],
    warned: ["strict"],
  }),
}

type Responses = OpenAI.Responses.ResponseCreateParams
type InputItem = Item<Responses["input"]>
type CarriedItem = Extract<InputItem, { readonly type?: (typeof CARRIED_ITEMS)[number] | null }>
type InputPart = Item<Of<Extract<CarriedItem, { role: string } | { output: unknown }>, "content" | "output">>
type ResponsesTool = Item<Responses["tools"]>

const CARRIED_ITEMS = [
  "message",
  "function_call",
  "function_call_output",
  "custom_tool_call",
  "custom_tool_call_output",
  "tool_search_call",
  "tool_search_output",
  "additional_tools",
  "configuration_update",
  "item_reference",
] as const

export const responses = {
  body: all<Fields<Responses>>()({
    carried: [
      "model",
      "input",
      "instructions",
      "previous_response_id",
      "store",
      "tools",
      "tool_choice",
      "parallel_tool_calls",
      "text",
      "reasoning",
      "stream",
      "prompt_cache_key",
    ],
    warned: [
      "access_programs",
      "background",
      "background_options",
      "context_management",
      "image",
      "include",
      "moderation",
      "truncation",
      "temperature",
      "top_p",
      "top_logprobs",
      "max_output_tokens",
      "max_tool_calls",
    ],
    refused: ["conversation", "prompt"],
    inert: [
      "metadata",
      "user",
      "safety_identifier",
      "service_tier",
      "storage_routing",
      "stream_options",
      "prompt_cache_options",
      "prompt_cache_retention",
    ],
  }),
  settings: all<Fields<Of<Responses, "text" | "reasoning">>>()({
    carried: ["format", "effort"],
    warned: ["verbosity", "context", "mode", "experimental"],
    inert: ["summary", "generate_summary"],
  }),
  items: all<Kinds<InputItem>>()({
    carried: CARRIED_ITEMS,
    warned: [
      "compaction",
      "compaction_trigger",
      "current_time_reminder",
      "reasoning_deadline",
      "program",
      "program_output",
      "file_search_call",
      "web_search_call",
      "image_generation_call",
      "code_interpreter_call",
      "computer_call",
      "computer_call_output",
      "clock_call",
      "clock_call_output",
      "local_shell_call",
      "local_shell_call_output",
      "shell_call",
      "shell_call_output",
      "apply_patch_call",
      "apply_patch_call_output",
      "mcp_list_tools",
      "mcp_approval_request",
      "mcp_approval_response",
      "mcp_call",
      "video_metadata_call",
      "video_metadata_call_output",
      "video_read_call",
      "video_read_call_output",
    ],
    inert: ["reasoning"],
  }),
  item: all<Fields<CarriedItem>>()({
    carried: [
      "type",
      "id",
      "role",
      "content",
      "call_id",
      "name",
      "namespace",
      "arguments",
      "input",
      "output",
      "tools",
      "reasoning",
    ],
    warned: ["text"],
    inert: ["status", "phase", "caller", "execution", "async"],
  }),
  parts: all<Kinds<InputPart>>()({
    carried: ["input_text", "output_text", "refusal", "input_image", "input_file"],
    warned: ["input_audio", "input_video_reference"],
  }),
  part: all<FieldsOf<InputPart, "input_text" | "output_text" | "refusal" | "input_image" | "input_file">>()({
    carried: ["type", "text", "refusal", "image_url", "file_data", "filename"],
    warned: ["file_id", "file_url"],
    inert: ["annotations", "logprobs", "detail", "prompt_cache_breakpoint"],
  }),
  tools: all<Kinds<ResponsesTool>>()({
    carried: ["function", "custom", "namespace", "tool_search"],
    warned: [
      "file_search",
      "web_search",
      "web_search_2025_08_26",
      "web_search_preview",
      "web_search_preview_2025_03_11",
      "computer",
      "computer_use_preview",
      "code_interpreter",
      "image_generation",
      "programmatic_tool_calling",
      "mcp",
      "clock",
      "local_shell",
      "shell",
      "apply_patch",
      "video_read",
    ],
  }),
  tool: all<FieldsOf<ResponsesTool, "function" | "custom" | "namespace" | "tool_search">>()({
    carried: ["type", "name", "description", "parameters", "output_schema", "format", "tools", "execution"],
    warned: ["strict", "async", "allowed_callers"],
    inert: ["defer_loading"],
  }),
}

type Messages = Anthropic.MessageCreateParams | Anthropic.Beta.MessageCreateParams
type Message = Item<Messages["messages"]>
type TopBlock = Item<Message["content"]>
type Block = TopBlock | Item<Of<Extract<TopBlock, { type: "tool_result" }>, "content">>
type MessagesTool = Item<Messages["tools"]>

const CARRIED_BLOCKS = [
  "text",
  "image",
  "document",
  "search_result",
  "tool_use",
  "tool_result",
  "tool_reference",
  "tool_addition",
  "tool_removal",
  "compaction",
] as const

export const messages = {
  body: all<Fields<Messages>>()({
    carried: [
      "model",
      "messages",
      "system",
      "tools",
      "tool_choice",
      "thinking",
      "output_config",
      "output_format",
      "stop_sequences",
      "stream",
      "metadata",
      "compaction",
    ],
    warned: [
      "container",
      "context_management",
      "fallbacks",
      "inference_geo",
      "mcp_servers",
      "resumption",
      "server_timeout_minutes",
      "speed",
      "max_tokens",
    ],
    refused: ["thread"],
    // The SDK sends the last three as headers.
    inert: [
      "billing_policy",
      "cache_control",
      "diagnostics",
      "fallback_credit_token",
      "service_tier",
      "betas",
      "user_profile_id",
      "workspace_id",
    ],
  }),
  settings: all<
    Fields<Of<Messages, "thinking" | "output_config" | "tool_choice" | "compaction"> | Of<Message, "output_config">>
  >()({
    carried: ["type", "effort", "format", "name", "disable_parallel_tool_use", "instructions"],
    warned: ["budget_tokens", "task_budget"],
    inert: ["display", "block_binding"],
  }),
  roles: all<Message["role"]>()({ carried: ["user", "assistant", "system"] }),
  message: all<Fields<Message>>()({ carried: ["role", "content", "clear_at", "output_config"] }),
  blocks: all<Kinds<Block>>()({
    carried: CARRIED_BLOCKS,
    warned: [
      "server_tool_use",
      "web_search_tool_result",
      "web_fetch_tool_result",
      "advisor_tool_result",
      "code_execution_tool_result",
      "bash_code_execution_tool_result",
      "text_editor_code_execution_tool_result",
      "tool_search_tool_result",
      "mcp_tool_use",
      "mcp_tool_result",
      "mcp_tool_listing",
      "container_upload",
      "fallback",
      "browser_state",
    ],
    inert: ["thinking", "redacted_thinking"],
  }),
  block: all<FieldsOf<Block, (typeof CARRIED_BLOCKS)[number]>>()({
    carried: [
      "type",
      "text",
      "source",
      "title",
      "context",
      "content",
      "id",
      "name",
      "input",
      "tool_use_id",
      "is_error",
      "status",
      "tool_name",
      "tool",
      "tool_changes",
    ],
    warned: ["citations"],
    inert: ["cache_control", "transformations", "caller", "toolset_name", "encrypted_content", "signature"],
  }),
  sources: all<Kinds<Of<Extract<Block, { type: "image" | "document" }>, "source">>>()({
    carried: ["base64", "text", "content"],
    warned: ["url", "file"],
  }),
  /** A tool of any other type is Anthropic's own, and is dropped with a warning. */
  tool: all<FieldsOf<MessagesTool, "custom">>()({
    carried: ["type", "name", "description", "input_schema", "input_examples", "defer_loading"],
    warned: ["strict", "allowed_callers"],
    inert: ["cache_control", "eager_input_streaming"],
  }),
}
