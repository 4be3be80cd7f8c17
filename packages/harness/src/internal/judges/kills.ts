/** What must hold for a turn whose process is killed, and which goes on in another under the same id. */
import type { RunLog } from "@caretwire/simulator/RunLog"
import * as Schema from "effect/Schema"
import type { Trace, TurnTrace } from "../../Trace.ts"
import { isFault, swaysEffects } from "../moves.ts"
import { NOTES } from "../notes.ts"
import { moveOf, tagsIn } from "../tags.ts"
import { changesNotes } from "./changes.ts"
import {
  brief,
  eachTurn,
  type Finding,
  has,
  hasReachedModel,
  type Judge,
  mayBeRefusedTooOften,
  outcome,
} from "./Judge.ts"
import { timesIn } from "./repeats.ts"
import { twinWithout } from "./twins.ts"

const UNCERTAIN = "may or may not have taken effect"
const NOT_MADE = "The edit was not made."

const isEntry = Schema.is(Schema.Struct({ content: Schema.Array(Schema.JsonObject) }))

/** A call in a history, and its result. The arguments of an edit hold the tags of other calls too. */
interface Told {
  readonly name: string
  readonly tags: ReadonlyArray<string>
  readonly isUncertain: boolean
  /** Whether it is an edit that got no further than its read. */
  readonly isHalf: boolean
}

const toldIn = ({ history }: RunLog): Array<Told> => {
  const parts = history.filter(isEntry).flatMap(({ content }) => content)
  const results = new Map(parts.filter(({ type }) => type === "tool-result").map((part) => [part["toolCallId"], part]))
  return parts
    .filter(({ type }) => type === "tool-call")
    .map(({ toolCallId, toolName, args }) => ({
      name: String(toolName),
      tags: tagsIn(JSON.stringify(args)),
      isUncertain: String(results.get(toolCallId)?.["result"]).includes(UNCERTAIN),
      isHalf: results.get(toolCallId)?.["result"] === NOT_MADE,
    }))
}

/** What the model read of the turn's calls, in the Runs from this one on. */
const toldFrom = ({ runs, plan }: TurnTrace, first: number): Array<Told> | undefined => {
  const later = runs.slice(first).filter(hasReachedModel)
  const ours = (history: RunLog["history"]): RunLog["history"] => {
    const start = history.findIndex((entry) => JSON.stringify(entry).includes(plan.prompt))
    return start === -1 ? [] : history.slice(start)
  }
  return later.length === 0 ? undefined : later.flatMap((run) => toldIn({ ...run, history: ours(run.history) }))
}

const wasKilled = ({ kills = [] }: TurnTrace): boolean => kills.length > 0

const promptTwice = ({ runs, plan }: TurnTrace): Finding => {
  const counts = runs
    .filter(hasReachedModel)
    .map(({ history, prompt, isResume }) => JSON.stringify([history, isResume || prompt]).split(plan.prompt).length - 1)
  const wrong = counts.find((count) => count !== 1)
  return wrong !== undefined && `the model got the prompt ${wrong} times`
}

const notStored = ({ rerun, events }: TurnTrace): Finding => {
  if (rerun === undefined) return undefined
  if (rerun.runs > 0) return "the finished turn opened a Run when it was run again"
  const { text } = events.at(-1) ?? {}
  return rerun.text !== text && `the finished turn gave ${brief(rerun.text ?? "no result")} when it was run again`
}

const untold = (turn: TurnTrace): Finding => {
  for (const { runs, running } of turn.kills ?? []) {
    const told = toldFrom(turn, runs)
    const tag = told && running.find((one) => !told.some(({ tags, isUncertain }) => isUncertain && tags.includes(one)))
    if (tag) return `the call ${tag} was running at the kill, and the model was not told that it ${UNCERTAIN}`
  }
  return undefined
}

const isSteady = (turn: TurnTrace): boolean => !turn.plan.moves.some(swaysEffects) && !mayBeRefusedTooOften(turn)

