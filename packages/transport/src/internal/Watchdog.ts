/** A deadline for each of many writes in a row. They share one sleeping fiber, where a timeout would start two for each. */
import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"

/** How long the fiber stays after a write, in case more follow. */
const LINGER_MS = 100

const now = (clock: Clock.Clock): number => Number(clock.monotonicTimeNanosUnsafe()) / 1e6

export interface Watched {
  /** Must make the write that is under way end. */
  expire(): Effect.Effect<unknown, unknown>
}

export class Watchdog {
  readonly #millis: number
  readonly #scope: Scope.Scope
  readonly #watched: Watched
  #dueAt: number | undefined
  #isAwake = false

  constructor(millis: number, scope: Scope.Scope, watched: Watched) {
    this.#millis = millis
    this.#scope = scope
    this.#watched = watched
  }

  guard<E>(write: Effect.Effect<void, E>): Effect.Effect<void, E> {
    return Effect.clockWith((clock) => {
      this.#dueAt = now(clock) + this.#millis
      const guarded = Effect.map(write, () => (this.#dueAt = undefined))
      if (this.#isAwake) return guarded
      this.#isAwake = true
      return Effect.andThen(Effect.forkIn(this.#watch(clock), this.#scope, { startImmediately: true }), guarded)
    })
  }

  #watch(clock: Clock.Clock): Effect.Effect<unknown, unknown> {
    this.#isAwake = this.#dueAt !== undefined
    if (this.#dueAt === undefined) return Effect.void
    const left = this.#dueAt - now(clock)
    if (left <= 0) return this.#watched.expire()
    // The checks on a slow write thin out, or thousands of them would keep a busy process from ever catching up.
    const age = left === Infinity ? 0 : this.#millis - left
    const wait = Math.min(left, Math.max(LINGER_MS, age))
    return Effect.flatMap(Effect.sleep(Math.ceil(wait)), () => this.#watch(clock))
  }
}
