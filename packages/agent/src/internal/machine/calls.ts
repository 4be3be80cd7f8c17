/**
 * The life of a call of any kind: it is decided, waits for its turn, runs at most once, and gets exactly one result. The
 * counts at the end stop a model that would never stop by itself. Each sets a verdict, and open calls finish first.
 */
import { isDeepStrictEqual } from "node:util"
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import * as Struct from "effect/Struct"
import type { ToolProgress } from "../../AgentEvent.ts"
import { textOf, type ToolCallPart } from "../../Message.ts"
import type { Need, ShellOutput } from "../../Workspace.ts"
import { readsTerminal } from "../builtins/background.ts"
import { isRejection, type Note } from "../builtins/Builtin.ts"
import { opening, type Outcome, progress } from "../builtins/registry.ts"
import { basisOf } from "../builtins/tools/read.ts"
import { followedBy } from "../builtins/tools/shell.ts"
import { builtinRefused, callLimit, futileLoop, loop } from "../errors/own.ts"
import { shortenContent } from "../text/shorten.ts"
import { reply, settlements, streamToExec } from "./answers.ts"
import * as approvals from "./approvals.ts"
import { accessOf, endBatch, isStalled, mustWait, nextPlace, PLACE_KEPT_MS } from "./batches.ts"
import type { Basis, Hold, Job, KnownCall, OpenCall, PastCall, Settlement, Waiter } from "./callTypes.ts"
import { type Draft, hasRun, NONE, notify, type RunDraft } from "./draft.ts"
import { keepRead } from "./edits.ts"
import { noteCall, noteResult, settledByMode } from "./planning.ts"
import {
  abandonReads,
  changesFile,
  isUnannounced,
  mayChangeFile,
  releaseReads,
  reportCall,
  reportRejoined,
  reportResult,
} from "./records.ts"
import { forgetFailedEdits, hasOwnId, isPast, kindOf, remember, shapesOf } from "./repeats.ts"
import { EXEC_HEARTBEAT_MS } from "./timers.ts"
import type { CallSay, Config } from "./types.ts"

export interface NewCall {
  readonly call: ToolCallPart
  readonly job: Job
  readonly waiter: Waiter
  readonly wireId: string | null
  /** The place that it already has, from its announcement or from the read of its edit. */
  readonly order: number | undefined
  /** Its shape, if that has been worked out already. */
  readonly shape?: string
  readonly announcedOnly?: ReadonlyArray<string>
  readonly hold?: Hold | undefined
  /** For a read that a write may build on, the key under which that write will look for it. */
  readonly fileKey?: string | undefined
  /** For the write of an edit, what its read saw. */
  readonly basis?: Basis
  /** If true, it is the write of an edit, and takes the place of that edit's read. */
  readonly replacesRead?: boolean
  /** For the write of an edit, the batch in which its read was answered. */
  readonly readInBatch?: number | undefined
  readonly ownRead?: OpenCall["ownRead"]
}

