/** Reads the JSON messages of a request's history. */
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"

type Fields = Readonly<Record<PropertyKey, unknown>>

export const roleOf = (entry: unknown): unknown => (Predicate.isObject(entry) ? entry["role"] : undefined)

/** Undefined where the content is not an array. */
export const contentOf = (entry: unknown): Array<Fields> | undefined =>
  Predicate.isObject(entry) && Array.isArray(entry["content"]) ? entry["content"].filter(Predicate.isObject) : undefined

export const partsOf = (entry: unknown, type: string): Array<Fields> =>
  (contentOf(entry) ?? []).filter((part) => part["type"] === type)

/** The text of a user entry that carries instructions, which clients wrap in `<rules>` tags. */
export const rulesIn = (entry: unknown): string | undefined =>
  roleOf(entry) === "user" ? /^\s*<rules>([^]*)<\/rules>\s*$/.exec(textOf(entry))?.[1]?.trim() : undefined

export const textOf = (entry: unknown): string =>
  partsOf(entry, "text")
    .map((part) => String(part["text"]))
    .join("")

/** What the model reads as a call's result. */
export interface Result {
  readonly text: string
  readonly isError: boolean
}

/** The turn that a Run plays, and how far it had come before that Run. */
export interface TurnSoFar {
  readonly prompt: string
  /** Counts from 1. */
  readonly number: number
  /** By call id. */
  readonly results: ReadonlyMap<string, Result>
  /** The calls, in order. */
  readonly calls: ReadonlyArray<{ readonly id: string; readonly args: unknown }>
  /** All the text of the model's. */
  readonly said: string
  /** The steering messages that the model has had. */
  readonly steering: ReadonlyArray<string>
}

/** A user entry that carries instructions, or only the images of the tool results before it, is not the user's. */
const isFromUser = (entry: unknown, before: unknown): boolean =>
  roleOf(entry) === "user" &&
  rulesIn(entry) === undefined &&
  !(roleOf(before) === "tool" && partsOf(entry, "image").length > 0)

const countPrompts = (history: ReadonlyArray<Schema.Json>): number =>
  history.filter((entry, index) => isFromUser(entry, history[index - 1])).length

export const newTurn = (history: ReadonlyArray<Schema.Json>, prompt: string): TurnSoFar => ({
  prompt,
  number: countPrompts(history) + 1,
  results: new Map(),
  calls: [],
  said: "",
  steering: [],
})

/** The turn in which a history ends. A user entry whose text is in `injected` steered that turn, and did not begin it. */
export const lastTurn = (history: ReadonlyArray<Schema.Json>, injected: ReadonlySet<string>): TurnSoFar => {
  const start = history.findLastIndex(
    (entry, index) => isFromUser(entry, history[index - 1]) && !injected.has(textOf(entry)),
  )
  const rest = history.slice(start + 1)
  const results = rest.flatMap((entry) => partsOf(entry, "tool-result"))
  return {
    prompt: textOf(history[start]),
    number: countPrompts(history.slice(0, start + 1)),
    results: new Map(
      results.map((part) => [
        String(part["toolCallId"]),
        { text: String(part["result"]), isError: part["isError"] === true },
      ]),
    ),
    calls: rest
      .flatMap((entry) => partsOf(entry, "tool-call"))
      .map((part) => ({ id: String(part["toolCallId"]), args: part["args"] })),
    said: rest.map((entry) => (roleOf(entry) === "assistant" ? textOf(entry) : "")).join(""),
    steering: rest.filter((entry) => roleOf(entry) === "user" && injected.has(textOf(entry))).map(textOf),
  }
}

/** Whether any string in the JSON holds the text. */
export const mentions = (json: unknown, text: string): boolean =>
  Predicate.isObjectOrArray(json)
    ? Object.values(json).some((value) => mentions(value, text))
    : Predicate.isString(json) && json.includes(text)

export const isSafeId = (id: string): boolean => /^[\w-]{1,64}$/.test(id)
