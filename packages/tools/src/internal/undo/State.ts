/**
 * A folder's files at one moment. It is held folder by folder and packed, so that a folder in which nothing has changed
 * costs next to nothing to load, to compare and to save again.
 */
import type { Stats } from "node:fs"
import { endianness } from "node:os"
import * as Schema from "effect/Schema"
import { parentsOf } from "./disk.ts"
import { isSame, type Transition, Version } from "./steps.ts"

/** A version, with the times that tell whether the file still has it. */
export interface Entry extends Version {
  readonly mtimeMs: number
  /** It is -1 if the file has to be read again. */
  readonly ctimeMs: number
}

export const versionOf = ({ mode, id, at, size, ino, uid, gid }: Version): Version => ({
  mode,
  id,
  at,
  size,
  ino,
  uid,
  gid,
})

type Look = Pick<Entry, "ctimeMs" | "mtimeMs" | "size" | "ino" | "mode">

export const isAsBefore = (a: Look, b: Look): boolean =>
  a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.mode === b.mode

const [MODE, SIZE, INO, UID, GID, MTIME, CTIME, COLUMNS] = [0, 1, 2, 3, 4, 5, 6, 7]

/** No name, link target or id has this in it. */
const SEPARATOR = "\0"

/** The names in one folder. A name that was passed over has the mode 0. */
export class Listing {
  /** Tells whether the folder still has these names. It is empty if that cannot be told. */
  readonly stamp: string
  /** Tells whether the same names are still ignored. */
  readonly rules: string
  readonly names: ReadonlyArray<string>
  readonly numbers: Float64Array
  /** Each name's `id` and `at`. */
  readonly texts: string
  #split: Array<string> | undefined
  #places: Map<string, number> | undefined

  constructor(stamp: string, rules: string, names: ReadonlyArray<string>, numbers: Float64Array, texts: string) {
    this.stamp = stamp
    this.rules = rules
    this.names = names
    this.numbers = numbers
    this.texts = texts
  }

  static of(
    stamp: string,
    rules: string,
    names: ReadonlyArray<string>,
    entries: ReadonlyArray<Entry | undefined>,
  ): Listing {
    const numbers = new Float64Array(names.length * COLUMNS)
    const texts = names.map((_, index) => {
      const entry = entries[index]
      if (entry === undefined) return SEPARATOR
      numbers.set(
        [entry.mode, entry.size, entry.ino, entry.uid, entry.gid, entry.mtimeMs, entry.ctimeMs],
        index * COLUMNS,
      )
      return entry.id + SEPARATOR + entry.at
    })
    return new Listing(stamp, rules, names, numbers, texts.join(SEPARATOR))
  }

