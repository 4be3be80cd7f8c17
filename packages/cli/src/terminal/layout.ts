/** Fits what stands below the output into rows, so that it can be erased again. */
import width from "fast-string-width"
import { wrapAnsi } from "fast-wrap-ansi"

/** The lines may be styled. The typed text is plain. */
export interface View {
  readonly above: ReadonlyArray<string>
  readonly prompt: string
  readonly text: string
  readonly cursor: number
  readonly below: ReadonlyArray<string>
}

export interface Frame {
  readonly rows: ReadonlyArray<string>
  /** Where the cursor is. */
  readonly row: number
  readonly column: number
}

/** Begins each line of a message after the first. */
export const CONTINUATION = "  "

const graphemes = new Intl.Segmenter()

/** The last column stays empty, because terminals disagree on where the cursor is after it. */
export const usableColumns = ({ columns }: NodeJS.WriteStream): number => Math.max((columns || 80) - 1, 8)

export const shorten = (text: string, columns: number): string =>
  width(text) <= columns ? text : `${wrapAnsi(text, columns - 1, { hard: true, wordWrap: false }).split("\n")[0]}…`

const fit = (lines: ReadonlyArray<string>, columns: number): Array<string> =>
  lines.flatMap((line) => wrapAnsi(line.replaceAll("\t", "  "), columns, { hard: true, trim: false }).split("\n"))

/** What does not fit the height is left out from the top, but never the cursor's row. */
export const layout = ({ above, prompt, text, cursor, below }: View, columns: number, height: number): Frame => {
  const rows = fit([...above, prompt], columns)
  let line = rows.pop() ?? ""
  let used = width(line)
  let [row, column] = [rows.length, used]
  for (const { segment, index } of graphemes.segment(text)) {
    const isBreak = segment === "\n"
    const size = isBreak ? 0 : width(segment)
    if (isBreak || used + size > columns) {
      rows.push(line)
      line = isBreak ? CONTINUATION : ""
      used = line.length
    }
    if (!isBreak) line += segment
    used += size
    if (index < cursor) [row, column] = [rows.length, used]
  }
  rows.push(line, ...fit(below, columns))
  const first = Math.min(Math.max(rows.length - height, 0), row)
  return { rows: rows.slice(first, first + height), row: row - first, column }
}

const up = (rows: number): string => (rows > 0 ? `\u001B[${rows}A` : "")

export const drawing = ({ rows, row, column }: Frame): string =>
  `${rows.join("\n")}${up(rows.length - 1 - row)}\u001B[${column + 1}G`

/** A window that became narrower has wrapped the rows again. */
export const erasure = ({ rows, row, column }: Frame, columns: number): string => {
  const above = rows.slice(0, row).reduce((sum, text) => sum + (Math.ceil(width(text) / columns) || 1), 0)
  return `${up(above + Math.floor(column / columns))}\r\u001B[J`
}
