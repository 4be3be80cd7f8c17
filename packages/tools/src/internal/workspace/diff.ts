/** Line diffs: to show a change, and to merge two changes of one text. */
import { lineDiff } from "@caretwire/agent/shared/LineDiff"
import * as TextDiff from "effect/TextDiff"
import { boundary } from "./text.ts"

/** A unified diff, where `null` is a file that does not exist. There is none for very many lines. */
export const unified = (
  path: string,
  before: string | null,
  after: string | null,
  maxChars: number,
): string | undefined => {
  if (before === after) return ""
  const diff = lineDiff(before ?? "", after ?? "")
  if (diff === undefined) return undefined
  // A line break in a name must not pass for a line of the diff.
  const named = (side: string): string => (/[\r\n]/.test(side) ? JSON.stringify(side) : side)
  const header = `--- ${before === null ? "/dev/null" : named(`a/${path}`)}\n+++ ${after === null ? "/dev/null" : named(`b/${path}`)}\n`
  const hunks = TextDiff.unified(diff)
  if (hunks.length <= maxChars) return header + hunks
  const end = boundary(hunks, maxChars)
  return `${header}${hunks.slice(0, end)}\n[${hunks.length - end} more characters of this diff are left out]\n`
}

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
export const merge = (basis: string, ours: string, theirs: string): string | undefined => {
  const diffs = [lineDiff(basis, ours), lineDiff(basis, theirs)]
  if (!diffs.every((diff) => diff !== undefined)) return undefined
  const all = diffs.flatMap(splicesOf)
  const distinct = [...new Map(all.map((one) => [`${one.start} ${one.end} ${one.text}`, one])).values()]
  // Nothing can follow a last line that has no line end.
  const atEnd = distinct.filter(({ end }) => end === basis.length)
  if (atEnd.length > 1 && atEnd.some(({ text }) => text !== "" && !text.endsWith("\n"))) return undefined
  return splice(basis, distinct)
}