export const beginCall = (draft: RunDraft, newCall: NewCall): void => {
  const { call, job, waiter, wireId, announcedOnly = NONE, hold, fileKey, basis, replacesRead = false } = newCall
  const { turn, run, now } = draft
  if (run.drainUntil !== undefined) return refuseCall(draft, waiter, call.name, "The turn had already ended.")
  if (HashMap.isEmpty(turn.open)) run.execHeartbeatAt = now + EXEC_HEARTBEAT_MS
  const isWithinLimit = replacesRead || isPoll(turn.config, job) || countCall(draft)
  const order = newCall.order ?? nextPlace(draft)
  run.moves += 1
  if (!replacesRead && newCall.readInBatch !== run.batchNumber && !joinsBatch(draft, order)) run.batchNumber += 1
  const facts = { kind: kindOf(job), batch: run.batchNumber, wireId, announcedOnly, basis }
  const shapes = shapesOf(call, announcedOnly, newCall.shape)
  const open: OpenCall = {
    call,
    job,
    facts,
    shape: shapes[0],
    place: { order, access: hold === "announced-edit" ? "write" : accessOf(job) },
    waiters: [waiter],
    assessment: approvals.presumed(turn.config, job),
    phase: "deciding",
    dueAt: Infinity,
    hold,
    fileKey,
    ownRead: newCall.ownRead,
    answer: hold && turn.approvedReads.find(({ shape }) => shape === shapes[0]),
  }
  if (job._tag === "Builtin" && hold !== "announced-edit") forgetFailedEdits(draft, call)
  remember(draft, { id: call.id, kind: facts.kind, wireId, batch: facts.batch, shapes, ended: undefined })
  turn.hasOutput = true
  turn.isMidText = run.isEmpty = false
  if (hold === undefined && !replacesRead) releaseReads(draft, isUnannounced)
  if (hold === undefined) reportCall(draft, call, facts)
  update(draft, open)
  if (!isWithinLimit) return giveResult(draft, open, settlements.overLimit(turn.config.limits.callsPerTurn))
  noteCall(draft, open)
  consider(draft, open)
}

/** Takes up a call that an earlier process left waiting. Unless it is declined or still undecided, it is judged anew. */
export const reopenCall = (draft: Draft, open: OpenCall, canRun: boolean): void => {
  const decision = open.answer?.decision
  update(draft, open)
  if (decision?._tag === "Decline") giveResult(draft, open, settlements.declined(decision.reason, decision.isByPerson))
  else if (open.phase === "suspended") return
  else if (canRun) consider(draft, open)
  else giveResult(draft, open, settlements.neverStarted)
}

/** Takes a call that has not started out of the turn, with no result. */
export const keepCall = (draft: Draft, open: OpenCall): void => {
  draft.commands.push({ _tag: "StopCall", id: open.call.id })
  update(draft, open, true)
  if (open.hold !== undefined) reportCall(draft, open.call, { ...open.facts, mayBeginEdit: true })
  draft.turn.kept = [...draft.turn.kept, { ...open, hold: undefined }]
}

const consider = (draft: Draft, open: OpenCall): void => {
  const { turn } = draft
  const settled = settledByMode(turn, open)
  if (settled !== undefined) return giveResult(draft, open, settled)
  const question = approvals.askAboutCall(turn.config, open)
  if (question !== undefined) draft.commands.push(question)
  else admit(draft, open)
}

/** A read of a background command's file is never a repeat, and counts towards no limit. */
export const isPoll = ({ context }: Config, job: Job): boolean =>
  job._tag === "Builtin" && readsTerminal(job.builtin.request, context.env?.terminalsFolder)

/** A call is of the batch before it if the model asked for it without having seen all of that batch's results. */
const joinsBatch = ({ turn, run, now }: RunDraft, order: number): boolean =>
  !HashMap.isEmpty(turn.open) ||
  run.hasJustRepeated ||
  order <= run.answeredAt ||
  run.unwritten.some(({ at }) => now < at + PLACE_KEPT_MS)

const isForPerson = ({ _tag }: Job): boolean => _tag === "Question" || _tag === "Proposal"

const waitsForPerson = ({ hasPolicy }: Config, { phase, job, pause }: OpenCall): boolean =>
  isForPerson(job) ? phase === "running" : phase === "deciding" ? hasPolicy : pause !== undefined

/** Stores a call's new phase, or with `isOver` forgets the call, and keeps the counts of the phases. */
const update = ({ turn }: Draft, open: OpenCall, isOver = false): void => {
  const count = (call: OpenCall, by: number): void => {
    if (call.phase === "running") turn.runningCount += by
    if (waitsForPerson(turn.config, call)) turn.askingCount += by
  }
  const before = Option.getOrUndefined(HashMap.get(turn.open, open.call.id))
  if (before !== undefined) count(before, -1)
  if (!isOver) count(open, 1)
  turn.open = isOver ? HashMap.remove(turn.open, open.call.id) : HashMap.set(turn.open, open.call.id, open)
}

