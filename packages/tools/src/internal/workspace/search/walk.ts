/**
 * Finds the files that a search looks at. `FileSystem.glob` will not do: it follows a link that a pattern names, and
 * needs every ignore file before it starts.
 */
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { judge, type Rules } from "../access.ts"
import { fromPlatform } from "../errors.ts"
import { bearsOnOthers, entering, entriesOf } from "../findRules.ts"
import { type Folder, type Place, withAllLinks } from "../Folder.ts"
import { makePace } from "../pace.ts"
import type { Gaps } from "./Gaps.ts"
import type { Selection } from "./globs.ts"
import { bearsOnIgnoring, type Ignored, ignoredAbove, ignoredIn, isIgnored } from "./ignored.ts"
import type { Pattern } from "./Pattern.ts"
import { askRipgrep } from "./ripgrep.ts"
import { isPromising } from "./scan.ts"

const BATCH_FILES = 256

/** A folder that was opened, with the rules for its entries. */
interface Parent {
  readonly real: string
  readonly ignored: Ignored
  readonly rules: Rules
}

interface Entry extends FileSystem.DirectoryEntry {
  readonly real: string
  /** Relative to the workspace. */
  readonly path: string
  readonly parent: Parent
  /** Whether the search's glob names it. */
  readonly isNamed: boolean
  /** If ripgrep has searched, the way to what it found below. */
  readonly trail: Trail | undefined
}

interface Trail extends Map<string, Trail> {}

const trailTo = (paths: ReadonlyArray<string>): Trail => {
  const top: Trail = new Map()
  for (const path of paths) {
    let at = top
    for (const name of path.split("/")) {
      const next: Trail = at.get(name) ?? new Map()
      at.set(name, next)
      at = next
    }
  }
  return top
}

/**
 * The regular files below a folder that may match the pattern, depth first and by name, as paths relative to the
 * workspace. It follows no link, and passes over `.git` and hidden and ignored paths.
 */
export const walk = Effect.fnUntraced(function* (
  folder: Folder,
  start: Place,
  selection: Selection,
  pattern: Pattern | undefined,
  gaps: Gaps,
): Effect.fn.Return<Stream.Stream<string, WorkspaceError>, WorkspaceError> {
  const { reader, path: paths } = folder
  const disk = { path: paths, fs: { ...folder.fs, readDirectoryEntries: reader.list } }
  const isDue = makePace()
  const stack: Array<Entry> = []

  const open = Effect.fnUntraced(function* (
    at: Pick<Entry, "real" | "path" | "trail">,
    outer: Omit<Parent, "real">,
    entries: ReadonlyArray<FileSystem.DirectoryEntry>,
  ) {
    const { real } = at
    const lists = entries.filter(({ name }) => bearsOnIgnoring(name)).map(({ name }) => name)
    const telling = entries.filter(bearsOnOthers)
    const ignored = lists.length > 0 ? yield* ignoredIn(folder, outer.ignored, real, lists) : outer.ignored
    const rules = telling.length > 0 ? yield* entering(folder, outer.rules, real, telling) : outer.rules
    const parent = { real, ignored, rules }
    const prefix = real.endsWith(paths.sep) ? real : real + paths.sep
    for (const { name, type } of entries.toReversed()) {
      if (name === ".git" || (type !== "File" && type !== "Directory") || at.trail?.has(name) === false) continue
      const path = at.path === "" ? name : `${at.path}/${name}`
      const choice = selection.of(path, type === "Directory")
      if (choice === "unwanted") continue
      const trail = at.trail?.get(name)
      stack.push({ name, type, real: prefix + name, path, parent, isNamed: choice === "named", trail })
    }
  })

  /** The rules at an entry, unless it is ignored or hidden. Few files match, so a file is asked about last of all. */
  const admit = Effect.fnUntraced(function* (entry: Entry) {
    const { real, parent } = entry
    const isFolder = entry.type === "Directory"
    if (isDue()) yield* Effect.yieldNow
    if (!entry.isNamed && isIgnored(folder, parent.ignored, real, isFolder)) return undefined
    const rules = yield* entering(folder, parent.rules, parent.real, [entry])
    return judge(rules, real, isFolder).access === "hidden" ? undefined : rules
  })

  const above = yield* ignoredAbove(folder, start)
  const [found, rules] = yield* Effect.all(
    [askRipgrep(folder, start, [...above.flags, ...selection.flags], pattern, gaps), withAllLinks(folder, start.rules)],
    { concurrency: 2 },
  )
  yield* open(
    { real: start.real, path: start.relative, trail: found && trailTo(found) },
    { ignored: above.ignored, rules },
    yield* Effect.mapError(entriesOf(disk, start.real), fromPlatform(start.relative || ".")),
  )

  const nextBatch = Effect.fnUntraced(function* () {
    const files: Array<Entry> = []
    for (let entry; files.length < BATCH_FILES && (entry = stack.pop()) !== undefined;) {
      if (entry.type === "File") {
        files.push(entry)
        continue
      }
      const { real, path, parent } = entry
      const inner = yield* admit(entry)
      if (inner === undefined) continue
      const entries = yield* Effect.orElseSucceed(
        Effect.tapError(entriesOf(disk, real), (error) => Effect.sync(() => gaps.unreadable(`${path}/`, error))),
        () => [],
      )
      yield* open(entry, { ignored: parent.ignored, rules: inner }, entries)
    }
    const likely = pattern && !found ? yield* reader.sift(files, (content) => isPromising(pattern, content)) : files
    const admitted: Array<string> = []
    for (const file of likely) if (yield* admit(file)) admitted.push(file.path)
    return [admitted, stack.length > 0 ? Option.some(undefined) : Option.none()] as const
  })
  return Stream.paginate(undefined, nextBatch)
})
