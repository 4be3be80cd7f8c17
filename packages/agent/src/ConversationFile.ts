/** A conversation as a portable JSON document. It holds the transcript alone, so it works under any account. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { AgentError } from "./AgentError.ts"
import { ConversationStore } from "./ConversationStore.ts"
import { invalidInput } from "./internal/errors.ts"
import { Message } from "./Message.ts"
import * as UserJson from "./shared/UserJson.ts"

const Document = Schema.toCodecJson(
  Schema.Struct({
    format: Schema.Literal("caretwire-conversation"),
    version: Schema.Literal(1),
    name: Schema.String,
    messages: Schema.Array(Message),
  }),
)

/** The stored conversation as a document. */
export const exportText = (name: string): Effect.Effect<string, AgentError, ConversationStore> =>
  Effect.gen(function* () {
    const conversation = yield* ConversationStore.use((store) => store.read(name))
    if (conversation === undefined) return yield* invalidInput(`There is no conversation ${JSON.stringify(name)}.`)
    const document = { format: "caretwire-conversation", version: 1, name, messages: conversation.messages } as const
    const json = yield* Effect.mapError(Schema.encodeEffect(Document)(document), (cause) =>
      invalidInput("The conversation holds a message that cannot be exported.", cause),
    )
    return `${JSON.stringify(json, undefined, 2)}\n`
  })

/** Settings of {@link importText}. */
export interface ImportOptions {
  /** Default: the name in the document. */
  readonly name?: string | undefined
  /** What to call the document in an error. */
  readonly file?: string | undefined
  /** Whether it may take the place of a stored conversation. Default: false. */
  readonly replace?: boolean | undefined
}

/** Stores a document, which may have a BOM, CRLF, comments and trailing commas, and gives the name it is under. */
export const importText = (
  text: string,
  options: ImportOptions = {},
): Effect.Effect<string, AgentError, ConversationStore> =>
  Effect.gen(function* () {
    const { messages, name: original } = yield* UserJson.decode(Document, options.file ?? "conversation", text)
    const name = options.name ?? original
    const lease = yield* ConversationStore.use((store) => store.lease(name, "fail"))
    if (lease.conversation.messages.length > 0 && !options.replace)
      return yield* invalidInput(
        `There already is a conversation ${JSON.stringify(name)}. Choose another name, or replace it.`,
      )
    // No account has this wire state, so the next turn begins under a new id and without the old checkpoint.
    const wire = { conversationId: "", account: "", hasWorked: false, binding: "" }
    const at = yield* Clock.currentTimeMillis
    yield* lease.append({ at, clearsMessages: true, clearsBlobs: true, messages, blobs: [], wire })
    return name
  }).pipe(Effect.scoped)
