/** Takes secrets and content out of a payload, and leaves its shape: fields, variants, counts and the lengths of texts. */
import { type DescField, type DescMessage, fromBinary, toBinary } from "@bufbuild/protobuf"
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import * as ServerFrame from "@caretwire/protocol/shared/ServerFrame"
import * as Value from "@caretwire/protocol/Value"
import * as Option from "effect/Option"
import type { Recording } from "../Recording.ts"

type Frame = Recording["attempts"][number]["frames"][number]

/** A shorter secret is a test's placeholder, and would match bytes that give a message its form. */
const MIN_SECRET_LENGTH = 4

const deltaIn = Option.liftThrowable((payload: Buffer): Buffer => {
  const frame = ServerFrame.decode(payload, 0, payload.length)
  const text = Buffer.from("text" in frame ? frame.text : "")
  const at = payload.lastIndexOf(text)
  return payload.subarray(at, at + text.length)
})

/** Copies of the frames with each secret overwritten, even one that is spread over several deltas. */
export const withoutSecrets = (frames: ReadonlyArray<Frame>, secrets: ReadonlyArray<string>): Array<Frame> => {
  const mask = Secrets.masker(secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH))
  const copies = frames.map((frame) => ({ ...frame, payload: Buffer.from(frame.payload) }))
  const deltas = copies.flatMap(({ from, payload }) => (from === "server" ? Option.toArray(deltaIn(payload)) : []))
  const joined = Buffer.concat(deltas)
  mask(joined)
  deltas.reduce((at, delta) => at + joined.copy(delta, 0, at, at + delta.length), 0)
  for (const { payload } of copies) mask(payload)
  return copies
}

/** The strings that say what happened, and not what it was about. */
const STRUCTURAL = /^(exec_id|call_id|tool_call_id|tool_name|provider_identifier|model_id|mime_type)$/
const STRUCTURAL_MESSAGES = /\.(ModelParameter)$/

const NOT_A_MESSAGE = Uint8Array.of(0xff)
const EMPTY_TEXT = Value.encode("")

const blank = (field: DescField, value: unknown): unknown => {
  if (isReflectMessage(value)) return blankMessage(value)
  if (value instanceof Uint8Array)
    return field.parent.name === "McpArgs" && field.name === "args" ? EMPTY_TEXT : new Uint8Array()
  if (typeof value !== "string") return value
  const isToolName = field.name === "name" && field.parent.name.startsWith("Mcp")
  return isToolName || STRUCTURAL.test(field.name) || STRUCTURAL_MESSAGES.test(field.parent.typeName)
    ? value
    : "x".repeat(value.length)
}

const blankMessage = (message: ReflectMessage): ReflectMessage => {
  for (const field of message.fields.filter((candidate) => message.isSet(candidate))) {
    if (field.fieldKind === "list") {
      const list = message.get(field)
      for (const [index, item] of list.entries()) list.set(index, blank(field, item))
    } else if (field.fieldKind === "map") {
      const map = message.get(field)
      const entries = [...map]
      map.clear()
      entries.forEach(([, item], index) => map.set(`key${index}`, blank(field, item)))
    } else message.set(field, blank(field, message.get(field)))
  }
  const empty = new BinaryWriter().uint32(0).finish()
  const unknown = message.getUnknown()?.filter(({ wireType }) => wireType !== WireType.StartGroup)
  if (unknown)
    message.setUnknown(
      unknown.map((field) => (field.wireType === WireType.LengthDelimited ? { ...field, data: empty } : field)),
    )
  return message
}

/** A payload that is no message becomes one byte that is none either. */
export const withoutContent = (schema: DescMessage, payload: Uint8Array): Uint8Array => {
  try {
    return toBinary(schema, blankMessage(reflect(schema, fromBinary(schema, payload))).message)
  } catch {
    return NOT_A_MESSAGE
  }
}
