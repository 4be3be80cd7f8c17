/** Turns a reply's steps into what one Run plays: it gives calls their ids, skips what a resumed turn has done, and finds batches. */
import { hash } from "node:crypto"
import { isDeepStrictEqual } from "node:util"
import type { Reply, Step } from "../Scenario.ts"
import { type CallStep, isCall } from "./builtins/exchanges.ts"
import { isSafeId, mentions, type Result, type TurnSoFar } from "./history.ts"

/** The steps that wait for every open answer, and so end a batch. */
const WAITS = new Set<Step["type"]>(["text", "thinking", "await", "expect", "blob", "lookup", "todos", "end-turn"])
/** A client must clean an unsafe id before it replays it, and may change all but this much of its start. */
const KEPT_ID_LENGTH = 40

export interface Call {
  readonly type: "tool"
  readonly step: CallStep
  /** Its name in the scenario and in the log. */
  readonly id: string
  readonly wireId: string
  /** The id of its announcements, which need not be that of the call. */
  readonly longId: string
}

export type Line = Call | Exclude<Step, CallStep>

export interface Script {
  readonly lines: ReadonlyArray<Line>
  /** The result that the history holds for a scenario's id. */
  readonly earlier: (id: string) => Result | undefined
}

const uuidOf = (text: string): string => hash("md5", text).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")

/** Shaped like the captured ids. Its start finds it again in a resumed turn, and its end differs from turn to turn. */
const longIdOf = (name: string, turn: TurnSoFar): string =>
  `call-${uuidOf(name)}-0\nfc_${uuidOf(`${turn.number} ${name}`)}_0`

/** Finds the id under which a history holds a call. */
const replayedIds = ({ results }: TurnSoFar): ((wireId: string) => string | undefined) => {
  const ids = [...results.keys()]
  const byStart = new Map(ids.map((id) => [id.slice(0, KEPT_ID_LENGTH), id] as const).reverse())
  return (wireId) => {
    if (results.has(wireId)) return wireId
    if (isSafeId(wireId)) return undefined
    const start = wireId.replace(/[^\w-]/g, "_").slice(0, KEPT_ID_LENGTH)
    return start.length === KEPT_ID_LENGTH ? byStart.get(start) : ids.find((id) => id.startsWith(start))
  }
}

const linesOf = (steps: ReadonlyArray<Step>, turn: TurnSoFar, hasLongIds: boolean): Array<Line> => {
  const seen = new Map<string, number>()
  // A call without an id is known by what it does, so that another reply of the same turn can repeat it.
  const nameless = (step: Step): string => {
    const text = JSON.stringify(step)
    seen.set(text, (seen.get(text) ?? 0) + 1)
    return `${seen.get(text)} ${text}`
  }
  return steps.map((step) => {
    if (!isCall(step)) return step
    const longId = longIdOf(step.id ?? nameless(step), turn)
    const id = step.id ?? longId
    if (step.wireId === undefined) return { type: "tool", step, id, wireId: hasLongIds ? longId : id, longId }
    if (step.wireId === "") return { type: "tool", step, id, wireId: "", longId }
    const shared = longIdOf(step.wireId, turn)
    return { type: "tool", step, id, wireId: hasLongIds ? shared : step.wireId, longId: shared }
  })
}

export const isPi = (step: CallStep): boolean => "form" in step && step.form === "pi"

/** Whether a history's call could be this step's. Each client words the arguments of a built-in tool in its own way. */
const fits = (step: CallStep, args: unknown): boolean => {
  if (step.type === "call") return isDeepStrictEqual(args, step.args ?? {})
  if (step.type === "question") return step.questions.every(({ prompt }) => mentions(args, prompt))
  if (step.type === "plan") return mentions(args, step.plan)
  if (step.type === "switch-mode") return mentions(args, step.explanation ?? step.mode)
  if (step.type === "task") return mentions(args, step.prompt)
  if (step.type === "builtin")
    return Object.values(step.args ?? {}).every((value) => typeof value !== "string" || mentions(args, value))
  if (step.type === "list-resources") return step.server === undefined || mentions(args, step.server)
  if (step.type === "read-resource") return mentions(args, step.uri)
  if (step.type === "input") return mentions(args, step.text)
  if (step.type === "wait" || step.type === "kill") return mentions(args, step.type === "kill" ? "kill" : ".txt")
  return mentions(args, step.type === "shell" ? step.command : "pattern" in step ? step.pattern : step.path)
}

