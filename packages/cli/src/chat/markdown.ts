/** Turns Markdown into styled lines as it arrives. `marked` parses it; the only escape codes are our own styles. */
import width from "fast-string-width"
import { wrapAnsi } from "fast-wrap-ansi"
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked"
import { clean } from "../output/clean.ts"
import type { Style } from "../output/Screen.ts"

export type Paint = (style: Style, text: string) => string

/** An open block is parsed again with each line, so one that grows past this is ended. A longer line stays plain. */
const MAX_BLOCK = { length: 8000, lines: 100 }
const MIN_COLUMNS = 12
const COLUMN_GAP = "  "
const INLINE_STYLES = { strong: "bold", em: "italic", del: "strikethrough" } as const

/** `Token` also has room for those of extensions, and we use none. */
const known = (tokens: ReadonlyArray<Token> = []): ReadonlyArray<MarkedToken> => tokens as ReadonlyArray<MarkedToken>

/** A style is closed on each line, since something else may be printed between two. */
const styled = (paint: Paint, style: Style, text: string): string =>
  text.replace(/[^\n]+/g, (line) => paint(style, line))

const inline = (tokens: ReadonlyArray<Token> | undefined, paint: Paint): string =>
  known(tokens)
    .map((token) => {
      switch (token.type) {
        case "strong":
        case "em":
        case "del":
          // One tilde is a home folder or "about" far more often than a deletion.
          if (token.type === "del" && !token.raw.startsWith("~~")) return clean(token.raw)
          return styled(paint, INLINE_STYLES[token.type], inline(token.tokens, paint))
        case "codespan":
          return styled(paint, "cyan", clean(token.text))
        case "link":
        case "image": {
          // The address is always shown, so that a label cannot pass for another one.
          const [label, address] = [inline(token.tokens, paint), styled(paint, "underline", clean(token.href))]
          return token.raw === token.text || token.href === token.text ? clean(token.text) : `${label} (${address})`
        }
        case "br":
          return "\n"
        case "escape":
          return clean(token.text)
        case "text":
          return token.tokens ? inline(token.tokens, paint) : clean(token.text)
        default:
          return clean(token.raw)
      }
    })
    .join("")

/** A word that is too long, such as an address, is left whole for the terminal to wrap. */
const wrap = (text: string, columns: number): Array<string> =>
  wrapAnsi(text, Math.max(columns, MIN_COLUMNS)).split("\n")

const codeLine = (line: string, paint: Paint): string => (line === "" ? "" : `  ${paint("cyan", line)}`)

/** A table that is too wide becomes a list of its rows. */
const table = ({ header, rows, align }: Tokens.Table, columns: number, paint: Paint): Array<string> => {
  const names = header.map((cell) => styled(paint, "bold", inline(cell.tokens, paint)))
  const body = rows.map((row) => row.map((cell) => inline(cell.tokens, paint)))
  const widths = names.map((name, at) => Math.max(width(name), ...body.map((row) => width(row[at] ?? ""))))
  const rule = widths.map((size) => "─".repeat(size)).join(COLUMN_GAP)
  if (rule.length > columns && body.length > 0)
    return body.flatMap((row, index) => [
      ...(index === 0 ? [] : [""]),
      ...row.flatMap((cell, at) => wrap(`${names[at]}: ${cell}`, columns)),
    ])
  const pad = (cell: string, at: number): string => {
    const space = " ".repeat((widths[at] ?? 0) - width(cell))
    return align[at] === "right" ? space + cell : cell + space
  }
  const line = (row: ReadonlyArray<string>): string => row.map(pad).join(COLUMN_GAP).trimEnd()
  return [line(names), paint("dim", rule), ...body.map(line)]
}

const listItem = (item: Tokens.ListItem, columns: number, paint: Paint): Array<string> => {
  const marker = `${/^\s*(\d+[.)])/.exec(item.raw)?.[1] ?? "•"} `
  const [first, ...rest] = known(item.tokens)
  const box = first?.type === "checkbox" ? first.raw : ""
  const [head = "", ...lines] = blocks(box ? rest : item.tokens, columns - marker.length - box.length, paint)
  return [marker + box + head, ...lines.map((line) => line && " ".repeat(marker.length) + line)]
}

const blocks = (tokens: ReadonlyArray<Token>, columns: number, paint: Paint): Array<string> =>
  known(tokens).flatMap((token) => {
    switch (token.type) {
      case "space":
        return /\n.*\n/.test(token.raw) ? [""] : []
      case "heading":
        return wrap(styled(paint, "bold", inline(token.tokens, paint)), columns)
      case "paragraph":
        return wrap(inline(token.tokens, paint), columns)
      case "text":
        return wrap(inline([token], paint), columns)
      case "code":
        return clean(token.text)
          .split("\n")
          .map((line) => codeLine(line, paint))
      case "blockquote":
        return blocks(token.tokens, columns - 2, paint).map((line) => `${paint("dim", "│")} ${line}`)
      case "list":
        return token.items.flatMap((item) => listItem(item, columns, paint))
      case "table":
        return table(token, columns, paint)
      case "hr":
        return [paint("dim", "─".repeat(Math.max(columns, MIN_COLUMNS)))]
      default:
        return clean(token.raw).trimEnd().split("\n")
    }
  })

