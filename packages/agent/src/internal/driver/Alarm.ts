/** A turn's one timer. It is only ever set earlier: the machine ignores an early tick, and the timer is set again. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { isSystemClock, MAX_TIMER_MS, monotonicMillis } from "../turn/clocks.ts"
import type { DriverHandle } from "./DriverHandle.ts"

export class Alarm {
  readonly #driver: DriverHandle
  #at = Infinity
  #timeout: NodeJS.Timeout | undefined
  #sleeper: Fiber.Fiber<unknown, unknown> | undefined

  constructor(driver: DriverHandle) {
    this.#driver = driver
  }

  set(at: number): void {
    if (at >= this.#at) return
    this.clear()
    this.#at = at
    const { clock } = this.#driver
    const wait = Math.max(0, Math.ceil(at - monotonicMillis(clock)))
    // On the system's own clock a bare timer does the same as a sleeping fiber, in a tenth of the memory.
    if (isSystemClock(clock)) {
      this.#timeout = setTimeout(this.#ring, Math.min(wait, MAX_TIMER_MS))
    } else {
      this.#sleeper = this.#driver.fork(Effect.map(clock.sleep(Duration.millis(wait)), this.#ring))
    }
  }

  clear(): void {
    clearTimeout(this.#timeout)
    this.#sleeper?.interruptUnsafe()
  }

  readonly #ring = (): void => {
    this.#at = Infinity
    this.#timeout = this.#sleeper = undefined
    this.#driver.dispatch({ _tag: "Tick" })
  }
}
