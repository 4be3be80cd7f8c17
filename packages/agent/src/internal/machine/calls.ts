/** The life of a call of any kind: it is decided, waits for its turn, runs at most once, and gets exactly one result. */
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import type { ToolProgress } from "../../AgentEvent.ts"
import type { ToolCallPart } from "../../Message.ts"
import type { Need } from "../../Workspace.ts"
import * as builtinAnswer from "../builtins/answer.ts"
import { isRejection } from "../builtins/Call.ts"
import { mayBeginEdit } from "../builtins/edits.ts"
import { endBatch } from "./batches.ts"
import type { Hold, Job, KnownCall, OpenCall, Settlement, Waiter } from "./callTypes.ts"
import { type Draft, hasRun, NONE, notify, type RunDraft } from "./draft.ts"
import { streamToExec } from "./execAnswers.ts"
import { countCall, countFutileRequest, countRefusal } from "./limits.ts"
import { reply } from "./replies.ts"
import { isUnannounced, releaseReads, reportCall, reportResult } from "./reports.ts"
import * as settlements from "./settlements.ts"
import { EXEC_HEARTBEAT_MS } from "./timers.ts"
import type { Config, Input } from "./types.ts"

export interface NewCall {
  readonly call: ToolCallPart
  readonly job: Job
  readonly waiter: Waiter
  readonly announcedOnly?: ReadonlyArray<string>
  readonly hold?: Hold | undefined
  /** If true, it is the write of an edit, and takes the place of that edit's read. */
  readonly replacesRead?: boolean
}

export const beginCall = (draft: RunDraft, newCall: NewCall): void => {
  const { call, job, waiter, announcedOnly = NONE, hold, replacesRead = false } = newCall
  const { turn, run, now } = draft
  if (run.drainUntil !== undefined) return refuseCall(draft, waiter, call.name, "The turn had already ended.")
  if (HashMap.isEmpty(turn.open)) run.execHeartbeatAt = now + EXEC_HEARTBEAT_MS
  const isWithinLimit = replacesRead || countCall(draft)
  if (HashMap.isEmpty(turn.open)) turn.batchStart = turn.callCount
  const known = { call, attempt: turn.attempt, position: turn.callCount, announcedOnly, settlement: undefined }
  const open: OpenCall = { call, job, waiters: [waiter], phase: "deciding", dueAt: Infinity, hold }
  turn.calls = HashMap.set(turn.calls, call.id, known)
  turn.open = HashMap.set(turn.open, call.id, open)
  turn.hasOutput = true
  turn.isMidText = run.isEmpty = false
  if (hold === undefined && !replacesRead) releaseReads(draft, isUnannounced)
  if (hold === undefined) reportCall(draft, call)
  if (!isWithinLimit) giveResult(draft, open, settlements.overLimit(turn.config.limits.callsPerTurn))
  else if (needsDecision(turn.config, open)) draft.commands.push({ _tag: "DecideCall", call, job })
  else admit(draft, open)
}

/** For a request that does not become a call at all. */
export const refuseCall = (draft: RunDraft, waiter: Waiter, name: string, why: string): void => {
  notify(draft, "refusal", `The call to ${name} was not run. ${why}`)
  countFutileRequest(draft)
  reply(draft, waiter, settlements.declined(why))
}

/** A repeat waits for the open call, or gets the remembered result. */
export const repeatCall = (draft: RunDraft, known: KnownCall, waiter: Waiter): void => {
  const { turn } = draft
  const { call, settlement } = known
  turn.calls = HashMap.set(turn.calls, call.id, { ...known, attempt: turn.attempt, position: turn.callCount })
  if (settlement === undefined) {
    turn.open = HashMap.modify(turn.open, call.id, (open) => ({ ...open, waiters: [...open.waiters, waiter] }))
    return
  }
  if (known.attempt === turn.attempt) countFutileRequest(draft)
  if (waiter._tag === "Builtin" && settlement.builtin && isRejection(settlement.builtin)) countRefusal(draft)
  reply(draft, waiter, settlement)
  endBatch(draft)
}

const needsDecision = ({ hasPolicy, tools, workspaceAllows }: Config, { call, job }: OpenCall): boolean => {
  if (job._tag === "Question") return false
  if (hasPolicy) return true
  if (job._tag === "Tool") return Boolean(tools.get(call.name)?.needsApproval)
  return job.builtin.access !== "read" && !workspaceAllows?.includes(job.builtin.access)
}

const openCall = ({ turn }: Draft, id: string, phase: OpenCall["phase"]): OpenCall | undefined => {
  const open = Option.getOrUndefined(HashMap.get(turn.open, id))
  return open?.phase === phase ? open : undefined
}

export const decideCall = (
  draft: Draft,
  { id, decision, granted, failure }: Extract<Input, { _tag: "CallDecided" }>,
): void => {
  const open = openCall(draft, id, "deciding")
  if (open === undefined) return
  draft.turn.verdict ??= failure
  if (decision._tag === "Allow") admit(draft, granted ? { ...open, job: withGrant(open.job, granted) } : open)
  else giveResult(draft, open, settlements.declined(decision.reason))
}

const withGrant = (job: Job, granted: ReadonlyArray<Need>): Job => {
  if (job._tag !== "Builtin") return job
  const request = { ...job.builtin.request, granted }
  return { ...job, builtin: { ...job.builtin, request } }
}

const admit = (draft: Draft, open: OpenCall): void => {
  const { turn } = draft
  if (turn.runningCount < turn.config.limits.concurrentCalls) return start(draft, open)
  turn.open = HashMap.set(turn.open, open.call.id, { ...open, phase: "queued" })
  turn.queued = [...turn.queued, open.call.id]
}

