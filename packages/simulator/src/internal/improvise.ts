/** The answer to a Run that no reply fits. It calls only tools that the prompt names, since they may be real ones. */
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import type { RunLog } from "../RunLog.ts"
import type { Step } from "../Scenario.ts"
import type { TurnSoFar } from "./history.ts"
import { advertisedName } from "./tools.ts"

/** Fills a schema with the prompt's numbers and quoted texts, in their order. */
const sampler = (prompt: string): ((schema: unknown) => Schema.JsonObject) => {
  const numbers = [...prompt.matchAll(/-?\d{1,15}(\.\d+)?/g)].map(([number]) => Number(number))
  const texts = [...prompt.matchAll(/"([^"]*)"/g)].map(([, text = ""]) => text)
  const value = (schema: unknown): Schema.Json => {
    if (!Predicate.isObject(schema)) return null
    const [choice] = [schema["enum"]].flat()
    if (Predicate.isString(choice)) return choice
    if (Array.isArray(schema["anyOf"])) return value(schema["anyOf"][0])
    const [type] = [schema["type"]].flat()
    if (type === "number" || type === "integer") return numbers.shift() ?? 1
    if (type === "boolean") return true
    if (type === "array") return []
    return type === "object" ? object(schema) : (texts.shift() ?? "example")
  }
  const object = (schema: unknown): Schema.JsonObject => {
    const { properties, required } = Predicate.isObject(schema) ? schema : {}
    const fields = Object.entries(Predicate.isObject(properties) ? properties : {})
    const wanted = fields.filter(([name]) => !Array.isArray(required) || required.includes(name))
    return Object.fromEntries(wanted.map(([name, field]) => [name, value(field)]))
  }
  return object
}

/** A host's reminders name many of its tools, and ask for none. The one that forces a call does. */
const HOST_REMINDER = /<system[-_]reminder>(?!Your next reply must call)[^]*?(<\/system[-_]reminder>|$)/g

export const improvise = (log: RunLog, { prompt: whole, number: turn }: TurnSoFar): Array<Step> => {
  const prompt = whole.replace(HOST_REMINDER, "")
  const words = new Set(prompt.toLowerCase().split(/[^\w-]+/))
  const sample = sampler(prompt)
  // Only the prefix that clients put before a built-in name is seen through, lest "read" call a tool such as mark_read.
  const plainName = (name: string): string =>
    advertisedName(log, name.replace(/^app_/, "")) === name ? name.replace(/^app_/, "") : name
  const calls = log.tools
    .map((tool) => ({ ...tool, name: words.has(tool.name.toLowerCase()) ? tool.name : plainName(tool.name) }))
    .filter(({ name }) => words.has(name.toLowerCase()))
    .map(
      ({ name, parameters }, index) =>
        ({ type: "call", id: `call_${turn}_${index + 1}`, name, args: sample(parameters) }) as const,
    )
  const sentences =
    calls.length > 0
      ? calls.map(({ id, name }, index) => `${index > 0 ? " " : ""}${name} gave {{${id}}}.`)
      : ["This is the simulator, ", `in turn ${turn}. `, `You said: ${prompt}`]
  return [
    { type: "thinking", text: calls.length > 0 ? "The prompt names tools." : "No model is behind this answer." },
    ...calls,
    ...sentences.map((text) => ({ type: "text", text }) as const),
  ]
}
