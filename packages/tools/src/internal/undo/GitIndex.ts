/**
 * Reads a repository's index, as gitformat-index(5) describes it. Asking Git would need Git, and would run whatever the
 * repository's settings name.
 */
import * as fs from "node:fs"
import { bytesOf, orElse, readSmall } from "./disk.ts"

const MAX_BYTES = 2 ** 28
const [CTIME, MTIME, INO, SIZE, ID, FLAGS, NAME] = [0, 8, 20, 36, 40, 60, 62]
const IS_EXTENDED = 0x4000

/** The index is sorted by bytes, so names are compared with one character to a byte. */
const keyOf = (path: string): string => (/[^ -~]/.test(path) ? Buffer.from(bytesOf(path)).toString("latin1") : path)

export class GitIndex {
  readonly #names: Array<string> = []
  /** Where each entry starts. */
  readonly #offsets: Array<number> = []
  readonly #bytes: Buffer
  readonly #writtenAt: number
  /** A folder's files are asked for in order, so the next entry is tried first. */
  #last = -1

  /** An index that is missing or cannot be read tracks nothing. */
  constructor(file: string, hash: "sha1" | "sha256") {
    this.#writtenAt = orElse(() => fs.statSync(file).mtimeMs, 0)
    this.#bytes = readSmall(file, MAX_BYTES) ?? Buffer.alloc(0)
    if (this.#bytes.toString("latin1", 0, 4) === "DIRC") orElse(() => this.#parse(hash === "sha1" ? 0 : 12), undefined)
  }

  #parse(longerBy: number): void {
    const bytes = this.#bytes
    const text = bytes.toString("latin1")
    const version = bytes.readUInt32BE(4)
    let name = ""
    for (let left = bytes.readUInt32BE(8), offset = 12; left > 0; left--) {
      let start = offset + NAME + longerBy + (bytes.readUInt16BE(offset + FLAGS + longerBy) & IS_EXTENDED ? 2 : 0)
      let dropped = name.length
      if (version === 4) {
        // A name is given as the number of bytes to drop from the one before, and those to add.
        let byte = bytes.readUInt8(start++)
        for (dropped = byte & 127; byte & 128; dropped = (dropped + 1) * 128 + (byte & 127))
          byte = bytes.readUInt8(start++)
      }
      const end = text.indexOf("\0", start)
      if (end < 0) return
      this.#names.push((name = name.slice(0, name.length - dropped) + text.slice(start, end)))
      this.#offsets.push(offset)
      offset = version === 4 ? end + 1 : offset + ((end - offset + 8) & ~7)
    }
  }

  /** The position of the first name that is not before `key`. */
  #seek(key: string): number {
    if (this.#names[this.#last + 1] === key) return ++this.#last
    let [low, high] = [0, this.#names.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if ((this.#names[middle] ?? "") < key) low = middle + 1
      else high = middle
    }
    return (this.#last = low)
  }

  /** Whether the path is tracked, or is a folder with something tracked in it. */
  tracks(path: string): boolean {
    const key = keyOf(path)
    return this.#names[this.#seek(key)] === key || (this.#names[this.#seek(`${key}/`)]?.startsWith(`${key}/`) ?? false)
  }

  /** The objects of the files below a folder, whose path is empty or ends in `/`, and the position of the first. */
  below(folder: string): { readonly first: number; readonly ids: Array<string> } {
    const first = this.#seek(keyOf(folder))
    const offsets = this.#offsets.slice(first, this.#seek(`${keyOf(folder)}\u0100`))
    return { first, ids: offsets.map((offset) => this.#bytes.toString("hex", offset + ID, offset + FLAGS)) }
  }

  #isAt(offset: number, ms: number): boolean {
    return Math.abs(this.#bytes.readUInt32BE(offset) * 1e3 + this.#bytes.readUInt32BE(offset + 4) / 1e6 - ms) < 0.001
  }

  /** The file's position if it cannot have changed since Git read it, and otherwise -1. */
  positionOf(
    path: string,
    { size, ino, mtimeMs, ctimeMs }: Pick<fs.Stats, "size" | "ino" | "mtimeMs" | "ctimeMs">,
  ): number {
    const key = keyOf(path)
    const position = this.#seek(key)
    const offset = this.#offsets[position]
    if (offset === undefined || this.#names[position] !== key) return -1
    const isUnchanged =
      this.#bytes.readUInt32BE(offset + SIZE) === size &&
      this.#bytes.readUInt32BE(offset + INO) === ino % 2 ** 32 &&
      this.#isAt(offset + MTIME, mtimeMs) &&
      this.#isAt(offset + CTIME, ctimeMs)
    // A file that is as new as the index may have changed again within the same tick.
    return isUnchanged && ctimeMs < this.#writtenAt ? position : -1
  }
}
