/**
 * Writes, edits and deletions. Each is planned first, so that a preview shows just what would be done. It is then saved
 * whole or not at all, and with the file's mode, owner, ACL, attributes and links.
 */
import { execFile } from "node:child_process"
import { randomBytes } from "node:crypto"
import { reconcile, splice, type Splice } from "@caretwire/agent/shared/Merge"
import * as Seen from "@caretwire/agent/shared/Seen"
import type { Change, EditRequest, WorkspaceError, WriteResult } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import * as Result from "effect/Result"
import { unified } from "../diff.ts"
import { failure, fromPlatform, notAFile, notFound, notText } from "../errors.ts"
import { refuseTwin } from "../spelling.ts"
import { type Folder, locate, type Place } from "../Folder.ts"
import { exclusively, overwrite, type PendingWrite, removeUnrecorded } from "../PendingWrite.ts"
import { find, type Found, stampOf, viewOf, viewOfData } from "./read.ts"
import { asBuffer, BOM, countLines, decode, withCrlf, withoutBom } from "../text.ts"

const PERMISSION_BITS = 0o7777
const SET_ID_BITS = 0o6000
const WRITE_BITS = 0o222
/** How often a change is planned anew because somebody else saved the file first. */
const MAX_TRIES = 5
const MAX_REPLACEMENTS = 200

/** A file's text, `null` if there is no file, and `undefined` if it is binary, too large or a link. */
type Text = string | null | undefined

interface Plan {
  readonly place: Place
  readonly found: Found
  /** The new content, or `null` to remove the file. */
  readonly content: string | Uint8Array | null
  readonly diff: string
  /** What the model knows of the file afterwards. */
  readonly view: Seen.View | undefined
}

/** Deleting a link removes the link, but one that leads outside is refused like any other path that does. */
const placeOf = (folder: Folder, { _tag, path }: Change): Effect.Effect<Place, WorkspaceError> =>
  Effect.filterOrFail(
    _tag === "Delete" ? Effect.andThen(locate(folder, path), locate(folder, path, "keep")) : locate(folder, path),
    ({ verdict }) => verdict.access !== "readable",
    () => failure("OutsideFolder", `${path} is outside the workspace. It may be read, but not changed.`),
  )

const conflict = (path: string): WorkspaceError =>
  failure(
    "Conflict",
    `${path} changed after it was read, and this change conflicts with that. Read it again and repeat the edit.`,
  )

/** A rename or a removal needs no permission on the file, nor does root. But a read-only file is meant to stay as it is. */
const checkChangeable = Effect.fnUntraced(function* (
  { fs }: Folder,
  { real, info }: Place,
  path: string,
): Effect.fn.Return<void, WorkspaceError> {
  if (info === undefined || info.type === "SymbolicLink") return
  if (info.type !== "File") return yield* notAFile(path, info.type)
  if ((info.mode & WRITE_BITS) === 0) return yield* failure("PermissionDenied", `${path} is read-only.`)
  yield* Effect.mapError(fs.access(real, { writable: true }), fromPlatform(path))
})

/** Whether the line at this position ends in CRLF. A last line with no end is like the one before it. */
const isCrlfAt = (text: string, at: number): boolean => {
  const next = text.indexOf("\n", at)
  return text[(next === -1 ? text.lastIndexOf("\n") : next) - 1] === "\r"
}

/** The splice, or what is wrong with the old text. Models write LF whatever the file has, so CRLF is tried too. */
const spliceOf = (text: string, oldText: string, newText: string): Splice | string => {
  if (oldText === "") return "is empty"
  const forms = [...new Set([withCrlf(oldText), oldText])].filter((form) => text.includes(form))
  const [form] = forms
  if (form === undefined) return "is not in the file. Read the file again, and copy the text exactly"
  const start = text.indexOf(form)
  const end = start + form.length
  if (forms.some((one) => text.indexOf(one) < start || text.includes(one, end - one.length + 1)))
    return "occurs more than once. Include more of the lines around it"
  return { start, end, text: isCrlfAt(text, start) ? withCrlf(newText) : newText }
}

/** Applies the replacements, and leaves the byte order mark and the line ends as they are. */
const replace = (saved: string, { path, edits }: EditRequest): Result.Result<string, WorkspaceError> => {
  const refuse = (why: string): Result.Result<never, WorkspaceError> =>
    Result.fail(failure("InvalidRequest", `${path} was not changed: ${why}.`))
  if (edits.length === 0 || edits.length > MAX_REPLACEMENTS)
    return refuse(`an edit has from 1 to ${MAX_REPLACEMENTS} replacements`)
  const text = withoutBom(saved)
  const bom = text === saved ? "" : BOM
  const splices: Array<Splice> = []
  for (const [index, { oldText, newText }] of edits.entries()) {
    const found =
      bom && oldText.startsWith(bom)
        ? spliceOf(text, oldText.slice(1), withoutBom(newText))
        : spliceOf(text, oldText, newText)
    if (typeof found === "string") return refuse(`the old text of replacement ${index + 1} ${found}`)
    splices.push(found)
  }
  const result = splice(text, splices)
  return result === undefined ? refuse("two replacements overlap") : Result.succeed(bom + result)
}