/** Stops a call's clock, and with it the turn's, while any of its subagents waits for a person. */
export const holdClock = (draft: Draft, open: OpenCall, by: number): void => {
  const { children, timeLeft } = open.pause ?? { children: 0, timeLeft: open.dueAt - draft.now }
  const pause = children + by > 0 ? { children: children + by, timeLeft } : undefined
  update(draft, { ...open, pause, dueAt: pause ? Infinity : draft.now + timeLeft })
}

/** For a request that does not become a call at all. */
export const refuseCall = (draft: RunDraft, waiter: Waiter, name: string, why: string): void => {
  notify(draft, "refusal", `The call to ${name} was not run. ${why}`)
  draft.run.moves += 1
  reply(draft, waiter, settlements.declined(why), countFutileRequest(draft))
}

const OUT_OF_DATE: Note = {
  text: "This is the result of the same call made earlier. Files may have changed since, so it may be out of date.",
  ifNoRoom: "fail-search",
}

/** Notes that the service has asked for a call of an earlier Run, which it may do once. */
export const markRepeated = (draft: RunDraft, past: PastCall): void => {
  const { run } = draft
  if (HashSet.has(run.repeated, past.position)) return
  run.repeated = HashSet.add(run.repeated, past.position)
  if (past.batch !== run.past.batch) return
  if (past.batch !== run.batchNumber && !hasOwnId(draft, past)) reportRejoined(draft, past.id, run.batchNumber)
  run.hasJustRepeated = true
  run.answeredAt = run.moves
}

/** A repeat waits for the open call, or gets the remembered result. */
export const repeatCall = (draft: RunDraft, earlier: KnownCall | PastCall, waiter: Waiter): void => {
  const { turn, run } = draft
  if (earlier.ended === undefined) {
    turn.open = HashMap.modify(turn.open, earlier.id, (open) => ({ ...open, waiters: [...open.waiters, waiter] }))
    return
  }
  const { settlement, changes } = earlier.ended
  if (isPast(earlier)) markRepeated(draft, earlier)
  const warning = isPast(earlier) ? undefined : countFutileRequest(draft)
  if (waiter._tag === "Builtin" && isRefusal(settlement.builtin)) countRefusal(draft)
  reply(draft, waiter, settlement, warning ?? (changes < run.changes ? OUT_OF_DATE : undefined))
  endBatch(draft)
}

const openCall = ({ turn }: Draft, id: string, phase: OpenCall["phase"]): OpenCall | undefined => {
  const open = Option.getOrUndefined(HashMap.get(turn.open, id))
  return open?.phase === phase ? open : undefined
}

export const decideCall = (draft: Draft, say: { readonly id: string } & CallSay): void => {
  const before = openCall(draft, say.id, "deciding")
  if (before === undefined) return
  const open = "assessment" in say && say.assessment ? { ...before, assessment: say.assessment } : before
  const next =
    "decision" in say
      ? approvals.rule(draft.turn.config, open, say)
      : approvals.weigh(draft.turn.config, open, say.toolAsks)
  switch (next._tag) {
    case "DecideCall":
      update(draft, open)
      return void draft.commands.push(next)
    case "Allow":
      return admit(draft, { ...open, job: withGrant(open.job, next.granted) })
    case "Suspend":
      return suspendCall(draft, open, next.asked)
    case "Decline":
      draft.turn.verdict ??= next.failure
      return giveResult(draft, open, settlements.declined(next.reason, next.isByPerson))
  }
}

const suspendCall = (draft: Draft, open: OpenCall, asked: OpenCall["asked"]): void => {
  update(draft, { ...open, phase: "suspended", asked, answer: undefined, dueAt: Infinity })
  // The wait for the rest of its batch begins now.
  if (hasRun(draft)) draft.run.progressAt = draft.now
}

export const withGrant = (job: Job, granted: ReadonlyArray<Need>): Job => {
  if (job._tag !== "Builtin" || granted.length === 0) return job
  const request = { ...job.builtin.request, granted }
  return { ...job, builtin: { ...job.builtin, request } }
}

