/** The life of one HTTP/2 stream: resets, flow control and endings. */
import { once } from "node:events"
import { constants } from "node:http2"
import { Effect, Fiber, Stream } from "effect"
import { expect, test } from "vitest"
import {
  STREAM_HEAD,
  drain,
  endStream,
  frames,
  onFrames,
  oneCall,
  oneTurn,
  open,
  serveHttp2,
  signal,
  turn,
  using,
} from "./support.ts"

/** Resolves after a round trip on the stream's connection. */
const roundTrip = (stream) => new Promise((resolve) => stream.session.ping(resolve))

/** A server whose one stream the test drives by hand. */
const oneStream = async (options) => {
  const accepted = signal()
  const { url } = await serveHttp2(accepted.resolve, options)
  return { baseUrl: url, accepted: accepted.wait }
}

const closing = (stream) => new Promise((resolve) => stream.on("close", () => resolve(stream.rstCode)))

test("closing the scope resets the stream, and later writes fail", async () => {
  const { baseUrl, accepted } = await oneStream()
  await using({ baseUrl }, function* (transport) {
    const [duplex, closed] = yield* Effect.scoped(
      Effect.all([
        open(transport),
        Effect.map(accepted, (stream) => [closing(stream.resume().on("end", () => stream.destroy()))]),
      ]),
    )
    expect(yield* Effect.promise(() => closed[0])).toBe(constants.NGHTTP2_CANCEL)
    expect((yield* Effect.flip(duplex.send([Buffer.from("late")]))).reason._tag).toBe("Reset")
  })
})

test("after the end-stream frame the stream closes without a reset", async () => {
  const { baseUrl, accepted } = await oneStream()
  await using({ baseUrl }, function* (transport) {
    const running = yield* Effect.forkChild(turn(transport))
    const stream = yield* accepted
    const closed = closing(stream)
    stream.respond(STREAM_HEAD)
    stream.write(endStream())
    expect(yield* Fiber.join(running)).toEqual({ messages: [] })
    stream.resume().on("end", () => stream.end())
    expect(yield* Effect.promise(() => closed)).toBe(constants.NGHTTP2_NO_ERROR)
  })
})

test("a finished stream that the server leaves open is let go", async () => {
  const { baseUrl, accepted } = await oneStream()
  await using({ baseUrl }, function* (transport) {
    const running = yield* Effect.forkChild(turn(transport))
    const stream = yield* accepted
    stream.respond(STREAM_HEAD)
    stream.write(endStream())
    yield* Fiber.join(running)
    expect(yield* Effect.promise(() => closing(stream))).toBe(constants.NGHTTP2_CANCEL)
  })
})

test.for([
  ["INTERNAL_ERROR", (stream) => stream.destroy(new Error()), { _tag: "Reset", rstCode: 2 }, "internal"],
  ["a lost connection", (stream) => stream.session.destroy(), { _tag: "Reset" }, "unavailable"],
  [
    "a GOAWAY with an error",
    (stream) => stream.session.goaway(11, stream.id),
    { _tag: "GoAway", errorCode: 11 },
    "unavailable",
  ],
])("%s comes after the bytes that a slow reader had not taken", async ([, breakOff, reason, code]) => {
  const { baseUrl, accepted } = await oneStream()
  const texts = Array.from({ length: 300 }, (_, index) => String(index).padEnd(1000))
  const outcome = await using({ baseUrl }, function* (transport) {
    const duplex = yield* open(transport)
    const stream = yield* accepted
    stream.respond(STREAM_HEAD)
    yield* Effect.promise(async () => {
      await new Promise((resolve) => stream.write(frames(...texts), resolve))
      await roundTrip(stream)
      breakOff(stream)
      await closing(stream)
    })
    return yield* drain(duplex)
  })
  expect(outcome.messages).toEqual(texts)
  expect(outcome.error).toMatchObject({ code, isRetryable: true })
  expect(outcome.error.reason).toEqual(reason)
})

test.for([
  [constants.NGHTTP2_NO_ERROR, "internal"],
  [constants.NGHTTP2_REFUSED_STREAM, "unavailable"],
  [constants.NGHTTP2_CANCEL, "canceled"],
  [constants.NGHTTP2_ENHANCE_YOUR_CALM, "resource_exhausted"],
])("a reset with code %i before any response may be retried", async ([rstCode, code]) => {
  const { url } = await serveHttp2((stream) => stream.close(rstCode))
  for (const { error } of [await oneTurn({ baseUrl: url }), await oneCall({ baseUrl: url }, "unary")]) {
    expect(error).toMatchObject({ reason: { _tag: "Reset", rstCode }, code, isRetryable: true })
  }
})

test("a reader that stops holds the server back, and loses nothing", async () => {
  const { baseUrl, accepted } = await oneStream({ maxSessionMemory: 100 })
  await using({ baseUrl }, function* (transport) {
    const duplex = yield* open(transport, { decode: (_, start, end) => end - start })
    const stream = yield* accepted
    expect(stream.session.remoteSettings.initialWindowSize).toBe(4 * 2 ** 20)
    stream.respond(STREAM_HEAD)
    let sent = 0
    const pour = () => (sent++ < 30 ? stream.write(frames("x".repeat(2 ** 20)), pour) : stream.end(endStream()))
    pour()
    for (let trip = 0; trip < 50; trip++) yield* Effect.promise(() => roundTrip(stream))
    expect(sent).toBeLessThanOrEqual(5)
    expect(yield* Stream.runCollect(duplex.messages)).toEqual(Array(30).fill(2 ** 20))
  })
})

test("messages stay whole and in order when senders overlap or are interrupted", async () => {
  const { baseUrl, accepted } = await oneStream()
  await using({ baseUrl }, function* (transport) {
    const duplex = yield* open(transport)
    const stream = yield* accepted
    const start = (message) => Effect.forkChild(duplex.send([message]), { startImmediately: true })
    yield* Fiber.interrupt(yield* start(Buffer.alloc(1_000_000)))
    const senders = [yield* start(Buffer.alloc(1)), yield* start(Buffer.alloc(2))]
    const sizes = []
    onFrames(stream, ({ length }) => sizes.push(length))
    yield* Fiber.joinAll(senders)
    yield* Effect.promise(() => roundTrip(stream))
    expect(sizes).toEqual([5, 1_000_000, 1, 2])
  })
})

test("a server that stops reading gets a reset at the write deadline", async () => {
  const { baseUrl, accepted } = await oneStream()
  await using({ baseUrl }, function* (transport) {
    const duplex = yield* open(transport, { deadlines: { write: 200 } })
    const stream = yield* accepted
    const aborted = once(stream, "aborted")
    const error = yield* Effect.flip(duplex.send([Buffer.alloc(1_000_000)]))
    expect(error.reason).toEqual({ _tag: "Timeout", deadline: "write", millis: 200 })
    expect((yield* drain(duplex)).error).toBe(error)
    yield* Effect.promise(() => aborted)
  })
})
