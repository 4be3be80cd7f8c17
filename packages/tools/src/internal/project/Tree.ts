/** One turn's view of the project's folders. Each is listed and judged once, and only if it is asked for. */
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Cache from "effect/Cache"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as IgnoreFile from "effect/IgnoreFile"
import * as PathFilter from "effect/PathFilter"
import type { PlatformError } from "effect/PlatformError"
import * as Stream from "effect/Stream"
import { judge, type Rules } from "../workspace/access.ts"
import { failure, fromPlatform, notText } from "../workspace/errors.ts"
import { entering, entriesOf } from "../workspace/findRules.ts"
import { type Folder, locateFile } from "../workspace/Folder.ts"
import { textIfAny } from "../workspace/links.ts"
import { encodingOf } from "../workspace/text.ts"

/** What the look for nested rules may cost in a large repository. */
const MAX_SURVEYED = { folders: 300, entries: 5_000 }

/** Every turn reads the rules, and must not wait for a look through the whole repository. */
const NO_TARGETS = Effect.succeed({ hidden: [], protected: [] })

export interface Listing {
  readonly entries: ReadonlyArray<FileSystem.DirectoryEntry>
  /** The judge's rules for the entries. */
  readonly rules: Rules
  readonly ignored: PathFilter.PathFilter
}

export interface Tree {
  readonly folder: Folder
  /** The top of the repository, or else the workspace's folder. */
  readonly top: string
  readonly rules: Rules
  /** The folder with all of the repository open, and these places too. It serves the project's own files, never the model. */
  readonly widened: (places?: ReadonlyArray<string>) => Folder
  /** All that a folder holds, unjudged, which costs far less than `list`. It only tells whether `list` is worth its cost. */
  readonly peek: (real: string) => Effect.Effect<Listing["entries"], PlatformError>
  /** A folder at or below `top`. There is none for one that is missing, hidden, unreadable or a link. */
  readonly list: (real: string) => Effect.Effect<Listing | undefined>
  /** A folder's entries that are neither hidden nor ignored. */
  readonly visible: (real: string, only?: "Directory") => Effect.Effect<Listing["entries"]>
}

/** With `/` between names, as globs and ignore files want it. */
export const pathFrom = ({ path }: Folder, base: string, real: string): string =>
  path.relative(base, real).replaceAll(path.sep, "/")

export const openTree = Effect.fnUntraced(function* (folder: Folder): Effect.fn.Return<Tree, WorkspaceError> {
  const { join, dirname, basename } = folder.path
  const base = yield* folder.rules
  const { top } = base
  const linesOf = (file: string, scope: string): Effect.Effect<PathFilter.PathFilter> =>
    Effect.map(textIfAny(folder, file), (text = "") => IgnoreFile.gitignore(text, { scope }))
  let excluded = PathFilter.empty
  for (const file of yield* folder.excludes) excluded = PathFilter.concat(excluded, yield* linesOf(file, ""))

  const peeked = new Map<string, Listing["entries"]>()
  const peek: Tree["peek"] = (real) =>
    Effect.suspend(() => {
      const known = peeked.get(real)
      return known
        ? Effect.succeed(known)
        : Effect.map(entriesOf(folder, real), (entries) => (peeked.set(real, entries), entries))
    })

  const lookup = Effect.fnUntraced(
    function* (real: string): Effect.fn.Return<Listing | undefined, PlatformError | WorkspaceError> {
      if (real !== top && dirname(real) === real) return undefined
      const outer = real === top ? { rules: base, ignored: excluded, entries: [] } : yield* list(dirname(real))
      if (outer === undefined || judge(outer.rules, real, true).access === "hidden") return undefined
      const name = basename(real)
      if (real !== top && !outer.entries.some((one) => one.name === name && one.type === "Directory")) return undefined
      const entries = yield* peek(real)
      const scope = pathFrom(folder, top, real)
      // An ignored folder that is asked for, as the workspace's own may be, starts afresh.
      let ignored =
        scope && PathFilter.excludes(outer.ignored, scope, { directory: true }) ? PathFilter.empty : outer.ignored
      if (entries.some((one) => one.name === ".gitignore" && one.type === "File"))
        ignored = PathFilter.concat(ignored, yield* linesOf(join(real, ".gitignore"), scope))
      return { entries, ignored, rules: yield* entering(folder, outer.rules, real, entries) }
    },
    Effect.orElseSucceed(() => undefined),
  )
  const listings = yield* Cache.make({ capacity: 10_000, lookup })
  const list: Tree["list"] = (real) => Cache.get(listings, real)

  const visible: Tree["visible"] = (real, only) =>
    Effect.map(list(real), (listing) => {
      const scope = pathFrom(folder, top, real)
      return (
        listing?.entries.slice(0, MAX_SURVEYED.entries).filter(({ name, type }) => {
          const directory = type === "Directory"
          if ((only && type !== only) || name === ".git" || name === "node_modules") return false
          if (PathFilter.excludes(listing.ignored, scope ? `${scope}/${name}` : name, { directory })) return false
          return judge(listing.rules, join(real, name), directory).access !== "hidden"
        }) ?? []
      )
    })
  const widened: Tree["widened"] = (places = []) => ({
    ...folder,
    rules: Effect.succeed({ ...base, readable: [top, ...places] }),
    linkTargets: NO_TARGETS,
  })
  return { folder, top, rules: base, widened, peek, list, visible }
})

/** The folders below the workspace's that hold one of these names, the upper ones first, as far as is cheap. */
export const upperFolders = Effect.fnUntraced(function* ({ folder, peek, visible }: Tree, names: ReadonlySet<string>) {
  const [folders, holders] = [[folder.root], new Array<string>()]
  let count = 0
  for (const [at, real] of folders.entries()) {
    if (at >= MAX_SURVEYED.folders || count >= MAX_SURVEYED.entries) break
    const entries = yield* Effect.orElseSucceed(peek(real), () => [])
    count += entries.length
    if (at > 0 && entries.some(({ name }) => names.has(name))) holders.push(real)
    if (folders.length >= MAX_SURVEYED.folders || !entries.some(({ type }) => type === "Directory")) continue
    for (const { name } of yield* visible(real, "Directory"))
      if (!name.startsWith(".")) folders.push(folder.path.join(real, name))
  }
  return holders
})

export interface Saved {
  readonly real: string
  /** Trimmed, with no byte order mark, and with LF at the ends of lines. */
  readonly text: string
  readonly isCut: boolean
}

/** The start of a file that the judge allows. */
export const readSaved = Effect.fnUntraced(function* (
  folder: Folder,
  file: string,
  bytesToRead: number,
): Effect.fn.Return<Saved, WorkspaceError> {
  const { real, info } = yield* locateFile(folder, file)
  const chunks = yield* Effect.mapError(Stream.runCollect(folder.fs.stream(real, { bytesToRead })), fromPlatform(file))
  const [bytes, isCut] = [Buffer.concat(chunks), info.size > bytesToRead]
  const text = yield* Effect.try({
    try: () => new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes, { stream: isCut }),
    catch: () => failure("NotText", `${file} is not UTF-8 text. Save it as UTF-8.`),
  })
  return text.includes("\0") ? yield* notText(file) : { real, text: text.replace(/\r\n?/g, "\n").trim(), isCut }
})
