/** The running sum of a conversation's entries: what is live, how much is dead, and when a store should compact. */
import type { Conversation, Entry, WireState } from "../Conversation.ts"
import { changedTurns } from "../internal/store/turnRecords.ts"
import type { Message } from "../Message.ts"
import { isUnfinished, type TurnRecord } from "../TurnRecord.ts"

/** What an entry, a message's part or a blob costs besides its content. */
const OVERHEAD = 64
const FIELD_OVERHEAD = 16
const MIB = 1024 * 1024
/** Fewer dead bytes are not worth a rewrite. */
const MIN_DEAD_BYTES = 64 * 1024
/** A larger entry is split, if the rest of the conversation is no larger than it is. */
const LARGE_ENTRY_BYTES = 4 * MIB
/** A larger entry is always split, since its JSON might not fit in a string. */
const HUGE_ENTRY_BYTES = 64 * MIB
/** The size of the entries that a rewrite makes. V8 is slow to free strings of more than 128 KiB. */
const PIECE_BYTES = 64 * 1024

const memoBytes = (holder: object): number => ("memo" in holder ? (JSON.stringify(holder.memo)?.length ?? 0) : 0)

const messageBytes = (message: Message): number => {
  let bytes = OVERHEAD + memoBytes(message)
  for (const part of message.content) {
    const body = part.type === "image" ? part.data : part.type === "tool-call" ? JSON.stringify(part.args) : part.text
    bytes += OVERHEAD + body.length + memoBytes(part)
  }
  return bytes
}

/** Roughly, the size of these messages' texts, arguments, images and memos. */
export const bytesOf = (messages: ReadonlyArray<Message>): number =>
  messages.reduce((sum, message) => sum + messageBytes(message), 0)

const blobBytes = (data: Uint8Array): number => 2 * OVERHEAD + data.length
const blobsBytes = ({ blobs }: Entry): number => blobs.reduce((sum, [, data]) => sum + blobBytes(data), 0)
const wireBytes = (wire: WireState | undefined): number => (wire ? 4 * OVERHEAD + (wire.checkpoint?.length ?? 0) : 0)

/** A turn's record may hold any data, images too. */
const dataBytes = (data: unknown): number => {
  if (typeof data === "string" || data instanceof Uint8Array) return data.length
  if (typeof data !== "object" || data === null) return 0
  return Object.values(data).reduce((sum: number, value) => sum + FIELD_OVERHEAD + dataBytes(value), 0)
}

/** `total` counts all that was added, and the others what is live. */
interface Sizes {
  readonly messages: number
  readonly blobs: number
  readonly wire: number
  readonly turns: number
  readonly total: number
}

const live = ({ messages, blobs, wire, turns }: Sizes): number => messages + blobs + wire + turns

interface Piece {
  readonly at: number
  readonly messages: Array<Message>
  readonly blobs: Array<[string, Uint8Array]>
  turns?: Array<TurnRecord>
}

/** Adds the item to the piece, and gives its size. */
const put = (piece: Piece, item: Message | [string, Uint8Array] | TurnRecord): number => {
  if (Array.isArray(item)) {
    piece.blobs.push(item)
    return blobBytes(item[1])
  }
  if ("role" in item) {
    piece.messages.push(item)
    return messageBytes(item)
  }
  ;(piece.turns ??= []).push(item)
  return dataBytes(item)
}

/** How to save an entry: add it, or write the conversation anew to drop what is dead or to split the entry. */
export type Save = "append" | "compact" | "split"

export class EntrySum {
  #messages: Array<Message> = []
  #blobs = new Map<string, Uint8Array>()
  #turns = new Map<string, TurnRecord>()
  /** Whether others see the three collections, so that a change must copy them first. */
  #isShared = false
  #wire: WireState | undefined
  #unfinished: ReadonlyArray<TurnRecord> = []
  #updatedAt = 0
  #sizes: Sizes = { messages: 0, blobs: 0, wire: 0, turns: 0, total: 0 }

