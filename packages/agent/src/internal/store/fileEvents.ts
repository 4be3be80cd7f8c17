/**
 * Turns' events as private files, in a folder beside their conversation's log. A turn that has not ended also has an
 * empty file of the same name in `open/`, so that it is found without reading the others. That mark is made before the
 * turn's first event and removed after its last, so a crash can leave a mark too many but never one too few.
 */
import * as fs from "node:fs"
import { readdir, rm } from "node:fs/promises"
import { basename, dirname, join } from "node:path"
import { promisify } from "node:util"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import { AgentError } from "../../AgentError.ts"
import { LeaseQueue, unavailable } from "../../shared/StoreKit.ts"
import type * as TurnEventStore from "../../TurnEventStore.ts"
import { describe } from "../errors/own.ts"
import { digest } from "../text/digest.ts"
import { batchLines, damagedEvents, EventFile, eventLine, type Header, headerLine, parseLine } from "./eventFile.ts"
import { PASSING_ERRORS } from "./log.ts"

/** Ends the name of a conversation's folder of events. */
export const EVENTS_SUFFIX = ".turns"
const EXTENSION = ".jsonl"
const READ_BYTES = 64 * 1024
/** A writer that is frozen must not stop its readers too. */
const FLUSH_WAIT = "5 seconds"

const [read, fsync, fdatasync] = [promisify(fs.read), promisify(fs.fsync), promisify(fs.fdatasync)]

const codeOf = (error: unknown): string => (Predicate.hasProperty(error, "code") ? String(error.code) : "")

const asAgentError = (cause: unknown): AgentError =>
  cause instanceof AgentError ? cause : unavailable(describe(cause), cause, PASSING_ERRORS.test(codeOf(cause)))
const fromFileError = ({ cause }: PrivateFile.FileError): AgentError => asAgentError(cause)
const attempt = <A>(operation: () => Promise<A>): Effect.Effect<A, AgentError> =>
  Effect.mapError(PrivateFile.attempt(operation), fromFileError)
const attemptSync = <A>(operation: () => A): Effect.Effect<A, AgentError> =>
  Effect.try({ try: operation, catch: asAgentError })

const namesIn = (folder: string): Effect.Effect<ReadonlyArray<string>, AgentError> =>
  Effect.mapBoth(
    PrivateFile.ifPresent(() => readdir(folder)),
    { onSuccess: (names) => names ?? [], onFailure: fromFileError },
  )

const markOf = (path: string): string => join(dirname(path), "open", basename(path))

const orMissing = <A>(operation: () => A): A | undefined => {
  try {
    return operation()
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined
    throw error
  }
}

const openToRead = (path: string): number | undefined => orMissing(() => fs.openSync(path, "r"))

const look = <A>(path: string, use: (file: EventFile) => A): Effect.Effect<A | undefined, AgentError> =>
  attemptSync(() => {
    const fd = openToRead(path)
    if (fd === undefined) return undefined
    try {
      return use(new EventFile(path, fd))
    } finally {
      fs.closeSync(fd)
    }
  })

/** One damaged file must not keep the other turns from running or from being pruned. */
const orSkipped = <A>(effect: Effect.Effect<A, AgentError>): Effect.Effect<A | undefined, AgentError> =>
  Effect.catchIf(
    effect,
    ({ reason }) => reason._tag === "StoreDamaged",
    ({ message }) => Effect.as(Effect.logWarning(message), undefined),
  )

/** A new name is durable only once its folder is flushed, which Windows neither needs nor allows. */
const flushFolder = async (folder: string): Promise<void> => {
  if (process.platform === "win32") return
  const fd = fs.openSync(folder, "r")
  await fsync(fd).finally(() => fs.closeSync(fd))
}

/** Gives the folders that must be flushed for it. */
const makeFolders = (path: string): Array<string> =>
  fs.mkdirSync(dirname(markOf(path)), { recursive: true, mode: 0o700 }) === undefined ? [] : [dirname(dirname(path))]

interface Write {
  readonly header: () => string
  readonly confirm: () => void
  readonly newFolders: ReadonlyArray<string>
}

/** Whole lines are never taken back, even if the write fails after them, because a reader may have seen them. */
const write = async (
  path: string,
  batch: TurnEventStore.Batch,
  { header, confirm, newFolders }: Write,
): Promise<boolean> => {
  const fd = fs.openSync(path, "a+", 0o600)
  try {
    const file = new EventFile(path, fd)
    const last = file.last()
    if ((last?.sequence ?? 0) !== batch.after) return false
    const opens = last === undefined || last.state === "ended"
    if (opens) {
      makeFolders(path)
      fs.closeSync(fs.openSync(markOf(path), "w", 0o600))
    }
    const text = (last === undefined ? header() : "") + batchLines(batch)
    confirm()
    // By its path, because Windows cannot truncate through a handle that appends.
    if (file.size > (last?.end ?? 0)) fs.truncateSync(path, last?.end ?? 0)
    fs.writeFileSync(fd, text)
    await fdatasync(fd)
    if (opens) for (const folder of [dirname(markOf(path)), dirname(path), ...newFolders]) await flushFolder(folder)
    if (batch.state === "ended") orMissing(() => fs.unlinkSync(markOf(path)))
    return true
  } finally {
    fs.closeSync(fd)
  }
}

const rowsIn = (path: string, fd: number, after: number): Stream.Stream<TurnEventStore.Row, AgentError> => {
  const file = new EventFile(path, fd)
  const [from, to] = [file.offsetAfter(after), file.last()?.end ?? 0]
  if (from >= to) return Stream.empty
  const pieces = Stream.paginate(from, (position) =>
    attempt(async () => {
      const length = Math.min(READ_BYTES, to - position)
      const { buffer, bytesRead } = await read(fd, Buffer.allocUnsafe(length), 0, length, position)
      if (bytesRead === 0) throw damagedEvents(path, "the file was cut short")
      const next = position + bytesRead
      return [[buffer.subarray(0, bytesRead)], next < to ? Option.some(next) : Option.none()] as const
    }),
  )
  let expected: number | undefined
  const parse = (text: string): TurnEventStore.Row => {
    const { sequence, json } = parseLine(path, text)
    if (sequence !== (expected ?? sequence)) throw damagedEvents(path, `event ${expected} is missing`)
    expected = sequence + 1
    return { sequence, json }
  }
  return pieces.pipe(
    Stream.decodeText(),
    Stream.splitLines,
    Stream.mapArrayEffect(([first, ...rest]) => attemptSync(() => [parse(first), ...rest.map(parse)] as const)),
  )
}

interface Open extends Header {
  readonly isWaiting: boolean
}

const openIn = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<Array<Open>, AgentError> {
  const headers = yield* Effect.forEach(yield* namesIn(join(folder, "open")), (name) =>
    orSkipped(
      look(join(folder, name), (file) => {
        const state = file.last()?.state ?? "ended"
        return file.header && state !== "ended" ? { ...file.header, isWaiting: state === "waiting" } : undefined
      }),
    ),
  )
  return headers.filter(Predicate.isNotUndefined).sort((a, b) => a.order - b.order)
})

export interface FileEvents extends TurnEventStore.Service {
  /** Deletes a conversation's events, and says whether it had any. */
  readonly drop: (conversation: string) => Effect.Effect<boolean, AgentError>
}

