/**
 * Turns a built-in exec into a call to the workspace. The service makes an edit as a whole read and then a whole write
 * under one call id, and the two are reported as one call.
 */
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import { answer } from "../builtins/answer.ts"
import type { BuiltinCall } from "../builtins/Call.ts"
import { asEdit, basisOf, mayBeginEdit } from "../builtins/edits.ts"
import { beginCall, repeatCall } from "./calls.ts"
import type { ExecRef, Hold, WholeRead } from "./callTypes.ts"
import type { RunDraft } from "./draft.ts"
import { answerExec } from "./execAnswers.ts"
import { identify, madeUpId } from "./repeats.ts"
import type { Announcement } from "./types.ts"

export const receiveWorkspaceCall = (
  draft: RunDraft,
  exec: ExecRef,
  sent: BuiltinCall,
  { kind }: Announcement,
): void => {
  const { turn } = draft
  const wireId = sent.wireId ?? madeUpId(turn, `${exec.id}:${exec.execId}`, sent)
  const read = wholeReadBefore(draft, wireId, sent)
  // The file already holds this edit, so the service would make it a second time if it read the file afresh.
  if (read?.isEdit && read.attempt < turn.attempt && holdOf(sent, kind) !== undefined) {
    turn.wholeReads = HashMap.set(turn.wholeReads, wireId, { ...read, attempt: turn.attempt })
    return answerExec(draft, exec, answer(sent, read.outcome))
  }

  const isWrite = read !== undefined && sent.request._tag === "Write"
  const joined = isWrite ? asEdit(sent, basisOf(read.outcome)) : sent
  const { repeated, freshId } = identify(draft, { wireId, name: joined.name, args: joined.args })
  // A read does no harm, and the history has no exact copy of it.
  const isFromHistory = repeated?.settlement !== undefined && repeated.settlement.builtin === undefined
  if (repeated !== undefined && !(isFromHistory && sent.access === "read"))
    return repeatCall(draft, repeated, { _tag: "Builtin", exec, builtin: joined, isLive: false })

  const completesEdit = isWrite && !read.isEdit
  const builtin = completesEdit ? joined : sent
  const replacesRead = completesEdit && turn.heldReads.some(({ call }) => call.id === read.id)
  if (completesEdit) {
    turn.wholeReads = HashMap.set(turn.wholeReads, wireId, { ...read, attempt: turn.attempt, isEdit: true })
    turn.heldReads = turn.heldReads.filter(({ call }) => call.id !== read.id)
  }
  beginCall(draft, {
    call: { type: "tool-call", id: replacesRead ? read.id : freshId, name: builtin.name, args: builtin.args },
    job: { _tag: "Builtin", builtin },
    waiter: { _tag: "Builtin", exec, builtin, isLive: false },
    hold: holdOf(sent, kind),
    replacesRead,
  })
}

const wholeReadBefore = ({ turn }: RunDraft, wireId: string, { request }: BuiltinCall): WholeRead | undefined => {
  const read = Option.getOrUndefined(HashMap.get(turn.wholeReads, wireId))
  return "path" in request && read?.path === request.path ? read : undefined
}

const holdOf = (sent: BuiltinCall, announced: Announcement["kind"]): Hold | undefined => {
  if (sent.wireId === undefined || !mayBeginEdit(sent)) return undefined
  if (announced === undefined) return "may-be-edit"
  return announced === "editToolCall" ? "announced-edit" : undefined
}
