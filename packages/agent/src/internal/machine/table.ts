/**
 * Everything that can change a turn's state. Each rule names the states that it can lead to; the documentation's diagram
 * is drawn from those, and the property tests hold the rules to them. An input without a rule is stale, and is ignored.
 */
import * as HashMap from "effect/HashMap"
import { idleTimeout, incomplete } from "../errors/own.ts"
import { broke, carryOn, connect, cutOff, drained, opened, retryWhenSettled } from "./attempts.ts"
import { isStalled, statusOf, suspendsAt } from "./batches.ts"
import { decideCall, progressCall, settleCall, startQueued, stopOverdueCalls } from "./calls.ts"
import { hearChild } from "./children.ts"
import type { Draft, RunDraft } from "./draft.ts"
import { cancel, crash, end, fail, failToSave, suspend, timeOut } from "./endings.ts"
import { setMode } from "./planning.ts"
import { settleQuery } from "./queries.ts"
import { reasonToCutOff, receive } from "./receive.ts"
import * as steering from "./steering.ts"
import { beat, DRAIN_MS, drainedAt, idleAt, idleMs } from "./timers.ts"
import type { Ending, Input, State } from "./types.ts"
import { boundBy, reportGrowth } from "./usage.ts"

export type InputByTag = { [I in Input as I["_tag"]]: I }
type StateOf<Tag> = Extract<State, { _tag: Tag }>

/** The rules of one state. */
export type Rules<D, S> = {
  readonly [Tag in keyof InputByTag]?: {
    readonly to: ReadonlyArray<State["_tag"]>
    readonly apply: (draft: D, input: InputByTag[Tag], state: S) => State
  }
}

type Act<Tag extends keyof InputByTag> = (draft: Draft, input: InputByTag[Tag]) => void
type Apply<Tag extends keyof InputByTag> = (draft: RunDraft, input: InputByTag[Tag]) => State

/** Does something on the open stream, and goes on. */
const onRun =
  <I>(act: (draft: RunDraft, input: I) => void) =>
  (draft: RunDraft, input: I): State => {
    act(draft, input)
    return carryOn(draft)
  }

/** Does something after the stream has broken, and retries if no call is left open. */
const onBreak =
  <I>(act: (draft: Draft, input: I) => void) =>
  (draft: Draft, input: I, { plan }: StateOf<"Settling">): State => {
    act(draft, input)
    return retryWhenSettled(draft, plan)
  }

/** Does something, and stays in the same state. */
const inPlace =
  <I>(act: (draft: Draft, input: I) => void) =>
  (draft: Draft, input: I, state: State): State => {
    act(draft, input)
    return { ...state, turn: draft.turn }
  }

const isOverdue = ({ now, turn }: Draft): boolean => now >= turn.deadlineAt

const received: Apply<"Received"> = (draft, { frames, above }) => {
  const { turn, run, events } = draft
  const { batch, announced, progressAt } = run
  turn.callsLeft = above?.callsLeft ?? Infinity
  if (above?.mayChange === false && turn.mode === "agent") setMode(draft, "ask")
  boundBy(draft, above?.budget)
  receive(draft, frames)
  // Once the turn has ended, its counts come with its ending.
  if (run.drainUntil === undefined) reportGrowth(draft)
  const overspent = reasonToCutOff(draft)
  if (overspent) return cutOff(draft, overspent)
  const isAtWork = run.batch !== batch || run.announced !== announced || run.progressAt !== progressAt
  if (turn.config.reportsBatches && isAtWork && !HashMap.isEmpty(turn.open))
    events.push({ type: "batch", status: statusOf(run) })
  return carryOn(draft)
}

/** A summary may have spent the last of the budget. */
const compacted = (draft: Draft, { report }: InputByTag["Compacted"]): State => {
  const { turn, events } = draft
  events.push(report)
  return turn.verdict ? fail(draft, turn.verdict) : { _tag: "Connecting", turn }
}

