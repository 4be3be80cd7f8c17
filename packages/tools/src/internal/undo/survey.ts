/** Keeps the state of a folder, reading only the files that changed since the last time, and compares two states. */
import * as fs from "node:fs"
import { join, relative, sep } from "node:path"
import * as Effect from "effect/Effect"
import * as PathFilter from "effect/PathFilter"
import { fold, judge, type Rules } from "../workspace/access.ts"
import { entering } from "../workspace/findRules.ts"
import { type Folder, rulesAt } from "../workspace/Folder.ts"
import { makePace } from "../workspace/pace.ts"
import { repositoriesAround } from "../workspace/repository.ts"
import { type Contents, idOf, MAX_FILE_BYTES, type Packer, readFile } from "./Contents.ts"
import { breathe, look, lstat, nameOf, namesIn, onDisk, orElse, parentsOf } from "./disk.ts"
import { FILE, isSame, KIND_BITS, kindOf, LINK, type Transition, type Version } from "./steps.ts"
import { WorkTree } from "./WorkTree.ts"

const MAX_PATHS = 1_000_000
/** The most that one survey copies. The largest files are the ones left out. */
const MAX_COPIED_BYTES = 2 * 2 ** 30
/** Fewer files are copied sooner than Git starts. */
const MIN_BORROWED = 500

/** A version, with the times that tell whether the file still has it. */
export interface Entry extends Version {
  readonly mtimeMs: number
  /** It is -1 if the file has to be read again. */
  readonly ctimeMs: number
}

export interface State {
  readonly entries: ReadonlyMap<string, Entry>
  /** What was there and was not looked into: ignored, hidden or unreadable. */
  readonly skipped: ReadonlySet<string>
  /** What was looked at even if Git ignores it. */
  readonly pinned: ReadonlySet<string>
}

export const EMPTY: State = { entries: new Map(), skipped: new Set(), pinned: new Set() }

export const versionOf = ({ mode, id, at, size, ino, uid, gid }: Version): Version => ({
  mode,
  id,
  at,
  size,
  ino,
  uid,
  gid,
})

type Draft = { -readonly [Key in keyof Entry]: Entry[Key] }

/** A file's content is named by its times until it has been read, and for good if it cannot be. */
const draftOf = ({ mode, size, ino, uid, gid, mtimeMs, ctimeMs }: fs.Stats, now: number): Draft => {
  // A second write within one tick of the file system's clock leaves the times as they are.
  const isFresh = ctimeMs > now - (ctimeMs % 1000 === 0 ? 2000 : 50)
  return { mode, id: "", at: "", size, ino, uid, gid, mtimeMs, ctimeMs: isFresh ? -1 : ctimeMs }
}

export const isAsBefore = (
  entry: Pick<Entry, "ctimeMs" | "mtimeMs" | "size" | "ino" | "mode">,
  stats: fs.Stats,
): boolean =>
  entry.ctimeMs === stats.ctimeMs &&
  entry.mtimeMs === stats.mtimeMs &&
  entry.size === stats.size &&
  entry.ino === stats.ino &&
  entry.mode === stats.mode

const unreadId = ({ size, mtimeMs, ino }: Entry): string => `unread ${size} ${mtimeMs} ${ino}`

/** Gives the draft its id. With a packer, a file is also copied, unless `known` has the same bytes. */
const fill = async (root: string, path: string, draft: Draft, packer?: Packer, known?: Version): Promise<Entry> => {
  const file = onDisk(root, path)
  if (kindOf(draft) === LINK)
    return Object.assign(draft, { mode: LINK | 0o777, id: orElse(() => nameOf(fs.readlinkSync(file, "buffer")), "") })
  if (kindOf(draft) !== FILE) return Object.assign(draft, { id: "" })
  const bytes = await readFile(file, draft.size)
  if (bytes === undefined) return Object.assign(draft, { id: unreadId(draft) })
  const id = await idOf(bytes)
  const at = known?.id === id && known.at !== "" ? known.at : ((await packer?.add(bytes)) ?? "")
  return Object.assign(draft, { id, at, size: bytes.length })
}

/** What is at one path now. */
export const inspect = async (
  root: string,
  path: string,
  packer?: Packer,
  known?: Version,
): Promise<Entry | undefined> => {
  const stats = look(root, path)
  return stats && fill(root, path, draftOf(stats, Date.now()), packer, known)
}

export const isHidden = async (folder: Folder, path: string, isFolder: boolean): Promise<boolean> => {
  const real = join(folder.root, path)
  return judge(await Effect.runPromise(rulesAt(folder, real)), real, isFolder).access === "hidden"
}

const isSkipped = ({ skipped }: Pick<State, "skipped">, path: string): boolean =>
  skipped.has(path) || parentsOf(path).some((parent) => skipped.has(parent))

/** A folder that is still to be listed. Both paths are empty or end in `/`. */
interface Place {
  readonly path: string
  /** The path from the top of `tree`. */
  readonly scope: string
  readonly tree: WorkTree
  readonly ignored: PathFilter.PathFilter
  readonly rules: Rules
}

