/** The settings that a response repeats from its request, with every field that Open Responses requires of them. */
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"

type Fields = Readonly<Record<string, unknown>>

/** What Open Responses allows in each field, and what stands there otherwise. A wrong setting is only a warning. */
type Rules = Readonly<Record<string, readonly [allows: (value: unknown) => boolean, fallback: unknown]>>

const { isBoolean, isObject, isString } = Predicate
const { isFinite, isInteger } = Number

const among =
  (...values: ReadonlyArray<unknown>) =>
  (value: unknown): boolean =>
    values.includes(value)

const SETTINGS: Rules = {
  model: [isString, ""],
  instructions: [isString, null],
  previous_response_id: [isString, null],
  store: [isBoolean, true],
  parallel_tool_calls: [isBoolean, true],
  temperature: [isFinite, 1],
  top_p: [isFinite, 1],
  top_logprobs: [isInteger, 0],
  presence_penalty: [isFinite, 0],
  frequency_penalty: [isFinite, 0],
  max_output_tokens: [isInteger, null],
  max_tool_calls: [isInteger, null],
  metadata: [isObject, {}],
  safety_identifier: [isString, null],
  prompt_cache_key: [isString, null],
}
const FUNCTION: Rules = { description: [isString, null], parameters: [isObject, null], strict: [isBoolean, null] }
const JSON_SCHEMA: Rules = { name: [isString, ""], description: [isString, null], strict: [isBoolean, false] }
const TEXT: Rules = { verbosity: [among("low", "medium", "high"), undefined] }
const REASONING: Rules = {
  effort: [among("none", "low", "medium", "high", "xhigh"), null],
  summary: [among("concise", "detailed", "auto"), null],
}

/** These hold whatever was asked for. */
const FIXED = { background: false, truncation: "disabled", service_tier: "default" }

const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {})

const allowed = (rules: Rules, fields: Fields): Fields =>
  Record.map(rules, ([allows, fallback], name) => (allows(fields[name]) ? fields[name] : fallback))

const toTool = (tool: Fields): Fields => (tool["type"] === "function" ? { ...tool, ...allowed(FUNCTION, tool) } : tool)

/** Open Responses has null where the request had its schema. */
const toFormat = ({ type, ...fields }: Fields): Fields =>
  type === "json_schema"
    ? { type, ...allowed(JSON_SCHEMA, fields), schema: null }
    : { type: type === "json_object" ? type : "text" }

/** The `tool_choice` is not among them, because it depends on the tools that are served. */
export const echo = (body: Fields): Fields => {
  const text = fieldsOf(body["text"])
  return {
    ...allowed(SETTINGS, body),
    ...FIXED,
    tools: [body["tools"]].flat().filter(isObject).map(toTool),
    text: { format: toFormat(fieldsOf(text["format"])), ...allowed(TEXT, text) },
    reasoning: allowed(REASONING, fieldsOf(body["reasoning"])),
  }
}
