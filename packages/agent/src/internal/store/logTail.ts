/** What the end of a log tells about its turns, at a cost that does not grow with the log. */
import { closeSync, fstatSync, openSync, readSync } from "node:fs"
import { type TurnRecord, Unfinished } from "../../TurnRecord.ts"
import { HEADER_BYTES, LINE_END, readEntry, readHeader, UNFINISHED_AT_END, VERSION } from "./log.ts"

/** More than the longest list of statuses. */
const STATUSES_BYTES = 128
/** How far back a record is looked for, first and at most. */
const REACHES = [16 * 1024, 1024 * 1024]

const withFile = <A>(path: string, use: (descriptor: number) => A): A => {
  const descriptor = openSync(path, "r")
  try {
    return use(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

const bytesAt = (descriptor: number, position: number, length: number): Buffer => {
  const buffer = Buffer.allocUnsafe(length)
  return buffer.subarray(0, readSync(descriptor, buffer, 0, length, position))
}

/** Undefined unless the file ends in a whole line. */
const lastBytes = (descriptor: number, length: number): Buffer | undefined => {
  const { size } = fstatSync(descriptor)
  const bytes = bytesAt(descriptor, Math.max(0, size - length), Math.min(size, length))
  return bytes.at(-1) === LINE_END ? bytes : undefined
}

/**
 * The name of the log's conversation, unless it surely has no turn that is stored with one of these statuses. It is
 * synchronous because it is asked of every log, and four trips to the thread pool would cost ten times as much.
 */
export const nameIfAny = (path: string, statuses: ReadonlyArray<Unfinished>): string | undefined =>
  withFile(path, (descriptor) => {
    const end = lastBytes(descriptor, STATUSES_BYTES)?.toString("latin1")
    const found = end === undefined ? Unfinished.literals.join() : (UNFINISHED_AT_END.exec(end)?.[1] ?? "")
    if (!statuses.some((status) => found.includes(status))) return undefined
    return readHeader(bytesAt(descriptor, 0, HEADER_BYTES))?.name
  })

/** A turn's record, if it was saved lately. Undefined means that only the whole log can tell. */
export const recentTurn = (path: string, id: string): TurnRecord | undefined =>
  withFile(path, (descriptor) => {
    if (readHeader(bytesAt(descriptor, 0, HEADER_BYTES))?.version !== VERSION) return undefined
    const mention = `"id":${JSON.stringify(id)}`
    for (const reach of REACHES) {
      // The first is the header or the end of a longer line, and the last is empty.
      const lines = lastBytes(descriptor, reach)?.toString().split("\n").slice(1, -1) ?? []
      for (const line of lines.reverse()) {
        if (!line.includes(mention) && !line.includes('"clearsMessages":true')) continue
        const entry = readEntry(line)
        const record = entry?.turns?.findLast((turn) => turn.id === id)
        if (record !== undefined || entry === undefined || entry.clearsMessages) return record
      }
    }
    return undefined
  })
