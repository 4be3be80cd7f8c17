/** A recorded frame for a person, and what of it the schema does not know. */
import { type DescMessage, fromBinary, type JsonValue, toJson } from "@bufbuild/protobuf"
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import { WireType } from "@bufbuild/protobuf/wire"
import * as AgentV1 from "@caretwire/protocol/AgentV1"

export const schemas: Readonly<Record<"client" | "server", DescMessage>> = {
  client: AgentV1.AgentClientMessageSchema,
  server: AgentV1.AgentServerMessageSchema,
}

const childrenOf = (message: ReflectMessage): Array<ReflectMessage> =>
  message.fields
    .filter((field) => message.isSet(field))
    .flatMap((field): Array<unknown> =>
      field.fieldKind === "list" || field.fieldKind === "map" ? [...message.get(field).values()] : [message.get(field)],
    )
    .filter((value) => isReflectMessage(value))

/** An unknown message where no variant of a oneof is set is most likely a new variant. */
const unknownsOf = (message: ReflectMessage): Array<string> => {
  const lacksVariant = message.oneofs.some((oneof) => message.oneofCase(oneof) === undefined)
  const own = (message.getUnknown() ?? []).map(
    ({ no, wireType }) =>
      `${lacksVariant && wireType === WireType.LengthDelimited ? "variant" : "field"} ${no} of ${message.desc.typeName}`,
  )
  return [...own, ...childrenOf(message).flatMap(unknownsOf)]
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