  /** It is -1 for a name that is not here. */
  indexOf(name: string): number {
    return (this.#places ??= new Map(this.names.map((each, index) => [each, index]))).get(name) ?? -1
  }

  modeAt(index: number): number {
    return this.numbers[index * COLUMNS + MODE] ?? 0
  }

  isAsBefore(index: number, { mode, size, ino, mtimeMs, ctimeMs }: Stats): boolean {
    const [numbers, at] = [this.numbers, index * COLUMNS]
    return (
      numbers[at + CTIME] === ctimeMs &&
      numbers[at + MTIME] === mtimeMs &&
      numbers[at + SIZE] === size &&
      numbers[at + INO] === ino &&
      numbers[at + MODE] === mode
    )
  }

  entryAt(index: number): Entry | undefined {
    if (this.modeAt(index) === 0) return undefined
    const texts = (this.#split ??= this.texts.split(SEPARATOR))
    const number = (column: number): number => this.numbers[index * COLUMNS + column] ?? 0
    const [id = "", at = ""] = [texts[index * 2], texts[index * 2 + 1]]
    return {
      mode: number(MODE),
      id,
      at,
      size: number(SIZE),
      ino: number(INO),
      uid: number(UID),
      gid: number(GID),
      mtimeMs: number(MTIME),
      ctimeMs: number(CTIME),
    }
  }
}

export interface State {
  /** By the folder's path, which is empty or ends in `/`. */
  readonly listings: ReadonlyMap<string, Listing>
  /** What was there and was not looked into: ignored, hidden or unreadable. */
  readonly skipped: ReadonlySet<string>
  /** What was looked at although it is skipped. It is `null` where nothing was. */
  readonly pinned: ReadonlyMap<string, Entry | null>
}

export const EMPTY: State = { listings: new Map(), skipped: new Set(), pinned: new Map() }

export const entryIn = ({ listings, pinned }: State, path: string): Entry | undefined => {
  const cut = path.lastIndexOf("/") + 1
  const listing = listings.get(path.slice(0, cut))
  return pinned.get(path) ?? listing?.entryAt(listing.indexOf(path.slice(cut)))
}

/** Whether the state says nothing about the path, not even that it was missing. */
export const isUnknown = (state: State, path: string): boolean =>
  !state.pinned.has(path) &&
  entryIn(state, path) === undefined &&
  [path, ...parentsOf(path)].some((each) => state.skipped.has(each))

/** Every path at which two states may differ. */
export const pathsToCompare = (first: State, second: State): Set<string> => {
  const paths = new Set([...first.pinned.keys(), ...second.pinned.keys()])
  for (const [one, other] of [
    [first, second],
    [second, first],
  ] as const)
    for (const [folder, listing] of one.listings)
      if (other.listings.get(folder) !== listing) for (const name of listing.names) paths.add(folder + name)
  return paths
}

/** What was passed over the first time is left out. Otherwise a file would look new once an ignore rule was removed. */
export const compare = (first: State, second: State): Array<Transition> =>
  [...pathsToCompare(first, second)].flatMap((path) => {
    const [before, after] = [entryIn(first, path), entryIn(second, path)]
    return isSame(before, after) || isUnknown(first, path)
      ? []
      : [{ path, before: before && versionOf(before), after: after && versionOf(after) }]
  })

/** Every `at` in a state. */
export const placesIn = ({ listings, pinned }: State): Array<string> => [
  ...[...listings.values()].flatMap(({ texts }) => [
    ...new Set(texts.split(SEPARATOR).filter((_, index) => index % 2)),
  ]),
  ...Array.from(pinned.values(), (entry) => entry?.at ?? ""),
]

const Text = Schema.String
const StoredEntry = Schema.Struct({ ...Version.fields, mtimeMs: Schema.Number, ctimeMs: Schema.Number })
/** The listings, each as its folder, stamp, rules, names and texts. Then what is skipped, and what is pinned. */
const Stored = Schema.Tuple([
  Schema.Array(Schema.Tuple([Text, Text, Text, Text, Text])),
  Schema.Array(Text),
  Schema.Array(Schema.Tuple([Text, Schema.NullOr(StoredEntry)])),
])
const readStored = Schema.decodeSync(Schema.fromJsonString(Stored))

const littleEndian = (bytes: Buffer): Buffer => (endianness() === "LE" ? bytes : bytes.swap64())

/** One line of JSON, and then every listing's numbers as doubles. */
export const encode = ({ listings, skipped, pinned }: State): Buffer => {
  const stored: typeof Stored.Type = [
    Array.from(
      listings,
      ([folder, { stamp, rules, names, texts }]) => [folder, stamp, rules, names.join("/"), texts] as const,
    ),
    [...skipped],
    [...pinned],
  ]
  const numbers = Array.from(
    listings.values(),
    ({ numbers: { buffer, byteOffset, byteLength } }) => new Uint8Array(buffer, byteOffset, byteLength),
  )
  return Buffer.concat([Buffer.from(`${JSON.stringify(stored)}\n`), littleEndian(Buffer.concat(numbers))])
}

/** It throws if the bytes are damaged or cut short. */
export const decode = (bytes: Buffer): State => {
  const start = bytes.indexOf("\n") + 1
  const [stored, skipped, pinned] = readStored(bytes.toString("utf8", 0, start))
  const { buffer } = littleEndian(Buffer.from(new Uint8Array(bytes.subarray(start)).buffer))
  const listings = new Map<string, Listing>()
  let offset = 0
  for (const [folder, stamp, rules, joined, texts] of stored) {
    const names = joined === "" ? [] : joined.split("/")
    const numbers = new Float64Array(buffer, offset, names.length * COLUMNS)
    listings.set(folder, new Listing(stamp, rules, names, numbers, texts))
    offset += numbers.byteLength
  }
  // With a name fewer, the numbers would belong to other files.
  if (offset !== buffer.byteLength) throw new Error("The state has more numbers than names.")
  return { listings, skipped: new Set(skipped), pinned: new Map(pinned) }
}
