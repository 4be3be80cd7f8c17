/**
 * The bytes of the files that are kept. A version's `at` is `NAME:OFFSET` for a copy in one of our own packs, or
 * `NAME.git` for an object in a private Git directory, which holds hard links to a repository's packs. Those cost no
 * room, and outlast `git gc` and the repository itself.
 */
import { spawn } from "node:child_process"
import { createHash, randomBytes } from "node:crypto"
import { once } from "node:events"
import * as fs from "node:fs"
import { open, rm } from "node:fs/promises"
import { devNull } from "node:os"
import { delimiter, isAbsolute, join, sep } from "node:path"
import { breathe, orElse, readSmall, SAFELY } from "./disk.ts"
import type { Version } from "./steps.ts"

export const MAX_FILE_BYTES = 256 * 2 ** 20
/** A pack is removed only when nothing in it is needed, so it should not be large. */
const PACK_BYTES = 4 * 2 ** 20
const SLICE_BYTES = 2 ** 20
const GIT_TIMEOUT_MS = 120_000

const newName = (): string => randomBytes(8).toString("hex")
const holderOf = (at: string): string => at.replace(/:\d+$/, "")

export const idOf = async (bytes: Buffer): Promise<string> => {
  const hash = createHash("sha1").update(`blob ${bytes.length}\0`)
  for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
    if (start > 0) await breathe()
    hash.update(bytes.subarray(start, start + SLICE_BYTES))
  }
  return hash.digest("hex")
}

/** Nothing, if the file cannot be read or is too large. */
export const readFile = async (file: string | Buffer, size: number): Promise<Buffer | undefined> => {
  if (size <= SLICE_BYTES) return readSmall(file, MAX_FILE_BYTES)
  const handle = size > MAX_FILE_BYTES ? undefined : await open(file, SAFELY).catch(() => undefined)
  return handle
    ?.readFile()
    .catch(() => undefined)
    .finally(() => handle.close())
}

/** Collects copies. They are on disk once `flush` has ended. */
export class Packer {
  readonly #directory: string
  #name = newName()
  #pieces: Array<Buffer> = []
  #size = 0

  constructor(directory: string) {
    this.#directory = directory
  }

