/** Where a path leads. `realPath` will not do: it fails for a new file and for a dangling link. */
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"

/** Linux has the same limit. */
const MAX_LINKS = 40

export interface Disk {
  readonly fs: FileSystem.FileSystem
  readonly path: Path.Path
}

export interface Route {
  /** Where the path ends, or how far it could be followed. It has no symbolic link in it. */
  readonly real: string
  /** The real paths of the links on the way. */
  readonly links: ReadonlyArray<string>
  readonly obstacle: PlatformError | "loop" | undefined
}

/** What is at a path, without following a link. Nothing can be below a file, which is `BadResource`. */
export const look = ({ fs }: Disk, real: string): Effect.Effect<FileSystem.File.Info | undefined, PlatformError> =>
  Effect.catchIf(
    fs.lstat(real),
    ({ reason }) => reason._tag === "NotFound" || reason._tag === "BadResource",
    () => Effect.undefined,
  )

/** Follows a path name by name, as the kernel would. A relative one starts at the real folder `from`. */
export const follow = (
  disk: Disk,
  from: string,
  given: string,
  lastLink: "follow" | "keep" = "follow",
): Effect.Effect<Route> =>
  Effect.suspend(() => {
    const { fs, path } = disk
    let real = from
    const links: Array<string> = []
    const ahead: Array<string> = []
    const enter = (route: string): void => {
      const start = path.parse(route).root
      if (start !== "") real = path.resolve(real, start)
      const names = route.slice(start.length).replaceAll(path.sep, "/").split("/")
      ahead.push(...names.filter((name) => name !== "" && name !== ".").reverse())
    }
    return Effect.gen(function* () {
      let missing: string | undefined
      enter(given)
      for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
        const next = path.join(real, name)
        // Nothing is below what is missing.
        const info: FileSystem.File.Info | undefined =
          real === missing && name !== ".." ? undefined : yield* look(disk, next)
        if (info === undefined) missing = next
        if (info?.type !== "SymbolicLink" || (lastLink === "keep" && ahead.length === 0)) real = next
        else if (links.push(next) <= MAX_LINKS) enter(yield* fs.readLink(next))
        else return "loop" as const
      }
      return undefined
    }).pipe(
      Effect.catch(Effect.succeed),
      Effect.map((obstacle) => ({ real, links, obstacle })),
    )
  })

/** The real path of what may not exist yet. One that cannot be followed stays as it is written. */
export const realPathOf = (disk: Disk, from: string, given: string): Effect.Effect<string> =>
  Effect.map(follow(disk, from, given), ({ real, obstacle }) =>
    obstacle === undefined ? real : disk.path.resolve(from, given),
  )

/** A folder and those above it, the nearest first. */
export const upFrom = (path: Path.Path, real: string): Array<string> => {
  const parent = path.dirname(real)
  return parent === real ? [real] : [real, ...upFrom(path, parent)]
}

/** The text of a regular file, or nothing if there is none that can be read. Opening a FIFO would block for ever. */
export const textIfAny = ({ fs }: Disk, file: string, maxBytes = 1024 ** 2): Effect.Effect<string | undefined> =>
  fs.stat(file).pipe(
    Effect.flatMap(({ type, size }) => (type === "File" && size <= maxBytes ? fs.readFile(file) : Effect.undefined)),
    Effect.match({ onSuccess: (bytes) => bytes && new TextDecoder().decode(bytes), onFailure: () => undefined }),
  )
