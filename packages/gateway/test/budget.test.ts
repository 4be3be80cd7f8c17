/** The bounds on what is in progress, on the test's clock. */
import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Scope } from "effect"
import { TestClock } from "effect/testing"
import { Budget } from "../src/internal/Budget.ts"

const MIB = 2 ** 20

it.effect("lets a request wait for room, and refuses one that has waited for a minute", () =>
  Effect.gen(function* () {
    const budget = new Budget(4 * MIB)
    const [first, second, third] = [Scope.makeUnsafe(), Scope.makeUnsafe(), Scope.makeUnsafe()]
    yield* budget.share(first).reserve(3 * MIB)
    const huge = yield* Effect.forkChild(budget.share(second).reserve(100 * MIB))
    yield* TestClock.adjust("30 seconds")
    expect(huge.pollUnsafe()).toBeUndefined()
    yield* Scope.close(first, Exit.void)
    yield* Fiber.join(huge)

    const small = yield* Effect.forkChild(Effect.flip(budget.share(third).reserve(1)))
    yield* TestClock.adjust("1 minute")
    expect(yield* Fiber.join(small)).toMatchObject({ status: 429, headers: { "x-should-retry": "true" } })
    yield* Scope.close(second, Exit.void)
    yield* budget.share(Scope.makeUnsafe()).reserve(4 * MIB)
  }),
)

it.effect("counts answers too, and lets one at a time pass the bound so that some request always ends", () =>
  Effect.gen(function* () {
    const budget = new Budget(4 * MIB)
    const scopes = [Scope.makeUnsafe(), Scope.makeUnsafe(), Scope.makeUnsafe()]
    const [first, second, third] = scopes.map((scope) => budget.share(scope))
    for (const share of [first, second]) yield* Effect.andThen(share.reserve(1), share.extend(1.5 * MIB))
    yield* first.extend(10 * MIB)
    const waiting = yield* Effect.forEach([second.extend(10 * MIB), third.reserve(MIB)], (one) => Effect.forkChild(one))
    yield* TestClock.adjust("30 seconds")
    expect(waiting.map((fiber) => fiber.pollUnsafe())).toEqual([undefined, undefined])
    yield* Scope.close(scopes[0], Exit.void)
    yield* Fiber.joinAll(waiting)
  }),
)

it.effect("gives up on a stalled reader after a minute, on one too many at once, and never on one that reads", () =>
  Effect.gen(function* () {
    const budget = new Budget(2 * MIB)
    const idle = { bytesWritten: 9, writableLength: 0 }
    const slow = { bytesWritten: 9, writableLength: 5 }
    const stalled = { bytesWritten: 9, writableLength: 5 }
    const watches = yield* Effect.forEach([idle, slow, stalled, stalled], (one) =>
      Effect.forkChild(budget.untilStalled(one)),
    )
    const cutAfter = Effect.fnUntraced(function* (seconds) {
      for (let half = 0; half < 2 * seconds; half++) {
        yield* TestClock.adjust(500)
        slow.bytesWritten++
      }
      return watches.map((watch) => watch.pollUnsafe() !== undefined)
    })
    expect(yield* cutAfter(2)).toEqual([false, false, false, true])
    expect(yield* cutAfter(60)).toEqual([false, false, true, true])
  }),
)
