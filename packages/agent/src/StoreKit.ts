/** What every `ConversationStore` has in common: the rule for names, the errors, and an entry's stored form. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { AgentError } from "./AgentError.ts"
import { Entry } from "./Conversation.ts"
import { invalidInput } from "./internal/errors.ts"

const MAX_NAME_LENGTH = 200

export const checkName = (name: string): Effect.Effect<void, AgentError> =>
  name.length >= 1 && name.length <= MAX_NAME_LENGTH && name.isWellFormed() && !name.includes("\0")
    ? Effect.void
    : Effect.fail(invalidInput(`A conversation's name must be text of 1 to ${MAX_NAME_LENGTH} characters.`))

export const busy = (name: string): AgentError =>
  new AgentError({
    reason: { _tag: "ConversationBusy" },
    message: `The conversation ${JSON.stringify(name)} is busy with another turn. Try again when that has ended.`,
    code: "aborted",
    isRetryable: true,
  })

export const damaged = (name: string, why: string): AgentError =>
  new AgentError({
    reason: { _tag: "StoreDamaged" },
    message: `The stored conversation ${JSON.stringify(name)} cannot be read: ${why}. It was left as it is. Restore it, or remove it with \`caretwire conversations delete\`.`,
    code: "data_loss",
    isRetryable: false,
  })

export const unavailable = (why: string, cause: unknown, isRetryable = false): AgentError =>
  new AgentError({
    reason: { _tag: "StoreUnavailable" },
    message: `The conversation store cannot be used: ${why}`,
    code: isRetryable ? "unavailable" : "failed_precondition",
    isRetryable,
    cause,
  })

const EntryText = Schema.fromJsonString(Schema.toCodecJson(Entry))

/** One line of JSON, with bytes in base64. This is version 1 of the stored form. */
export const encodeEntry = (entry: Entry): Effect.Effect<string, AgentError> =>
  Effect.mapError(Schema.encodeEffect(EntryText)(entry), (cause) =>
    invalidInput("The history holds a message that cannot be stored.", cause),
  )

export const decodeEntry = (text: string): Entry | undefined =>
  Option.getOrUndefined(Schema.decodeOption(EntryText)(text))
