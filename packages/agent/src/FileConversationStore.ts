/**
 * Conversations as private files, one log for each, locked across processes. A save is added to the end of the log, and
 * a log that is mostly dead is written anew. The files are not encrypted.
 */
import * as fs from "node:fs/promises"
import { basename, join } from "node:path"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type { AgentError } from "./AgentError.ts"
import { ConversationStore, type Lease, type Summary } from "./ConversationStore.ts"
import { digest } from "./internal/text/digest.ts"
import { type Log, onFile, readHeader } from "./internal/store/log.ts"
import { LogWriter } from "./internal/store/LogWriter.ts"
import { readLog } from "./internal/store/readLog.ts"
import { ConversationCache } from "./shared/ConversationCache.ts"
import { EntrySum } from "./shared/EntrySum.ts"
import { busy, checkName, LeaseQueue, listTurns, takeOver, unavailable, unheld } from "./shared/StoreKit.ts"

const EXTENSION = ".log"
/** More than the longest header. */
const HEADER_BYTES = 2048

const orUnavailable = Effect.mapError((error: PrivateFile.FileError) => unavailable(error.message, error.cause))

/** The digest tells names apart on any file system; the rest only helps a person to find the file. */
const fileName = (name: string): string =>
  `${name.replace(/[^a-zA-Z0-9]+/g, "_").slice(0, 40)}-${digest(name).slice(0, 24)}${EXTENSION}`

const hold = (
  name: string,
  path: string,
  whenBusy: "wait" | "fail",
): Effect.Effect<FileLock.Lock, AgentError, Scope.Scope> =>
  Effect.mapError(FileLock.hold(path, whenBusy), (error) =>
    error.code === "ELOCKED" ? busy(name) : unavailable(error.message, error.cause),
  )

/** A file whose header is damaged has no name left to be listed by, and a copy cannot be opened by its name. */
const summarise = (path: string): Promise<Array<Summary> | "damaged"> =>
  onFile(path, "r", async (file) => {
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
  /** Roughly, how much of the recently used conversations stays decoded in memory. Default: 128 MiB. */
  readonly cacheBytes?: number | undefined
}

/**
 * The store. It touches the disk only when it is used.
 *
 * ```ts
 * import { FileConversationStore, NodeAgent } from "caretwire/agent"
 * import { FileTokenStore } from "caretwire/auth"
 * import { Layer } from "effect"
 *
 * const stores = Layer.merge(FileConversationStore.layer({ directory: "./chats" }), FileTokenStore.layer())
 * export const layer = NodeAgent.layer({ stores })
 * ```
 */
export const layer = ({ directory, cacheBytes }: Options = {}): Layer.Layer<ConversationStore> => {
  const folder =
    directory === undefined
      ? Effect.map(orUnavailable(PrivateFile.userDirectory("data")), (data) => join(data, "conversations"))
      : Effect.succeed(directory)
  const pathOf = (name: string): Effect.Effect<string, AgentError> =>
    Effect.map(Effect.andThen(checkName(name), folder), (parent) => join(parent, fileName(name)))
  const queue = new LeaseQueue()
  const cache = new ConversationCache<Log>(cacheBytes)

  const open = Effect.fnUntraced(function* (
    name: string,
    path: string,
    whenBusy: "wait" | "fail",
  ): Effect.fn.Return<Lease, AgentError, Scope.Scope> {
    const lock = yield* hold(name, path, whenBusy)
    const writer = new LogWriter(name, path, lock, yield* readLog(name, path, cache.get(path)))
    yield* Effect.addFinalizer(() => Effect.sync(() => cache.set(path, writer.log)))
    const append: Lease["append"] = (entry) => writer.save(entry)
    const conversation = yield* takeOver(() => writer.log?.sum ?? new EntrySum(), append)
    return { conversation, append, lost: Effect.never, isHeld: Effect.promise(() => lock.isHeld()) }
  })
  const find = Effect.fnUntraced(function* (name: string) {
    const path = yield* pathOf(name)
    const log = yield* readLog(name, path, cache.get(path))
    cache.set(path, log)
    return log && (queue.isBusy(name) ? log.sum : unheld(log.sum))
  })
  const summaries = Effect.flatMap(folder, (parent) => orUnavailable(list(parent)))

  return Layer.succeed(ConversationStore, {
    lease: (name, whenBusy) =>
      Effect.flatMap(pathOf(name), (path) => queue.take(name, whenBusy, open(name, path, whenBusy))),
    read: (name) => Effect.map(find(name), (sum) => sum?.conversation()),
    turn: (name, id) => Effect.map(find(name), (sum) => sum?.turn(id)),
    unfinished: (statuses) =>
      Effect.flatMap(summaries, (all) =>
        Effect.forEach(all, ({ name }) =>
          Effect.map(find(name), (sum) => listTurns(name, sum?.unfinished ?? [], statuses)),
        ),
      ).pipe(Effect.map((found) => found.flat())),
    list: summaries,
    remove: Effect.fnUntraced(function* (name: string) {
      const path = yield* pathOf(name)
      yield* queue.take(name, "fail", hold(name, path, "fail"))
      cache.set(path, undefined)
      return yield* orUnavailable(PrivateFile.remove(path))
    }, Effect.scoped),
  })
}
