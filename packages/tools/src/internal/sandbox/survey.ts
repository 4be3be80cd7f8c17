/**
 * Finds the hidden and protected paths that exist now. It runs before every command, so it remembers each folder, and
 * reads one again only if it has changed.
 */
import { type Dirent, existsSync, readdirSync } from "node:fs"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as PathFilter from "effect/PathFilter"
import type { Hidden } from "../../Sandbox.ts"
import { type Area, fold, judge, type Rules } from "../workspace/access.ts"
import { entering, isTelling } from "../workspace/findRules.ts"
import type { Disk } from "../workspace/links.ts"
import { HOLDS_LOGIN } from "../workspace/logins.ts"
import { PROTECTED_IN_GIT, PROTECTED_NAMES, secretIn } from "../workspace/names.ts"
import { makePace } from "../workspace/pace.ts"
import { isWithin, look, orNothing, resolved } from "./host.ts"
import { type Watch, Watches } from "./watches.ts"

/** A second change within one tick of the file system's clock leaves the time as it is. */
const TICK_MS = 25
const COARSE_TICK_MS = 2_000
/** A folder with so many entries, all hidden, is covered whole, because each cover takes time. */
const MANY = 20
/** Names that the judge does not treat like their folder. */
const SPECIAL = new Set([".git", ...PROTECTED_NAMES.flatMap((path) => path.split("/"))])
/** Large, and with nothing in them that a command is kept from. */
const BULK_OF_GIT = new Set(["objects", "refs", "logs", "lfs", "rr-cache"])
const SYSTEM = new Set(["/proc", "/sys", "/dev"])
/** Stands for any new file. If that would be hidden or protected, so is its folder. */
const ANY_NAME = "\u0001"

export interface Findings {
  readonly hidden: Array<Hidden>
  /** Some do not exist. */
  readonly protected: Array<string>
}

export interface Survey extends Findings {
  /** The files that hold a login among other settings. */
  readonly logins: ReadonlySet<string>
}

/** How the judge treats a folder as a whole. A hidden one is entered only if something in it may be revealed. */
type Kind = "open" | "git" | "protected" | "hidden"

interface Child {
  readonly real: string
  readonly kind: Kind
  known?: Listing | undefined
  parent?: Child
  watch?: Watch | undefined
  /** Whether a watch vouches for `known`. */
  isQuiet?: boolean
  /** Whether that holds for all below it too, and nothing was found there. Such a tree is passed over. */
  isBlank?: boolean
}

interface Listing extends Findings {
  /** NaN if the folder changed too recently for its time to tell. */
  readonly stamp: number
  readonly inode: number
  /** The entries that can change the rules. */
  readonly telling: ReadonlyArray<FileSystem.DirectoryEntry>
  readonly outer: Rules
  readonly rules: Rules
  readonly children: ReadonlyArray<Child>
  /** Whether it is to be covered as a whole. */
  readonly isAllHidden: boolean
}

const stir = (child: Child | undefined): void => {
  for (let at = child; at?.isBlank; at = at.parent) at.isBlank = false
}

const isSameList = <A>(a: ReadonlyArray<A>, b: ReadonlyArray<A>, key: (item: A) => unknown): boolean =>
  a === b || (a.length === b.length && a.every((item, at) => b[at] !== undefined && key(item) === key(b[at])))

/** Only these parts differ between the rules of two folders. */
const isSame = (a: Rules, b: Rules): boolean =>
  a === b ||
  (a.denied === b.denied &&
    a.revealed === b.revealed &&
    isSameList(a.ignoreLists, b.ignoreLists, (list) => list) &&
    isSameList(a.hidden, b.hidden, ({ real }) => real) &&
    isSameList(a.protected, b.protected, ({ real }) => real) &&
    isSameList([...a.harmless], [...b.harmless], (real) => real))

const typeOf = (entry: Dirent): FileSystem.DirectoryEntry["type"] =>
  entry.isDirectory() ? "Directory" : entry.isSymbolicLink() ? "SymbolicLink" : "File"

const mayShowInside = ({ revealed }: Rules, folder: string): boolean =>
  revealed.some(({ real, glob }) => isWithin(folder, real) || (glob !== undefined && isWithin(real, folder)))

const globsOf = (rules: Rules): Array<Area> =>
  [...rules.denied, ...rules.hidden, ...rules.protected].filter(({ glob }) => glob !== undefined)

