/** The history as the service's protobuf turns. Unchanged history gives the same blobs, and so the same ids. */
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import { type AssistantMessage, type Message, textOf, type ToolCallPart, type ToolMessage } from "../../Message.ts"
import { digest } from "../digest.ts"
import { toolOutcome } from "../toolOutcome.ts"
import { PROVIDER } from "./offer.ts"

type Step = NonNullable<MessageInitShape<typeof AgentV1.ConversationStepSchema>["message"]>

export interface TurnsOptions {
  /** Stores a blob and gives its id. */
  readonly put: (blob: Uint8Array) => Uint8Array
  readonly isTextOnly: boolean
  readonly maxValueDepth: number
}

/** The ids of the turns of a normalised history. Throws a `ProtocolError` for arguments that are not JSON. */
export const turnIds = (history: ReadonlyArray<Message>, options: TurnsOptions): Array<Uint8Array> => {
  const { put } = options
  const turns: Array<{ userMessage: Uint8Array; steps: Array<Uint8Array> }> = []
  history.forEach((message, index) => {
    if (message.role === "user") {
      const text = textOf(message)
      const user = create(AgentV1.UserMessageSchema, {
        text,
        messageId: stableUuid(`${index}:${text}`),
        mode: AgentV1.AgentMode.AGENT,
      })
      turns.push({ userMessage: put(toBinary(AgentV1.UserMessageSchema, user)), steps: [] })
    } else if (message.role === "assistant") {
      let nextResult = index + 1
      for (const part of message.content) {
        if (options.isTextOnly && part.type !== "text") continue
        const step = stepFor(part, part.type === "tool-call" ? history[nextResult++] : undefined, options.maxValueDepth)
        turns
          .at(-1)
          ?.steps.push(
            put(toBinary(AgentV1.ConversationStepSchema, create(AgentV1.ConversationStepSchema, { message: step }))),
          )
      }
    }
  })
  return turns.map((value) => {
    const turn = create(AgentV1.ConversationTurnStructureSchema, { turn: { case: "agentConversationTurn", value } })
    return put(toBinary(AgentV1.ConversationTurnStructureSchema, turn))
  })
}

const stepFor = (
  part: AssistantMessage["content"][number],
  result: Message | undefined,
  maxValueDepth: number,
): Step => {
  if (part.type === "text") return { case: "assistantMessage", value: { text: part.text } }
  if (part.type === "thinking") return { case: "thinkingMessage", value: { text: part.text } }
  return callStep(part, result?.role === "tool" ? result : undefined, maxValueDepth)
}

const callStep = ({ id, name, args }: ToolCallPart, result: ToolMessage | undefined, maxValueDepth: number): Step => {
  const encoded = Object.entries(args).map(([key, value]) => [key, Value.encode(value, maxValueDepth)] as const)
  const call = { name, toolName: name, toolCallId: id, providerIdentifier: PROVIDER, args: Object.fromEntries(encoded) }
  const value = { args: call, ...(result && { result: { result: toolOutcome(result) } }) }
  return { case: "toolCall", value: { toolCallId: id, tool: { case: "mcpToolCall", value } } }
}

const stableUuid = (seed: string): string =>
  digest(seed).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5")
