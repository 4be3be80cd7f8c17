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

/** A user entry that only carries the images of the tool results before it is not a prompt. */
const isPrompt = (entry: unknown, before: unknown): boolean =>
  roleOf(entry) === "user" && !(roleOf(before) === "tool" && partsOf(entry, "image").length > 0)

/** The last prompt of a history, and the text of each result since then by its call id. */
export const lastTurn = (history: ReadonlyArray<Schema.Json>): { prompt: string; results: Map<string, string> } => {
  const start = history.findLastIndex((entry, index) => isPrompt(entry, history[index - 1]))
  const results = history.slice(start + 1).flatMap((entry) => partsOf(entry, "tool-result"))
  return {
    prompt: textOf(history[start]),
    results: new Map(results.map((part) => [String(part["toolCallId"]), String(part["result"])])),
  }
}

export const isSafeId = (id: string): boolean => /^[\w-]{1,64}$/.test(id)

/** A client must clean an unsafe id before it replays it, and may add to its end. */
export const resultFor = (results: ReadonlyMap<string, string>, id: string): string | undefined => {
  if (results.has(id) || isSafeId(id)) return results.get(id)
  const cleaned = id.replace(/[^\w-]/g, "_").slice(0, 40)
  return [...results].find(([replayed]) => replayed.startsWith(cleaned))?.[1]
}
