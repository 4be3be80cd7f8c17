/** Puts calls and their results into the events and the transcript. */
import * as HashMap from "effect/HashMap"
import type { ToolCallPart } from "../../Message.ts"
import type { HeldRead, Settlement } from "./callTypes.ts"
import { type Draft, recordOpenPart } from "./draft.ts"
import { reportUsage } from "./usage.ts"

export const reportCall = (draft: Draft, call: ToolCallPart): void => {
  recordOpenPart(draft)
  if (draft.turn.estimate !== draft.turn.reportedEstimate) reportUsage(draft)
  draft.events.push(call)
  draft.commands.push({ _tag: "Record", message: { role: "assistant", content: [call] } })
}

export const reportResult = (draft: Draft, { id, name }: ToolCallPart, settlement: Settlement): void => {
  const { content, isError, outcome, diff, isInterrupted, seen } = settlement
  recordOpenPart(draft)
  if (!isError) draft.turn.refusals = 0
  draft.events.push({
    type: "tool-result",
    id,
    name,
    content,
    isError,
    ...(outcome && { outcome }),
    ...(diff && { diff }),
  })
  draft.commands.push({
    _tag: "Record",
    message: {
      role: "tool",
      id,
      name,
      content,
      isError,
      ...(isInterrupted && { isInterrupted }),
      ...(seen && { memo: { seen } }),
    },
  })
}

const EDIT_NOT_MADE: Settlement = { content: [{ type: "text", text: "The edit was not made." }], isError: true }

/** Reports the held reads to which no write will be joined: as reads, or as failed edits if they were announced so. */
export const releaseReads = (draft: Draft, isOver: (read: HeldRead) => boolean): void => {
  const { turn } = draft
  if (turn.heldReads.length === 0) return
  const over = turn.heldReads.filter(isOver)
  turn.heldReads = turn.heldReads.filter((read) => !isOver(read))
  for (const read of over) {
    const isEdit = read.hold === "announced-edit"
    const call = isEdit ? { ...read.call, name: "edit" } : read.call
    const settlement = isEdit && !read.settlement.isError ? EDIT_NOT_MADE : read.settlement
    turn.calls = HashMap.modify(turn.calls, call.id, (known) => ({ ...known, call, settlement }))
    reportCall(draft, call)
    reportResult(draft, call, settlement)
  }
}

/** When the model moves on, a read that nothing marked as an edit was just a read. */
export const isUnannounced = ({ hold }: HeldRead): boolean => hold === "may-be-edit"
