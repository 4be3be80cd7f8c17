/** How attempts begin and end, and how the turn does. */
import * as HashMap from "effect/HashMap"
import type { AgentError } from "../../AgentError.ts"
import type { Remedy } from "../../AgentEvent.ts"
import { turnTimeout } from "../errors.ts"
import type { RequestFacts } from "../request/facts.ts"
import { interruptCalls } from "./calls.ts"
import { type Draft, EMPTY, notify, recordOpenPart } from "./draft.ts"
import { planRetry } from "./recovery.ts"
import { HEARTBEAT_MS } from "./timers.ts"
import type { RetryPlan, State } from "./types.ts"

export const connect = ({ turn, commands }: Draft, remedy: Remedy | undefined): State => {
  turn.attempt += 1
  turn.earlierEstimate = turn.estimate
  if (remedy !== undefined) turn.remedies = [...turn.remedies, remedy]
  commands.push({ _tag: "Open", remedy })
  return { _tag: "Connecting", turn }
}

export const opened = ({ turn, now }: Draft, request: RequestFacts): State => ({
  _tag: "Streaming",
  turn,
  link: {
    request,
    progressAt: now,
    heartbeatAt: now + HEARTBEAT_MS,
    execHeartbeatAt: Infinity,
    writing: "nothing",
    isPaused: false,
    drainUntil: undefined,
    queries: [],
    announced: EMPTY,
    aliases: EMPTY,
  },
})

/** The attempt failed. Tools that are still running go on if there will be another. */
export const broke = (draft: Draft, error: AgentError, request: RequestFacts | undefined): State => {
  const plan = planRetry(draft.turn, error, request, draft.now)
  if (plan === undefined) return fail(draft, error)
  draft.turn.lastError = error
  draft.commands.push({ _tag: "Close", sendsCancel: false })
  return retryWhenSettled(draft, plan)
}

export const retryWhenSettled = ({ turn, events, now }: Draft, plan: RetryPlan): State => {
  if (!HashMap.isEmpty(turn.running)) return { _tag: "Settling", turn, plan }
  const { error, remedy, delayMs } = plan
  const isResume = !HashMap.isEmpty(turn.results)
  events.push({
    type: "retry",
    attempt: turn.attempt + 1,
    delayMs,
    isResume,
    remedy,
    reason: error.reason._tag,
    message: error.message,
  })
  return { _tag: "BackingOff", turn, remedy, until: now + delayMs }
}

export const finish = (draft: Draft): State => {
  if (!draft.turn.hasOutput)
    notify(draft, "warning", `The model ${draft.turn.config.model} ended its turn without any output.`)
  wrapUp(draft, false)
  return { _tag: "Finished", turn: draft.turn }
}

export const fail = (draft: Draft, error: AgentError): State => {
  // After a deadline of ours the model may still be generating, at the account's expense.
  wrapUp(draft, error.reason._tag === "Timeout")
  return { _tag: "Failed", turn: draft.turn, error }
}

export const timeOut = (draft: Draft): State => fail(draft, turnTimeout(draft.turn.config.turnMs, draft.turn.lastError))

export const cancel = (draft: Draft): State => {
  wrapUp(draft, true)
  return { _tag: "Cancelled", turn: draft.turn }
}

const wrapUp = (draft: Draft, sendsCancel: boolean): void => {
  recordOpenPart(draft)
  interruptCalls(draft, undefined)
  draft.commands.push({ _tag: "Close", sendsCancel })
}
