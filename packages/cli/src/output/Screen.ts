/** Shares the terminal between a turn's output, a spinner and the line that the user is typing. */
import { styleText } from "node:util"
import { clean } from "./clean.ts"
import { divertWarnings } from "./print.ts"

export type Style = "dim" | "bold" | "italic" | "underline" | "strikethrough" | "red" | "green" | "cyan" | "yellow"

/** Text for the screen. It must be clean already. */
export interface Piece {
  readonly text: string
  readonly style?: Style | undefined
  /** Default: standard error. */
  readonly stream?: NodeJS.WriteStream | undefined
}

/** What stays below the output. */
export interface Footer {
  /** While true, output waits, so that what a question is about stays in view. */
  readonly holdsOutput: () => boolean
  readonly erase: () => void
  /** Draws it, or brings it up to date. */
  readonly draw: () => void
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
const SPIN_MS = 100
/** The footer shows only the end of a long unfinished line. */
const UNFINISHED = { pieces: 200, length: 2000 }
const CLEAR_LINE = "\r\u001B[K"

export const isDumb = (): boolean => process.env["TERM"] === "dumb"

export const spinnerNow = (): string => SPINNER.charAt(Math.floor(performance.now() / SPIN_MS) % SPINNER.length)

export const paint = ({ text, style, stream = process.stderr }: Piece): string =>
  style !== undefined && stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text

export class Screen {
  /** Output that waits because of the footer. */
  #waiting: Array<Piece> = []
  /** Whose the last line is, if it is unfinished. */
  #open: { readonly owner: string; readonly stream: Piece["stream"] } | undefined
  #footer: Footer | undefined
  #isSpinning = false

  /** Continues the last line if that is the same owner's. `margin` begins each new line. */
  append(owner: string, piece: Piece, margin: string = ""): void {
    if (piece.text === "") return
    if (this.#open?.owner !== owner) this.endLine()
    const text = (this.#open === undefined ? margin : "") + piece.text.replace(/\n(?!$)/g, () => `\n${margin}`)
    this.#open = text.endsWith("\n") ? undefined : { owner, stream: piece.stream }
    this.#put([{ ...piece, text }])
  }

  lines(lines: ReadonlyArray<Piece>): void {
    if (lines.length === 0) return
    this.endLine()
    this.#put(lines.flatMap((line) => [line, { text: "\n", stream: line.stream }]))
  }

  /** Like `lines`, for plain text that may come from anyone. */
  tell(text: string): void {
    this.lines([{ text: clean(text) }])
  }

  endLine(): void {
    const open = this.#open
    this.#open = undefined
    this.#put(open === undefined ? [] : [{ text: "\n", stream: open.stream }])
  }

  spin(): void {
    if (this.#footer !== undefined) return this.#footer.draw()
    if (this.#open !== undefined) return
    this.#isSpinning = true
    process.stderr.write(`\r${paint({ text: spinnerNow(), style: "dim" })}`)
  }

  /** From here on, only whole lines are shown, above the footer. */
  cover(footer: Footer): void {
    this.endLine()
    this.#footer = footer
    divertWarnings((text) => this.tell(text))
    footer.draw()
  }

  /** The caller has left the cursor at the start of an empty line. */
  uncover(): void {
    this.#footer = undefined
    divertWarnings(undefined)
    this.#put([])
  }

  /** Shows what the footer has held back. */
  release(): void {
    this.#footer?.erase()
    this.#write(this.#takeWholeLines())
    this.#footer?.draw()
  }

  /** The last line, for the footer to show until it is whole. */
  get unfinished(): Array<string> {
    const pieces = this.#waiting.slice(-UNFINISHED.pieces)
    const text = pieces.map((piece) => piece.text).join("")
    return text === "" ? [] : [paint({ ...pieces.at(-1), text: text.slice(-UNFINISHED.length) })]
  }

  #put(pieces: ReadonlyArray<Piece>): void {
    if (this.#isSpinning) process.stderr.write(CLEAR_LINE)
    this.#isSpinning = false
    for (const piece of pieces) this.#waiting.push(piece)
    const footer = this.#footer
    if (footer === undefined) return this.#write(this.#waiting.splice(0))
    if (footer.holdsOutput()) return
    if (pieces.some(({ text }) => text.includes("\n"))) this.release()
    else footer.draw()
  }

  #takeWholeLines(): Array<Piece> {
    const taken = this.#waiting.splice(0, this.#waiting.findLastIndex(({ text }) => text.includes("\n")) + 1)
    const last = taken.pop()
    if (last === undefined) return taken
    const end = last.text.lastIndexOf("\n") + 1
    if (end < last.text.length) this.#waiting.unshift({ ...last, text: last.text.slice(end) })
    return [...taken, { ...last, text: last.text.slice(0, end) }]
  }

  #write(pieces: ReadonlyArray<Piece>): void {
    for (const piece of pieces) (piece.stream ?? process.stderr).write(paint(piece))
  }
}
