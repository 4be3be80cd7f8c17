/** Turns a reply's steps into what one Run plays: it gives calls their ids, skips what a resumed turn has done, and finds batches. */
import { hash } from "node:crypto"
import type { Reply, Step } from "../Scenario.ts"
import { isSafeId, type Result, type TurnSoFar } from "./history.ts"

const CALL_TYPES = ["call", "read", "ls", "grep", "glob", "edit", "write", "delete", "shell", "question"] as const
const callTypes = new Set<string>(CALL_TYPES)
/** The steps that wait for every open answer, and so end a batch. */
const WAITS = new Set<Step["type"]>(["text", "thinking", "await", "expect", "blob", "lookup", "end-turn"])
/** A client must clean an unsafe id before it replays it, and may change all but this much of its start. */
const KEPT_ID_LENGTH = 40

export type CallStep = Extract<Step, { type: (typeof CALL_TYPES)[number] }>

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

const isCall = (step: Step): step is CallStep => callTypes.has(step.type)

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
    return { type: "tool", step, id: step.id ?? longId, wireId: hasLongIds ? longId : (step.id ?? longId), longId }
  })
}

export const scriptOf = ({ steps, repeatsCalls }: Reply, turn: TurnSoFar, hasLongIds: boolean): Script => {
  const all = linesOf(steps, turn, hasLongIds)
  const calls = all.filter((line) => line.type === "tool")
  const replayedId = replayedIds(turn)
  const named = new Set(calls.map(({ wireId }) => replayedId(wireId)))
  // A pi_* exec carries no id, so its result is the next one that no other call claims.
  const unclaimed = [...turn.results.keys()].filter((id) => !named.has(id)).values()
  const known = new Map<string, Result>()
  const done = new Set<Line>()
  for (const call of calls) {
    if (known.has(call.id)) continue
    const id = "form" in call.step && call.step.form === "pi" ? unclaimed.next().value : replayedId(call.wireId)
    const result = id === undefined ? undefined : turn.results.get(id)
    if (result === undefined) continue
    known.set(call.id, result)
    done.add(call)
  }
  const deliveries = all
    .filter((line) => line.type === "steer")
    .filter(({ outcome = "delivered" }) => outcome === "delivered")
  for (const [index, line] of deliveries.entries()) {
    const text = turn.steering[index]
    if (text === undefined) break
    done.add(line)
    if (line.id !== undefined) known.set(line.id, { text, isError: false })
  }

  const start = all.findLastIndex((line) => line.type === "tool" && done.has(line)) + 1
  const repeated = repeatsCalls ? calls.filter((call) => done.has(call)) : []
  return {
    lines: [...repeated, ...all.slice(start).filter((line) => !done.has(line))],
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
    if (line.type !== "tool" && WAITS.has(line.type)) batch = undefined
    if (line.type !== "tool" || !isSent(line)) continue
    const isFirst = batch === undefined
    if (isFirst) counted = new Set()
    batch ??= { size: 0, last: line }
    // A call that is sent twice is still one call.
    batch.size = counted.add(JSON.stringify([line.id, line.step])).size
    batch.last = line
    const next = lines[index + 1]
    places.set(line, { batch, isFirst, next: next?.type === "tool" && isSent(next) ? next : undefined })
  }
  return places
}
