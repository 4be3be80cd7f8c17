/** Reads from the disk and the environment what the judge of paths needs to know. */
import { homedir } from "node:os"
import type { WorkspaceError } from "@caretwire/agent/Workspace"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Cache from "effect/Cache"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Glob from "effect/Glob"
import * as IgnoreFile from "effect/IgnoreFile"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { type Area, fold, type IgnoreList, isWithin, judge, type Rules } from "./access.ts"
import { setsSecret } from "./commands/environment.ts"
import { failure } from "./errors.ts"
import { type Disk, follow, look, realPathOf, textIfAny, upFrom } from "./links.ts"
import { HOLDS_LOGIN, holdsLogin } from "./logins.ts"
import * as Names from "./names.ts"
import { configuredFor, type Repository } from "./repository.ts"
import { decode, encodingOf } from "./text.ts"

/** Enough for a certificate and the key after it. */
const TELLING_BYTES = 16 * 1024
const MAX_SURVEYED_FOLDERS = 10_000
const IGNORE_FILE = ".cursorignore"
const MAX_IGNORE_BYTES = 16 * 1024 ** 2

/** Paths and globs start at the folder, unless they are absolute or begin with `~/`. */
export interface AccessOptions {
  readonly reveal?: ReadonlyArray<string> | undefined
  readonly folders?: ReadonlyArray<string> | undefined

  /** Asked before every request, so it should be cheap. */
  readonly extra?: Effect.Effect<ExtraRules, WorkspaceError> | undefined
}

/** A line of a `.gitignore` that would stand in the absolute folder `base`. With no slash it matches at any depth. */
export interface ExtraPattern {
  readonly base: string
  readonly glob: string
  readonly reason: string
}

/** What permission rules add. Nothing reveals what they hide. */
export interface ExtraRules {
  readonly hidden?: ReadonlyArray<ExtraPattern> | undefined
  readonly protected?: ReadonlyArray<ExtraPattern> | undefined
  /** Real paths outside the folder that the file tools may read. */
  readonly readable?: ReadonlyArray<string> | undefined
}

/** The rules that do not depend on the project's own ignore files. */
export interface Settled {
  readonly rules: Rules
  /** Git's ignore files outside the working tree, the weakest first. */
  readonly excludes: ReadonlyArray<string>
}

/** Sorted by name. */
export const entriesOf = Effect.fnUntraced(function* ({ fs, path }: Disk, real: string) {
  const entries = (yield* fs.readDirectoryEntries(real)).toSorted((a, b) => (a.name < b.name ? -1 : 1))
  if (entries.every(({ type }) => type !== "Unknown")) return entries
  // Some network file systems do not say what an entry is.
  for (const [index, { name, type }] of entries.entries())
    if (type === "Unknown") entries[index] = { name, type: (yield* fs.lstat(path.join(real, name))).type }
  return entries
})

/** Asks for the folder by another spelling. */
const ignoresCaseAt = Effect.fnUntraced(function* (disk: Disk, root: string) {
  const other = root.replace(/[a-z](?=[^a-z]*$)/i, (char) => (char < "a" ? char.toLowerCase() : char.toUpperCase()))
  const [one, two] = yield* Effect.forEach([root, other], (real) =>
    Effect.orElseSucceed(look(disk, real), () => undefined),
  )
  return one !== undefined && two !== undefined && Option.getOrNull(one.ino) === Option.getOrNull(two.ino)
})

/** A path counts as it is written and where it leads. */
const areasAt = (disk: Disk, from: string, paths: ReadonlyArray<string>, reason: string): Effect.Effect<Array<Area>> =>
  Effect.map(
    Effect.forEach(
      paths,
      (given) => Effect.map(realPathOf(disk, from, given), (real) => [disk.path.resolve(from, given), real]),
      { concurrency: 16 },
    ),
    (found) => Array.from(new Set(found.flat()), (real) => ({ real, reason })),
  )

const expandHome = (given: string): string => given.replace(/^~(?=$|[/\\])/, () => homedir())

