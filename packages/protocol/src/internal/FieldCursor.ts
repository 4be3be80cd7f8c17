/** Four bytes of a varint, which hold a length of up to 256 MiB. */
const MAX_SHIFT = 21
/** A varint of nine bytes cannot overflow 64 bits. */
const MAX_LONG_BYTES = 9
/** Up to this length, ASCII is quicker to decode here than by a call into Node. */
const MAX_SHORT_BYTES = 16
/** An array for each length, so that a text is the only thing allocated. */
const CODES = Array.from({ length: MAX_SHORT_BYTES + 1 }, (_, length) => Array.from({ length }, () => 0))

const shortAscii = (bytes: Buffer, start: number, end: number): string | undefined => {
  const codes = end - start <= MAX_SHORT_BYTES ? CODES[end - start] : undefined
  if (codes === undefined) return undefined
  for (let index = 0; index < codes.length; index++) {
    const byte = bytes[start + index] ?? 0
    if (byte >= 0x80) return undefined
    codes[index] = byte
  }
  return String.fromCharCode(...codes)
}

/**
 * Reads protobuf fields that are expected in a fixed order. It never throws: whatever it cannot read moves `at` past
 * `end` for good, so one comparison after the last field validates them all.
 */
export class FieldCursor {
  readonly #bytes: Buffer
  readonly end: number
  at: number

  constructor(bytes: Buffer, start: number, end: number) {
    this.#bytes = bytes
    this.at = start
    this.end = end
  }

  byte(): number {
    return this.#bytes[this.at++] ?? 0
  }

  /** Steps over `byte` if it comes next. */
  take(byte: number): boolean {
    if (this.at >= this.end || this.#bytes[this.at] !== byte) return false
    this.at++
    return true
  }

  /** Steps over two bytes if they come next. `pair` has the first one high. */
  takeTwo(pair: number): boolean {
    const { at } = this
    if (at + 2 > this.end || this.#bytes[at] !== pair >> 8 || this.#bytes[at + 1] !== (pair & 0xff)) return false
    this.at += 2
    return true
  }

  varint(): number {
    let value = 0
    for (let shift = 0; shift <= MAX_SHIFT; shift += 7) {
      const byte = this.byte()
      value |= (byte & 0x7f) << shift
      if (byte < 0x80) return value
    }
    this.#giveUp()
    return 0
  }

  skipLongVarint(): boolean {
    for (let count = 0; count < MAX_LONG_BYTES; count++) if (this.byte() < 0x80) return true
    return false
  }

  longVarint(): bigint {
    const start = this.at
    if (!this.skipLongVarint()) this.#giveUp()
    return this.#bytes.subarray(start, this.at).reduceRight((value, byte) => (value << 7n) | BigInt(byte & 0x7f), 0n)
  }

  /** Reads a length, and gives the position at which that field ends. */
  endOfField(): number {
    const length = this.varint()
    return this.at + length
  }

  /** A length-delimited field, as a view of the payload. */
  slice(): Uint8Array {
    const end = this.endOfField()
    const slice = this.#bytes.subarray(this.at, end)
    this.at = end
    return slice
  }

  text(): string {
    const end = this.endOfField()
    const start = this.at
    this.at = end
    const short = end > this.end ? "" : shortAscii(this.#bytes, start, end)
    if (short !== undefined) return short
    const text = this.#bytes.toString("utf8", start, end)
    // A replacement character may stand for invalid UTF-8, which is for the generated decoder to judge.
    if (text.includes("\uFFFD")) this.#giveUp()
    return text
  }

  #giveUp(): void {
    this.at = this.end + 1
  }
}
