/** A Chat Completions request as a step. Clients send null for what they leave out, and fields that we do not know. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Content, Message } from "@caretwire/agent/Message"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { invalidInput, translating } from "@caretwire/agent/shared/HostErrors"
import { effortOf, given, type HostCall, joinSystem } from "@caretwire/agent/shared/HostStep"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"

const maybe = <S extends Schema.Top>(schema: S): Schema.optional<Schema.NullOr<S>> =>
  Schema.optional(Schema.NullOr(schema))

const TextPart = Schema.Struct({ type: Schema.Literal("text"), text: Schema.String })
const Part = Schema.Union([
  TextPart,
  Schema.Struct({ type: Schema.Literal("refusal"), refusal: Schema.String }),
  Schema.Struct({ type: Schema.Literal("image_url"), image_url: Schema.Struct({ url: Schema.String }) }),
  Schema.Struct({ type: Schema.Literal("file"), file: Schema.Struct({ file_data: Schema.String }) }),
  Schema.Struct({ type: Schema.Literal("input_audio") }),
])
const Parts = Schema.Union([Schema.String, Schema.Array(Part)])

const Call = Schema.Struct({
  id: Schema.String,
  function: Schema.Struct({ name: Schema.String, arguments: maybe(Schema.Unknown) }),
})

const ChatMessage = Schema.Union([
  Schema.Struct({
    role: Schema.Literals(["system", "developer"]),
    content: Schema.Union([Schema.String, Schema.Array(TextPart)]),
  }),
  Schema.Struct({ role: Schema.Literal("user"), content: Parts }),
  Schema.Struct({ role: Schema.Literal("assistant"), content: maybe(Parts), tool_calls: maybe(Schema.Array(Call)) }),
  Schema.Struct({ role: Schema.Literal("tool"), content: maybe(Parts), tool_call_id: Schema.String }),
])

const Tool = Schema.Struct({
  type: Schema.Literal("function"),
  function: Schema.Struct({
    name: Schema.String,
    description: maybe(Schema.String),
    parameters: maybe(Schema.Record(Schema.String, Schema.Unknown)),
  }),
})

const Named = Schema.Struct({ function: Schema.Struct({ name: Schema.String }) })

const unsupported = {
  temperature: maybe(Schema.Unknown),
  top_p: maybe(Schema.Unknown),
  max_tokens: maybe(Schema.Unknown),
  max_completion_tokens: maybe(Schema.Unknown),
  stop: maybe(Schema.Unknown),
  seed: maybe(Schema.Unknown),
  presence_penalty: maybe(Schema.Unknown),
  frequency_penalty: maybe(Schema.Unknown),
  logit_bias: maybe(Schema.Unknown),
  logprobs: maybe(Schema.Unknown),
  top_logprobs: maybe(Schema.Unknown),
  functions: maybe(Schema.Unknown),
  function_call: maybe(Schema.Unknown),
  modalities: maybe(Schema.Unknown),
  audio: maybe(Schema.Unknown),
  prediction: maybe(Schema.Unknown),
  verbosity: maybe(Schema.Unknown),
  web_search_options: maybe(Schema.Unknown),
}

const Body = Schema.Struct({
  ...unsupported,
  model: Schema.NonEmptyString,
  messages: Schema.NonEmptyArray(ChatMessage),
  tools: maybe(Schema.Array(Tool)),
  tool_choice: maybe(
    Schema.Union([
      Schema.Literals(["auto", "none", "required"]),
      Named,
      Schema.Struct({ allowed_tools: Schema.Struct({ mode: Schema.String, tools: Schema.Array(Named) }) }),
    ]),
  ),
  parallel_tool_calls: maybe(Schema.Boolean),
  response_format: maybe(
    Schema.Struct({
      type: Schema.Literals(["text", "json_object", "json_schema"]),
      json_schema: maybe(Schema.Struct({ schema: Schema.optional(Schema.Unknown), description: maybe(Schema.String) })),
    }),
  ),
  reasoning_effort: maybe(Schema.Literals(["none", "minimal", "low", "medium", "high", "xhigh", "max"])),
  n: maybe(Schema.Literal(1)),
  stream: maybe(Schema.Boolean),
  stream_options: maybe(Schema.Struct({ include_usage: maybe(Schema.Boolean) })),
  prompt_cache_key: maybe(Schema.String),
})

const toPart = (part: typeof Part.Type): Content[number] => {
  if (part.type === "input_audio") throw invalidInput("The service takes only text and images, not audio.")
  if (part.type === "image_url") return file("", part.image_url.url)
  if (part.type === "file") return file("", part.file.file_data)
  return text(part.type === "text" ? part.text : part.refusal)
}

const toContent = (parts: typeof Parts.Type | null | undefined): Content =>
  typeof parts === "string" ? [text(parts)] : (parts ?? []).map(toPart)

const textsOf = (parts: typeof Parts.Type | null | undefined): Array<string> =>
  toContent(parts).flatMap((part) => (part.type === "text" ? part.text : []))

const toMessage = (message: typeof ChatMessage.Type): Message | [] => {
  switch (message.role) {
    case "user":
      return { role: "user", content: toContent(message.content) }
    case "assistant": {
      const calls = (message.tool_calls ?? []).map((call) =>
        toolCall(call.id, call.function.name, call.function.arguments),
      )
      return { role: "assistant", content: [...textsOf(message.content).map(text), ...calls] }
    }
    case "tool":
      // The format has no name and no error flag here. The agent takes the name from the call.
      return {
        role: "tool",
        id: message.tool_call_id,
        name: "unknown",
        content: toContent(message.content),
        isError: false,
      }
    default:
      return []
  }
}

const chosenTools = ({ tool_choice: choice, tools }: typeof Body.Type): Array<string> | undefined => {
  if (!choice || typeof choice === "string") return choice === "none" ? [] : undefined
  const names = ("function" in choice ? [choice] : choice.allowed_tools.tools).map((tool) => tool.function.name)
  const unknown = names.find((name) => !tools?.some((tool) => tool.function.name === name))
  if (unknown !== undefined) throw invalidInput(`tool_choice names ${unknown}, which is not among the tools.`)
  return names
}

const toHostCall = (body: typeof Body.Type): HostCall => {
  const { messages, response_format: format } = body
  const { schema, description } = format?.json_schema ?? {}
  const choice = body.tool_choice ?? "auto"
  const mode = typeof choice === "object" && "allowed_tools" in choice ? choice.allowed_tools.mode : choice
  const system = messages.filter(({ role }) => role === "system" || role === "developer")
  return {
    request: {
      model: body.model,
      effort: effortOf(body.reasoning_effort ?? undefined),
      system: joinSystem(system.flatMap(({ content }) => textsOf(content))),
      messages: messages.flatMap(toMessage),
      tools: body.tools
        ?.filter((tool) => chosenTools(body)?.includes(tool.function.name) ?? true)
        .map(({ function: { name, description, parameters } }) => ({
          name,
          description: description ?? undefined,
          parameters: parameters ?? undefined,
        })),
      chatId: body.prompt_cache_key ?? undefined,
      json: format && format.type !== "text" ? { schema, description: description ?? undefined } : undefined,
    },
    ignored: [
      ...given(body, Struct.keys(unsupported)),
      ...(mode === "auto" || mode === "none" ? [] : ["tool_choice"]),
      ...(body.parallel_tool_calls === false ? ["parallel_tool_calls"] : []),
    ],
  }
}

export interface ChatRequest {
  readonly call: HostCall
  readonly model: string
  readonly isStreamed: boolean
  readonly wantsUsage: boolean
}

export const readChatRequest = (json: unknown): Effect.Effect<ChatRequest, AgentError> =>
  Schema.decodeUnknownEffect(Body)(json).pipe(
    Effect.mapError((error) => invalidInput(`This is not a chat completion request: ${error.message}`)),
    Effect.flatMap((body) =>
      translating(() => ({
        call: toHostCall(body),
        model: body.model,
        isStreamed: body.stream ?? false,
        wantsUsage: body.stream_options?.include_usage ?? false,
      })),
    ),
  )
