/** Text as models and networks deliver it. Each quirk shows one way in which a client can damage text. */
import type * as Schema from "effect/Schema"
import type { TurnPlan } from "../Trace.ts"
import { find, type Move, type Quirk } from "./moves.ts"
import { turnOf } from "./tags.ts"

/** More than one HTTP/2 window, and than a 16-bit length. */
const LONG_DELTA = "0123456789 ".repeat(6400)
/** Short of the size at which a client may fairly shorten a result. */
const MAX_NOTE_PIECE = 9000

/** None holds a NUL but `controls`, and none a `{{`, which the simulator would read as a placeholder. */
const DELTAS: Record<Quirk, ReadonlyArray<string>> = {
  spaces: [" lead", "trail ", "two  apart\tand\u00a0fixed"],
  newlines: ["line\n", "\nnext\n\n\n\nfar", "dos\r\nmac\rend \r", "\n  indented"],
  blanks: [" ", "\n", "a", "\t \n"],
  empty: ["b", "", "c"],
  repeats: ["ha", "ha", "hah", "ah", "ha", "once more, and at some length. ", "once more, and at some length. "],
  unicode: ["é e\u0301 ﬁ “漢字” … İß\ufffd", "👩", "\u200d💻\ufe0f", "\u0301\u200b\u202e\u2028\u2029"],
  bom: ["\ufeffmarked\ufeff"],
  controls: ["\u0000\u0007\b\u001b[31mred\u001b[0m\u007f\u0085"],
  fences: ["```", "js\nlet a = `**b**`\n``", "`\n# c"],
  tags: ["<think>d</think>", "<thi", "nking>e</thinking><|final|><b>&amp;", "<"],
  escapes: ["\\n \\\\ \\u0041 \"f\" 'g' $& $1 %20 %s"],
  lookalikes: ["0", "null", "[DONE]", "data: h", '{"error":"i"}', "Error: j"],
  long: [LONG_DELTA],
}

const quirksIn = (moves: ReadonlyArray<Move>): ReadonlyArray<Quirk> => find(moves, "wording")?.quirks ?? []

/** The ends of a whole text are where clients trim. */
const edgeOf = (quirks: ReadonlyArray<Quirk>): string =>
  (quirks.includes("newlines") ? "\n" : "") + (quirks.includes("spaces") ? " " : "")

/** The deltas in which the model says `plain` in a turn with these moves. The first is never blank. */
export const deltasOf = (plain: string, moves: ReadonlyArray<Move>): Array<string> => {
  const quirks = quirksIn(moves)
  const [edge, first] = [edgeOf(quirks), edgeOf(quirks) + plain]
  // A delta that begins with all the text so far looks like a snapshot, and is not one.
  const echo = quirks.includes("repeats") ? [`${first} And`] : []
  return [
    first,
    ...echo,
    ...quirks.flatMap((quirk) => DELTAS[quirk]),
    ...(edge ? [`.${[...edge].reverse().join("")}`] : []),
  ]
}

/** The same quirks in one piece, for an argument, a result or a prompt. */
export const noteOf = (plain: string, moves: ReadonlyArray<Move>): string =>
  deltasOf(plain, moves)
    .map((delta) => delta.slice(0, MAX_NOTE_PIECE))
    .join("")

/** A command line cannot carry a NUL. The name comes once, so that a second one shows a repeat. */
export const messageOf = (prompt: string, moves: ReadonlyArray<Move>): string =>
  quirksIn(moves).length === 0 ? prompt : `${edgeOf(quirksIn(moves))}${prompt}${noteOf("", moves).replaceAll("\0", "")}`

export const steeringOf = (index: number, { prompt, moves }: TurnPlan): string =>
  messageOf(`Steer ${index} of t${turnOf(prompt)}p.`, moves)

/** JSON values that a careless decoder drops or converts. */
const VALUES = {
  zero: 0,
  no: false,
  none: null,
  empty: "",
  digits: "007",
  json: "[1]",
  bare: [],
  hollow: {},
  list: [[], {}, -0.1, 2 ** 40],
}

/** What a call's arguments hold besides the tool's own. The tool puts the note around its result. */
export const extraArgsOf = (moves: ReadonlyArray<Move>): Schema.JsonObject => {
  const quirks = quirksIn(moves)
  if (quirks.length === 0) return {}
  return { note: noteOf("Note.", moves), ...(quirks.includes("lookalikes") && { ...VALUES, Nested_Key: VALUES }) }
}

export const deltasPerMove = (moves: ReadonlyArray<Move>): number => deltasOf("", moves).length

export const hasLongText = (moves: ReadonlyArray<Move>): boolean => quirksIn(moves).includes("long")
