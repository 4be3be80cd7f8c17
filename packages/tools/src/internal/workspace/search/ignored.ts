/** What ignore files keep out of a search, in ripgrep's order of precedence. */
import { homedir } from "node:os"
import * as Effect from "effect/Effect"
import * as IgnoreFile from "effect/IgnoreFile"
import * as PathFilter from "effect/PathFilter"
import { isWithin } from "../access.ts"
import type { Folder, Place } from "../Folder.ts"
import { look, textIfAny, upFrom } from "../links.ts"
import { configuredFor, repositoriesAround } from "../repository.ts"

/** They override Git's rules, and reach into a nested repository. The later one overrides the other. */
const OWN_FILES = [".ignore", ".rgignore"]
const TELLING_NAMES = [".git", ".gitignore", ...OWN_FILES]
/** Git has the same limit. */
const MAX_IGNORE_BYTES = 100 * 1024 ** 2

/** The rules in force in one folder. */
export interface Ignored {
  /** Where the paths of all rules start. */
  readonly top: string
  /** Whether the search starts in a repository. Each one inside that has only its own Git rules. */
  readonly isInRepository: boolean
  readonly git: PathFilter.PathFilter
  readonly own: PathFilter.PathFilter
  readonly all: PathFilter.PathFilter
}

const NONE = { git: PathFilter.empty, own: PathFilter.empty, all: PathFilter.empty }

const scopeOf = ({ path }: Folder, { top }: Ignored, real: string): string => {
  const scope = real.slice(top.endsWith(path.sep) ? top.length : top.length + 1)
  return path.sep === "/" ? scope : scope.replaceAll(path.sep, "/")
}

export const isIgnored = (folder: Folder, ignored: Ignored, real: string, directory: boolean): boolean =>
  ignored.all.rules.length > 0 && PathFilter.excludes(ignored.all, scopeOf(folder, ignored, real), { directory })

const typeAt = (folder: Folder, real: string, name: string): Effect.Effect<string | undefined> =>
  Effect.match(look(folder, folder.path.join(real, name)), {
    onSuccess: (info) => info?.type,
    onFailure: () => undefined,
  })

/** The user's global ignore file and `info/exclude`. For ripgrep, any `.git` makes a repository. */
const excludesAt = Effect.fnUntraced(function* (folder: Folder, root: string) {
  if (root === folder.repository?.root) return yield* folder.excludes
  const { join } = folder.path
  const [nearest] = yield* repositoriesAround(folder, root)
  const gitDir = join(root, ".git")
  const user = { home: homedir(), config: process.env["XDG_CONFIG_HOME"] || join(homedir(), ".config") }
  const repository = nearest?.root === root ? nearest : { root, gitDir, commonDir: gitDir }
  return (yield* configuredFor(folder, repository, user)).excludes
})

export const bearsOnIgnoring = (name: string): boolean => TELLING_NAMES.includes(name)

/** Adds what a folder has of these names. Git too passes over an ignore file that is a link or cannot be read. */
export const ignoredIn = Effect.fnUntraced(function* (
  folder: Folder,
  outer: Ignored,
  real: string,
  names: ReadonlyArray<string>,
): Effect.fn.Return<Ignored> {
  const scope = scopeOf(folder, outer, real)
  const withLinesOf = (filter: PathFilter.PathFilter, file: string): Effect.Effect<PathFilter.PathFilter> =>
    Effect.map(textIfAny(folder, file, MAX_IGNORE_BYTES), (text = "") =>
      PathFilter.concat(filter, IgnoreFile.gitignore(text, { scope })),
    )
  let { git, own } = outer
  for (const name of TELLING_NAMES.filter((one) => names.includes(one))) {
    const type = yield* typeAt(folder, real, name)
    if (name === ".git" && type !== undefined) {
      if (outer.isInRepository) git = PathFilter.empty
      for (const file of yield* excludesAt(folder, real)) git = yield* withLinesOf(git, file)
    } else if (type === "File") {
      if (name === ".gitignore") git = yield* withLinesOf(git, folder.path.join(real, name))
      else own = yield* withLinesOf(own, folder.path.join(real, name))
    }
  }
  return { ...outer, git, own, all: PathFilter.concat(git, own) }
})

/** The rules from the folders above a search's start. They do not apply if they ignore the start, which was asked for. */
export const ignoredAbove = Effect.fnUntraced(function* (folder: Folder, start: Place) {
  const way = upFrom(folder.path, start.real)
  const tops = yield* Effect.filter(way, (real) => Effect.map(typeAt(folder, real, ".git"), Boolean), {
    concurrency: 16,
  })
  const isInside = isWithin(start.rules, folder.root, start.real)
  const top = isInside ? (tops.find((real) => isWithin(start.rules, real, folder.root)) ?? folder.root) : start.real
  let ignored: Ignored = { top, isInRepository: tops.length > 0, ...NONE }
  let isStartIgnored = !isInside
  for (const real of way.filter((one) => one.length > top.length).reverse()) {
    ignored = yield* ignoredIn(folder, ignored, folder.path.dirname(real), TELLING_NAMES)
    if (!isIgnored(folder, ignored, real, true)) continue
    ignored = { ...ignored, ...NONE }
    isStartIgnored = true
  }
  // With these, `rg` ignores no more than we do.
  const flags = [
    ...(ignored.isInRepository ? [] : ["--no-require-git"]),
    ...(ignored.isInRepository && !isStartIgnored ? [] : ["--no-ignore-parent", "--no-ignore-global"]),
  ]
  return { ignored, flags }
})
