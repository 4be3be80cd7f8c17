/**
 * A model's search pattern. It is matched by ripgrep's own engine, Rust's `regex`, as WebAssembly. That takes linear
 * time, which a JavaScript `RegExp` does not promise.
 */
import { isAscii } from "node:buffer"
import type { GrepRequest, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Hir, RRegex } from "rregex"
import { failure } from "../errors.ts"
import { NEWLINE } from "../text.ts"

const MAX_PATTERN_LENGTH = 2_000
const MAX_INSTRUCTIONS = 10_000
/** One match cannot yield, and takes at most instructions times characters steps. This many take about half a second. */
const MAX_STEPS = 50_000_000
const MAX_TEXT_LENGTH = 16 * 1024 * 1024
const MAX_NEEDLES = 8
const TOO_COMPLEX = "The pattern is too complex. Use smaller repeat counts."

export interface Pattern {
  /** In ripgrep's syntax, with every option as a flag in it. */
  readonly source: string
  /** The longest text that one match may be tried on. */
  readonly maxLength: number
  readonly spansLines: boolean
  /** False only if no line of this UTF-8 text matches. It is quicker than trying each. */
  readonly mayMatch: (lines: Buffer | string) => boolean
  readonly test: (text: string) => boolean
  /** The start and end of the next match. All three positions count bytes of UTF-8. */
  readonly find: (text: string, from: number) => readonly [number, number] | undefined
}

