/**
 * A conversation's file: a header line, then one line for each entry, which begins with its checksum. What follows
 * the last line end is a save that a crash cut short, unless its checksum shows that only the line end is missing.
 */
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { Entry } from "../../Conversation.ts"
import { decodeEntry } from "../../shared/StoreKit.ts"
import { digest } from "../digest.ts"

const FORMAT = "caretwire-conversation-log"
const VERSION = 1
const CHECKSUM_LENGTH = 16
const LINE_END = 0x0a

const Header = Schema.fromJsonString(
  Schema.Struct({ format: Schema.Literal(FORMAT), version: Schema.Number, name: Schema.String }),
)

export const headerLine = (name: string): string => `${JSON.stringify({ format: FORMAT, version: VERSION, name })}\n`

const checksum = (json: string): string => digest(json).slice(0, CHECKSUM_LENGTH)

export const entryLine = (json: string): string => `${checksum(json)} ${json}\n`

export const readHeader = (bytes: Buffer): typeof Header.Type | undefined =>
  Option.getOrUndefined(
    Schema.decodeOption(Header)(new TextDecoder().decode(bytes.subarray(0, Math.max(0, bytes.indexOf(LINE_END))))),
  )

export interface Log {
  readonly entries: ReadonlyArray<Entry>
  /** Where the last whole entry ends. */
  readonly size: number
  /** What must be written before the next entry: a line end, if an editor or a crash has taken the last one. */
  readonly separator: string
}

/** Only the start of an entry's line can be what a crash left. Some file systems leave zeros. */
const CUT_SHORT = /^(?:[0-9a-f]{0,16}|[0-9a-f]{16} (?:\{.*)?)\0*$/s

const readLine = (line: string): Entry | undefined => {
  const json = line.trimEnd().slice(CHECKSUM_LENGTH + 1)
  return line.startsWith(checksum(json)) ? decodeEntry(json) : undefined
}

/** Fails with the reason why the file cannot be read. */
export const readLog = (bytes: Buffer): Result.Result<Log, string> => {
  const header = readHeader(bytes)
  if (header === undefined) return Result.fail("is damaged in line 1")
  if (header.version !== VERSION) return Result.fail(`has version ${header.version}, which needs a newer caretwire`)
  const entries: Array<Entry> = []
  let size = bytes.indexOf(LINE_END) + 1
  const damage = (): Result.Result<never, string> => Result.fail(`is damaged in line ${entries.length + 2}`)
  for (let end; (end = bytes.indexOf(LINE_END, size)) !== -1; size = end + 1) {
    const entry = readLine(bytes.toString("utf8", size, end))
    if (entry === undefined) return damage()
    entries.push(entry)
  }
  const tail = bytes.toString("utf8", size)
  const last = readLine(tail)
  if (last !== undefined) return Result.succeed({ entries: [...entries, last], size: bytes.length, separator: "\n" })
  return CUT_SHORT.test(tail) ? Result.succeed({ entries, size, separator: "" }) : damage()
}
