/** A recorded frame for a person, and what of it the schema does not know. */
import { type DescMessage, fromBinary, type JsonValue, toJson } from "@bufbuild/protobuf"
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import { WireType } from "@bufbuild/protobuf/wire"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Option from "effect/Option"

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

/** The request that a server's frame makes, as the simulator names it. */
export const requestIn = (payload: Uint8Array): string | undefined =>
  Option.getOrUndefined(
    Option.liftThrowable(() => {
      const { message } = fromBinary(AgentV1.AgentServerMessageSchema, payload)
      if (message.case === "execServerMessage") return `exec ${message.value.id}`
      if (message.case === "kvServerMessage") return `blob ${message.value.id}`
      return message.case === "interactionQuery" ? `query ${message.value.id}` : undefined
    })(),
  )

/** Whether a client's frame answers a request. */
export const isAnswer = (payload: Uint8Array): boolean =>
  Option.exists(
    Option.liftThrowable(() => fromBinary(AgentV1.AgentClientMessageSchema, payload).message)(),
    (message) =>
      message.case === "execClientControlMessage"
        ? message.value.message.case === "throw"
        : ["execClientMessage", "kvClientMessage", "interactionResponse"].includes(message.case ?? ""),
  )
