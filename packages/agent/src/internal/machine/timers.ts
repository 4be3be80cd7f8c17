/** The turn's clocks. The state says when it next needs a tick, so a delta never has to touch a timer. */
import * as HashMap from "effect/HashMap"
import type { Mutable } from "effect/Types"
import { placeLapsesAt, suspendsAt } from "./batches.ts"
import type { RunDraft } from "./draft.ts"
import type { OpenRun, Outgoing, State, TurnState } from "./types.ts"

export const HEARTBEAT_MS = 5000
export const EXEC_HEARTBEAT_MS = 3000
/** How long the stream may stay open after `turn_ended`. */
export const DRAIN_MS = 3000
/** While the model writes a long argument, heartbeats can be all that arrives. */
const WRITING_CALL_MS = 300_000

export const waitsForPerson = (state: State): boolean =>
  state.turn.askingCount > 0 || ("run" in state && state.run.queries.length > 0)

/** A copy of the turn whose clock shows `now`. Time spent waiting for a person has moved its deadline. */
export const advance = (state: State, now: number): Mutable<TurnState> => {
  const turn = { ...state.turn, clockAt: now }
  if (waitsForPerson(state)) turn.deadlineAt += now - state.turn.clockAt
  return turn
}

/** When the state next needs a `Tick`; never, once the turn is closing. */
export const wakeAt = (state: State): number => {
  const { turn } = state
  const deadlineAt = waitsForPerson(state) ? Infinity : turn.deadlineAt
  switch (state._tag) {
    case "Connecting":
      return deadlineAt
    case "Settling":
      return Math.min(deadlineAt, callsDueAt(turn))
    case "BackingOff":
      return Math.min(deadlineAt, state.until)
    case "Streaming":
      return Math.min(deadlineAt, state.run.heartbeatAt, idleAt(turn, state.run))
    case "Answering":
      return Math.min(
        deadlineAt,
        state.run.heartbeatAt,
        execHeartbeatAt(turn, state.run),
        callsDueAt(turn),
        placeLapsesAt(turn, state.run),
        suspendsAt(turn, state.run),
      )
    case "Draining":
      return Math.min(deadlineAt, state.run.heartbeatAt, drainedAt(state.run))
    default:
      return Infinity
  }
}

export const idleMs = ({ config }: TurnState, run: OpenRun): number =>
  HashMap.isEmpty(run.announced) ? config.deadlines.idle : Math.max(config.deadlines.idle, WRITING_CALL_MS)

/** Silence is not the service's fault while our answer is still being written, or while we are not reading. */
export const idleAt = (turn: TurnState, run: OpenRun): number =>
  run.writing === "answer" || run.isPaused ? Infinity : run.progressAt + idleMs(turn, run)

/** While we are not reading, an error may be waiting unseen. */
export const drainedAt = (run: OpenRun): number => (run.isPaused ? Infinity : (run.drainUntil ?? Infinity))

const callsDueAt = ({ config, open }: TurnState): number =>
  config.limits.callTimeout === Infinity
    ? Infinity
    : HashMap.reduce(open, Infinity, (at, { dueAt }) => Math.min(at, dueAt))

const execHeartbeatAt = (turn: TurnState, run: OpenRun): number =>
  HashMap.isEmpty(turn.open) ? Infinity : run.execHeartbeatAt

/** Sends the heartbeats that are due. Behind a write that is held up they are skipped, not queued. */
export const beat = ({ now, turn, run, commands }: RunDraft): void => {
  const due: Array<Outgoing> = []
  if (now >= run.heartbeatAt) {
    run.heartbeatAt = now + HEARTBEAT_MS
    due.push({ case: "clientHeartbeat", value: {} })
  }
  if (now >= execHeartbeatAt(turn, run)) {
    run.execHeartbeatAt = now + EXEC_HEARTBEAT_MS
    for (const waiter of HashMap.toValues(turn.open).flatMap(({ waiters }) => waiters)) {
      if (!("exec" in waiter)) continue
      const message = { case: "heartbeat", value: { id: waiter.exec.id } } as const
      due.push({ case: "execClientControlMessage", value: { message } })
    }
  }
  if (run.writing !== "nothing" || due.length === 0) return
  run.writing = "heartbeat"
  for (const message of due) commands.push({ _tag: "Send", message })
}
