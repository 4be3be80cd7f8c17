/**
 * Reads a repository's index, as gitformat-index(5) describes it. Asking Git would need Git, and would run whatever the
 * repository's settings name.
 */
import * as fs from "node:fs"
import { orElse, readSmall } from "./disk.ts"

const MAX_BYTES = 2 ** 30
const [CTIME, MTIME, INO, SIZE, ID, FLAGS, NAME] = [0, 8, 20, 36, 40, 60, 62]
const IS_EXTENDED = 0x4000

export class GitIndex {
  /** Where each tracked path's entry starts. */
  readonly #offsets = new Map<string, number>()
  readonly #folders = new Set<string>()
  readonly #bytes: Buffer
  readonly #writtenAt: number

  /** An index that is missing or cannot be read tracks nothing. */
  constructor(file: string, hash: "sha1" | "sha256") {
    this.#writtenAt = hash === "sha1" ? orElse(() => fs.statSync(file).mtimeMs, 0) : 0
    this.#bytes = readSmall(file, MAX_BYTES) ?? Buffer.alloc(0)
    if (this.#bytes.toString("latin1", 0, 4) === "DIRC") orElse(() => this.#parse(hash === "sha1" ? 0 : 12), undefined)
  }

  #parse(longerBy: number): void {
    const bytes = this.#bytes
    const version = bytes.readUInt32BE(4)
    let previous = ""
    let folder = ""
    for (let left = bytes.readUInt32BE(8), offset = 12; left > 0; left--) {
      let start = offset + NAME + longerBy + (bytes.readUInt16BE(offset + FLAGS + longerBy) & IS_EXTENDED ? 2 : 0)
      let dropped = previous.length
      if (version === 4) {
        // A name is given as the number of bytes to drop from the one before, and those to add.
        let byte = bytes.readUInt8(start++)
        for (dropped = byte & 127; byte & 128; dropped = (dropped + 1) * 128 + (byte & 127))
          byte = bytes.readUInt8(start++)
      }
      const end = bytes.indexOf(0, start)
      if (end < 0) return
      if (version === 4) previous = previous.slice(0, previous.length - dropped) + bytes.toString("latin1", start, end)
      const path = version === 4 ? Buffer.from(previous, "latin1").toString() : bytes.toString("utf8", start, end)
      this.#offsets.set(path, offset)
      const slash = path.lastIndexOf("/")
      if (slash > 0 && (slash !== folder.length || !path.startsWith(folder))) {
        folder = path.slice(0, slash)
        for (let cut = slash; cut > 0; cut = path.lastIndexOf("/", cut - 1)) this.#folders.add(path.slice(0, cut))
      }
      offset = version === 4 ? end + 1 : offset + ((end - offset + 8) & ~7)
    }
  }

  /** Whether the path is tracked, or is a folder with something tracked in it. */
  tracks(path: string): boolean {
    return this.#offsets.has(path) || this.#folders.has(path)
  }

  /** The object that Git made of the file, if the file cannot have changed since. */
  idOf(path: string, stats: Pick<fs.Stats, "size" | "ino" | "mtimeMs" | "ctimeMs">): string | undefined {
    const offset = this.#offsets.get(path)
    if (offset === undefined) return undefined
    const number = (field: number): number => this.#bytes.readUInt32BE(offset + field)
    const isAt = (field: number, ms: number): boolean =>
      Math.abs(number(field) * 1e3 + number(field + 4) / 1e6 - ms) < 0.001
    const isUnchanged =
      number(SIZE) === stats.size &&
      number(INO) === stats.ino % 2 ** 32 &&
      isAt(MTIME, stats.mtimeMs) &&
      isAt(CTIME, stats.ctimeMs)
    // A file that is as new as the index may have changed again within the same tick.
    return isUnchanged && stats.ctimeMs < this.#writtenAt
      ? this.#bytes.toString("hex", offset + ID, offset + FLAGS)
      : undefined
  }
}