const tagsOf = ({ ledger = [] }: TurnTrace, type: string): Array<string> =>
  ledger.flatMap((entry) => (entry.type === type ? [entry.tag] : []))

const isProposal = (turn: TurnTrace, tag: string): boolean =>
  ["plan", "switch-mode"].includes(moveOf(turn.plan, tag)?.type ?? "")

/** Whether the call was stopped in mid-run, or met a kill. The checker cannot see that of a subagent or a server. */
const isCaught = (turn: TurnTrace, tag: string): boolean =>
  timesIn(turn.toolRuns, tag) > timesIn(tagsOf(turn, "ended"), tag) ||
  (turn.kills ?? []).some(({ atEdge }) => atEdge.includes(tag)) ||
  ["task", "background"].includes(moveOf(turn.plan, tag)?.type ?? "")

const uncertainIn = (turn: TurnTrace): Array<Told> => (toldFrom(turn, 0) ?? []).filter((told) => told.isUncertain)

/** A call that had ended, or had not begun, has nothing uncertain about it. */
const needlessDoubt = (turn: TurnTrace): Finding => {
  const isAtWork = (tag: string): boolean => isCaught(turn, tag) || isProposal(turn, tag)
  const doubted = uncertainIn(turn).find(({ tags, name }) => name !== "read" && tags.length > 0 && !tags.some(isAtWork))
  return (
    doubted && `the call ${doubted.tags.at(-1)} was not running at the kill, but the model was told it ${UNCERTAIN}`
  )
}

/** What the turn did: each run of the caller's tool, and each change. */
const effectsOf = (turn: TurnTrace): Array<string> => [
  ...tagsOf(turn, "changed"),
  ...tagsOf(turn, "ended").filter((tag) => ["call", "plan"].includes(moveOf(turn.plan, tag)?.type ?? "")),
]

/**
 * The service sends an edit as a read and then a write. One that loses its Run between the two was never asked for in full,
 * and a model would make it again. The simulator does so only if no later call is in the history.
 */
const isHalfAsked = (turn: TurnTrace, tag: string): boolean => {
  const asked = turn.runs.flatMap(({ calls }) => calls).filter(({ id }) => id === tag)
  const isInHistory = toldFrom(turn, 0)?.some(
    ({ name, tags, isHalf }) => name !== "read" && !isHalf && tags.at(-1) === tag,
  )
  return (
    asked.some(({ step }) => step.type === "edit" || step.type === "write") && !isInHistory && !asked.at(-1)?.answer
  )
}

/** Whether the call's effect may be missing. */
const isExcused = (turn: TurnTrace, tag: string): boolean =>
  isHalfAsked(turn, tag) ||
  uncertainIn(turn).some(({ tags }) => tags.some((one) => tag.startsWith(one) && isCaught(turn, one)))

/** A refusal by the mode is not remembered. So the call runs if a new Run asks for it again after the mode has changed. */
const wasRefusedByMode = ({ runs }: TurnTrace, tag: string): boolean =>
  runs.some(({ calls }) => calls.some(({ id, answer }) => id === tag && /\b(ask|plan) mode\b/.test(answer?.text ?? "")))

/**
 * An edit that waits behind a suspended one has read the file before that one's write, so it fails if the two overlap.
 * A kill can part the two. The second then reads afterwards, and succeeds.
 */
const suspendsOverlappingEdits = (turn: TurnTrace): boolean =>
  has(turn, "suspend") &&
  turn.runs.some(({ calls }) => {
    const waiting = calls.filter(({ id, answer }) => answer === undefined && changesNotes(turn, id))
    const marks = new Set(waiting.flatMap(({ step }) => (step.type === "edit" ? [step.oldText] : [])))
    // A rewrite has no mark, because it may overlap any other change.
    return waiting.length > Math.max(1, marks.size)
  })

