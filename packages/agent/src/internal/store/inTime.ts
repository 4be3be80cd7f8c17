/** A store is the caller's, and may hang in a way that cannot be interrupted. A turn must end all the same. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"

/** Unlike `Effect.timeout`, it does not wait for the late effect to stop. */
export const inTime = <A, E>(
  effect: Effect.Effect<A, E>,
  millis: number,
  late: () => Effect.Effect<A, E>,
): Effect.Effect<A, E> =>
  Effect.flatMap(
    Effect.forkDetach(effect, { startImmediately: true }),
    (fiber) =>
      fiber.pollUnsafe() ??
      Effect.timeoutOrElse(Fiber.join(fiber), {
        duration: millis,
        orElse: () =>
          Effect.andThen(
            Effect.sync(() => fiber.interruptUnsafe()),
            late,
          ),
      }),
  )
