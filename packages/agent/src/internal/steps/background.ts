/** A parked turn must not keep the process alive, while one that a host is waiting for must. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"

const MAX_TIMER_MS = 2 ** 31 - 1

/** The same clock, but its sleeps leave the process free to exit. A test's clock has no real timers, and stays as it is. */
export const backgroundClock = (clock: Clock.Clock): Clock.Clock => {
  // `defaultValue()` would make another clock; an empty context gives the shared one.
  if (clock !== Context.get(Context.empty(), Clock.Clock)) return clock
  const sleep: Clock.Clock["sleep"] = (duration) => {
    const millis = Duration.toMillis(duration)
    if (millis > MAX_TIMER_MS)
      return Effect.andThen(
        sleep(Duration.millis(MAX_TIMER_MS)),
        Effect.suspend(() => sleep(Duration.millis(millis - MAX_TIMER_MS))),
      )
    return Effect.callback((resume) => {
      const timer = setTimeout(() => resume(Effect.void), millis).unref()
      return Effect.sync(() => clearTimeout(timer))
    })
  }
  return Object.assign(Object.create(clock), { sleep })
}

/** Keeps the process alive until the scope closes. */
export const holdProcess: Effect.Effect<unknown, never, Scope.Scope> = Effect.acquireRelease(
  Effect.sync(() => setInterval(() => {}, MAX_TIMER_MS)),
  (timer) => Effect.sync(() => clearInterval(timer)),
)

/** A scope for work in the background. Closing it keeps the process alive, since whoever closes it is waiting. */
export const backgroundScope: Effect.Effect<Scope.Scope, never, Scope.Scope> = Effect.acquireRelease(
  Scope.make(),
  (scope, exit) => Effect.scoped(Effect.andThen(holdProcess, Scope.close(scope, exit))),
)
