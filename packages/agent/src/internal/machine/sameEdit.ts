/** Whether a write is a recorded edit that the service has applied to another version of the file. It does no I/O. */
import { reconcile, splice, type Splice } from "../../shared/Merge.ts"
import type { Replacement } from "../builtins/tools/edit.ts"

type Edits = ReadonlyArray<Replacement>

/** An edit's text before it, and the changed lines with one line around them. */
export interface Change {
  readonly basis: string
  readonly edits: Edits
}

const resultOf = ({ basis, edits }: Change): string | undefined => {
  const splices: Array<Splice> = []
  for (const { oldText, newText } of edits) {
    const start = basis.indexOf(oldText, splices.at(-1)?.end)
    if (start === -1) return undefined
    splices.push({ start, end: start + oldText.length, text: newText })
  }
  return splice(basis, splices)
}

const linesOf = (text: string): Array<string> => text.split("\n")

/** How many more of each line or character the edits leave. What they leave as often is not listed. */
const gains = (edits: Edits, piecesOf: (text: string) => Iterable<string>): Map<string, number> => {
  const counts = new Map<string, number>()
  for (const { oldText, newText } of edits) {
    for (const piece of piecesOf(oldText)) counts.set(piece, (counts.get(piece) ?? 0) - 1)
    for (const piece of piecesOf(newText)) counts.set(piece, (counts.get(piece) ?? 0) + 1)
  }
  return new Map([...counts].filter(([, count]) => count !== 0))
}

/** The recorded edit is not in this version yet, so carrying it over gives what is written. */
const isCarriedOver = (recorded: Change, asked: Change): boolean => {
  const [content, written] = [resultOf(recorded), resultOf(asked)]
  if (content === undefined || written === undefined) return false
  return reconcile({ basis: recorded.basis, content }, asked.basis) === written
}

/** An edit that only adds text still fits its own result. It then adds the same characters at a line that it wrote. */
const isDoubled = (recorded: Change, asked: Change): boolean => {
  const [first, second] = [gains(recorded.edits, String), gains(asked.edits, String)]
  if (first.size !== second.size || [...first].some(([char, count]) => count < 0 || second.get(char) !== count))
    return false
  const changed = gains(asked.edits, linesOf)
  const near = new Set(asked.edits.flatMap(({ oldText }) => linesOf(oldText)))
  return [...gains(recorded.edits, linesOf)].some(([line, count]) => count > 0 && changed.has(line) && near.has(line))
}

export const isSameEdit = (recorded: Change, asked: Change): boolean =>
  recorded.basis !== asked.basis && (isCarriedOver(recorded, asked) || isDoubled(recorded, asked))