/** The judge takes too long for every file of a large repository, so it is asked only about those that may stand out. */
const sortEntries = (
  rules: Rules,
  globs: ReadonlyArray<Area>,
  { real, kind }: Child,
  entries: ReadonlyArray<Dirent>,
) => {
  const found: Findings & { children: Array<Child> } = { hidden: [], protected: [], children: [] }
  const hasGlobs = globs.some((area) => isWithin(area.real, real))
  const asksAll = hasGlobs || kind === "git" || kind === "hidden"
  const lists = rules.ignoreLists.filter((list) => isWithin(list.real, real))
  const isListed = (path: string, directory: boolean): boolean =>
    lists.some((list) => {
      const below = path.slice(list.real.length + 1)
      return PathFilter.excludes(list.filter, rules.ignoresCase ? fold(below) : below, { directory })
    })
  const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted)
  const isGitDir = kind === "git" && has("HEAD")
  if (isGitDir) {
    const parts = has("commondir") ? ["config.worktree"] : PROTECTED_IN_GIT
    found.protected.push(...parts.map((part) => `${real}/${part}`))
  }

  for (const entry of entries) {
    const name = fold(entry.name)
    const isFolder = entry.isDirectory()
    const path = `${real === "/" ? "" : real}/${entry.name}`
    const standsOut = asksAll || SPECIAL.has(name) || secretIn(name, isFolder) !== undefined || isListed(path, isFolder)
    let command = standsOut ? judge(rules, path, isFolder).command : "write"
    if (hasGlobs && isFolder && command === "write") command = judge(rules, `${path}/${ANY_NAME}`, false).command
    const isProtected = command === "read" && kind !== "protected" && isWithinWritable(rules, path)
    if (isProtected) found.protected.push(path)
    // What a link leads to is judged where it lies.
    if (command === "nothing" && !entry.isSymbolicLink()) {
      if (isFolder && mayShowInside(rules, path)) found.children.push({ real: path, kind: "hidden" })
      else found.hidden.push({ path, isFolder })
    } else if (isFolder && name !== "node_modules" && !SYSTEM.has(path) && !(isGitDir && BULK_OF_GIT.has(name))) {
      const inherited = kind === "hidden" ? "open" : kind
      const isGit = name === ".git" || rules.gitDirs.includes(path)
      found.children.push({ real: path, kind: isProtected ? "protected" : isGit ? "git" : inherited })
    }
  }
  return found
}

export const writableOf = (rules: Rules): Array<string> => [rules.root, ...rules.gitDirs, ...rules.folders]
const isWithinWritable = (rules: Rules, path: string): boolean =>
  writableOf(rules).some((folder) => isWithin(folder, path))

