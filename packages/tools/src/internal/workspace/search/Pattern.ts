/** A model's search pattern. RE2 matches it in linear time, which a JavaScript `RegExp` does not promise. */
import type { GrepRequest, WorkspaceError } from "@caretwire/agent/Workspace"
import * as Effect from "effect/Effect"
import type { RE2JS } from "re2js"
import { failure } from "../errors.ts"

const MAX_PATTERN_LENGTH = 2_000
const MAX_INSTRUCTIONS = 10_000
/** One match cannot yield, and takes at most instructions times characters steps. This many take about half a second. */
const MAX_STEPS = 50_000_000
const MAX_TEXT_LENGTH = 16 * 1024 * 1024

export interface Pattern {
  /** Set if the pattern is plain text, so that a file without these bytes need not be decoded. */
  readonly needle: Buffer | undefined
  /** The longest text that one match may be tried on. */
  readonly maxLength: number
  readonly spansLines: boolean
  readonly test: (text: string) => boolean
  /** The start and end of each match. */
  readonly matches: (text: string) => Iterable<readonly [number, number]>
}

const plainTextOf = ({ pattern, literal, ignoreCase, multiline }: GrepRequest): string | undefined => {
  if (ignoreCase || multiline) return undefined
  if (literal) return pattern
  const hasOperator = /[\\^$.*+?()[\]{}|]/.test(pattern.replace(/\\[!-/:-@[-`{-~]/g, ""))
  return hasOperator ? undefined : pattern.replace(/\\(.)/g, "$1")
}

/** Escapes and classes are passed over whole, so that neither `\\n` nor `[^\n]` counts. */
const hasLineBreak = ({ pattern, literal }: GrepRequest): boolean =>
  literal
    ? pattern.includes("\n")
    : (pattern.match(/\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\n/g) ?? []).some(
        (part) => part === "\\n" || part === "\n",
      )

function* matchesOf(program: RE2JS, text: string): Iterable<readonly [number, number]> {
  for (const matcher = program.matcher(text); matcher.find();) yield [matcher.start(), matcher.end()]
}

export const compilePattern = Effect.fnUntraced(function* (
  request: GrepRequest,
): Effect.fn.Return<Pattern, WorkspaceError> {
  const { pattern, literal, ignoreCase, multiline = false } = request
  if (pattern === "") return yield* failure("InvalidRequest", "Give a pattern to search for, or a glob to list files.")
  if (pattern.length > MAX_PATTERN_LENGTH)
    return yield* failure("TooLarge", `A pattern has at most ${MAX_PATTERN_LENGTH} characters.`)

  // Loaded here, so that a turn that never searches does not pay for it.
  const { RE2JS } = yield* Effect.promise(() => import("re2js"))
  const flags = (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0) | (multiline ? RE2JS.MULTILINE | RE2JS.DOTALL : 0)
  const program = yield* Effect.try({
    try: () => RE2JS.compile(literal ? RE2JS.quote(pattern) : pattern, flags),
    catch: (cause) => {
      const detail = cause instanceof Error ? cause.message : String(cause)
      const advice = "The syntax is RE2's, with no look-around and no backreferences."
      return failure("InvalidRequest", `The pattern is not valid (${detail}). ${advice}`, cause)
    },
  })
  if (program.programSize() > MAX_INSTRUCTIONS)
    return yield* failure("TooLarge", "The pattern is too complex. Use smaller repeat counts.")

  // As in ripgrep, since an empty result would tell the model that the text is not there.
  if (!multiline && hasLineBreak(request))
    return yield* failure(
      "InvalidRequest",
      "The pattern has a line break, but each line is searched alone. Set multiline, or search for one line.",
    )

  const plain = plainTextOf(request)
  if (plain === undefined) {
    return {
      needle: undefined,
      maxLength: Math.min(Math.floor(MAX_STEPS / program.programSize()), MAX_TEXT_LENGTH),
      spansLines: multiline,
      test: (text) => program.test(text),
      matches: (text) => matchesOf(program, text),
    }
  }
  return {
    needle: Buffer.from(plain),
    maxLength: MAX_TEXT_LENGTH,
    spansLines: false,
    test: (text) => text.includes(plain),
    *matches(text) {
      for (let at = text.indexOf(plain); at !== -1; at = text.indexOf(plain, at + plain.length))
        yield [at, at + plain.length]
    },
  }
})
