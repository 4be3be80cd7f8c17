/**
 * The one judge of paths. The file tools, the searches and the sandbox all follow it. It is pure: `findRules.ts` reads
 * what it needs from the disk.
 */
import * as Glob from "effect/Glob"
import * as PathFilter from "effect/PathFilter"
import { PROTECTED_IN_GIT, PROTECTED_NAMES, RUNS_LATER, secretIn } from "./names.ts"

export interface Verdict {
  /** For the file tools. They read a protected path, and change it only with approval for that one call. */
  readonly access: "hidden" | "protected" | "writable" | "readable" | "outside"
  /** What a command in the sandbox may do with the path. */
  readonly command: "nothing" | "read" | "write"
  /** Why, in words that follow "because". It is empty for a writable path. */
  readonly reason: string
  /** Whether the caller's `reveal` would lift a hidden verdict. */
  readonly isRevealable?: boolean
}

/** A real path and all below it, or only those paths below it that a glob matches. It need not exist. */
export interface Area {
  readonly real: string
  readonly glob?: Glob.Glob | undefined
  readonly reason: string
}

/** The lines of one `.cursorignore`, for the paths below its folder. */
export interface IgnoreList {
  readonly real: string
  readonly filter: PathFilter.PathFilter
}

/** Every path is absolute, with no symbolic link in it. */
export interface Rules {
  /** The workspace's folder. */
  readonly root: string
  /** The top of the repository, or else `root`. Hidden names count everywhere below it. */
  readonly top: string
  readonly separator: string
  /** Whether the file system takes `A` and `a` for one name. Globs and ignore lists are then made from folded text. */
  readonly ignoresCase: boolean
  /** The repository's Git directory and common directory. */
  readonly gitDirs: ReadonlyArray<string>
  /** More folders that commands may change. */
  readonly folders: ReadonlyArray<string>
  /** Folders outside `root` that the file tools may read. */
  readonly readable: ReadonlyArray<string>
  /** Hidden, whatever is revealed: caretwire's own stores, and what a permission rule denies. */
  readonly denied: ReadonlyArray<Area>
  /** Hidden unless revealed: places of credentials, and where links with hidden names lead. */
  readonly hidden: ReadonlyArray<Area>
  readonly revealed: ReadonlyArray<Area>
  readonly protected: ReadonlyArray<Area>
  readonly ignoreLists: ReadonlyArray<IgnoreList>
  /** What has a hidden name but was seen to be harmless: public certificates, and Python's virtual environments. */
  readonly harmless: ReadonlySet<string>
}

/** One spelling for all those that a file system without letter case takes for the same name. */
export const fold = (text: string): string =>
  /^[ -~]*$/.test(text)
    ? text.toLowerCase()
    : text
        .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
        .toUpperCase()
        .toLowerCase()
        .normalize()

type Spelling = Pick<Rules, "separator" | "ignoresCase">

/** A path as it is compared: with `/` after each name. Windows drops a name's stream, and its last dots and spaces. */
const keyOf = ({ separator, ignoresCase }: Spelling, real: string): string => {
  const path =
    separator === "/" ? real : real.replaceAll(separator, "/").replace(/(?<=\/[^/]*?)[. ]*(:[^/]*)?(?=\/|$)/g, "")
  const key = path.endsWith("/") ? path : `${path}/`
  return ignoresCase ? fold(key) : key
}

/** Whether a real path is the folder or lies below it. */
export const isWithin = (spelling: Spelling, folder: string, real: string): boolean =>
  keyOf(spelling, real).startsWith(keyOf(spelling, folder))

const namesBelow = (folderKey: string, key: string): Array<string> | undefined =>
  key.startsWith(folderKey) ? key.slice(folderKey.length).split("/").slice(0, -1) : undefined

/** A search judges every file, so each list of areas is indexed once. */
const indexes = new WeakMap<ReadonlyArray<Area>, Map<string, Array<Area>>>()

const areaAround = (rules: Rules, areas: ReadonlyArray<Area>, key: string, isFolder: boolean): Area | undefined => {
  if (areas.length === 0) return undefined
  let index = indexes.get(areas)
  if (index === undefined) {
    indexes.set(areas, (index = new Map()))
    for (const area of areas) index.set(keyOf(rules, area.real), [...(index.get(keyOf(rules, area.real)) ?? []), area])
  }
  for (let end = key.indexOf("/") + 1; end > 0; end = key.indexOf("/", end) + 1)
    for (const area of index.get(key.slice(0, end)) ?? []) {
      if (area.glob === undefined) return area
      for (let last = key.indexOf("/", end) + 1; last > 0; last = key.indexOf("/", last) + 1)
        if (Glob.match(area.glob, key.slice(end, last === key.length && !isFolder ? -1 : last))) return area
    }
  return undefined
}

