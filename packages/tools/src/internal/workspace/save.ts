/** Putting a file on disk: one writer at a time, and whole or not at all. */
import { randomUUID } from "node:crypto"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import * as Semaphore from "effect/Semaphore"
import type { Folder, Place } from "./Folder.ts"

const PERMISSION_BITS = 0o7777

/** For the whole process, because two workspaces may share a file. An entry lasts only while it is in use. */
const locks = new Map<string, { readonly semaphore: Semaphore.Semaphore; users: number }>()

export const exclusively = <A, E>(real: string, effect: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  // Some file systems take these spellings for one name.
  const key = real.normalize().toLowerCase()
  return Effect.acquireUseRelease(
    Effect.sync(() => {
      const lock = locks.get(key) ?? { semaphore: Semaphore.makeUnsafe(1), users: 0 }
      lock.users++
      locks.set(key, lock)
      return lock
    }),
    (lock) => Semaphore.withPermit(lock.semaphore, effect),
    (lock) => Effect.sync(() => --lock.users === 0 && locks.delete(key)),
  )
}

/** Writes beside the file and renames, so that a reader or a crash sees the old content or the new. */
export const save = (
  { fs, path }: Folder,
  { real, info }: Place,
  data: Uint8Array,
): Effect.Effect<void, PlatformError> =>
  Effect.gen(function* () {
    // A rename needs no permission on the file itself, but a read-only file is meant to stay as it is.
    if (info) yield* fs.access(real, { writable: true })
    else yield* fs.makeDirectory(path.dirname(real), { recursive: true })

    const temporary = path.join(path.dirname(real), `.caretwire-${randomUUID()}.tmp`)
    yield* Effect.gen(function* () {
      yield* Effect.scoped(
        Effect.flatMap(fs.open(temporary, { flag: "wx", mode: info && 0o600 }), (file) =>
          data.length === 0 ? Effect.void : Effect.andThen(file.writeAll(data), file.sync),
        ),
      )
      if (info) {
        const owner = Option.all([info.uid, info.gid])
        // Only root may give a file away.
        if (Option.isSome(owner)) yield* Effect.ignore(fs.chown(temporary, ...owner.value))
        yield* fs.chmod(temporary, info.mode & PERMISSION_BITS)
      }
      yield* fs.rename(temporary, real)
    }).pipe(Effect.onError(() => Effect.ignore(fs.remove(temporary))))
  })
