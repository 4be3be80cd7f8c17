/** Splits text that arrives in pieces. Not readline, which also ends a line at the U+2028 that JSON leaves as it is. */
export class Lines {
  #open = ""

  /** The lines that this piece completes, without the blank ones. */
  add(piece: string): Array<string> {
    const lines = piece.split("\n")
    lines[0] = this.#open + lines[0]
    this.#open = lines.pop() ?? ""
    return lines.filter((line) => line.trim() !== "")
  }
}