const written = onRun(({ run, now }) => {
  if (run.writing === "answer") run.progressAt = now
  run.writing = "nothing"
})

const pressure = onRun<InputByTag["Pressure"]>(({ run, now }, { isPaused }) => {
  run.isPaused = isPaused
  run.progressAt = now
  if (run.drainUntil !== undefined) run.drainUntil = now + DRAIN_MS
})

const settled: Act<"CallSettled"> = (draft, { id, settlement }) => settleCall(draft, id, settlement)
const steer: Act<"Steer"> = (draft, { message }) => steering.enqueue(draft, message)
const tooLateToSteer: Act<"Steer"> = (draft, { message }) => steering.report(draft, message, "undelivered")

const heartbeat = onRun(beat)

const streamingTick: Apply<"Tick"> = (draft, tick) => {
  const { now, turn, run } = draft
  if (isOverdue(draft)) return timeOut(draft)
  return now >= idleAt(turn, run) ? broke(draft, idleTimeout(idleMs(turn, run))) : heartbeat(draft, tick)
}

const answeringTick: Apply<"Tick"> = (draft, tick) => {
  // A turn that only waits for decisions must not lose them to its deadline.
  if (isOverdue(draft)) return isStalled(draft.turn) ? suspend(draft) : timeOut(draft)
  stopOverdueCalls(draft)
  startQueued(draft)
  return draft.now >= suspendsAt(draft.turn, draft.run) ? suspend(draft) : heartbeat(draft, tick)
}

/** Without `turn_ended`, even a clean end is no success. */
const closedEarly: Apply<"Closed"> = (draft) => broke(draft, incomplete(draft.turn.config.model, draft.turn.hasOutput))

const brokeEarly = (draft: Draft, { error }: InputByTag["Broke"]): State => broke(draft, error)

/** After `turn_ended`, an error that the service sends still counts, but a lost connection does not. */
const brokeLate: Apply<"Broke"> = (draft, { error }) =>
  ["Network", "Timeout", "Incomplete"].includes(error.reason._tag) ? drained(draft) : fail(draft, error)

/** What can end a turn at any moment. */
const aborts: Rules<Draft, State> = {
  Cancel: { to: ["Closing"], apply: cancel },
  Defect: { to: ["Closing"], apply: (draft, { cause }) => crash(draft, cause) },
}
const SaveFailed: Rules<Draft, State>["SaveFailed"] & {} = {
  to: ["Closing"],
  apply: (draft, { error }) => failToSave(draft, error),
}

/** A child that is being stopped may report in any state. */
const childIn = (state: State["_tag"]): Rules<Draft, State> => ({
  ChildReported: { to: [state], apply: inPlace(hearChild) },
})

interface Table
  extends
    Record<"Streaming" | "Answering" | "Draining", Rules<RunDraft, State>>,
    Record<"Connecting" | Ending["_tag"], Rules<Draft, State>> {
  readonly Settling: Rules<Draft, StateOf<"Settling">>
  readonly BackingOff: Rules<Draft, StateOf<"BackingOff">>
  readonly Closing: Rules<Draft, StateOf<"Closing">>
}

