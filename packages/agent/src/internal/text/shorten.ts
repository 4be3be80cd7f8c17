import type { Content } from "../../Message.ts"

/** The size of a text in a request, where JSON's escapes count. */
export const sizeAsJson = (text: string): number => Buffer.byteLength(JSON.stringify(text)) - 2

/** The most bytes that one UTF-16 unit takes in JSON. */
const MAX_UNIT_BYTES = 6

/** Leaves out the middle of a text that takes more than `bytes`, and says so there. Both ends tend to matter. */
export const shorten = (text: string, bytes: number, advice?: string): string => {
  if (text.length * MAX_UNIT_BYTES <= bytes || (text.length <= bytes && sizeAsJson(text) <= bytes)) return text
  for (let half = Math.floor(Math.min(bytes, text.length) / 2); ; half = Math.floor(half * 0.9)) {
    const note = `\n[Cut: ${text.length - 2 * half} characters are left out here, to stay under a limit of ${bytes} bytes.${advice ? ` ${advice}` : ""}]\n`
    const short = (text.slice(0, half) + note + text.slice(text.length - half)).toWellFormed()
    if (half === 0 || sizeAsJson(short) <= bytes) return short
  }
}

/** The same content, or a copy whose text takes at most `bytes` in a request. Images do not count. */
export const shortenContent = (content: Content, bytes: number, advice?: string): Content => {
  if (bytes === Infinity) return content
  const whole = content.map((part) => (part.type === "text" ? part.text : "")).join("")
  const text = shorten(whole, bytes, advice)
  return text === whole ? content : [{ type: "text", text }, ...content.filter(({ type }) => type === "image")]
}

/** The start of each note that {@link shorten} has left in a text. */
export const findCutNotes = (text: string): Array<string> =>
  text.match(/\[Cut: \d+ characters are left out here, to stay under a limit of \d+ bytes\./g) ?? []
