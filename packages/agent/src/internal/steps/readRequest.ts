/** Checks a host's request, and settles its system prompt and its tools. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import { translating } from "../../shared/HostErrors.ts"
import type * as Turn from "../../Turn.ts"
import { checkHistory, withDefaults } from "../plan.ts"
import { invalidInput } from "../errors.ts"
import { askForJson, joinSystem, offeredTools } from "./instructions.ts"
import type { Request } from "./types.ts"

/** Each costs a comparison for each character of the answer. */
const MAX_STOP_SEQUENCES = 256

const decodeStepSettings = Schema.decodeUnknownEffect(
  Schema.Struct({
    stop: Schema.optional(Schema.Array(Schema.String).check(Schema.isMaxLength(MAX_STOP_SEQUENCES))),
    toolChoice: Schema.optional(
      Schema.Union([Schema.Literals(["auto", "none", "required"]), Schema.Struct({ name: Schema.String })]),
    ),
    parallelCalls: Schema.optional(Schema.Boolean),
  }),
)

export const readRequest = Effect.fnUntraced(function* (
  defaults: Turn.Settings,
  given: Request,
): Effect.fn.Return<Request, AgentError> {
  yield* checkHistory(given.messages)
  yield* Effect.mapError(decodeStepSettings(given), (error) =>
    invalidInput(`The request cannot be read: ${error.message}`),
  )
  return yield* translating(() => ({
    ...withDefaults(defaults, given),
    // A host's own prompt, or an adapter's, must not push out the one that its embedder has set.
    system: joinSystem([defaults.system, given.system, given.json && askForJson(given.json)]),
    tools: offeredTools(given),
  }))
})
