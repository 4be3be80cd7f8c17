/** Which settings of a request get a warning. What a protocol does not list has one, so a vendor's new field does too. */
import * as Predicate from "effect/Predicate"

/**
 * The fields that need no warning, because they are read or change nothing in the answer. A list holds the values
 * for which that is so. A nested table is for an object, or for each object of an array.
 */
export interface Quiet {
  readonly [field: string]: true | ReadonlyArray<unknown> | Quiet
}

export const quiet = (...fields: ReadonlyArray<string>): Quiet => Object.fromEntries(fields.map((name) => [name, true]))

const isList = (rule: Quiet[string]): rule is ReadonlyArray<unknown> => Array.isArray(rule)

/** Clients send null, false or an empty list for what they do not ask for. */
const valuesOf = (value: unknown): Array<unknown> => [value].flat().filter((one) => one !== false && one !== null)

/** The paths of the other fields that the body sets, such as `text.verbosity`. */
export const unheeded = (json: unknown, table: Quiet): Array<string> =>
  Object.entries(Predicate.isObject(json) ? json : {}).flatMap(([name, value]) => {
    const rule = Object.hasOwn(table, name) ? table[name] : undefined
    if (rule === true) return []
    const values = valuesOf(value)
    if (rule === undefined || isList(rule)) return values.some((one) => !rule?.includes(one)) ? name : []
    return values.flatMap((one) => unheeded(one, rule)).map((path) => `${name}.${path}`)
  })

/** The body without the tools of these types. Each has a warning as a whole, so its fields need none. */
export const withoutVendorTools = (json: unknown, types: ReadonlyArray<string>): Readonly<Record<string, unknown>> => {
  const body = Predicate.isObject(json) ? json : {}
  const dropped = new Set<unknown>(types)
  return {
    ...body,
    tools: [body["tools"]].flat().filter((tool) => Predicate.isObject(tool) && !dropped.has(tool["type"])),
  }
}
