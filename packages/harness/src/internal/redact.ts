/** Takes secrets and content out of a payload, and leaves its shape: fields, variants, counts and the lengths of texts. */
import { type DescField, type DescMessage, fromBinary, toBinary } from "@bufbuild/protobuf"
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as Value from "@caretwire/protocol/Value"

/** Overwrites each secret, and each long part of one, in place, so that the message stays well formed. */
export const withoutSecrets = (payload: Uint8Array, secrets: ReadonlyArray<string>): Buffer => {
  const bytes = Buffer.from(payload)
  for (const secret of secrets.flatMap((whole) => [whole, ...whole.split(".")]).filter((part) => part.length >= 12))
    for (let at = 0; (at = bytes.indexOf(secret, at)) !== -1;) bytes.fill("*", at, (at += Buffer.byteLength(secret)))
  return bytes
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
