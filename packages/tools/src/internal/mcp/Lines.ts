/** Splits bytes into lines in bounded memory. Of a line past the limit, only the two ends are kept. */

const EDGE_BYTES = 128

export type Line =
  | { readonly _tag: "Whole"; readonly text: string }
  /** The line has just passed the limit. `Dropped` follows at its end. */
  | { readonly _tag: "Overflow" }
  | { readonly _tag: "Dropped"; readonly head: string; readonly tail: string }

export class Lines {
  readonly #limit: number
  #pieces: Array<Uint8Array> = []
  #size = 0
  #head: string | undefined

  constructor(limit: number) {
    this.#limit = limit
  }

  *push(chunk: Uint8Array): Generator<Line> {
    let start = 0
    for (let end; (end = chunk.indexOf(0x0a, start)) !== -1; start = end + 1) {
      yield* this.#add(chunk.subarray(start, end))
      const [head, text] = [this.#head, Buffer.concat(this.#pieces).toString()]
      ;[this.#pieces, this.#size, this.#head] = [[], 0, undefined]
      yield head === undefined ? { _tag: "Whole", text } : { _tag: "Dropped", head, tail: text }
    }
    yield* this.#add(chunk.subarray(start))
  }

  *#add(piece: Uint8Array): Generator<Line> {
    this.#pieces.push(piece)
    if ((this.#size += piece.length) <= this.#limit) return
    const bytes = Buffer.concat(this.#pieces)
    this.#pieces = [Buffer.from(bytes.subarray(-EDGE_BYTES))]
    if (this.#head !== undefined) return
    this.#head = bytes.toString("utf8", 0, EDGE_BYTES)
    yield { _tag: "Overflow" }
  }
}
