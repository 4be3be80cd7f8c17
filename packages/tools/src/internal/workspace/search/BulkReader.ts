/** How a search reads its thousands of small files and folders. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type { PlatformError } from "effect/PlatformError"
import type * as Scope from "effect/Scope"

/** ripgrep reads as much at a time, so a NUL stops both at the same place. */
export const CHUNK_BYTES = 64 * 1024

export interface Reader {
  /** Whether another program sees the same files. */
  readonly isShared: boolean
  readonly open: (real: string) => Effect.Effect<Pick<FileSystem.File, "read">, PlatformError, Scope.Scope>
  readonly list: FileSystem.FileSystem["readDirectoryEntries"]
  /** Drops the files whose whole content fails the test. One that fills a chunk, or cannot be read, stays. */
  readonly sift: <File extends { readonly real: string }>(
    files: ReadonlyArray<File>,
    test: (content: Buffer) => boolean,
  ) => Effect.Effect<ReadonlyArray<File>>
}

/** By default a search reads through the `FileSystem`. `NodeWorkspace` has a quicker way. */
export const BulkReader = Context.Reference<Reader | undefined>("caretwire/tools/BulkReader", {
  defaultValue: () => undefined,
})

export const readerOn = (fs: FileSystem.FileSystem): Reader => {
  const stays = Effect.fnUntraced(
    function* (real: string, test: (content: Buffer) => boolean) {
      const file = yield* fs.open(real)
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES)
      let size = 0
      for (let more; size < CHUNK_BYTES && (more = yield* file.read(buffer.subarray(size))) > 0;) size += more
      return size === CHUNK_BYTES || test(buffer.subarray(0, size))
    },
    Effect.scoped,
    Effect.orElseSucceed(() => true),
  )
  return {
    isShared: false,
    open: (real) => fs.open(real),
    list: (real) => fs.readDirectoryEntries(real),
    sift: (files, test) =>
      Effect.map(
        Effect.forEach(files, ({ real }) => stays(real, test), { concurrency: 16 }),
        (verdicts) => files.filter((_, index) => verdicts[index]),
      ),
  }
}