const contentAfter = Effect.fnUntraced(function* (
  { limits }: Folder,
  change: Change,
  { info }: Place,
  current: Text,
): Effect.fn.Return<Plan["content"], WorkspaceError> {
  const { path } = change
  if (change._tag === "Write") {
    if (path.endsWith("/")) return yield* notAFile(path, "Directory")
    return reconcile(change, current) ?? (yield* conflict(path))
  }
  if (info === undefined) return yield* notFound(path)
  if (change._tag === "Delete") return null
  if (info.size > limits.readBytes)
    return yield* failure("TooLarge", `${path} is too large to edit: the limit is ${limits.readBytes} bytes.`)
  return typeof current === "string" ? yield* Effect.fromResult(replace(current, change)) : yield* notText(path)
})

const textOf = ({ limits }: Folder, content: Plan["content"]): Text => {
  if (content === null) return null
  if (content.length > limits.readBytes) return undefined
  return typeof content === "string" ? content : decode(content)
}

const unseenChange = (path: string, { info }: Place, lines: Seen.Range | "file"): WorkspaceError => {
  const where = lines === "file" ? "" : `, within lines ${Math.max(lines.start, 1)} to ${lines.end + 1}`
  return failure(
    "Conflict",
    `${path} was ${info ? "changed" : "deleted"} after you last read or wrote it${where}, and this would discard that change. Nothing was done. Read it again, and keep the change unless it is meant to go.`,
  )
}

/** Fails if the change would discard what the model has not seen. A read through a link shows only the link's target. */
const viewAfter = Effect.fnUntraced(function* (
  folder: Folder,
  change: Change,
  place: Place,
  found: Found,
  content: Plan["content"],
): Effect.fn.Return<Seen.View | undefined, WorkspaceError> {
  if (change.seen === undefined || place.info?.type === "SymbolicLink") return undefined
  if (place.info === undefined) yield* refuseTwin(folder, change)
  const known = change.seen.get(place.relative)
  const present = viewOf(found)
  const next = content instanceof Uint8Array ? viewOfData(content) : Seen.viewOf(content)
  // A replacement quotes all that it takes away.
  const lost = change._tag === "Edit" ? undefined : Seen.discarded(known, present, next)
  if (lost !== undefined) return yield* unseenChange(change.path, place, lost)
  const basis = change._tag === "Write" && typeof change.basis === "string" ? Seen.viewOf(change.basis) : undefined
  return Seen.afterWrite(known ?? basis, present, next)
})

const plan = Effect.fnUntraced(function* (
  folder: Folder,
  change: Change,
  unsaved?: Uint8Array,
): Effect.fn.Return<Plan, WorkspaceError> {
  const place = yield* placeOf(folder, change)
  yield* checkChangeable(folder, place, change.path)
  const found = yield* Effect.mapError(find(folder, place, unsaved), fromPlatform(change.path))
  const before = place.info === undefined ? null : found.data && decode(found.data)
  const content = yield* contentAfter(folder, change, place, before)
  const view = yield* viewAfter(folder, change, place, found, content)
  const after = textOf(folder, content)
  const verb = before === null ? "created" : after === null ? "deleted" : "replaced"
  const isText = before !== undefined && after !== undefined
  const diff =
    (isText ? unified(place.relative, before, after, folder.limits.outputChars) : undefined) ??
    `${JSON.stringify(place.relative)} is ${verb}. There is no diff for a link or for a binary or very large file.\n`
  return { place, found, content, diff, view }
})

export const preview = (folder: Folder, change: Change, unsaved?: Uint8Array): Effect.Effect<string, WorkspaceError> =>
  Effect.map(plan(folder, change, unsaved), ({ diff }) => diff)

/** `overtaken` means that somebody else changed the file after it was found, and that nothing was written. */
type Saved = "saved" | "overtaken"