const hasRoom = ({ turn }: Draft): boolean => turn.runningCount < turn.config.limits.concurrentCalls

/** With a workspace, a call's turn depends on the others, so `startQueued` judges them together. */
const admit = (draft: Draft, open: OpenCall): void => {
  const { turn } = draft
  if (turn.config.workspaceAllows === undefined && turn.queued.length === 0 && hasRoom(draft)) return start(draft, open)
  update(draft, { ...open, phase: "queued" })
  turn.queued = [...turn.queued, open.call.id]
}

/** Starts the allowed calls whose turn has come. */
export const startQueued = (draft: Draft): void => {
  const { turn } = draft
  if (turn.queued.length === 0 || !hasRoom(draft)) return
  const waits = mustWait(draft)
  const openCount = HashMap.size(turn.open)
  turn.queued = turn.queued.filter((id) => {
    const open = hasRoom(draft) ? openCall(draft, id, "queued") : undefined
    if (open === undefined || waits(open)) return true
    start(draft, open)
    return false
  })
  // A call that was refused at its start no longer holds up those behind it.
  if (HashMap.size(turn.open) < openCount) startQueued(draft)
  else if (hasRun(draft) && isStalled(turn)) readAhead(draft)
}

/**
 * The service says what an edit writes only after its read, and only then can the edit be stored to wait too. So that
 * read overtakes the suspended calls. The write keeps its place, and is merged with whatever they change.
 */
const readAhead = (draft: RunDraft): void => {
  const { turn } = draft
  const read = turn.queued.map((id) => openCall(draft, id, "queued")).find((open) => open?.hold === "announced-edit")
  if (read === undefined) return
  turn.queued = turn.queued.filter((id) => id !== read.call.id)
  start(draft, read)
}

const start = (draft: Draft, open: OpenCall): void => {
  const { turn, now } = draft
  const { call, job } = open
  // The mode may have changed while the call waited.
  const settled = settledByMode(turn, open)
  if (settled !== undefined) return giveResult(draft, open, settled)
  const waiters = open.waiters.map((waiter): Waiter => {
    if (waiter._tag !== "Builtin" || !hasRun(draft)) return waiter
    streamToExec(draft, waiter.exec, opening(waiter.builtin))
    return { ...waiter, isLive: true }
  })
  // A person may take as long as they like over a question.
  const dueAt = isForPerson(job) ? Infinity : now + turn.config.limits.callTimeout
  update(draft, { ...open, waiters, phase: "running", dueAt })
  draft.commands.push({ _tag: "RunCall", call, job })
}

export const progressCall = (draft: Draft, { id, kind, text }: Pick<ToolProgress, "id" | "kind" | "text">): void => {
  const open = openCall(draft, id, "running")
  if (open === undefined) return
  draft.events.push({ type: "tool-progress", id, name: open.call.name, kind, text })
  if (kind === "preliminary") return
  update(draft, { ...open, printed: { stream: kind, text, before: open.printed } })
  if (!hasRun(draft)) return
  for (const waiter of open.waiters) {
    if (waiter._tag === "Builtin" && waiter.isLive)
      streamToExec(draft, waiter.exec, progress(waiter.builtin, { stream: kind, text }))
  }
}

export const settleCall = (draft: Draft, id: string, settlement: Settlement): void => {
  const open = openCall(draft, id, "running")
  if (open === undefined) return
  if (settlement.asked) return suspendCall(draft, open, settlement.asked)
  const { resultBytes = Infinity } = draft.turn.config.limits
  const content = shortenContent(settlement.content, resultBytes)
  // The service gets a built-in tool's answer whole. Only the history's copy is cut.
  if (content !== settlement.content && open.job._tag === "Tool") {
    const advice = "Raise limits.resultBytes to send more."
    notify(draft, "warning", `The result of ${open.call.name} was cut to ${resultBytes} bytes. ${advice}`)
  }
  giveResult(draft, open, { ...settlement, content })
}

