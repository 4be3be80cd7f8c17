import { closeSync, constants, openSync, readSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as PlatformError from "effect/PlatformError"
import type { Reader } from "./BulkReader.ts"

/** In case the file has become a FIFO or a link since it was listed. */
const FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW

const readFailure = (cause: unknown): PlatformError.PlatformError =>
  PlatformError.systemError({ _tag: "Unknown", module: "FileSystem", method: "read", cause })

/**
 * Reads with synchronous calls, between which the search yields. Handing each call to Node's thread pool costs several
 * times as much as the call itself.
 */
export const nodeReader: Reader = {
  concurrency: 1,
  open: (real) =>
    Effect.map(
      Effect.acquireRelease(Effect.try({ try: () => openSync(real, FLAGS), catch: readFailure }), (fd) =>
        Effect.sync(() => closeSync(fd)),
      ),
      (fd) => ({ read: (buffer) => Effect.try({ try: () => readSync(fd, buffer), catch: readFailure }) }),
    ),
}
