/** Reads a log in pieces, and no more of it than has changed since it was last read or written. */
import { constants } from "node:buffer"
import { closeSync, fstatSync, openSync, type Stats } from "node:fs"
import type { FileHandle } from "node:fs/promises"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { AgentError } from "../../AgentError.ts"
import { EntrySum } from "../../shared/EntrySum.ts"
import { damaged, unavailable } from "../../shared/StoreKit.ts"
import {
  advance,
  CHECKSUM_LENGTH,
  isCutShort,
  LINE_END,
  type Log,
  markOf,
  onFile,
  readEntry,
  readHeader,
  START,
  VERSION,
} from "./log.ts"

const PIECE_BYTES = 256 * 1024
/** No line was written that did not fit in a string, and a character takes three bytes at most. */
const MAX_LINE_BYTES = 3 * constants.MAX_STRING_LENGTH

/** A network file system may answer `stat` from its cache. It asks the server when a file is opened. */
const freshStats = (path: string): Stats => {
  const descriptor = openSync(path, "r")
  try {
    return fstatSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

const isUnchanged = (before: Stats | undefined, now: Stats): boolean =>
  before?.ino === now.ino &&
  before.size === now.size &&
  before.mtimeMs === now.mtimeMs &&
  before.ctimeMs === now.ctimeMs

/** A compaction makes a new file. A backup that is restored may not, so the last line must also be where it was. */
const hasOnlyGrown = async ({ position, stats }: Log, file: FileHandle, now: Stats): Promise<boolean> => {
  if (stats?.ino !== now.ino || stats.birthtimeMs !== now.birthtimeMs) return false
  if (now.size <= position.size || position.lacksLineEnd || position.lines < 2) return false
  const { buffer } = await file.read(Buffer.alloc(CHECKSUM_LENGTH), { position: position.lastStart })
  return markOf(buffer) === position.lastMark
}

/** Each line with its line end, then what follows the last one. The lines of one piece come together. */
async function* linesOf(file: FileHandle, start: number, signal: AbortSignal): AsyncGenerator<Array<Buffer>> {
  let open: Array<Buffer> = []
  for (let position = start; open.length * PIECE_BYTES <= MAX_LINE_BYTES;) {
    signal.throwIfAborted()
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(PIECE_BYTES), { position })
    if (bytesRead === 0) return yield open.length === 0 ? [] : [Buffer.concat(open)]
    position += bytesRead
    const piece = buffer.subarray(0, bytesRead)
    const lines: Array<Buffer> = []
    let from = 0
    for (let end; (end = piece.indexOf(LINE_END, from) + 1) !== 0; from = end, open = [])
      lines.push(open.length === 0 ? piece.subarray(from, end) : Buffer.concat([...open, piece.subarray(from, end)]))
    if (from < piece.length) open.push(piece.subarray(from))
    yield lines
  }
  throw new Error("a line of the log is too long to be an entry.")
}

/** Gives the log, or what is wrong with the file. */
const readFrom = async (file: FileHandle, known: Log | undefined, signal: AbortSignal): Promise<Log | string> => {
  const stats = await file.stat()
  const resumed = known !== undefined && (await hasOnlyGrown(known, file, stats)) ? known : undefined
  const sum = resumed?.sum ?? new EntrySum()
  let position = resumed?.position ?? START
  let version = resumed?.version ?? VERSION
  const damage = (): string => `is damaged in line ${position.lines + 1}`
  for await (const lines of linesOf(file, position.size, signal))
    for (const line of lines) {
      if (position.lines === 0) {
        version = readHeader(line)?.version ?? 0
        if (version < 1) return damage()
        if (version !== 1 && version !== VERSION) return `has version ${version}, which needs a newer caretwire`
      } else {
        const text = line.toString()
        const entry = readEntry(text)
        if (entry === undefined)
          return line.at(-1) !== LINE_END && isCutShort(text) ? { version, sum, position, stats } : damage()
        sum.add(entry)
      }
      position = advance(position, line)
    }
  return position.lines === 0 ? damage() : { version, sum, position, stats }
}

/** Gives undefined if there is no file. It may add to the sum of `known`, which is the log as it was last seen. */
export const readLog = (
  name: string,
  path: string,
  known: Log | undefined,
): Effect.Effect<Log | undefined, AgentError> =>
  Effect.tryPromise({
    try: async (signal) => {
      try {
        if (known !== undefined && isUnchanged(known.stats, freshStats(path))) return known
        return await onFile(path, "r", (file) => readFrom(file, known, signal))
      } catch (error) {
        if (Predicate.hasProperty(error, "code") && error.code === "ENOENT") return undefined
        throw error
      }
    },
    catch: (cause) => unavailable(cause instanceof Error ? cause.message : String(cause), cause),
  }).pipe(Effect.flatMap((log) => (typeof log === "string" ? damaged(name, `${path} ${log}`) : Effect.succeed(log))))