/** The result of a stopped command begins with what it had printed. */
const withOutput = ({ turn }: Draft, { printed }: OpenCall, stopped: Settlement): Settlement => {
  const { builtin } = stopped
  if (printed === undefined || (builtin?._tag !== "Interrupted" && builtin?._tag !== "TimedOut")) return stopped
  const output: Array<ShellOutput> = []
  for (let piece: OpenCall["printed"] = printed; piece; piece = piece.before)
    output.push({ stream: piece.stream, text: piece.text })
  const text = followedBy(output.reverse(), textOf({ role: "user", content: stopped.content }))
  const content = shortenContent([{ type: "text", text }], turn.config.limits.resultBytes ?? Infinity)
  return { ...stopped, content, builtin: { ...builtin, output } }
}

const stop = (draft: Draft, open: OpenCall, ifRunning: Settlement): void => {
  draft.commands.push({ _tag: "StopCall", id: open.call.id })
  giveResult(draft, open, open.phase === "running" ? withOutput(draft, open, ifRunning) : settlements.neverStarted)
}

export const stopOverdueCalls = (draft: Draft): void => {
  const { open, config } = draft.turn
  for (const call of HashMap.values(open))
    if (draft.now >= call.dueAt) stop(draft, call, settlements.timedOut(config.limits.callTimeout))
}

/** Stops every open call, and reports every held read. */
export const interruptCalls = (draft: Draft): void => {
  draft.turn.queued = NONE
  for (const open of HashMap.values(draft.turn.open)) stop(draft, open, settlements.interrupted)
  abandonReads(draft)
}

/** The service no longer wants this exec's result. Its call is stopped unless another request waits for it. */
export const withdrawExec = (draft: RunDraft, execId: number): void => {
  const isWithdrawn = (waiter: Waiter): boolean => "exec" in waiter && waiter.exec.id === execId
  const open = HashMap.toValues(draft.turn.open).find(({ waiters }) => waiters.some(isWithdrawn))
  if (open === undefined) return
  if (open.waiters.every(isWithdrawn)) return stop(draft, open, settlements.interrupted)
  update(draft, { ...open, waiters: open.waiters.filter((waiter) => !isWithdrawn(waiter)) })
  for (const waiter of open.waiters.filter(isWithdrawn)) reply(draft, waiter, settlements.interrupted)
}

const giveResult = (draft: Draft, open: OpenCall, given: Settlement): void => {
  const { turn } = draft
  const { call, job, facts, hold } = open
  const { builtin } = given
  const settlement: Settlement =
    job._tag === "Builtin" || builtin === undefined ? given : Struct.omit(given, ["builtin"])
  update(draft, open, true)
  if (open.phase === "queued") turn.queued = turn.queued.filter((id) => id !== call.id)
  turn.isMidText = false
  // A result is progress, so a history that overflows again may be compacted again.
  if (turn.config.compacts === "repeatedly") turn.remedies = turn.remedies.filter((remedy) => remedy !== "compact")
  const wasStopped = settlement.outcome === "interrupted"
  if (job._tag === "Builtin" && isRefusal(builtin) && !wasStopped) countRefusal(draft)
  const { streak } = turn
  const warning = wasStopped ? undefined : countResult(draft, open, settlement)
  if (hold === undefined) reportResult(draft, call, settlement)
  else turn.heldReads = [...turn.heldReads, { call, facts, settlement, hold, streak }]
  noteResult(draft, open, settlement)
  // No running call saves a result that the machine gives itself. An ending saves the whole turn.
  if (settlement.outcome !== undefined && (hasRun(draft) || !wasStopped)) draft.commands.push({ _tag: "Save" })
  if (!hasRun(draft)) return
  rememberResult(draft, open, settlement)
  for (const waiter of open.waiters) reply(draft, waiter, settlement, warning)
  endBatch(draft)
}

