/** Asks for an answer that a Schema decodes. The turn has the model repair one that it does not. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import type { Finish } from "../../AgentEvent.ts"
import { type Structured, withStructure } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import { describe, invalidInput, ownError } from "../errors/own.ts"
import { jsonIn } from "../text/jsonAnswer.ts"

const DEFAULT_REPAIRS = 2

export interface Wanted<S> {
  readonly schema: S
  readonly jsonSchema: Readonly<Record<string, unknown>> | undefined
  readonly repairs: number | undefined
}

const jsonSchemaOf = (schema: Schema.Top): object => {
  const { schema: root, definitions } = Schema.toJsonSchemaDocument(schema)
  return Object.keys(definitions).length === 0 ? root : { ...root, $defs: definitions }
}

export const invalidOutput = (finish: Finish, message: string): AgentError => {
  const { answer, requestId, text, messages, usage, changedFiles } = finish
  const partial = { text, messages, usage, ...(changedFiles && { changedFiles }) }
  return ownError({ _tag: "InvalidOutput", text: answer }, message, { requestId, partial })
}

export const generateWith = Effect.fnUntraced(function* <S extends Schema.Top, R>(
  run: (options: Structured) => Effect.Effect<Finish, AgentError, R>,
  options: Turn.Options,
  { schema, jsonSchema, repairs = DEFAULT_REPAIRS }: Wanted<S>,
): Effect.fn.Return<Finish & { readonly value: S["Type"] }, AgentError, R | S["DecodingServices"]> {
  if (!Number.isSafeInteger(repairs) || repairs < 0)
    return yield* invalidInput("repairs must be a whole number from 0.")
  const shown = yield* Effect.try({
    try: () => JSON.stringify(jsonSchema ?? jsonSchemaOf(schema)),
    catch: (cause) => invalidInput(`The schema has no JSON form. ${describe(cause)}`, cause),
  })
  const services = yield* Effect.context<S["DecodingServices"]>()
  const decode = Schema.decodeUnknownEffect(Schema.fromJsonString(Schema.toCodecJson(schema)), { errors: "all" })
  // Decoding may have effects, so the answer that the turn accepts is not decoded again.
  let last: { readonly answer: string; readonly result: Result.Result<S["Type"], Schema.SchemaError> } | undefined
  const read = Effect.fnUntraced(function* (answer: string) {
    if (last?.answer !== answer)
      last = { answer, result: yield* Effect.result(Effect.provideContext(decode(jsonIn(answer)), services)) }
    return last.result
  })
  const finish = yield* run({
    ...options,
    [withStructure]: {
      demand: `Your final answer must be one JSON value and nothing else, valid under this JSON Schema:\n${shown}`,
      repairs,
      check: (answer) =>
        Effect.map(read(answer), (result) => (Result.isFailure(result) ? result.failure.message : undefined)),
    },
  })
  const result = yield* read(finish.answer)
  if (Result.isSuccess(result)) return { ...finish, value: result.success }
  return yield* invalidOutput(
    finish,
    `The turn is finished, and its stored answer does not match this schema. Use a new id. ${result.failure.message}`,
  )
})