/** A file or link that is not as it was. */
interface Unread {
  readonly path: string
  readonly place: Place
  readonly draft: Draft
}

const scopeOf = ({ path, place }: Unread): string =>
  place.scope === place.path ? path : place.scope + path.slice(place.path.length)

class Survey {
  readonly entries = new Map<string, Entry>()
  readonly skipped = new Set<string>()
  /** Whether any entry is not the one of the previous state. */
  hasNews = false
  readonly #unread: Array<Unread> = []
  readonly #isDue = makePace()
  readonly #now = Date.now()
  readonly #folder: Folder
  readonly #previous: State
  readonly #signal: AbortSignal | undefined
  #excludes: ReadonlyArray<string> = []

  constructor(folder: Folder, previous: State, signal: AbortSignal | undefined) {
    this.#folder = folder
    this.#previous = previous
    this.#signal = signal
  }

  /** The rules above the folder do not apply if they ignore the folder itself, since it was asked for. */
  async #start(): Promise<Place> {
    const { root, repository } = this.#folder
    const top = repository?.root ?? root
    this.#excludes = await Effect.runPromise(this.#folder.excludes)
    const tree = new WorkTree(top, repository, this.#excludes)
    let [scope, ignored] = ["", tree.excluded]
    for (const name of relative(top, root).split(sep).filter(Boolean)) {
      ignored = tree.enter(scope.slice(0, -1), ignored, () => true)
      if (PathFilter.excludes(ignored, scope + name, { directory: true })) ignored = PathFilter.empty
      scope += `${name}/`
    }
    return { path: "", scope, tree, ignored, rules: await Effect.runPromise(this.#folder.rules) }
  }

  /** A nested repository has rules of its own, and none of the outer one's. */
  async #nested(place: Place): Promise<Place> {
    const real = join(this.#folder.root, place.path.slice(0, -1))
    const [repository] = await Effect.runPromise(repositoriesAround(this.#folder, real))
    if (repository?.root !== real) return place
    const tree = new WorkTree(real, repository, [
      ...this.#excludes.slice(0, -1),
      join(repository.commonDir, "info/exclude"),
    ])
    return { ...place, scope: "", tree, ignored: tree.excluded }
  }

  /** The walk's rules are quick and err towards hiding, so such a verdict is checked. */
  #seemsHidden({ rules }: Place, path: string, isFolder: boolean): boolean {
    return judge(rules, join(this.#folder.root, path), isFolder).access === "hidden"
  }

  async walk(): Promise<void> {
    const { root } = this.#folder
    const stack = [await this.#start()]
    for (let outer = stack.pop(); outer !== undefined; outer = stack.pop()) {
      const at = outer.path
      const names = orElse(() => namesIn(root, at), undefined)
      if (names === undefined) {
        if (at === "") throw new Error(`${root} cannot be listed.`)
        this.skipped.add(at.slice(0, -1))
        continue
      }
      if (at !== "" && names.includes(".git")) outer = await this.#nested(outer)
      const { tree, scope } = outer
      const place = { ...outer, ignored: tree.enter(scope.slice(0, -1), outer.ignored, (name) => names.includes(name)) }
      const telling: Array<{ name: string; type: "File" | "SymbolicLink" }> = []
      const folders: Array<[string, fs.Stats]> = []
      for (const name of names) {
        if (this.#isDue()) await breathe(this.#signal)
        const path = at + name
        const stats = orElse(() => lstat(root, path), null)
        if (stats === undefined) continue
        const kind = (stats?.mode ?? 0) & KIND_BITS
        if (kind === LINK || (name[0] === "." && fold(name) === ".cursorignore"))
          telling.push({ name, type: kind === LINK ? "SymbolicLink" : "File" })
        if (
          stats === null ||
          name === ".git" ||
          tree.ignores(place.ignored, scope === at ? path : scope + name, stats.isDirectory())
        )
          this.skipped.add(path)
        else if (stats.isDirectory()) folders.push([name, stats])
        else {
          const known = this.#previous.entries.get(path)
          if (known !== undefined && isAsBefore(known, stats)) this.entries.set(path, known)
          else this.#unread.push({ path, place, draft: draftOf(stats, this.#now) })
        }
      }
      if (telling.length > 0)
        place.rules = await Effect.runPromise(entering(this.#folder, place.rules, join(root, at.slice(0, -1)), telling))
      for (const [name, stats] of folders) {
        const path = at + name
        const known = this.#previous.entries.get(path)
        const isKnown = known?.mode === stats.mode
        if (!isKnown && this.#seemsHidden(place, path, true) && (await isHidden(this.#folder, path, true)))
          this.skipped.add(path)
        else {
          this.#add(path, isKnown ? known : draftOf(stats, this.#now))
          stack.push({ ...place, path: `${path}/`, scope: `${scope}${name}/` })
        }
      }
      if (this.entries.size + this.#unread.length > MAX_PATHS)
        throw new Error(`The folder has more than ${MAX_PATHS.toLocaleString("en-US")} files that Git does not ignore.`)
    }
  }

  #add(path: string, entry: Entry): void {
    this.hasNews ||= this.#previous.entries.get(path) !== entry
    this.entries.set(path, entry)
  }

  /** Takes the files that Git has stored unchanged from its packs, and gives the others. */
  async #borrow(contents: Contents): Promise<Array<Unread>> {
    if (this.#unread.length < MIN_BORROWED) return this.#unread
    const offers = new Map<WorkTree, Array<Unread>>()
    for (const file of this.#unread) {
      if (this.#isDue()) await breathe(this.#signal)
      const { draft, place } = file
      const scope = scopeOf(file)
      draft.id =
        (kindOf(draft) === FILE &&
          draft.size <= MAX_FILE_BYTES &&
          !place.tree.converts(scope) &&
          place.tree.index?.idOf(scope, draft)) ||
        ""
      if (draft.id !== "") (offers.get(place.tree) ?? offers.set(place.tree, []).get(place.tree))?.push(file)
    }
    for (const [{ repository }, files] of offers) {
      if (repository === undefined || files.length < MIN_BORROWED) continue
      const { at, sizes } = await contents.borrow(
        join(repository.commonDir, "objects"),
        files.map(({ draft }) => draft.id),
      )
      files.forEach(
        ({ path, draft }, index) => sizes[index] === draft.size && this.#add(path, Object.assign(draft, { at })),
      )
    }
    return this.#unread.filter(({ draft }) => draft.at === "")
  }

  async read(contents: Contents, packer: Packer): Promise<void> {
    let room = MAX_COPIED_BYTES
    for (const { path, place, draft } of (await this.#borrow(contents)).sort((a, b) => a.draft.size - b.draft.size)) {
      if (this.#isDue()) await breathe(this.#signal)
      if (this.#seemsHidden(place, path, false) && (await isHidden(this.#folder, path, false))) this.skipped.add(path)
      else if (draft.size > MAX_FILE_BYTES || (room -= draft.size) < 0)
        this.#add(path, Object.assign(draft, { id: unreadId(draft) }))
      else this.#add(path, await fill(this.#folder.root, path, draft, packer, this.#previous.entries.get(path)))
    }
  }

  /** Looks at a path that the walk passed over. One that is hidden or cannot be seen counts as unchanged. */
  async pin(path: string, packer: Packer): Promise<void> {
    if (this.#isDue()) await breathe(this.#signal)
    const { root } = this.#folder
    const known = this.#previous.entries.get(path)
    const stats = orElse(() => look(root, path), null)
    if (stats === undefined) return
    const isAsKnown =
      stats === null ||
      (known !== undefined && isAsBefore(known, stats)) ||
      (await isHidden(this.#folder, path, stats.isDirectory()))
    const entry = isAsKnown ? known : await fill(root, path, draftOf(stats, this.#now), packer, known)
    if (entry !== undefined) this.#add(path, entry)
  }
}

export interface Request {
  readonly previous: State
  /** Paths to look at even if Git ignores them. */
  readonly pinned: ReadonlySet<string>
  /** Whether all that `previous` covers must be covered again, though an ignore file has changed. */
  readonly isSequel: boolean
  readonly signal?: AbortSignal | undefined
}

const hasSame = (a: ReadonlySet<string>, b: ReadonlySet<string>): boolean =>
  a.size === b.size && [...a].every((path) => b.has(path))

/** It gives `previous` itself if nothing has changed. */
export const survey = async (
  folder: Folder,
  contents: Contents,
  { previous, pinned, isSequel, signal }: Request,
): Promise<State> => {
  const found = new Survey(folder, previous, signal)
  const packer = contents.packer()
  await found.walk()
  await found.read(contents, packer)
  const { entries, skipped } = found
  for (const paths of isSequel ? [pinned, previous.entries.keys()] : [pinned])
    for (const path of paths) if (!entries.has(path) && isSkipped(found, path)) await found.pin(path, packer)
  await packer.flush()
  const isAsPrevious =
    !found.hasNews &&
    entries.size === previous.entries.size &&
    hasSame(skipped, previous.skipped) &&
    hasSame(pinned, previous.pinned)
  return isAsPrevious ? previous : { entries, skipped, pinned }
}

/** What was passed over the first time is left out. Otherwise a file would look new once an ignore rule was removed. */
export const compare = (first: State, second: State): Array<Transition> => {
  const changes: Array<Transition> = []
  if (first === second) return changes
  for (const [path, after] of second.entries) {
    const before = first.entries.get(path)
    if (
      before === after ||
      isSame(before, after) ||
      (before === undefined && !first.pinned.has(path) && isSkipped(first, path))
    )
      continue
    changes.push({ path, before: before && versionOf(before), after: versionOf(after) })
  }
  for (const [path, before] of first.entries)
    if (!second.entries.has(path)) changes.push({ path, before: versionOf(before) })
  return changes
}