const start = (draft: Draft, open: OpenCall): void => {
  const { turn, now } = draft
  const { call, job } = open
  const waiters = open.waiters.map((waiter): Waiter => {
    if (waiter._tag !== "Builtin" || !hasRun(draft)) return waiter
    streamToExec(draft, waiter.exec, builtinAnswer.opening(waiter.builtin))
    return { ...waiter, isLive: true }
  })
  // A person may take as long as they like over a question.
  const dueAt = job._tag === "Question" ? Infinity : now + turn.config.limits.callMs
  turn.open = HashMap.set(turn.open, call.id, { ...open, waiters, phase: "running", dueAt })
  turn.runningCount += 1
  draft.commands.push({ _tag: "RunCall", call, job })
}

export const progressCall = (draft: Draft, { id, kind, text }: Pick<ToolProgress, "id" | "kind" | "text">): void => {
  const open = openCall(draft, id, "running")
  if (open === undefined) return
  draft.events.push({ type: "tool-progress", id, name: open.call.name, kind, text })
  if (kind === "preliminary" || !hasRun(draft)) return
  for (const waiter of open.waiters) {
    if (waiter._tag === "Builtin" && waiter.isLive)
      streamToExec(draft, waiter.exec, builtinAnswer.progress(waiter.builtin, { stream: kind, text }))
  }
}

export const settleCall = (draft: Draft, id: string, settlement: Settlement): void => {
  const open = openCall(draft, id, "running")
  if (open === undefined) return
  const { resultBytes } = draft.turn.config.limits
  const content = settlements.bounded(settlement.content, resultBytes)
  // The service gets a built-in tool's answer whole. Only the history's copy is cut.
  if (content !== settlement.content && open.job._tag === "Tool") {
    const advice = "Raise limits.resultBytes to send more."
    notify(draft, "warning", `The result of ${open.call.name} was cut to ${resultBytes} bytes. ${advice}`)
  }
  giveResult(draft, open, { ...settlement, content })
}

const stop = (draft: Draft, open: OpenCall, ifRunning: Settlement): void => {
  draft.commands.push({ _tag: "StopCall", id: open.call.id })
  giveResult(draft, open, open.phase === "running" ? ifRunning : settlements.neverStarted)
}

export const stopOverdueCalls = (draft: Draft): void => {
  const { open, config } = draft.turn
  for (const call of HashMap.values(open))
    if (draft.now >= call.dueAt) stop(draft, call, settlements.timedOut(config.limits.callMs))
}

/** Stops every open call, and reports every held read. */
export const interruptCalls = (draft: Draft): void => {
  draft.turn.queued = NONE
  for (const open of HashMap.values(draft.turn.open)) stop(draft, open, settlements.interrupted)
  releaseReads(draft, () => true)
}

/** The service no longer wants this exec's result. Its call is stopped unless another request waits for it. */
export const withdrawExec = (draft: RunDraft, execId: number): void => {
  const isWithdrawn = (waiter: Waiter): boolean => "exec" in waiter && waiter.exec.id === execId
  const open = HashMap.toValues(draft.turn.open).find(({ waiters }) => waiters.some(isWithdrawn))
  if (open === undefined) return
  if (open.waiters.every(isWithdrawn)) return stop(draft, open, settlements.interrupted)
  const waiters = open.waiters.filter((waiter) => !isWithdrawn(waiter))
  draft.turn.open = HashMap.set(draft.turn.open, open.call.id, { ...open, waiters })
  for (const waiter of open.waiters.filter(isWithdrawn)) reply(draft, waiter, settlements.interrupted)
}

const giveResult = (draft: Draft, open: OpenCall, settlement: Settlement): void => {
  const { turn } = draft
  const { call, job, hold } = open
  turn.open = HashMap.remove(turn.open, call.id)
  turn.isMidText = false
  turn.calls = HashMap.modify(turn.calls, call.id, (known) => ({ ...known, settlement }))
  // A result is progress, so a history that overflows again may be compacted again.
  if (turn.config.compacts === "repeatedly") turn.remedies = turn.remedies.filter((remedy) => remedy !== "compact")
  if (job._tag === "Builtin" && settlement.builtin !== undefined) {
    const { builtin } = job
    const outcome = settlement.builtin
    if (isRejection(outcome) && settlement.outcome !== "interrupted") countRefusal(draft)
    if (builtin.wireId !== undefined && builtin.request._tag === "Read" && mayBeginEdit(builtin)) {
      const read = { id: call.id, path: builtin.request.path, outcome, attempt: turn.attempt, isEdit: false }
      turn.wholeReads = HashMap.set(turn.wholeReads, builtin.wireId, read)
    }
  }
  if (hold === undefined) reportResult(draft, call, settlement)
  else turn.heldReads = [...turn.heldReads, { call, settlement, hold }]
  if (hasRun(draft)) {
    for (const waiter of open.waiters) reply(draft, waiter, settlement)
    endBatch(draft)
  }
  if (open.phase === "queued") turn.queued = turn.queued.filter((id) => id !== call.id)
  if (open.phase === "running") startNext(draft)
}

const startNext = (draft: Draft): void => {
  const { turn } = draft
  const [id] = turn.queued
  turn.runningCount -= 1
  const next = id === undefined ? undefined : openCall(draft, id, "queued")
  if (next === undefined) return
  turn.queued = turn.queued.slice(1)
  start(draft, next)
}
