/** The hand-over from a step to its response, on the test's clock. */
import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Scheduler, Scope, Stream } from "effect"
import { TestClock } from "effect/testing"
import { eventStream } from "../src/internal/eventStream.ts"

const writer = {
  begin: () => "<",
  write: (part) => (part.type === "finish" ? ">" : part.delta),
  keepAlive: () => ".",
  fail: () => "!",
}
const delta = (text) => [{ type: "text-delta", id: "0", delta: text }]
const FINISH = [{ type: "finish" }]
const LETTERS = [..."abcdefghij"]

/** Reads the whole body, and does `pause` after each piece. */
const read = Effect.fnUntraced(function* (produce, pause = Effect.void) {
  let text = ""
  const body = yield* eventStream(produce, writer)
  yield* Stream.runForEach(body, (bytes) => ((text += bytes), pause))
  return text
}, Effect.scoped)

const afterAnHour = Effect.fnUntraced(function* (effect) {
  const fiber = yield* Effect.forkChild(effect)
  yield* TestClock.adjust("1 hour")
  return yield* Fiber.join(fiber)
})

it.effect("loses and repeats nothing, wherever either side yields", () =>
  Effect.gen(function* () {
    const pauses = [Effect.void, Effect.yieldNow]
    for (let budget = 3; budget < 24; budget++) {
      for (const [producerPause, readerPause] of pauses.flatMap((one) => pauses.map((other) => [one, other]))) {
        for (const mark of [">", "!"]) {
          const produce = (send) =>
            Effect.andThen(
              Effect.forEach(LETTERS, (letter) => Effect.andThen(send(delta(letter)), producerPause)),
              mark === ">" ? send(FINISH) : Effect.fail({}),
            )
          const text = yield* Effect.provideService(read(produce, readerPause), Scheduler.MaxOpsBeforeYield, budget)
          expect(text).toBe(`<${LETTERS.join("")}${mark}`)
        }
      }
    }
  }),
)

it.effect("holds the step back for a client that does not read, and cancels it when the client leaves", () =>
  Effect.gen(function* () {
    let [sent, isCancelled] = [0, false]
    const produce = (send) =>
      Effect.forever(Effect.suspend(() => send(delta(String(sent++))))).pipe(
        Effect.onInterrupt(() => Effect.sync(() => (isCancelled = true))),
      )
    const scope = yield* Scope.make()
    const pull = yield* Scope.provide(Effect.flatMap(eventStream(produce, writer), Stream.toPull), scope)
    yield* TestClock.adjust("1 hour")
    expect([sent, String(yield* pull)]).toEqual([1, "<0."])
    yield* Scope.close(scope, Exit.void)
    expect(isCancelled).toBe(true)
  }),
)

it.effect("writes out a backlog a little at a time", () =>
  Effect.gen(function* () {
    const backlog = Array.from({ length: 1000 }, (_, index) => delta(LETTERS[index % 10])).flat()
    const body = yield* eventStream((send) => send([...backlog, ...FINISH]), writer)
    const writes = (yield* Stream.runCollect(body)).map(String)
    expect(writes.join("")).toBe(`<${LETTERS.join("").repeat(100)}>`)
    expect(Math.max(...writes.map(({ length }) => length))).toBeLessThan(300)
  }),
)

it.effect.each([
  ["the client is slow", Effect.void, Effect.sleep("20 seconds")],
  ["the turn is slow to close", Effect.sleep("20 seconds"), Effect.void],
  ["the server shuts down", Effect.fail({}), Effect.void],
])("writes nothing after the last event when %s", ([, afterwards, pause]) =>
  Effect.gen(function* () {
    const produce = (send) => Effect.all([send(delta("a")), send(FINISH), afterwards])
    expect(yield* afterAnHour(read(produce, pause))).toBe("<a>")
  }),
)
