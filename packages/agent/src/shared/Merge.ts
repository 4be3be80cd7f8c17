/** What a write may put in a file, so that nobody's change is lost. It does no I/O. */
import type * as TextDiff from "effect/TextDiff"
import type { WriteRequest } from "../Workspace.ts"
import { lineDiff } from "./LineDiff.ts"

/** Puts `text` in the place of the characters from `start` up to `end`. */
export interface Splice {
  readonly start: number
  readonly end: number
  readonly text: string
}

/** Applies splices of one text together. If two touch the same characters or insert at one point, there is no result. */
export const splice = (original: string, splices: ReadonlyArray<Splice>): string | undefined => {
  let result = ""
  let last: Splice | undefined
  for (const next of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (last && (next.start < last.end || next.end === last.start)) return undefined
    result += original.slice(last?.end ?? 0, next.start) + next.text
    last = next
  }
  return result + original.slice(last?.end ?? 0)
}

const splicesOf = (diff: ReadonlyArray<TextDiff.Edit<string>>): Array<Splice> => {
  const splices: Array<Splice> = []
  let at = 0
  for (const { _tag, items } of diff) {
    const text = items.join("")
    if (_tag === "Insert") {
      const deletion = splices.at(-1)?.end === at ? splices.pop() : undefined
      splices.push({ start: deletion?.start ?? at, end: at, text })
    } else {
      if (_tag === "Delete") splices.push({ start: at, end: at + text.length, text: "" })
      at += text.length
    }
  }
  return splices
}

/** A three-way merge by lines. What both sides did alike is done once. There is no result if they conflict. */
const merge = (basis: string, ours: string, theirs: string): string | undefined => {
  const diffs = [lineDiff(basis, ours), lineDiff(basis, theirs)]
  if (!diffs.every((diff) => diff !== undefined)) return undefined
  const all = diffs.flatMap(splicesOf)
  const distinct = [...new Map(all.map((one) => [`${one.start} ${one.end} ${one.text}`, one])).values()]
  // Nothing can follow a last line that has no line end.
  const atEnd = distinct.filter(({ end }) => end === basis.length)
  if (atEnd.length > 1 && atEnd.some(({ text }) => text !== "" && !text.endsWith("\n"))) return undefined
  return splice(basis, distinct)
}

/**
 * What to write, so that no change since an edit's own read is lost. There is no result if the two conflict. `current`
 * is the file's text, `null` if there is no file, and `undefined` if it has no text.
 */
export const reconcile = (
  { content, basis }: Pick<WriteRequest, "content" | "basis">,
  current: string | null | undefined,
): string | Uint8Array | undefined => {
  if (basis === undefined || basis === current || content === current) return content
  if (basis === null || typeof current !== "string" || typeof content !== "string") return undefined
  return merge(basis, content, current)
}
