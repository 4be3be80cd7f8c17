/** The rule behind each property. Each gives what is wrong, or nothing. */
import * as TurnMachine from "@caretwire/agent/shared/TurnMachine"
import * as Schema from "effect/Schema"
import type { Move } from "../Case.ts"
import type { Trace, TurnTrace } from "../Trace.ts"
import { isFault, TOOL } from "./plan.ts"

export type Finding = string | false | undefined
type OfTurn = (turn: TurnTrace, trace: Trace, earlier: ReadonlyArray<TurnTrace>) => Finding

export const eachTurn =
  (judge: OfTurn) =>
  (trace: Trace): Finding => {
    for (const [index, turn] of trace.turns.entries()) {
      const finding = judge(turn, trace, trace.turns.slice(0, index))
      if (finding) return `In turn ${index + 1}, ${finding}.`
    }
    return undefined
  }

const brief = (text: string): string => JSON.stringify(text.replace(/(.)\1{9,}/g, "$1…").slice(0, 200))
const textOf = ({ events }: TurnTrace): string =>
  events.map((event) => (event.type === "text" ? event.text : "")).join("")
const callsOf = ({ events }: TurnTrace): Array<string> =>
  events.flatMap(({ type, id = "" }) => (type === "tool-call" ? [id] : []))
const repeated = (items: ReadonlyArray<string>): string | undefined =>
  items.find((item, index) => items.indexOf(item) < index)
const outcome = ({ ending, detail }: TurnTrace): string =>
  `${ending}${detail && ` (${brief(detail.split("\n")[0] ?? "")})`}`

/** Whether the caller may end the turn at a moment of its own. */
export const isHurried = (move: Move): boolean => move.type === "cancel" || move.type === "timeout"
export const isTrouble = (move: Move): boolean =>
  isFault(move) || isHurried(move) || (move.type === "connect" && move.isRefused)

export const oneEnding: OfTurn = (turn) => {
  const { events, ending } = turn
  if (ending === "hang" || ending === "crash") return `the client's turn ended in a ${outcome(turn)}`
  if (events.some(({ type }) => type === "not-json")) return "a line of the output was not a JSON event"
  const finishes = events.filter(({ type }) => type === "finish").length
  if (finishes > 1) return `there were ${finishes} finish events`
  if (ending === "cancelled") return undefined
  if (ending === "error")
    return (finishes > 0 || events.some(({ type }) => type === "error")) && "the error was a second ending"
  return events.at(-1)?.type !== "finish" && "the last event of a success was not its finish"
}

export const answeredOnce: OfTurn = ({ runs, plan }, { isStepwise }) => {
  const [violation] = runs.flatMap((run) => run.violations)
  if (violation !== undefined) return violation
  // Only a Run that stopped short of its end can have been left waiting.
  const [open] = runs.flatMap((run) => (run.hasEndedTurn ? [] : run.unanswered))
  return !isStepwise && !plan.moves.some(isTrouble) && open !== undefined && `${open} was never answered`
}

export const toolOnce: OfTurn = (turn) => {
  const [tag, id] = [repeated(turn.toolRuns), repeated(callsOf(turn))]
  return tag !== undefined
    ? `the tool ran twice for the call ${tag}`
    : id !== undefined && `the call ${brief(id)} was reported twice`
}

export const resultsArrive: OfTurn = ({ runs, plan }) => {
  if (plan.moves.some((move) => move.type === "withdraw" || (move.type === "end-turn" && move.isImpatient)))
    return undefined
  const wrong = runs.flatMap((run) => run.results).find(({ id, text }) => !text.includes(`Result ${id.split("|")[0]}.`))
  return wrong && `the call ${brief(wrong.id)} was answered with ${brief(wrong.text)}`
}

export const textIntact: OfTurn = (turn, { isDeterministic, isStepwise }) => {
  const [text, { plan }] = [textOf(turn), turn]
  const isRight = turn.ending === "finish" ? text === plan.text : plan.text.startsWith(text)
  if (!isRight) return `the caller got ${brief(text)} of the answer ${brief(plan.text)}`
  const said = turn.runs.map((run) => run.said).join("")
  const mustHaveAll = isDeterministic && !isStepwise && turn.ending === "error" && !plan.moves.some(isHurried)
  return (
    mustHaveAll &&
    text !== said &&
    `the service sent ${brief(said)} before it failed, and the caller got ${brief(text)}`
  )
}

export const eventsIntact: OfTurn = (turn, { isStepwise }) => {
  const { events, ending, plan, toolRuns, runs } = turn
  if (ending !== "finish") return undefined
  const count = (wanted: string): number => events.filter(({ type }) => type === wanted).length
  const [calls, results, whole] = [count("tool-call"), count("tool-result"), events.at(-1)?.text]
  if (whole !== undefined && whole !== textOf(turn)) return `the finish has the text ${brief(whole)}`
  if (calls < toolRuns.length) return `${toolRuns.length} tools ran, and ${calls} calls were reported`
  if (!isStepwise && results !== calls) return `${calls} calls were reported, and ${results} results`
  const misnamed = events.find(({ type, name = TOOL }) => type === "tool-call" && !name.endsWith(TOOL))
  if (misnamed !== undefined) return `a call was reported as one to ${brief(misnamed.name ?? "")}`
  const thinking = events.map((event) => (event.type === "thinking" ? event.text : "")).join("")
  return (
    runs.length === 1 &&
    !plan.moves.some(isTrouble) &&
    thinking !== plan.thinking &&
    `the caller got ${brief(thinking)} of the thinking ${brief(plan.thinking)}`
  )
}

export const noFalseSuccess: OfTurn = ({ ending, runs }) =>
  ending === "finish" &&
  !runs.some((run) => run.hasEndedTurn) &&
  "the client reported success, but turn_ended was never sent"

