/**
 * Decodes the payloads of a Run stream. Most are deltas, token counts, blob requests and tool calls, so those are read
 * without the schema when they have their usual layout. Any other layout goes to the generated decoder.
 */
import { fromBinary } from "@bufbuild/protobuf"
import type { KvServerMessage } from "../gen/agent/v1/blobs_pb.ts"
import { type AgentServerMessage, AgentServerMessageSchema } from "../gen/agent/v1/service_pb.ts"
import { FieldCursor } from "../internal/FieldCursor.ts"
import { readAnnouncement, readToolExec } from "../internal/toolFrames.ts"
import { ProtocolError } from "../ProtocolError.ts"

/** A piece of the model's answer or of its reasoning. */
export interface Delta {
  readonly type: "text" | "thinking"
  readonly text: string
}

/** An increment of the output estimate. It is never negative. */
export interface Tokens {
  readonly type: "tokens"
  readonly count: number
}

/** A delta or a token count, whichever way it was encoded, or any other message. */
export type ServerFrame = Delta | Tokens | { readonly type: "message"; readonly message: AgentServerMessage }

/** Tags, which are a field's number and its wire type. */
const [VARINT_1, VARINT_2, BYTES_1, BYTES_2] = [0x08, 0x10, 0x0a, 0x12]
const [INTERACTION_UPDATE, EXEC_SERVER_MESSAGE, KV_SERVER_MESSAGE] = [0x0a, 0x12, 0x22]
const [TEXT_DELTA, THINKING_DELTA, TOKEN_DELTA, STARTED_AT] = [0x0a, 0x22, 0x42, 0xc801]
const [GET_BLOB, SET_BLOB, SPAN_CONTEXT] = [0x12, 0x1a, 0x22]

/** Decodes the payload from `start` to `end`. Throws a `ProtocolError`. */
export const decode = (bytes: Buffer, start: number, end: number): ServerFrame =>
  readDelta(new FieldCursor(bytes, start, end)) ??
  readRequest(new FieldCursor(bytes, start, end)) ??
  readMessage(bytes.subarray(start, end))

const readDelta = (cursor: FieldCursor): Delta | Tokens | undefined => {
  if (!cursor.take(INTERACTION_UPDATE) || cursor.endOfField() !== cursor.end) return undefined
  const frame = readUpdate(cursor)
  return cursor.at === cursor.end ? frame : undefined
}

/** A frame about a blob or a call. */
const readRequest = (cursor: FieldCursor): ServerFrame | undefined => {
  const kind = cursor.byte()
  if (cursor.endOfField() !== cursor.end) return undefined
  const message = readCase(kind, cursor)
  if (message === undefined || cursor.at !== cursor.end) return undefined
  return { type: "message", message: { $typeName: "agent.v1.AgentServerMessage", message } }
}

const readCase = (kind: number, cursor: FieldCursor): AgentServerMessage["message"] | undefined => {
  if (kind === INTERACTION_UPDATE) {
    const value = readAnnouncement(cursor)
    return value && { case: "interactionUpdate", value }
  }
  if (kind === EXEC_SERVER_MESSAGE) {
    const value = readToolExec(cursor)
    return value && { case: "execServerMessage", value }
  }
  const value = kind === KV_SERVER_MESSAGE ? readBlobRequest(cursor) : undefined
  return value && { case: "kvServerMessage", value }
}

const readUpdate = (cursor: FieldCursor): Delta | Tokens | undefined => {
  const kind = cursor.byte()
  const end = cursor.endOfField()
  let frame: Delta | Tokens
  if (kind === TOKEN_DELTA) frame = { type: "tokens", count: cursor.take(VARINT_1) ? cursor.varint() : 0 }
  else if ((kind === TEXT_DELTA || kind === THINKING_DELTA) && cursor.take(BYTES_1)) {
    frame = { type: kind === TEXT_DELTA ? "text" : "thinking", text: cursor.text() }
    // Field 2 is the style of a thinking delta, but in a text delta it marks a notice.
    if (kind === THINKING_DELTA && cursor.take(VARINT_2)) cursor.varint()
  } else return undefined
  if (cursor.at !== end) return undefined
  return !cursor.takeTwo(STARTED_AT) || cursor.skipLongVarint() ? frame : undefined
}

const readBlobRequest = (cursor: FieldCursor): KvServerMessage | undefined => {
  const id = cursor.take(VARINT_1) ? cursor.varint() : 0
  const kind = cursor.byte()
  const end = cursor.endOfField()
  if (!cursor.take(BYTES_1)) return undefined
  const blobId = cursor.slice()
  let message: KvServerMessage["message"]
  if (kind === GET_BLOB) message = { case: "getBlobArgs", value: { $typeName: "agent.v1.GetBlobArgs", blobId } }
  else if (kind === SET_BLOB && cursor.take(BYTES_2))
    message = { case: "setBlobArgs", value: { $typeName: "agent.v1.SetBlobArgs", blobId, blobData: cursor.slice() } }
  else return undefined
  if (cursor.at !== end) return undefined
  const value: KvServerMessage = { $typeName: "agent.v1.KvServerMessage", id, message }
  if (cursor.take(SPAN_CONTEXT)) value.spanContext = cursor.slice()
  return value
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
  if (update?.case === "tokenDelta") return { type: "tokens", count: Math.max(0, update.value.tokens) }
  return { type: "message", message }
}
