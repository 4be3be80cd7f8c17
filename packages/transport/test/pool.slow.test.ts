/** How connections are made, shared, watched and let go. */
import { once } from "node:events"
import * as Http from "node:http"
import * as Net from "node:net"
import { Effect, Fiber, Tracer } from "effect"
import { expect, test } from "vitest"
import {
  STREAM_HEAD,
  certificate,
  closedUrl,
  endStream,
  frames,
  listen,
  oneTurn,
  sayOk,
  serveHttp2,
  signal,
  turn,
  using,
} from "./support.ts"

const ok = { messages: ["ok"] }
const closed = (socket) => Effect.promise(async () => socket.destroyed || once(socket, "close"))
const turns = (transport, count) => Effect.all(Array(count).fill(turn(transport)), { concurrency: "unbounded" })

test("calls share one connection, which has one span", async () => {
  const { url, sockets } = await serveHttp2(sayOk, certificate)
  const spans = []
  const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1] })
  await using({ baseUrl: url, ca: certificate.cert }, function* (transport) {
    const calls = Effect.andThen(turns(transport, 20), transport.unary({ path: "/call", message: Buffer.alloc(0) }))
    yield* Effect.withTracer(calls, tracer)
  })
  expect(sockets).toHaveLength(1)
  expect(spans.map(({ name, attributes }) => [name, attributes.get("server.address")])).toEqual([
    ["connect", "127.0.0.1"],
  ])
})

test("streams past the server's limit get more connections", async () => {
  const waiting = []
  const onStream = (stream) => waiting.push(stream) === 10 && waiting.forEach(sayOk)
  const { url, sockets } = await serveHttp2(onStream, { settings: { maxConcurrentStreams: 3 } })
  await using({ baseUrl: url }, function* (transport) {
    expect(yield* turns(transport, 10)).toEqual(Array(10).fill(ok))
  })
  expect(sockets).toHaveLength(4)
})

test("after a GOAWAY the running call finishes, the next gets a new connection, and the old one is freed", async () => {
  const first = signal()
  const { url, sockets } = await serveHttp2((stream) => (sockets.length === 1 ? first.resolve(stream) : sayOk(stream)))
  await using({ baseUrl: url }, function* (transport) {
    const running = yield* Effect.forkChild(turn(transport))
    const stream = yield* first.wait
    stream.session.goaway(0, stream.id)
    yield* Effect.callback((resume) => void stream.session.once("goaway", () => resume(Effect.void)))
    expect(yield* turn(transport)).toEqual(ok)
    sayOk(stream)
    expect(yield* Fiber.join(running)).toEqual(ok)
    yield* closed(sockets[0])
  })
})

test("an idle connection is evicted, and replaced when needed", async () => {
  const { url, sockets } = await serveHttp2(sayOk)
  await using({ baseUrl: url, keepAlive: 100 }, function* (transport) {
    yield* turn(transport)
    yield* closed(sockets[0])
    expect(yield* turn(transport)).toEqual(ok)
  })
})

test("closing the layer closes its connections", async () => {
  const { url, sockets } = await serveHttp2(sayOk)
  expect(await oneTurn({ baseUrl: url })).toEqual(ok)
  await Effect.runPromise(closed(sockets[0]))
})

test("a peer that stops answering PINGs fails its calls", async () => {
  let isCut = false
  const { port } = await serveHttp2((stream) => {
    stream.respond(STREAM_HEAD)
    stream.write(frames("a"))
    stream.session.on("ping", () => (isCut = true))
  }, certificate)
  const relay = Net.createServer((near) => {
    const far = Net.connect(port, "127.0.0.1").on("error", () => {})
    near.on("data", (bytes) => isCut || far.write(bytes))
    far.on("data", (bytes) => isCut || near.write(bytes))
  })
  const outcome = await oneTurn({
    baseUrl: (await listen(relay, "https")).url,
    ca: certificate.cert,
    pingInterval: 300,
  })
  expect(outcome).toMatchObject({
    messages: ["a"],
    error: { isRetryable: true, message: expect.stringMatching("PING") },
  })
})

test("a silent peer that answers PINGs is kept", async () => {
  const { url } = await serveHttp2((stream) => {
    let pings = 0
    stream.respond(STREAM_HEAD)
    stream.session.on("ping", () => ++pings === 3 && stream.end(endStream()))
  }, certificate)
  expect(await oneTurn({ baseUrl: url, ca: certificate.cert, pingInterval: 250 })).toEqual({ messages: [] })
})

test("a stalled handshake ends at the call's own deadline, and its socket is closed", async () => {
  const { url, sockets } = await listen(
    Net.createServer((socket) => socket.resume()),
    "https",
  )
  await using({ baseUrl: url, deadlines: { connect: "1 hour" } }, function* (transport) {
    const { error } = yield* turn(transport, { deadlines: { connect: 200 } })
    expect(error.reason).toEqual({ _tag: "Timeout", deadline: "connect", millis: 200 })
    yield* closed(sockets[0])
  })
})

test.for([
  ["a closed port", closedUrl, "Refused", /refused/, true],
  [
    "an unknown certificate",
    async () => (await serveHttp2(sayOk, certificate)).url,
    "Tls",
    /certificate.*NODE_EXTRA_CA_CERTS/,
    false,
  ],
  ["a server without TLS", async () => (await listen(Http.createServer(), "https")).url, "Tls", /handshake/, false],
  [
    "a hang-up",
    async () =>
      (
        await listen(
          Net.createServer((socket) => socket.destroy()),
          "https",
        )
      ).url,
    "Reset",
    /lost/,
    true,
  ],
])("%s is told apart, with its cause", async ([, start, _tag, words, isRetryable]) => {
  const { error } = await oneTurn({ baseUrl: await start() })
  expect(error).toMatchObject({
    reason: { _tag },
    code: "unavailable",
    isRetryable,
    message: expect.stringMatching(words),
  })
  expect(error.cause.code).toMatch(/^[A-Z_]+$/)
})
