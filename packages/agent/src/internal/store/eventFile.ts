/**
 * The file of one turn's events: a header line, then one line of JSON for each event. What follows the last line end is
 * a write that is under way or that a crash cut short. It is read from its end, so finding a late event is quick.
 */
import { fstatSync, readSync } from "node:fs"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { AgentError } from "../../AgentError.ts"
import type { Batch, Handle, Row } from "../../TurnEventStore.ts"
import { ownError } from "../errors/own.ts"
import { LINE_END } from "./log.ts"

const FORMAT = "caretwire-turn-events"
const VERSION = 1
/** More than the longest header. */
const FIRST_READ_BYTES = 4096

const Versioned = Schema.Struct({ format: Schema.Literal(FORMAT), version: Schema.Number })
const Header = Schema.Struct({
  ...Versioned.fields,
  conversation: Schema.String,
  id: Schema.String,
  /** A turn that was opened later has a higher one. */
  order: Schema.Number,
})
export type Header = typeof Header.Type

const parseVersioned = Schema.decodeOption(Schema.fromJsonString(Versioned))
const parseHeader = Schema.decodeOption(Schema.fromJsonString(Header))

export const headerLine = ({ conversation, id }: Handle, order: number): string =>
  `${JSON.stringify({ format: FORMAT, version: VERSION, conversation, id, order })}\n`

/** The last line of a batch has the batch's state. Any other is `runnable`, so a batch may be cut short anywhere. */
export interface Line extends Row, Pick<Batch, "state" | "at"> {}

export const eventLine = ({ sequence, at, state, json }: Line): string =>
  `{"sequence":${sequence},"at":${Math.floor(at)},"state":"${state}","event":${json}}\n`

export const batchLines = ({ after, events, state, at }: Batch): string =>
  events
    .map((json, index) =>
      eventLine({ sequence: after + index + 1, at, state: index === events.length - 1 ? state : "runnable", json }),
    )
    .join("")

const LINE_START = /^\{"sequence":(\d{1,15}),"at":(\d{1,15}),"state":"([a-z]{1,8})","event":/
const STATES: ReadonlyArray<Batch["state"]> = ["runnable", "waiting", "ended"]

const RESTORE = "Restore them, or remove their conversation with `caretwire conversations delete`."

export const damagedEvents = (where: string, why: string, advice: string = RESTORE): AgentError =>
  ownError(
    { _tag: "StoreDamaged" },
    `The events of ${where} cannot be read: ${why}. They were left as they are. ${advice}`,
  )

/** Throws an `AgentError` at anything else. */
export const parseLine = (path: string, text: string): Line => {
  const [line, start] = [text.trimEnd(), LINE_START.exec(text)]
  const state = STATES.find((known) => known === start?.[3])
  if (start === null || state === undefined || !line.endsWith("}")) throw damagedEvents(path, "a line is damaged")
  return { sequence: Number(start[1]), at: Number(start[2]), state, json: line.slice(start[0].length, -1) }
}

/** An open file. Its reads are small and nearly always cached, where a trip to the thread pool would cost more. */
export class EventFile {
  readonly size: number
  /** Undefined if a crash cut it short. The file then counts as empty. */
  readonly header: Header | undefined
  /** Where the first event begins. */
  readonly start: number

  readonly #path: string
  readonly #fd: number

  /** Throws an `AgentError` if the file is not ours, or is of a newer version. */
  constructor(path: string, fd: number) {
    this.#path = path
    this.#fd = fd
    this.size = fstatSync(fd).size
    const first = this.#bytes(0, Math.min(this.size, FIRST_READ_BYTES))
    this.start = first.indexOf(LINE_END) + 1
    if (this.start === 0 && this.size < FIRST_READ_BYTES) return
    const text = new TextDecoder().decode(first.subarray(0, this.start))
    this.header = Option.getOrUndefined(parseHeader(text))
    const version = (this.header ?? Option.getOrUndefined(parseVersioned(text)))?.version ?? VERSION
    if (version > VERSION)
      throw damagedEvents(path, `a newer caretwire wrote them, in version ${version}`, "Upgrade caretwire.")
    if (this.header === undefined) throw damagedEvents(path, "line 1 is damaged")
  }

  /** The last event, and where its line ends. */
  last(): (Line & { readonly end: number }) | undefined {
    for (const line of this.#backwards()) return line
    return undefined
  }

  /** Where the events that come after this number begin. */
  offsetAfter(sequence: number): number {
    if (sequence > 0) for (const line of this.#backwards()) if (line.sequence <= sequence) return line.end
    return this.start
  }

  *#backwards(): Generator<Line & { readonly end: number }> {
    if (this.header === undefined) return
    let position = this.size
    let held: Buffer = Buffer.alloc(0)
    for (;;) {
      const end = held.lastIndexOf(LINE_END) + 1
      const start = end > 1 ? held.lastIndexOf(LINE_END, end - 2) + 1 : 0
      if (end > 0 && (start > 0 || position <= this.start)) {
        yield { ...parseLine(this.#path, held.toString("utf8", start, end)), end: position + end }
        held = held.subarray(0, start)
      } else if (position <= this.start) return
      else {
        // Each read doubles what is held, so a long line is not copied again and again.
        const length = Math.min(position - this.start, Math.max(FIRST_READ_BYTES, held.length))
        position -= length
        held = Buffer.concat([this.#bytes(position, length), held])
      }
    }
  }

  #bytes(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length)
    readSync(this.#fd, bytes, 0, length, position)
    return bytes
  }
}
