/** Room for the tags and lengths of eight fields. */
const HEADROOM = 48
const [VARINT, LENGTH_DELIMITED] = [0, 2]

/**
 * Writes protobuf fields with numbers below 16, from the last to the first, so that a length is known by the time that
 * it is needed.
 */
export class FieldWriter {
  readonly #bytes: Buffer
  /** Where the bytes that have been written begin. */
  at: number

  /** `contentBytes` is the size of all the strings and bytes to come. */
  constructor(contentBytes: number) {
    this.at = contentBytes + HEADROOM
    this.#bytes = Buffer.allocUnsafe(this.at)
  }

  /** Zero is the default, and is left out. */
  varint(field: number, value: number = 0): this {
    return value === 0 ? this : this.#head(field, VARINT, value)
  }

  /** Empty text is the default, and is left out. */
  string(field: number, text: string): this {
    if (text === "") return this
    const length = Buffer.byteLength(text)
    this.#bytes.write(text, (this.at -= length))
    return this.#head(field, LENGTH_DELIMITED, length)
  }

  /** Content for {@link enclose}. */
  bytes(content: Uint8Array): this {
    this.#bytes.set(content, (this.at -= content.length))
    return this
  }

  /** Makes all that has been written before `end` the content of a field. */
  enclose(field: number, end: number = this.#bytes.length): this {
    return this.#head(field, LENGTH_DELIMITED, end - this.at)
  }

  finish(): Uint8Array {
    return this.#bytes.subarray(this.at)
  }

  #head(field: number, wireType: number, value: number): this {
    let size = 1
    for (let rest = value >>> 7; rest > 0; rest >>>= 7) size++
    let at = (this.at -= 1 + size)
    this.#bytes[at++] = (field << 3) | wireType
    for (; value >= 0x80; value >>>= 7) this.#bytes[at++] = (value & 0x7f) | 0x80
    this.#bytes[at] = value
    return this
  }
}
