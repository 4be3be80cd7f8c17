/** Decodes the payloads of a Run stream. Nearly all are plain deltas, so those are read without the schema. */
import { fromBinary } from "@bufbuild/protobuf"
import { type AgentServerMessage, AgentServerMessageSchema } from "./gen/agent/v1/service_pb.ts"
import { ProtocolError } from "./ProtocolError.ts"

/** A piece of the model's answer or of its reasoning. */
export interface Delta {
  readonly type: "text" | "thinking"
  readonly text: string
}

/** A delta, whichever way it was encoded, or any other message. */
export type ServerFrame = Delta | { readonly type: "message"; readonly message: AgentServerMessage }

const FIELD_1 = 0x0a
const THINKING_DELTA = 0x22

/** Decodes the payload from `start` to `end`. Throws a `ProtocolError`. */
export const decode = (bytes: Buffer, start: number, end: number): ServerFrame =>
  readShortDelta(bytes, start, end) ?? readMessage(bytes.subarray(start, end))

/** Matches `interaction_update { text_delta or thinking_delta { text } }` with one-byte lengths and nothing else. */
const readShortDelta = (bytes: Buffer, start: number, end: number): Delta | undefined => {
  const size = end - start
  if (size < 6 || size > 129 || bytes[start] !== FIELD_1 || bytes[start + 4] !== FIELD_1) return undefined
  if (bytes[start + 1] !== size - 2 || bytes[start + 3] !== size - 4 || bytes[start + 5] !== size - 6) return undefined
  const variant = bytes[start + 2]
  if (variant !== FIELD_1 && variant !== THINKING_DELTA) return undefined
  const text = bytes.toString("utf8", start + 6, end)
  // A replacement character may stand for invalid UTF-8, which is for the full decoder to judge.
  return text.includes("\uFFFD") ? undefined : { type: variant === FIELD_1 ? "text" : "thinking", text }
}

const readMessage = (payload: Uint8Array): ServerFrame => {
  let message: AgentServerMessage
  try {
    message = fromBinary(AgentServerMessageSchema, payload)
  } catch (cause) {
    throw new ProtocolError({
      reason: { _tag: "BadMessage" },
      message: "A frame is not a valid server message.",
      cause,
    })
  }
  const update = message.message.case === "interactionUpdate" ? message.message.value.message : undefined
  if (update?.case === "thinkingDelta") return { type: "thinking", text: update.value.text }
  if (update?.case === "textDelta" && !update.value.isServerNotice) return { type: "text", text: update.value.text }
  return { type: "message", message }
}
