/**
 * Finds the files that a search looks at. `FileSystem.glob` will not do: it follows a link that a pattern names, and
 * needs every ignore file before it starts.
 */
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as IgnoreFile from "effect/IgnoreFile"
import * as Option from "effect/Option"
import * as PathFilter from "effect/PathFilter"
import type { PlatformError } from "effect/PlatformError"
import * as Stream from "effect/Stream"
import type { Folder, Place } from "./Folder.ts"
import { makePace } from "./pace.ts"

/** Each later one overrides those before it. */
const IGNORE_FILES = [".gitignore", ".ignore"]
const MAX_IGNORE_BYTES = 256 * 1024
const BATCH_FILES = 256

/** Sorted by name. */
export const entriesOf = (
  { fs, path }: Folder,
  real: string,
): Effect.Effect<Array<FileSystem.DirectoryEntry>, PlatformError> =>
  Effect.gen(function* () {
    const entries = (yield* fs.readDirectoryEntries(real)).toSorted((a, b) => (a.name < b.name ? -1 : 1))
    // Some network file systems do not say what an entry is.
    for (const [index, { name, type }] of entries.entries())
      if (type === "Unknown") entries[index] = { name, type: (yield* fs.lstat(path.join(real, name))).type }
    return entries
  })

const below = (parent: string, name: string): string => (parent === "" ? name : `${parent}/${name}`)

/** Adds the rules of a folder's ignore files. Git too passes over one that is a link or cannot be read. */
const withRulesOf = Effect.fnUntraced(function* (
  { fs, path, root }: Folder,
  scope: string,
  names: ReadonlyArray<string>,
  outer: PathFilter.PathFilter,
) {
  let rules = outer
  for (const name of names) {
    const file = path.join(root, scope, name)
    const text = yield* fs.lstat(file).pipe(
      Effect.flatMap(({ type, size }) =>
        type === "File" && size <= MAX_IGNORE_BYTES ? fs.readFileString(file) : Effect.succeed(""),
      ),
      Effect.orElseSucceed(() => ""),
    )
    rules = PathFilter.concat(rules, IgnoreFile.gitignore(text, { scope }))
  }
  return rules
})

/** The rules of the folders above the start. They do not apply if they ignore the start, since it was asked for. */
const rulesAbove = Effect.fnUntraced(function* (folder: Folder, start: string) {
  let rules = PathFilter.empty
  let scope = ""
  for (const name of start === "" ? [] : start.split("/")) {
    rules = yield* withRulesOf(folder, scope, IGNORE_FILES, rules)
    scope = below(scope, name)
    if (PathFilter.excludes(rules, scope, { directory: true })) rules = PathFilter.empty
  }
  return rules
})

interface Entry {
  readonly path: string
  readonly isFolder: boolean
  readonly rules: PathFilter.PathFilter
}

/**
 * The regular files below a folder, depth first and by name, as paths relative to the workspace. It follows no link,
 * and passes over `.git`, ignored paths and folders that cannot be read. `wants` gets a folder's path with a last `/`.
 */
export const walk = (folder: Folder, start: Place, wants: (path: string) => boolean): Stream.Stream<string> => {
  const isDue = makePace()

  const open = Effect.fnUntraced(function* (parent: string, outer: PathFilter.PathFilter, stack: Array<Entry>) {
    const entries = yield* Effect.orElseSucceed(entriesOf(folder, folder.path.join(folder.root, parent)), () => [])
    const ignoreFiles = IGNORE_FILES.filter((file) => entries.some(({ name }) => name === file))
    const rules = yield* withRulesOf(folder, parent, ignoreFiles, outer)
    for (const { name, type } of entries.toReversed())
      if (name !== ".git" && (type === "File" || type === "Directory"))
        stack.push({ path: below(parent, name), isFolder: type === "Directory", rules })
  })

  const nextBatch = Effect.fnUntraced(function* (stack: Array<Entry>) {
    const files: Array<string> = []
    for (let entry = stack.pop(); entry !== undefined; entry = stack.pop()) {
      if (isDue()) yield* Effect.yieldNow
      const { path, isFolder, rules } = entry
      if (!wants(isFolder ? `${path}/` : path) || PathFilter.excludes(rules, path, { directory: isFolder })) continue
      if (isFolder) yield* open(path, rules, stack)
      else if (files.push(path) === BATCH_FILES) return [files, Option.some(stack)] as const
    }
    return [files, Option.none()] as const
  })

  return Stream.unwrap(
    Effect.gen(function* () {
      const stack: Array<Entry> = []
      yield* open(start.relative, yield* rulesAbove(folder, start.relative), stack)
      return Stream.paginate(stack, nextBatch)
    }),
  )
}
