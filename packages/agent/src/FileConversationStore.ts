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
import * as Result from "effect/Result"
import * as Schedule from "effect/Schedule"
import type * as Scope from "effect/Scope"
import type { AgentError } from "./AgentError.ts"
import { ConversationStore, type Lease, type Summary, type UnfinishedTurn } from "./ConversationStore.ts"
import { EVENTS_SUFFIX, makeFileEvents } from "./internal/store/fileEvents.ts"
import { digest } from "./internal/text/digest.ts"
import { HEADER_BYTES, type Log, onFile, readHeader } from "./internal/store/log.ts"
import { nameIfAny, recentTurn } from "./internal/store/logTail.ts"
import { LogWriter } from "./internal/store/LogWriter.ts"
import { readLog } from "./internal/store/readLog.ts"
import { ConversationCache } from "./shared/ConversationCache.ts"
import type { EntrySum } from "./shared/EntrySum.ts"
import { busy, checkName, hasRunning, LeaseQueue, listTurns, takeOver, unavailable, unheld } from "./shared/StoreKit.ts"
import type { Unfinished } from "./TurnRecord.ts"

const EXTENSION = ".log"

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

const logsIn = (folder: string): Effect.Effect<Array<string>, AgentError> =>
  Effect.map(orUnavailable(PrivateFile.ifPresent(() => fs.readdir(folder, { withFileTypes: true }))), (files = []) =>
    files.filter((file) => file.name.endsWith(EXTENSION) && !file.isDirectory()).map(({ name }) => join(folder, name)),
  )

const list = Effect.fnUntraced(function* (folder: string) {
  const found = yield* Effect.forEach(
    yield* logsIn(folder),
    (path) =>
      Effect.flatMap(orUnavailable(PrivateFile.ifPresent(() => summarise(path))), (summaries = []) =>
        summaries === "damaged"
          ? Effect.as(Effect.logWarning(`${path} is damaged in line 1, so it is not listed.`), [])
          : Effect.succeed(summaries),
      ),
    { concurrency: 8 },
  )
  return found.flat().sort((a, b) => b.updatedAt - a.updatedAt)
})

const isTaken = (path: string): Effect.Effect<boolean, AgentError> => orUnavailable(FileLock.isTaken(path))

/**
 * The log, and its sum as a reader should see it. A holder saves before it lets go, so a running turn is abandoned only
 * if the log is still the same after the lock was seen to be free.
 */
const look = Effect.fnUntraced(function* (
  name: string,
  path: string,
  known: Log | undefined,
): Effect.fn.Return<{ readonly log?: Log; readonly seen?: EntrySum }, AgentError> {
  for (let log = yield* readLog(name, path, known); log !== undefined;) {
    if (!hasRunning(log.sum) || (yield* isTaken(path))) return { log, seen: log.sum }
    const { size, lastMark } = log.position
    log = yield* readLog(name, path, log)
    if (log?.position.size === size && log.position.lastMark === lastMark) return { log, seen: unheld(log.sum) }
  }
  return {}
})

/** It keeps nothing in the cache, so that thousands of waiting turns cost no memory. */
const unfinishedIn = Effect.fnUntraced(
  function* (path: string, statuses: ReadonlyArray<Unfinished>): Effect.fn.Return<Array<UnfinishedTurn>, AgentError> {
    const stored = statuses.includes("interrupted") ? [...statuses, "running" as const] : statuses
    const name = yield* orUnavailable(PrivateFile.ifPresent(async () => nameIfAny(path, stored)))
    if (name === undefined || fileName(name) !== basename(path)) return []
    return listTurns(name, (yield* look(name, path, undefined)).seen?.unfinished ?? [], statuses)
  },
  Effect.catchIf(
    (error) => error.reason._tag === "StoreDamaged",
    (error) => Effect.as(Effect.logWarning(error.message), []),
  ),
)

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
 * import { FileConversationStore, FileTokenStore, NodeAgent } from "caretwire"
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
  const { drop: dropEvents, ...events } = makeFileEvents(folder, (name) =>
    Effect.map(pathOf(name), (path) => path.slice(0, -EXTENSION.length) + EVENTS_SUFFIX),
  )

  const open = Effect.fnUntraced(function* (
    name: string,
    path: string,
    whenBusy: "wait" | "fail",
  ): Effect.fn.Return<Lease, AgentError, Scope.Scope> {
    const lock = yield* hold(name, path, whenBusy)
    const writer = new LogWriter(name, path, lock, yield* readLog(name, path, cache.get(path)))
    yield* Effect.addFinalizer(() => Effect.sync(() => cache.set(path, writer.log)))
    const append: Lease["append"] = (entry) => writer.save(entry)
    // The disk is asked again until it answers, or has been silent for so long that the lock is lost.
    const isHeld = Effect.orDie(
      Effect.retry(
        PrivateFile.attempt(() => lock.isHeld()),
        Schedule.spaced("100 millis"),
      ),
    )
    return { conversation: yield* takeOver(() => writer.sum, append), append, lost: lock.lost, isHeld }
  })

  const find = Effect.fnUntraced(function* (name: string, path: string) {
    const { log, seen } = yield* look(name, path, cache.get(path))
    cache.set(path, log)
    return seen
  })

  return Layer.succeed(ConversationStore, {
    lease: (name, whenBusy) =>
      Effect.flatMap(pathOf(name), (path) => queue.take(name, whenBusy, open(name, path, whenBusy))),
    read: Effect.fnUntraced(function* (name: string) {
      return (yield* find(name, yield* pathOf(name)))?.conversation()
    }),
    turn: Effect.fnUntraced(function* (name: string, id: string) {
      const path = yield* pathOf(name)
      // Whatever is wrong with the file, reading all of it says so.
      const recent = cache.get(path) ? undefined : Result.getOrUndefined(Result.try(() => recentTurn(path, id)))
      if (recent !== undefined && (recent.status !== "running" || (yield* isTaken(path)))) return recent
      return (yield* find(name, path))?.turn(id)
    }),
    unfinished: Effect.fnUntraced(function* (statuses: ReadonlyArray<Unfinished>) {
      const logs = yield* logsIn(yield* folder)
      return (yield* Effect.forEach(logs, (path) => unfinishedIn(path, statuses))).flat()
    }),
    list: Effect.flatMap(folder, list),
    remove: Effect.fnUntraced(function* (name: string) {
      const path = yield* pathOf(name)
      yield* queue.take(name, "fail", hold(name, path, "fail"))
      cache.set(path, undefined)
      const hadEvents = yield* dropEvents(name)
      return (yield* orUnavailable(PrivateFile.remove(path))) || hadEvents
    }, Effect.scoped),
    events,
  })
}
