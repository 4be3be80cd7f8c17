/** What the model must be told of earlier turns. */
import { isDeepStrictEqual } from "node:util"
import type { AskedCall } from "@caretwire/simulator/RunLog"
import * as Schema from "effect/Schema"
import type { TurnPlan, TurnTrace } from "../../Trace.ts"
import { changesProcess, isStoreBreakdown } from "../moves.ts"
import { SYSTEM } from "../plan.ts"
import { tagsIn } from "../tags.ts"
import { executionIn, TOOL, wholeResultOf } from "../work.ts"
import { brief, contrast, eachTurn, eachTurnWhere, type Finding, has, hasReachedModel } from "./Judge.ts"

/** Undefined if no Run lasted until its history had been read. */
const entriesOf = ({ runs }: TurnTrace): ReadonlyArray<Schema.Json> | undefined =>
  runs.findLast((run) => run.history.length > 0 || hasReachedModel(run))?.history

export const historyOf = (turn: TurnTrace): string | undefined => {
  const history = entriesOf(turn)
  return history && JSON.stringify(history)
}

const isMessage = Schema.is(
  Schema.Struct({ role: Schema.String, content: Schema.Union([Schema.String, Schema.Array(Schema.JsonObject)]) }),
)

/** All that the history has one side say. */
const wordsOf = (turn: TurnTrace, speaker: "user" | "assistant"): string =>
  (entriesOf(turn) ?? [])
    .filter(isMessage)
    .flatMap(({ role, content }) => {
      if (role !== speaker) return []
      return typeof content === "string"
        ? [content]
        : content.map((part) => (part["type"] === "text" ? part["text"] : ""))
    })
    .join("")

/** What is wrong with the history's copy of a finished turn. */
const misquoted = (turn: TurnTrace, { prompt, message, passages }: TurnPlan): Finding => {
  const quotes = [
    ["user", message, prompt] as const,
    ...passages.flatMap(({ type, text }) =>
      type === "text" ? [["assistant", text, tagsIn(text)[0] ?? ""] as const] : [],
    ),
  ]
  for (const [speaker, text, name] of quotes) {
    const words = wordsOf(turn, speaker)
    if (!words.includes(name)) return `the history does not give ${brief(name)} as the ${speaker}'s`
    const start = Math.max(0, words.indexOf(name) - text.indexOf(name))
    if (!words.includes(text)) return `the history has ${contrast(words.slice(start), text)}`
  }
  return wordsOf(turn, "user").split(prompt).length > 2 && `the history has ${brief(prompt)} twice`
}

/** What is wrong with the history's copy of a call that the tool has answered. */
const misrecorded = (history: ReadonlyArray<Schema.Json>, { id, step, answer }: AskedCall): Finding => {
  const execution = executionIn(answer?.text ?? "")
  if (step.type !== "call" || step.name !== TOOL || answer === undefined || execution === undefined) return undefined
  if (!JSON.stringify(history).includes(execution)) return `lacks the result of the call ${brief(id)}`
  const parts = history.filter(isMessage).flatMap(({ content }) => (typeof content === "string" ? [] : content))
  const place = parts.findIndex(
    (part) => part["type"] === "tool-result" && executionIn(String(part["result"])) === execution,
  )
  const result = parts[place]
  if (result === undefined) return undefined
  const [text, whole] = [String(result["result"]), wholeResultOf(step.args, execution)]
  if (!text.includes(whole)) return `has the result ${contrast(text, whole)}`
  // Words of the client's own may say that the call failed.
  if (text === whole && (result["isError"] === true) !== answer.isError)
    return `gives the call ${brief(id)} as a ${answer.isError ? "success" : "failure"}`
  const call = parts
    .slice(0, place)
    .findLast((part) => part["type"] === "tool-call" && part["toolCallId"] === result["toolCallId"])
  return (
    call !== undefined &&
    !isDeepStrictEqual(call["args"], step.args) &&
    `has the arguments ${contrast(JSON.stringify(call["args"] ?? null), JSON.stringify(step.args))}`
  )
}

/** A new process may lack what the one before it had not saved. */
const forgottenAtResume = ({ runs, plan }: TurnTrace): Finding => {
  if (changesProcess(plan.moves) || plan.moves.some(isStoreBreakdown)) return undefined
  for (const [index, { isResume, history }] of runs.entries()) {
    const calls = isResume && history.length > 0 ? runs.slice(0, index).flatMap((run) => run.calls) : []
    const finding = calls.map((call) => misrecorded(history, call)).find(Boolean)
    if (finding) return `the history of a resumed Run ${finding}`
  }
  return undefined
}

const isBeside =
  (turn: TurnTrace) =>
  (other: TurnTrace): boolean =>
    other.plan.conversation === turn.plan.conversation

export const historyKept = eachTurn({
  isExercised: (turn, _, earlier) =>
    historyOf(turn) !== undefined && earlier.filter(isBeside(turn)).some(({ ending }) => ending === "finish"),
  judge: (turn, { isStepwise, supports }, earlier) => {
    const history = historyOf(turn)
    if (history === undefined) return undefined
    let place = 0
    for (const { plan, ending, toolRuns } of earlier.filter(isBeside(turn))) {
      if (ending !== "finish" && plan.moves.some(isStoreBreakdown)) continue
      // A host keeps its own history, and that of the small contract holds only text.
      const hidden = isStepwise || supports ? undefined : toolRuns.find((tag) => !history.includes(tag))
      if (hidden !== undefined) return `the history hides the call ${hidden}, whose tool ran`
      if (ending !== "finish") continue
      for (const piece of [plan.prompt, ...tagsIn(plan.text)]) {
        place = history.indexOf(piece, place)
        if (place === -1) return `the history lacks ${brief(piece)} of an earlier turn, or has it out of order`
      }
      const finding = misquoted(turn, plan)
      if (finding) return finding
    }
    const [first] = turn.runs
    const isDoubled = first?.isResume === false && JSON.stringify(first.history).includes(turn.plan.prompt)
    if (isDoubled && first.prompt.includes(turn.plan.prompt)) return "the new prompt is also in the history"
    return forgottenAtResume(turn)
  },
})

export const systemKept = eachTurnWhere(
  (turn) => has(turn, "system") && turn.runs.some(hasReachedModel),
  (turn) =>
    turn.runs.filter(hasReachedModel).some(({ instructions }) => !instructions.some((text) => text.includes(SYSTEM))) &&
    "the model of a Run did not get the system prompt",
)

export const apart = eachTurn({
  isExercised: (turn, _, earlier) => !earlier.every(isBeside(turn)),
  judge: (turn, _, earlier) => {
    const ids = new Set(turn.runs.map((run) => run.conversationId))
    const strangers = earlier.filter((other) => !isBeside(turn)(other))
    if (strangers.some(({ runs }) => runs.some((run) => ids.has(run.conversationId))))
      return "two conversations shared an id"
    return (
      strangers.some(({ plan }) => historyOf(turn)?.includes(plan.prompt)) &&
      "the history holds a turn of another conversation"
    )
  },
})
