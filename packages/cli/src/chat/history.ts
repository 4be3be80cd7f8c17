/**
 * What the user has typed into chats, kept for the arrow keys. The file has one JSON value a line: its version, and then
 * each text with its conversation. Version 1 has only the texts, as strings.
 */
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import type { AgentError } from "@caretwire/agent/AgentError"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { misuse } from "../failures.ts"

const VERSION = 2
const KEPT = 500
const MAX_LENGTH = 16 * 1024

const Typed = Schema.Struct({ conversation: Schema.optional(Schema.String), text: Schema.String })
type Typed = typeof Typed.Type

const decodeHeader = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Struct({ version: Schema.Number })))
const decodeLine = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Union([Schema.String, Typed])))

const path = Effect.map(PrivateFile.userDirectory("data"), (folder) => join(folder, "chat-history.jsonl"))

const read = Effect.fnUntraced(function* (
  file: string,
): Effect.fn.Return<ReadonlyArray<Typed>, PrivateFile.FileError | AgentError> {
  const lines = ((yield* PrivateFile.ifPresent(() => readFile(file, "utf8"))) ?? "")
    .split("\n")
    .map((line) => line.trim())
  if (Option.exists(decodeHeader(lines[0]), ({ version }) => version > VERSION))
    return yield* misuse(`${file} is from a newer version of caretwire.`)
  return lines
    .flatMap((line) => Option.toArray(decodeLine(line)))
    .map((one) => (typeof one === "string" ? { text: one } : one))
})

/** Under a lock, so that another chat can neither lose a line nor bring a deleted one back. */
const change = Effect.fnUntraced(function* (file: string, edit: (typed: ReadonlyArray<Typed>) => ReadonlyArray<Typed>) {
  yield* FileLock.hold(file, "wait")
  const lines = [{ version: VERSION }, ...edit(yield* read(file)).slice(-KEPT)]
  yield* PrivateFile.write(file, lines.map((line) => `${JSON.stringify(line)}\n`).join(""))
}, Effect.scoped)

/** The latest lines, the oldest first. A failure costs only those. */
export const loadHistory: Effect.Effect<ReadonlyArray<string>> = Effect.flatMap(path, read).pipe(
  Effect.map((typed) => typed.slice(-KEPT).map(({ text }) => text)),
  Effect.orElseSucceed(() => []),
)

/** As in a shell, a line that begins with a space is not kept. A lock that is stuck must not hold up the chat. */
export const remember = (conversation: string, text: string): Effect.Effect<void> =>
  !/^\S/.test(text) || text.length > MAX_LENGTH
    ? Effect.void
    : Effect.flatMap(path, (file) => change(file, (typed) => [...typed, { conversation, text }])).pipe(
        Effect.timeout("1 second"),
        Effect.ignore,
      )

/** Removes a conversation's lines, and says whether it had any. Those of version 1 are known by its `prompts`. */
export const forget = (conversation: string, prompts: ReadonlyArray<string>): Effect.Effect<boolean, AgentError> =>
  Effect.gen(function* () {
    const said = new Set(prompts.map((prompt) => prompt.trim()))
    const isIts = (one: Typed): boolean =>
      one.conversation === undefined ? said.has(one.text.trim()) : one.conversation === conversation
    const file = yield* path
    const hasLines = (yield* read(file)).some(isIts)
    if (hasLines) yield* change(file, (typed) => typed.filter((one) => !isIts(one)))
    return hasLines
  }).pipe(
    Effect.mapError((error) =>
      misuse(`The conversation is gone, but its prompts may still be in the chat history. ${error.message}`, error),
    ),
  )
