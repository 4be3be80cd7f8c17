/** The editor has one line, so a long paste stands in it as a label until the line is sent. */
import { clean } from "../output/clean.ts"

const MAX_INLINE_LENGTH = 1000
const LABEL = /\[paste \d+: \d+ lines?\]/g

export class Pastes {
  readonly #texts = new Map<string, string>()

  fold(pasted: string): string {
    // Terminals send a pasted line end as CR.
    const text = pasted.replace(/\r\n?/g, "\n")
    if (text.length <= MAX_INLINE_LENGTH && !/[\n\t]/.test(text) && clean(text) === text) return text
    const lines = text.trimEnd().split("\n").length
    const label = `[paste ${this.#texts.size + 1}: ${lines} ${lines === 1 ? "line" : "lines"}]`
    this.#texts.set(label, text)
    return label
  }

  unfold(line: string): string {
    return line.replace(LABEL, (label) => this.#texts.get(label) ?? label)
  }
}
