import { closeSync, constants, type Dirent, openSync, readdirSync, readSync } from "node:fs"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as PlatformError from "effect/PlatformError"
import * as Predicate from "effect/Predicate"
import { makePace } from "../pace.ts"
import { CHUNK_BYTES, type Reader } from "./BulkReader.ts"

/** In case the file has become a FIFO or a link since it was listed. */
const FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW

const readFailure = (cause: unknown): PlatformError.PlatformError => {
  const code = Predicate.hasProperty(cause, "code") ? cause.code : undefined
  const _tag = code === "ENOENT" ? "NotFound" : code === "EACCES" || code === "EPERM" ? "PermissionDenied" : "Unknown"
  return PlatformError.systemError({ _tag, module: "FileSystem", method: "read", cause })
}

/** A search opens nothing of the other kinds, so it need not tell them apart. */
const entryOf = (entry: Dirent): FileSystem.DirectoryEntry => ({
  name: entry.name,
  type: entry.isFile() ? "File" : entry.isDirectory() ? "Directory" : entry.isSymbolicLink() ? "SymbolicLink" : "FIFO",
})

/** How much of the buffer the file fills. One that cannot be read counts as filling it. */
const fill = (real: string, buffer: Buffer): number => {
  let fd: number | undefined
  try {
    fd = openSync(real, FLAGS)
    let size = 0
    for (let more; size < buffer.length && (more = readSync(fd, buffer, size, buffer.length - size, null)) > 0;)
      size += more
    return size
  } catch {
    return buffer.length
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}

const isDue = makePace()

/**
 * Reads with synchronous calls, between which the search yields. Handing each call to Node's thread pool costs several
 * times as much as the call itself.
 */
export const nodeReader: Reader = {
  isShared: true,
  open: (real) =>
    Effect.map(
      Effect.acquireRelease(Effect.try({ try: () => openSync(real, FLAGS), catch: readFailure }), (fd) =>
        Effect.sync(() => closeSync(fd)),
      ),
      (fd) => ({ read: (buffer) => Effect.try({ try: () => readSync(fd, buffer), catch: readFailure }) }),
    ),
  list: (real) =>
    Effect.try({ try: () => readdirSync(real, { withFileTypes: true }).map(entryOf), catch: readFailure }),
  sift: (files, test) =>
    Effect.gen(function* () {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES)
      const kept = []
      for (const file of files) {
        const size = fill(file.real, buffer)
        if (size === CHUNK_BYTES || test(buffer.subarray(0, size))) kept.push(file)
        if (isDue()) yield* Effect.yieldNow
      }
      return kept
    }),
}