/** Gives the function that surveys one workspace. It must not run twice at once. */
export const makeSurvey = (disk: Disk): ((rules: Rules) => Effect.Effect<Survey, WorkspaceError>) => {
  const starts = new Map<string, Child>()
  const watches = new Watches()

  return Effect.fnUntraced(function* (base) {
    yield* Effect.promise(() => watches.catchUp())
    const found: Findings = { hidden: [], protected: [] }
    const globs = globsOf(base)
    const hiding = new Set([base.hidden])
    const protecting = new Set([base.protected])
    const stack: Array<readonly [Child, Rules]> = []
    const walked: Array<string> = []
    const isDue = makePace()

    const enter = (real: string, kind: Kind, rules: Rules): void => {
      const child = starts.get(`${kind}:${real}`) ?? { real, kind }
      starts.set(`${kind}:${real}`, child)
      // No watch tells that a folder above it was replaced.
      child.isQuiet = child.isBlank = false
      stack.push([child, rules])
    }
    const start = (real: string, kind: Kind): void => {
      if (!walked.some((folder) => isWithin(folder, real))) enter(real, kind, base)
      walked.push(real)
    }

    const read = Effect.fnUntraced(function* (
      child: Child,
      old: Listing | undefined,
      outer: Rules,
      stamp: number,
      inode: number,
    ) {
      if (old?.stamp === stamp && isSame(old.outer, outer)) {
        const rules = old.telling.length === 0 ? outer : yield* entering(disk, outer, child.real, old.telling)
        if (isSame(old.rules, rules)) return old
      }
      const isSettled = Date.now() - stamp > (stamp % 1000 === 0 ? COARSE_TICK_MS : TICK_MS)
      // The dot makes it fail for a folder that can be listed but not entered.
      const listed = orNothing(() => readdirSync(`${child.real}/.`, { withFileTypes: true }))
      const entries = listed ?? []
      const telling = entries.map((entry) => ({ name: entry.name, type: typeOf(entry) })).filter(isTelling)
      const rules = telling.length === 0 ? outer : yield* entering(disk, outer, child.real, telling)
      const sorted = sortEntries(rules, globs, child, entries)
      const before = new Map(old?.children.map((below) => [`${below.kind}:${below.real}`, below]))
      const children = sorted.children.map((fresh) => before.get(`${fresh.kind}:${fresh.real}`) ?? fresh)
      // A folder that cannot be listed may hold anything, and a command could give itself the right to list it.
      const isAllHidden =
        listed === undefined ||
        (sorted.hidden.length === entries.length && (child.kind === "hidden" || entries.length >= MANY))
      return { ...sorted, children, stamp: isSettled ? stamp : NaN, inode, telling, outer, rules, isAllHidden }
    })

    const refreshed = Effect.fnUntraced(function* (child: Child, outer: Rules) {
      const seen = look(child.real)
      if (!seen?.isDirectory()) return undefined
      // What is known of the folders below belongs to the one that was here before.
      if (child.known?.inode !== seen.ino) child.known = undefined
      if (child.watch !== undefined) watches.close(child.watch)
      child.watch = watches.set(child.real, seen.dev, () => ((child.isQuiet = false), stir(child)))
      child.isQuiet = child.watch !== undefined
      // Asked again, since it may have changed before the watch was set.
      const stamp = (child.watch === undefined ? seen : look(child.real))?.ctimeMs ?? NaN
      child.known = yield* read(child, child.known, outer, stamp, seen.ino)
      return child.known
    })

    const walk = Effect.gen(function* () {
      for (let next = stack.pop(); next !== undefined; next = stack.pop()) {
        const [child, outer] = next
        const isQuiet = child.isQuiet && child.known?.telling.length === 0 && isSame(child.known.outer, outer)
        if (isQuiet && child.isBlank) continue
        if (!isQuiet && isDue()) yield* Effect.yieldNow
        const known = isQuiet ? child.known : yield* refreshed(child, outer)
        child.isBlank = true
        const isEmpty = known?.hidden.length === 0 && known.protected.length + known.telling.length === 0
        if (!child.isQuiet || !isEmpty || known.isAllHidden) stir(child)
        if (known === undefined) continue
        if (known.isAllHidden && child.real !== base.root) found.hidden.push({ path: child.real, isFolder: true })
        else for (const hidden of known.hidden) found.hidden.push(hidden)
        for (const path of known.protected) found.protected.push(path)
        hiding.add(known.rules.hidden)
        protecting.add(known.rules.protected)
        for (const below of known.children) stack.push([Object.assign(below, { parent: child }), known.rules])
      }
    }).pipe(Effect.onError(() => Effect.sync(() => (watches.closeAll(), starts.clear()))))

    for (const real of [base.top, ...base.folders]) start(real, "open")
    for (const real of base.gitDirs.toSorted()) start(real, "git")
    for (const { real } of globs) start(real, "open")
    yield* walk

    // The fixed places, and those to which links with hidden or protected names lead.
    const placesIn = (lists: Set<ReadonlyArray<Area>>): Array<Area> =>
      [...new Set([...lists].flat())].filter(({ glob }) => glob === undefined)
    const everywhere = { ...base, hidden: placesIn(hiding) }
    for (const { real } of [...placesIn(new Set([base.denied])), ...everywhere.hidden]) {
      const info = existsSync(real) ? look(real) : undefined
      // A place is also listed by the path to which its links lead.
      if (info === undefined || resolved(real) !== real) continue
      const isFolder = info.isDirectory()
      if (judge(everywhere, real, isFolder).command !== "nothing") continue
      if (isFolder && mayShowInside(base, real)) enter(real, "hidden", everywhere)
      else found.hidden.push({ path: real, isFolder })
    }
    yield* walk
    for (const { real } of placesIn(protecting)) if (isWithinWritable(base, real)) found.protected.push(real)
    const logins = new Set(everywhere.hidden.flatMap(({ real, reason }) => (reason === HOLDS_LOGIN ? [real] : [])))
    return { ...found, logins, hidden: [...new Map(found.hidden.map((hidden) => [hidden.path, hidden])).values()] }
  })
}