/** Whether the model or the user may have met another text in the shared file than in the twin. */
const unsettlesNotes = (turn: TurnTrace, twin: TurnTrace): boolean =>
  turn.plan.moves.some((move) => move.type === "save" && move.after !== "start") ||
  [turn, twin].some(
    (one) =>
      suspendsOverlappingEdits(one) ||
      uncertainIn(one).some(
        ({ name, tags }) => (name === "read" && tags.length === 0) || tags.some((tag) => changesNotes(one, tag)),
      ) ||
      one.runs.some(({ calls }) =>
        calls.some(({ id }) => changesNotes(one, id) && (isHalfAsked(one, id) || wasRefusedByMode(one, id))),
      ),
  )

/** A proposal that a kill cut off has no answer, so the turn goes on in another mode. */
const lostProposal = (turn: TurnTrace): boolean =>
  uncertainIn(turn).some(({ tags }) => tags.some((tag) => isProposal(turn, tag)))

const otherEffects = (turn: TurnTrace, twin: TurnTrace, areNotesSettled: boolean): Finding => {
  const [ours, theirs] = [effectsOf(turn), effectsOf(twin)]
  const tag = [...ours, ...theirs].find((one) => {
    const excess = timesIn(ours, one) - timesIn(theirs, one)
    const lacking = excess < 0 ? turn : twin
    const mayLack = (): boolean => isExcused(lacking, one) || wasRefusedByMode(lacking, one)
    return excess !== 0 && !(Math.abs(excess) === 1 && mayLack()) && (areNotesSettled || !changesNotes(turn, one))
  })
  if (tag !== undefined)
    return `the call ${tag} took effect ${timesIn(ours, tag)} times, and ${timesIn(theirs, tag)} times without the kill`
  const [text = "", other = ""] = [turn.files?.get(NOTES), twin.files?.get(NOTES)]
  return areNotesSettled && text !== other && `the file was ${brief(text)}, and ${brief(other)} without the kill`
}

/** How many turns can be held against the twin's. Until the first kill the two are the same run. */
const comparable = ({ turns, isDeterministic }: Trace): number => {
  const first = turns.findIndex(wasKilled)
  const end = turns.findIndex((turn, index) => index >= first && !isSteady(turn))
  return first === -1 || end === first || !isDeterministic ? 0 : end === -1 ? turns.length : end
}

const againstTwin = (trace: Trace, twin: Trace): Finding => {
  let areNotesSettled = true
  for (const [index, turn] of trace.turns.slice(0, comparable(trace)).entries()) {
    const other = twin.turns[index]
    if (other === undefined || !trace.turns.slice(0, index + 1).some(wasKilled)) continue
    const doubt = needlessDoubt(turn)
    if (doubt) return `In turn ${index + 1}, ${doubt}.`
    // A kill moves each fault to another Run, which may be in the middle of its text.
    if (turn.ending !== other.ending && !turn.plan.moves.some((move) => isFault(move) || move.type === "retries"))
      return `In turn ${index + 1}, the end was ${outcome(turn)}, and ${outcome(other)} without the kill.`
    if (turn.ending !== "finish" || other.ending !== "finish" || lostProposal(turn)) return undefined
    areNotesSettled &&= !unsettlesNotes(turn, other)
    const finding = otherEffects(turn, other, areNotesSettled)
    if (finding) return `In turn ${index + 1}, ${finding}.`
  }
  return undefined
}

const alone = eachTurn({
  isExercised: wasKilled,
  judge: (turn) => notStored(turn) || (wasKilled(turn) && (promptTwice(turn) || untold(turn))),
})

export const survivesKills: Judge = {
  isExercised: alone.isExercised,
  twin: (testCase, trace) => (comparable(trace) > 0 ? twinWithout(testCase, ["kill"]) : undefined),
  judge: (trace, twin) => alone.judge(trace, twin) || againstTwin(trace, twin),
}
