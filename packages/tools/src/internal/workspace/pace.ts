/** The longest that a loop keeps the thread before it lets timers and sockets run. */
const SLICE_MS = 10

/** A function that says when to yield. It reads the real clock, because real heartbeats are what must not wait. */
export const makePace = (): (() => boolean) => {
  let due = performance.now() + SLICE_MS
  return () => {
    const now = performance.now()
    if (now < due) return false
    due = now + SLICE_MS
    return true
  }
}
