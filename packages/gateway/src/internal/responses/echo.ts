/** The settings that a response repeats from its request, with every field that Open Responses requires of them. */
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"

type Fields = Readonly<Record<string, unknown>>

const DEFAULTS = {
  model: null,
  instructions: null,
  previous_response_id: null,
  store: true,
  parallel_tool_calls: true,
  temperature: 1,
  top_p: 1,
  top_logprobs: 0,
  presence_penalty: 0,
  frequency_penalty: 0,
  max_output_tokens: null,
  max_tool_calls: null,
  metadata: {},
  safety_identifier: null,
  prompt_cache_key: null,
}

/** These hold whatever was asked for. */
const FIXED = { background: false, truncation: "disabled", service_tier: "default" }

const EFFORTS: ReadonlyArray<unknown> = ["none", "low", "medium", "high", "xhigh"]

const fieldsOf = (value: unknown): Fields => (Predicate.isObject(value) ? value : {})

const toTool = (tool: Fields): Fields =>
  tool["type"] === "function" ? { description: null, parameters: null, strict: null, ...tool } : tool

const toChoice = (choice: unknown): unknown => {
  const fields = fieldsOf(choice)
  return fields["type"] === "allowed_tools" ? { ...fields, mode: fields["mode"] ?? "auto" } : (choice ?? "auto")
}

/** Open Responses has null where the request had its schema. */
const toFormat = ({ type, name, description, strict }: Fields): Fields =>
  type === "json_schema"
    ? { type, name: name ?? "", description: description ?? null, schema: null, strict: strict ?? false }
    : { type: type === "json_object" ? type : "text" }

export const echo = (body: Fields): Fields => {
  const { format, verbosity } = fieldsOf(body["text"])
  const { effort, summary = null } = fieldsOf(body["reasoning"])
  return {
    ...Record.map(DEFAULTS, (fallback, name) => body[name] ?? fallback),
    ...FIXED,
    tools: [body["tools"]].flat().filter(Predicate.isObject).map(toTool),
    tool_choice: toChoice(body["tool_choice"]),
    text: { format: toFormat(fieldsOf(format)), verbosity: verbosity ?? undefined },
    reasoning: { effort: EFFORTS.includes(effort) ? effort : null, summary },
  }
}
