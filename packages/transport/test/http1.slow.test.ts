/** The HTTP/1.1 mode, and the ways into it. */
import { EventEmitter, once } from "node:events"
import * as Http from "node:http"
import * as Http2 from "node:http2"
import * as Https from "node:https"
import { buffer } from "node:stream/consumers"
import { fromBinary } from "@bufbuild/protobuf"
import { BidiRequestIdSchema } from "@caretwire/protocol/AgentV1"
import { BidiAppendRequestSchema } from "@caretwire/protocol/shared/AiServerV1"
import * as Route from "@caretwire/protocol/shared/Route"
import { Effect, Fiber } from "effect"
import { expect, test } from "vitest"
import {
  certificate,
  drain,
  endStream,
  frames,
  listen,
  oneCall,
  oneTurn,
  open,
  signal,
  turn,
  using,
} from "./support.ts"

const ca = certificate.cert
const texts = (...items) => items.map((item) => Buffer.from(item))

/** Echoes each append with its number. "bye" ends the call, and "bad" is refused. Other routes answer 464. */
const echoService = (seen = []) => {
  const downloads = new Map()
  const downloadOf = (id) => downloads.get(id) ?? downloads.set(id, signal()).get(id)
  return async (request, response) => {
    seen.push({ path: request.url, headers: request.headers })
    if (request.httpVersion !== "1.1") return response.writeHead(464).end()
    const body = await buffer(request)
    if (request.url === Route.runSse) {
      response.writeHead(200, { "content-type": "application/connect+proto" })
      return downloadOf(fromBinary(BidiRequestIdSchema, body.subarray(5)).requestId).resolve(response)
    }
    const { data, requestId, appendSeqno } = fromBinary(BidiAppendRequestSchema, body)
    const [text, download] = [Buffer.from(data, "hex").toString(), await downloadOf(requestId.requestId).promise]
    if (text === "bad") return response.writeHead(503).end("no room")
    download.write(frames(`${appendSeqno} ${text}`))
    if (text === "bye") download.end(endStream())
    response.end()
  }
}

const converse = function* (transport) {
  const duplex = yield* open(transport, { requestId: "the-id" })
  const reading = yield* Effect.forkChild(drain(duplex))
  yield* duplex.send(texts("a", "b"))
  yield* duplex.send(texts("bye"))
  return yield* Fiber.join(reading)
}

test.for([
  ["TLS offers only HTTP/1.1", (serve) => listen(Https.createServer(certificate, serve), "https")],
  ["TLS has no ALPN", (serve) => listen(Https.createServer({ ...certificate, ALPNProtocols: [] }, serve), "https")],
  ["a cleartext server has only HTTP/1.1", (serve) => listen(Http.createServer(serve))],
  ["Run gets 464", (serve) => listen(Http2.createSecureServer({ ...certificate, allowHTTP1: true }, serve), "https")],
])("where %s, each message goes once and in order by append", async ([, start]) => {
  const seen = []
  const { url } = await start(echoService(seen))
  expect(await using({ baseUrl: url, ca }, converse)).toEqual({ messages: ["0 hello", "1 a", "2 b", "3 bye"] })
  for (const { headers } of seen.slice(-5)) {
    expect(headers).toMatchObject({ "x-cursor-streaming": "true", "x-request-id": "the-id" })
    expect(headers).not.toHaveProperty("te")
  }
})

const blobAnswer = (number) => Buffer.of(0x1a, number)

/** Leaves the reply to each append after the first to the test. */
const serveHeld = async () => {
  const [held, arrivals] = [[], new EventEmitter()]
  const { url } = await listen(
    Http.createServer(async (request, response) => {
      if (request.url === Route.runSse)
        return response.writeHead(200, { "content-type": "application/connect+proto" }).flushHeaders()
      const { data, appendSeqno } = fromBinary(BidiAppendRequestSchema, await buffer(request))
      if (appendSeqno === 0n) return response.end()
      const unanswered = held.filter((append) => !append.response.writableEnded).length
      held.push({ data, number: Number(appendSeqno), response, unanswered })
      arrivals.emit("append")
    }),
  )
  const until = (count) =>
    Effect.promise(async () => {
      while (held.length < count) await once(arrivals, "append")
    })
  return { url, held, until }
}

