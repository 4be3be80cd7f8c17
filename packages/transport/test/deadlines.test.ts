/** Deadlines, on a test clock and an `Http` with no sockets. */
import { expect, it } from "@effect/vitest"
import { Deferred, Duration, Effect, Fiber, Queue } from "effect"
import { TestClock } from "effect/testing"
import { Transport, TransportError } from "../src/index.ts"
import { drain, endStream, frames, open, turn } from "./support.ts"

const reset = new TransportError.TransportError({
  reason: { _tag: "Reset" },
  message: "",
  code: "canceled",
  isRetryable: true,
})

const setUp = Effect.fnUntraced(function* ({ write = () => Effect.void, statusOf = () => 200, ...options } = {}) {
  const inbound = yield* Queue.unbounded()
  const closed = yield* Deferred.make()
  const versions = []
  const open = (request) => {
    versions.push(request.version)
    const response = Effect.succeed({ status: statusOf(request), headers: {} })
    const read = Effect.raceFirst(Queue.take(inbound), Effect.andThen(Deferred.await(closed), Effect.fail(reset)))
    const exchange = { write, response, read: statusOf.length > 0 ? Effect.undefined : read, trailers: () => ({}) }
    return Effect.acquireRelease(Effect.succeed(exchange), () => Deferred.succeed(closed, undefined))
  }
  const transport = yield* Transport.make({ open }, { baseUrl: "https://localhost", ...options })
  return { transport, versions, say: (bytes) => Queue.offer(inbound, bytes), isClosed: Deferred.isDone(closed) }
})

const after = (duration, effect) =>
  Effect.flatMap(Effect.forkChild(effect), (fiber) => Effect.andThen(TestClock.adjust(duration), Fiber.join(fiber)))

it.effect("a large write on a slow link outlasts the write deadline", () =>
  Effect.gen(function* () {
    const { transport } = yield* setUp({ write: (bytes) => Effect.sleep(bytes.length / 10) })
    const duplex = yield* open(transport)
    const [took] = yield* after("2 minutes", Effect.timed(duplex.send([Buffer.alloc(1_000_000)])))
    expect(Duration.toSeconds(took)).toBeCloseTo(100)
  }),
)

it.effect("a stalled opening write fails the call after what had arrived", () =>
  Effect.gen(function* () {
    const { transport, say, isClosed } = yield* setUp({ write: () => Effect.never, deadlines: { write: "1 hour" } })
    yield* say(frames("early"))
    const duplex = yield* open(transport, { deadlines: { write: 50 } })
    const outcome = yield* after(50, drain(duplex))
    expect(outcome).toMatchObject({
      messages: ["early"],
      error: { code: "deadline_exceeded", reason: { deadline: "write" } },
    })
    expect(outcome.error.message).toContain("timed out")
    expect(yield* isClosed).toBe(true)
  }),
)

it.effect("bytes restart the idle deadline", () =>
  Effect.gen(function* () {
    const { transport, say } = yield* setUp()
    yield* Effect.forkChild(Effect.forEach(["a", "b", "c"], (text) => Effect.delay(say(frames(text)), 900)))
    const outcome = yield* after(3700, turn(transport, { deadlines: { idle: 1000 } }))
    expect(outcome).toMatchObject({ messages: ["a", "b", "c"], error: { reason: { deadline: "idle", millis: 1000 } } })
  }),
)

it.effect("the call deadline resets a stream that nobody reads", () =>
  Effect.gen(function* () {
    const { transport, isClosed } = yield* setUp()
    const duplex = yield* open(transport, { deadlines: { call: 1000 } })
    yield* TestClock.adjust(1000)
    expect(yield* isClosed).toBe(true)
    expect((yield* drain(duplex)).error.reason.deadline).toBe("call")
  }),
)

it.effect("by default a two-way call has all the time it needs, and a unary call 30 seconds", () =>
  Effect.gen(function* () {
    const { transport, say } = yield* setUp()
    yield* Effect.forkChild(Effect.delay(say(endStream()), "1 day"))
    expect(yield* after("1 day", turn(transport))).toEqual({ messages: [] })

    const unary = (yield* setUp()).transport.unary({ path: "/call", message: Buffer.alloc(0) })
    expect((yield* after("30 seconds", Effect.flip(unary))).reason).toMatchObject({ deadline: "call", millis: 30_000 })
  }),
)

it.effect("a host without HTTP/2 is remembered for five minutes", () =>
  Effect.gen(function* () {
    const { transport, versions } = yield* setUp({ statusOf: ({ version }) => (version === "http2" ? 464 : 200) })
    const unary = transport.unary({ path: "/call", message: Buffer.alloc(0) })
    yield* Effect.all([unary, TestClock.adjust("299 seconds"), unary, TestClock.adjust("1 second"), unary])
    expect(versions).toEqual(["http2", "http1", "http1", "http2", "http1"])
  }),
)