/** The result that the history holds for each call. One whose id does not tell it apart takes the next that fits it. */
const resultsOf = (calls: ReadonlyArray<Call>, turn: TurnSoFar): Map<Call, Result> => {
  const replayedId = replayedIds(turn)
  const hasOwnId = ({ step }: Call): boolean => step.wireId === undefined && !isPi(step)
  const named = new Set(calls.filter(hasOwnId).map(({ wireId }) => replayedId(wireId)))
  const unclaimed = new Set(turn.calls.filter(({ id }) => !named.has(id)))
  const claim = ({ step }: Call): string | undefined => {
    for (const found of unclaimed) if (fits(step, found.args) && unclaimed.delete(found)) return found.id
    return undefined
  }
  const results = new Map<Call, Result>()
  const names = new Set<string>()
  for (const call of calls) {
    if (names.has(call.id)) continue
    const id = hasOwnId(call) ? replayedId(call.wireId) : claim(call)
    const result = id === undefined ? undefined : turn.results.get(id)
    if (result === undefined) continue
    names.add(call.id)
    results.set(call, result)
  }
  return results
}

/** Calls with shared ids are found by guessing. The text is sure, so it bounds where a resumed Run starts. */
const withinText = (start: number, lines: ReadonlyArray<Line>, { said }: TurnSoFar): number => {
  let [from, offset] = [0, 0]
  for (const [index, line] of lines.entries()) {
    if (line.type !== "text") continue
    const [opening = ""] = line.text.split("{{", 1)
    const found = said === "" ? -1 : said.indexOf(opening, offset)
    if (found === -1) return Math.max(from, Math.min(start, index))
    ;[from, offset] = [index + 1, found + opening.length]
  }
  return Math.max(from, start)
}

export const scriptOf = ({ steps, repeatsCalls }: Reply, turn: TurnSoFar, hasLongIds: boolean): Script => {
  const all = linesOf(steps, turn, hasLongIds)
  const calls = all.filter((line) => line.type === "tool")
  const replayedId = replayedIds(turn)
  const results = resultsOf(calls, turn)
  const known = new Map([...results].map(([{ id }, result]) => [id, result]))
  const done = new Set<Line>(results.keys())
  const deliveries = all
    .filter((line) => line.type === "steer")
    .filter(({ outcome = "delivered" }) => outcome === "delivered")
  for (const [index, line] of deliveries.entries()) {
    const text = turn.steering[index]
    if (text === undefined) break
    done.add(line)
    if (line.id !== undefined) known.set(line.id, { text, isError: false })
  }

  const afterCalls = all.findLastIndex((line) => line.type === "tool" && done.has(line)) + 1
  // The exec that lists resources has no id, so the history holds it under one that the client made up.
  const isUnsure = calls.some(({ step }) => step.wireId !== undefined || step.type === "list-resources")
  const start = isUnsure ? withinText(afterCalls, all, turn) : afterCalls
  const repeated = repeatsCalls ? all.slice(0, start).filter((line) => line.type === "tool" && done.has(line)) : []
  const rest = all.slice(start).filter((line) => line.type === "tool" || !done.has(line))
  return {
    lines: [...repeated, ...rest],
    earlier: (id) => known.get(id) ?? turn.results.get(replayedId(hasLongIds ? longIdOf(id, turn) : id) ?? id),
  }
}

/** Where a call stands among its parallel siblings. */
export interface Place {
  readonly batch: { size: number; last: Call }
  readonly isFirst: boolean
  /** The call in the very next line, if there is one. */
  readonly next: Call | undefined
}

/** A call that is not sent has no place. */
export const placesOf = (lines: ReadonlyArray<Line>, isSent: (call: Call) => boolean): ReadonlyMap<Call, Place> => {
  const places = new Map<Call, Place>()
  let batch: Place["batch"] | undefined
  let counted = new Set<string>()
  for (const [index, line] of lines.entries()) {
    if (line.type === "tool" ? "shell" in line.step : WAITS.has(line.type)) batch = undefined
    if (line.type !== "tool" || !isSent(line)) continue
    const isFirst = batch === undefined
    if (isFirst) counted = new Set()
    batch ??= { size: 0, last: line }
    // A call that is sent twice is still one call.
    batch.size = counted.add(JSON.stringify([line.id, { ...line.step, isResent: undefined }])).size
    batch.last = line
    const next = lines[index + 1]
    places.set(line, {
      batch,
      isFirst,
      next: next?.type === "tool" && !("shell" in next.step) && isSent(next) ? next : undefined,
    })
  }
  return places
}
