/** Takes secrets and content out of a payload, and leaves its shape: fields, variants, counts and the lengths of texts. */
import { type DescField, type DescMessage, fromBinary, toBinary } from "@bufbuild/protobuf"
import { isReflectMessage, reflect, type ReflectMessage } from "@bufbuild/protobuf/reflect"
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as Secrets from "@caretwire/protocol/shared/Secrets"
import * as Value from "@caretwire/protocol/Value"
import { readClient, readServer } from "./decodeFrame.ts"
import type { Frame } from "./recordingFile.ts"

/** A shorter secret is a test's placeholder, and would match bytes that give a message its form. */
const MIN_SECRET_LENGTH = 4

/** The piece of a longer text that a frame holds, and which text that is. */
const pieceIn = ({ from, payload }: Frame): { readonly of: string; readonly text: string } | undefined => {
  const message = from === "server" ? readServer(payload)?.message : readClient(payload)?.message
  if (message?.case === "interactionUpdate") {
    const update = message.value.message
    if (update.case === "partialToolCall") return { of: update.value.callId, text: update.value.argsTextDelta }
    return update.case === "textDelta" || update.case === "thinkingDelta"
      ? { of: "output", text: update.value.text }
      : undefined
  }
  if (message?.case !== "execClientMessage" || message.value.message.case !== "shellStream") return undefined
  const { event } = message.value.message.value
  return event.case === "stdout" || event.case === "stderr"
    ? { of: `${message.value.id} ${event.case}`, text: event.value.data }
    : undefined
}

/** Copies of the frames with each secret overwritten, even one that is spread over deltas or a command's output. */
export const withoutSecrets = (frames: ReadonlyArray<Frame>, secrets: ReadonlyArray<string>): Array<Frame> => {
  const mask = Secrets.masker(secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH))
  const copies = frames.map((frame) => ({ ...frame, payload: Buffer.from(frame.payload) }))
  const texts = new Map<string, Array<Buffer>>()
  for (const copy of copies) {
    const piece = pieceIn(copy)
    if (!piece?.text) continue
    // With its length in front, a short text is not mistaken for other bytes of the frame.
    const field = new BinaryWriter().string(piece.text).finish()
    const at = copy.payload.lastIndexOf(field)
    if (at < 0) continue
    const pieces = texts.get(piece.of) ?? []
    pieces.push(copy.payload.subarray(at + field.length - Buffer.byteLength(piece.text), at + field.length))
    texts.set(piece.of, pieces)
  }
  for (const pieces of texts.values()) {
    const joined = Buffer.concat(pieces)
    mask(joined)
    pieces.reduce((at, piece) => at + joined.copy(piece, 0, at, at + piece.length), 0)
  }
  for (const { payload } of copies) mask(payload)
  return copies
}

/** The strings that say what happened, and not what it was about. */
const STRUCTURAL = /^(exec_id|call_id|tool_call_id|tool_name|provider_identifier|model_id|mime_type)$/
const STRUCTURAL_MESSAGES = /\.(ModelParameter|RoutedModelUpdate)$/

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
