/**
 * Finds the files that a search looks at. `FileSystem.glob` will not do: it follows a link that a pattern names, and
 * needs every ignore file before it starts.
 */
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import * as IgnoreFile from "effect/IgnoreFile"
import * as Option from "effect/Option"
import * as PathFilter from "effect/PathFilter"
import * as Stream from "effect/Stream"
import { isWithin, judge, type Rules } from "../access.ts"
import { entering, entriesOf } from "../findRules.ts"
import { type Folder, type Place, withAllLinks } from "../Folder.ts"
import { look, textIfAny } from "../links.ts"
import { makePace } from "../pace.ts"

/** Each later one overrides those before it. */
const IGNORE_FILES = [".gitignore", ".ignore"]
/** Git has the same limit. */
const MAX_IGNORE_BYTES = 100 * 1024 ** 2
const BATCH_FILES = 256

const below = (parent: string, name: string): string => (parent === "" ? name : `${parent}/${name}`)

const withLinesOf = (
  folder: Folder,
  file: string,
  scope: string,
  outer: PathFilter.PathFilter,
): Effect.Effect<PathFilter.PathFilter> =>
  Effect.map(textIfAny(folder, file, MAX_IGNORE_BYTES), (text = "") =>
    PathFilter.concat(outer, IgnoreFile.gitignore(text, { scope })),
  )

/** Adds a folder's ignore files. Git too passes over one that is a link or cannot be read. */
const withIgnoreFiles = Effect.fnUntraced(function* (
  folder: Folder,
  top: string,
  scope: string,
  names: ReadonlyArray<string>,
  outer: PathFilter.PathFilter,
) {
  let ignored = outer
  for (const name of names) {
    const file = folder.path.join(top, scope, name)
    const info = yield* Effect.orElseSucceed(look(folder, file), () => undefined)
    if (info?.type === "File") ignored = yield* withLinesOf(folder, file, scope, ignored)
  }
  return ignored
})

/** What the repository ignores above the start. That does not apply if it ignores the start, which was asked for. */
const ignoredAbove = Effect.fnUntraced(function* (folder: Folder, top: string, start: string) {
  let ignored = PathFilter.empty
  for (const file of yield* folder.excludes) ignored = yield* withLinesOf(folder, file, "", ignored)
  let scope = ""
  for (const name of start === "" ? [] : start.split("/")) {
    ignored = yield* withIgnoreFiles(folder, top, scope, IGNORE_FILES, ignored)
    scope = below(scope, name)
    if (PathFilter.excludes(ignored, scope, { directory: true })) ignored = PathFilter.empty
  }
  return ignored
})

interface Entry {
  readonly real: string
  /** Relative to the workspace. */
  readonly path: string
  /** Relative to the top of the repository, as Git's ignore rules are. */
  readonly scope: string
  readonly isFolder: boolean
  readonly ignored: PathFilter.PathFilter
  readonly rules: Rules
}

/**
 * The regular files below a folder, depth first and by name, as paths relative to the workspace. It follows no link,
 * and passes over `.git`, hidden and ignored paths, and folders that cannot be read. `wants` gets a folder's path with a
 * last `/`.
 */
export const walk = (
  folder: Folder,
  start: Place,
  wants: (path: string) => boolean,
): Stream.Stream<string, WorkspaceError> => {
  const isDue = makePace()
  const { sep, relative } = folder.path
  const top = isWithin(start.rules, start.rules.top, start.real) ? start.rules.top : start.real

  const open = Effect.fnUntraced(function* (parent: Entry, stack: Array<Entry>) {
    const entries = yield* Effect.orElseSucceed(entriesOf(folder, parent.real), () => [])
    const ignoreFiles = IGNORE_FILES.filter((file) => entries.some(({ name }) => name === file))
    const ignored = yield* withIgnoreFiles(folder, top, parent.scope, ignoreFiles, parent.ignored)
    const rules = yield* entering(folder, parent.rules, parent.real, entries)
    const prefix = parent.real.endsWith(sep) ? parent.real : parent.real + sep
    for (const { name, type } of entries.toReversed()) {
      if (name === ".git" || (type !== "File" && type !== "Directory")) continue
      const [path, scope] = [below(parent.path, name), below(parent.scope, name)]
      stack.push({ real: prefix + name, path, scope, isFolder: type === "Directory", ignored, rules })
    }
  })

  const nextBatch = Effect.fnUntraced(function* (stack: Array<Entry>) {
    const files: Array<string> = []
    for (let entry = stack.pop(); entry !== undefined; entry = stack.pop()) {
      if (isDue()) yield* Effect.yieldNow
      const { real, path, scope, isFolder, ignored, rules } = entry
      if (!wants(isFolder ? `${path}/` : path) || PathFilter.excludes(ignored, scope, { directory: isFolder })) continue
      if (judge(rules, real, isFolder).access === "hidden") continue
      if (isFolder) yield* open(entry, stack)
      else if (files.push(path) === BATCH_FILES) return [files, Option.some(stack)] as const
    }
    return [files, Option.none()] as const
  })

  return Stream.unwrap(
    Effect.gen(function* () {
      const stack: Array<Entry> = []
      const scope = relative(top, start.real).replaceAll(sep, "/")
      const ignored = yield* ignoredAbove(folder, top, scope)
      const rules = yield* withAllLinks(folder, start.rules)
      yield* open({ real: start.real, path: start.relative, scope, isFolder: true, ignored, rules }, stack)
      return Stream.paginate(stack, nextBatch)
    }),
  )
}
