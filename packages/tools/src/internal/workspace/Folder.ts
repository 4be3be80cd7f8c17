/** The workspace's folder, and the one way from a path in a request to a place that may be opened. */
import { statSync } from "node:fs"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Cache from "effect/Cache"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import * as Result from "effect/Result"
import { isWithin, judge, type Rules, type Verdict } from "./access.ts"
import { BulkReader, type Reader, readerOn } from "./search/BulkReader.ts"
import { failure, fromPlatform, notAFile, notFound } from "./errors.ts"
import {
  type AccessOptions,
  adding,
  descend,
  findLinkTargets,
  findUserPlaces,
  type LinkTargets,
  type Settled,
  settle,
  withExtra,
  withIgnoreLists,
} from "./findRules.ts"
import type { ResolvedLimits } from "./limits.ts"
import { type Disk, follow, look, upFrom } from "./links.ts"
import { repositoriesAround, type Repository } from "./repository.ts"

/** Linux has the same limit. */
const MAX_PATH_LENGTH = 4096

export interface Folder extends Disk {
  /** Absolute, with no symbolic link in it. */
  readonly root: string
  /** False if a `FileSystem` of the caller's own holds the files somewhere else, such as in memory. */
  readonly isOnDisk: boolean
  readonly reader: Reader
  readonly limits: ResolvedLimits
  /** Found once, when the folder is opened, so that no command can move it. */
  readonly repository: Repository | undefined
  /** The judge's rules, with every `.cursorignore` down to the folder's own as it is now. One object, until they change. */
  readonly rules: Effect.Effect<Rules, WorkspaceError>
  /** Git's ignore files outside the working tree, the weakest first. */
  readonly excludes: Effect.Effect<ReadonlyArray<string>>
  /** Looked for when a file tool first needs them. */
  readonly linkTargets: Effect.Effect<LinkTargets, WorkspaceError>
  /** Has Git's configuration read, and links followed, again. Each turn starts with it. */
  readonly refresh: Effect.Effect<void>
}

/** A place that the file tools may read. */
export interface Place {
  /** Absolute, with no symbolic link in it. Only this path is ever opened, never the one that was asked for. */
  readonly real: string
  /** Relative to the folder, with `/` between names. It is empty for the folder, and has `..` for a place outside. */
  readonly relative: string
  /** What is there, if anything. */
  readonly info: FileSystem.File.Info | undefined
  /** Never hidden, and never outside. */
  readonly verdict: Verdict
  /** The rules that gave the verdict. */
  readonly rules: Rules
}

export const openFolder = Effect.fnUntraced(function* (
  given: string,
  limits: ResolvedLimits,
  options: AccessOptions = {},
) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const disk = { fs, path }
  // An unset variable in a script must not quietly mean the current folder.
  if (given === "") return yield* failure("InvalidRequest", "The workspace needs a folder, but its path is empty.")
  for (const name of ["reveal", "folders"] as const) {
    const paths = options[name] ?? []
    if (!Array.isArray(paths) || paths.some((one) => typeof one !== "string" || one === "" || one.includes("\0")))
      return yield* failure("InvalidRequest", `The workspace's ${name} must be an array of paths, none of them empty.`)
  }
  const failed = fromPlatform(`The workspace ${given}`)
  const root = yield* Effect.mapError(fs.realPath(given), failed)
  const { type, dev, ino } = yield* Effect.mapError(fs.stat(root), failed)
  if (type !== "Directory") return yield* failure("InvalidRequest", `The workspace ${given} is not a folder.`)
  const own = Result.getOrUndefined(Result.try(() => statSync(root, { bigint: true })))
  const isOnDisk = own?.dev === BigInt(dev) && Option.exists(ino, (number) => BigInt(number) === own.ino)
  const reader = (yield* BulkReader) ?? readerOn(fs)

  const repositories = yield* repositoriesAround(disk, root)
  const [repository] = repositories
  const above = upFrom(path, root).reverse()
  const listFolders = above.slice(above.indexOf(repositories.at(-1)?.root ?? root))

  const find = settle(disk, root, repository, yield* findUserPlaces(disk, root), options)
  let known: Settled | undefined
  const settled = Effect.suspend(() => (known ? Effect.succeed(known) : Effect.map(find, (found) => (known = found))))
  let last: { readonly base: Rules; readonly key: string; readonly rules: Rules } | undefined
  let current: { readonly base: Rules; readonly rules: Rules } | undefined
  const rules = Effect.gen(function* () {
    const base = (yield* settled).rules
    const extra = options.extra === undefined ? {} : yield* options.extra
    const key = JSON.stringify(extra)
    if (last?.base !== base || last.key !== key) last = { base, key, rules: yield* withExtra(disk, base, extra) }
    const fixed = last.rules
    const fresh = yield* withIgnoreLists(disk, fixed, listFolders)
    const lists = current?.base === fixed ? current.rules.ignoreLists : undefined
    const isSame =
      lists?.length === fresh.ignoreLists.length && lists.every((list, at) => list === fresh.ignoreLists[at])
    if (current === undefined || !isSame) current = { base: fixed, rules: fresh }
    return current.rules
  })
  const excludes = Effect.map(settled, (found) => found.excludes)
  const surveys = yield* Cache.make({ capacity: 1, lookup: (current: Rules) => findLinkTargets(disk, current) })
  const linkTargets = Effect.flatMap(rules, (current) => Cache.get(surveys, current))
  const refresh = Effect.map(Cache.invalidateAll(surveys), () => void (known = undefined))
  return {
    root,
    isOnDisk,
    fs,
    path,
    reader,
    limits,
    repository,
    rules,
    excludes,
    linkTargets,
    refresh,
  } satisfies Folder
})

