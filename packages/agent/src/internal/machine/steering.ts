/**
 * Messages sent into a running turn, one at a time. A delivered one goes into the transcript, from which a resume is
 * built. One that was still on its way when the stream broke is sent again on the next Run.
 */
import type * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as HashMap from "effect/HashMap"
import { user } from "../../Message.ts"
import { WIRE_MODES } from "../request/modes.ts"
import { stableUuid } from "../text/digest.ts"
import type { SteeringStatus } from "./steeringInbox.ts"
import { answer, type Draft, NONE, recordOpenPart, type RunDraft } from "./draft.ts"
import { isUnannounced, releaseReads } from "./records.ts"
import type { Outgoing, SteeringMessage, SteeringState, TurnState } from "./types.ts"

export const NO_STEERING: SteeringState = { waiting: NONE, delivered: NONE, hasFailed: false }

export const report = (draft: Draft, { id, text }: SteeringMessage, status: SteeringStatus): void => {
  draft.events.push({ type: "steering", text, status })
  draft.commands.push({ _tag: "AnswerSteering", id, status })
}

export const enqueue = (draft: Draft, message: SteeringMessage): void => {
  const { steering } = draft.turn
  if (steering.hasFailed) report(draft, message, "undelivered")
  else draft.turn.steering = { ...steering, waiting: [...steering.waiting, message] }
}

export const sendNext = (draft: RunDraft): void => {
  const { turn, run } = draft
  const next = turn.steering.waiting[0]
  if (next === undefined || run.injectionId !== undefined || run.drainUntil !== undefined) return
  const { runId } = turn.config
  run.injectionId = stableUuid(`${runId}:${turn.attempt}:${next.id}`)
  answer(draft, injection(turn, run.injectionId, next.text))
}

export const injection = ({ config, mode }: TurnState, injectionId: string, text: string): Outgoing => {
  const userMessage = { text, messageId: stableUuid(injectionId), mode: WIRE_MODES[mode] }
  const payload = { case: "userContext", value: { userMessage } } as const
  const action = { case: "injectContextAction", value: { injectionId, expectedRunId: config.runId, payload } } as const
  return { case: "conversationAction", value: { action } }
}

export const receiveInjectionState = (draft: RunDraft, update: AgentV1.ContextInjectionStateUpdate): void => {
  const { turn, run } = draft
  const state = update.state?.state.case
  if (update.injectionId !== run.injectionId || state === undefined || state === "queued") return
  run.injectionId = undefined
  if (state !== "delivered") return handBack(draft)
  const { waiting, delivered } = turn.steering
  turn.steering = { ...turn.steering, waiting: waiting.slice(1), delivered: [...delivered, ...waiting.slice(0, 1)] }
  recordDelivered(draft)
}

/** A message between a call and its result would part the two, so it waits for the open calls. */
export const recordDelivered = (draft: Draft): void => {
  const { turn } = draft
  const { delivered } = turn.steering
  if (delivered.length === 0 || !HashMap.isEmpty(turn.open)) return
  releaseReads(draft, isUnannounced)
  recordOpenPart(draft)
  turn.steering = { ...turn.steering, delivered: NONE }
  for (const message of delivered) {
    draft.commands.push({ _tag: "Record", message: { ...user(message.text), memo: { isSteering: true } } })
    report(draft, message, "delivered")
  }
}

/** Gives every waiting message back to its sender. */
export const handBack = (draft: Draft): void => {
  const { steering } = draft.turn
  if (steering.waiting.length === 0) return
  draft.turn.steering = { ...steering, waiting: NONE, hasFailed: true }
  for (const message of steering.waiting) report(draft, message, "undelivered")
}
