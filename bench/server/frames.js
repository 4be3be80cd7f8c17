import { create, toBinary } from "@bufbuild/protobuf"
import { AgentV1, Envelope } from "caretwire/protocol"

const schema = AgentV1.AgentServerMessageSchema

export const frame = (kind, value) =>
  Envelope.encode([toBinary(schema, create(schema, { message: { case: kind, value } }))])

export const update = (kind, value, messageStartedAtMs) =>
  frame("interactionUpdate", { message: { case: kind, value }, messageStartedAtMs })

/** Prepares once for each key. */
export const once = (prepare) => {
  const prepared = new Map()
  return (key) => prepared.get(key) ?? prepared.set(key, prepare(key)).get(key)
}
