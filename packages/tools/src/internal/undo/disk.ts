/**
 * Looking at a folder without following a link. It calls Node directly and synchronously, because a repository has tens
 * of thousands of files, and handing each call to the thread pool costs several times as much as the call.
 */
import { isUtf8 } from "node:buffer"
import * as fs from "node:fs"
import { setImmediate } from "node:timers/promises"
import * as Predicate from "effect/Predicate"

/** How far the clock of a modern file system may lag. */
export const TICK_MS = 50

export const codeOf = (error: unknown): string => (Predicate.hasProperty(error, "code") ? String(error.code) : "")

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const orElse = <A, B>(operation: () => A, fallback: B): A | B => {
  try {
    return operation()
  } catch {
    return fallback
  }
}

/** Lets timers and sockets run, and throws if the work is no longer wanted. */
export const breathe = async (signal?: AbortSignal): Promise<void> => {
  await setImmediate()
  signal?.throwIfAborted()
}

/** A name that is not UTF-8 has each high byte as half a surrogate pair, which no real name holds. */
const ESCAPED = /([\udc80-\udcff])/u

export const nameOf = (bytes: Buffer): string =>
  isUtf8(bytes)
    ? bytes.toString()
    : Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : 0xdc00 + byte)).join("")

export const bytesOf = (name: string): string | Buffer =>
  ESCAPED.test(name)
    ? Buffer.concat(
        name
          .split(ESCAPED)
          .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) & 0xff) : Buffer.from(part))),
      )
    : name

export const onDisk = (root: string, path: string): string | Buffer => bytesOf(`${root}/${path}`)

export const namesIn = (root: string, path: string): Array<string> => {
  const names = fs.readdirSync(onDisk(root, path))
  return names.some((name) => name.includes("\ufffd"))
    ? fs.readdirSync(onDisk(root, path), "buffer").map(nameOf)
    : names
}

/** `a` and `a/b`, for `a/b/c`. */
export const parentsOf = (path: string): Array<string> =>
  Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))

const NO_THROW = { throwIfNoEntry: false }

export const lstat = (root: string, path: string): fs.Stats | undefined => fs.lstatSync(onDisk(root, path), NO_THROW)

/** A quick `lstat` for the names of one folder. It gives `null` if the system refuses. */
export const lookerIn = (
  root: string,
  folder: string,
  names: ReadonlyArray<string>,
): ((name: string) => fs.Stats | undefined | null) => {
  const prefix = `${root}/${folder}`
  const isPlain = !ESCAPED.test(prefix + names.join())
  return (name) => {
    try {
      return fs.lstatSync(isPlain ? prefix + name : bytesOf(prefix + name), NO_THROW)
    } catch {
      return null
    }
  }
}

/** Nothing is below a link, wherever the link leads. */
export const look = (root: string, path: string): fs.Stats | undefined =>
  parentsOf(path).every((parent) => lstat(root, parent)?.isDirectory()) ? lstat(root, path) : undefined

/** In case the file has become a FIFO or a link since it was seen. */
export const SAFELY = fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW

/** A regular file's bytes, if it can be read and has no more than `limit` of them. */
export const readSmall = (file: string | Buffer, limit: number): Buffer | undefined =>
  orElse(() => {
    const fd = fs.openSync(file, SAFELY)
    try {
      const stats = fs.fstatSync(fd)
      return stats.isFile() && stats.size <= limit ? fs.readFileSync(fd) : undefined
    } finally {
      fs.closeSync(fd)
    }
  }, undefined)