/** The names before the first wildcard are a path. A name such as `[id]` also counts as it is written. */
const areasOf = Effect.fnUntraced(function* (disk: Disk, rules: Rules, from: string, glob: string, reason: string) {
  const written = expandHome(glob)
  const names = written.replaceAll(disk.path.sep, "/").split("/")
  const first = names.findIndex((name) => /[*?[{]/.test(name))
  const whole = yield* areasAt(disk, from, [written], reason)
  if (first === -1) return whole
  const rest = names.slice(first).join("/")
  const compiled = Glob.make(rules.ignoresCase ? fold(rest) : rest, { dot: true })
  const starts = yield* areasAt(disk, from, [[...names.slice(0, first), "."].join("/")], reason)
  return [...whole, ...starts.map((area) => ({ ...area, glob: compiled }))]
})

export const withExtra = Effect.fnUntraced(function* (disk: Disk, rules: Rules, extra: ExtraRules) {
  const areas = Effect.fnUntraced(function* (globs: ExtraRules["hidden"] = []) {
    const found = yield* Effect.forEach(globs, ({ base, glob, reason }) =>
      Effect.flatMap(realPathOf(disk, rules.root, base), (from) =>
        areasOf(disk, rules, from, glob.slice(0, -1).includes("/") ? `./${glob}` : `**/${glob}`, reason),
      ),
    )
    return found.flat()
  })
  return {
    ...rules,
    readable: [...rules.readable, ...(extra.readable ?? [])],
    denied: [...rules.denied, ...(yield* areas(extra.hidden))],
    protected: [...rules.protected, ...(yield* areas(extra.protected))],
  } satisfies Rules
})

/** For following many paths that lie in the same few folders. */
const remembering = ({ fs, path }: Disk): Effect.Effect<Disk> =>
  Effect.map(Cache.make({ capacity: 1_000, lookup: fs.lstat }), (infos) => ({
    path,
    fs: { ...fs, lstat: (real) => Cache.get(infos, real) },
  }))

/** The user's own folders, and the places in them. */
export interface UserPlaces {
  readonly home: string
  readonly config: string
  readonly stores: ReadonlyArray<Area>
  readonly credentials: ReadonlyArray<Area>
  readonly startup: ReadonlyArray<Area>
}

export const findUserPlaces = Effect.fnUntraced(function* (given: Disk, root: string): Effect.fn.Return<UserPlaces> {
  const disk = yield* remembering(given)
  const { join, isAbsolute, relative, resolve, sep } = disk.path
  const { env } = process
  const home = yield* realPathOf(disk, root, homedir())
  const config = env["XDG_CONFIG_HOME"] || join(home, ".config")
  const data = env["XDG_DATA_HOME"] || join(home, ".local/share")
  const below = (folders: ReadonlyArray<string>, names: ReadonlyArray<string>): Array<string> =>
    [...new Set(folders)].flatMap((folder) => names.map((name) => relative(home, join(folder, name))))
  const moved = Names.CREDENTIAL_VARIABLES.flatMap((name) => env[name]?.split(sep === "/" ? ":" : ";") ?? [])
  const credentials = [
    ...Names.HOME_CREDENTIALS,
    ...below([join(home, ".config"), config], Names.CONFIG_CREDENTIALS),
    ...below([join(home, ".local/share"), data], Names.DATA_CREDENTIALS),
    // `HISTFILE=/dev/null` is usual.
    ...moved.filter((place) => isAbsolute(place) && !place.startsWith("/dev/")),
  ]
  const own = yield* Effect.forEach(["config", "data", "cache"] as const, (kind) =>
    Effect.option(PrivateFile.userDirectory(kind)),
  )
  const stores = [...own.flatMap(Option.toArray).map((folder) => resolve(folder)), ...Names.HOME_STORES]
  const scripts = yield* Effect.filter(
    Names.HOME_SCRIPTS,
    (name) => Effect.map(textIfAny(disk, join(home, name)), (text = "") => setsSecret(text)),
    { concurrency: "unbounded" },
  )
  return {
    home,
    config,
    stores: yield* areasAt(disk, home, stores, Names.OWN_DATA),
    credentials: [
      ...(yield* areasAt(disk, home, credentials, "it is a usual place of credentials")),
      ...(yield* areasAt(disk, home, scripts, Names.SETS_SECRET)),
    ],
    startup: yield* areasAt(disk, home, Names.HOME_STARTUP, Names.RUNS_LATER),
  }
})

export const settle = Effect.fnUntraced(function* (
  given: Disk,
  root: string,
  repository: Repository | undefined,
  user: UserPlaces,
  options: AccessOptions,
): Effect.fn.Return<Settled> {
  const disk = yield* remembering(given)
  const { join, sep } = disk.path
  const git = repository && (yield* configuredFor(disk, repository, user))
  const gitDirs = repository === undefined ? [] : [...new Set([repository.gitDir, repository.commonDir])]
  const runsLater = [
    ...gitDirs.flatMap((gitDir) => Names.PROTECTED_IN_GIT.map((name) => join(gitDir, name))),
    ...(git?.files ?? []),
    ...(git?.hooks ?? []),
    ...Names.PROTECTED_NAMES,
  ]
  const logins = yield* Effect.filter(git?.files ?? [], (file) =>
    Effect.map(textIfAny(disk, file), (text = "") => holdsLogin(text)),
  )
  let rules: Rules = {
    root,
    top: repository?.root ?? root,
    separator: sep,
    ignoresCase: yield* ignoresCaseAt(disk, root),
    gitDirs,
    folders: yield* Effect.forEach(options.folders ?? [], (folder) => realPathOf(disk, root, expandHome(folder))),
    readable: [],
    denied: user.stores,
    hidden: [...user.credentials, ...(yield* areasAt(disk, root, logins, HOLDS_LOGIN))],
    revealed: [],
    protected: [],
    ignoreLists: [],
    harmless: new Set(),
  }
  const guarded = [...(yield* areasAt(disk, root, runsLater, Names.RUNS_LATER)), ...user.startup]
  const revealed = yield* Effect.forEach(options.reveal ?? [], (glob) => areasOf(disk, rules, root, glob, "revealed"))
  rules = {
    ...rules,
    revealed: revealed.flat(),
    // A `core.hooksPath` of `.` must not make the whole project read only.
    protected: guarded.filter(({ real }) => !isWithin(rules, real, root)),
  }
  // A hook is often a link to a script in the project, and a key in `~/.ssh` a link into a repository of dotfiles.
  for (const folder of [...(git?.hooks ?? []), join(root, ".cursor"), join(root, ".husky"), join(user.home, ".ssh")]) {
    const real = yield* realPathOf(disk, root, folder)
    if ((yield* Effect.orElseSucceed(look(disk, real), () => undefined)) === undefined) continue
    rules = yield* withLinkTargets(disk, rules, real, yield* Effect.orElseSucceed(entriesOf(disk, real), () => []))
  }
  return { rules, excludes: git?.excludes ?? [] }
})

/** Parsing a long list costs more than reading it. */
const parsed = new WeakMap<Disk["fs"], Map<string, { readonly text: string; readonly list: IgnoreList }>>()

const textOfList = (bytes: Uint8Array): string | undefined =>
  encodingOf(bytes) === "utf-8" ? decode(bytes) : new TextDecoder(encodingOf(bytes)).decode(bytes)

/** A list that cannot be read might name anything, so nothing below it is served. */
const withIgnoreList = Effect.fnUntraced(function* (
  disk: Disk,
  rules: Rules,
  real: string,
): Effect.fn.Return<Rules, WorkspaceError> {
  const { fs, path } = disk
  const file = path.join(real, IGNORE_FILE)
  const unreadable = (why: string, cause?: unknown): WorkspaceError =>
    failure("UnreadableRules", `${file} ${why}, so it is not known which files are hidden. Mend or remove it.`, cause)
  // In a folder that cannot be entered there is nothing to hide.
  const found = yield* Effect.orElseSucceed(look(disk, file), () => undefined)
  if (found === undefined) return rules
  const { type, size } =
    found.type === "SymbolicLink"
      ? yield* Effect.mapError(fs.stat(file), (error) => unreadable("is a broken link", error))
      : found
  // The sandbox puts an empty folder there while a command runs, so that it cannot make the file. It may go at any moment.
  if (type === "Directory") return rules
  if (type !== "File") return yield* unreadable("is not a regular file")
  if (size > MAX_IGNORE_BYTES) return yield* unreadable(`has more than ${MAX_IGNORE_BYTES} bytes`)
  const text = textOfList(yield* Effect.mapError(fs.readFile(file), (error) => unreadable("cannot be read", error)))
  if (text === undefined) return yield* unreadable("is not UTF-8 text")

  const known = parsed.get(fs) ?? new Map<string, { readonly text: string; readonly list: IgnoreList }>()
  parsed.set(fs, known)
  let entry = known.get(real)
  if (entry?.text !== text) {
    // Git would take a stray space or tab for a part of the name, and hide nothing.
    const lines = text.split(/\r\n?|\n/).map((line) => (line.endsWith("\\ ") ? line.trimStart() : line.trim()))
    const source = lines.map((line) => line.replace(/^(!?)\.\//, "$1/")).join("\n")
    entry = { text, list: { real, filter: IgnoreFile.gitignore(rules.ignoresCase ? fold(source) : source) } }
    known.set(real, entry)
  }
  return { ...rules, ignoreLists: [...rules.ignoreLists, entry.list] }
})

const PUBLIC_BLOCK = /^(.* )?(CERTIFICATE( REQUEST)?|PUBLIC KEY( BLOCK)?|CRL|PARAMETERS)$/

const isHarmless = Effect.fnUntraced(function* (disk: Disk, real: string) {
  for (const mark of ["pyvenv.cfg", "conda-meta"])
    if (yield* Effect.isSuccess(disk.fs.stat(disk.path.join(real, mark)))) return true
  if (!/\.(pem|key)$/i.test(real) || /^\.env/i.test(disk.path.basename(real))) return false
  const blocks = [...((yield* textIfAny(disk, real)) ?? "").matchAll(/-----BEGIN ([^\n-]{1,60})-----/g)]
  return blocks.length > 0 && blocks.every(([, label = ""]) => PUBLIC_BLOCK.test(label))
})

const startOf = ({ fs }: Disk, real: string): Effect.Effect<string> =>
  fs.stream(real, { bytesToRead: TELLING_BYTES }).pipe(
    Stream.decodeText,
    Stream.mkString,
    Effect.orElseSucceed(() => ""),
  )

export const adding = (rules: Rules, more: LinkTargets): Rules =>
  more.hidden.length + more.protected.length === 0
    ? rules
    : { ...rules, hidden: [...rules.hidden, ...more.hidden], protected: [...rules.protected, ...more.protected] }

/** What a link with a hidden or protected name leads to is hidden or protected too. */
const withLinkTargets = Effect.fnUntraced(function* (
  disk: Disk,
  rules: Rules,
  real: string,
  entries: ReadonlyArray<FileSystem.DirectoryEntry>,
): Effect.fn.Return<Rules> {
  const hidden: Array<Area> = []
  const guarded: Array<Area> = []
  for (const { name, type } of entries) {
    if (type !== "SymbolicLink") continue
    const link = disk.path.join(real, name)
    if (judge(rules, link, false).access === "writable" && judge(rules, link, true).access === "writable") continue
    const { real: target, links, obstacle } = yield* follow(disk, real, name)
    const info = yield* Effect.orElseSucceed(look(disk, target), () => undefined)
    if (obstacle !== undefined || isWithin(rules, target, rules.root)) continue
    if (info !== undefined && info.type !== "File" && info.type !== "Directory") continue
    const { access, command, reason } = judge(rules, link, info?.type === "Directory")
    const area = { real: target, reason: `the link ${name} leads to it, and ${reason}` }
    if (command === "nothing" && !Names.isExample(fold(target))) {
      hidden.push(area)
      // Removing a link on the way would lay the target bare.
      guarded.push(...links.map((step) => ({ real: step, reason: `the hidden link ${name} leads through it` })))
    }
    if (access === "protected" && command === "read") guarded.push(area)
  }
  return adding(rules, { hidden, protected: guarded })
})

/** Whether an entry can change the verdict on other paths than its own. */
export const bearsOnOthers = ({ name, type }: FileSystem.DirectoryEntry): boolean =>
  type === "SymbolicLink" || fold(name) === IGNORE_FILE

/** Whether an entry can change what `entering` gives. A caller that remembers a folder need keep no others. */
export const isTelling = ({ name, type }: FileSystem.DirectoryEntry): boolean => {
  const folded = fold(name)
  if (type === "SymbolicLink" || folded === IGNORE_FILE) return true
  return (Names.secretIn(folded, type === "Directory") ?? Names.telltaleOf(folded)) !== undefined
}

/**
 * The rules for a folder's entries, from the rules for the folder. It adds the folder's `.cursorignore`, what its links
 * lead to, and which of its entries are not what their names say. It reads nothing in a folder that has none of these.
 */
export const entering = Effect.fnUntraced(function* (
  disk: Disk,
  outer: Rules,
  real: string,
  entries: ReadonlyArray<FileSystem.DirectoryEntry>,
): Effect.fn.Return<Rules, WorkspaceError> {
  const isNew =
    entries.some(({ name }) => fold(name) === IGNORE_FILE) && !outer.ignoreLists.some((list) => list.real === real)
  let rules = isNew ? yield* withIgnoreList(disk, outer, real) : outer
  const harmless: Array<string> = []
  const hidden: Array<Area> = []

  for (const { name, type } of entries) {
    const folded = fold(name)
    const isSecret = Names.secretIn(folded, type === "Directory") !== undefined
    const telltale = type === "File" && Names.telltaleOf(folded)
    if (!isSecret && !telltale) continue
    const entry = disk.path.join(real, name)
    if (isSecret && (yield* isHarmless(disk, entry))) harmless.push(entry)
    if (telltale && telltale.start.test(yield* startOf(disk, entry)))
      hidden.push({ real: entry, reason: telltale.reason })
  }
  if (harmless.length > 0) rules = { ...rules, harmless: new Set([...rules.harmless, ...harmless]) }
  rules = adding(rules, { hidden, protected: [] })

  return yield* withLinkTargets(disk, rules, real, entries)
})

/** Enters each folder from `start` down to the one that holds `real`. */
export const descend = Effect.fnUntraced(function* (
  disk: Disk,
  outer: Rules,
  start: string,
  real: string,
): Effect.fn.Return<Rules, WorkspaceError> {
  const way = upFrom(disk.path, real).filter((folder) => isWithin(outer, start, folder))
  let rules = outer
  for (
    let folder = way.pop(), next = way.pop();
    folder !== undefined && next !== undefined;
    folder = next, next = way.pop()
  ) {
    const name = fold(disk.path.basename(next))
    // A folder may let its files be opened, and still not be listed.
    const entries = yield* Effect.orElseSucceed(entriesOf(disk, folder), () => [
      { name: IGNORE_FILE, type: "File" as const },
    ])
    const telling = entries.filter((entry) => bearsOnOthers(entry) || fold(entry.name) === name)
    rules = yield* entering(disk, rules, folder, telling)
  }
  return rules
})

/** Adds the `.cursorignore` of each folder, the outermost first. */
export const withIgnoreLists = Effect.fnUntraced(function* (disk: Disk, outer: Rules, folders: ReadonlyArray<string>) {
  let rules = outer
  for (const folder of folders) rules = yield* withIgnoreList(disk, rules, folder)
  return rules
})

/** Where the links with hidden or protected names lead. */
export type LinkTargets = Pick<Rules, "hidden" | "protected">

/**
 * `entering` sees only the links on a path's own way, but `app/.env` may lead to `config/vars`. So this looks through the
 * repository, the upper folders first, up to a number that keeps a whole home folder quick.
 */
export const findLinkTargets = Effect.fnUntraced(function* (disk: Disk, rules: Rules): Effect.fn.Return<LinkTargets> {
  const found = { hidden: new Set<Area>(), protected: new Set<Area>() }
  const visit = Effect.fnUntraced(
    function* (real: string) {
      const entries = yield* entriesOf(disk, real)
      const link = entries.find(({ type }) => type === "SymbolicLink")
      if (link !== undefined) {
        const inner = yield* descend(disk, rules, rules.top, disk.path.join(real, link.name))
        // All in a hidden folder is hidden, but a link there, as in a build's output, says nothing of its target.
        if (judge(inner, real, true).access === "hidden") return []
        for (const kind of ["hidden", "protected"] as const)
          for (const area of inner[kind].slice(rules[kind].length)) found[kind].add(area)
      }
      const folders = entries.filter(
        ({ name, type }) => type === "Directory" && name !== ".git" && name !== "node_modules",
      )
      return folders.map(({ name }) => disk.path.join(real, name))
    },
    Effect.orElseSucceed(() => []),
  )

  for (let level = [rules.top], left = MAX_SURVEYED_FOLDERS; level.length > 0;) {
    left -= level.length
    level = (yield* Effect.forEach(level, visit, { concurrency: 16 })).flat().slice(0, left)
  }
  return { hidden: [...found.hidden], protected: [...found.protected] }
})
