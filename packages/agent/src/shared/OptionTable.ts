/** Tables of options, and the one function that checks a caller's values against a table and fills in the rest. */
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { invalidInput } from "../internal/errors/own.ts"
import { unknownOption } from "./Nearest.ts"

/** What an option may be. `words` ends the sentence "It must be". */
export interface Kind<A> {
  readonly words: string
  readonly read: (value: unknown) => A | undefined
}

export const kind = <A>(schema: Schema.Codec<A, unknown>, words: string): Kind<A> => {
  const is = Schema.is(schema)
  return { words, read: (value) => (is(value) ? value : undefined) }
}

export const text: Kind<string> = kind(Schema.String, "text")
export const flag: Kind<boolean> = kind(Schema.Boolean, "true or false")
export const oneOf = <const A extends string>(...words: ReadonlyArray<A>): Kind<A> =>
  kind(Schema.Literals(words), `one of ${words.join(", ")}`)
export const whole = (least: number): Kind<number> =>
  kind(Schema.Int.check(Schema.isGreaterThanOrEqualTo(least)), `a whole number from ${least}`)
/** A count that `Infinity` switches off. */
export const bound = (least: number): Kind<number> => {
  const { words, read } = whole(least)
  return { words: `${words}, or Infinity`, read: (value) => (value === Infinity ? value : read(value)) }
}
/** In milliseconds. */
export const duration: Kind<number> = {
  words: 'a duration above zero, such as 5000 or "5 seconds"',
  // `fromInput` gives nothing for what is no duration.
  read: (value) => {
    const millis = Option.match(Duration.fromInput(value as Duration.Input), {
      onNone: () => 0,
      onSome: Duration.toMillis,
    })
    return millis > 0 ? millis : undefined
  },
}
/** For a function or a service, of which only the outline can be checked. */
export const shaped = <A>(is: (value: unknown) => boolean, words: string): Kind<A> =>
  kind(
    Schema.declare((value): value is A => is(value)),
    words,
  )
export const callback = <A>(): Kind<A> => shaped(Predicate.isFunction, "a function")

/**
 * How a given value combines with the default: it replaces it, or it merges with it field by field. A default that goes
 * with its model is replaced too, and is dropped when the defaults name one model and the caller another.
 */
export type Combination = "replaces" | "merges" | "goes with its model"

export interface Row<A = unknown> {
  readonly kind: Kind<A>
  readonly fallback: A
  readonly combines: Combination
  /** The options inside a value that is an object. */
  readonly fields?: Table | undefined
}

export type Table = Readonly<Record<string, Row>>
export type Values<T extends Table> = { readonly [Name in keyof T]: T[Name]["fallback"] }

export function row<A>(kind: Kind<A>): Row<A | undefined>
export function row<A>(kind: Kind<A>, fallback: NoInfer<A>): Row<A>
export function row<A>(kind: Kind<A>, fallback?: A): Row<A | undefined> {
  return { kind, fallback, combines: "replaces" }
}

/** An object of options, which merge one by one. */
export const group = <T extends Table>(fields: T): Row<Values<T>> => ({
  kind: shaped(Predicate.isObject, "an object"),
  fallback: fallbacksOf(fields),
  combines: "merges",
  fields,
})

/** The names are the table's, which `fromEntries` does not know. */
export const fallbacksOf = <T extends Table>(table: T): Values<T> =>
  Object.fromEntries(Object.entries(table).map(([name, { fallback }]) => [name, fallback])) as Values<T>

/**
 * Lays `given` over `defaults`, which have been resolved already. What is undefined or null leaves its default in place.
 * Throws an `AgentError` at an unknown name or a wrong value, and never quotes the value.
 */
export const resolve = <T extends Table, D extends Partial<Values<T>>>(
  table: T,
  defaults: D,
  given: unknown,
  path: string = "",
): D => {
  if (!Predicate.isObject(given)) throw invalidInput(`${path.slice(0, -1) || "The options"} must be an object.`)
  const problem = unknownOption(given, table, path)
  if (problem !== undefined) throw invalidInput(problem)
  const values: Record<string, unknown> = { ...defaults }
  const changesModel = Boolean(given["model"] && values["model"] && given["model"] !== values["model"])
  for (const name in table) {
    const [{ kind, fallback, combines, fields }, own] = [table[name] as Row, given[name]]
    if (own === undefined || own === null) {
      if (changesModel && combines === "goes with its model") values[name] = fallback
      continue
    }
    const value = kind.read(own)
    if (value === undefined) throw invalidInput(`${path}${name} must be ${kind.words}.`)
    const under = combines === "merges" && Predicate.isObject(values[name]) ? values[name] : {}
    values[name] = fields && Predicate.isObject(value) ? resolve(fields, under, value, `${path}${name}.`) : value
  }
  // Each value is a default, or has passed its row.
  return values as D
}
