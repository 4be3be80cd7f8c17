/** Searches files in chunks, so that memory does not grow with a file, and yields often, so that heartbeats go on. */
import * as Effect from "effect/Effect"
import type { PlatformError } from "effect/PlatformError"
import type { Findings } from "./Findings.ts"
import type { Folder } from "../Folder.ts"
import { makePace } from "../pace.ts"
import type { Pattern } from "./Pattern.ts"

const CHUNK_BYTES = 256 * 1024

export interface Scanner {
  /** The files that may match. Most files lack a plain pattern's bytes, and finding that out needs no decoding. */
  readonly candidates: (paths: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<string>>
  /** Adds a file's lines to the findings. Like ripgrep, it stops at the first chunk that has a NUL. */
  readonly search: (path: string) => Effect.Effect<"searched" | "binary", PlatformError>
}

export const makeScanner = (
  { reader, path: { join }, root }: Folder,
  pattern: Pattern,
  findings: Findings,
): Scanner => {
  const isDue = makePace()
  const spare: Array<Buffer> = []
  const newBuffer = (): Buffer => spare.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES)

  const holds = Effect.fnUntraced(function* (path: string, needle: Buffer) {
    const file = yield* reader.open(join(root, path))
    const buffer = newBuffer()
    let isFound = false
    for (let kept = 0, size; !isFound && (size = yield* file.read(buffer.subarray(kept))) > 0;) {
      const chunk = buffer.subarray(0, kept + size)
      isFound = chunk.includes(needle)
      if (chunk.includes(0)) break
      if (isDue()) yield* Effect.yieldNow
      // The needle may lie across two chunks.
      kept = chunk.copy(buffer, 0, Math.max(chunk.length - needle.length + 1, 0))
    }
    spare.push(buffer)
    return isFound
  }, Effect.scoped)

  /** Gives the text in pieces to `take`, the last with `isEnd`, until it answers false. */
  const readText = Effect.fnUntraced(function* (
    path: string,
    take: (text: string, isEnd: boolean) => Effect.Effect<boolean>,
  ) {
    const file = yield* reader.open(join(root, path))
    const buffer = newBuffer()
    const decoder = new TextDecoder()
    let kind: "searched" | "binary" = "searched"
    for (let wantsMore = true; wantsMore;) {
      const chunk = buffer.subarray(0, yield* file.read(buffer))
      const isEnd = chunk.length === 0
      if (chunk.includes(0)) kind = "binary"
      if (isDue()) yield* Effect.yieldNow
      wantsMore = kind === "searched" && (yield* take(decoder.decode(chunk, { stream: !isEnd }), isEnd)) && !isEnd
    }
    spare.push(buffer)
    return kind
  }, Effect.scoped)

  const searchable = (text: string): string => {
    if (text.length <= pattern.maxLength) return text
    findings.hasGaps = true
    return text.slice(0, pattern.maxLength)
  }

  const searchByLine: Scanner["search"] = (path) => {
    let open = ""
    return readText(
      path,
      Effect.fnUntraced(function* (text, isEnd) {
        const lines = text.split("\n")
        lines[0] = open.length <= pattern.maxLength + 1 ? open + lines[0] : open
        if (!isEnd || lines[0] === "") open = lines.pop() ?? ""
        for (const raw of lines) {
          const line = searchable(raw.endsWith("\r") ? raw.slice(0, -1) : raw)
          if (!findings.addLine(line, pattern.test(line))) return false
          if (isDue()) yield* Effect.yieldNow
        }
        return true
      }),
    )
  }

  const searchAcrossLines: Scanner["search"] = (path) => {
    let whole = ""
    return readText(
      path,
      Effect.fnUntraced(function* (piece, isEnd) {
        whole += piece
        if (!isEnd && whole.length <= pattern.maxLength) return true
        const text = searchable(whole).replaceAll("\r\n", "\n")
        if (!pattern.test(text)) return false
        const matches = pattern.matches(text)[Symbol.iterator]()
        let match = matches.next()
        for (let start = 0, reach = 0; start < text.length;) {
          const newline = text.indexOf("\n", start)
          const end = newline === -1 ? text.length : newline
          for (; !match.done && match.value[0] <= end; match = matches.next()) {
            reach = Math.max(match.value[1], match.value[0] + 1)
            if (isDue()) yield* Effect.yieldNow
          }
          if (!findings.addLine(text.slice(start, end), reach > start)) break
          if (isDue()) yield* Effect.yieldNow
          start = end + 1
        }
        return false
      }),
    )
  }

  return {
    candidates: (paths) => {
      const { needle } = pattern
      if (needle === undefined) return Effect.succeed(paths)
      const mayMatch = (path: string): Effect.Effect<boolean> => Effect.orElseSucceed(holds(path, needle), () => false)
      return Effect.map(Effect.forEach(paths, mayMatch, { concurrency: reader.concurrency }), (verdicts) =>
        paths.filter((_, index) => verdicts[index]),
      )
    },
    search: (path) =>
      Effect.suspend(() => {
        findings.beginFile(path)
        return pattern.spansLines ? searchAcrossLines(path) : searchByLine(path)
      }),
  }
}
