import { isUtf8 } from "node:buffer"

export const NEWLINE = 0x0a
export const BOM = "\uFEFF"

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)

/** The exact text, with its byte order mark, or nothing if the bytes are not text. */
export const decode = (bytes: Uint8Array): string | undefined =>
  isUtf8(bytes) && !asBuffer(bytes).includes(0) ? asBuffer(bytes).toString() : undefined

/** By the byte order mark. PowerShell's `>` saves UTF-16. */
export const encodingOf = ([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" => {
  if (first === 0xff && second === 0xfe) return "utf-16le"
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8"
}

export const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text)

export const withCrlf = (text: string): string => text.replace(/\r?\n/g, "\r\n")

/** A last line counts with or without its line end. */
export const countLines = (bytes: Uint8Array): number => {
  let count = bytes.length > 0 && bytes.at(-1) !== NEWLINE ? 1 : 0
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === NEWLINE) count++
  return count
}

/** The position, or the one before it if a cut there would split a surrogate pair. */
export const boundary = (text: string, at: number): number => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at)
