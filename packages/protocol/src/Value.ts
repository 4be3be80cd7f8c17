/**
 * JSON as `google.protobuf.Value`, the form in which tool schemas and arguments travel. It does not check arguments
 * against a tool's schema.
 */
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as Predicate from "effect/Predicate"
import type { Json } from "effect/Schema"
import { ProtocolError } from "./ProtocolError.ts"

/** The default limit on nested arrays and objects. */
export const MAX_DEPTH = 100

const Field = { null: 1, number: 2, string: 3, bool: 4, struct: 5, list: 6 } as const
const { Varint, Bit64, LengthDelimited } = WireType

/**
 * Encodes plain JSON data. As in `JSON.stringify`, an undefined property is left out. What would be changed on the
 * way, such as an integer past 2^53, throws a `ProtocolError`.
 *
 * ```ts
 * import { Value } from "caretwire/protocol"
 *
 * console.log(Value.decode(Value.encode({ city: "Oslo" })))
 * ```
 */
export const encode = (json: unknown, maxDepth: number = MAX_DEPTH): Uint8Array =>
  write(new BinaryWriter(), json, maxDepth, maxDepth).finish()

const write = (writer: BinaryWriter, json: unknown, room: number, limit: number): BinaryWriter => {
  if (json === null || json === undefined) return writer.tag(Field.null, Varint).uint32(0)
  if (typeof json === "string") return writer.tag(Field.string, LengthDelimited).string(json)
  if (typeof json === "boolean") return writer.tag(Field.bool, Varint).bool(json)
  if (typeof json === "number" || typeof json === "bigint") {
    const number = Number(json)
    const isExact = typeof json === "number" ? Number.isFinite(number) : Number.isSafeInteger(number)
    if (!isExact) throw badValue(`The number ${json} has no exact form on the wire. Pass it as a string.`)
    return writer.tag(Field.number, Bit64).double(number)
  }
  if (room === 0) throw tooDeep(limit)
  if (Array.isArray(json)) {
    writer.tag(Field.list, LengthDelimited).fork()
    for (const item of json) write(writer.tag(1, LengthDelimited).fork(), item, room - 1, limit).join()
    return writer.join()
  }
  if (!Predicate.isObject(json)) throw badValue(`A ${typeof json} is not JSON.`)
  writer.tag(Field.struct, LengthDelimited).fork()
  for (const [key, item] of Object.entries(json)) {
    if (item === undefined) continue
    writer.tag(1, LengthDelimited).fork().tag(1, LengthDelimited).string(key)
    write(writer.tag(2, LengthDelimited).fork(), item, room - 1, limit)
      .join()
      .join()
  }
  return writer.join()
}

/**
 * Decodes bytes that are exactly one known kind with nothing left over, and gives undefined for all others, because
 * raw text can pass a more lenient decoder by accident. Throws a `ProtocolError` past `maxDepth`, and for NaN
 * or an infinity, which JSON cannot hold.
 */
export const decode = (bytes: Uint8Array, maxDepth: number = MAX_DEPTH): Json | undefined => {
  try {
    return read(new BinaryReader(bytes), bytes.length, maxDepth, maxDepth)
  } catch (error) {
    if (error instanceof ProtocolError) throw error
    return undefined
  }
}

const read = (reader: BinaryReader, end: number, room: number, limit: number): Json => {
  const json = readKind(reader, room, limit)
  ensure(reader.pos === end)
  return json
}

const readKind = (reader: BinaryReader, room: number, limit: number): Json => {
  const [field, type] = reader.tag()
  ensure(
    type === (field === Field.number ? Bit64 : field === Field.null || field === Field.bool ? Varint : LengthDelimited),
  )
  if (field === Field.string) return reader.string(true)
  if (field === Field.number) {
    const number = reader.double()
    // Such bytes are never valid UTF-8, so this is not raw text.
    if (!Number.isFinite(number)) throw badValue(`The number ${number} has no form in JSON.`)
    return number
  }
  if (type === Varint) {
    // Text that starts with a space has a bool's tag, so only the values that an encoder writes count.
    const flag = reader.uint32()
    ensure(flag <= (field === Field.bool ? 1 : 0))
    return field === Field.bool ? flag === 1 : null
  }
  ensure(field === Field.struct || field === Field.list)
  if (room === 0) throw tooDeep(limit)
  const end = endOfField(reader)
  const items: Array<Json> = []
  const entries: Array<[string, Json]> = []
  while (reader.pos < end) {
    ensure(reader.uint32() === ((1 << 3) | LengthDelimited))
    if (field === Field.list) items.push(readItem(reader, room - 1, limit))
    else entries.push(readEntry(reader, room - 1, limit))
  }
  ensure(reader.pos === end)
  return field === Field.list ? items : Object.fromEntries(entries)
}

/** Inside a container, a Value with no kind reads as null. */
const readItem = (reader: BinaryReader, room: number, limit: number): Json => {
  const end = endOfField(reader)
  return reader.pos === end ? null : read(reader, end, room, limit)
}

const readEntry = (reader: BinaryReader, room: number, limit: number): [string, Json] => {
  const end = endOfField(reader)
  const entry: [string, Json] = ["", null]
  while (reader.pos < end) {
    const [field, type] = reader.tag()
    ensure(type === LengthDelimited && field <= 2)
    if (field === 1) entry[0] = reader.string(true)
    else entry[1] = readItem(reader, room, limit)
  }
  ensure(reader.pos === end)
  return entry
}

const endOfField = (reader: BinaryReader): number => reader.uint32() + reader.pos

const ensure = (holds: boolean): void => {
  if (!holds) throw new SyntaxError("not a Value")
}

const badValue = (message: string): ProtocolError => new ProtocolError({ reason: { _tag: "BadValue" }, message })

const tooDeep = (limit: number): ProtocolError =>
  badValue(`A value is nested past the limit of ${limit} levels. Flatten it, or raise maxValueDepth.`)