/** The rules by which to judge one real path. */
export const rulesAt = (folder: Folder, real: string): Effect.Effect<Rules, WorkspaceError> =>
  Effect.flatMap(folder.rules, (rules) => descend(folder, rules, rules.top, real))

/** Adds what links elsewhere in the repository lead to. A folder is located without, so that a command does not wait. */
export const withAllLinks = (folder: Folder, rules: Rules): Effect.Effect<Rules, WorkspaceError> =>
  Effect.map(folder.linkTargets, (targets) => adding(rules, targets))

const isReachable = (rules: Rules, real: string): boolean =>
  [rules.root, ...rules.gitDirs, ...rules.readable].some((folder) => isWithin(rules, folder, real))

const hidden = (given: string, { reason, isRevealable }: Verdict): WorkspaceError =>
  failure(
    "Hidden",
    `${given} is hidden, because ${reason}. ` +
      (isRevealable
        ? "Only the user can reveal it, with --reveal PATH or the workspace's reveal option."
        : "It cannot be revealed."),
  )

/** Follows a path, and fails if it ends outside, or if it or a link on its way is hidden. */
export const locate = Effect.fnUntraced(function* (
  folder: Folder,
  given: string,
  lastLink: "follow" | "keep" = "follow",
): Effect.fn.Return<Place, WorkspaceError> {
  const { path, root } = folder
  if (given.length > MAX_PATH_LENGTH || given.includes("\0"))
    return yield* failure("InvalidRequest", `A path has at most ${MAX_PATH_LENGTH} characters, and no NUL.`)
  // Taken as written, a write would make a folder named `~`, which is perilous to remove.
  if (/^~(\/|$)/.test(given))
    return yield* failure(
      "InvalidRequest",
      `${given} is not expanded. Use a path inside ${root}, or ./~ for that name.`,
    )

  // On Windows, ENV~1 may be another name of `.env`.
  if (
    path.sep === "\\" &&
    /(^|[/\\])[^/\\.]{1,6}~\d+(\.[^/\\.]{0,3})?([/\\:. ]|$)/.test(path.relative(root, path.resolve(root, given)))
  )
    return yield* failure("InvalidRequest", `${given} has a short name such as PROGRA~1. Use the full name.`)

  const { real, links, obstacle } = yield* follow(folder, root, given, lastLink)
  let rules = yield* folder.rules
  // Every failure outside reads the same, so that none tells what exists there.
  if (!isReachable(rules, real))
    return yield* failure("OutsideFolder", `${given} is outside the workspace. Use a path inside ${root}.`)
  if (obstacle === "loop") return yield* failure("InvalidRequest", `${given} leads through too many symbolic links.`)
  if (obstacle !== undefined) return yield* fromPlatform(given)(obstacle)

  const info = yield* Effect.mapError(look(folder, real), fromPlatform(given))
  for (const step of [...links, real]) rules = yield* descend(folder, rules, rules.top, step)
  if (info?.type !== "Directory") rules = yield* withAllLinks(folder, rules)
  const verdict = judge(rules, real, info?.type === "Directory")
  const refusal = [verdict, ...links.map((link) => judge(rules, link, false))].find(({ access }) => access === "hidden")
  if (refusal !== undefined) return yield* hidden(given, refusal)
  return { real, relative: path.relative(root, real).replaceAll(path.sep, "/"), info, verdict, rules }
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
