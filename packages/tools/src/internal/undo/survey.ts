/** Keeps the state of a folder, reading only the files that changed since the last time. */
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
import { breathe, look, lookerIn, nameOf, namesIn, onDisk, orElse, TICK_MS } from "./disk.ts"
import { type Entry, entryIn, isAsBefore, isUnknown, Listing, pathsToCompare, type State } from "./State.ts"
import { FILE, FOLDER, KIND_BITS, kindOf, LINK, type Version } from "./steps.ts"
import { type Ignored, MIN_BORROWED, NOTHING_IGNORED, WorkTree } from "./WorkTree.ts"

const MAX_PATHS = 1_000_000
/** The most that one survey copies. The largest files are the ones left out. */
const MAX_COPIED_BYTES = 2 * 2 ** 30

type Draft = { -readonly [Key in keyof Entry]: Entry[Key] }

/** A second write within one tick of the file system's clock leaves the times as they are. */
const isFresh = (ctimeMs: number, now: number): boolean => ctimeMs > now - (ctimeMs % 1000 === 0 ? 2000 : TICK_MS)

const draftOf = ({ mode, size, ino, uid, gid, mtimeMs, ctimeMs }: fs.Stats, now: number): Draft => ({
  mode,
  id: "",
  at: "",
  size,
  ino,
  uid,
  gid,
  mtimeMs,
  ctimeMs: isFresh(ctimeMs, now) ? -1 : ctimeMs,
})

/** File systems with a coarse clock, such as FAT, may not note a new name in the folder's times at all. */
const stampOf = ({ ino, ctimeMs }: fs.Stats, now: number): string =>
  isFresh(ctimeMs, now) || ctimeMs % 10 === 0 ? "" : `${ino} ${ctimeMs}`

/** Stands for the hash of a file that is not read. */
const unreadId = ({ size, mtimeMs, ino }: Entry): string => `unread ${size} ${mtimeMs} ${ino}`

