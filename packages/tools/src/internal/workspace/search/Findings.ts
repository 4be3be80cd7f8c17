/** Gathers one page of a search's results from lines that arrive in order, with their context. It does no I/O. */
import type { GrepLine, GrepRequest } from "@caretwire/agent/Workspace"
import type { ResolvedLimits } from "../limits.ts"
import type { Pattern } from "./Pattern.ts"
import { boundary } from "../text.ts"

const MAX_CONTEXT_LINES = 100
const MAX_SHOWN_LENGTH = 500
/** How much of a long line is shown before its first match. */
const LEAD_LENGTH = 100
/** What a line's number and marks take, so that empty lines use up the output too. */
const LINE_OVERHEAD = 8

export class Findings {
  /** Whether the page is full and one more result was seen, so that the search can stop. */
  isFull = false
  readonly files: Array<{ path: string; count: number; lines: Array<GrepLine> }> = []

  private readonly pattern: Pattern
  private readonly mode: NonNullable<GrepRequest["mode"]>
  private readonly before: number
  private readonly after: number
  private toSkip: number
  private resultsLeft: number
  private charsLeft: number

  private path = ""
  private lineNumber = 0
  private contextOwed = 0
  private recent: Array<GrepLine> = []

  constructor(request: GrepRequest, pattern: Pattern, limits: ResolvedLimits) {
    this.pattern = pattern
    this.mode = request.mode ?? "content"
    this.before = Math.min(request.before ?? 0, MAX_CONTEXT_LINES)
    this.after = Math.min(request.after ?? 0, MAX_CONTEXT_LINES)
    this.toSkip = request.offset ?? 0
    this.resultsLeft = Math.min(request.limit ?? Infinity, limits.results)
    this.charsLeft = limits.outputChars
  }

  beginFile(path: string): void {
    this.path = path
    this.lineNumber = 0
    this.contextOwed = 0
    this.recent = []
  }

  /** Takes the file's next line, and says whether more of the file is wanted. */
  addLine(text: string, isMatch: boolean): boolean {
    this.lineNumber++
    if (this.mode === "content") {
      if (isMatch) this.addMatch(text)
      else this.addContext(text)
      return !this.isFull
    }
    if (!isMatch) return true
    if (this.files.at(-1)?.path !== this.path && !this.admit()) return false
    this.currentFile().count++
    return this.mode === "count"
  }

  /** Whether the next result belongs on the page. */
  private admit(): boolean {
    if (this.toSkip-- > 0) return false
    if (this.resultsLeft-- <= 0 || this.charsLeft <= 0) this.isFull = true
    return !this.isFull
  }

  private addMatch(text: string): void {
    const context = this.recent
    this.recent = []
    if (!this.admit()) return
    for (const line of context) this.show(line)
    this.show(this.line(text, false))
    this.currentFile().count++
    this.contextOwed = this.after
  }

  private addContext(text: string): void {
    if (this.contextOwed-- > 0) this.show(this.line(text, true))
    else if (this.before > 0 && this.recent.push(this.line(text, true)) > this.before) this.recent.shift()
  }

  private show(line: GrepLine): void {
    // A slice of a string keeps all of that string in memory, so the line is copied.
    this.currentFile().lines.push({ ...line, text: Buffer.from(line.text).toString() })
    this.charsLeft -= line.text.length + LINE_OVERHEAD
  }

  private currentFile(): (typeof this.files)[number] {
    const last = this.files.at(-1)
    if (last?.path === this.path) return last
    const file = { path: this.path, count: 0, lines: [] }
    this.files.push(file)
    return file
  }

  private line(saved: string, isContext: boolean): GrepLine {
    const text = saved.endsWith("\r") ? saved.slice(0, -1) : saved
    const number = this.lineNumber
    if (text.length <= MAX_SHOWN_LENGTH) return { number, text, isContext, isTruncated: false }
    const [bytes = 0] = (isContext ? undefined : this.pattern.find(saved, 0)) ?? []
    const first = Buffer.from(text).toString("utf8", 0, bytes).length
    const start = boundary(text, Math.max(first - LEAD_LENGTH, 0))
    return { number, text: text.slice(start, boundary(text, start + MAX_SHOWN_LENGTH)), isContext, isTruncated: true }
  }
}
