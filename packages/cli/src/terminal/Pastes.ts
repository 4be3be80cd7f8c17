/** A paste that is long, or that cannot be shown as it is, stands in the editor as a label until the message is sent. */
import { clean } from "../output/clean.ts"

const MAX_INLINE_LENGTH = 1000
const MAX_INLINE_LINES = 6
const LABEL = /\[paste \d+: \d+ lines?\]/g

export class Pastes {
  readonly #texts = new Map<string, string>()

  fold(pasted: string): string {
    // Terminals send a pasted line end as CR.
    const text = pasted.replace(/\r\n?/g, "\n")
    const lines = text.trimEnd().split("\n").length
    const isShort = text.length <= MAX_INLINE_LENGTH && lines <= MAX_INLINE_LINES
    if (isShort && !/[\t\p{Noncharacter_Code_Point}]/u.test(text) && clean(text) === text) return text
    const label = `[paste ${this.#texts.size + 1}: ${lines} ${lines === 1 ? "line" : "lines"}]`
    this.#texts.set(label, text)
    return label
  }

  unfold(line: string): string {
    return line.replace(LABEL, (label) => this.#texts.get(label) ?? label)
  }
}