/** An editor takes no lock, so this is asked at the last moment. The quickest check comes last. */
const isAsFound = Effect.fnUntraced(function* ({ fs }: Folder, real: string, { info, data }: Found) {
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

/** All that a `FileSystem` knows of. Only root may give a file away. */
const copyAccess = (
  { fs }: Folder,
  { mode, uid, gid }: FileSystem.File.Info,
  to: string,
): Effect.Effect<void, PlatformError> =>
  Effect.andThen(
    Option.match(Option.all([uid, gid]), {
      onNone: () => Effect.void,
      onSome: (owner) => Effect.ignore(fs.chown(to, ...owner)),
    }),
    fs.chmod(to, mode & PERMISSION_BITS),
  )

const accessOf = ({ mode, uid, gid }: FileSystem.File.Info): string =>
  [mode, Option.getOrNull(uid), Option.getOrNull(gid)].join()

/** Writes beside the file and renames. There is no result if that would not keep all that belongs to the file. */
const writeBeside = Effect.fnUntraced(function* (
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
    if (info && !folder.isOnDisk) yield* copyAccess(folder, info, temporary)
    // Only root may give a file away, and `cp` passes over that in silence.
    else if (
      info &&
      !((yield* copyAttributes(real, temporary)) && accessOf(yield* fs.stat(temporary)) === accessOf(info))
    )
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

/** Both contents are on record first, so a write that is killed half way can be taken back too. */
const writeInPlace = Effect.fnUntraced(function* (
  folder: Folder,
  real: string,
  found: Found,
  data: Uint8Array,
  pending: PendingWrite,
): Effect.fn.Return<Saved, PlatformError | WorkspaceError> {
  const { fs } = folder
  const before = found.data ?? (yield* fs.readFile(real))
  yield* pending.willOverwrite(before, data)
  if (!(yield* isAsFound(folder, real, found))) return "overtaken"
  yield* Effect.onError(overwrite(fs, real, data), () => Effect.ignore(overwrite(fs, real, before)))
  // A write clears these bits, and only the owner can set them again.
  const mode = found.info?.mode ?? 0
  if (mode & SET_ID_BITS) yield* Effect.ignore(fs.chmod(real, mode & PERMISSION_BITS))
  return "saved"
})

const save = Effect.fnUntraced(function* (
  folder: Folder,
  { real }: Place,
  found: Found,
  data: Uint8Array,
  pending: PendingWrite,
): Effect.fn.Return<Saved, PlatformError | WorkspaceError> {
  const { info } = found
  if (info === undefined) yield* folder.fs.makeDirectory(folder.path.dirname(real), { recursive: true })
  else yield* removeUnrecorded(folder, folder.path.dirname(real))
  const mayReplace =
    info === undefined || !folder.isOnDisk || (process.platform === "linux" && Option.contains(info.nlink, 1n))
  const saved =
    (mayReplace ? yield* writeBeside(folder, real, found, data, pending) : undefined) ??
    (yield* writeInPlace(folder, real, found, data, pending))
  yield* pending.done
  return saved
})

const carryOut = Effect.fnUntraced(function* (
  folder: Folder,
  { place, found, content, diff }: Plan,
  pending: PendingWrite,
): Effect.fn.Return<Saved, PlatformError | WorkspaceError> {
  if (diff === "") return "saved"
  if (content !== null)
    return yield* save(folder, place, found, typeof content === "string" ? Buffer.from(content) : content, pending)
  if (!(yield* isAsFound(folder, place.real, found))) return "overtaken"
  yield* folder.fs.remove(place.real)
  return "saved"
})

const resultOf = (change: Change, { place, content, diff }: Plan): WriteResult => {
  if (content === null) return { diff, totalLines: 0, bytes: Number(place.info?.size ?? 0) }
  const data = typeof content === "string" ? Buffer.from(content) : content
  const isAsGiven = typeof content !== "string" || (change._tag === "Write" && content === change.content)
  return { diff, totalLines: countLines(data), bytes: data.length, text: isAsGiven ? undefined : content }
}

/** A file past the limit of a read is known by its size and time, which it has only once it is written. */
const noteSeen = Effect.fnUntraced(function* (folder: Folder, { seen }: Change, { place, content, view }: Plan) {
  if (seen === undefined || view === undefined) return
  const isLarge = content !== null && Buffer.byteLength(content) > folder.limits.readBytes
  seen.set(place.relative, isLarge ? viewOf({ info: yield* folder.fs.lstat(place.real), data: undefined }) : view)
})

/** The plan is made under the file's lock, so that it starts from what the last writer left. */
export const apply = (folder: Folder, change: Change): Effect.Effect<WriteResult, WorkspaceError> => {
  const attempt = Effect.fnUntraced(function* (pending: PendingWrite): Effect.fn.Return<WriteResult, WorkspaceError> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const planned = yield* plan(folder, change)
      const saved = yield* carryOut(folder, planned, pending).pipe(
        Effect.catchTag("PlatformError", (error) => fromPlatform(change.path)(error)),
        Effect.uninterruptible,
      )
      if (saved === "overtaken") continue
      yield* Effect.ignore(noteSeen(folder, change, planned))
      return resultOf(change, planned)
    }
    return yield* conflict(change.path)
  })
  return Effect.flatMap(placeOf(folder, change), (place) => exclusively(folder, place, attempt))
}
