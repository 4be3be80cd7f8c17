/**
 * The `tool_call_*` updates are for display, and never start a tool. They are kept until the exec comes, because
 * arguments sometimes arrive only there, and because they show that a call is being written.
 */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import type { BuiltinCall } from "../builtins/Call.ts"
import { safeCallId } from "../history/repair.ts"
import type { RunDraft } from "./draft.ts"
import { announcedAccess } from "./order.ts"
import type { Announcement } from "./types.ts"

export type CallUpdate = Extract<
  AgentV1.InteractionUpdate["message"],
  { case: "partialToolCall" | "toolCallStarted" | "toolCallCompleted" }
>

export const UNANNOUNCED: Announcement = { kind: undefined, order: 0, at: 0, isStarted: false, argsText: "", args: {} }

/** Keeps what an update says, and gives the service's id of its call. */
export const announce = (draft: RunDraft, { case: stage, value: update }: CallUpdate): string => {
  const { run, now } = draft
  const tool = update.toolCall?.tool
  const call = tool?.case === "mcpToolCall" ? tool.value.args : undefined
  const alias = Option.getOrUndefined(HashMap.get(run.aliases, update.callId))
  const id = call?.toolCallId || update.toolCall?.toolCallId || alias || update.callId
  if (id === "") return id
  if (update.callId !== "" && id !== update.callId && id !== alias)
    run.aliases = HashMap.set(run.aliases, update.callId, id)
  // A call that has been completed lends nothing to the next one under its id.
  if (stage !== "toolCallCompleted") run.completed = HashMap.remove(run.completed, id)
  if (tool?.case !== undefined) bringForward(draft, id, [tool.case])
  const known = unshelve(draft, id, update.callId)
  const request = Option.getOrUndefined(HashMap.get(run.requested, id))
  if (stage === "toolCallCompleted" && (request !== undefined || run.past.ids.has(safeCallId(id)))) {
    run.requested = HashMap.set(run.requested, id, "completed")
    return id
  }
  if (known === UNANNOUNCED) run.moves += 1
  // A call's own start may trail its exec. Only a second start, or a partial update, shows that another is coming.
  if (stage === "toolCallStarted" && request === "open" && known === UNANNOUNCED) {
    run.requested = HashMap.set(run.requested, id, "started")
    return id
  }
  const piece = "argsTextDelta" in update ? update.argsTextDelta : ""
  const announcement = {
    kind: tool?.case ?? known.kind,
    order: known === UNANNOUNCED ? run.moves : known.order,
    at: now,
    isStarted: known.isStarted || stage === "toolCallStarted",
    // Some models send all the text so far, and others the next fragment.
    argsText: piece.startsWith(known.argsText) ? piece : known.argsText + piece,
    args: { ...known.args, ...call?.args },
  }
  const shelf = stage === "toolCallCompleted" ? "completed" : "announced"
  run[shelf] = HashMap.set(run[shelf], id, announcement)
  return id
}

export type Kind = NonNullable<Announcement["kind"]>

/**
 * Calls of different kinds may be announced under one id at once. This puts the oldest of these kinds under the id
 * itself, and any other aside under the id and its kind.
 */
const bringForward = ({ run }: RunDraft, id: string, kinds: ReadonlyArray<Kind>): void => {
  if (HashMap.isEmpty(run.announced)) return
  const front = Option.getOrUndefined(HashMap.get(run.announced, id))
  const [aside] = kinds
    .flatMap((kind) => Option.toArray(HashMap.get(run.announced, `${id} ${kind}`)))
    .sort((a, b) => a.order - b.order)
  if (front?.kind !== undefined) {
    if (kinds.includes(front.kind) && front.order < (aside?.order ?? Infinity)) return
    run.announced = HashMap.set(HashMap.remove(run.announced, id), `${id} ${front.kind}`, front)
  }
  if (aside !== undefined) run.announced = HashMap.set(HashMap.remove(run.announced, `${id} ${aside.kind}`), id, aside)
}

/** What was announced for the call whose exec or query has come. `kinds` are those that it can have, if that is known. */
export const takeAnnouncement = (draft: RunDraft, id: string, kinds?: ReadonlyArray<Kind>): Announcement => {
  const { run } = draft
  if (kinds !== undefined) bringForward(draft, id, kinds)
  const known = unshelve(draft, id)
  // The write of an edit, like a repeat, belongs to the call that has already started.
  const isStarted = known === UNANNOUNCED ? Option.contains(HashMap.get(run.requested, id), "started") : known.isStarted
  run.requested = HashMap.set(run.requested, id, isStarted ? "started" : "open")
  return known
}

/** The id under which an exec that has none was announced, if it was: that of the oldest call of its sort. */
export const announcedFor = ({ run }: RunDraft, builtin: BuiltinCall | undefined): string => {
  if (builtin === undefined) return ""
  const fitting = HashMap.toEntries(run.announced).filter(([, known]) => announcedAccess(known) === builtin.access)
  return fitting.sort(([, a], [, b]) => a.order - b.order)[0]?.[0] ?? ""
}

/** What was announced under the first of these ids that is known. It is then forgotten. */
const unshelve = ({ run }: RunDraft, ...ids: ReadonlyArray<string>): Announcement => {
  for (const id of ids) {
    for (const shelf of ["announced", "completed"] as const) {
      const found = HashMap.get(run[shelf], id)
      if (Option.isNone(found)) continue
      run[shelf] = HashMap.remove(run[shelf], id)
      return found.value
    }
  }
  return UNANNOUNCED
}
