/** Shows a change as a line diff. */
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
