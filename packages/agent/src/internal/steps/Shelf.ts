/** Holds what `Steps` keeps between steps, within limits on age, count and bytes. */
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"

export interface ShelfOptions<A> {
  readonly capacity: number
  readonly timeToLive: Duration.Input
  /** Runs an effect for as long as the shelf's owner lives. */
  readonly fork: (effect: Effect.Effect<void>) => Fiber.Fiber<void>
  /** Disposes of an item that nobody took. */
  readonly release?: (item: A) => Effect.Effect<void>
  /** Told of each change in the number of items. */
  readonly onCount?: (change: number) => void
}

interface Sized {
  readonly bytes: number
}

/** The oldest item goes first. `Cache` and `lru-cache` can neither share a limit in bytes nor release by Effect's clock. */
export class Shelf<A extends Sized> {
  readonly #options: ShelfOptions<A>
  readonly #timers = new Map<A, Fiber.Fiber<void>>()
  #bytes = 0

  constructor(options: ShelfOptions<A>) {
    this.#options = options
  }

  get items(): ReadonlyArray<A> {
    return [...this.#timers.keys()]
  }

  get bytes(): number {
    return this.#bytes
  }

  get isFull(): boolean {
    return this.#timers.size >= this.#options.capacity
  }

  put(item: A): void {
    const { fork, timeToLive, capacity, onCount } = this.#options
    this.#timers.set(item, fork(Effect.map(Effect.sleep(timeToLive), () => this.discard(item))))
    this.#bytes += item.bytes
    onCount?.(1)
    if (this.#timers.size > capacity) this.discardWhere(() => this.#timers.size > capacity)
  }

  /** Removes an item, and says whether it was still there. */
  take(item: A): boolean {
    const timer = this.#timers.get(item)
    if (timer === undefined) return false
    this.#timers.delete(item)
    this.#bytes -= item.bytes
    this.#options.onCount?.(-1)
    timer.interruptUnsafe()
    return true
  }

  discard(item: A): void {
    if (this.take(item)) this.release(item)
  }

  /** Disposes of an item that is not on the shelf. */
  release(item: A): void {
    const { fork, release } = this.#options
    if (release !== undefined) fork(Effect.uninterruptible(release(item)))
  }

  /** Asks about each item, oldest first. */
  discardWhere(isUnwanted: (item: A) => boolean): void {
    for (const item of this.#timers.keys()) if (isUnwanted(item)) this.discard(item)
  }
}

/** Brings several shelves within one limit. The first shelf is emptied first. */
export const trim = (shelves: ReadonlyArray<Pick<Shelf<Sized>, "bytes" | "discardWhere">>, maxBytes: number): void => {
  const isOver = (): boolean => shelves.reduce((sum, { bytes }) => sum + bytes, 0) > maxBytes
  if (!isOver()) return
  // An item that can never fit must not push out the others.
  for (const shelf of shelves) shelf.discardWhere(({ bytes }) => bytes > maxBytes)
  for (const shelf of shelves) shelf.discardWhere(isOver)
}
