/** Which files the user has trusted: one private file, with the digest of each trusted file's text under its path. */
import { createHash } from "node:crypto"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { AgentError } from "@caretwire/agent/AgentError"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

const VERSION = 1
const readVersion = Schema.decodeOption(Schema.fromJsonString(Schema.Struct({ version: Schema.Int })))
const readStore = Schema.decodeOption(
  Schema.fromJsonString(
    Schema.Struct({ version: Schema.Literal(VERSION), files: Schema.Record(Schema.String, Schema.String) }),
  ),
)

export const digestOf = (text: string): string => `sha256:${createHash("sha256").update(text).digest("hex")}`

const unavailable = (cause: PrivateFile.FileError): AgentError =>
  new AgentError({
    reason: { _tag: "StoreUnavailable" },
    message: `The list of trusted files cannot be used: ${cause.message}`,
    code: "unavailable",
    isRetryable: false,
    cause,
  })

const storePath = Effect.map(PrivateFile.userDirectory("data"), (folder) => join(folder, "trust.json"))

const read = Effect.fnUntraced(function* (path: string) {
  const text = yield* PrivateFile.ifPresent(() => readFile(path, "utf8"))
  const store = text === undefined ? { files: {} } : Option.getOrUndefined(readStore(text))
  if (store !== undefined) return new Map<string, string>(Object.entries(store.files))
  const isNewer = Option.exists(readVersion(text ?? ""), ({ version }) => version > VERSION)
  return yield* new AgentError({
    reason: { _tag: "StoreDamaged" },
    message: isNewer
      ? `${path} was written by a newer caretwire. Upgrade this one.`
      : `${path} is damaged. Delete it, and trust your projects again.`,
    code: "data_loss",
    isRetryable: false,
  })
})

/** The digests by path. */
export const trusted: Effect.Effect<ReadonlyMap<string, string>, AgentError> = Effect.catchTag(
  Effect.flatMap(storePath, read),
  "FileError",
  unavailable,
)

export const update = <A>(change: (digests: Map<string, string>) => A): Effect.Effect<A, AgentError> =>
  Effect.gen(function* () {
    const path = yield* storePath
    yield* FileLock.hold(path, "wait")
    const digests = yield* read(path)
    const result = change(digests)
    const store = { version: VERSION, files: Object.fromEntries(digests) }
    yield* PrivateFile.write(path, `${JSON.stringify(store, undefined, 2)}\n`)
    return result
  }).pipe(Effect.scoped, Effect.catchTag("FileError", unavailable))
