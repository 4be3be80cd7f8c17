/**
 * What the model has asked for in one step: which calls are coming, which wait for which, and whether all have come.
 *
 * The `tool_call_*` updates announce calls, and never start a tool. They are kept until the exec comes, because arguments
 * sometimes arrive only there, and because they show that a call is being written.
 *
 * The calls of a batch take effect in the order in which the model asked for them. A call's place is that of its
 * announcement, and an edit keeps its place from there, through its read, to its write.
 */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import { accessOfKind, type BuiltinCall } from "../builtins/registry.ts"
import { safeCallId } from "../history/repair.ts"
import type { Access, Job, OpenCall, Place } from "./callTypes.ts"
import type { Draft, RunDraft } from "./draft.ts"
import type { Announcement, Batch, BatchStatus, OpenRun, TurnState } from "./types.ts"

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

/** Whether a call of this kind has been started under the id, and its exec is still to come. */
export const hasStarted = ({ run }: RunDraft, id: string, kind: Kind): boolean =>
  [id, `${id} ${kind}`].some((key) =>
    Option.exists(HashMap.get(run.announced, key), (known) => known.kind === kind && known.isStarted),
  )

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
      if (HashMap.isEmpty(run[shelf])) continue
      const found = HashMap.get(run[shelf], id)
      if (Option.isNone(found)) continue
      run[shelf] = HashMap.remove(run[shelf], id)
      return found.value
    }
  }
  return UNANNOUNCED
}

/** The place of a call that has no announcement. It is whole, so it comes before one that is still being written. */
export const nextPlace = ({ run }: RunDraft): number =>
  HashMap.some(run.announced, ({ order, isStarted }) => order === run.moves && !isStarted)
    ? run.moves - 0.5
    : run.moves + 1

/** How long a place is kept for an exec that does not come. The service may be waiting for a call behind it. */
export const PLACE_KEPT_MS = 5000

/** The earlier calls that a call must wait for. The others run side by side with it. */
const WAITS_FOR: Record<Access, ReadonlyArray<Access>> = {
  read: ["write", "shell", "subagent"],
  shell: ["write", "read", "subagent"],
  write: ["write", "read", "shell", "tool", "subagent"],
  subagent: ["write", "read", "shell"],
  tool: ["write"],
  question: [],
}

export const accessOf = (job: Job): Access =>
  job._tag === "Builtin" ? job.builtin.access : job._tag === "Tool" ? "tool" : "question"

const announcedAccess = ({ kind }: Announcement): Access | undefined => kind && accessOfKind(kind)

/** The places of calls that were announced, and of edits whose write is still to come. */
const keptPlaces = ({ announced, unwritten }: OpenRun): Array<Place & { readonly until: number }> => [
  ...HashMap.toValues(announced).flatMap((announcement) => {
    const access = announcedAccess(announcement)
    return access ? [{ access, order: announcement.order, until: announcement.at + PLACE_KEPT_MS }] : []
  }),
  ...unwritten.map(({ order, at }) => ({ access: "write" as const, order, until: at + PLACE_KEPT_MS })),
]

/** A test of whether a call has to wait for an earlier one. */
export const mustWait = ({ turn, run, now }: Draft): ((call: OpenCall) => boolean) => {
  if (turn.config.workspaceAllows === undefined) return () => false
  const first: Record<Access, number> = {
    read: Infinity,
    shell: Infinity,
    write: Infinity,
    tool: Infinity,
    subagent: Infinity,
    question: Infinity,
  }
  // A call that has started cannot be overtaken, even by one that was asked for before it.
  const open = HashMap.toValues(turn.open).map(({ place, phase }) =>
    phase === "running" ? { ...place, order: -1 } : place,
  )
  const kept = run === undefined ? [] : keptPlaces(run).filter(({ until }) => now < until)
  for (const { access, order } of [...open, ...kept]) first[access] = Math.min(first[access], order)
  return ({ place }) => WAITS_FOR[place.access].some((access) => first[access] < place.order)
}

/** When the next kept place is given up, if a call may be waiting for it. */
export const placeLapsesAt = (turn: TurnState, run: OpenRun): number =>
  turn.queued.length === 0 || turn.config.workspaceAllows === undefined
    ? Infinity
    : keptPlaces(run).reduce((at, { until }) => (until > turn.clockAt ? Math.min(at, until) : at), Infinity)

export const NEW_BATCH: Batch = { count: undefined, toolCalls: 0, others: HashSet.empty(), uncounted: undefined }

const sizeOf = ({ toolCalls, others }: Batch): number => toolCalls + HashSet.size(others)

export const countToolCall = ({ run }: RunDraft): void => {
  run.batch = { ...run.batch, toolCalls: run.batch.toolCalls + 1 }
}

/** The service's count includes the calls to its own tools. */
export const countOtherCall = (draft: RunDraft, id: string): void => {
  const { batch } = draft.run
  draft.run.batch = { ...batch, others: HashSet.add(batch.others, id) }
  endIfServed(draft)
}

export const receiveCount = (draft: RunDraft, count: number): void => {
  const { batch } = draft.run
  // The service may hold a count back until its calls are answered. It then says nothing of the next batch.
  const isLate = sizeOf(batch) === 0 && HashMap.isEmpty(draft.run.announced) && batch.uncounted === count
  draft.run.batch = isLate ? NEW_BATCH : { ...batch, count }
  endIfServed(draft)
}

/** A step in which the service ran every call itself asks nothing of us. */
const endIfServed = (draft: RunDraft): void => {
  const { batch } = draft.run
  if (batch.count !== undefined && sizeOf(batch) >= batch.count) endBatch(draft)
}

/** Unless a call is open, whatever comes next belongs to another step. */
export const endBatch = ({ run, turn }: RunDraft): void => {
  const size = sizeOf(run.batch)
  if (size === 0 || !HashMap.isEmpty(turn.open)) return
  run.batch = run.batch.count === undefined ? { ...NEW_BATCH, uncounted: size } : NEW_BATCH
}

/** Whether the model has made all the calls of its step. `Steps` needs that, to hand them to a host together. */
export const statusOf = ({ batch, announced }: OpenRun): BatchStatus => {
  if (batch.count !== undefined && batch.toolCalls >= batch.count) return "complete"
  if (HashMap.some(announced, ({ kind }) => kind === undefined || kind === "mcpToolCall")) return "awaiting"
  if (batch.count === undefined) return "unknown"
  return sizeOf(batch) >= batch.count ? "complete" : "awaiting"
}

/** Whether nothing more can happen until a call is decided: some are suspended, and any others wait behind those. */
export const isStalled = ({ open, queued, runningCount }: TurnState): boolean =>
  runningCount === 0 &&
  HashMap.size(open) > queued.length &&
  HashMap.every(open, ({ phase }) => phase === "suspended" || phase === "queued")

/** How long the service may be quiet before a stalled turn stops waiting for the rest of its batch. */
const QUIET_MS: Record<BatchStatus, number> = { complete: 0, awaiting: 1000, unknown: 250 }

export const suspendsAt = (turn: TurnState, run: OpenRun): number => {
  if (!isStalled(turn) || run.isPaused || run.writing === "answer" || run.queries.length > 0) return Infinity
  const expectsMore = !HashMap.isEmpty(run.announced) || run.unwritten.length > 0
  return run.progressAt + QUIET_MS[expectsMore ? "awaiting" : statusOf(run)]
}