export const errorCounts: OfTurn = ({ ending, runs, plan }, { isDeterministic }) => {
  const last = runs.at(-1)
  // The client need not wait for an error that is slow to come.
  const isPrompt =
    !plan.moves.some((move) => move.type === "delay" || isHurried(move)) &&
    (isDeterministic || last?.httpVersion === "http2")
  return (
    ending === "finish" &&
    isPrompt &&
    last?.played.at(-1) === "error" &&
    "the stream ended in an error, and the client reported success"
  )
}

/** A token that expired in an earlier turn may still be the client's, and is then one more fault of this one. */
const mayHoldDeadToken = (earlier: ReadonlyArray<TurnTrace>): boolean =>
  earlier.some(({ plan }) => plan.moves.some((move) => move.type === "fault" && move.kind === "expire-token"))

export const calmFinishes: OfTurn = (turn, _, earlier) =>
  !turn.plan.moves.some((move) => isTrouble(move) || (move.type === "retries" && mayHoldDeadToken(earlier))) &&
  turn.ending !== "finish" &&
  `nothing went wrong, yet the turn ended in ${outcome(turn)}`

const PASSING = ["unavailable", "reset", "drop", "http-503", "expire-token"]

export const recovers: OfTurn = (turn, _, earlier) => {
  const { moves } = turn.plan
  const [fault, ...others] = moves.filter((move) => isTrouble(move) || move.type === "retries")
  if (fault?.type !== "fault" || others.length > 0 || !PASSING.includes(fault.kind)) return undefined
  if (fault.kind === "expire-token" && mayHoldDeadToken(earlier)) return undefined
  const hasSpoken = moves
    .slice(0, moves.indexOf(fault))
    .some(({ type }) => ["text", "thinking", "end-turn"].includes(type))
  return (
    !hasSpoken && turn.ending !== "finish" && `one passing fault before any text ended the turn in ${outcome(turn)}`
  )
}

export const nothingLeaks: OfTurn = ({ leaks, ending }) =>
  ending !== "hang" && leaks.length > 0 && `this was left open: ${leaks.join(", ")}`

export const noSecret: OfTurn = ({ detail, events }, { secrets }) =>
  secrets.some((secret) => detail.includes(secret) || events.some(({ text }) => text?.includes(secret))) &&
  "a secret was shown"

/** Undefined if no Run lasted until its history had been read. */
const historyOf = (turn: TurnTrace): string | undefined => {
  const history = turn.runs.findLast(
    (run) => run.history.length > 0 || run.played.some((step) => step !== "http"),
  )?.history
  return history && JSON.stringify(history)
}

export const historyKept: OfTurn = (turn, { isStepwise }, earlier) => {
  const history = historyOf(turn)
  if (history === undefined) return undefined
  let place = 0
  for (const { plan, ending, toolRuns } of earlier.filter(({ plan }) => plan.conversation === turn.plan.conversation)) {
    const hidden = isStepwise ? undefined : toolRuns.find((tag) => !history.includes(tag))
    if (hidden !== undefined) return `the history hides the call ${hidden}, whose tool ran`
    if (ending !== "finish") continue
    for (const piece of [plan.prompt, ...(plan.text.match(/t\d+m\d+x/g) ?? [])]) {
      place = history.indexOf(piece, place)
      if (place === -1) return `the history lacks ${brief(piece)} of an earlier turn, or has it out of order`
    }
  }
  return undefined
}

export const apart: OfTurn = (turn, _, earlier) => {
  const ids = new Set(turn.runs.map((run) => run.conversationId))
  const strangers = earlier.filter(({ plan }) => plan.conversation !== turn.plan.conversation)
  if (strangers.some(({ runs }) => runs.some((run) => ids.has(run.conversationId))))
    return "two conversations shared an id"
  return (
    strangers.some(({ plan }) => historyOf(turn)?.includes(plan.prompt)) &&
    "the history holds a turn of another conversation"
  )
}

export const stableSteps: OfTurn = ({ unstableSteps: [first] }) => first && `a step that was sent twice got ${first}`

const declared = new Set(TurnMachine.edges().map(({ from, on, to }) => `${from} ${on} ${to}`))
export const allTransitions: ReadonlyArray<string> = [...declared]

export const followsTable = ({ transitions }: Trace): Finding => {
  const stray = [...transitions].find((transition) => !declared.has(transition))
  return stray && `The machine made the transition "${stray}", which its table does not declare.`
}

const differs =
  (view: (turn: TurnTrace) => string, what: string) =>
  (trace: Trace, twin: Trace): Finding =>
    eachTurn((turn, _, { length: index }) => {
      const other = twin.turns[index]
      return other && view(turn) !== view(other) && `${what}: ${brief(view(turn))} against ${brief(view(other))}`
    })(trace)

export const sameEvents = differs(
  (turn) => `${turn.ending} ${textOf(turn)} after ${callsOf(turn).length} calls`,
  "the same bytes in other pieces gave other events",
)

const isEntry = Schema.is(Schema.Struct({ role: Schema.String, content: Schema.Array(Schema.Json) }))

/** The history that each turn began with, part by part. Where a result stands depends on when its tool happened to end. */
export const sameHistory = differs((turn) => {
  const parts = (turn.runs[0]?.history ?? [])
    .filter(isEntry)
    .flatMap(({ role, content }) => content.map((part) => `${role} ${JSON.stringify(part)}`))
  const isResult = (part: string): boolean => part.startsWith("tool ")
  return [...parts.filter((part) => !isResult(part)), ...parts.filter(isResult).sort()].join()
}, "a restarted client sent another history")
