/** What must hold for every case. Ids are stable. */
import type { Case } from "./Case.ts"
import * as judge from "./internal/judgements.ts"
import type { Trace } from "./Trace.ts"

/** One rule. */
export interface Property {
  readonly id: string
  readonly statement: string
  /** Where the rule comes from: the Connect specification, what open-source clients have observed, or our own assumption. */
  readonly basis: "specification" | "observed" | "assumed"
  /** Whether it can be judged for any program, or only for a client in this process. */
  readonly visibility: "outside" | "in-process"
  /** For a rule that compares two runs: the other case, or undefined if this one has no such twin. */
  readonly twin?: (testCase: Case, trace: Trace) => Case | undefined
  /** What is wrong, if anything. Without a twin, both traces are the same. */
  readonly judge: (trace: Trace, twin: Trace) => string | false | undefined
}

const rule = (
  id: string,
  basis: Property["basis"],
  statement: string,
  check: Property["judge"],
  more?: Partial<Property>,
): Property => ({ id, statement, basis, visibility: "outside", judge: check, ...more })

/** Runs can be compared only where no race decides them. In real time, every fault is one. */
const without =
  (type: "chunks" | "restart"): NonNullable<Property["twin"]> =>
  ({ moves }, { isDeterministic }) => {
    const isRace = isDeterministic && type === "chunks" ? judge.isHurried : judge.isTrouble
    const mayDiffer = moves.some(
      (move) => isRace(move) || move.type === "withdraw" || (move.type === "end-turn" && move.isImpatient),
    )
    return mayDiffer || !moves.some((move) => move.type === type)
      ? undefined
      : { moves: moves.map((move) => (move.type === type ? PLAIN : move)) }
  }

/** Changes nothing, and keeps the other moves in the places that their texts are named after. */
const PLAIN = { type: "chunks", sizes: [] } as const

const { eachTurn } = judge
const inProcess = { visibility: "in-process" } as const

/** Every property. */
export const all: ReadonlyArray<Property> = [
  rule("chunking", "specification", "Any chunking gives the same events", judge.sameEvents, {
    twin: without("chunks"),
  }),
  rule("one-ending", "assumed", "A turn ends in exactly one finish or one typed error", eachTurn(judge.oneEnding)),
  rule(
    "answered-once",
    "observed",
    "Every request is answered once, and none of ours is refused as malformed",
    eachTurn(judge.answeredOnce),
  ),
  rule("tool-once", "assumed", "A tool runs at most once for each call", eachTurn(judge.toolOnce)),
  rule("right-result", "observed", "Each call is answered with its own tool's result", eachTurn(judge.resultsArrive)),
  rule("text-intact", "assumed", "No text is lost or repeated", eachTurn(judge.textIntact)),
  rule(
    "events-intact",
    "assumed",
    "Thinking, calls, results and the finish are reported as they were",
    eachTurn(judge.eventsIntact),
  ),
  rule("truncation", "observed", "A stream without turn_ended is never a success", eachTurn(judge.noFalseSuccess)),
  rule(
    "end-stream-error",
    "specification",
    "An error in the end-stream frame fails the turn",
    eachTurn(judge.errorCounts),
  ),
  rule(
    "unknown-input",
    "observed",
    "Unknown and built-in requests never hang or fail a turn",
    eachTurn(judge.calmFinishes),
  ),
  rule("recovery", "assumed", "One passing fault before any text does not fail a turn", eachTurn(judge.recovers)),
  rule(
    "no-leak",
    "assumed",
    "No stream, tool or timer outlives its turn, even a cancelled one",
    eachTurn(judge.nothingLeaks),
    inProcess,
  ),
  rule("no-secret", "assumed", "No secret is shown, even if the service echoes it", eachTurn(judge.noSecret)),
  rule(
    "history-kept",
    "observed",
    "The model gets every finished turn and every call that ran",
    eachTurn(judge.historyKept),
  ),
  rule("warm-cold", "assumed", "A warm resume and a cold one give the model the same history", judge.sameHistory, {
    ...inProcess,
    twin: without("restart"),
  }),
  rule("apart", "assumed", "Conversations share no id and no history", eachTurn(judge.apart)),
  rule(
    "repeated-step",
    "observed",
    "A step that is sent twice gets the same calls",
    eachTurn(judge.stableSteps),
    inProcess,
  ),
  rule("declared-transitions", "assumed", "The turn machine follows its table", judge.followsTable, inProcess),
]
