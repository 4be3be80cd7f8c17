/**
 * A violation for people and for later: as a chart, and as the text of a file that can be replayed. It reads and writes
 * no file itself.
 */
import * as UserJson from "@caretwire/agent/shared/UserJson"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Case, type Move, SettingMove } from "./Case.ts"
import type { Violation } from "./Check.ts"
import { HarnessError } from "./HarnessError.ts"
import { isFault, type MoveOf } from "./internal/moves.ts"
import type { Target } from "./Target.ts"

const Saved = Schema.Struct({
  format: Schema.Literal("caretwire-counterexample"),
  /** Version 2 has more kinds of move. */
  version: Schema.Literals([1, 2]),
  property: Schema.String,
  /** A program's command line is not saved, so replaying a file never runs what its author chose. */
  target: Schema.Literals(["memory", "http2", "http1", "command", "module"]),
  case: Case,
})

/** A saved counterexample. */
export type Saved = typeof Saved.Type

/** The file's text. */
export const toText = (violation: Violation, target: Target["kind"]): string => {
  const saved: Saved = {
    format: "caretwire-counterexample",
    version: 2,
    property: violation.property,
    target,
    case: violation.case,
  }
  return `${JSON.stringify(saved, undefined, 2)}\n`
}

/** `file` is only for the message of an error. */
export const fromText = (text: string, file: string): Effect.Effect<Saved, HarnessError> =>
  Effect.mapError(
    UserJson.decode(Saved, file, text),
    ({ message }) => new HarnessError({ reason: { _tag: "BadFile" }, message }),
  )

const WIDTH = 20
const GAP = " ".repeat(WIDTH)
const isSetting = Schema.is(SettingMove)

const arrow = (label: string, head: "<" | ">" | "x"): string =>
  head === ">" ? `${`-- ${label} `.padEnd(WIDTH - 1, "-")}>` : `${head}- ${label} `.padEnd(WIDTH, "-")

const row = (left: string, right: string, note = ""): string => `  |${left}|${right}|  ${note}`.trimEnd()

const reuseNotes: Record<MoveOf<"reuse">["how"], ReadonlyArray<string>> = {
  "fewer-arguments": ["id A", "id A again, with one argument fewer"],
  "after-another": ["id A", "id B", "id A again, with the same arguments"],
}

const rowOf = (move: Move): string => {
  if (move.type === "reuse") return reuseNotes[move.how].map((note) => row(GAP, arrow("call", "<"), note)).join("\n")
  const { type, ...fields } = move
  const note = Object.entries(fields)
    .map(([name, value]) => `${name} ${String(value)}`)
    .join(", ")
  if (isSetting(move)) return row(` (${type})`.padEnd(WIDTH), GAP, note)
  if (move.type === "fault") return row(GAP, arrow(move.kind, "x"))
  return row(GAP, arrow(type, isFault(move) ? "x" : "<"), note)
}

/**
 * A message-sequence chart of the case, with how each turn ended.
 *
 * ```ts
 * import { Case, Check, Counterexample, Target } from "caretwire/harness"
 * import { Effect } from "effect"
 *
 * const violations = await Effect.runPromise(Check.once(Target.memory(), Case.generate(1)))
 * for (const violation of violations) console.log(Counterexample.chart(violation))
 * ```
 */
export const chart = ({ trace }: Violation): string =>
  [
    `${"caller".padEnd(WIDTH + 1)}${"client".padEnd(WIDTH + 1)}service`,
    ...trace.turns.flatMap(({ plan, ending, runs }) => [
      row(arrow("prompt", ">"), runs.length === 0 ? GAP : arrow("run", ">"), `conversation ${plan.conversation}`),
      ...plan.moves.filter((move) => runs.length > 0 || isSetting(move)).map(rowOf),
      row(arrow(ending, "<"), GAP, ["no Run reached the service", ""][runs.length] ?? `after ${runs.length} Runs`),
    ]),
  ].join("\n")
