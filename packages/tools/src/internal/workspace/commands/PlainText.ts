/* oxlint-disable no-control-regex */
/**
 * Makes plain text of what a program draws on a terminal. Colours and control characters go, and a line that is drawn
 * again and again gives its last state.
 */

/** A longer sequence is taken for text, so that a stray escape cannot swallow the output. */
const CONTROL =
  /(\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|[\]PX^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[ -/]{0,2}[0-~])|[\x00-\x08\x0a-\x1f\x7f-\x9f])/
const NOT_PLAIN = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]PX^_][^\x07\x1b\n]{0,2048}\x1b?|[ -/]{0,2})$/
const MOVE = /^\x1b\[(\d*)([ABDEFGJK])$/

/** No more is held back, whatever may still be drawn over it. */
const MAX_ROWS = 200
const MAX_ROW_CHARS = 65_536

export class PlainText {
  /** The lines that may still change. The cursor is on one of them. */
  #rows = [""]
  #row = 0
  /** Whether the next text replaces the cursor's line. */
  #isAtStart = false
  /** Whether the cursor's line has been drawn over. Until then it is passed on as it comes, as a prompt must be. */
  #isRedrawn = false
  /** The furthest that the cursor has moved up. So many finished lines are held back. */
  #reach = 0
  /** What has been passed on of the first row. */
  #sent = ""
  #unfinished = ""

  /** Takes a piece, and gives the text that is settled by it. */
  add(piece: string): string {
    const all = this.#unfinished + piece
    if (this.#reach === 0 && !this.#isRedrawn && !NOT_PLAIN.test(all)) {
      const start = all.lastIndexOf("\n") + 1
      const line = start > 0 ? all.slice(start) : this.#sent + all
      this.#rows = [(this.#sent = line.length > MAX_ROW_CHARS ? " " : line)]
      return all
    }
    this.#unfinished = UNFINISHED.exec(all)?.[0] ?? ""
    const parts = all.slice(0, all.length - this.#unfinished.length).split(CONTROL)
    parts.forEach((part, index) => (index % 2 === 0 ? this.#print(part) : this.#obey(part)))

    const isLong = this.#rows.some((row) => row.length > MAX_ROW_CHARS)
    if (!isLong && (this.#reach > 0 || this.#isRedrawn)) {
      const settled = this.#rows.splice(0, Math.max(0, Math.min(this.#row, this.#rows.length - 1 - this.#reach)))
      if (settled.length === 0) return ""
      const text = this.#unsent(settled)
      this.#row -= settled.length
      this.#sent = ""
      return `${text}\n`
    }
    const text = this.held
    this.#rows = [(this.#sent = isLong ? " " : (this.#rows.at(-1) ?? ""))]
    this.#row = 0
    return text
  }

  /** What is on the screen and has not been passed on. */
  get held(): string {
    return this.#unsent(this.#rows)
  }

  /** What was passed on cannot be taken back, so a different state of that line goes below it. */
  #unsent([first = "", ...others]: ReadonlyArray<string>): string {
    const rest = first.startsWith(this.#sent) ? first.slice(this.#sent.length) : first && `\n${first}`
    return [rest, ...others].join("\n")
  }

  #print(text: string): void {
    if (text === "") return
    this.#rows[this.#row] = this.#isAtStart ? text : this.#rows[this.#row] + text
    this.#isAtStart = false
  }

  #moveTo(row: number): void {
    // A line that was passed on before the first move up gets a new row, below its first state.
    if (row < 0) this.#rows.unshift(...Array.from({ length: -row }, () => ""))
    this.#row = Math.max(0, Math.min(row, this.#rows.length - 1))
    this.#isAtStart = this.#isRedrawn = true
  }

  #obey(control: string): void {
    if (control === "\n") {
      this.#isRedrawn = this.#isAtStart = ++this.#row < this.#rows.length
      this.#rows[this.#row] ??= ""
      return
    }
    if (control === "\r") return this.#moveTo(this.#row)
    if (control === "\b") {
      this.#rows[this.#row] = this.#rows[this.#row]?.replace(/.$/su, "") ?? ""
      this.#isRedrawn = true
      return
    }
    const [, digits = "", kind] = MOVE.exec(control) ?? []
    const count = Math.min(Number(digits) || 1, MAX_ROWS)
    if (kind === "A" || kind === "F") {
      this.#reach = Math.min(MAX_ROWS, Math.max(this.#reach, this.#rows.length - 1 - this.#row + count))
      this.#moveTo(Math.max(this.#row - count, Math.min(0, this.#rows.length - 1 - MAX_ROWS)))
    } else if (kind === "B" || kind === "E") this.#moveTo(this.#row + count)
    else if (kind === "G" ? count === 1 : kind === "D" && count >= (this.#rows[this.#row]?.length ?? 0))
      this.#moveTo(this.#row)
    else if (kind === "K" ? digits === "2" || this.#isAtStart : kind === "J" && !Number(digits) && this.#isAtStart) {
      this.#rows[this.#row] = ""
      if (kind === "J") this.#rows.length = this.#row + 1
      this.#isRedrawn = true
    }
  }
}
