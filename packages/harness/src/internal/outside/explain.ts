/** Says why an outside client did not get through its first, plain turn. */
import type { Feature } from "../../Glue.ts"
import type { TurnTrace } from "../../Trace.ts"
import { brief, textOf } from "../judges/Judge.ts"

export const stderrOf = (tail: string | undefined): string =>
  tail ? `\nThe last lines of its standard error:\n${tail.replace(/^/gm, "  ")}` : "\nIts standard error was empty."

/** A client that adds to the answer has working glue, so that is left for the properties to find. */
const problemOf = (turn: TurnTrace): string | undefined => {
  const [violation] = turn.runs.flatMap((run) => run.violations)
  if (turn.runs.length === 0) return "No Run with the prompt reached the simulator."
  if (turn.ending !== "finish" && violation !== undefined) return `The simulator objected: ${violation}.`
  if (turn.ending !== "finish") return "Its Run reached the simulator, but the client did not finish the turn."
  if (textOf(turn).includes(turn.plan.text)) return undefined
  return `The answer was ${brief(turn.plan.text)}, and the client reported ${brief(textOf(turn))}.`
}

const endings: Record<TurnTrace["ending"], string> = {
  finish: "success",
  error: "an error",
  cancelled: "cancelled",
  crash: "a crash",
  hang: "a hang, so the checker killed it",
  stopped: "a request was left unanswered, so the checker killed it",
}

interface TargetFacts {
  readonly kind: string
  readonly label?: string | undefined
  readonly supports?: ReadonlyArray<Feature> | undefined
}

/** The usual cause when nothing reaches the simulator. */
const hintOf = ({ kind, supports }: TargetFacts, { runs, ending }: TurnTrace): string | undefined => {
  if (runs.length > 0) return undefined
  if (kind === "module") return ending === "finish" ? "Does the function return its promise?" : undefined
  return supports === undefined
    ? "Without --supports, the program is started with `run` and caretwire's own flags. If it reads its turn from standard input, add --supports text."
    : undefined
}

/** Undefined if it did get through. */
export const explainFirstTurn = (target: TargetFacts, turn: TurnTrace): string | undefined => {
  const [problem, hint] = [problemOf(turn), hintOf(target, turn)]
  const error = turn.ending === "error" ? /^\{.*"type":\s*"error".*/m.exec(turn.detail)?.[0] : undefined
  return (
    problem &&
    [
      `The client failed a plain turn, so nothing was checked. ${problem}`,
      ...(hint ? [hint] : []),
      `Client: ${target.label ?? target.kind}`,
      `Ending: ${endings[turn.ending]}${turn.exit === undefined ? "" : `, with exit code ${turn.exit}`}`,
      ...(error ? [`Its error event: ${error.slice(0, 1000)}`] : []),
    ].join("\n") + stderrOf(turn.stderr)
  )
}
