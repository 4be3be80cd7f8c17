/** Loopback servers that end with the test, and short ways to call them. */
import { once } from "node:events"
import { readFileSync } from "node:fs"
import * as Http from "node:http"
import * as Http2 from "node:http2"
import * as Net from "node:net"
import * as Envelope from "@caretwire/protocol/Envelope"
import { Effect, Redacted, Stream } from "effect"
import { onTestFinished } from "vitest"
import { NodeTransport, Transport } from "../src/index.ts"

/** A self-signed certificate for localhost and 127.0.0.1. */
export const certificate = {
  cert: readFileSync(new URL("fixtures/loopback.crt", import.meta.url), "utf8"),
  key: readFileSync(new URL("fixtures/loopback.key", import.meta.url), "utf8"),
}

export const SECRET = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ1c2VyXzEifQ.c2lnbmF0dXJlLW9mLXRoZS10b2tlbg"
export const token = Redacted.make(SECRET)
export const STREAM_HEAD = { ":status": 200, "content-type": "application/connect+proto" }

export const frames = (...texts) => Envelope.encode(texts.map((text) => Buffer.from(text)))
export const endStream = (json = {}) => Envelope.encode([Buffer.from(JSON.stringify(json))], Envelope.END_STREAM)

/** Calls `visit` with the text of each frame of a request body. */
export const onFrames = (body, visit) => {
  const decoder = new Envelope.Decoder()
  body.on("data", (chunk) => decoder.push(chunk, (bytes, start, end) => visit(bytes.toString("utf8", start, end))))
}

export const signal = () => {
  let resolve
  const promise = new Promise((settle) => (resolve = settle))
  return { resolve, promise, wait: Effect.promise(() => promise) }
}

export const listen = async (server, scheme = "http") => {
  const sockets = []
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})))
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  const { port } = server.address()
  return { server, sockets, port, url: `${scheme}://127.0.0.1:${port}` }
}

/** An HTTP/2 server, with TLS if `options` hold a certificate. */
export const serveHttp2 = (onStream, options = {}) => {
  const server = options.cert ? Http2.createSecureServer(options) : Http2.createServer(options)
  server.on("stream", (stream, headers) =>
    onStream(
      stream.on("error", () => {}),
      headers,
    ),
  )
  return listen(server, options.cert ? "https" : "http")
}

/** Answers a call of either kind with the one message "ok". */
export const sayOk = (stream) => {
  stream.resume().respond(STREAM_HEAD)
  stream.end(Buffer.concat([frames("ok"), endStream()]))
}

/** A CONNECT proxy that leads only to `port` on loopback. */
export const serveProxy = async (port, { credentials, server = Http.createServer(), scheme } = {}) => {
  const tunnels = []
  server.on("connect", (request, socket) => {
    const expected = credentials && `Basic ${Buffer.from(credentials).toString("base64")}`
    if (request.headers["proxy-authorization"] !== expected) return socket.end("HTTP/1.1 407 Who?\r\n\r\n")
    tunnels.push(request.url)
    const upstream = Net.connect(port, "127.0.0.1").on("error", () => socket.destroy())
    upstream.on("connect", () => {
      socket.on("error", () => upstream.destroy()).write("HTTP/1.1 200 OK\r\n\r\n")
      socket.pipe(upstream).pipe(socket)
    })
  })
  return { ...(await listen(server, scheme)), tunnels }
}

/** The address of a port that nothing listens on. */
export const closedUrl = async () => {
  const { server, url } = await listen(Net.createServer())
  await once(server.close(), "close")
  return url
}

/** Runs `program` with a transport of its own, and no proxy unless `options` say otherwise. */
export const using = (options, program) =>
  Effect.gen(function* () {
    return yield* Effect.scoped(Effect.gen(program.bind(undefined, yield* Transport.Transport)))
  }).pipe(Effect.provide(NodeTransport.layer({ proxy: false, ...options })), Effect.runPromise)

export const open = (transport, call = {}) =>
  transport.duplex({
    path: "/run",
    token,
    opening: Buffer.from("hello"),
    decode: (bytes, start, end) => bytes.toString("utf8", start, end),
    ...call,
  })

/** The messages of a two-way call, and its error if it has one. */
export const drain = (duplex) => {
  const messages = []
  return Stream.runForEach(duplex.messages, (message) => Effect.sync(() => messages.push(message))).pipe(
    Effect.match({ onSuccess: () => ({ messages }), onFailure: (error) => ({ messages, error }) }),
  )
}

export const turn = (transport, call) =>
  Effect.scoped(Effect.flatMap(open(transport, call), drain)).pipe(
    Effect.catch((error) => Effect.succeed({ messages: [], error })),
  )

/** One two-way call on a fresh transport. */
export const oneTurn = (options, call) =>
  using(options, function* (transport) {
    return yield* turn(transport, call)
  })

/** One unary or JSON call on a fresh transport. */
export const oneCall = (options, kind, call = {}) =>
  using(options, function* (transport) {
    const request = { path: "/call", token, method: "GET", message: Buffer.alloc(0), ...call }
    return yield* Effect.match(transport[kind](request), {
      onSuccess: (reply) => ({ reply }),
      onFailure: (error) => ({ error }),
    })
  })
