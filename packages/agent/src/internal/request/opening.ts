/**
 * The bytes of the message that opens a Run. A long history has thousands of blob ids, which the general encoder would
 * check and copy one by one, so they are written here.
 */
import { type DescField, toBinary } from "@bufbuild/protobuf"
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as AgentV1 from "@caretwire/protocol/AgentV1"

const State = AgentV1.ConversationStateStructureSchema
/** SHA-256. */
const ID_BYTES = 32

/** The tag and length of a field of bytes, or of a message. */
const headOf = (field: DescField, length: number): Uint8Array =>
  new BinaryWriter().tag(field.number, WireType.LengthDelimited).uint32(length).finish()

const ROOT_ID = headOf(State.field.rootPromptMessagesJson, ID_BYTES)
const TURN_ID = headOf(State.field.turns, ID_BYTES)

const repeated = (head: Uint8Array, ids: ReadonlyArray<Uint8Array>): Uint8Array => {
  const stride = head.length + ID_BYTES
  const bytes = Buffer.allocUnsafe(stride * ids.length)
  ids.forEach((id, index) => {
    bytes.set(head, index * stride)
    bytes.set(id, index * stride + head.length)
  })
  return bytes
}

const nested = (field: DescField, parts: ReadonlyArray<Uint8Array>): Array<Uint8Array> => [
  headOf(
    field,
    parts.reduce((length, part) => length + part.length, 0),
  ),
  ...parts,
]

/** `request` has no conversation state. That is made of the checkpoint's other fields and these ids. */
export const encodeOpening = (
  request: AgentV1.AgentRunRequest,
  checkpoint: AgentV1.ConversationStateStructure | undefined,
  ids: { readonly root: ReadonlyArray<Uint8Array>; readonly turns: ReadonlyArray<Uint8Array> },
): Uint8Array => {
  const state = nested(AgentV1.AgentRunRequestSchema.field.conversationState, [
    repeated(ROOT_ID, ids.root),
    repeated(TURN_ID, ids.turns),
    ...(checkpoint ? [toBinary(State, { ...checkpoint, rootPromptMessagesJson: [], turns: [] })] : []),
  ])
  const rest = toBinary(AgentV1.AgentRunRequestSchema, request)
  return Buffer.concat(nested(AgentV1.AgentClientMessageSchema.field.runRequest, [...state, rest]))
}
