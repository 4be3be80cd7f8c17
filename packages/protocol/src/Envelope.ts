/** Connect's stream framing: a flag byte, a big-endian length, then the payload. It does not read the payloads. */
import * as Predicate from "effect/Predicate"
import { ProtocolError } from "./ProtocolError.ts"

const HEADER_BYTES = 5

/** The flag of a gzipped payload. */
export const COMPRESSED = 0b01
/** The flag of the last frame, whose payload is JSON. */
export const END_STREAM = 0b10
/** The default limit on one frame, before and after inflation: 64 MiB. */
export const MAX_FRAME_BYTES = 64 * 1024 * 1024

/** Frames each payload, into one buffer. */
export const encode = (payloads: ReadonlyArray<Uint8Array>, flags = 0): Buffer => {
  const framed = Buffer.allocUnsafe(payloads.reduce((size, payload) => size + HEADER_BYTES + payload.length, 0))
  let offset = 0
  for (const payload of payloads) {
    framed[offset] = flags
    framed.writeUInt32BE(payload.length, offset + 1)
    framed.set(payload, offset + HEADER_BYTES)
    offset += HEADER_BYTES + payload.length
  }
  return framed
}

/** Receives one inflated payload as a range of `bytes`, so that a small frame costs no view and no copy. */
export type Visitor = (bytes: Buffer, start: number, end: number, isEndStream: boolean) => void

/** Settings of a {@link Decoder}. */
export interface DecoderOptions {
  /** Default: {@link MAX_FRAME_BYTES}. */
  readonly maxFrameBytes?: number | undefined
  /** Whether the peer declared gzip. Without it, a compressed frame is an error. Default: false. */
  readonly isGzip?: boolean | undefined
}

/**
 * Finds frames in bytes that are cut anywhere. Each byte is copied at most once.
 *
 * ```ts
 * import { Envelope } from "caretwire/protocol"
 *
 * const framed = Envelope.encode([Buffer.from("one"), Buffer.from("two")])
 * new Envelope.Decoder().push(framed, (bytes, start, end) => console.log(bytes.toString("utf8", start, end)))
 * ```
 */
export class Decoder {
  readonly #limit: number
  readonly #isGzip: boolean
  /** The header or the payload that the last chunk ended in. */
  #partial: Buffer | undefined
  #filled = 0
  /** The flags of the payload in `#partial`; undefined while that holds a header. */
  #flags: number | undefined

  constructor(options: DecoderOptions = {}) {
    this.#limit = options.maxFrameBytes ?? MAX_FRAME_BYTES
    this.#isGzip = options.isGzip ?? false
  }

  /** Whether the bytes so far stop inside a frame. At the end of a body, that is a truncation. */
  get isMidFrame(): boolean {
    return this.#partial !== undefined
  }

  /** How many more bytes the frame or the header in hand needs. */
  get missingBytes(): number {
    return this.#partial === undefined ? 0 : this.#partial.length - this.#filled
  }

  /**
   * Visits each frame that `chunk`, or its range from `from` to `to`, completes. Throws a `ProtocolError` at the first
   * bad frame, after visiting those before it.
   */
  push(chunk: Uint8Array, visit: Visitor, from = 0, to: number = chunk.length): void {
    const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
    let offset = from
    while (offset < to) {
      if (this.#partial !== undefined) {
        offset += this.#fill(this.#partial, bytes, offset, to, visit)
      } else if (to - offset < HEADER_BYTES) {
        this.#await(HEADER_BYTES, undefined)
      } else {
        const flags = bytes[offset] ?? 0
        const size = this.#sizeAt(bytes, offset)
        offset += HEADER_BYTES
        if (size > to - offset) this.#await(size, flags)
        else this.#deliver(flags, bytes, offset, (offset += size), visit)
      }
    }
  }

  #await(size: number, flags: number | undefined): void {
    this.#partial = Buffer.allocUnsafe(size)
    this.#filled = 0
    this.#flags = flags
  }

  #fill(partial: Buffer, bytes: Buffer, from: number, to: number, visit: Visitor): number {
    const copied = bytes.copy(partial, this.#filled, from, to)
    this.#filled += copied
    if (this.#filled === partial.length) {
      this.#partial = undefined
      if (this.#flags === undefined) this.push(partial, visit)
      else this.#deliver(this.#flags, partial, 0, partial.length, visit)
    }
    return copied
  }

  #sizeAt(bytes: Buffer, offset: number): number {
    const flags = bytes[offset] ?? 0
    if (flags > (COMPRESSED | END_STREAM))
      throw badFrame(`The flag byte 0x${flags.toString(16)} starts no Connect frame.`)
    const size = bytes.readUInt32BE(offset + 1)
    if (size > this.#limit) throw tooLarge(`A frame of ${size} bytes`, this.#limit)
    return size
  }

  #deliver(flags: number, bytes: Buffer, start: number, end: number, visit: Visitor): void {
    const isEndStream = (flags & END_STREAM) !== 0
    if ((flags & COMPRESSED) === 0) return visit(bytes, start, end, isEndStream)
    if (!this.#isGzip) throw badFrame("A frame is marked as compressed, but the response declared no compression.")
    const inflated = inflate(bytes.subarray(start, end), this.#limit)
    visit(inflated, 0, inflated.length, isEndStream)
  }
}

/** Undoes gzip, stopping as soon as the output passes `limit`. Throws a `ProtocolError`. */
export const inflate = (bytes: Uint8Array, limit: number): Buffer => {
  // Loaded here, since most runs meet no compressed frame.
  const { gunzipSync } = process.getBuiltinModule("node:zlib")
  try {
    return gunzipSync(bytes, { maxOutputLength: limit })
  } catch (cause) {
    const isTooLarge = Predicate.hasProperty(cause, "code") && cause.code === "ERR_BUFFER_TOO_LARGE"
    throw isTooLarge ? tooLarge("An inflated frame", limit) : badFrame("A compressed frame is not valid gzip.", cause)
  }
}

const badFrame = (message: string, cause?: unknown): ProtocolError =>
  new ProtocolError({ reason: { _tag: "BadFrame" }, message, cause })

const tooLarge = (subject: string, limit: number): ProtocolError =>
  new ProtocolError({
    reason: { _tag: "FrameTooLarge", limit },
    message: `${subject} is too large: the limit is ${limit} bytes. Raise maxFrameBytes if you expect such frames.`,
  })