/** A quotation, an escape, the name of a class, the start of a class, a count, or one character. */
const TOKEN = /\\Q.*?(?:\\E|$)|\\[bpPxuU]\{[^}]+\}|\\.|\[:\^?\w+:\]|\[\^?\]?|\{[\d\s]*\d[\d\s,]*\}|\{,\d|./gsu

/** Lets a line end be CRLF too. It also takes `\Q…\E`, and a brace that is no count, which ripgrep would refuse. */
const lenient = (pattern: string, multiline: boolean, escape: (text: string) => string): string => {
  let classes = 0
  return pattern.replace(TOKEN, (token) => {
    if (token.startsWith("\\Q")) return escape(token.slice(2).replace(/\\E$/, ""))
    if (/^\[(?!:)/.test(token)) classes++
    else if (classes > 0) classes -= token === "]" ? 1 : 0
    else if (token === "{") return "\\{"
    else if (token === "$") return "(?:\\r?$)"
    else if (multiline && token === "\\n") return "(?:\\r?\\n)"
    else if (multiline && token === "\n" && !/\(\?[a-zA-Z]*x/.test(pattern)) return "(?:\\r?\\n)"
    return token
  })
}

/** What a parsed pattern tells without being run. */
interface Facts {
  /** Every match holds one of these. Empty if nothing is known. */
  readonly needles: ReadonlyArray<Buffer>
  readonly instructions: number
  /** The bytes that the pattern spells out. */
  readonly spelt: ReadonlyArray<number>
  readonly takesNewline: boolean
  /** Whether it has `\A` or `\z`, which make one line differ from the same line among others. */
  readonly hasTextEdge: boolean
}

const NO_FACTS: Facts = { needles: [], instructions: 1, spelt: [], takesNewline: false, hasTextEdge: false }

const shortestOf = (needles: Facts["needles"]): number =>
  needles.length === 0 ? 0 : Math.min(...needles.map(({ length }) => length))

const together = (parts: ReadonlyArray<Facts>, needles: Facts["needles"]): Facts => ({
  needles,
  instructions: parts.reduce((sum, part) => sum + part.instructions, 0),
  spelt: parts.flatMap((part) => part.spelt),
  takesNewline: parts.some((part) => part.takesNewline),
  hasTextEdge: parts.some((part) => part.hasTextEdge),
})

const codeOf = (edge: string | number): number => (typeof edge === "string" ? edge.charCodeAt(0) : edge)

const factsOf = ({ kind }: Hir): Facts => {
  switch (kind["@variant"]) {
    case "Empty":
      return NO_FACTS
    case "Literal": {
      const bytes = Buffer.from(kind["@values"][0]["@values"][0])
      const takesNewline = bytes.includes(NEWLINE)
      return { ...NO_FACTS, needles: [bytes], instructions: bytes.length, spelt: [...bytes], takesNewline }
    }
    case "Class": {
      const { ranges } = kind["@values"][0]["@values"][0]
      const takesNewline = ranges.some(({ start, end }) => codeOf(start) <= NEWLINE && NEWLINE <= codeOf(end))
      return { ...NO_FACTS, takesNewline }
    }
    case "Look":
      return { ...NO_FACTS, hasTextEdge: ["Start", "End"].includes(kind["@values"][0]["@variant"]) }
    case "Capture":
      return factsOf(kind["@values"][0].sub)
    case "Repetition": {
      const { min, max, sub } = kind["@values"][0]
      const inner = factsOf(sub)
      const instructions = (inner.instructions + 1) * Math.max(max ?? min, 1)
      return { ...inner, needles: min > 0 ? inner.needles : [], instructions }
    }
    case "Concat": {
      const parts = kind["@values"][0].map(factsOf)
      const [best = []] = parts.map((part) => part.needles).sort((a, b) => shortestOf(b) - shortestOf(a))
      return together(parts, best)
    }
    case "Alternation": {
      const parts = kind["@values"][0].map(factsOf)
      const needles = parts.every((part) => part.needles.length > 0) ? parts.flatMap((part) => part.needles) : []
      return together(parts, needles.length > MAX_NEEDLES ? [] : needles)
    }
  }
}

/** Whether a text holds a needle. Looking for one costs far less than handing the text to the engine. */
const holdsAny = (needles: Facts["needles"], ignoreCase: boolean): ((text: Buffer | string) => boolean) | undefined => {
  if (needles.length === 0 || (ignoreCase && !needles.every((needle) => isAscii(needle)))) return undefined
  const words = needles.map((needle) => (ignoreCase ? needle.toString().toLowerCase() : needle.toString()))
  return (text) => {
    if (!ignoreCase && typeof text !== "string") return needles.some((needle) => text.includes(needle))
    // The long s is the one other form of an ASCII letter that `toLowerCase` leaves.
    const plain = ignoreCase ? text.toString().toLowerCase().replaceAll("\u017f", "s") : text
    return words.some((word) => plain.includes(word))
  }
}

const invalid = (cause: unknown): WorkspaceError => {
  const detail = String(cause).split("error: ").at(-1) ?? ""
  if (detail.includes("exceeds size limit")) return failure("TooLarge", TOO_COMPLEX, cause)
  const advice = "The syntax is ripgrep's, with no look-around and no backreferences."
  return failure("InvalidRequest", `The pattern is not valid (${detail.trim()}). ${advice}`, cause)
}

/** The pattern can be used until the scope closes. */
export const compilePattern = Effect.fnUntraced(function* (
  request: GrepRequest,
): Effect.fn.Return<Pattern, WorkspaceError, Scope.Scope> {
  const { pattern, literal, multiline = false } = request
  if (pattern === "") return yield* failure("InvalidRequest", "Give a pattern to search for, or a glob to list files.")
  if (pattern.length > MAX_PATTERN_LENGTH)
    return yield* failure("TooLarge", `A pattern has at most ${MAX_PATTERN_LENGTH} characters.`)

  // Loaded here, so that a turn that never searches does not pay for it.
  const engine = yield* Effect.promise(() => import("rregex"))
  const compile = (source: string): Effect.Effect<RRegex, WorkspaceError, Scope.Scope> =>
    Effect.acquireRelease(Effect.try({ try: () => new engine.RRegex(source), catch: invalid }), (compiled) =>
      Effect.sync(() => compiled.free()),
    )
  const written = lenient(literal ? engine.escape(pattern) : pattern, multiline, engine.escape)
  const ignoreCase = request.ignoreCase === true || written.startsWith("(?i)")
  const withCase = (multiline ? "(?ms)" : "(?m)") + written.replace(/^\(\?i\)/, "")
  const source = ignoreCase ? `(?i)${withCase}` : withCase
  const regex = yield* compile(source)
  const syntax = (ignoreCase ? yield* compile(withCase) : regex).syntax()
  const { needles, instructions, spelt, takesNewline, hasTextEdge } = factsOf(syntax)

  if (instructions > MAX_INSTRUCTIONS) return yield* failure("TooLarge", TOO_COMPLEX)
  // As in ripgrep, since an empty result would tell the model that the text is not there.
  if (!multiline && spelt.includes(NEWLINE))
    return yield* failure(
      "InvalidRequest",
      "The pattern has a line break, but each line is searched alone. Set multiline, or search for one line.",
    )
  if (spelt.includes(0))
    return yield* failure("InvalidRequest", "The pattern has a NUL, but files that hold one are not searched.")

  const isPlain = syntax.kind["@variant"] === "Literal" && !ignoreCase
  const maxLength = isPlain ? MAX_TEXT_LENGTH : Math.min(Math.floor(MAX_STEPS / instructions), MAX_TEXT_LENGTH)
  const holds = holdsAny(needles, ignoreCase)
  const isRare = shortestOf(needles) > 2
  return {
    source,
    maxLength,
    spansLines: multiline && (takesNewline || hasTextEdge),
    mayMatch: (lines) => {
      if (holds?.(lines) === false) return false
      return (holds && isRare) || hasTextEdge || lines.length > maxLength || regex.isMatch(lines.toString())
    },
    test: (text) => holds?.(text) !== false && (isPlain || regex.isMatch(text)),
    find: (text, from) => {
      const match = regex.findAt(text, from)
      return match && [match.start, match.end]
    },
  }
})