const anyOf = (paths: ReadonlyArray<string>): string => `(${paths.join("|").replaceAll(".", "\\.")})(/|$)`
const PROTECTED_NAME = new RegExp(`(^|/)${anyOf(PROTECTED_NAMES)}`)
/** A submodule's name may have slashes, and a branch may be named `config`. */
const PROTECTED_GIT_PART = new RegExp(
  `^(modules/[^/]+/((?!refs/|logs/)[^/]+/)*|worktrees/[^/]+/)?${anyOf(PROTECTED_IN_GIT)}`,
)
/** An install must be able to replace a package, and nothing reads the settings that one ships by accident. */
const IN_PACKAGE = /(^|\/)node_modules\/.*/s

/** The path inside a Git directory, be it the repository's own or that of one nested in the project. */
const partOfGit = (rules: Rules, key: string, names: ReadonlyArray<string>): string | undefined => {
  for (const gitDir of rules.gitDirs) {
    const inside = namesBelow(keyOf(rules, gitDir), key)
    if (inside !== undefined) return fold(inside.join("/"))
  }
  const at = names.indexOf(".git")
  return at === -1 ? undefined : names.slice(at + 1).join("/")
}

const whySecret = (rules: Rules, key: string, names: ReadonlyArray<string>, isFolder: boolean): string | undefined => {
  for (const [at, name] of names.entries()) {
    const below = names.length - 1 - at
    const reason = secretIn(name, isFolder || below > 0)
    if (reason === undefined) continue
    const named = `${key
      .split("/")
      .slice(0, -1 - below)
      .join("/")}/`
    if (![...rules.harmless].some((real) => keyOf(rules, real) === named)) return reason
  }
  return undefined
}

/** Each list counts alone, so a `!` line takes back only what its own file lists. */
const whyListed = (rules: Rules, key: string, directory: boolean): string | undefined =>
  rules.ignoreLists.some(({ real, filter }) => {
    const folder = keyOf(rules, real)
    return (
      key.startsWith(folder) && key !== folder && PathFilter.excludes(filter, key.slice(folder.length), { directory })
    )
  })
    ? "a .cursorignore lists it"
    : undefined

/**
 * Judges a path that has no symbolic link in it, but perhaps its last name. The rules must be those for that path, from
 * `rulesAt` or `entering`, since a folder on the way may have a `.cursorignore` of its own.
 */
export const judge = (rules: Rules, real: string, isFolder: boolean): Verdict => {
  const key = keyOf(rules, real)
  const isIn = (folder: string): boolean => key.startsWith(keyOf(rules, folder))
  const around = (areas: ReadonlyArray<Area>): string | undefined => areaAround(rules, areas, key, isFolder)?.reason

  const denial = around(rules.denied)
  if (denial !== undefined) return { access: "hidden", command: "nothing", reason: denial, isRevealable: false }

  const project = [rules.top, ...rules.folders, ...rules.readable].find(isIn)
  const names = project === undefined ? [] : (namesBelow(keyOf(rules, project), key) ?? []).map(fold)
  const inGit = partOfGit(rules, key, names)
  const place = around(rules.hidden)
  const listed = whyListed(rules, key, isFolder)
  const secret = place ?? (inGit === undefined ? whySecret(rules, key, names, isFolder) : undefined)
  const hiding = around(rules.revealed) === undefined ? (secret ?? listed) : undefined

  const runsLater =
    inGit === undefined
      ? PROTECTED_NAME.test(names.join("/").replace(IN_PACKAGE, ""))
      : PROTECTED_GIT_PART.test(inGit) || (inGit === "" && !isFolder)
  const protection = around(rules.protected) ?? (runsLater ? RUNS_LATER : undefined)
  const isOpen = isIn(rules.root) || rules.gitDirs.some(isIn)
  const command = protection === undefined && (isOpen || rules.folders.some(isIn)) ? "write" : "read"

  if (hiding !== undefined) {
    // Git has to work where a `.cursorignore` lists `.git` or `logs`, and an install where a package has a test key.
    const isNeeded = inGit !== undefined || (listed === undefined && IN_PACKAGE.test(names.join("/")))
    return {
      access: "hidden",
      command: isNeeded && place === undefined ? command : "nothing",
      reason: hiding,
      isRevealable: true,
    }
  }
  if (!isOpen)
    return {
      access: rules.readable.some(isIn) ? "readable" : "outside",
      command,
      reason: "it is outside the workspace",
    }
  if (protection !== undefined) return { access: "protected", command, reason: protection }
  if (inGit !== undefined) return { access: "protected", command, reason: "it belongs to Git" }
  return { access: "writable", command, reason: "" }
}
