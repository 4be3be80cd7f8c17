/** The server's messages in wire form. */
import { create, fromJson, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as AiServerV1 from "@caretwire/protocol/shared/AiServerV1"
import * as Envelope from "@caretwire/protocol/Envelope"
import type { Step } from "../Scenario.ts"

export type ErrorStep = Extract<Step, { type: "error" }>

type Message = NonNullable<MessageInitShape<typeof AgentV1.AgentServerMessageSchema>["message"]>
export type ExecArgs = NonNullable<MessageInitShape<typeof AgentV1.ExecServerMessageSchema>["message"]>
export type Update = NonNullable<MessageInitShape<typeof AgentV1.InteractionUpdateSchema>["message"]>

export const frame = (message: Message): Buffer =>
  Envelope.encode([toBinary(AgentV1.AgentServerMessageSchema, create(AgentV1.AgentServerMessageSchema, { message }))])

export const update = (message: Update, stampMs?: number): Buffer =>
  frame({
    case: "interactionUpdate",
    value: stampMs === undefined ? { message } : { message, messageStartedAtMs: BigInt(Math.floor(stampMs)) },
  })

export const execIdOf = (id: number): string => `exec-${id}`

/** The captured requests carry a trace span, which means nothing to a client. */
const spanContext = new BinaryWriter().tag(1, WireType.LengthDelimited).string("0".repeat(32)).finish()
const METADATA = { spanContext, acceptHookAdditionalContexts: true }

export const exec = (id: number, message: ExecArgs, hasMetadata = false): Buffer =>
  frame({ case: "execServerMessage", value: { id, execId: execIdOf(id), message, ...(hasMetadata && METADATA) } })

export const setBlob = (id: number, blobId: Uint8Array, blobData: Uint8Array, hasMetadata = false): Buffer =>
  frame({
    case: "kvServerMessage",
    value: { id, ...(hasMetadata && { spanContext }), message: { case: "setBlobArgs", value: { blobId, blobData } } },
  })

export const EXEC_FIELD = 2
export const QUERY_FIELD = 7

/** A message in field `outer` that has an id and a variant in field `inner`, which need not be in the schema. */
export const byNumbers = (outer: number, id: number, inner: number, body: Uint8Array = new Uint8Array()): Buffer => {
  const writer = new BinaryWriter().tag(outer, WireType.LengthDelimited).fork()
  writer.tag(1, WireType.Varint).uint32(id).tag(inner, WireType.LengthDelimited).bytes(body)
  if (outer === EXEC_FIELD) writer.tag(15, WireType.LengthDelimited).string(execIdOf(id))
  return Envelope.encode([writer.join().finish()])
}

const errorJson = (step: ErrorStep): object => {
  const { code, message = "Error", kind, type: _, suggestedModel, ...texts } = step
  const details = suggestedModel
    ? { ...texts, buttons: [{ label: "Switch model", switchModel: { suggestedModel } }] }
    : texts
  if (kind === undefined && Object.keys(details).length === 0) return { code, message }
  const debug = { error: `ERROR_${kind ?? "UNSPECIFIED"}`, details }
  const schema = AiServerV1.ErrorDetailsSchema
  const value = Buffer.from(toBinary(schema, fromJson(schema, debug, { ignoreUnknownFields: true }))).toString("base64")
  return { code, message, details: [{ type: schema.typeName, value, debug }] }
}

export const endStream = (error?: ErrorStep): Buffer =>
  Envelope.encode([Buffer.from(JSON.stringify({ error: error && errorJson(error) }))], Envelope.END_STREAM)
