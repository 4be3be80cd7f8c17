/** Conversations as private, append-only files, one for each, locked across processes. */
import { constants, existsSync } from "node:fs"
import * as fs from "node:fs/promises"
import { basename, join } from "node:path"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import type { AgentError } from "./AgentError.ts"
import { type Entry, fromEntries } from "./Conversation.ts"
import { ConversationStore, type Lease, type Summary } from "./ConversationStore.ts"
import { digest } from "./internal/digest.ts"
import { entryLine, headerLine, type Log, readHeader, readLog } from "./internal/store/log.ts"
import { busy, checkName, damaged, encodeEntry, leaseLost, LeaseQueue, unavailable } from "./shared/StoreKit.ts"

const EXTENSION = ".log"
/** More than the longest header. */
const HEADER_BYTES = 2048

const orUnavailable = Effect.mapError((error: PrivateFile.FileError) => unavailable(error.message, error.cause))

/** The digest tells names apart on any file system; the rest only helps a person to find the file. */
const fileName = (name: string): string =>
  `${name.replace(/[^a-zA-Z0-9]+/g, "_").slice(0, 40)}-${digest(name).slice(0, 24)}${EXTENSION}`

const onFile = <A>(path: string, flags: number, use: (file: fs.FileHandle) => Promise<A>): Promise<A> =>
  fs.open(path, flags).then((file) => use(file).finally(() => file.close()))

const load = Effect.fnUntraced(function* (name: string, path: string): Effect.fn.Return<Log | undefined, AgentError> {
  const bytes = yield* orUnavailable(PrivateFile.ifPresent(() => fs.readFile(path)))
  if (bytes === undefined) return undefined
  return yield* Effect.fromResult(Result.mapError(readLog(bytes), (why) => damaged(name, `${path} ${why}`)))
})

const hold = (
  name: string,
  path: string,
  whenBusy: "wait" | "fail",
): Effect.Effect<PrivateFile.Lock, AgentError, Scope.Scope> =>
  Effect.mapError(PrivateFile.lock(path, whenBusy), (error) =>
    error.code === "ELOCKED" ? busy(name) : unavailable(error.message, error.cause),
  )

/** Adds a line after the last whole one. A whole line of another's is never cut off, even if the lock has failed. */
const appendLine = (path: string, size: number, line: Buffer): Promise<void> =>
  onFile(path, constants.O_RDWR | constants.O_APPEND, async (file) => {
    const excess = (await file.stat()).size - size
    if (excess !== 0) {
      const tail = await file.read(Buffer.alloc(Math.max(0, excess)), { position: size })
      if (excess < 0 || tail.buffer.includes("\n")) throw new Error(`another process has changed ${path}.`)
      await file.truncate(size)
    }
    try {
      await file.appendFile(line)
      await file.datasync()
    } catch (error) {
      await file.truncate(size)
      throw error
    }
  })

const lease = Effect.fnUntraced(function* (
  name: string,
  path: string,
  whenBusy: "wait" | "fail",
): Effect.fn.Return<Lease, AgentError, Scope.Scope> {
  const lock = yield* hold(name, path, whenBusy)
  const log = yield* load(name, path)
  let size = log?.size
  let prefix = log?.separator ?? headerLine(name)
  const append = Effect.fnUntraced(function* (entry: Entry) {
    const bytes = Buffer.from(prefix + entryLine(yield* encodeEntry(entry)))
    const start = size
    // A process that wakes from suspension learns only a moment later that its lock was taken over.
    if (!lock.isHeld() || (start === undefined && existsSync(path))) return yield* leaseLost(name)
    yield* orUnavailable(
      start === undefined ? PrivateFile.write(path, bytes) : PrivateFile.attempt(() => appendLine(path, start, bytes)),
    )
    size = (start ?? 0) + bytes.length
    prefix = ""
  }, Effect.uninterruptible)
  return { conversation: fromEntries(log?.entries ?? []), append }
})

/** A file whose header is damaged has no name left to be listed by, and a copy cannot be opened by its name. */
const summarise = (path: string): Promise<Array<Summary> | "damaged"> =>
  onFile(path, constants.O_RDONLY, async (file) => {
    const header = readHeader((await file.read(Buffer.alloc(HEADER_BYTES))).buffer)
    if (header === undefined) return "damaged"
    if (fileName(header.name) !== basename(path)) return []
    return [{ name: header.name, updatedAt: Math.floor((await file.stat()).mtimeMs) }]
  })

const list = Effect.fnUntraced(function* (folder: string) {
  const files = (yield* PrivateFile.ifPresent(() => fs.readdir(folder, { withFileTypes: true }))) ?? []
  const found = yield* Effect.forEach(
    files.filter((file) => file.name.endsWith(EXTENSION) && !file.isDirectory()),
    (file) =>
      Effect.flatMap(
        PrivateFile.ifPresent(() => summarise(join(folder, file.name))),
        (summaries = []) =>
          summaries === "damaged"
            ? Effect.as(Effect.logWarning(`${join(folder, file.name)} is damaged in line 1, so it is not listed.`), [])
            : Effect.succeed(summaries),
      ),
    { concurrency: 8 },
  )
  return found.flat().sort((a, b) => b.updatedAt - a.updatedAt)
})

/** Settings of {@link layer}. */
export interface Options {
  /** Default: `conversations` in the user's usual folder for data. */
  readonly directory?: string | undefined
}

/** The store. It touches the disk only when it is used. */
export const layer = ({ directory }: Options = {}): Layer.Layer<ConversationStore> => {
  const folder =
    directory === undefined
      ? Effect.map(orUnavailable(PrivateFile.userDirectory("data")), (data) => join(data, "conversations"))
      : Effect.succeed(directory)
  const pathOf = (name: string): Effect.Effect<string, AgentError> =>
    Effect.map(Effect.andThen(checkName(name), folder), (parent) => join(parent, fileName(name)))
  const queue = new LeaseQueue()
  return Layer.succeed(ConversationStore, {
    lease: (name, whenBusy) =>
      Effect.flatMap(pathOf(name), (path) => queue.take(name, whenBusy, lease(name, path, whenBusy))),
    read: (name) =>
      Effect.map(
        Effect.flatMap(pathOf(name), (path) => load(name, path)),
        (log) => log && fromEntries(log.entries),
      ),
    list: Effect.flatMap(folder, (parent) => orUnavailable(list(parent))),
    remove: (name) =>
      Effect.flatMap(pathOf(name), (path) =>
        Effect.scoped(
          queue.take(name, "fail", Effect.andThen(hold(name, path, "fail"), orUnavailable(PrivateFile.remove(path)))),
        ),
      ),
  })
}
