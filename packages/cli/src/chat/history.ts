/** What the user has typed into chats, kept for the arrow keys: one JSON string a line. A failure costs only that. */
import { appendFile, mkdir, readFile } from "node:fs/promises"
import { join } from "node:path"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

const FILE = "chat-history.jsonl"
const KEPT = 500
const MAX_LENGTH = 16 * 1024

const decode = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.String))
const encode = (message: string): string => `${JSON.stringify(message)}\n`

/** The latest messages, the oldest first. */
export const loadHistory: Effect.Effect<ReadonlyArray<string>> = Effect.gen(function* () {
  const file = join(yield* PrivateFile.userDirectory("data"), FILE)
  const lines = (yield* PrivateFile.attempt(() => readFile(file, "utf8"))).split("\n")
  const messages = lines.slice(-KEPT - 1).flatMap((line) => Option.toArray(decode(line)))
  if (lines.length > 2 * KEPT) yield* PrivateFile.write(file, messages.map(encode).join(""))
  return messages
}).pipe(Effect.orElseSucceed(() => []))

/** As in a shell, a line that begins with a space is not kept. */
export const remember = (message: string): Effect.Effect<void> =>
  Effect.gen(function* () {
    if (!/^\S/.test(message) || message.length > MAX_LENGTH) return
    const folder = yield* PrivateFile.userDirectory("data")
    yield* PrivateFile.attempt(() => mkdir(folder, { recursive: true, mode: 0o700 }))
    yield* PrivateFile.attempt(() => appendFile(join(folder, FILE), encode(message), { mode: 0o600 }))
  }).pipe(Effect.ignore)
