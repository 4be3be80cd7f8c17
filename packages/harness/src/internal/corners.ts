/** A case for each transition of the turn machine that chance would take tens of thousands of cases to reach. */
import type { Move, MoveOf } from "./moves.ts"

const TWO_CALLS: Move = { type: "limit", kind: "two-calls" }
const RESET: Move = { type: "fault", kind: "reset" }
const OPEN_QUERY: ReadonlyArray<Move> = [
  { type: "approve", ms: 1000 },
  { type: "query", field: 2 },
]

const call = (ms = 0): Move => ({ type: "call", id: "safe", ms, fails: false })
const delay = (ms: number): Move => ({ type: "delay", ms })
const breakdown = (kind: MoveOf<"breakdown">["kind"], count: number): Move => ({ type: "breakdown", kind, count })

export const corners: Readonly<Record<string, ReadonlyArray<Move>>> = {
  "Answering Received Closing": [TWO_CALLS, call(), call(), { type: "await" }, ...OPEN_QUERY, delay(1), call()],
  "Answering CallDecided Closing": [
    TWO_CALLS,
    { type: "guard", policy: "declines", ms: 100, needsApproval: true },
    call(),
    call(),
    call(),
  ],
  "Answering Closed BackingOff": [...OPEN_QUERY, { type: "fault", kind: "close" }],
  "Draining Defect Closing": [
    breakdown("transport-dies", 4),
    { type: "end-turn", isImpatient: false },
    delay(1),
    { type: "heartbeat" },
  ],
  "Settling Tick Settling": [{ type: "limit", kind: "one-second" }, call(2500), delay(300), call(2500), RESET],
  "Settling Defect Closing": [breakdown("store-dies", 3), call(20), delay(1), call(100), RESET],
  "BackingOff Defect Closing": [breakdown("store-dies", 2), call(20), RESET],
}