test("up to 16 blob answers overlap, even when sent one by one, and any other message goes alone", async () => {
  const { url, held, until } = await serveHeld()
  await using({ baseUrl: url, httpVersion: "http1" }, function* (transport) {
    const duplex = yield* open(transport)
    const messages = [...Array.from({ length: 20 }, (_, index) => blobAnswer(index)), Buffer.from("a"), blobAnswer(20)]
    yield* Effect.forkChild(Effect.forEach(messages, (message) => duplex.send([message])))
    for (const count of [16, 20, 21, 22]) {
      yield* until(count)
      for (const { response } of held) response.end()
    }
    expect(Math.max(...held.map(({ unanswered }) => unanswered))).toBe(15)
    expect(held.slice(20).map(({ unanswered }) => unanswered)).toEqual([0, 0])
    expect(held.toSorted((a, b) => a.number - b.number).map(({ data }) => data)).toEqual(
      messages.map((message) => message.toString("hex")),
    )
  })
})

test("a blob answer that is refused after its send has succeeded ends the call, and nothing follows it", async () => {
  const { url, held, until } = await serveHeld()
  await using({ baseUrl: url, httpVersion: "http1" }, function* (transport) {
    const duplex = yield* open(transport)
    yield* duplex.send([blobAnswer(1)])
    const next = yield* Effect.forkChild(Effect.flip(duplex.send(texts("never"))))
    yield* until(1)
    held[0].response.writeHead(503).end("no room")
    const error = yield* Fiber.join(next)
    expect(error.reason).toMatchObject({ status: 503 })
    expect(yield* drain(duplex)).toEqual({ messages: [], error })
  })
  expect(held).toHaveLength(1)
})

test("connections are kept alive from one call to the next", async () => {
  const { url, sockets } = await listen(Http.createServer((_, response) => response.end("1")))
  await using({ baseUrl: url, httpVersion: "http1" }, function* (transport) {
    for (let call = 0; call < 5; call++) expect(yield* transport.json({ method: "GET", path: "/" })).toBe(1)
  })
  expect(sockets).toHaveLength(1)
})

test("a connection is not reused after a request that was refused half sent", async () => {
  const { url } = await listen(
    Http.createServer(({ method }, response) => response.writeHead(method === "GET" ? 200 : 413).end("1")),
  )
  await using({ baseUrl: url, httpVersion: "http1" }, function* (transport) {
    const error = yield* Effect.flip(transport.unary({ path: "/", message: Buffer.alloc(30_000_000) }))
    expect(error.reason.status).toBe(413)
    expect(yield* transport.json({ method: "GET", path: "/" })).toBe(1)
  })
})

test("a refused append is not sent again, and ends the call", async () => {
  const seen = []
  const { url } = await listen(Http.createServer(echoService(seen)))
  await using({ baseUrl: url }, function* (transport) {
    const duplex = yield* open(transport)
    const error = yield* Effect.flip(duplex.send(texts("bad", "never")))
    expect(error.reason).toMatchObject({ status: 503, body: "no room" })
    expect(yield* drain(duplex)).toEqual({ messages: ["0 hello"], error })
  })
  expect(seen.filter(({ path }) => path === Route.bidiAppend)).toHaveLength(2)
})

test("a download that is cut is a lost connection, not an end", async () => {
  const { url } = await listen(
    Http.createServer((request, response) =>
      request.url === Route.runSse ? response.write(frames("half"), () => response.destroy()) : response.end(),
    ),
  )
  const outcome = await oneTurn({ baseUrl: url })
  expect(outcome).toMatchObject({ messages: ["half"], error: { reason: { _tag: "Reset" }, isRetryable: true } })
})

test("closing the scope closes the download", async () => {
  const [opened, closed] = [signal(), signal()]
  const { url } = await listen(
    Http.createServer((request, response) =>
      request.url === Route.runSse
        ? opened.resolve(response.on("close", () => closed.resolve(response.writableEnded)))
        : response.end(),
    ),
  )
  await using({ baseUrl: url }, function* (transport) {
    yield* Effect.raceFirst(turn(transport), opened.wait)
    expect(yield* closed.wait).toBe(false)
  })
})

test("where both modes get 464, the error names HTTP/2", async () => {
  const server = Http2.createSecureServer({ ...certificate, allowHTTP1: true }, (_, response) =>
    response.writeHead(464).end(),
  )
  const options = { baseUrl: (await listen(server, "https")).url, ca }
  for (const { error } of [await oneTurn(options), await oneCall(options, "unary")]) {
    expect(error).toMatchObject({
      reason: { _tag: "NoAlpn" },
      isRetryable: false,
      message: expect.stringMatching("HTTP/2"),
    })
  }
})

test("forcing HTTP/2 switches the fallback off", async () => {
  const seen = []
  const { url } = await listen(Https.createServer(certificate, echoService(seen)), "https")
  expect((await oneTurn({ baseUrl: url, ca, httpVersion: "http2" })).error.reason._tag).toBe("NoAlpn")
  expect(seen).toEqual([])
})
