/** A call from pi as a step. pi keeps the prompt and the tools in system messages; its fork Atomic keeps them beside. */
import { type AssistantMessage, type Content, Message } from "@caretwire/agent/Message"
import type * as Steps from "@caretwire/agent/Steps"
import type * as Turn from "@caretwire/agent/Turn"
import type * as Pi from "@earendil-works/pi-ai"
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { given, type HostCall, joinSystem } from "@caretwire/agent/shared/HostStep"
import { file, text, toolCall } from "@caretwire/agent/shared/HostParts"

/** Each system message adds text, replaces or removes sections, and adds or removes tools. */
const replay = (context: Pi.Context): Pick<Steps.Request, "system" | "tools"> => {
  const texts = [context.systemPrompt]
  const sections = new Map<string, string>()
  const tools = new Map(context.tools?.map((tool) => [tool.name, tool]))
  for (const message of context.messages) {
    if (message.role !== "system") continue
    const { content, toolsRemoved = [], toolsAdded = [] } = message
    texts.push(typeof content === "string" ? content : content.map((part) => part.text).join("\n"))
    for (const [name, section] of Object.entries(message.sections ?? {})) {
      if (section === null) sections.delete(name)
      else sections.set(name, section)
    }
    for (const { name } of toolsRemoved) tools.delete(name)
    for (const tool of toolsAdded) tools.set(tool.name, tool)
  }
  return {
    system: joinSystem([...texts, ...sections.values()]),
    tools: [...tools.values()].map(({ name, description, parameters }) => ({
      name,
      description,
      parameters: { ...parameters },
    })),
  }
}

const toContent = (content: Pi.UserMessage["content"]): Content =>
  typeof content === "string"
    ? [text(content)]
    : content.map((part) => (part.type === "text" ? text(part.text) : file(part.mimeType, part.data)))

const toSaid = (part: Pi.AssistantMessage["content"][number]): AssistantMessage["content"][number] => {
  if (part.type === "toolCall") return toolCall(part.id, part.name, part.arguments)
  return part.type === "text" ? text(part.text) : { type: "thinking", text: part.thinking }
}

const toMessage = (message: Pi.Message): Message | [] => {
  switch (message.role) {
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
  const ours = { model: settings.model, ...replay(context), messages: context.messages.flatMap(toMessage) }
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
  }
}
