/** Runs an effect to its end in one go, with a clock that jumps to the next timer whenever nothing else can move. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import * as Scheduler from "effect/Scheduler"

const START_MS = Date.UTC(2026, 0, 1)
/** More than any case needs, so only a client that spins gets there. */
const MAX_TASKS = 2_000_000

interface Timer {
  readonly at: number
  readonly ring: () => void
}

/** `make` gets the number of pending timers. It gives undefined if the effect can never end. */
export const runVirtually = <A>(make: (timers: () => number) => Effect.Effect<A>): Effect.Effect<A | undefined> =>
  Effect.suspend(() => {
    const tasks = new Set<{ readonly run: () => void }>()
    const timers = new Set<Timer>()
    let now = START_MS
    const nanos = (): bigint => BigInt(Math.round((now - START_MS) * 1e6))
    const clock: Clock.Clock = {
      currentTimeMillisUnsafe: () => now,
      currentTimeMillis: Effect.sync(() => now),
      currentTimeNanosUnsafe: nanos,
      currentTimeNanos: Effect.sync(nanos),
      monotonicTimeNanosUnsafe: nanos,
      monotonicTimeNanos: Effect.sync(nanos),
      sleep: (duration) =>
        Effect.callback((resume) => {
          const timer = { at: now + Duration.toMillis(duration), ring: () => resume(Effect.void) }
          if (timer.at < Infinity) timers.add(timer)
          return Effect.sync(() => timers.delete(timer))
        }),
    }
    const scheduler = new Scheduler.MixedScheduler("async", (run) => {
      const task = { run }
      tasks.add(task)
      return () => tasks.delete(task)
    })
    const program = make(() => timers.size).pipe(Random.withSeed(1), Effect.provideService(Clock.Clock, clock))
    const fiber = Effect.runFork(program, { scheduler })
    for (let count = 0; fiber.pollUnsafe() === undefined && count < MAX_TASKS; count++) {
      const [task] = tasks
      if (task !== undefined) {
        tasks.delete(task)
        task.run()
        continue
      }
      let next: Timer | undefined
      for (const timer of timers) if (next === undefined || timer.at < next.at) next = timer
      if (next === undefined) break
      timers.delete(next)
      now = next.at
      next.ring()
    }
    return fiber.pollUnsafe() ?? Effect.undefined
  })
