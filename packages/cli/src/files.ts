/** The files that a user names. `-` is standard input. */
import { createReadStream, type ReadStream } from "node:fs"
import { stat, writeFile } from "node:fs/promises"
import { extname } from "node:path"
import { AgentError } from "@caretwire/agent/AgentError"
import type { ImagePart } from "@caretwire/agent/Message"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as NodeStream from "@effect/platform-node/NodeStream"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { messageOf, misuse } from "./failures.ts"
import { warn } from "./output/print.ts"

const MIB = 1024 * 1024
/** An image or a prompt must fit in one frame. */
const MAX_INPUT_MIB = 32
export const MAX_DOCUMENT_MIB = 256

const open = (path: string): NodeJS.ReadStream | ReadStream =>
  path === "-" ? process.stdin : createReadStream(path, { highWaterMark: MIB / 4 })

const unreadable = (path: string, cause: unknown): AgentError =>
  misuse(`${path === "-" ? "Standard input" : path} cannot be read: ${messageOf(cause)}.`, cause)

/** A file of any size. */
export const readChunks = (path: string): Stream.Stream<Uint8Array, AgentError> =>
  NodeStream.fromReadable({ evaluate: () => open(path), onError: (cause) => unreadable(path, cause) })

/** A second reader would find it empty, or wait for ever. */
export const checkInputIsUnread: Effect.Effect<void, AgentError> = Effect.suspend(() =>
  process.stdin.readableEnded
    ? Effect.fail(misuse("Standard input is needed twice. Name a file in place of a -."))
    : Effect.void,
)

const readBytes = (path: string, limitMib: number): Effect.Effect<Buffer, AgentError> =>
  Effect.tryPromise({
    try: async (signal) => {
      const stream = open(path)
      signal.addEventListener("abort", () => stream.destroy())
      const chunks: Array<Buffer> = []
      let size = 0
      for await (const chunk of stream) {
        if ((size += chunk.length) > limitMib * MIB) throw new Error(`it is too large; the limit is ${limitMib} MiB`)
        chunks.push(chunk)
      }
      return Buffer.concat(chunks)
    },
    catch: (cause) => unreadable(path, cause),
  }).pipe((reading) => (path === "-" ? Effect.andThen(checkInputIsUnread, reading) : reading))

/** Without its BOM, if it has one. */
export const readText = (path: string, limitMib: number = MAX_INPUT_MIB): Effect.Effect<string, AgentError> =>
  Effect.flatMap(readBytes(path, limitMib), (bytes) =>
    Effect.try({
      try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
      catch: () => misuse(`${path === "-" ? "Standard input" : path} is not UTF-8 text. Save it again as UTF-8.`),
    }),
  )

const SILENCE_SECONDS = 3

/** Succeeds at the first byte, at the end, or at an error that the read will report. */
const inputBegins = Effect.callback<void>((resume) => {
  const stop = (): void => void process.stdin.off("readable", begin).off("end", begin).off("error", begin)
  const begin = (): void => (stop(), resume(Effect.void))
  process.stdin.on("readable", begin).on("end", begin).on("error", begin)
  return Effect.sync(stop)
})

/** What a pipe or a file on standard input holds. Many programs leave a pipe open that they never write to. */
export const readRedirectedInput: Effect.Effect<string, AgentError> = Effect.gen(function* () {
  // Not `fstatSync`: after one on a pipe, Node's loader stops resolving the links in `node_modules`.
  if (process.stdin.isTTY || process.stdin.readableEnded) return ""
  if ((yield* Effect.timeoutOption(inputBegins, `${SILENCE_SECONDS} seconds`))._tag === "Some")
    return process.stdin.readableEnded ? "" : yield* readText("-")
  process.stdin.destroy()
  yield* warn(
    `Standard input was silent for ${SILENCE_SECONDS} seconds, so it is not read. Add - to wait for it, or redirect it from /dev/null to skip this wait.`,
  )
  return ""
})

const mediaTypes = new Map([
  [".png", "image/png"],
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
])

export const readImage = (path: string): Effect.Effect<ImagePart, AgentError> => {
  const mediaType = mediaTypes.get(extname(path).toLowerCase())
  if (mediaType === undefined)
    return Effect.fail(misuse(`${path} is not named as an image: ${[...mediaTypes.keys()].join(", ")}.`))
  return Effect.flatMap(readBytes(path, MAX_INPUT_MIB), (data) =>
    data.length === 0 ? Effect.fail(misuse(`${path} is empty.`)) : Effect.succeed({ type: "image", mediaType, data }),
  )
}

/** Refuses a path whose file has something to lose. Ask before the work, so that a refusal costs none. */
export const checkIsFree = (path: string, isForced: boolean): Effect.Effect<void, AgentError> =>
  Effect.flatMap(
    // What cannot be looked at cannot be written either, and the write says why.
    Effect.orElseSucceed(
      PrivateFile.ifPresent(() => stat(path)),
      () => undefined,
    ),
    (found) =>
      !isForced && found?.isFile() && found.size > 0
        ? Effect.fail(misuse(`${path} exists already. Choose another file, or add --force to replace it.`))
        : Effect.void,
  )

/** Replaces a file whole, and keeps it private. A pipe or a device is written to, not replaced. */
export const writeText = (path: string, text: string | AsyncIterable<string>): Effect.Effect<void, AgentError> =>
  PrivateFile.ifPresent(() => stat(path)).pipe(
    Effect.flatMap((found) =>
      found === undefined || found.isFile()
        ? PrivateFile.write(path, text)
        : PrivateFile.attempt(() => writeFile(path, text)),
    ),
    Effect.mapError((error) =>
      error.cause instanceof AgentError ? error.cause : misuse(`${path} cannot be written: ${error.message}.`, error),
    ),
  )
