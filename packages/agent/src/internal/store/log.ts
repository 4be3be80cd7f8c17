/**
 * A conversation's file: a header line, then one line for each entry, which begins with its checksum. What follows
 * the last line end is a save that a crash cut short, unless its checksum shows that only the line end is missing.
 */
import type { Stats } from "node:fs"
import { type FileHandle, open } from "node:fs/promises"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Entry } from "../../Conversation.ts"
import type { EntrySum } from "../../shared/EntrySum.ts"
import { decodeEntry } from "../../shared/StoreKit.ts"
import type { TurnRecord } from "../../TurnRecord.ts"
import { digest } from "../text/digest.ts"

const FORMAT = "caretwire-conversation-log"
/** Version 2 added turns, and the memos of messages. An entry of version 1 is one of version 2 too. */
export const VERSION = 2
export const CHECKSUM_LENGTH = 16
export const LINE_END = 0x0a
/** More than the longest header. */
export const HEADER_BYTES = 2048

const Header = Schema.fromJsonString(
  Schema.Struct({ format: Schema.Literal(FORMAT), version: Schema.Number, name: Schema.String }),
)

export const headerLine = (name: string): Buffer =>
  Buffer.from(`${JSON.stringify({ format: FORMAT, version: VERSION, name })}\n`)

export const readHeader = (bytes: Buffer): typeof Header.Type | undefined =>
  Option.getOrUndefined(
    Schema.decodeOption(Header)(new TextDecoder().decode(bytes.subarray(0, Math.max(0, bytes.indexOf(LINE_END))))),
  )

const checksum = (json: string): string => digest(json).slice(0, CHECKSUM_LENGTH)

/** An entry's last field has the statuses of the unfinished turns, so that a listing reads only the end of each log. */
export const entryLine = (entryJson: string, unfinished: ReadonlyArray<TurnRecord>): Buffer => {
  const statuses = [...new Set(unfinished.map(({ status }) => status))].join(" ")
  const json = statuses === "" ? entryJson : `${entryJson.slice(0, -1)},"unfinished":"${statuses}"}`
  return Buffer.from(`${checksum(json)} ${json}\n`)
}

export const UNFINISHED_AT_END = /,"unfinished":"([a-z ]+)"\}\s*$/

export const readEntry = (line: string): Entry | undefined => {
  const json = line.trimEnd().slice(CHECKSUM_LENGTH + 1)
  return line.startsWith(checksum(json)) ? decodeEntry(json) : undefined
}

/** Only the start of an entry's line can be what a crash left. Some file systems leave zeros. */
export const isCutShort = (line: string): boolean =>
  /^(?:[0-9a-f]{16} \{|(?:[0-9a-f]{0,16}|[0-9a-f]{16} )\0*$)/.test(line)

/** The end of the last whole line. */
export interface Position {
  readonly size: number
  readonly lines: number
  /** Where that line starts, and its first bytes, which for an entry are its checksum. */
  readonly lastStart: number
  readonly lastMark: string
  /** Whether an editor or a crash has taken its line end. */
  readonly lacksLineEnd: boolean
}

export const START: Position = { size: 0, lines: 0, lastStart: 0, lastMark: "", lacksLineEnd: false }

export const markOf = (line: Buffer): string => line.toString("latin1", 0, CHECKSUM_LENGTH)

/** The position after one more line. A line end that was lacking has been added before it. */
export const advance = ({ size, lines, lacksLineEnd }: Position, line: Buffer): Position => {
  const lastStart = size + Number(lacksLineEnd)
  return {
    size: lastStart + line.length,
    lines: lines + 1,
    lastStart,
    lastMark: markOf(line),
    lacksLineEnd: line.at(-1) !== LINE_END,
  }
}

/** A file, as far as it has been read or written. */
export interface Log {
  readonly version: number
  readonly sum: EntrySum
  readonly position: Position
  /** The file's status at that time, if it is known. */
  readonly stats: Stats | undefined
}

export const onFile = <A>(path: string, flags: string | number, use: (file: FileHandle) => Promise<A>): Promise<A> =>
  open(path, flags).then((file) => use(file).finally(() => file.close()))

/** The system's errors that may pass by themselves. A full disk waits for a person, who should hear of it at once. */
export const PASSING_ERRORS = /^E(AGAIN|BUSY|IO|MFILE|NFILE|STALE|TIMEDOUT)$/
