/**
 * Cuts an export document, as it arrives, into its messages and what stands around them. It follows only strings,
 * comments and brackets, and leaves it to a JSON parser to judge each piece. Effect's `JsonArray` refuses comments,
 * drops the document's other fields and gives no line numbers. `stream-json` gives none either, and takes over three
 * times as long. `jsonc-parser` needs the whole text in one string.
 */

export interface Place {
  readonly line: number
  readonly column: number
}

/**
 * `head` runs through the `[` of `messages`, and `rest` from its `]` on. A document with no such array is all `rest`.
 * `last` follows the last comma, so it may hold no message. `unclosed` is where the text ended within the array.
 */
export interface Piece {
  readonly kind: "head" | "message" | "last" | "rest" | "unclosed"
  readonly text: string
  readonly place: Place
}

/** The place that follows `text`, if that begins at `start`. */
export const placeAfter = (start: Place, text: string): Place => {
  let { line, column } = start
  let from = 0
  for (let end; (end = text.indexOf("\n", from)) !== -1; from = end + 1) [line, column] = [line + 1, 1]
  return { line, column: column + text.length - from }
}

const KEY = "messages"
/** Within the array, inside the document's object. */
const MESSAGE_DEPTH = 2

export class DocumentSplitter {
  /** The piece in progress. */
  text = ""
  place: Place = { line: 1, column: 1 }

  #part: "head" | "messages" | "rest" = "head"
  #within: "json" | "string" | "escape" | "slash" | "lineComment" | "blockComment" | "star" = "json"
  #depth = 0
  /** The start of the last string in the head. */
  #key = ""

  /** Gives the pieces that this text completes. */
  push(chunk: string): Array<Piece> {
    const pieces: Array<Piece> = []
    let from = 0
    for (let index = 0; index < chunk.length && this.#part !== "rest"; index++) {
      const kind = this.#read(chunk.charAt(index))
      if (kind === undefined) continue
      const end = kind === "head" ? index + 1 : index
      pieces.push(this.#cut(kind, chunk.slice(from, end)))
      if (kind === "message") this.place = placeAfter(this.place, ",")
      from = kind === "last" ? index : index + 1
    }
    this.text += chunk.slice(from)
    return pieces
  }

  end(): Piece {
    return this.#cut(this.#part === "messages" ? "unclosed" : "rest", "")
  }

  #cut(kind: Piece["kind"], more: string): Piece {
    const piece = { kind, text: this.text + more, place: this.place }
    this.text = ""
    this.place = placeAfter(piece.place, piece.text)
    return piece
  }

  /** Gives the kind of the piece that this character ends, if any. */
  #read(char: string): Piece["kind"] | undefined {
    switch (this.#within) {
      case "json":
        return this.#readJson(char)
      case "string":
        if (char === '"' || char === "\n") this.#within = "json"
        else if (char === "\\") this.#within = "escape"
        else if (this.#part === "head" && this.#key.length <= KEY.length) this.#key += char
        break
      case "escape":
        this.#within = "string"
        if (this.#part === "head") this.#key = "\\"
        break
      case "slash":
        this.#within = char === "/" ? "lineComment" : char === "*" ? "blockComment" : "json"
        break
      case "lineComment":
        if (char === "\n" || char === "\r") this.#within = "json"
        break
      case "blockComment":
      case "star":
        this.#within = char === "*" ? "star" : char === "/" && this.#within === "star" ? "json" : "blockComment"
    }
    return undefined
  }

  #readJson(char: string): Piece["kind"] | undefined {
    switch (char) {
      case '"':
        this.#within = "string"
        this.#key = ""
        return undefined
      case "/":
        this.#within = "slash"
        return undefined
      case "[":
      case "{":
        if (++this.#depth !== MESSAGE_DEPTH || char !== "[" || this.#part !== "head" || this.#key !== KEY)
          return undefined
        this.#part = "messages"
        return "head"
      case "]":
      case "}":
        if (this.#depth-- !== MESSAGE_DEPTH || this.#part !== "messages") return undefined
        this.#part = "rest"
        return "last"
      default:
        return char === "," && this.#depth === MESSAGE_DEPTH && this.#part === "messages" ? "message" : undefined
    }
  }
}
