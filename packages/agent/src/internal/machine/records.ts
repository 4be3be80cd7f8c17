/**
 * What is recorded of each call. Calls and results go into the events and the transcript, each with the memo that a
 * later Run needs. A call whose facts can be told from the transcript's order, as a host's must be, has no memo.
 */
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import type { CallMemo, Message, ResultMemo, ToolCallPart, ToolMessage } from "../../Message.ts"
import { type Outcome, toStored } from "../builtins/registry.ts"
import { basisOf } from "../builtins/tools/read.ts"
import { isBuiltinName } from "../callerTools/toolNames.ts"
import { safeCallId } from "../history/repair.ts"
import { spliceOf } from "../text/splice.ts"
import { settlements } from "./answers.ts"
import type { Facts, HeldRead, Recorded, Settlement } from "./callTypes.ts"
import { type Draft, recordOpenPart } from "./draft.ts"
import { reportGrowth } from "./usage.ts"

/** Without a memo, calls are of one batch unless a result stands between them. */
const impliedBatch = (last: Recorded | undefined): number =>
  last !== undefined && "args" in last.entry ? last.batch : (last?.batch ?? 0) + 1

const append = (before: Recorded | undefined, entry: Recorded["entry"]): Recorded => {
  const own = "args" in entry ? (entry.memo?.batch ?? impliedBatch(before)) : 0
  return { before, entry, batch: Math.max(own, before?.batch ?? 0) }
}

/** The calls and results among these messages. */
export const recordedIn = (messages: ReadonlyArray<Message>): Recorded | undefined => {
  let recorded: Recorded | undefined
  for (const message of messages) {
    if (message.role === "tool") recorded = append(recorded, message)
    else for (const part of message.content) if (part.type === "tool-call") recorded = append(recorded, part)
  }
  return recorded
}

export const reportCall = (draft: Draft, call: ToolCallPart, facts: Facts): void => {
  const { turn } = draft
  recordOpenPart(draft)
  // An edit's arguments hold the whole file, of which the model may have written one line.
  if (turn.budget) turn.written += call.name.length + (facts.basis ? 0 : JSON.stringify(call.args).length)
  reportGrowth(draft, 1)
  draft.events.push(call)
  const memo = callMemo(draft, call, facts)
  const part = memo === undefined ? call : { ...call, memo }
  turn.recorded = append(turn.recorded, part)
  draft.commands.push({ _tag: "Record", message: { role: "assistant", content: [part] } })
}

const callMemo = (draft: Draft, call: ToolCallPart, facts: Facts): CallMemo | undefined => {
  const { turn, run } = draft
  const { kind, batch, wireId, announcedOnly, basis, mayBeginEdit } = facts
  const isTaken = (id: string): boolean => run === undefined || run.past.ids.has(id) || HashMap.has(run.calls, id)
  const isImplied =
    kind === "tool" &&
    !isBuiltinName(call.name) &&
    wireId === call.id &&
    announcedOnly.length === 0 &&
    batch === impliedBatch(turn.recorded) &&
    looksRenumbered(call.id, isTaken) === undefined
  if (isImplied) return undefined
  return {
    kind,
    batch,
    ...(wireId !== call.id && { wireId }),
    ...(announcedOnly.length > 0 && { announcedOnly }),
    ...(mayBeginEdit && { mayBeginEdit }),
    ...(basis !== undefined && { basis: basis === null ? null : spliced(draft, call, basis) }),
  }
}

/** A turn may edit a large file many times, so only its first basis is stored whole. */
const spliced = ({ turn }: Draft, { id, args }: ToolCallPart, text: string): NonNullable<CallMemo["basis"]> => {
  const path = String(args["path"])
  const last = Option.getOrUndefined(HashMap.get(turn.lastBases, path))
  turn.lastBases = HashMap.set(turn.lastBases, path, { id, text })
  return last === undefined ? text : { from: last.id, ...spliceOf(last.text, text) }
}

