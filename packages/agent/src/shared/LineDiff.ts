/** A line diff in bounded time and memory, whatever the texts. */
import * as TextDiff from "effect/TextDiff"

/** Of both texts together. */
const MAX_LINES = 400_000
/** A diff takes at most lines times edits steps. Past this many it is still right, but may not be the smallest. */
const MAX_STEPS = 10_000_000
const MAX_EDITS = 1_000

const boundFor = (lines: number): { maxEdits: number } => ({
  maxEdits: Math.min(Math.ceil(MAX_STEPS / lines), MAX_EDITS),
})

/** For lines that are already apart. */
export const listDiff = (before: ReadonlyArray<string>, after: ReadonlyArray<string>): Array<TextDiff.Edit<string>> =>
  TextDiff.diffWith<string>((one, other) => one === other)(before, after, boundFor(before.length + after.length))

/** There is no result for texts with too many lines. */
export const lineDiff = (before: string, after: string): Array<TextDiff.Edit<string>> | undefined => {
  const lines = before.split("\n", MAX_LINES).length + after.split("\n", MAX_LINES).length
  if (lines > MAX_LINES) return undefined
  return TextDiff.lines(before, after, boundFor(lines))
}
