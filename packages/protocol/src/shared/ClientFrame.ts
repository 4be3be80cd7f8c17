/** Encodes the messages of a Run stream. Most answer a blob request or give a tool's text, so those skip the schema. */
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import type { KvClientMessageSchema } from "../gen/agent/v1/blobs_pb.ts"
import { AgentClientMessageSchema } from "../gen/agent/v1/service_pb.ts"
import { FieldWriter } from "../internal/FieldWriter.ts"

/** A client message, before it is encoded. */
export type ClientFrame = NonNullable<MessageInitShape<typeof AgentClientMessageSchema>["message"]>

/** Gives the same bytes as the generated encoder. */
export const encode = (message: ClientFrame): Uint8Array =>
  writeCommon(message) ?? toBinary(AgentClientMessageSchema, create(AgentClientMessageSchema, { message }))

const writeBlobAnswer = ({ id, message }: MessageInitShape<typeof KvClientMessageSchema>): Uint8Array | undefined => {
  if (message?.case === "setBlobResult" && message.value.error === undefined)
    return new FieldWriter(0).enclose(3).varint(1, id).enclose(3).finish()
  const data = message?.case === "getBlobResult" ? message.value.blobData : undefined
  return data && new FieldWriter(data.length).bytes(data).enclose(1).enclose(2).varint(1, id).enclose(3).finish()
}

const writeCommon = ({ case: kind, value }: ClientFrame): Uint8Array | undefined => {
  if (kind === "kvClientMessage") return writeBlobAnswer(value)
  if (kind === "execClientControlMessage" && value.message?.case === "streamClose")
    return new FieldWriter(0).varint(1, value.message.value.id).enclose(1).enclose(5).finish()
  if (kind !== "execClientMessage" || value.message?.case !== "mcpResult") return undefined
  const { result } = value.message.value
  if (result?.case !== "success" || result.value.isError || result.value.content?.length !== 1) return undefined
  const item = result.value.content[0]?.content
  if (item?.case !== "text" || item.value.outputLocation) return undefined
  const [text, execId] = [item.value.text ?? "", value.execId ?? ""]
  const writer = new FieldWriter(Buffer.byteLength(text) + Buffer.byteLength(execId)).string(15, execId)
  const end = writer.at
  writer.string(1, text).enclose(1, end).enclose(1, end).enclose(1, end).enclose(11, end)
  return writer.varint(1, value.id).enclose(2).finish()
}
