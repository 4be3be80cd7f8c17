import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"

/** Runs an effect on the present clock, and gives it the number of its own pending timers. */
export const countingTimers = <A, E, R>(
  make: (timers: () => number) => Effect.Effect<A, E, R>,
): Effect.Effect<A, E, R> =>
  Clock.clockWith((clock) => {
    let pending = 0
    const sleep: Clock.Clock["sleep"] = (duration) =>
      Effect.acquireUseRelease(
        Effect.sync(() => pending++),
        () => clock.sleep(duration),
        () => Effect.sync(() => pending--),
      )
    const counting: Clock.Clock = Object.assign(Object.create(clock), { sleep })
    return Effect.provideService(
      make(() => pending),
      Clock.Clock,
      counting,
    )
  })
