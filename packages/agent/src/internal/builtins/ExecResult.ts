import { create, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import type * as AgentV1 from "@caretwire/protocol/AgentV1"

/** The body of one `ExecClientMessage`, before it is encoded. */
export type ExecResult = NonNullable<MessageInitShape<typeof AgentV1.ExecClientMessageSchema>["message"]>

export interface Variant<Case, Value> {
  result: { case: Case; value: Value }
}

/** Builds one variant of a message's `result`. */
export const variant =
  <const Case extends string>(name: Case) =>
  <Value>(value: Value): Variant<Case, Value> => ({ result: { case: name, value } })

export const rejected = variant("rejected")
export const failed = variant("error")

/** A variant that our schema declares as bytes. */
export const encoded = <const Case extends string, Desc extends DescMessage>(
  name: Case,
  schema: Desc,
  value: MessageInitShape<Desc>,
): Variant<Case, Uint8Array> => variant(name)(toBinary(schema, create(schema, value)))