  /** Roughly, the size of what is live. */
  get bytes(): number {
    return live(this.#sizes)
  }

  get updatedAt(): number {
    return this.#updatedAt
  }

  turn(id: string): TurnRecord | undefined {
    return this.#turns.get(id)
  }

  /** The turns that have not ended, oldest first. */
  get unfinished(): ReadonlyArray<TurnRecord> {
    return this.#unfinished
  }

  /** The records that `entry` would add or change. */
  turnsChangedBy(entry: Entry): ReadonlyMap<string, TurnRecord> {
    return changedTurns(this.#turns, entry)
  }

  /** What {@link unfinished} would be after `entry`. */
  unfinishedWith(entry: Entry): ReadonlyArray<TurnRecord> {
    const changed = this.turnsChangedBy(entry)
    if (changed.size === 0) return this.#unfinished
    const isOpen = (record: TurnRecord | undefined): boolean => record !== undefined && isUnfinished(record.status)
    // Only a turn that had ended and is taken up again needs all the others to find its place.
    const isReopened = (record: TurnRecord): boolean =>
      isOpen(record) && this.#turns.has(record.id) && !isOpen(this.#turns.get(record.id))
    const before = [...changed.values()].some(isReopened)
      ? this.#turns
      : this.#unfinished.map((record) => [record.id, record] as const)
    return [...new Map([...before, ...changed]).values()].filter(isOpen)
  }

  /** The conversation as it is now. Its messages and blobs are the objects that were added, never copies. */
  conversation(): Conversation {
    this.#isShared = true
    return {
      messages: this.#messages,
      blobs: this.#blobs,
      wire: this.#wire,
      turns: this.#turns,
      updatedAt: this.#updatedAt,
    }
  }

  /** An equal sum that changes independently. It takes constant time. */
  fork(): EntrySum {
    const fork = new EntrySum()
    fork.#isShared = this.#isShared = true
    fork.#messages = this.#messages
    fork.#blobs = this.#blobs
    fork.#turns = this.#turns
    fork.#unfinished = this.#unfinished
    fork.#wire = this.#wire
    fork.#updatedAt = this.#updatedAt
    fork.#sizes = this.#sizes
    return fork
  }

  add(entry: Entry): this {
    this.#sizes = this.#sizesWith(entry)
    this.#unfinished = this.unfinishedWith(entry)
    if (entry.clearsMessages || this.#isShared) this.#messages = entry.clearsMessages ? [] : this.#messages.slice()
    if (entry.clearsBlobs || this.#isShared) this.#blobs = new Map(entry.clearsBlobs ? [] : this.#blobs)
    if (this.#isShared) this.#turns = new Map(this.#turns)
    this.#isShared = false
    for (const [id, record] of this.turnsChangedBy(entry)) this.#turns.set(id, record)
    for (const message of entry.messages) this.#messages.push(message)
    for (const [id, data] of entry.blobs) this.#blobs.set(id, data)
    this.#wire = entry.wire ?? this.#wire
    this.#updatedAt = entry.at
    return this
  }

  /** A rewrite waits until it frees as much as it writes, so saving costs time in proportion to what is saved. */
  howToSave(entry: Entry): Save {
    const next = this.#sizesWith(entry)
    const added = next.total - this.#sizes.total
    if (added > Math.max(LARGE_ENTRY_BYTES, Math.min(HUGE_ENTRY_BYTES, live(next) - added))) return "split"
    return next.total - live(next) > Math.max(MIN_DEAD_BYTES, live(next)) ? "compact" : "append"
  }

  /** The sum that a store holds once it has saved `entry` by a rewrite. */
  rewrittenWith(entry: Entry): EntrySum {
    const sum = this.fork().add(entry)
    sum.#sizes = { ...sum.#sizes, total: sum.bytes }
    return sum
  }

  /** Small entries that add up to this sum, with nothing dead. There is at least one. */
  *pieces(): Generator<Entry> {
    const { messages, blobs, wire, turns, updatedAt: at } = this.conversation()
    const empty = (): Piece => ({ at, messages: [], blobs: [] })
    let [piece, bytes] = [empty(), 0]
    for (const item of [...messages, ...blobs, ...turns.values()]) {
      if (bytes >= PIECE_BYTES) {
        yield piece
        ;[piece, bytes] = [empty(), 0]
      }
      bytes += put(piece, item)
    }
    yield { ...piece, ...(wire && { wire }) }
  }

  #sizesWith(entry: Entry): Sizes {
    const before = this.#sizes
    const [messages, blobs, wire] = [bytesOf(entry.messages), blobsBytes(entry), wireBytes(entry.wire)]
    let keptBlobs = before.blobs
    for (const [id] of entry.blobs) {
      const replaced = this.#blobs.get(id)
      if (replaced !== undefined) keptBlobs -= blobBytes(replaced)
    }
    let turns = before.turns
    for (const [id, record] of this.turnsChangedBy(entry)) turns += dataBytes(record) - dataBytes(this.#turns.get(id))
    return {
      messages: (entry.clearsMessages ? 0 : before.messages) + messages,
      blobs: (entry.clearsBlobs ? 0 : keptBlobs) + blobs,
      wire: entry.wire === undefined ? before.wire : wire,
      turns,
      total: before.total + OVERHEAD + messages + blobs + wire + dataBytes(entry.turns),
    }
  }
}