  /** Gives the copy's `at`. */
  async add(bytes: Buffer): Promise<string> {
    if (this.#size + bytes.length > PACK_BYTES) await this.flush()
    const at = `${this.#name}:${this.#size}`
    this.#pieces.push(bytes)
    this.#size += bytes.length
    return at
  }

  async flush(): Promise<void> {
    const [first, second] = this.#pieces
    if (first === undefined) return
    const file = await open(join(this.#directory, this.#name), "wx", 0o600)
    try {
      await file.writeFile(second === undefined ? first : Buffer.concat(this.#pieces))
      await file.sync()
    } finally {
      await file.close()
    }
    ;[this.#name, this.#pieces, this.#size] = [newName(), [], 0]
  }
}

export class Contents {
  readonly #directory: string
  readonly #project: string

  /** No program is run from below `project`. */
  constructor(directory: string, project: string) {
    this.#directory = directory
    this.#project = project
  }

  packer(): Packer {
    return new Packer(this.#directory)
  }

  /** Git sees only the private directory, and so no setting, hook or filter of the repository's or the user's. */
  async #catFile(name: string, format: string, ids: ReadonlyArray<string>): Promise<Buffer> {
    // Under `npm run` the PATH leads into the project, where a command may have put a `git` of its own.
    const folders = (process.env["PATH"] ?? "")
      .split(delimiter)
      .filter(
        (folder) =>
          isAbsolute(folder) &&
          !`${orElse(() => fs.realpathSync(folder), folder)}${sep}`.startsWith(this.#project + sep),
      )
    if (folders.length === 0) throw new Error("No folder of the PATH is outside the project.")
    const cwd = join(this.#directory, name)
    const env = { PATH: folders.join(delimiter), GIT_DIR: cwd, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull }
    // From a file, Git reads on while this thread is busy.
    const input = join(cwd, "wanted")
    fs.writeFileSync(input, `${ids.join("\n")}\n`, { mode: 0o600 })
    const fd = fs.openSync(input, "r")
    try {
      const child = spawn("git", ["cat-file", format, "--buffer"], {
        cwd,
        env,
        stdio: [fd, "pipe", "ignore"],
        timeout: GIT_TIMEOUT_MS,
        windowsHide: true,
      })
      const [output] = await Promise.all([child.stdout?.toArray(), once(child, "close")])
      return Buffer.concat(output ?? [])
    } finally {
      fs.closeSync(fd)
      fs.rmSync(input, { force: true })
    }
  }

  /**
   * Links a repository's packs, and gives the size of each of these objects that is in them. Without Git, or on another
   * file system, nothing is borrowed.
   */
  async borrow(
    objects: string,
    ids: ReadonlyArray<string>,
  ): Promise<{ readonly at: string; readonly sizes: ReadonlyArray<number> }> {
    const at = `${newName()}.git`
    const directory = join(this.#directory, at)
    try {
      const packs = fs
        .readdirSync(join(objects, "pack"), { withFileTypes: true })
        .filter((file) => file.isFile() && /\.(pack|idx)$/.test(file.name))
      if (packs.length === 0) return { at, sizes: [] }
      for (const folder of ["objects/pack", "refs"])
        fs.mkdirSync(join(directory, folder), { recursive: true, mode: 0o700 })
      fs.writeFileSync(join(directory, "HEAD"), "ref: refs/heads/none\n", { mode: 0o600 })
      for (const { name } of packs) fs.linkSync(join(objects, "pack", name), join(directory, "objects/pack", name))
      const lines = await this.#catFile(at, "--batch-check=%(objectsize)", ids)
      return { at, sizes: lines.toString("latin1").split("\n").slice(0, -1).map(Number) }
    } catch {
      await rm(directory, { recursive: true, force: true })
      return { at, sizes: [] }
    }
  }

  #readCopy({ at, size }: Version): Buffer {
    const fd = fs.openSync(join(this.#directory, holderOf(at)), "r")
    try {
      const bytes = Buffer.alloc(size)
      fs.readSync(fd, bytes, 0, size, Number(at.slice(at.indexOf(":") + 1)))
      return bytes
    } finally {
      fs.closeSync(fd)
    }
  }

  /** The bytes of these files, by id. One that is lost or does not match its hash is left out. */
  async read(versions: ReadonlyArray<Version>): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>()
    const take = async (id: string, bytes: Buffer | undefined): Promise<unknown> =>
      bytes && (await idOf(bytes)) === id && found.set(id, bytes)
    const borrowed = new Map<string, Array<string>>()
    for (const version of versions) {
      const { at, id } = version
      if (at.endsWith(".git")) (borrowed.get(at) ?? borrowed.set(at, []).get(at))?.push(id)
      else if (at !== "")
        await take(
          id,
          orElse(() => this.#readCopy(version), undefined),
        )
    }
    for (const [at, ids] of borrowed) {
      const output = await this.#catFile(at, "--batch=%(objectsize)", ids).catch(() => Buffer.alloc(0))
      let offset = 0
      for (const id of ids) {
        const start = output.indexOf("\n", offset) + 1
        const size = Number(output.toString("latin1", offset, start))
        offset = Number.isNaN(size) ? start : start + size + 1
        await take(id, output.subarray(start, start + size))
      }
    }
    return found
  }

  /** The room that the copies of these versions take, counting none that is in `counted`, to which it adds them. */
  static bytesOf(versions: Iterable<Version>, counted: Set<string>): number {
    let bytes = 0
    for (const { at, size } of versions) if (!counted.has(at) && counted.add(at) && at.includes(":")) bytes += size
    return bytes
  }

  /** Removes whatever holds none of these places. */
  async sweep(needed: ReadonlyArray<string>): Promise<void> {
    const unused = new Set(fs.readdirSync(this.#directory))
    for (const at of needed) unused.delete(holderOf(at))
    for (const name of unused) await rm(join(this.#directory, name), { recursive: true, force: true })
  }
}
