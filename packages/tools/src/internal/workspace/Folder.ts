/** The workspace's folder, and the one place that decides whether a path is inside it. */
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import { BulkReader, type Reader } from "./BulkReader.ts"
import { failure, fromPlatform, notAFile, notFound } from "./errors.ts"
import type { ResolvedLimits } from "./limits.ts"

/** Linux has the same two limits. */
const MAX_LINKS = 40
const MAX_PATH_LENGTH = 4096

export interface Folder {
  /** Absolute, with no symbolic link in it. */
  readonly root: string
  readonly fs: FileSystem.FileSystem
  readonly path: Path.Path
  readonly reader: Reader
  readonly limits: ResolvedLimits
}

/** A place inside the folder. */
export interface Place {
  /** Absolute, with no symbolic link in it. Only this path is ever opened, never the one that was asked for. */
  readonly real: string
  /** Relative to the folder, with `/` between names. It is empty for the folder itself. */
  readonly relative: string
  /** What is there, if anything. */
  readonly info: FileSystem.File.Info | undefined
}

export const openFolder = Effect.fnUntraced(function* (given: string, limits: ResolvedLimits) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  // An unset variable in a script must not quietly mean the current folder.
  if (given === "") return yield* failure("InvalidRequest", "The workspace needs a folder, but its path is empty.")
  const failed = fromPlatform(`The workspace ${given}`)
  const root = yield* Effect.mapError(fs.realPath(given), failed)
  const { type } = yield* Effect.mapError(fs.stat(root), failed)
  if (type !== "Directory") return yield* failure("InvalidRequest", `The workspace ${given} is not a folder.`)
  const reader = (yield* BulkReader) ?? { open: (real: string) => fs.open(real), concurrency: 16 }
  return { root, fs, path, reader, limits } satisfies Folder
})

const relativeTo = ({ root, path }: Folder, real: string): string | undefined => {
  const relative = path.relative(root, real)
  const names = relative.split(path.sep)
  return names[0] === ".." || path.isAbsolute(relative) ? undefined : names.join("/")
}

/** What is at a path, without following a link. Nothing can be below a file, which is `BadResource`. */
const look = ({ fs }: Folder, real: string): Effect.Effect<FileSystem.File.Info | undefined, PlatformError> =>
  Effect.catchIf(
    fs.lstat(real),
    ({ reason }) => reason._tag === "NotFound" || reason._tag === "BadResource",
    () => Effect.undefined,
  )

/**
 * Follows a path name by name, as the kernel would, and fails if it ends outside the folder. `realPath` will not do:
 * it fails for a new file and for a dangling link, and a write through either must be judged too.
 */
export const locate = Effect.fnUntraced(function* (
  folder: Folder,
  given: string,
  lastLink: "follow" | "keep" = "follow",
): Effect.fn.Return<Place, WorkspaceError> {
  const { fs, path, root } = folder
  if (given.length > MAX_PATH_LENGTH || given.includes("\0"))
    return yield* failure("InvalidRequest", `A path has at most ${MAX_PATH_LENGTH} characters, and no NUL.`)
  // Taken as written, a write would make a folder named `~`, which is perilous to remove.
  if (/^~(\/|$)/.test(given))
    return yield* failure(
      "InvalidRequest",
      `${given} is not expanded. Use a path inside ${root}, or ./~ for that name.`,
    )

  let real = root
  const ahead: Array<string> = []
  const enter = (route: string): void => {
    const start = path.parse(route).root
    if (start !== "") real = path.resolve(real, start)
    const names = route.slice(start.length).replaceAll(path.sep, "/").split("/")
    ahead.push(...names.filter((name) => name !== "" && name !== ".").reverse())
  }
  const outside = (): WorkspaceError =>
    failure("OutsideFolder", `${given} is outside the workspace. Use a path inside ${root}.`)
  // Every failure outside reads the same, so that none tells what exists there.
  const orOutside = (error: WorkspaceError): WorkspaceError =>
    relativeTo(folder, real) === undefined ? outside() : error
  const failed = (error: PlatformError): WorkspaceError => orOutside(fromPlatform(given)(error))

  enter(given)
  for (let links = 0, name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    const next = path.join(real, name)
    const info = yield* Effect.mapError(look(folder, next), failed)
    if (info?.type !== "SymbolicLink" || (lastLink === "keep" && ahead.length === 0)) real = next
    else if (++links <= MAX_LINKS) enter(yield* Effect.mapError(fs.readLink(next), failed))
    else return yield* orOutside(failure("InvalidRequest", `${given} leads through too many symbolic links.`))
  }
  const relative = relativeTo(folder, real)
  if (relative === undefined) return yield* outside()
  return { real, relative, info: yield* Effect.mapError(look(folder, real), failed) }
})

/** A regular file. Opening any other kind could block for ever, as a FIFO does. */
export const locateFile = Effect.fnUntraced(function* (
  folder: Folder,
  given: string,
): Effect.fn.Return<Place & { readonly info: FileSystem.File.Info }, WorkspaceError> {
  const { info, ...place } = yield* locate(folder, given)
  if (info === undefined) return yield* notFound(given)
  if (info.type !== "File") return yield* notAFile(given, info.type)
  return { ...place, info }
})

export const locateFolder = Effect.fnUntraced(function* (
  folder: Folder,
  given: string,
): Effect.fn.Return<Place, WorkspaceError> {
  const place = yield* locate(folder, given)
  if (place.info === undefined) return yield* notFound(given)
  if (place.info.type !== "Directory") return yield* failure("InvalidRequest", `${given} is not a folder.`)
  return place
})
