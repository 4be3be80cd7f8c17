/** How long things take on the virtual clock and on the real one. */
import { find, isOutlasting, isStall, mapTurns, type Move, msOf, OTHER_CALLS, PATIENCE_MS } from "./moves.ts"
import { deltasPerMove } from "./wording.ts"

export interface Pace {
  /** What a move's milliseconds are multiplied by. */
  readonly scale: number
  /** The idle timeout of a turn that may stall. */
  readonly shortIdleMs: number
  /** The idle timeout of any other turn, on top of its delays. */
  readonly idleMs: number
  /** A turn that takes this much longer than its moves ask for hangs. */
  readonly hangMs: number
  /** How long the news of a closed stream may take to reach the server. */
  readonly graceMs: number
}

export const VIRTUAL: Pace = { scale: 1, shortIdleMs: 10_000, idleMs: 30_000, hangMs: 3_600_000, graceMs: 0 }
export const REAL: Pace = { scale: 1 / 50, shortIdleMs: 500, idleMs: 30_000, hangMs: 60_000, graceMs: 5000 }
export const OUTSIDE: Pace = { ...REAL, idleMs: 5000, hangMs: 20_000 }

const ANNOUNCING = ["call", "reuse", "loop", "todos", "captured", ...OTHER_CALLS]

/**
 * A client may wait minutes for a call that has been announced, which only the virtual clock can sit out. So in real time,
 * a response with calls never goes silent at a chosen byte.
 */
export const inRealTime = (moves: ReadonlyArray<Move>): ReadonlyArray<Move> =>
  mapTurns(moves, (own) => {
    const announces = own.some(({ type }) => ANNOUNCING.includes(type))
    return own.filter((move) => !(announces && move.type === "cut" && isStall(move)))
  })

const MAX_ATTEMPTS = 5
const MAX_EVENTS_PER_MOVE = 8

const PAID_PER_MOVE = ["approve", "guard", "captured"]

const waitedMs = (moves: ReadonlyArray<Move>): number => moves.reduce((sum, move) => sum + msOf(move), 0)

/** Delays in a row add up, so a fixed limit would fail some turns in which nothing goes wrong. */
export const idleMs = (moves: ReadonlyArray<Move>, pace: Pace): number => {
  if (moves.some(isStall)) return pace.shortIdleMs
  const base = moves.some(isOutlasting) ? Math.min(pace.idleMs, PATIENCE_MS * pace.scale) : pace.idleMs
  return base + Math.ceil(waitedMs(moves.filter(({ type }) => type === "delay" || type === "captured")) * pace.scale)
}

export const hangMs = (moves: ReadonlyArray<Move>, pace: Pace): number => {
  const perMove =
    (find(moves, "slow-reader")?.ms ?? 0) * (MAX_EVENTS_PER_MOVE + deltasPerMove(moves)) +
    waitedMs(moves.filter(({ type }) => PAID_PER_MOVE.includes(type)))
  return pace.hangMs + (waitedMs(moves) + perMove * moves.length) * MAX_ATTEMPTS * pace.scale
}
