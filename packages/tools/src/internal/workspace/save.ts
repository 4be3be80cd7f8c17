/** Putting a file on disk: whole or not at all, and with its mode, owner, ACL, attributes and links. */
import { execFile } from "node:child_process"
import { randomBytes } from "node:crypto"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import type { Folder, Place } from "./Folder.ts"
import { overwrite, type PendingWrite, removeUnrecorded } from "./PendingWrite.ts"
import { type Found, stampOf } from "./seen.ts"
import { asBuffer } from "./text.ts"

const PERMISSION_BITS = 0o7777
const SET_ID_BITS = 0o6000

/** `overtaken` means that somebody else changed the file after it was found, and that nothing was written. */
export type Saved = "saved" | "overtaken"

/** An editor takes no lock, so this is asked at the last moment. The quickest check comes last. */
export const isAsFound = Effect.fnUntraced(function* ({ fs }: Folder, real: string, { info, data }: Found) {
  const now = data && (yield* Effect.option(fs.readFile(real)))
  if (data && now && !Option.exists(now, (bytes) => asBuffer(bytes).equals(data))) return false
  return stampOf(Option.getOrUndefined(yield* Effect.option(fs.lstat(real)))) === stampOf(info)
})

/** Node can neither see nor set an ACL or an extended attribute. GNU `cp` can, and any other refuses these options. */
const copyAttributes = (from: string, to: string): Effect.Effect<boolean> =>
  Effect.callback((resume) => {
    const options = ["--attributes-only", "--preserve=mode,ownership,xattr", "--", from, to]
    execFile("/bin/cp", options, { env: {} }, (error) => resume(Effect.succeed(error === null)))
  })

const accessOf = ({ mode, uid, gid }: FileSystem.File.Info): string =>
  [mode, Option.getOrNull(uid), Option.getOrNull(gid)].join()

/** Writes beside the file and renames. There is no result if that would not keep all that belongs to the file. */
const replace = Effect.fnUntraced(function* (
  folder: Folder,
  real: string,
  found: Found,
  data: Uint8Array,
  pending: PendingWrite,
): Effect.fn.Return<Saved | undefined, PlatformError | WorkspaceError> {
  const { fs, path } = folder
  const { info } = found
  const temporary = path.join(path.dirname(real), `.caretwire-${randomBytes(8).toString("hex")}.tmp`)
  yield* pending.willUse(temporary)
  return yield* Effect.gen(function* () {
    yield* Effect.scoped(
      Effect.flatMap(fs.open(temporary, { flag: "wx", mode: info && 0o600 }), (file) =>
        data.length === 0 ? Effect.void : Effect.andThen(file.writeAll(data), file.sync),
      ),
    )
    // Only root may give a file away, and `cp` passes over that in silence.
    if (info && !((yield* copyAttributes(real, temporary)) && accessOf(yield* fs.stat(temporary)) === accessOf(info)))
      return undefined
    if (!(yield* isAsFound(folder, real, found))) return "overtaken"
    yield* fs.rename(temporary, real)
    return "saved"
  }).pipe(
    // A file that is mounted is busy, and a folder may be closed to us though its file is not.
    Effect.catchIf(
      ({ reason }) => info !== undefined && (reason._tag === "Busy" || reason._tag === "PermissionDenied"),
      () => Effect.undefined,
    ),
    Effect.ensuring(Effect.ignore(fs.remove(temporary))),
  )
})

/** Both contents are on record first, so a write that fails or is killed half way can be taken back. */
const writeInPlace = Effect.fnUntraced(function* (
  folder: Folder,
  real: string,
  found: Found,
  data: Uint8Array,
  pending: PendingWrite,
): Effect.fn.Return<Saved, PlatformError | WorkspaceError> {
  const { fs } = folder
  yield* pending.willOverwrite(found.data ?? (yield* fs.readFile(real)), data)
  if (!(yield* isAsFound(folder, real, found))) return "overtaken"
  yield* overwrite(fs, real, data)
  // A write clears these bits, and only the owner can set them again.
  const mode = found.info?.mode ?? 0
  if (mode & SET_ID_BITS) yield* Effect.ignore(fs.chmod(real, mode & PERMISSION_BITS))
  return "saved"
})

export const save = Effect.fnUntraced(function* (
  folder: Folder,
  { real }: Place,
  found: Found,
  data: Uint8Array,
  pending: PendingWrite,
): Effect.fn.Return<Saved, PlatformError | WorkspaceError> {
  const { info } = found
  if (info === undefined) yield* folder.fs.makeDirectory(folder.path.dirname(real), { recursive: true })
  else yield* removeUnrecorded(folder, folder.path.dirname(real))
  const mayReplace = info === undefined || (process.platform === "linux" && Option.contains(info.nlink, 1n))
  const saved =
    (mayReplace ? yield* replace(folder, real, found, data, pending) : undefined) ??
    (yield* writeInPlace(folder, real, found, data, pending))
  yield* pending.done
  return saved
})
