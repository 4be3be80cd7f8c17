/** Files that only their owner can read: where they live, how they are replaced, and how processes take turns. */
import * as fs from "node:fs/promises"
import { basename, dirname, join } from "node:path"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as UserDirectories from "effect/persistence/UserDirectories"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"

/** A failed file operation. `code` is the system's, or `ELOCKED` for a lock that another holds. */
export class FileError extends Data.TaggedError("FileError")<{
  readonly message: string
  readonly code: string | undefined
  readonly cause: unknown
}> {}

const fileError = (cause: unknown): FileError =>
  new FileError({
    message: cause instanceof Error ? cause.message : String(cause),
    code: Predicate.hasProperty(cause, "code") ? String(cause.code) : undefined,
    cause,
  })

/** Runs a file operation to its end, so that an interruption never leaves it running behind a released lock. */
export const attempt = <A>(operation: () => Promise<A>): Effect.Effect<A, FileError> =>
  Effect.uninterruptible(Effect.tryPromise({ try: () => operation(), catch: fileError }))

/** Gives undefined where the file or folder does not exist. */
export const ifPresent = <A>(operation: () => Promise<A>): Effect.Effect<A | undefined, FileError> =>
  Effect.catch(attempt(operation), (error) => (error.code === "ENOENT" ? Effect.undefined : Effect.fail(error)))

/** The platform's usual folder of this kind for caretwire. */
export const userDirectory = (kind: "config" | "data" | "cache"): Effect.Effect<string, FileError> =>
  Effect.mapError(UserDirectories.make()[kind]("caretwire"), fileError)

const makeParent = (path: string): Promise<unknown> => fs.mkdir(dirname(path), { recursive: true, mode: 0o700 })

/** Replaces the file whole or not at all, with mode 0600, and succeeds once that would survive a crash. */
export const write = (path: string, data: string | Buffer): Effect.Effect<void, FileError> =>
  attempt(async () => {
    // Loaded late, because both libraries hook the process's exit when they are imported.
    const { default: writeFileAtomic } = await import("write-file-atomic")
    await makeParent(path)
    await writeFileAtomic(path, data, { mode: 0o600 })
    // The rename is durable only once the folder is flushed, which Windows neither needs nor allows.
    if (process.platform === "win32") return
    const folder = await fs.open(dirname(path))
    await folder.sync().finally(() => folder.close())
  })

/** Deletes the file, and says whether it was there. */
export const remove = (path: string): Effect.Effect<boolean, FileError> =>
  Effect.map(
    ifPresent(() => fs.unlink(path).then(() => true)),
    (wasThere) => wasThere ?? false,
  )

/** A held lock. */
export interface Lock {
  /** False once it is released, or another process has taken it over, as it may after this one was suspended. */
  readonly isHeld: () => boolean
}

/** A holder renews its lock every second. One that has not for this long is taken to be dead. */
const STALE_MS = 5000
const POLL = "25 millis"

/** Deletes the temporary files of a `write` that was killed, which would otherwise keep secrets for good. */
const sweep = async (path: string): Promise<void> => {
  const files = await fs.readdir(dirname(path))
  const leftovers = files.filter((file) => /^(.*)\.\d+$/.exec(file)?.[1] === basename(path))
  await Promise.allSettled(leftovers.map((file) => fs.unlink(join(dirname(path), file))))
}

const tryLock = (path: string): Effect.Effect<Lock & { readonly release: Effect.Effect<void> }, FileError> =>
  attempt(async () => {
    const { default: lockfile } = await import("proper-lockfile")
    await makeParent(path)
    let isHeld = true
    const options = { realpath: false, stale: STALE_MS, update: 1000, onCompromised: () => void (isHeld = false) }
    // The library lets two processes take over one stale lock together, so they do that behind a second lock.
    const unlock = await lockfile.lock(path, { ...options, stale: Infinity }).catch(async (error: unknown) => {
      if (fileError(error).code !== "ELOCKED" || (await lockfile.check(path, options))) throw error
      const leave = await lockfile.lock(`${path}.takeover`, options)
      const taken = await lockfile.lock(path, options).finally(() => leave().catch(() => {}))
      await sweep(path).catch(() => {})
      return taken
    })
    const release = attempt(() => {
      isHeld = false
      return unlock()
    })
    return { isHeld: () => isHeld, release: Effect.ignore(release) }
  })

/** Holds the lock on `path`, across processes, until the scope closes. */
export const lock = (path: string, whenBusy: "wait" | "fail"): Effect.Effect<Lock, FileError, Scope.Scope> =>
  Effect.catch(
    Effect.acquireRelease(tryLock(path), ({ release }) => release),
    (error) =>
      error.code === "ELOCKED" && whenBusy === "wait" ? Effect.delay(lock(path, whenBusy), POLL) : Effect.fail(error),
  )
