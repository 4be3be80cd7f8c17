/** How attempts begin, go on and break. */
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import type { AgentError } from "../../AgentError.ts"
import type { RequestFacts } from "../errors/facts.ts"
import { isStalled, NEW_BATCH } from "./batches.ts"
import { startQueued } from "./calls.ts"
import { closeRun, type Draft, EMPTY, NONE, notify, type RunDraft } from "./draft.ts"
import { dismiss, fail, finish, suspend } from "./endings.ts"
import { promptToWork } from "./planning.ts"
import { abandonReads } from "./records.ts"
import { recall } from "./repeats.ts"
import { planAfterEnd, planRetry, remedies, successorIn } from "./recovery.ts"
import { recordDelivered, sendNext } from "./steering.ts"
import { HEARTBEAT_MS } from "./timers.ts"
import type { RetryPlan, State } from "./types.ts"
import { carryUsageOver, checkBudget } from "./usage.ts"

export const connect = (draft: Draft, plan: RetryPlan | undefined): State => {
  const { turn } = draft
  let { changes } = turn
  const overspent = checkBudget(draft)
  if (overspent) return fail(draft, overspent)
  if (turn.attempt > 0) carryUsageOver(draft)
  turn.attempt += 1
  if (plan?.isFree === false) turn.retries += 1
  if (plan?.remedy !== undefined) {
    const { change, lasts } = remedies[plan.remedy]
    changes = { ...changes, ...change(plan.error) }
    turn.remedies = [...turn.remedies, plan.remedy]
    if (lasts) turn.changes = changes
  }
  draft.commands.push({ _tag: "Open", changes, isRetry: plan !== undefined })
  return { _tag: "Connecting", turn }
}

const NO_POSITIONS = HashSet.empty<number>()

export const opened = (draft: Draft, request: RequestFacts): State => {
  const past = recall(draft.turn)
  return carryOn({
    ...draft,
    run: {
      request,
      progressAt: draft.now,
      heartbeatAt: draft.now + HEARTBEAT_MS,
      execHeartbeatAt: Infinity,
      writing: "nothing",
      isPaused: false,
      isEmpty: true,
      drainUntil: undefined,
      queries: NONE,
      announced: EMPTY,
      completed: EMPTY,
      requested: EMPTY,
      aliases: EMPTY,
      batch: NEW_BATCH,
      moves: 0,
      answeredAt: 0,
      hasJustRepeated: false,
      batchNumber: past.batch,
      changes: past.changes,
      past,
      repeated: NO_POSITIONS,
      calls: EMPTY,
      latest: EMPTY,
      ids: EMPTY,
      reads: EMPTY,
      unwritten: NONE,
      written: EMPTY,
      todoChanges: EMPTY,
      lastQuery: undefined,
      injectionId: undefined,
    },
  })
}

/** The state of a turn whose stream is open, after whatever has become due. */
export const carryOn = (draft: RunDraft): State => {
  const { turn, run } = draft
  if (turn.lastPlan === "rejected") return dismiss(draft)
  startQueued(draft)
  const hasOpenCalls = !HashMap.isEmpty(turn.open)
  recordDelivered(draft)
  if (run.drainUntil !== undefined) return { _tag: "Draining", turn, run }
  if (turn.verdict !== undefined && !hasOpenCalls) return fail(draft, turn.verdict)
  sendNext(draft)
  return { _tag: hasOpenCalls || run.queries.length > 0 ? "Answering" : "Streaming", turn, run }
}

/** The Run is over, after `turn_ended`. */
export const drained = (draft: RunDraft): State => {
  const { turn, run, now } = draft
  if (turn.verdict !== undefined) return fail(draft, turn.verdict)
  if (turn.lastPlan === "approved") {
    promptToWork(draft)
    closeRun(draft, false)
    return { _tag: "BackingOff", turn, plan: undefined, until: now }
  }
  const plan = planAfterEnd(turn, run, now)
  return plan === undefined ? finish(draft) : retry(draft, plan)
}

/** The budget is spent. The model is stopped at once, and the calls that it has made get their results first. */
export const cutOff = (draft: Draft, error: AgentError): State => {
  closeRun(draft, true)
  return retryWhenSettled(draft, { error, remedy: undefined, delayMs: 0, isFree: true })
}

/** The attempt failed. Open calls go on if there will be another. */
export const broke = (draft: Draft, error: AgentError): State => {
  const overspent = checkBudget(draft)
  if (overspent) return cutOff(draft, overspent)
  const plan = planRetry(draft.turn, error, draft.run?.request, draft.now)
  return plan === undefined ? fail(draft, error) : retry(draft, plan)
}

const retry = (draft: Draft, plan: RetryPlan): State => {
  draft.turn.lastError = plan.error
  closeRun(draft, false)
  return retryWhenSettled(draft, plan)
}

export const retryWhenSettled = (draft: Draft, plan: RetryPlan | undefined): State => {
  const { turn, now } = draft
  if (turn.lastPlan === "rejected") return dismiss(draft)
  startQueued(draft)
  if (isStalled(turn)) return suspend(draft)
  if (!HashMap.isEmpty(turn.open)) return { _tag: "Settling", turn, plan }
  if (turn.verdict !== undefined) return fail(draft, turn.verdict)
  abandonReads(draft)
  recordDelivered(draft)
  if (plan === undefined) return { _tag: "BackingOff", turn, plan, until: now }
  const { error, remedy, delayMs } = plan
  const dropsThinking = turn.openPart?.type === "thinking"
  if (dropsThinking) turn.openPart = undefined
  if (remedy === "successor-model")
    notify(draft, "warning", `The default model ${turn.config.model} is retired, so ${successorIn(error)} is used.`)
  draft.events.push({
    type: "retry",
    attempt: turn.attempt + 1,
    delayMs,
    isResume: turn.recorded !== undefined,
    remedy,
    reason: error.reason._tag,
    message: error.message,
    ...(dropsThinking && { dropsThinking }),
  })
  return { _tag: "BackingOff", turn, plan, until: now + delayMs }
}
