/** A recorded frame for a person, and what of it the schema does not know. */
import {
  type DescField,
  type DescMessage,
  fromBinary,
  type JsonValue,
  type MessageShape,
  toJson,
} from "@bufbuild/protobuf"
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import { WireType } from "@bufbuild/protobuf/wire"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Option from "effect/Option"

export const schemas: Readonly<Record<"client" | "server", DescMessage>> = {
  client: AgentV1.AgentClientMessageSchema,
  server: AgentV1.AgentServerMessageSchema,
}

const reader =
  <Desc extends DescMessage>(schema: Desc) =>
  (payload: Uint8Array): MessageShape<Desc> | undefined =>
    Option.getOrUndefined(Option.liftThrowable(() => fromBinary(schema, payload))())

/** Each gives undefined for a payload that is not such a message. */
export const readServer = reader(AgentV1.AgentServerMessageSchema)
export const readClient = reader(AgentV1.AgentClientMessageSchema)

/** The request that a client's message settles, as the simulator names it. A piece of a shell stream settles none. */
export const answeredBy = (client: AgentV1.AgentClientMessage | undefined): string | undefined => {
  const message = client?.message
  if (message?.case === "kvClientMessage") return `blob ${message.value.id}`
  if (message?.case === "interactionResponse") return `query ${message.value.id}`
  if (message?.case === "execClientMessage")
    return message.value.message.case === "shellStream" ? undefined : `exec ${message.value.id}`
  const control = message?.case === "execClientControlMessage" ? message.value.message : undefined
  return control?.case === "throw" ? `exec ${control.value.id}` : undefined
}

/** The messages in a field that is set. */
export const childrenOf = (message: ReflectMessage, field: DescField): Array<ReflectMessage> => {
  const values: Array<unknown> =
    field.fieldKind === "list" || field.fieldKind === "map" ? [...message.get(field).values()] : [message.get(field)]
  return values.filter((value) => isReflectMessage(value))
}

/** An unknown message where no variant of a oneof is set is most likely a new variant. */
const unknownsOf = (message: ReflectMessage): Array<string> => {
  const lacksVariant = message.oneofs.some((oneof) => message.oneofCase(oneof) === undefined)
  const own = (message.getUnknown() ?? []).map(
    ({ no, wireType }) =>
      `${lacksVariant && wireType === WireType.LengthDelimited ? "variant" : "field"} ${no} of ${message.desc.typeName}`,
  )
  const children = message.fields.filter((field) => message.isSet(field)).flatMap((field) => childrenOf(message, field))
  return [...own, ...children.flatMap(unknownsOf)]
}

export const decodeFrame = (
  from: "client" | "server",
  payload: Uint8Array,
): { message: JsonValue; unknown: Array<string> } => {
  const schema = schemas[from]
  try {
    const message = fromBinary(schema, payload)
    return { message: toJson(schema, message), unknown: unknownsOf(reflect(schema, message)) }
  } catch {
    return { message: null, unknown: [`a frame that is no ${schema.typeName}`] }
  }
}
