/** Files that only their owner can read: where they live, and how they are replaced. `FileLock` lets processes take turns. */
import { randomBytes } from "node:crypto"
import * as fs from "node:fs/promises"
import { homedir, userInfo } from "node:os"
import { basename, dirname, join } from "node:path"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as UserDirectories from "effect/persistence/UserDirectories"
import { codeOf, orMissing, patiently } from "../internal/systemErrors.ts"

/** A failed file operation. `code` is the system's, or `ELOCKED` for a lock that another holds. */
export class FileError extends Data.TaggedError("FileError")<{
  readonly message: string
  readonly code: string | undefined
  readonly cause: unknown
}> {}

const fileError = (cause: unknown): FileError =>
  new FileError({ message: cause instanceof Error ? cause.message : String(cause), code: codeOf(cause), cause })

/** Runs a file operation to its end, so that an interruption never leaves it running behind a released lock. */
export const attempt = <A>(operation: () => Promise<A>): Effect.Effect<A, FileError> =>
  Effect.uninterruptible(Effect.tryPromise({ try: () => operation(), catch: fileError }))

/** Gives undefined where the file or folder does not exist. */
export const ifPresent = <A>(operation: () => Promise<A>): Effect.Effect<A | undefined, FileError> =>
  attempt(() => orMissing(operation()))

/** The platform's usual folder of this kind for caretwire. Where the environment names no home, the system does. */
export const userDirectory = (kind: "config" | "data" | "cache"): Effect.Effect<string, FileError> => {
  const find = Effect.mapError(UserDirectories.make()[kind]("caretwire"), fileError)
  const findUnder = (home: string): Effect.Effect<string, FileError> =>
    Effect.provideService(
      find,
      ConfigProvider.ConfigProvider,
      ConfigProvider.fromUnknown({ HOME: home, USERPROFILE: home }),
    )
  return Effect.catch(find, () =>
    Effect.flatMap(Effect.try({ try: () => homedir() || userInfo().homedir, catch: fileError }), findUnder),
  )
}

const TEMPORARY = /^(.*)\.caretwire-[0-9a-f]{16}\.tmp$/s
const temporaryFor = (path: string): string => `${path}.caretwire-${randomBytes(8).toString("hex")}.tmp`

/** A symbolic link stays, and the file that it leads to is replaced. */
const targetOf = async (path: string): Promise<string> => (await orMissing(fs.realpath(path))) ?? path

/** A file's content. Pieces are written as they come. */
export type Content = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>

const fill = async (temporary: string, target: string, content: Content): Promise<void> => {
  const replaced = await orMissing(fs.stat(target))
  const file = await fs.open(temporary, "wx", 0o600)
  try {
    // Under sudo the file stays its user's. Nobody else may give a file away, or needs to.
    if (replaced !== undefined) await file.chown(replaced.uid, replaced.gid).catch(() => {})
    await fs.writeFile(file, content)
    await file.sync()
  } finally {
    await file.close()
  }
}

/**
 * Replaces the file whole or not at all, with mode 0600, and succeeds once that would survive a crash. `confirm` runs
 * at the last moment, and stops the write by throwing. Effect's `FileSystem` has no such operation, and
 * `write-file-atomic` and `atomically` install process handlers.
 */
export const replace = async (path: string, content: Content, confirm?: () => Promise<void>): Promise<void> => {
  await fs.mkdir(dirname(path), { recursive: true, mode: 0o700 })
  const target = await targetOf(path)
  const temporary = temporaryFor(target)
  try {
    await fill(temporary, target, content)
    await patiently(async () => {
      await confirm?.()
      await fs.rename(temporary, target)
    })
  } catch (error) {
    await fs.unlink(temporary).catch(() => {})
    throw error
  }
  // The rename is durable only once the folder is flushed, which Windows neither needs nor allows.
  if (process.platform === "win32") return
  const folder = await fs.open(dirname(target))
  await folder.sync().finally(() => folder.close())
}

/** {@link replace}, as an Effect. */
export const write = (path: string, content: Content): Effect.Effect<void, FileError> =>
  attempt(() => replace(path, content))

/** Deletes the temporary files of writes that were killed, which would keep secrets for good. Hold the lock first. */
export const sweep = async (path: string): Promise<void> => {
  const target = await targetOf(path)
  const leftovers = (await fs.readdir(dirname(target))).filter((file) => TEMPORARY.exec(file)?.[1] === basename(target))
  await Promise.allSettled(leftovers.map((file) => fs.unlink(join(dirname(target), file))))
}

/** Deletes the file with its temporary files, and says whether it was there. Hold the lock first. */
export const remove = (path: string): Effect.Effect<boolean, FileError> =>
  attempt(async () => {
    await orMissing(sweep(path))
    return (await orMissing(patiently(() => fs.unlink(path)).then(() => true))) ?? false
  })
