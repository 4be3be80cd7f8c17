/** Searches files in chunks, so that memory does not grow with a file, and yields often, so that heartbeats go on. */
import { StringDecoder } from "node:string_decoder"
import * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import type { Folder } from "../Folder.ts"
import { makePace } from "../pace.ts"
import { NEWLINE, withoutBom } from "../text.ts"
import { CHUNK_BYTES } from "./BulkReader.ts"
import type { Findings } from "./Findings.ts"
import type { Gaps } from "./Gaps.ts"
import type { Pattern } from "./Pattern.ts"

/** Adds a file's lines to the findings. Like ripgrep, it stops at the first chunk that has a NUL. */
export type Scanner = (path: string) => Effect.Effect<"searched" | "binary", PlatformError>

/** The byte order mark of UTF-16, which PowerShell's `>` saves, tells its encoding. */
const wideEncodingOf = (start: Buffer): string | undefined =>
  start[0] === 0xff && start[1] === 0xfe ? "utf-16le" : start[0] === 0xfe && start[1] === 0xff ? "utf-16be" : undefined

/** Whether a file of this content needs a closer look. */
export const isPromising = (pattern: Pattern, content: Buffer): boolean =>
  content[0] === 0xef
    ? pattern.mayMatch(withoutBom(content.toString()))
    : wideEncodingOf(content) !== undefined || pattern.mayMatch(content)

/** Decodes the chunks of a file that starts so. An empty chunk is the end. */
const decoderFor = (start: Buffer): ((chunk: Buffer) => string) => {
  const encoding = wideEncodingOf(start)
  if (encoding !== undefined) {
    const wide = new TextDecoder(encoding)
    return (chunk) => wide.decode(chunk, { stream: chunk.length > 0 })
  }
  const decoder = new StringDecoder()
  return (chunk) =>
    chunk.length === 0 ? decoder.end() : chunk === start ? withoutBom(decoder.write(chunk)) : decoder.write(chunk)
}

export const makeScanner = (
  { reader, path: { join }, root }: Folder,
  pattern: Pattern,
  findings: Findings,
  gaps: Gaps,
): Scanner => {
  const isDue = makePace()
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES)

  /** Gives the text in pieces to `take`, the last with `isEnd`, until it answers false. */
  const readText = Effect.fnUntraced(function* (
    path: string,
    take: (text: string, isEnd: boolean) => Effect.Effect<boolean>,
  ) {
    const file = yield* reader.open(join(root, path))
    for (let decode; ;) {
      const chunk = buffer.subarray(0, yield* file.read(buffer))
      const text = (decode ??= decoderFor(chunk))(chunk)
      if (text.includes("\0")) return "binary" as const
      if (isDue()) yield* Effect.yieldNow
      if (!(yield* take(text, chunk.length === 0)) || chunk.length === 0) return "searched" as const
    }
  }, Effect.scoped)

  const searchable = (text: string, what: string): string => {
    if (text.length <= pattern.maxLength) return text
    gaps.add(`Only the first ${pattern.maxLength} characters of ${what} were searched.`)
    return text.slice(0, pattern.maxLength)
  }

  const searchByLine: Scanner = (path) => {
    const what = `a long line in ${path}`
    let open = ""
    return readText(
      path,
      Effect.fnUntraced(function* (text, isEnd) {
        const lines = text.split("\n")
        lines[0] = open.length <= pattern.maxLength ? open + lines[0] : open
        if (!isEnd || lines[0] === "") open = lines.pop() ?? ""
        const mayMatch = lines.length > 1 && pattern.mayMatch(text)
        for (const [index, whole] of lines.entries()) {
          // The first line may have begun in an earlier chunk.
          const isTried = mayMatch || index === 0
          const line = searchable(whole, what)
          if (!findings.addLine(line, isTried && pattern.test(line))) return false
          if (isTried && isDue()) yield* Effect.yieldNow
        }
        return true
      }),
    )
  }

  const searchAcrossLines: Scanner = (path) => {
    let whole = ""
    return readText(
      path,
      Effect.fnUntraced(function* (piece, isEnd) {
        whole += piece
        if (!isEnd && whole.length <= pattern.maxLength) return true
        const text = searchable(whole, path)
        const bytes = Buffer.from(text)
        let match = pattern.find(text, 0)
        if (match === undefined) return false
        for (let start = 0, reach = 0; start < bytes.length;) {
          const newline = bytes.indexOf(NEWLINE, start)
          const end = newline === -1 ? bytes.length : newline
          while (match !== undefined && match[0] <= end) {
            reach = Math.max(match[1], match[0] + 1)
            match = reach <= bytes.length ? pattern.find(text, reach) : undefined
            if (isDue()) yield* Effect.yieldNow
          }
          if (!findings.addLine(bytes.toString("utf8", start, end), reach > start)) break
          if (isDue()) yield* Effect.yieldNow
          start = end + 1
        }
        return false
      }),
    )
  }

  return (path) =>
    Effect.suspend(() => {
      findings.beginFile(path)
      return pattern.spansLines ? searchAcrossLines(path) : searchByLine(path)
    })
}
