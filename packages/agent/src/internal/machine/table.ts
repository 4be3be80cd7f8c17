/**
 * Everything that can change a turn's state. Each rule names the states that it can lead to; the documentation's diagram
 * is drawn from those, and the property tests hold the rules to them. An input without a rule is stale, and is ignored.
 */
import { idleTimeout, incomplete } from "../errors.ts"
import { settleCall } from "./calls.ts"
import { carryOn, type Draft, type LinkedDraft } from "./draft.ts"
import { broke, cancel, connect, fail, finish, opened, retryWhenSettled, timeOut } from "./lifecycle.ts"
import { settleQuery } from "./queries.ts"
import { receive } from "./receive.ts"
import { beat, DRAIN_MS, drainedAt, idleAt } from "./timers.ts"
import type { Input, State } from "./types.ts"

export type InputByTag = { [I in Input as I["_tag"]]: I }

/** The rules of one state. */
export type Rules<D, S> = {
  readonly [Tag in keyof InputByTag]?: {
    readonly to: ReadonlyArray<State["_tag"]>
    readonly apply: (draft: D, input: InputByTag[Tag], state: S) => State
  }
}

type Apply<Tag extends keyof InputByTag> = (draft: LinkedDraft, input: InputByTag[Tag]) => State

const isOverdue = ({ now, turn }: Draft): boolean => now >= turn.config.deadlineAt

const received: Apply<"Received"> = (draft, { frames }) => {
  receive(draft, frames)
  return carryOn(draft)
}

const written: Apply<"Written"> = (draft) => {
  if (draft.link.writing === "answer") draft.link.progressAt = draft.now
  draft.link.writing = "nothing"
  return carryOn(draft)
}

const pressure: Apply<"Pressure"> = (draft, { isPaused }) => {
  const { link, now } = draft
  link.isPaused = isPaused
  link.progressAt = now
  if (link.drainUntil !== undefined) link.drainUntil = now + DRAIN_MS
  return carryOn(draft)
}

const toolSettled: Apply<"ToolSettled"> = (draft, { id, content, isError }) => {
  settleCall(draft, draft, id, content, isError)
  return carryOn(draft)
}

const queryDecided: Apply<"QueryDecided"> = (draft, { id, isApproved }) => {
  settleQuery(draft, id, isApproved)
  return carryOn(draft)
}

const heartbeat = (draft: LinkedDraft): State => {
  beat(draft)
  return carryOn(draft)
}

const streamingTick: Apply<"Tick"> = (draft) => {
  const { now, turn, link } = draft
  if (isOverdue(draft)) return timeOut(draft)
  return now >= idleAt(turn, link) ? broke(draft, idleTimeout(turn.config.idleMs), link.request) : heartbeat(draft)
}

/** Without `turn_ended`, even a clean end is no success. */
const closedEarly: Apply<"Closed"> = (draft) =>
  broke(draft, incomplete(draft.turn.config.model, draft.turn.hasOutput), draft.link.request)

const brokeEarly: Apply<"Broke"> = (draft, { error }) => broke(draft, error, draft.link.request)

/** After `turn_ended`, an error that the service sends still counts, but a lost connection does not. */
const brokeLate: Apply<"Broke"> = (draft, { error }) =>
  ["Network", "Timeout", "Incomplete"].includes(error.reason._tag) ? finish(draft) : fail(draft, error)

const Cancel = { to: ["Cancelled"], apply: cancel } as const

interface Table
  extends
    Record<"Streaming" | "Answering" | "Draining", Rules<LinkedDraft, State>>,
    Record<"Connecting" | "Finished" | "Failed" | "Cancelled", Rules<Draft, State>> {
  readonly Settling: Rules<Draft, Extract<State, { _tag: "Settling" }>>
  readonly BackingOff: Rules<Draft, Extract<State, { _tag: "BackingOff" }>>
}

export const table: Readonly<Table> = {
  Connecting: {
    Opened: { to: ["Streaming"], apply: (draft, { request }) => opened(draft, request) },
    Broke: { to: ["BackingOff", "Failed"], apply: (draft, { error }) => broke(draft, error, undefined) },
    Tick: { to: ["Failed"], apply: timeOut },
    Cancel,
  },
  Streaming: {
    Received: { to: ["Streaming", "Answering", "Draining"], apply: received },
    Written: { to: ["Streaming"], apply: written },
    Pressure: { to: ["Streaming"], apply: pressure },
    Closed: { to: ["BackingOff", "Failed"], apply: closedEarly },
    Broke: { to: ["BackingOff", "Failed"], apply: brokeEarly },
    Tick: { to: ["Streaming", "BackingOff", "Failed"], apply: streamingTick },
    Cancel,
  },
  Answering: {
    Received: { to: ["Answering", "Streaming", "Draining"], apply: received },
    Written: { to: ["Answering"], apply: written },
    Pressure: { to: ["Answering"], apply: pressure },
    ToolSettled: { to: ["Answering", "Streaming"], apply: toolSettled },
    QueryDecided: { to: ["Answering", "Streaming"], apply: queryDecided },
    Closed: { to: ["Settling", "BackingOff", "Failed"], apply: closedEarly },
    Broke: { to: ["Settling", "BackingOff", "Failed"], apply: brokeEarly },
    Tick: { to: ["Answering", "Failed"], apply: (draft) => (isOverdue(draft) ? timeOut(draft) : heartbeat(draft)) },
    Cancel,
  },
  Draining: {
    Received: { to: ["Draining"], apply: received },
    Written: { to: ["Draining"], apply: written },
    Pressure: { to: ["Draining"], apply: pressure },
    Closed: { to: ["Finished"], apply: finish },
    Broke: { to: ["Finished", "Failed"], apply: brokeLate },
    Tick: {
      to: ["Draining", "Finished"],
      apply: (draft) => (isOverdue(draft) || draft.now >= drainedAt(draft.link) ? finish(draft) : heartbeat(draft)),
    },
    Cancel,
  },
  Settling: {
    ToolSettled: {
      to: ["Settling", "BackingOff"],
      apply: (draft, { id, content, isError }, { plan }) => {
        settleCall(draft, undefined, id, content, isError)
        return retryWhenSettled(draft, plan)
      },
    },
    Tick: { to: ["Failed"], apply: timeOut },
    Cancel,
  },
  BackingOff: {
    Tick: {
      to: ["Connecting", "Failed"],
      apply: (draft, _, { remedy }) => (isOverdue(draft) ? timeOut(draft) : connect(draft, remedy)),
    },
    Cancel,
  },
  Finished: {},
  Failed: {},
  Cancelled: {},
}
