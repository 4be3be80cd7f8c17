/** Keeps things for a limited time and in limited number, oldest out first. Several may share a key. */
import * as Effect from "effect/Effect"
import type * as Duration from "effect/Duration"
import type * as Fiber from "effect/Fiber"

export interface ShelfOptions<A> {
  readonly capacity: number
  readonly timeToLive: Duration.Input
  /** Runs an effect for as long as the shelf's owner lives. */
  readonly fork: (effect: Effect.Effect<void>) => Fiber.Fiber<void>
  /** Disposes of an item that nobody took. */
  readonly release?: (item: A) => Effect.Effect<void>
}

export class Shelf<A> {
  readonly #options: ShelfOptions<A>
  readonly #timers = new Map<A, Fiber.Fiber<void>>()

  constructor(options: ShelfOptions<A>) {
    this.#options = options
  }

  get items(): ReadonlyArray<A> {
    return [...this.#timers.keys()]
  }

  put(item: A): void {
    const { fork, timeToLive, capacity } = this.#options
    this.#timers.set(item, fork(Effect.map(Effect.sleep(timeToLive), () => this.discard(item))))
    for (const oldest of this.#timers.keys()) {
      if (this.#timers.size <= capacity) break
      this.discard(oldest)
    }
  }

  /** Removes an item, and says whether it was still there. */
  take(item: A): boolean {
    this.#timers.get(item)?.interruptUnsafe()
    return this.#timers.delete(item)
  }

  discard(item: A): void {
    const { fork, release } = this.#options
    if (this.take(item) && release !== undefined) fork(Effect.uninterruptible(release(item)))
  }
}