/** Nothing, where the text is too long or nested too deeply to parse. */
const parse = (lines: ReadonlyArray<string>): ReadonlyArray<MarkedToken> | undefined => {
  const source = lines.join("\n")
  if (source.length > 2 * MAX_BLOCK.length || /^[\s>*+\-\d.)]{200}/m.test(source)) return undefined
  try {
    return known(Lexer.lex(source)).filter(({ type }) => type !== "space")
  } catch {
    return undefined
  }
}

const countBlocks = (tokens: ReadonlyArray<MarkedToken>): number =>
  tokens.reduce((sum, token) => sum + (token.type === "list" ? token.items.length : 1), 0)

/**
 * A line is final once the next block begins, or at once inside a code fence. So the lines do not depend on how the
 * text was cut into pieces.
 */
export class MarkdownStream {
  readonly #paint: Paint
  readonly #columns: () => number
  /** The whole lines of the block that may still grow. */
  #block: Array<string> = []
  #partial = ""
  /** The line that would close the open code fence. */
  #fence: RegExp | undefined
  #isGapOwed = false
  #hasOutput = false

  constructor(paint: Paint, columns: () => number) {
    ;[this.#paint, this.#columns] = [paint, columns]
  }

  /** Gives the lines that are final now. */
  write(text: string): Array<string> {
    const [first = "", ...rest] = text.split("\n")
    const lines = [this.#partial + first, ...rest]
    this.#partial = lines.pop() ?? ""
    return lines.flatMap((line) => this.#take(clean(line)))
  }

  /** Gives the rest, and begins afresh. */
  end(): Array<string> {
    const lines = [...(this.#partial === "" ? [] : this.write("\n")), ...this.#finish()]
    ;[this.#fence, this.#isGapOwed, this.#hasOutput] = [undefined, false, false]
    return lines
  }

  /** What is not final yet, as it would look now. */
  get pending(): Array<string> {
    const partial = clean(this.#partial.slice(-MAX_BLOCK.length))
    const source = partial === "" ? this.#block : [...this.#block, partial]
    if (source.length === 0) return []
    const lines = this.#fence ? [codeLine(partial, this.#paint)] : this.#render(source)
    return this.#isGapOwed && this.#hasOutput ? ["", ...lines] : lines
  }

  #take(line: string): Array<string> {
    if (this.#fence?.test(line)) return ((this.#fence = undefined), [])
    if (this.#fence) return this.#emit([codeLine(line, this.#paint)])
    if (line.trim() === "" && this.#block.length === 0) return ((this.#isGapOwed = true), [])
    const isFull = this.#block.length >= MAX_BLOCK.lines || this.#block.join("").length + line.length > MAX_BLOCK.length
    const done = isFull ? this.#finish() : []
    this.#block.push(line)
    const tokens = parse(this.#block) ?? []
    const last = tokens.at(-1)
    if (countBlocks(tokens) > 1) {
      // A table is known only by its second line.
      const next = this.#block.splice(last?.type === "table" ? -2 : -1)
      done.push(...this.#finish())
      this.#block = next
    }
    const [, fence] = (this.#block.length === 1 && last?.type === "code" && /^ {0,3}(`+|~+)/.exec(line)) || []
    if (fence !== undefined) [this.#fence, this.#block] = [new RegExp(`^ {0,3}${fence}+\\s*$`), []]
    return done
  }

  #render(source: ReadonlyArray<string>): Array<string> {
    const tokens = parse(source)
    if (tokens === undefined) return [...source]
    // Two blocks meet here only while the second one's first line is still being written.
    const hasGap = source.at(-2)?.trim() === ""
    return tokens.flatMap((token, index) => [
      ...(index > 0 && hasGap ? [""] : []),
      ...blocks([token], this.#columns(), this.#paint),
    ])
  }

  #finish(): Array<string> {
    const source = this.#block.splice(0)
    if (source.length === 0) return []
    const lines = this.#emit(this.#render(source))
    this.#isGapOwed = source.at(-1)?.trim() === ""
    return lines
  }

  #emit(lines: Array<string>): Array<string> {
    const gap = this.#isGapOwed && this.#hasOutput ? [""] : []
    ;[this.#isGapOwed, this.#hasOutput] = [false, true]
    return [...gap, ...lines]
  }
}