/** Gives the draft its id. With a packer, a file is also copied, unless `known` has the same bytes. */
const fill = async (root: string, path: string, draft: Draft, packer?: Packer, known?: Version): Promise<Entry> => {
  const file = onDisk(root, path)
  if (kindOf(draft) === LINK)
    return Object.assign(draft, { mode: LINK | 0o777, id: orElse(() => nameOf(fs.readlinkSync(file, "buffer")), "") })
  if (kindOf(draft) !== FILE) return draft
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

/** A folder in the walk. Its paths are empty or end in `/`. */
interface Place {
  readonly path: string
  readonly stamp: string
  readonly tree: WorkTree
  /** The path from the top of `tree`, of this folder and of the first one in that tree. */
  readonly scope: string
  readonly start: string
  readonly ignored: Ignored
  readonly rules: Rules
}

/** A folder that was listed. In `news`, `null` is a name that has no entry, and a gap is one that is as it was. */
interface Listed {
  readonly place: Place
  readonly names: ReadonlyArray<string>
  readonly news: Array<Draft | null>
  readonly old: Listing | undefined
}

/** A file or link that is not as it was. */
interface Unread {
  readonly listed: Listed
  readonly index: number
  readonly name: string
  readonly draft: Draft
}

const listingOf = ({ place: { stamp, ignored }, names, news, old }: Listed): Listing => {
  const oldAt = (name: string, index: number): number => (old?.names === names ? index : (old?.indexOf(name) ?? -1))
  const isAsOld =
    old?.names === names &&
    old.rules === ignored.key &&
    news.every((entry, index) => entry === null && old.modeAt(index) === 0)
  if (isAsOld) return old
  return Listing.of(
    stamp,
    ignored.key,
    names,
    names.map((name, index) => (news[index] === null ? undefined : (news[index] ?? old?.entryAt(oldAt(name, index))))),
  )
}

class Survey {
  readonly skipped = new Set<string>()
  readonly listed: Array<Listed> = []
  readonly #unread: Array<Unread> = []
  readonly #isDue = makePace()
  readonly #now = Date.now()
  readonly #folder: Folder
  readonly #contents: Contents
  readonly #previous: State
  readonly #signal: AbortSignal | undefined
  #excludes: ReadonlyArray<string> = []

  constructor(folder: Folder, contents: Contents, previous: State, signal: AbortSignal | undefined) {
    this.#folder = folder
    this.#contents = contents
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
      if (PathFilter.excludes(ignored.filter, scope + name, { directory: true })) ignored = NOTHING_IGNORED
      scope += `${name}/`
    }
    const stamp = stampOf(fs.statSync(root), this.#now)
    return { path: "", stamp, tree, scope, start: scope, ignored, rules: await Effect.runPromise(this.#folder.rules) }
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
    return { ...place, tree, scope: "", start: "", ignored: tree.excluded }
  }

  /** The walk's rules are quick and err towards hiding, so `isHidden` has to confirm this. */
  #seemsHidden({ rules }: Place, path: string, isFolder: boolean): boolean {
    return judge(rules, join(this.#folder.root, path), isFolder).access === "hidden"
  }

  #skip({ place, news, names }: Listed, index: number): void {
    news[index] = null
    this.skipped.add(place.path + names[index])
  }

  /** Looks at each name in a folder, and gives the folders among them. */
  async #list(outer: Place): Promise<Array<Place>> {
    const { root } = this.#folder
    const { path, stamp } = outer
    const old = this.#previous.listings.get(path)
    const isSameNames = stamp !== "" && old?.stamp === stamp
    const names = isSameNames ? old.names : orElse(() => namesIn(root, path), undefined)
    if (names === undefined) {
      if (path === "") throw new Error(`${root} cannot be listed.`)
      this.skipped.add(path.slice(0, -1))
      return []
    }
    const entered = path !== "" && names.includes(".git") ? await this.#nested(outer) : outer
    const { tree, scope } = entered
    const place = {
      ...entered,
      ignored: tree.enter(scope.slice(0, -1), entered.ignored, (name) => names.includes(name)),
    }
    const listed: Listed = { place, names, news: [], old }
    this.listed.push(listed)

    const lookAt = lookerIn(root, path, names)
    const isSameRules = old?.rules === place.ignored.key
    const telling: Array<{ name: string; type: "File" | "SymbolicLink" }> = []
    const folders: Array<{ index: number; stats: fs.Stats; isKnown: boolean }> = []
    for (let index = 0, name = names[0]; name !== undefined; name = names[++index]) {
      if (index % 64 === 63 && this.#isDue()) await breathe(this.#signal)
      const stats = lookAt(name)
      if (!stats) {
        if (stats === null) this.#skip(listed, index)
        else listed.news[index] = null
        continue
      }
      const kind = stats.mode & KIND_BITS
      if (kind === LINK) telling.push({ name, type: "SymbolicLink" })
      else if (name[0] === "." && fold(name) === ".cursorignore") telling.push({ name, type: "File" })
      const oldAt = isSameNames ? index : (old?.indexOf(name) ?? -1)
      const oldMode = old?.modeAt(oldAt) ?? 0
      const wasTaken = isSameRules && (oldMode & KIND_BITS) === kind
      if (name === ".git" || (!wasTaken && tree.ignores(place.ignored, scope + name, kind === FOLDER)))
        this.#skip(listed, index)
      else if (kind === FOLDER) folders.push({ index, stats, isKnown: oldMode === stats.mode })
      else if (!old?.isAsBefore(oldAt, stats))
        this.#unread.push({ listed, index, name, draft: (listed.news[index] = draftOf(stats, this.#now)) })
    }

    if (telling.length > 0)
      place.rules = await Effect.runPromise(entering(this.#folder, place.rules, join(root, path.slice(0, -1)), telling))
    const inner: Array<Place> = []
    for (const { index, stats, isKnown } of folders) {
      const name = names[index] ?? ""
      if (!isKnown && this.#seemsHidden(place, path + name, true) && (await isHidden(this.#folder, path + name, true)))
        this.#skip(listed, index)
      else {
        if (!isKnown) listed.news[index] = draftOf(stats, this.#now)
        inner.push({ ...place, path: `${path}${name}/`, scope: `${scope}${name}/`, stamp: stampOf(stats, this.#now) })
      }
    }
    return inner
  }

  async walk(): Promise<void> {
    const top = await this.#start()
    // Git looks its objects up while the folder is walked.
    const borrowing = this.#previous.listings.size === 0 ? top.tree.borrow(this.#contents, top.start) : undefined
    try {
      const stack = [top]
      let count = 0
      for (let place = stack.pop(); place !== undefined; place = stack.pop()) {
        if (this.#isDue()) await breathe(this.#signal)
        const before = this.#unread.length
        for (const inner of await this.#list(place)) stack.push(inner)
        if ((count += this.#unread.length - before + 1) > MAX_PATHS)
          throw new Error(
            `The folder has more than ${MAX_PATHS.toLocaleString("en-US")} files that Git does not ignore.`,
          )
      }
    } finally {
      await borrowing
    }
  }

  /** Takes the files that Git has stored unchanged from its packs, and gives the others. */
  async #borrow(): Promise<Array<Unread>> {
    if (this.#unread.length < MIN_BORROWED) return this.#unread
    let lender: { readonly place: Place; readonly lend: Awaited<ReturnType<WorkTree["borrow"]>> } | undefined
    for (const {
      listed: { place },
      name,
      draft,
    } of this.#unread) {
      if (lender?.place !== place) {
        if (this.#isDue()) await breathe(this.#signal)
        lender = { place, lend: await place.tree.borrow(this.#contents, place.start) }
      }
      const loan =
        kindOf(draft) === FILE && draft.size <= MAX_FILE_BYTES ? lender.lend?.(place.scope + name, draft) : undefined
      if (loan !== undefined) [draft.id, draft.at] = [loan.id, loan.at]
    }
    return this.#unread.filter(({ draft }) => draft.at === "")
  }

  async read(packer: Packer): Promise<void> {
    let room = MAX_COPIED_BYTES
    for (const { listed, index, name, draft } of (await this.#borrow()).sort((a, b) => a.draft.size - b.draft.size)) {
      if (this.#isDue()) await breathe(this.#signal)
      const path = listed.place.path + name
      if (this.#seemsHidden(listed.place, path, false) && (await isHidden(this.#folder, path, false)))
        this.#skip(listed, index)
      else if (draft.size > MAX_FILE_BYTES || (room -= draft.size) < 0) draft.id = unreadId(draft)
      else await fill(this.#folder.root, path, draft, packer, entryIn(this.#previous, path))
    }
  }

  /** Looks at a path that the walk passed over. One that is hidden or cannot be seen counts as unchanged. */
  async pin(path: string, packer: Packer): Promise<Entry | undefined> {
    if (this.#isDue()) await breathe(this.#signal)
    const { root } = this.#folder
    const known = entryIn(this.#previous, path)
    const stats = orElse(() => look(root, path), null)
    if (stats === undefined) return undefined
    const isAsKnown =
      stats === null ||
      (known !== undefined && isAsBefore(known, stats)) ||
      (await isHidden(this.#folder, path, stats.isDirectory()))
    return isAsKnown ? known : fill(root, path, draftOf(stats, this.#now), packer, known)
  }
}

export interface Request {
  readonly previous: State
  /** Paths to look at even if Git ignores them. */
  readonly pins: Iterable<string>
  /** Whether all that `previous` covers must be covered again, though an ignore file has changed. */
  readonly isSequel: boolean
  readonly signal?: AbortSignal | undefined
}

/** It gives `previous` itself if nothing has changed. */
export const survey = async (
  folder: Folder,
  contents: Contents,
  { previous, pins, isSequel, signal }: Request,
): Promise<State> => {
  const found = new Survey(folder, contents, previous, signal)
  const packer = contents.packer()
  await found.walk()
  await found.read(packer)
  const pinned = new Map<string, Entry | null>()
  const state = {
    listings: new Map(found.listed.map((listed) => [listed.place.path, listingOf(listed)])),
    skipped: found.skipped,
    pinned,
  }
  const covered = isSequel
    ? [...pathsToCompare(previous, state)].filter((path) => previous.pinned.has(path) || entryIn(previous, path))
    : []
  for (const path of [...pins, ...covered])
    if (isUnknown(state, path)) pinned.set(path, (await found.pin(path, packer)) ?? null)
  await packer.flush()
  const isAsPrevious =
    state.listings.size === previous.listings.size &&
    pathsToCompare(previous, state).size === 0 &&
    state.skipped.size === previous.skipped.size &&
    [...state.skipped].every((path) => previous.skipped.has(path))
  return isAsPrevious ? previous : state
}