export const reportResult = (draft: Draft, { id, name }: ToolCallPart, settlement: Settlement): void => {
  const { turn, events, commands } = draft
  const { content, isError, outcome, diff, isInterrupted } = settlement
  recordOpenPart(draft)
  if (!isError) turn.refusals = 0
  events.push({ type: "tool-result", id, name, content, isError, ...(outcome && { outcome }), ...(diff && { diff }) })
  const memo = resultMemo(settlement)
  const message: ToolMessage = {
    role: "tool",
    id,
    name,
    content,
    isError,
    ...(isInterrupted && { isInterrupted }),
    ...(memo && { memo }),
  }
  turn.recorded = append(turn.recorded, message)
  commands.push({ _tag: "Record", message })
}

const resultMemo = ({ neverStarted, builtin, answers, seen, content }: Settlement): ResultMemo | undefined => {
  if (neverStarted) return { neverStarted }
  const exact = builtin
    ? toStored(builtin, content)
    : answers?.map(({ id, selected = [], text = "" }) => ({ id, selected, text }))
  return exact === undefined && seen === undefined ? undefined : { ...(exact && { exact }), ...(seen && { seen }) }
}

/** Notes that a past call is of this batch now, so that another break does not lose it. */
export const reportRejoined = ({ turn, commands }: Draft, id: string, batch: number): void => {
  const repeated = [{ id, batch }]
  turn.rejoined = [...turn.rejoined, ...repeated]
  commands.push({ _tag: "Record", message: { role: "assistant", content: [], memo: { repeated } } }, { _tag: "Save" })
}

/** Reports the held reads to which no write will be joined: as reads, or as failed edits if they were announced so. */
export const releaseReads = (draft: Draft, isOver: (read: HeldRead) => boolean): void => {
  const { turn } = draft
  if (turn.heldReads.length === 0) return
  const over = turn.heldReads.filter(isOver)
  turn.heldReads = turn.heldReads.filter((read) => !isOver(read))
  for (const { call, facts, settlement, hold } of over) {
    if (hold === "may-be-edit") {
      reportCall(draft, call, { ...facts, mayBeginEdit: true })
      reportResult(draft, call, settlement)
      continue
    }
    const edit = { ...call, name: "edit" }
    // Its write may yet come alone, after a resume.
    reportCall(draft, edit, { ...facts, basis: settlement.builtin && basisOf(settlement.builtin) })
    reportResult(draft, edit, settlement.isError ? { ...settlement, neverStarted: true } : settlements.editNotMade)
  }
}

/** Reports every held read when no more can come. An edit that found no file may have been about to create it. */
export const abandonReads = (draft: Draft): void => {
  draft.turn.heldReads = draft.turn.heldReads.map((read) => {
    const { hold, settlement } = read
    const mayCreate = hold === "announced-edit" && settlement.builtin && basisOf(settlement.builtin) === null
    return mayCreate ? { ...read, settlement: { ...settlement, ...settlements.editNotMade } } : read
  })
  releaseReads(draft, () => true)
}

/** When the model moves on, a read that nothing marked as an edit was just a read. */
export const isUnannounced = ({ hold }: HeldRead): boolean => hold === "may-be-edit"

export const changesFile = (outcome: Outcome | undefined): boolean =>
  outcome?._tag === "Deleted" ||
  (outcome?._tag === "Written" && outcome.result.diff !== "") ||
  ((outcome?._tag === "Ran" || outcome?._tag === "Delegated") && outcome.result.hasChangedFiles === true)

const CHANGING = new Set(["edit", "write", "delete", "bash", "download_mcp_resource"])

/** Whether a built-in call that was cut off may have changed a file. */
export const mayChangeFile = ({ name }: ToolCallPart, kind: CallMemo["kind"] | undefined): boolean =>
  kind === "builtin" && CHANGING.has(name)

/** The id of the `count`th call that the service gave this id. */
export const numbered = (id: string, count: number): string => (count === 1 ? id : safeCallId(`${id}_${count}`))

/** The id that this one was made from by a number, if the history does not say otherwise. */
export const looksRenumbered = (id: string, isTaken: (id: string) => boolean): string | undefined => {
  const [, base, count] = /^(.+)_([2-9]|[1-9]\d+)$/.exec(id) ?? []
  return base !== undefined && isTaken(base) && isTaken(numbered(base, Number(count) - 1)) ? base : undefined
}
