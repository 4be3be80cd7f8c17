/**
 * Reads a call's arguments. Each is a `Value` if its bytes are exactly one, and text otherwise. Text stays text unless
 * the tool's schema has no room for a string there: then raw text may be any JSON, and a string an object or an array.
 * A whole number becomes its text where the schema allows a string and no number.
 */
import { ProtocolError } from "@caretwire/protocol/ProtocolError"
import * as Value from "@caretwire/protocol/Value"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type { Json, JsonObject } from "effect/Schema"

type Alternatives = ReadonlyArray<Readonly<Record<PropertyKey, unknown>>>

/** The arguments, or why there are none. The exec's own win over announced ones, which fill its gaps. */
export const readArguments = (
  sent: Readonly<Record<string, Uint8Array>>,
  announced: { readonly args: typeof sent; readonly argsText: string },
  schema: unknown,
  maxDepth: number,
): Result.Result<JsonObject, string> => {
  const encoded = Object.entries({ ...announced.args, ...sent })
  const streamed = announced.argsText.trim() === "" ? {} : parse(announced.argsText, maxDepth + 1)
  if (encoded.length === 0 && !isObject(streamed)) return Result.fail("Its arguments are not a complete JSON object.")
  try {
    const decoded = encoded.map(([key, bytes]): [string, Json] => {
      const value = Value.decode(bytes, maxDepth)
      if (value !== undefined) return [key, value]
      const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes)
      const parsed = parseIfWanted(text, property(alternatives([schema], schema), key, schema), maxDepth)
      return [key, parsed === undefined ? text : parsed]
    })
    const args = { ...(isObject(streamed) && streamed), ...Object.fromEntries(decoded) }
    const isPlain = !Object.values(args).some(mayChange)
    return Result.succeed(isPlain ? args : unquoteFields(args, alternatives([schema], schema), schema, maxDepth))
  } catch (error) {
    if (error instanceof ProtocolError) return Result.fail(error.message)
    throw error
  }
}

/** Most arguments cannot, and then the schema need not be read. */
const mayChange = (value: Json): boolean =>
  typeof value === "string" ? /^\s*[[{]/.test(value) : typeof value === "object" || typeof value === "number"

const unquoteFields = (object: JsonObject, wanted: Alternatives, root: unknown, room: number): JsonObject =>
  Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key, unquote(value, property(wanted, key, root), root, room)]),
  )

const unquote = (value: Json, wanted: Alternatives, root: unknown, room: number): Json => {
  if (wanted.length === 0) return value
  if (typeof value === "string") {
    const parsed = parseIfWanted(value, wanted, room)
    return typeof parsed === "object" && parsed !== null ? unquote(parsed, wanted, root, room) : value
  }
  if (typeof value === "number") return Number.isSafeInteger(value) && wantsOnlyText(wanted) ? String(value) : value
  if (isObject(value)) return unquoteFields(value, wanted, root, room - 1)
  if (!Array.isArray(value)) return value
  const items = alternatives(
    wanted.map((schema) => schema["items"]),
    root,
  )
  return value.map((item) => unquote(item, items, root, room - 1))
}

const COMBINING = ["anyOf", "oneOf", "allOf", "$ref"]

/** An alternative that names no type and no values, and leads to no other, allows a number too. */
const wantsOnlyText = (wanted: Alternatives): boolean => {
  const types = wanted.flatMap((schema) => {
    const values = "const" in schema ? [schema["const"]] : schema["enum"]
    if (Array.isArray(values)) return values.map((value) => typeof value)
    return schema["type"] ?? (COMBINING.some((key) => key in schema) ? [] : "number")
  })
  return types.includes("string") && !types.includes("number") && !types.includes("integer")
}

const parseIfWanted = (text: string, wanted: Alternatives, room: number): Json | undefined => {
  const types = wanted.flatMap((schema) => schema["type"] ?? [])
  if (types.length === 0 || types.includes("string")) return undefined
  const json = parse(text, room)
  const type = json === null ? "null" : Array.isArray(json) ? "array" : typeof json
  return types.includes(type) || (Number.isSafeInteger(json) && types.includes("integer")) ? json : undefined
}

/** JSON that can also be replayed as a `Value`, or undefined. */
const parse = (text: string, room: number): Json | undefined => {
  try {
    const json: Json = JSON.parse(text)
    Value.encode(json, room)
    return json
  } catch {
    return undefined
  }
}

const isObject = (json: Json | undefined): json is JsonObject => Predicate.isObject(json)

const property = (wanted: Alternatives, key: string, root: unknown): Alternatives =>
  alternatives(
    wanted.map((schema) => child(schema["properties"], key) ?? schema["additionalProperties"]),
    root,
  )

/** The schemas, with each branch of their unions and the target of each local `$ref`. */
const alternatives = (schemas: ReadonlyArray<unknown>, root: unknown): Alternatives => {
  const found = new Set(schemas.filter(Predicate.isObject))
  for (const { anyOf, oneOf, allOf, $ref } of found) {
    const target =
      Predicate.isString($ref) && $ref.startsWith("#") ? $ref.split("/").slice(1).reduce(child, root) : undefined
    for (const branch of [anyOf, oneOf, allOf, target].flat()) if (Predicate.isObject(branch)) found.add(branch)
  }
  return [...found]
}

const child = (parent: unknown, key: string): unknown =>
  Predicate.isObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined
