/**
 * One writer of a file at a time, across processes, and the record of a write that is under way. Both are kept in the
 * user's data folder. If the writer is killed, the next one finds the record and clears up.
 * Where that folder is read only, the lock is among the temporary files, and no record is kept.
 */
import { hash } from "node:crypto"
import * as files from "node:fs/promises"
import { tmpdir } from "node:os"
import { join, sep } from "node:path"
import * as FileLock from "@caretwire/auth/shared/FileLock"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import * as RcMap from "effect/RcMap"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { failure } from "./errors.ts"
import type { Folder, Place } from "./Folder.ts"
import { asBuffer } from "./text.ts"

const LOCK_WAIT = "1 minute"
const NOT_WRITABLE = ["EROFS", "EACCES", "EPERM", "ENOENT", "ENOTDIR"]

/**
 * A record is this header on one line. For a write in place, the file's old content follows, which has `oldBytes`
 * bytes, and then the new.
 */
const Header = Schema.fromJsonString(
  Schema.Struct({
    version: Schema.Literal(1),
    file: Schema.String,
    temporary: Schema.optionalKey(Schema.String),
    oldBytes: Schema.optionalKey(Schema.Int),
  }),
)

/** What the holder of a file's lock says before it acts. */
export interface PendingWrite {
  readonly willUse: (temporary: string) => Effect.Effect<void, WorkspaceError>
  readonly willOverwrite: (before: Uint8Array, after: Uint8Array) => Effect.Effect<void, WorkspaceError>
  /** The file holds the new content, or was not touched. */
  readonly done: Effect.Effect<void>
}

const unavailable = ({ message, cause }: PrivateFile.FileError): WorkspaceError =>
  failure(
    "SystemFailure",
    `Nothing was changed, because caretwire cannot write to its data folder, which XDG_DATA_HOME can move: ${message}`,
    cause,
  )

const store = Effect.map(PrivateFile.userDirectory("data"), (data) => join(data, "writes"))

/** Others can make this name first. A record is acted on, so none is ever read from there. */
const spareStore = PrivateFile.attempt(async () => {
  const user = process.getuid?.()
  const folder = join(tmpdir(), `caretwire-locks-${user ?? "user"}`)
  await files.mkdir(folder, { recursive: true, mode: 0o700 })
  const stats = await files.lstat(folder)
  if (!stats.isDirectory() || (user ?? stats.uid) !== stats.uid) throw new Error(`${folder} is not yours.`)
  return folder
})

const NO_RECORD: PendingWrite = { willUse: () => Effect.void, willOverwrite: () => Effect.void, done: Effect.void }

/** It goes on with the same inode, so the file keeps all that belongs to it. */
export const overwrite = (
  fs: FileSystem.FileSystem,
  real: string,
  data: Uint8Array,
): Effect.Effect<void, PlatformError> =>
  Effect.scoped(
    Effect.gen(function* () {
      const file = yield* fs.open(real, { flag: "r+" })
      if (data.length > 0) yield* file.writeAll(data)
      yield* file.truncate(data.length)
      yield* file.sync
    }),
  )

/** Whether the file is the start of the new content, followed by the rest of the old. */
const isHalfWritten = (now: Buffer, before: Buffer, after: Buffer): boolean => {
  let written = 0
  while (written < after.length && now[written] === after[written]) written++
  return now.subarray(written).equals(before.subarray(written)) && now.length >= before.length
}

const headerOf = (record: Buffer): typeof Header.Type | undefined =>
  Option.getOrUndefined(Schema.decodeOption(Header)(record.toString("utf8", 0, record.indexOf("\n"))))

/** Takes back a write that did not end. Hold the lock first. */
const clearUp = Effect.fnUntraced(function* (fs: FileSystem.FileSystem, path: string) {
  const record = yield* PrivateFile.ifPresent(() => files.readFile(path))
  if (record === undefined) return
  const header = headerOf(record)
  if (header === undefined && record.includes("\n"))
    return yield* failure("SystemFailure", `${path} is of an unfinished write, and needs a newer caretwire.`)
  if (header?.temporary !== undefined) yield* fs.remove(header.temporary, { force: true })
  if (header?.oldBytes !== undefined && (yield* fs.exists(header.file))) {
    const contents = record.subarray(record.indexOf("\n") + 1)
    const [before, after] = [contents.subarray(0, header.oldBytes), contents.subarray(header.oldBytes)]
    const now = asBuffer(yield* fs.readFile(header.file))
    const isWhole = now.equals(before) || now.equals(after)
    if (!isWhole && isHalfWritten(now, before, after)) yield* overwrite(fs, header.file, before)
    else if (!isWhole) {
      const copy = `${path}.${hash("sha256", before).slice(0, 8)}.old`
      yield* PrivateFile.write(copy, before)
      yield* Effect.logWarning(`A write of ${header.file} was cut short, and it has changed since. It was: ${copy}`)
    }
  }
  yield* PrivateFile.attempt(() => files.unlink(path))
})

