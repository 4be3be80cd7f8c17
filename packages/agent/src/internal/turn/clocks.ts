/** Real time: deadlines, and timers that do or do not keep the process alive. A parked turn must not, and any other must. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import type { AgentError } from "../../AgentError.ts"
import { turnTimeout } from "../errors/own.ts"

/** Node runs a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/** The machine's time, which a change of the system's date does not move. */
export const monotonicMillis = (clock: Clock.Clock): number => Number(clock.monotonicTimeNanosUnsafe()) / 1e6

/** `defaultValue()` would make another clock; an empty context gives the shared one. */
export const isSystemClock = (clock: Clock.Clock): boolean => clock === Context.get(Context.empty(), Clock.Clock)

type InTime = <A, E>(wait: Effect.Effect<A, E>) => Effect.Effect<A, E | AgentError>

/** Starts a step's deadline. It bounds the step's waits and not its stream, so it cannot pass after the `finish`. */
export const deadline = (millis: number): Effect.Effect<InTime> =>
  Effect.map(Clock.Clock, (clock): InTime => {
    const endsAt = monotonicMillis(clock) + millis
    const expire = Effect.suspend(() => Effect.fail(turnTimeout(millis)))
    return (wait) =>
      Effect.suspend(() => {
        const duration = endsAt - monotonicMillis(clock)
        return duration > 0 ? Effect.timeoutOrElse(wait, { duration, orElse: () => expire }) : expire
      })
  })

/** The same clock, but its sleeps leave the process free to exit. A test's clock has no real timers, and stays as it is. */
export const backgroundClock = (clock: Clock.Clock): Clock.Clock => {
  if (!isSystemClock(clock)) return clock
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
