/** Asks for an answer that a Schema decodes, and has the model repair one that it does not. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import type { Finish } from "../../AgentEvent.ts"
import type { Message } from "../../Message.ts"
import { type Continued, spentBefore } from "../../shared/TurnOptions.ts"
import type * as Turn from "../../Turn.ts"
import type { ChangedFile } from "../../Workspace.ts"
import { amend, describe, invalidInput, ownError } from "../errors/own.ts"
import { NOTHING_SPENT } from "../machine/usage.ts"
import { jsonIn } from "../text/jsonAnswer.ts"

const DEFAULT_REPAIRS = 2

export interface Structure<S> {
  readonly schema: S
  readonly jsonSchema: Readonly<Record<string, unknown>> | undefined
  readonly repairs: number | undefined
}

const jsonSchemaOf = (schema: Schema.Top): object => {
  const { schema: root, definitions } = Schema.toJsonSchemaDocument(schema)
  return Object.keys(definitions).length === 0 ? root : { ...root, $defs: definitions }
}

type Progress = NonNullable<AgentError["partial"]>

/** The later counts began from the earlier ones. */
export const join = (earlier: Progress, later: Progress): Progress => ({
  text: earlier.text + later.text,
  messages: [...earlier.messages, ...later.messages],
  usage: later.usage,
  ...(later.changedFiles && { changedFiles: joinChanges(earlier.changedFiles ?? [], later.changedFiles) }),
})

/** What two turns changed, as if they were one. */
const joinChanges = (earlier: ReadonlyArray<ChangedFile>, later: ReadonlyArray<ChangedFile>): Array<ChangedFile> => {
  const changes = new Map(earlier.map(({ path, change }) => [path, change]))
  for (const { path, change } of later) {
    const wasThere = (changes.get(path) ?? change) !== "added"
    if (change !== "deleted") changes.set(path, wasThere ? "modified" : "added")
    else if (wasThere) changes.set(path, change)
    else changes.delete(path)
  }
  return Array.from(changes, ([path, change]) => ({ path, change })).sort((a, b) => (a.path < b.path ? -1 : 1))
}

export const generateWith = Effect.fnUntraced(function* <S extends Schema.Top, R>(
  run: (options: Turn.Options) => Effect.Effect<Finish, AgentError, R>,
  options: Turn.Options,
  { schema, jsonSchema, repairs = DEFAULT_REPAIRS }: Structure<S>,
): Effect.fn.Return<Finish & { readonly value: S["Type"] }, AgentError, R | S["DecodingServices"]> {
  if (!Number.isSafeInteger(repairs) || repairs < 0)
    return yield* invalidInput("repairs must be a whole number from 0.")
  const shown = yield* Effect.try({
    try: () => JSON.stringify(jsonSchema ?? jsonSchemaOf(schema)),
    catch: (cause) => invalidInput(`The schema has no JSON form. ${describe(cause)}`, cause),
  })
  const decode = Schema.decodeUnknownEffect(Schema.fromJsonString(Schema.toCodecJson(schema)), { errors: "all" })
  const demand = `Your final answer must be one JSON value and nothing else, valid under this JSON Schema:\n${shown}`
  let next: Continued = { ...options, prompt: [options.prompt, demand].filter(Boolean).join("\n\n") }
  let sum: Progress = { text: "", messages: [], usage: NOTHING_SPENT }
  let ended: Pick<Finish, "mode"> = {}
  for (let left = repairs; ; left--) {
    const before = sum
    const finish = yield* Effect.mapError(run(next), (error) =>
      before.messages.length === 0
        ? error
        : amend(error, { partial: error.partial ? join(before, error.partial) : before }),
    )
    const { answer, requestId } = finish
    sum = join(sum, finish)
    if (finish.mode) ended = { mode: finish.mode }
    const decoded = yield* Effect.result(decode(jsonIn(answer)))
    if (decoded._tag === "Success")
      return { type: "finish", ...sum, ...ended, answer, requestId, value: decoded.success }
    const problem = decoded.failure.message
    if (left === 0) {
      return yield* ownError(
        { _tag: "InvalidOutput", text: answer },
        `The model's answer does not match the schema, after ${repairs} requests to repair it. Simplify the schema, or allow more repairs. ${problem}`,
        { requestId, partial: sum },
      )
    }
    const history: ReadonlyArray<Message> | undefined =
      options.conversation === undefined ? [...(options.history ?? []), ...sum.messages] : undefined
    next = {
      ...options,
      ...ended,
      [spentBefore]: sum.usage,
      history,
      images: undefined,
      prompt: `That answer is not valid:\n${problem}\n\n${demand}`,
    }
  }
})
