/** Encodes the messages of a Run stream. Most answer a blob request or give a tool's text, so those skip the schema. */
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import type { KvClientMessageSchema } from "../gen/agent/v1/blobs_pb.ts"
import { AgentClientMessageSchema } from "../gen/agent/v1/service_pb.ts"

/** A client message, before it is encoded. */
export type ClientFrame = NonNullable<MessageInitShape<typeof AgentClientMessageSchema>["message"]>

/** Gives the same bytes as the generated encoder. */
export const encode = (message: ClientFrame): Uint8Array =>
  writeCommon(message) ?? toBinary(AgentClientMessageSchema, create(AgentClientMessageSchema, { message }))

/** Below this, bytes are quicker to gather in an array than through the schema. */
const MAX_TEXT_LENGTH = 256

type Bytes = ReadonlyArray<number>

const varint = (value: number): Bytes => (value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)])
/** A length-delimited field that starts with `head`. The caller appends the last `rest` bytes of its content. */
const nested = (field: number, head: Bytes, rest = 0): Bytes =>
  [(field << 3) | 2].concat(varint(head.length + rest), head)
const string = (field: number, text = ""): Bytes => (text === "" ? [] : nested(field, Array.from(Buffer.from(text))))
const idField = (id = 0): Bytes => (id === 0 ? [] : [0x08, ...varint(id)])

const writeBlobAnswer = ({ id, message }: MessageInitShape<typeof KvClientMessageSchema>): Uint8Array | undefined => {
  if (message?.case === "setBlobResult" && message.value.error === undefined)
    return Buffer.from(nested(3, idField(id).concat(nested(3, []))))
  const data = message?.case === "getBlobResult" ? message.value.blobData : undefined
  if (data === undefined) return undefined
  const result = nested(2, nested(1, [], data.length), data.length)
  return Buffer.concat([Buffer.from(nested(3, idField(id).concat(result), data.length)), data])
}

const writeCommon = ({ case: kind, value }: ClientFrame): Uint8Array | undefined => {
  if (kind === "kvClientMessage") return writeBlobAnswer(value)
  if (kind === "execClientControlMessage" && value.message?.case === "streamClose")
    return Buffer.from(nested(5, nested(1, idField(value.message.value.id))))
  if (kind !== "execClientMessage" || value.message?.case !== "mcpResult") return undefined
  const { result } = value.message.value
  if (result?.case !== "success" || result.value.isError || result.value.content?.length !== 1) return undefined
  const item = result.value.content[0]?.content
  if (item?.case !== "text" || item.value.outputLocation || (item.value.text ?? "").length > MAX_TEXT_LENGTH)
    return undefined
  const success = nested(1, nested(1, nested(1, string(1, item.value.text))))
  return Buffer.from(nested(2, idField(value.id).concat(nested(11, success), string(15, value.execId))))
}
