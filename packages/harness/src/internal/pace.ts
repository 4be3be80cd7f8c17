/** How long things take on the virtual clock and on the real one. */
export interface Pace {
  /** What a move's milliseconds are multiplied by. */
  readonly scale: number
  /** The idle timeout of a turn that may stall. */
  readonly shortIdleMs: number
  /** A turn that takes this long hangs. */
  readonly hangMs: number
  /** How long the news of a closed stream may take to reach the server. */
  readonly graceMs: number
}

export const VIRTUAL: Pace = { scale: 1, shortIdleMs: 10_000, hangMs: 3_600_000, graceMs: 0 }
export const REAL: Pace = { scale: 1 / 50, shortIdleMs: 500, hangMs: 60_000, graceMs: 5000 }

/** The idle timeout of any other turn. It is above every delay that a case can hold. */
export const IDLE_MS = 30_000
