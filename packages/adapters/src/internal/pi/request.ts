/** A call from pi as a step. pi keeps the prompt and the tools in system messages; its fork Atomic keeps them beside. */
import { type AssistantMessage, Message } from "@caretwire/agent/Message"
import type * as Steps from "@caretwire/agent/Steps"
import type * as Turn from "@caretwire/agent/Turn"
import type * as Pi from "@earendil-works/pi-ai"
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { type Entry, readHistory } from "@caretwire/agent/shared/HostHistory"
import { given, type HostCall } from "@caretwire/agent/shared/HostStep"
import { file, type HostPart, text, toolCall } from "@caretwire/agent/shared/HostParts"

type Instruction = Extract<Pi.Message, { role: "system" }>

const isInstruction = (message: Pi.Message): message is Instruction => message.role === "system"

const wordsOf = ({ content }: Instruction): string =>
  typeof content === "string" ? content : content.map((part) => part.text).join("\n")

/** Each of the system messages at the start adds text, and replaces or removes sections. */
const promptOf = (leading: ReadonlyArray<Instruction>): Array<string | undefined> => {
  const sections = new Map(leading.flatMap((message) => Object.entries(message.sections ?? {})))
  return [...leading.map(wordsOf), ...[...sections.values()].map((section) => section ?? undefined)]
}

/** A later one leaves the system prompt as it is, so it says what has changed. */
const updateOf = (message: Instruction): Array<string> => [
  wordsOf(message),
  ...Object.entries(message.sections ?? {}).map(([name, section]) =>
    section === null
      ? `The section "${name}" of your instructions no longer holds.`
      : `The section "${name}" of your instructions is now:\n${section}`,
  ),
]

const toolsOf = (context: Pi.Context): Steps.Request["tools"] => {
  const tools = new Map(context.tools?.map((tool) => [tool.name, tool]))
  for (const { toolsRemoved = [], toolsAdded = [] } of context.messages.filter(isInstruction)) {
    for (const { name } of toolsRemoved) tools.delete(name)
    for (const tool of toolsAdded) tools.set(tool.name, tool)
  }
  return [...tools.values()].map(({ name, description, parameters }) => ({
    name,
    description,
    parameters: { ...parameters },
  }))
}

const toContent = (content: Pi.UserMessage["content"]): Array<HostPart> =>
  typeof content === "string"
    ? [text(content)]
    : content.map((part) => (part.type === "text" ? text(part.text) : file(part.mimeType, part.data)))

const toSaid = (part: Pi.AssistantMessage["content"][number]): AssistantMessage["content"][number] => {
  if (part.type === "toolCall") return toolCall(part.id, part.name, part.arguments)
  return part.type === "text" ? text(part.text) : { type: "thinking", text: part.thinking }
}

const toEntry = (message: Pi.Message): Entry | [] => {
  switch (message.role) {
    case "system":
      return { role: "system", content: updateOf(message).map(text) }
    case "user":
      return { role: "user", content: toContent(message.content) }
    case "assistant":
      // pi runs no call of a failed message, and its own providers leave such messages out too.
      if (message.stopReason === "error" || message.stopReason === "aborted") return []
      return { role: "assistant", content: message.content.map(toSaid) }
    case "toolResult": {
      const { toolCallId: id, toolName: name, content, isError } = message
      return { role: "tool", id, name, content: toContent(content), isError }
    }
    default:
      return []
  }
}

/** What other extensions see in `before_provider_request`, and may replace. */
const Payload = Schema.Struct({
  model: Schema.String,
  system: Schema.optional(Schema.String),
  messages: Schema.Array(Message),
  tools: Schema.optional(
    Schema.Array(
      Schema.Struct({
        name: Schema.String,
        description: Schema.optional(Schema.String),
        parameters: Schema.optional(Schema.Record(Schema.String, Schema.Unknown)),
      }),
    ),
  ),
})

/** pi always sends its `timeoutMs`, which is a limit on silence, so a shorter one among the defaults still holds. */
export const limitsOf = (
  { maxRetries, timeoutMs }: Pi.SimpleStreamOptions,
  defaults?: Turn.Settings,
): Turn.Settings => {
  const own = Option.getOrElse(Duration.fromInput(defaults?.deadlines?.idle ?? Infinity), () => Duration.zero)
  return { retries: maxRetries, deadlines: timeoutMs ? { idle: Duration.min(own, Duration.millis(timeoutMs)) } : {} }
}

export const toHostCall = async (
  settings: Turn.Settings,
  model: Pi.Model<Pi.Api>,
  context: Pi.Context,
  options: Pi.SimpleStreamOptions,
): Promise<HostCall> => {
  const leading = Arr.takeWhile(context.messages, isInstruction)
  const entries = context.messages.slice(leading.length).flatMap(toEntry)
  const { replaced, ...history } = readHistory([context.systemPrompt, ...promptOf(leading)], entries)
  const ours = { model: settings.model, ...history, tools: toolsOf(context) }
  const theirs = (await options.onPayload?.(ours, model)) ?? ours
  return {
    request: {
      ...settings,
      ...(theirs === ours ? ours : Schema.decodeUnknownSync(Payload)(theirs)),
      chatId: options.sessionId,
      toolChoice: options.toolChoice,
      packHistory: true,
    },
    ignored: given(options, ["temperature", "maxTokens", "samplingParams"]),
    replaced,
  }
}
