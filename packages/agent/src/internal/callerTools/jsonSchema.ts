/**
 * Turns a tool's JSON Schema into a check of its arguments. The check errs on one side only: a keyword that Effect does
 * not import, or that dialects read differently, is left out, so that it cannot make a good call fail.
 */
import * as JsonSchema from "effect/JsonSchema"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaRepresentation from "effect/SchemaRepresentation"

type Node = JsonSchema.JsonSchema

/** What is wrong with the arguments, or undefined if nothing is. */
export type Check = (args: Schema.JsonObject) => string | undefined

const TYPES: ReadonlyArray<unknown> = ["object", "array", "string", "number", "integer", "boolean", "null"]
const isPrimitive = (value: unknown): boolean => value === null || typeof value !== "object"
const isListOf = (value: unknown, is: (item: unknown) => boolean): boolean =>
  Array.isArray(value) && value.length > 0 && value.every(is)
const hasProperties = ({ properties }: Node): boolean => Object.keys(properties ?? {}).length > 0

/** The keywords that are checked, each where it has this form. */
const CHECKED: Readonly<Record<string, (value: unknown, node: Node) => boolean>> = {
  type: (value) => isListOf([value].flat(), (name) => TYPES.includes(name)),
  const: isPrimitive,
  enum: (value) => isListOf(value, isPrimitive),
  anyOf: (value) => isListOf(value, Predicate.isObject),
  allOf: (value) => isListOf(value, Predicate.isObject),
  properties: Predicate.isObject,
  required: (value) => isListOf(value, Predicate.isString),
  // A tool that takes no arguments loses nothing if a model makes one up.
  additionalProperties: (value, node) =>
    !("patternProperties" in node) && (hasProperties(node) ? value === false : Predicate.isObject(value)),
  items: (value, node) => Predicate.isObject(value) && !("prefixItems" in node),
  pattern: (value) => Predicate.isString(value) && Result.isSuccess(Result.try(() => new RegExp(value, "u"))),
  minimum: Number.isFinite,
  maximum: Number.isFinite,
  exclusiveMinimum: Number.isFinite,
  exclusiveMaximum: Number.isFinite,
  minLength: Number.isFinite,
  maxLength: Number.isFinite,
  minItems: Number.isFinite,
  maxItems: Number.isFinite,
}

/** Effect imports `integer` as a safe integer, and JSON Schema has no such bound. */
const withAnyInteger = (node: Node): Node => {
  const types = [node["type"]].flat()
  if (!types.includes("integer") || types.includes("number")) return node
  return { ...node, type: types.map((type) => (type === "integer" ? "number" : type)), multipleOf: 1 }
}

const loosen = ({ nullable, $ref, oneOf, ...rest }: Node): Node => {
  // OpenAPI's way to allow null.
  if (nullable === true) return { anyOf: [{ $ref, oneOf, ...rest }, { type: "null" }] }
  if (Predicate.isString($ref)) return $ref.startsWith("#/$defs/") ? { $ref } : {}
  // Branches that differ only in what is left out would both match.
  const node: Node = { anyOf: oneOf, ...rest }
  const isChecked = ([keyword, value]: [string, unknown]): boolean =>
    value !== undefined && Object.hasOwn(CHECKED, keyword) && CHECKED[keyword]?.(value, node) === true
  return withAnyInteger(Object.fromEntries(Object.entries(node).filter(isChecked)))
}

/** A schema that cannot be imported even so allows everything. */
export const checkOf = (parameters: Node): Check => {
  const read = "definitions" in parameters ? JsonSchema.fromSchemaDraft07 : JsonSchema.fromSchemaDraft2020_12
  const imported = Result.try(() =>
    SchemaRepresentation.fromJsonSchemaDocument(read(parameters), { onEnter: loosen, patterns: "apply" }),
  )
  if (Result.isFailure(imported)) return () => undefined
  const decode = Schema.decodeUnknownResult(Schema.toType(imported.success), {
    errors: "all",
    onExcessProperty: "error",
  })
  return (args) => {
    // Decoding throws where definitions only refer to each other.
    const decoded = Result.getOrUndefined(Result.try(() => decode(args)))
    if (decoded === undefined || Result.isSuccess(decoded)) return undefined
    return decoded.failure.message.replaceAll("a value that is a multiple of 1", "an integer")
  }
}
