/** Rewrites a JSON Schema without the keywords that some models refuse. The result accepts all that the original did. */
import * as Predicate from "effect/Predicate"

type Node = Readonly<Record<string, unknown>>

const COMBINATORS = ["anyOf", "oneOf", "allOf"]
const HOLDS_ONE = ["items", "prefixItems", "additionalProperties", "contains", "propertyNames"]
const HOLDS_MANY = ["properties", "patternProperties"]
const DEFINITIONS = ["$defs", "definitions"]
/** Loosening what is inside these would tighten the whole. */
const CONDITIONS = ["not", "if", "then", "else", "dependentSchemas"]
/** References can multiply a schema without bound, so only this many are inlined. */
const MAX_INLINED = 1000

const nodes = (value: unknown): Array<Node> => [value].flat().filter(Predicate.isObject)
const members = (value: unknown): Array<[string, unknown]> => (Predicate.isObject(value) ? Object.entries(value) : [])

export const usesCombinators = (schema: Node): boolean =>
  COMBINATORS.some((key) => Array.isArray(schema[key])) ||
  [
    ...HOLDS_ONE.flatMap((key) => nodes(schema[key])),
    ...[...HOLDS_MANY, ...DEFINITIONS].flatMap((key) => members(schema[key]).flatMap(([, child]) => nodes(child))),
  ].some(usesCombinators)

export const simplifySchema = (root: Node): Node => {
  let inlined = 0
  const visit = (node: Node, trail: ReadonlyArray<unknown>): Node => {
    const child = (value: unknown): unknown =>
      Array.isArray(value) ? value.map(child) : Predicate.isObject(value) ? visit(value, trail) : value
    const own = Object.entries(node)
      .filter(([key]) => key !== "$ref" && ![...COMBINATORS, ...DEFINITIONS, ...CONDITIONS].includes(key))
      .map(([key, value]): [string, unknown] => {
        if (HOLDS_ONE.includes(key)) return [key, child(value)]
        if (!HOLDS_MANY.includes(key)) return [key, value]
        return [key, Object.fromEntries(members(value).map(([name, schema]) => [name, child(schema)]))]
      })
    const branches = (key: string): Array<Node> => nodes(node[key]).map((branch) => visit(branch, trail))
    const target = trail.includes(node["$ref"]) || inlined >= MAX_INLINED ? undefined : resolve(root, node["$ref"])
    if (target !== undefined) inlined++
    return every([
      ...(target === undefined ? [] : [visit(target, [...trail, node["$ref"]])]),
      ...branches("allOf"),
      some(branches("anyOf")),
      some(branches("oneOf")),
      Object.fromEntries(own),
    ])
  }
  return visit(root, ["#"])
}

const resolve = (root: Node, reference: unknown): Node | undefined => {
  if (!Predicate.isString(reference) || !reference.startsWith("#/")) return undefined
  const path = reference.slice(2).split("/")
  const step = (node: unknown, key: string): unknown =>
    Predicate.isObjectOrArray(node) ? Reflect.get(node, key.replaceAll("~1", "/").replaceAll("~0", "~")) : undefined
  return nodes(path.reduce(step, root))[0]
}

const listOf = (node: Node, key: string): Array<unknown> => (node[key] === undefined ? [] : [node[key]].flat())
const union = (parts: ReadonlyArray<Node>, key: string): Array<unknown> => [
  ...new Set(parts.flatMap((part) => listOf(part, key))),
]

const mergeProperties = (parts: ReadonlyArray<Node>, merge: (parts: Array<Node>) => Node): Node => {
  const byName = new Map<string, Array<Node>>()
  for (const [name, schema] of parts.flatMap((part) => members(part["properties"])))
    byName.set(name, [...(byName.get(name) ?? []), ...nodes(schema)])
  if (!parts.some((part) => "properties" in part)) return {}
  return { properties: Object.fromEntries([...byName].map(([name, schemas]) => [name, merge(schemas)])) }
}

/** One schema for values that match every part. */
const every = (parts: ReadonlyArray<Node>): Node => {
  const required = union(parts, "required")
  return {
    ...Object.fromEntries(parts.flatMap(members)),
    ...mergeProperties(parts, (schemas) => (schemas.length === 1 ? { ...schemas[0] } : every(schemas))),
    ...(required.length > 0 && { required }),
  }
}

/** One schema for values that match some branch. It keeps only what holds for them all. */
const some = (branches: ReadonlyArray<Node>): Node => {
  const solid = branches.filter((branch) => branch["type"] !== "null")
  const types = branches.every((branch) => "type" in branch) ? union(branches, "type") : []
  const type = types.length > 0 && { type: types.length === 1 ? types[0] : types }
  const values = branches.map((branch) => {
    if ("const" in branch) return [branch["const"]]
    return branch["type"] === "null" ? [null] : listOf(branch, "enum")
  })
  const isClosed = values.length > 0 && values.every((list) => list.length > 0)
  const choices = isClosed && { enum: [...new Set(values.flat())] }
  if (solid.length === 1) {
    const { const: _, type: __, ...rest } = solid[0] ?? {}
    return { ...rest, ...type, ...choices }
  }
  const required = union(solid, "required").filter((name) =>
    solid.every((branch) => listOf(branch, "required").includes(name)),
  )
  return { ...type, ...choices, ...mergeProperties(solid, some), ...(required.length > 0 && { required }) }
}
