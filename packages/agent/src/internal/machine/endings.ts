/**
 * Every way in which a turn ends. An ending is chosen first. The turn is then saved and its tools stop, and only after
 * that does the consumer get its one `finish` event or its one error.
 */
import type * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import type { AgentError } from "../../AgentError.ts"
import type { Status } from "../../TurnRecord.ts"
import { amend, turnTimeout } from "../errors/own.ts"
import { canResume, statusAfter, suspended } from "../errors/turns.ts"
import { answerIn, textIn } from "../history/results.ts"
import { interruptCalls } from "./calls.ts"
import { closeRun, type Draft, notify, recordOpenPart } from "./draft.ts"
import { planAfterEnd } from "./recovery.ts"
import { handBack, recordDelivered } from "./steering.ts"
import type { Conclusion, Ending, State } from "./types.ts"
import { usageOf } from "./usage.ts"
import { askedIn, keepWaiting } from "./waiting.ts"

/** Finalizers are awaited until the turn's deadline, and at least this long. One that never ends must not hang it. */
const MIN_FINALIZER_WAIT_MS = 30_000
const RENEWAL_WAIT_MS = 2000

export const finish = (draft: Draft): State => {
  const { hasOutput, config } = draft.turn
  if (!hasOutput) notify(draft, "warning", `The model ${config.model} ended its turn without any output.`)
  return close(draft, { _tag: "Finished" }, false)
}

/** The user said no to a plan. The model could carry on after any answer, so its Run is cancelled. */
export const dismiss = (draft: Draft): State => close(draft, { _tag: "Finished" }, true)

/** After a deadline or a limit of ours the model may still be generating, at the account's expense. */
export const fail = (draft: Draft, error: AgentError): State =>
  close(draft, { _tag: "Failed", error }, error.reason._tag === "Timeout" || error === draft.turn.verdict)

/** Only a decision can take the turn further. If a limit has been passed meanwhile, none would. */
export const suspend = (draft: Draft): State => {
  const { turn } = draft
  return close(draft, { _tag: "Failed", error: turn.verdict ?? suspended(turn.config.turn ?? "", askedIn(turn)) }, true)
}

export const timeOut = (draft: Draft): State =>
  fail(draft, turnTimeout(draft.turn.config.deadlines.turn, draft.turn.lastError))

/** Whether the model has ended its turn, and only the end of the stream is still to come. */
const isAnswered = ({ turn, run, now }: Draft): boolean =>
  run?.drainUntil !== undefined && !turn.verdict && turn.lastPlan !== "approved" && !planAfterEnd(turn, run, now)

/** A whole answer is stored as finished even if its reader has left, or a resume would have it given twice. */
export const cancel = (draft: Draft, { error }: { readonly error?: AgentError }): State =>
  error
    ? close(draft, { _tag: "Failed", error }, true)
    : close(draft, { _tag: "Cancelled" }, true, isAnswered(draft) ? "finished" : "interrupted")

/** No tool may run unless its call is saved, so the turn cannot go on. */
export const failToSave = (draft: Draft, error: AgentError): State => close(draft, { _tag: "Failed", error }, true)

export const crash = (draft: Draft, cause: Cause.Cause<AgentError>): State =>
  close(draft, { _tag: "Crashed", cause }, true)

const statusOf = (ending: Ending): Status =>
  ending._tag === "Failed" ? statusAfter(ending.error) : ending._tag === "Finished" ? "finished" : "interrupted"

const close = (draft: Draft, ending: Ending, sendsCancel: boolean, status = statusOf(ending)): State => {
  const { turn, now } = draft
  draft.run = undefined
  const outcome = { status, error: ending._tag === "Failed" ? ending.error : undefined }
  recordOpenPart(draft)
  if (turn.config.turn !== undefined && canResume(outcome)) keepWaiting(draft)
  interruptCalls(draft)
  recordDelivered(draft)
  handBack(draft)
  closeRun(draft, sendsCancel)
  const timeLeft = turn.deadlineAt - now
  // A token that was refused when no attempt could follow is renewed now, or every later turn would begin with it.
  const isRefused = ending._tag === "Failed" && ending.error.reason._tag === "Unauthenticated"
  draft.commands.push({
    _tag: "Conclude",
    ...outcome,
    waitMs: Math.max(MIN_FINALIZER_WAIT_MS, timeLeft),
    renewalMs: isRefused && !turn.remedies.includes("refresh-token") ? Math.min(RENEWAL_WAIT_MS, timeLeft) : undefined,
  })
  return { _tag: "Closing", turn, ending }
}

/** Tells the consumer. */
export const end = (draft: Draft, chosen: Ending, conclusion: Conclusion): State => {
  const { turn, events, commands } = draft
  const { messages, requestId, saveError, changes } = conclusion
  const changed = changes && { changedFiles: changes.files }
  const partial = { text: textIn(messages), messages, usage: usageOf(turn), ...changed }
  const error = errorOf(chosen, conclusion)
  const ending: Ending = error ? { _tag: "Failed", error: amend(error, { requestId, partial }) } : chosen
  for (const text of changes?.warnings ?? []) notify(draft, "warning", text)
  const mode = turn.mode !== turn.config.mode && { mode: turn.mode }
  const id = turn.config.turn !== undefined && { turn: turn.config.turn }
  if (ending._tag === "Finished")
    events.push({ type: "finish", ...partial, answer: answerIn(messages), requestId, ...id, ...mode })
  if (ending._tag === "Cancelled" && saveError !== undefined)
    commands.push({ _tag: "Warn", text: `A cancelled turn could not be saved: ${saveError.message}` })
  commands.push({ _tag: "End", exit: exitOf(ending), usage: partial.usage })
  return { ...ending, turn }
}

const errorOf = (ending: Ending, { saveError, hasRenewedToken }: Conclusion): AgentError | undefined => {
  if (ending._tag === "Finished") return saveError
  if (ending._tag !== "Failed") return undefined
  const { error } = ending
  // Nobody could decide calls that were not stored.
  if (saveError !== undefined && error.reason._tag === "Suspended") return saveError
  const renewed = hasRenewedToken ? " The token has since been renewed, so try again first." : ""
  const isNews = saveError !== undefined && saveError.message !== error.message
  const unsaved = isNews ? ` The turn could not be saved either: ${saveError.message}` : ""
  return amend(error, { message: error.message + renewed + unsaved })
}

const exitOf = (ending: Ending): Exit.Exit<void, AgentError> => {
  if (ending._tag === "Failed") return Exit.fail(ending.error)
  return ending._tag === "Crashed" ? Exit.failCause(ending.cause) : Exit.void
}
