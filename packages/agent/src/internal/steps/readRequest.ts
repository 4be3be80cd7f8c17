/** Checks the options of `Steps` and of a host's request, and settles the request's system prompt and its tools. */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { Names } from "../../shared/Nearest.ts"
import * as Table from "../../shared/OptionTable.ts"
import * as TurnOptions from "../../shared/TurnOptions.ts"
import { invalidInput } from "../errors/own.ts"
import { askForJson, joinSystem, offeredTools } from "./instructions.ts"
import type { JsonFormat, Options, Request } from "./types.ts"

const { bound, duration, flag, kind, row, shaped, text } = Table

/** Each costs a comparison for each character of the answer. */
const MAX_STOP_SEQUENCES = 256

const Stop = Schema.Array(Schema.String).check(Schema.isMaxLength(MAX_STOP_SEQUENCES))
const Choice = Schema.Union([Schema.Literals(["auto", "none", "required"]), Schema.Struct({ name: Schema.String })])

export const LAYER = {
  defaults: row(shaped(Predicate.isObject, "an object")),
  parkTimeout: row(duration, 300_000),
  maxParked: row(bound(0), 256),
  maxParkedBytes: row(bound(0), 128 * 1024 * 1024),
  batchWindow: row(duration),
} satisfies Names<Options>

const REQUEST = {
  ...TurnOptions.settings,
  messages: row(TurnOptions.history),
  tools: row(shaped<NonNullable<Request["tools"]>>(Array.isArray, "an array")),
  chatId: row(text),
  stop: row(kind(Stop, `an array of at most ${MAX_STOP_SEQUENCES} texts`)),
  toolChoice: row(kind(Choice, '"auto", "none", "required" or { name }')),
  parallelCalls: row(flag),
  seed: row(kind(Schema.Union([Schema.Number, Schema.String]), "a number or text")),
  json: row(shaped<JsonFormat>(Predicate.isObject, "an object")),
  defaultEffort: TurnOptions.settings.effort,
  packHistory: row(flag),
} satisfies Names<Request>

export type ResolvedRequest = Table.Values<typeof REQUEST> & Pick<Request, "messages">

/** A request before it has said anything. Throws an `AgentError` at a bad default. */
export const requestDefaults = (defaults: unknown): Table.Values<typeof REQUEST> => {
  const inherited: Record<string, unknown> = TurnOptions.inherit("step", TurnOptions.resolveDefaults(defaults ?? {}))
  const settings = Object.keys(TurnOptions.settings).map((name) => [name, inherited[name]])
  return { ...Table.fallbacksOf(REQUEST), ...Object.fromEntries(settings) }
}

/** Throws an `AgentError` at a bad option. */
export const readRequest = (defaults: Table.Values<typeof REQUEST>, given: Request): ResolvedRequest => {
  const { messages, ...request } = Table.resolve(REQUEST, defaults, given)
  if (messages === undefined) throw invalidInput(`messages must be ${TurnOptions.history.words}.`)
  return {
    ...request,
    messages,
    // A host's own prompt, or an adapter's, must not push out the one that its embedder has set.
    system: joinSystem([defaults.system, given.system ?? undefined, request.json && askForJson(request.json)]),
    tools: offeredTools({ ...request, messages }),
  }
}
