/** The text that is being typed. Node's readline edits it and keeps its history, but never sees the terminal. */
import { createInterface, type Interface, type Key } from "node:readline"
import { PassThrough } from "node:stream"
import { Pastes } from "./Pastes.ts"

/** Readline edits one line, so a character that Unicode never assigns stands for a line end. */
const BREAK = "\uFDD0"

const asOneLine = (text: string): string => text.replaceAll("\n", BREAK)

export class Draft {
  readonly #pastes = new Pastes()
  readonly #history: Array<string>
  #reader: Interface

  /** The history is given oldest first. */
  constructor(history: ReadonlyArray<string>) {
    this.#history = history.map((message) => asOneLine(this.#pastes.fold(message))).toReversed()
    this.#reader = this.#open()
  }

  /** As it is shown, with a label for each long paste. */
  get text(): string {
    return this.#reader.line.replaceAll(BREAK, "\n")
  }

  get cursor(): number {
    return this.#reader.cursor
  }

  press(text: string, key: Key): void {
    if ((key.name === "up" || key.name === "down") && this.text.includes("\n")) {
      // Readline would drop a message of several lines that is not in the history.
      if (this.#changeLine(key.name) || !this.#history.includes(this.#reader.line)) return
    }
    // Node 24's readline takes these for Enter, and would drop the text before them.
    if (/[\u2028\u2029]/.test(text)) this.replace(0, text)
    else this.#reader.write(text, key)
  }

  paste(text: string): void {
    this.replace(0, this.#pastes.fold(text))
  }

  /** Puts `text` in place of the `length` characters before the cursor. */
  replace(length: number, text: string): void {
    const { line, cursor } = this.#reader
    const before = line.slice(0, cursor - length) + asOneLine(text)
    Object.assign(this.#reader, { line: before + line.slice(cursor), cursor: before.length })
  }

  /** Empties it, and gives the text with its pastes. */
  take(isKept: boolean): string {
    const [{ line }, text] = [this.#reader, this.#pastes.unfold(this.text)]
    if (isKept && line.trim() !== "" && line !== this.#history[0]) this.#history.unshift(line)
    this.#reader.close()
    this.#reader = this.#open()
    return text
  }

  #open(): Interface {
    return createInterface({ input: new PassThrough(), terminal: true, history: [...this.#history] })
  }

  /** Moves the cursor to the line above or below, and says whether there is one. */
  #changeLine(direction: "up" | "down"): boolean {
    const [lines, before] = [this.text.split("\n"), this.text.slice(0, this.cursor).split("\n")]
    const index = before.length - 1 + (direction === "up" ? -1 : 1)
    const target = lines[index]
    if (target === undefined) return false
    const start = [...target].slice(0, [...(before.at(-1) ?? "")].length).join("")
    Object.assign(this.#reader, { cursor: [...lines.slice(0, index), start].join("\n").length })
    return true
  }
}
