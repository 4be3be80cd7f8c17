/** The history as the service's protobuf turns. Unchanged history gives the same blobs, and so the same ids. */
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import { type AssistantMessage, type Message, textOf, type ToolCallPart, type ToolMessage } from "../../Message.ts"
import { stableUuid } from "../text/digest.ts"
import { toolOutcome } from "../callerTools/toolOutcome.ts"
import { type Blobs, put } from "./blobs.ts"
import { PROVIDER } from "../callerTools/toolNames.ts"

type Step = NonNullable<MessageInitShape<typeof AgentV1.ConversationStepSchema>["message"]>
type Part = AssistantMessage["content"][number]

export interface TurnsOptions {
  /** The kinds of part that become steps. */
  readonly parts: ReadonlyArray<Part["type"]>
  readonly maxValueDepth: number
}

/**
 * The ids of the turns of a normalised history, whose first message is at `offset` in the whole. Throws a
 * `ProtocolError` for arguments that are not JSON.
 */
export const turnIds = (
  history: ReadonlyArray<Message>,
  offset: number,
  blobs: Blobs,
  { parts, maxValueDepth }: TurnsOptions,
): Array<Uint8Array> => {
  const turns: Array<{ userMessage: Uint8Array; steps: Array<Uint8Array> }> = []
  history.forEach((message, index) => {
    if (message.role === "user") {
      const text = textOf(message)
      const messageId = stableUuid(`${offset + index}:${text}`)
      const user = create(AgentV1.UserMessageSchema, { text, messageId, mode: AgentV1.AgentMode.AGENT })
      turns.push({ userMessage: put(blobs, toBinary(AgentV1.UserMessageSchema, user)), steps: [] })
    } else if (message.role === "assistant") {
      let nextResult = index + 1
      for (const part of message.content) {
        if (!parts.includes(part.type)) continue
        const result = part.type === "tool-call" ? history[nextResult++] : undefined
        const make = (): Uint8Array => encodeStep(stepFor(part, result, maxValueDepth))
        const bytes = make()
        const hasImage = result?.content.some(({ type }) => type === "image")
        turns.at(-1)?.steps.push(put(blobs, bytes, hasImage ? make : bytes))
      }
    }
  })
  return turns.map((value) => {
    const turn = create(AgentV1.ConversationTurnStructureSchema, { turn: { case: "agentConversationTurn", value } })
    return put(blobs, toBinary(AgentV1.ConversationTurnStructureSchema, turn))
  })
}

const encodeStep = (message: Step): Uint8Array =>
  toBinary(AgentV1.ConversationStepSchema, create(AgentV1.ConversationStepSchema, { message }))

const stepFor = (part: Part, result: Message | undefined, maxValueDepth: number): Step => {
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
