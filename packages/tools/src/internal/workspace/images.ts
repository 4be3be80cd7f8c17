/**
 * Whether an image's bytes are all there. A vendor refuses a request with a broken image, and so every later one, since
 * the image stays in the history. This follows each format's structure to its end, and decodes no pixels.
 */
import { asBuffer } from "./text.ts"

const isWholePng = (bytes: Buffer): boolean => {
  // Loaded here, since most turns read no image.
  const { crc32 } = process.getBuiltinModule("node:zlib")
  if (bytes.toString("latin1", 4, 16) !== "\r\n\x1a\n\0\0\0\rIHDR") return false
  if (bytes.readUInt32BE(16) === 0 || bytes.readUInt32BE(20) === 0) return false
  for (let at = 8, hasPixels = false; ;) {
    const end = at + 8 + bytes.readUInt32BE(at)
    const type = bytes.toString("latin1", at + 4, at + 8)
    const sum = bytes.readUInt32BE(end)
    // Decoders pass over a damaged chunk that they do not need.
    if (/^[A-Z]/.test(type) && sum !== crc32(bytes.subarray(at + 4, end))) return false
    if (type === "IEND") return hasPixels
    hasPixels ||= type === "IDAT" && end > at + 8
    at = end + 4
  }
}

const JPEG_END = Buffer.of(0xff, 0xd9)

/** Segments are stepped over, because one may hold a whole thumbnail. */
const isWholeJpeg = (bytes: Buffer): boolean => {
  for (let at = 2, hasSize = false; ;) {
    at = bytes.indexOf(0xff, at)
    if (at === -1) return false
    while (bytes.readUInt8(at + 1) === 0xff) at++
    const marker = bytes.readUInt8(at + 1)
    if (marker === 0xd9) return false
    const end = at + 2 + bytes.readUInt16BE(at + 2)
    if (marker === 0xda) return hasSize && bytes.indexOf(JPEG_END, end) > end
    if (marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker))
      hasSize = bytes.readUInt16BE(at + 5) > 0 && bytes.readUInt16BE(at + 7) > 0
    at = end
  }
}

const isWholeGif = (bytes: Buffer): boolean => {
  const paletteBytes = (flags: number): number => (flags & 0x80 ? 3 << ((flags & 7) + 1) : 0)
  for (let at = 13 + paletteBytes(bytes.readUInt8(10)), hasPixels = false; ;) {
    // Decoders do without the last byte, and some well-known files lack it.
    const kind = bytes[at] ?? 0x3b
    if (kind === 0x3b) return hasPixels
    if (kind === 0x2c) {
      if (bytes.readUInt16LE(at + 5) === 0 || bytes.readUInt16LE(at + 7) === 0) return false
      at += 11 + paletteBytes(bytes.readUInt8(at + 9))
      hasPixels ||= bytes.readUInt8(at) > 0
    } else if (kind === 0x21) at += 2
    else return false
    for (let size; (size = bytes.readUInt8(at++)) > 0;) at += size
  }
}

/** The chunks that hold pixels, with the size of the header that comes before those. */
const WEBP_PIXELS: ReadonlyMap<string, number> = new Map([
  ["VP8 ", 10],
  ["VP8L", 5],
  ["ANMF", 16],
])

const isWholeWebp = (bytes: Buffer): boolean => {
  const end = 8 + bytes.readUInt32LE(4)
  let hasPixels = false
  for (let at = 12; at < end;) {
    const size = bytes.readUInt32LE(at + 4)
    if (at + 8 + size > end) return false
    hasPixels ||= size > (WEBP_PIXELS.get(bytes.toString("latin1", at, at + 4)) ?? Infinity)
    at += 8 + size + (size % 2)
  }
  return hasPixels && end <= bytes.length
}

const CHECKS: ReadonlyMap<string, (bytes: Buffer) => boolean> = new Map([
  ["image/png", isWholePng],
  ["image/jpeg", isWholeJpeg],
  ["image/gif", isWholeGif],
  ["image/webp", isWholeWebp],
])

export const isWholeImage = (mediaType: string, data: Uint8Array): boolean => {
  try {
    return CHECKS.get(mediaType)?.(asBuffer(data)) ?? false
  } catch (error) {
    // The structure leads past the last byte.
    if (error instanceof RangeError) return false
    throw error
  }
}