export const table: Readonly<Table> = {
  Connecting: {
    ...childIn("Connecting"),
    Compacted: { to: ["Connecting", "Closing"], apply: compacted },
    Opened: { to: ["Streaming", "Closing"], apply: (draft, { request }) => opened(draft, request) },
    Steer: { to: ["Connecting"], apply: inPlace(steer) },
    Broke: { to: ["BackingOff", "Closing"], apply: brokeEarly },
    Tick: { to: ["Closing"], apply: timeOut },
    ...aborts,
  },
  Streaming: {
    ...childIn("Streaming"),
    Received: { to: ["Streaming", "Answering", "Draining", "Settling", "Closing"], apply: received },
    Written: { to: ["Streaming"], apply: written },
    Pressure: { to: ["Streaming"], apply: pressure },
    Steer: { to: ["Streaming"], apply: onRun(steer) },
    Closed: { to: ["BackingOff", "Closing"], apply: closedEarly },
    Broke: { to: ["BackingOff", "Closing"], apply: brokeEarly },
    Tick: { to: ["Streaming", "BackingOff", "Closing"], apply: streamingTick },
    ...aborts,
  },
  Answering: {
    ...childIn("Answering"),
    Received: { to: ["Answering", "Streaming", "Draining", "Settling", "Closing"], apply: received },
    Written: { to: ["Answering"], apply: written },
    Pressure: { to: ["Answering"], apply: pressure },
    CallDecided: { to: ["Answering", "Streaming", "Closing"], apply: onRun(decideCall) },
    CallProgressed: { to: ["Answering"], apply: onRun(progressCall) },
    CallSettled: { to: ["Answering", "Streaming", "Closing"], apply: onRun(settled) },
    QueryDecided: { to: ["Answering", "Streaming"], apply: onRun(settleQuery) },
    Steer: { to: ["Answering"], apply: onRun(steer) },
    Closed: { to: ["Settling", "BackingOff", "Closing"], apply: closedEarly },
    Broke: { to: ["Settling", "BackingOff", "Closing"], apply: brokeEarly },
    Tick: { to: ["Answering", "Streaming", "Closing"], apply: answeringTick },
    SaveFailed,
    ...aborts,
  },
  Draining: {
    ...childIn("Draining"),
    Received: { to: ["Draining"], apply: received },
    Written: { to: ["Draining"], apply: written },
    Pressure: { to: ["Draining"], apply: pressure },
    Steer: { to: ["Draining"], apply: onRun(steer) },
    Closed: { to: ["Closing", "BackingOff"], apply: drained },
    Broke: { to: ["Closing", "BackingOff"], apply: brokeLate },
    Tick: {
      to: ["Draining", "Closing", "BackingOff"],
      apply: (draft, tick) =>
        isOverdue(draft) || draft.now >= drainedAt(draft.run) ? drained(draft) : heartbeat(draft, tick),
    },
    ...aborts,
  },
  Settling: {
    ...childIn("Settling"),
    CallDecided: { to: ["Settling", "BackingOff", "Closing"], apply: onBreak(decideCall) },
    CallProgressed: { to: ["Settling"], apply: inPlace(progressCall) },
    CallSettled: { to: ["Settling", "BackingOff", "Closing"], apply: onBreak(settled) },
    Steer: { to: ["Settling"], apply: inPlace(steer) },
    Tick: {
      to: ["Settling", "BackingOff", "Closing"],
      apply: (draft, tick, state) =>
        isOverdue(draft) ? timeOut(draft) : onBreak(stopOverdueCalls)(draft, tick, state),
    },
    SaveFailed,
    ...aborts,
  },
  BackingOff: {
    ...childIn("BackingOff"),
    Steer: { to: ["BackingOff"], apply: inPlace(steer) },
    Tick: {
      to: ["Connecting", "Closing"],
      apply: (draft, _, { plan }) => (isOverdue(draft) ? timeOut(draft) : connect(draft, plan)),
    },
    ...aborts,
  },
  Closing: {
    ...childIn("Closing"),
    Steer: { to: ["Closing"], apply: inPlace(tooLateToSteer) },
    Defect: {
      to: ["Closing"],
      apply: (_, { cause }, state) =>
        state.ending._tag === "Crashed" ? state : { ...state, ending: { _tag: "Crashed", cause } },
    },
    Concluded: {
      to: ["Finished", "Failed", "Cancelled", "Crashed"],
      apply: (draft, conclusion, { ending }) => end(draft, ending, conclusion),
    },
  },
  Finished: {},
  Failed: {},
  Cancelled: {},
  Crashed: {},
}