/** `folderOf` gives a conversation's folder. It lies in `parent`, and its name ends in {@link EVENTS_SUFFIX}. */
export const makeFileEvents = (
  parent: Effect.Effect<string, AgentError>,
  folderOf: (conversation: string) => Effect.Effect<string, AgentError>,
): FileEvents => {
  const pathOf = ({ conversation, id }: TurnEventStore.Handle): Effect.Effect<string, AgentError> =>
    Effect.map(folderOf(conversation), (folder) => join(folder, digest(id).slice(0, 32) + EXTENSION))
  const folders = Effect.flatMap(parent, (path) =>
    Effect.map(namesIn(path), (names) =>
      names.filter((name) => name.endsWith(EVENTS_SUFFIX)).map((name) => join(path, name)),
    ),
  )
  const queue = new LeaseQueue()
  /** `change` must call `confirm` just before it writes. */
  const locked = <A>(
    path: string,
    change: (confirm: () => void) => Effect.Effect<A, AgentError>,
  ): Effect.Effect<A, AgentError> =>
    queue.take(digest(path), "wait", Effect.mapError(FileLock.holdBriefly(path), fromFileError)).pipe(
      Effect.flatMap((isHeld) =>
        change(() => {
          if (!isHeld()) throw unavailable(`the lock on ${path} was lost.`, undefined, true)
        }),
      ),
      Effect.scoped,
    )
  /**
   * Run after a look at the file. Lines are visible before their flush, and a power cut would give their numbers to other
   * events. Their writer holds the lock until they are safe.
   */
  const flushed = (path: string): Effect.Effect<unknown> =>
    Effect.suspend(() =>
      FileLock.isHeldBriefly(path)
        ? locked(path, () => Effect.void).pipe(Effect.timeoutOption(FLUSH_WAIT), Effect.ignore)
        : Effect.void,
    )
  /** In microseconds, so that turns that one process opens within a millisecond keep their order. */
  let order = 0

  const prune = (path: string, before: number): Effect.Effect<unknown, AgentError> => {
    const remains = look(path, (file) => {
      const last = file.last()
      if (file.header === undefined || last?.state !== "ended" || last.at >= before) return undefined
      const isPruned = file.offsetAfter(last.sequence - 1) === file.start
      return isPruned ? undefined : headerLine(file.header, file.header.order) + eventLine(last)
    })
    const replace = (confirm: () => void): Effect.Effect<void, AgentError> =>
      Effect.flatMap(remains, (text) =>
        attempt(async () => {
          if (text === undefined) return
          await PrivateFile.replace(path, text, async () => confirm())
          await rm(markOf(path), { force: true })
        }),
      )
    return orSkipped(Effect.flatMap(remains, (text) => (text === undefined ? Effect.void : locked(path, replace))))
  }

  return {
    append: (turn, batch) =>
      Effect.flatMap(pathOf(turn), (path) => {
        // Its conversation was deleted.
        if (batch.after > 0 && !fs.existsSync(path)) return Effect.succeed(false)
        const header = (): string => headerLine(turn, (order = Math.max(order + 1, batch.at * 1000)))
        return Effect.flatMap(
          attemptSync(() => (batch.after === 0 ? makeFolders(path) : [])),
          (newFolders) => locked(path, (confirm) => attempt(() => write(path, batch, { header, confirm, newFolders }))),
        )
      }),
    read: (turn, after) =>
      Stream.unwrap(
        Effect.gen(function* () {
          const path = yield* pathOf(turn)
          const fd = yield* Effect.acquireRelease(
            attemptSync(() => openToRead(path)),
            (fd) => Effect.sync(() => fd !== undefined && fs.closeSync(fd)),
          )
          if (fd === undefined) return Stream.empty
          const rows = yield* attemptSync(() => rowsIn(path, fd, after))
          return yield* Effect.as(flushed(path), rows)
        }),
      ),
    last: (turn) =>
      Effect.flatMap(pathOf(turn), (path) =>
        look(path, (file) => {
          const last = file.last()
          return last && { sequence: last.sequence, json: last.json }
        }).pipe(Effect.tap(flushed(path))),
      ),
    open: (conversation) =>
      Effect.map(Effect.flatMap(folderOf(conversation), openIn), (headers) => headers.map(({ id }) => id)),
    conversations: Effect.map(Effect.flatMap(folders, Effect.forEach(openIn)), (all) =>
      all.flatMap((open) =>
        open[0] === undefined || open.some((turn) => turn.isWaiting) ? [] : [open[0].conversation],
      ),
    ),
    prune: Effect.fnUntraced(function* (before) {
      for (const folder of yield* folders)
        for (const name of yield* namesIn(folder))
          if (name.endsWith(EXTENSION)) yield* prune(join(folder, name), before)
    }),
    drop: (conversation) =>
      Effect.flatMap(folderOf(conversation), (folder) =>
        attempt(async () => fs.existsSync(folder) && rm(folder, { recursive: true, force: true }).then(() => true)),
      ),
  }
}
