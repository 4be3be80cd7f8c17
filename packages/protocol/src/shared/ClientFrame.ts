/** Encodes the messages of a Run stream. Most are a tool's text and the close after it, so those skip the schema. */
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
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
const nested = (field: number, body: Bytes): Bytes => [(field << 3) | 2].concat(varint(body.length), body)
const string = (field: number, text = ""): Bytes => (text === "" ? [] : nested(field, Array.from(Buffer.from(text))))
const idField = (id = 0): Bytes => (id === 0 ? [] : [0x08, ...varint(id)])

const writeCommon = ({ case: kind, value }: ClientFrame): Uint8Array | undefined => {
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