/** For the whole process, so that its own writers need not poll. An entry lasts only while it is in use. */
const queues = Effect.runSync(
  Scope.provide(RcMap.make({ lookup: (_key: string) => Semaphore.make(1) }), Scope.makeUnsafe()),
)

/** Hard links are one file. So are, on some file systems, these spellings of a name. */
const keyOf = ({ real, info }: Place): string => {
  const isLinked = info !== undefined && Option.exists(info.nlink, (count) => count > 1)
  const name = isLinked ? `${info.dev} ${Option.getOrNull(info.ino)}` : real.normalize().toLowerCase()
  return hash("sha256", name).slice(0, 32)
}

const pendingWrite = (path: string, file: string): PendingWrite => {
  const header = (fields: object): string => `${JSON.stringify({ version: 1, file, ...fields })}\n`
  return {
    willUse: (temporary) =>
      Effect.mapError(
        PrivateFile.attempt(() => files.writeFile(path, header({ temporary }), { mode: 0o600 })),
        unavailable,
      ),
    willOverwrite: (before, after) =>
      Effect.mapError(PrivateFile.write(path, [header({ oldBytes: before.length }), before, after]), unavailable),
    done: Effect.ignore(PrivateFile.attempt(() => files.unlink(path))),
  }
}

export const exclusively = <A>(
  { fs, isOnDisk }: Folder,
  place: Place,
  use: (pending: PendingWrite) => Effect.Effect<A, WorkspaceError>,
): Effect.Effect<A, WorkspaceError> => {
  const key = keyOf(place)
  const lockIn = Effect.fnUntraced(function* (folder: Effect.Effect<string, PrivateFile.FileError>) {
    const path = join(yield* folder, key)
    yield* Effect.timeoutOrElse(FileLock.hold(path, "wait"), {
      duration: LOCK_WAIT,
      orElse: () => failure("SystemFailure", `Another process is still changing ${place.relative}. Try again later.`),
    })
    return path
  })
  const locked = Effect.gen(function* () {
    if (!isOnDisk) return yield* use(NO_RECORD)
    const path = yield* Effect.catchTag(lockIn(store), "FileError", (error) =>
      NOT_WRITABLE.includes(error.code ?? "")
        ? Effect.catchTag(Effect.as(lockIn(spareStore), undefined), "FileError", () => unavailable(error))
        : unavailable(error),
    )
    if (path === undefined) return yield* use(NO_RECORD)
    yield* Effect.uninterruptible(clearUp(fs, path))
    return yield* Effect.onError(use(pendingWrite(path, place.real)), () => Effect.ignore(clearUp(fs, path)))
  }).pipe(
    Effect.scoped,
    Effect.catchTags({
      FileError: unavailable,
      PlatformError: (error) =>
        failure("SystemFailure", `An unfinished write of ${place.relative} cannot be taken back: ${error.message}`),
    }),
  )
  return Effect.scoped(Effect.flatMap(RcMap.get(queues, key), (queue) => Semaphore.withPermit(queue, locked)))
}

/** The temporary files that a killed undo leaves. It keeps no record of them. */
const UNRECORDED = /^\.caretwire-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.tmp$/

export const removeUnrecorded = ({ fs, path }: Folder, directory: string): Effect.Effect<void> =>
  Effect.flatMap(fs.readDirectory(directory), (names) =>
    Effect.forEach(
      names.filter((name) => UNRECORDED.test(name)),
      (name) => fs.remove(path.join(directory, name)),
    ),
  ).pipe(Effect.ignore)

/** Takes back the writes in this folder whose process was killed. What fails is tried again before the next write. */
export const clearUpKilledWrites = (folder: Folder): Effect.Effect<void> =>
  Effect.gen(function* () {
    const { fs, root, isOnDisk } = folder
    if (!isOnDisk) return
    yield* removeUnrecorded(folder, root)
    const records = yield* store
    const names = (yield* PrivateFile.ifPresent(() => files.readdir(records))) ?? []
    for (const name of names.filter((one) => /^[0-9a-f]{32}$/.test(one))) {
      const path = join(records, name)
      const record = yield* PrivateFile.ifPresent(() => files.readFile(path))
      const file = record && headerOf(record)?.file
      if (file?.startsWith(join(root, sep)))
        yield* Effect.ignore(Effect.scoped(Effect.andThen(FileLock.hold(path, "fail"), clearUp(fs, path))))
    }
  }).pipe(Effect.ignore, Effect.uninterruptible)
