/**
 * Whether a holder may still rely on its lease, judged by its own clock. The database counts a lease's time from when it
 * runs a renewal, and this counts from before that was sent, so the holder gives up before another can begin.
 */
import type * as Clock from "effect/Clock"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"

/** Shares of a lease's time. It is lost by 0.9, which leaves its turn's tools the rest to stop in. */
export const SHARES = { renewEvery: 1 / 8, retryEvery: 1 / 40, watchEvery: 1 / 20, doubtAfter: 3 / 4 }
/** Counted in looks and not in time, so that a process that was frozen gets a moment to ask the database. */
const LOOKS_IN_DOUBT = 2

/** The monotonic clock stands still while the machine sleeps, and the date can be set back. */
export interface Moment {
  readonly monotonic: number
  readonly date: number
}

export const momentOf = (clock: Clock.Clock): Moment => ({
  monotonic: Number(clock.monotonicTimeNanosUnsafe()) / 1e6,
  date: clock.currentTimeMillisUnsafe(),
})

export class Trust {
  readonly #clock: Clock.Clock
  readonly #timeoutMs: number
  readonly #lost = Deferred.makeUnsafe<void>()
  #renewedAt: Moment
  #looksInDoubt = 0

  constructor(clock: Clock.Clock, timeoutMs: number, claimedAt: Moment) {
    this.#clock = clock
    this.#timeoutMs = timeoutMs
    this.#renewedAt = claimedAt
  }

  get lost(): Effect.Effect<void> {
    return Deferred.await(this.#lost)
  }

  /** While the lease is in doubt, this waits for a renewal or for its loss. */
  get isHeld(): Effect.Effect<boolean> {
    return Effect.suspend(() => {
      if (Deferred.isDoneUnsafe(this.#lost)) return Effect.succeed(false)
      if (!this.isOlderThan(SHARES.doubtAfter)) return Effect.succeed(true)
      return Effect.delay(this.isHeld, this.#timeoutMs * SHARES.retryEvery)
    })
  }

  isOlderThan(share: number): boolean {
    const [now, then] = [momentOf(this.#clock), this.#renewedAt]
    return Math.max(now.monotonic - then.monotonic, now.date - then.date) >= this.#timeoutMs * share
  }

  renewed(sentAt: Moment): void {
    if (sentAt.monotonic <= this.#renewedAt.monotonic) return
    this.#renewedAt = sentAt
    if (!this.isOlderThan(SHARES.doubtAfter)) this.#looksInDoubt = 0
  }

  /** Call it at each `watchEvery`. */
  look(): void {
    if (this.isOlderThan(SHARES.doubtAfter) && ++this.#looksInDoubt > LOOKS_IN_DOUBT) this.lose()
  }

  lose(): void {
    Deferred.doneUnsafe(this.#lost, Effect.void)
  }
}
