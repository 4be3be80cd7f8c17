/**
 * A conversation as a portable JSON document. It holds the transcript and the turns, without the checkpoint and blobs,
 * so it works under any account. This module opens no files: it gives and takes text.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Struct from "effect/Struct"
import type { AgentError } from "./AgentError.ts"
import type { Conversation } from "./Conversation.ts"
import { ConversationStore } from "./ConversationStore.ts"
import { invalidInput } from "./internal/errors/own.ts"
import { canResume } from "./internal/errors/turns.ts"
import { changed, endedAs, withoutMessages } from "./internal/history/Ledger.ts"
import { resultsOfWaiting } from "./internal/history/repair.ts"
import { readDocument, writeDocument } from "./internal/store/document.ts"
import type { TurnRecord } from "./TurnRecord.ts"

const waitingIn = (turns: ReadonlyArray<TurnRecord>): Array<string> =>
  turns.flatMap(({ waiting = [] }) => waiting.map(({ id }) => id))

/** A call that a turn's record holds stays open, so that the copy can run it. Any other is closed as never started. */
const toDocument = (name: string, conversation: Conversation): Stream.Stream<string, AgentError> => {
  const turns = [...conversation.turns.values()]
  const open = new Set(waitingIn(turns))
  const closed = resultsOfWaiting(conversation).filter(({ id }) => !open.has(id))
  return writeDocument(name, conversation.messages.concat(closed), turns)
}

/**
 * The stored conversation as a document, in chunks, so that it may be larger than a string can be.
 *
 * ```ts
 * import { ConversationFile } from "caretwire"
 * import { Effect, FileSystem, Stream } from "effect"
 *
 * export const backUp = Effect.gen(function* () {
 *   const fs = yield* FileSystem.FileSystem
 *   yield* ConversationFile.exportStream("trip").pipe(Stream.encodeText, Stream.run(fs.sink("trip.json")))
 * })
 * ```
 */
export const exportStream = (name: string): Stream.Stream<string, AgentError, ConversationStore> =>
  Stream.unwrap(
    Effect.map(
      ConversationStore.use((store) => store.read(name)),
      (conversation) =>
        conversation === undefined
          ? Stream.fail(invalidInput(`There is no conversation ${JSON.stringify(name)}.`))
          : toDocument(name, conversation),
    ),
  )

/** The stored conversation as a document in one string. Past about 512 MiB, that is an error: use {@link exportStream}. */
export const exportText = (name: string): Effect.Effect<string, AgentError, ConversationStore> =>
  Effect.flatMap(Stream.runCollect(exportStream(name)), (chunks) =>
    Effect.try({
      try: () => chunks.join(""),
      catch: (cause) => invalidInput("The conversation is too large for one string. Use exportStream.", cause),
    }),
  )

/**
 * A document may come from anyone. So it approves nothing, and its word is not taken for what a waiting call would do:
 * that call is put to the policy anew.
 */
const withoutAuthority = (record: TurnRecord): TurnRecord => {
  if (!canResume(record)) return record
  const waiting = record.waiting?.map((call) =>
    Struct.omit(call, call.answer?.decision._tag === "Decline" ? ["asked"] : ["asked", "answer"]),
  )
  const status = waiting && record.status === "suspended" ? "interrupted" : record.status
  return changed(record, { status, waiting, decided: undefined, mode: undefined })
}

/**
 * The records that an import writes. A stored turn that has ended never runs again, whatever an older document says. One
 * that has not ended loses its messages, so it is cancelled unless the document has it too.
 */
const turnsToImport = (
  { turns, messages }: Conversation,
  given: ReadonlyArray<TurnRecord>,
  messageCount: number,
): Array<TurnRecord> => {
  const hasEnded = (record: TurnRecord | undefined): boolean => record !== undefined && !canResume(record)
  return [
    ...Array.from(turns.values(), (record) =>
      withoutMessages(hasEnded(record) ? record : changed(record, endedAs("cancelled")), messages),
    ),
    ...given
      .filter((record) => hasEnded(record) || !hasEnded(turns.get(record.id)))
      .map(withoutAuthority)
      // Somebody may have deleted messages from the document by hand.
      .map((record) => (record.span && record.span.to > messageCount ? changed(record, { span: undefined }) : record)),
  ]
}

/** Settings of {@link importStream} and {@link importText}. */
export interface ImportOptions {
  /** Default: the name in the document. */
  readonly name?: string | undefined
  /** What to call the document in an error. */
  readonly file?: string | undefined
  /** Whether it may take the place of a stored conversation. Default: false. */
  readonly replace?: boolean | undefined
}

/**
 * Stores a document that comes as text or as UTF-8, and gives the name that it is stored under. The document may have a
 * BOM, CRLF, comments and trailing commas. Nothing is stored unless all of it is valid.
 *
 * ```ts
 * import { ConversationFile } from "caretwire"
 * import { Effect, FileSystem } from "effect"
 *
 * export const restore = Effect.gen(function* () {
 *   const fs = yield* FileSystem.FileSystem
 *   return yield* ConversationFile.importStream(fs.stream("trip.json"), { file: "trip.json", replace: true })
 * })
 * ```
 */
export const importStream = <E, R>(
  source: Stream.Stream<string | Uint8Array, E, R>,
  options: ImportOptions = {},
): Effect.Effect<string, AgentError | E, ConversationStore | R> =>
  Effect.gen(function* () {
    const { messages, turns: given = [], name: original } = yield* readDocument(source, options.file ?? "conversation")
    const name = options.name ?? original
    const lease = yield* ConversationStore.use((store) => store.lease(name, "fail"))
    const stored = lease.conversation
    if ((stored.messages.length > 0 || stored.turns.size > 0) && !options.replace)
      return yield* invalidInput(
        `There already is a conversation ${JSON.stringify(name)}. Choose another name, or replace it.`,
      )
    // No account has this wire state, so the next turn begins under a new id and without the old checkpoint.
    const wire = { conversationId: "", account: "", hasWorked: false, binding: "", waiting: waitingIn(given) }
    const at = yield* Clock.currentTimeMillis
    const turns = turnsToImport(stored, given, messages.length)
    yield* lease.append({ at, clearsMessages: true, clearsBlobs: true, messages, blobs: [], wire, turns })
    return name
  }).pipe(Effect.scoped)

/** {@link importStream}, for a document in one string. */
export const importText = (
  text: string,
  options: ImportOptions = {},
): Effect.Effect<string, AgentError, ConversationStore> => importStream(Stream.succeed(text), options)
