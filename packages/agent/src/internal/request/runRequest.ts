/** Builds the message that opens a Run, from the transcript alone. A checkpoint only adds its other fields. */
import { randomUUID } from "node:crypto"
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import type { Remedy } from "../../AgentEvent.ts"
import { type Message, textOf, user, type UserMessage } from "../../Message.ts"
import { digest } from "../digest.ts"
import { normalise } from "../history.ts"
import { type ModelChoice, modelFields } from "../models/choice.ts"
import type { Offer } from "./offer.ts"
import { rootMessages } from "./rootMessages.ts"
import { turnIds } from "./turns.ts"

type Action = NonNullable<MessageInitShape<typeof AgentV1.ConversationActionSchema>["action"]>

export interface RunInput {
  /** Everything so far. If it ends in a user message, that is the prompt; otherwise the run resumes. */
  readonly transcript: ReadonlyArray<Message>
  readonly system: string | undefined
  readonly offer: Offer
  readonly model: ModelChoice
  readonly conversationId: string
  readonly checkpoint: AgentV1.ConversationStateStructure | undefined
  readonly remedies: ReadonlyArray<Remedy>
  readonly maxValueDepth: number
}

export interface RunRequest {
  readonly opening: Uint8Array
  /** The blobs that the request refers to, by their id in hex. */
  readonly blobs: ReadonlyMap<string, Uint8Array>
  readonly isResume: boolean
  readonly hasRichSteps: boolean
  readonly entries: number
  readonly bytes: number
}

/** Throws a `ProtocolError` if the history holds arguments that are not JSON. */
export const buildRunRequest = (input: RunInput): RunRequest => {
  const { model, remedies } = input
  const { messages } = normalise(input.transcript)
  const last = messages.at(-1)
  const history = last?.role === "user" ? messages.slice(0, -1) : messages
  const prompt = last?.role === "user" ? last : remedies.includes("continue-message") ? user("Continue.") : undefined

  const blobs = new Map<string, Uint8Array>()
  const put = (blob: Uint8Array): Uint8Array => {
    const key = digest(blob)
    blobs.set(key, blob)
    return Buffer.from(key, "hex")
  }
  const root = rootMessages(input.system, history)
  const isTextOnly = remedies.includes("text-only-steps")
  const request = create(AgentV1.AgentRunRequestSchema, {
    conversationId: input.conversationId,
    conversationState: {
      ...(input.checkpoint ?? create(AgentV1.ConversationStateStructureSchema)),
      rootPromptMessagesJson: root.entries.map(put),
      turns: turnIds(history, { put, isTextOnly, maxValueDepth: input.maxValueDepth }),
    },
    action: { action: prompt === undefined ? { case: "resumeAction", value: {} } : promptAction(prompt) },
    ...modelFields(model),
    mcpTools: { mcpTools: input.offer.context.tools },
  })
  const opening = create(AgentV1.AgentClientMessageSchema, { message: { case: "runRequest", value: request } })
  return {
    opening: toBinary(AgentV1.AgentClientMessageSchema, opening),
    blobs,
    isResume: prompt === undefined,
    hasRichSteps: history.some(
      ({ role, content }) => role === "assistant" && content.some(({ type }) => type !== "text"),
    ),
    entries: root.entries.length,
    bytes: root.bytes,
  }
}

const promptAction = (prompt: UserMessage): Action => {
  const selectedImages = prompt.content
    .filter((part) => part.type === "image")
    .map(({ mediaType, data }) => ({
      uuid: randomUUID(),
      mimeType: mediaType,
      dataOrBlobId: { case: "data" as const, value: data },
    }))
  const userMessage = {
    text: textOf(prompt),
    messageId: randomUUID(),
    mode: AgentV1.AgentMode.AGENT,
    selectedContext: { selectedImages },
  }
  return { case: "userMessageAction", value: { userMessage } }
}
