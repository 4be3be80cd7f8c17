/** Cuts a text at the first stop sequence, wherever its deltas divide it. */

/** A Knuth-Morris-Pratt search, so that time grows with the text and not with the length of the sequence. */
class Search {
  readonly sequence: string
  /** How many characters of the sequence the text ends in. */
  matched = 0
  readonly #fallback: Array<number> = [0]

  constructor(sequence: string) {
    this.sequence = sequence
    for (let index = 1; index < sequence.length; index++) this.#fallback.push(this.advance(sequence.charCodeAt(index)))
    this.matched = 0
  }

  advance(code: number): number {
    while (this.matched > 0 && this.sequence.charCodeAt(this.matched) !== code)
      this.matched = this.#fallback[this.matched - 1] ?? 0
    return this.sequence.charCodeAt(this.matched) === code ? ++this.matched : this.matched
  }
}

export class StopSequences {
  /** The sequence that was completed first. Of two that end at the same place, it is the longer. */
  found: string | undefined
  readonly #searches: ReadonlyArray<Search>
  #held = ""

  constructor(sequences: ReadonlyArray<string>) {
    this.#searches = sequences
      .filter((sequence) => sequence !== "")
      .sort((a, b) => b.length - a.length)
      .map((sequence) => new Search(sequence))
  }

  /** The text that is safe to pass on. An end that may be the start of a sequence is held back. */
  feed(delta: string): string {
    if (this.#searches.length === 0) return delta
    const text = this.#held + delta
    for (let index = 0; index < delta.length; index++) {
      const code = delta.charCodeAt(index)
      for (const search of this.#searches) {
        if (search.advance(code) < search.sequence.length) continue
        this.found = search.sequence
        return text.slice(0, this.flush().length + index + 1 - search.sequence.length)
      }
    }
    const safe = text.length - this.#searches.reduce((most, { matched }) => Math.max(most, matched), 0)
    this.#held = text.slice(safe)
    return text.slice(0, safe)
  }

  /** What is held back, for when no more text will come. */
  flush(): string {
    const held = this.#held
    this.#held = ""
    return held
  }
}
