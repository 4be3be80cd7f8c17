/** Decodes the payloads of a Run stream. Nearly all are plain deltas, so those are read without the schema. */
import { fromBinary } from "@bufbuild/protobuf"
import { type AgentServerMessage, AgentServerMessageSchema } from "../gen/agent/v1/service_pb.ts"
import { ProtocolError } from "../ProtocolError.ts"

/** A piece of the model's answer or of its reasoning. */
export interface Delta {
  readonly type: "text" | "thinking"
  readonly text: string
}

/** A delta, whichever way it was encoded, or any other message. */
export type ServerFrame = Delta | { readonly type: "message"; readonly message: AgentServerMessage }

const FIELD_1 = 0x0a
const THINKING_DELTA = 0x22
/** A length of four bytes, which is up to 256 MiB. */
const MAX_LENGTH_SHIFT = 21

/** Decodes the payload from `start` to `end`. Throws a `ProtocolError`. */
export const decode = (bytes: Buffer, start: number, end: number): ServerFrame =>
  readDelta(bytes, start, end) ?? readMessage(bytes.subarray(start, end))

/** If the field whose tag is at `at` runs exactly to `end`, where its content begins; otherwise past `end`. */
const contentOf = (bytes: Buffer, at: number, end: number): number => {
  let length = 0
  for (let shift = 0; shift <= MAX_LENGTH_SHIFT && ++at < end; shift += 7) {
    const byte = bytes[at] ?? 0
    length |= (byte & 0x7f) << shift
    if (byte < 0x80) return at + 1 + length === end ? at + 1 : end + 1
  }
  return end + 1
}

/** Matches `interaction_update { text_delta or thinking_delta { text } }` and nothing else. */
const readDelta = (bytes: Buffer, start: number, end: number): Delta | undefined => {
  if (bytes[start] !== FIELD_1) return undefined
  const update = contentOf(bytes, start, end)
  const variant = bytes[update]
  if (update >= end || (variant !== FIELD_1 && variant !== THINKING_DELTA)) return undefined
  const delta = contentOf(bytes, update, end)
  const content = contentOf(bytes, delta, end)
  if (bytes[delta] !== FIELD_1 || content > end) return undefined
  const text = bytes.toString("utf8", content, end)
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