const rememberResult = (draft: RunDraft, open: OpenCall, settlement: Settlement): void => {
  const { run } = draft
  const { call, facts, fileKey, hold, place } = open
  const { builtin, neverStarted } = settlement
  if (changesFile(builtin) || (settlement.isInterrupted && mayChangeFile(call, facts.kind))) run.changes += 1
  run.answeredAt = run.moves
  const ended = { settlement, changes: run.changes, moves: run.moves }
  run.calls = HashMap.modify(run.calls, call.id, (known) => ({
    ...known,
    ended,
    ...(neverStarted && { shapes: NONE }),
  }))
  if (fileKey === undefined || builtin === undefined) return
  const read = { wireId: facts.wireId, basis: basisOf(builtin), repeats: undefined }
  // Each request that waited for it may be the start of an edit of its own. Unannounced, it is just behind the one before.
  open.waiters.forEach((waiter, index) => {
    const announcedAt = waiter._tag === "Builtin" ? waiter.order : undefined
    keepRead(draft, fileKey, {
      ...read,
      id: index === 0 ? call.id : undefined,
      hold: index === 0 || announcedAt !== undefined ? hold : (hold ?? "may-be-edit"),
      order: announcedAt ?? place.order + index / open.waiters.length,
    })
  })
}

const MAX_REFUSALS = 12
/** The model is warned when this many equal calls are left. */
const WARNING_AHEAD = 5

/** Counts a refused request for a built-in tool. */
export const countRefusal = ({ turn }: Draft): void => {
  if (turn.refusals < MAX_REFUSALS) turn.refusals += 1
  else turn.verdict ??= builtinRefused(MAX_REFUSALS, turn.config.workspaceAllows !== undefined)
}

/** A person who says no is there to stop the turn, so that is not counted. */
const isRefusal = (outcome: Outcome | undefined): boolean =>
  outcome !== undefined && isRejection(outcome) && !(outcome._tag === "Declined" && outcome.isByPerson)

/** Counts a new call, and says whether it may run. */
const countCall = ({ turn }: Draft): boolean => {
  const { callsPerTurn } = turn.config.limits
  turn.futileInRow = 0
  if (++turn.callCount <= callsPerTurn && --turn.callsLeft >= 0) return true
  turn.verdict ??= callLimit(callsPerTurn)
  return false
}

const warning = (count: number, limit: number): Note | undefined => {
  const first = Math.max(2, limit - WARNING_AHEAD)
  if (count < first) return undefined
  return {
    text: `You have asked for the same thing ${count} times in a row, with the same result. Do something else, or the turn will be stopped at ${limit}.`,
    ifNoRoom: count === first ? "fail" : "drop",
  }
}

/** Counts a call's result towards a loop, and gives the warning that is due. */
const countResult = ({ turn }: Draft, { shape, job }: OpenCall, { content, isError }: Settlement): Note | undefined => {
  const { streak, config } = turn
  const { equalCalls } = config.limits
  const isSame = streak?.shape === shape && streak.isError === isError && isDeepStrictEqual(streak.content, content)
  const count = isSame && (isError || !isPoll(config, job)) ? streak.count + 1 : 1
  turn.streak = { shape, content, isError, count }
  if (count >= equalCalls) turn.verdict ??= loop(equalCalls)
  return warning(count, equalCalls)
}

/**
 * Counts a request that is answered without becoming a call, such as a repeat or one for an unknown tool. These have a
 * count of their own, so that a few of them take nothing from a small limit.
 */
export const countFutileRequest = ({ turn }: Draft): Note | undefined => {
  const { callsPerTurn, equalCalls } = turn.config.limits
  if (++turn.futileRequests > Math.max(callsPerTurn, MAX_REFUSALS)) turn.verdict ??= callLimit(callsPerTurn)
  const inRow = Math.max(equalCalls, MAX_REFUSALS)
  if (++turn.futileInRow >= inRow) turn.verdict ??= futileLoop(inRow)
  return warning(turn.futileInRow, inRow)
}
