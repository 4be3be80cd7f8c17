/** The turn's clocks. The state says when it next needs a tick, so a delta never has to touch a timer. */
import * as HashMap from "effect/HashMap"
import type { LinkedDraft } from "./draft.ts"
import type { Link, Outgoing, State, Turn } from "./types.ts"

export const HEARTBEAT_MS = 5000
export const EXEC_HEARTBEAT_MS = 3000
/** How long the stream may stay open after `turn_ended`. */
export const DRAIN_MS = 3000

/** When the state next needs a `Tick`; never, once the turn has ended. */
export const wakeAt = (state: State): number => {
  const { deadlineAt } = state.turn.config
  switch (state._tag) {
    case "Connecting":
    case "Settling":
      return deadlineAt
    case "BackingOff":
      return Math.min(deadlineAt, state.until)
    case "Streaming":
      return Math.min(deadlineAt, state.link.heartbeatAt, idleAt(state.turn, state.link))
    case "Answering":
      return Math.min(deadlineAt, state.link.heartbeatAt, execHeartbeatAt(state.turn, state.link))
    case "Draining":
      return Math.min(deadlineAt, state.link.heartbeatAt, drainedAt(state.link))
    default:
      return Infinity
  }
}

/** Silence is not the service's fault while our answer is still being written, or while we are not reading. */
export const idleAt = (turn: Turn, link: Link): number =>
  link.writing === "answer" || link.isPaused ? Infinity : link.progressAt + turn.config.idleMs

/** While we are not reading, an error may be waiting unseen. */
export const drainedAt = (link: Link): number => (link.isPaused ? Infinity : (link.drainUntil ?? Infinity))

const execHeartbeatAt = (turn: Turn, link: Link): number =>
  HashMap.isEmpty(turn.running) ? Infinity : link.execHeartbeatAt

/** Sends the heartbeats that are due. Behind a write that is held up they are skipped, not queued. */
export const beat = ({ now, turn, link, commands }: LinkedDraft): void => {
  const due: Array<Outgoing> = []
  if (now >= link.heartbeatAt) {
    link.heartbeatAt = now + HEARTBEAT_MS
    due.push({ case: "clientHeartbeat", value: {} })
  }
  if (now >= execHeartbeatAt(turn, link)) {
    link.execHeartbeatAt = now + EXEC_HEARTBEAT_MS
    for (const { execs } of HashMap.values(turn.running)) {
      for (const { id } of execs)
        due.push({ case: "execClientControlMessage", value: { message: { case: "heartbeat", value: { id } } } })
    }
  }
  if (link.writing !== "nothing" || due.length === 0) return
  link.writing = "heartbeat"
  for (const message of due) commands.push({ _tag: "Send", message })
}
