import { once } from "node:events"
import { createServer, request } from "node:http"
import { connect } from "node:net"
import * as zlib from "node:zlib"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import { Steps } from "@caretwire/agent/Steps"
import * as Gateway from "@caretwire/gateway/Gateway"
import * as Simulator from "@caretwire/simulator/Simulator"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Cause, Effect, Layer, Logger, ManagedRuntime, Queue, Redacted, Stream } from "effect"
import { HttpRouter, HttpServer, HttpServerResponse } from "effect/http"
import { TestClock } from "effect/testing"
import { expect, it, onTestFinished } from "vitest"
import { routes } from "../src/internal/routes.ts"
import { protocols, step, user } from "./protocols.ts"
import { always, call, eventsOf, KEY, MODEL, say, start } from "./support.ts"

const CHAT = { messages: [{ role: "user", content: "go" }] }
const soon = { interval: 5, timeout: 5000 }

/** Unlike `fetch`, this can set `Host`. */
const raw = async (url, method, headers, body?) => {
  const outgoing = request(url, { method, headers: { "x-api-key": KEY, ...headers } }).end(body)
  return (await once(outgoing, "response"))[0]
}

it.each(routes)("guards $method $path", async ({ method, path }) => {
  const gateway = await start({}, { maxBodyBytes: 100 })
  const statusOf = async (headers, body?) =>
    (await raw(new URL(path, gateway.url()), method, headers, body)).resume().statusCode
  expect(await statusOf({ "x-api-key": "wrong" })).toBe(401)
  expect(await statusOf({ host: "localhost.example" })).toBe(403)
  expect(await statusOf({ origin: "https://app.example" })).toBe(403)
  if (method === "POST") {
    expect(await statusOf({}, "x".repeat(101))).toBe(413)
    expect(await statusOf({ "transfer-encoding": "chunked" }, "x".repeat(101))).toBe(413)
    for (const body of ["", "{", "null", "[]", "{}"]) expect(await statusOf({}, body)).toBe(400)
  }
  expect(gateway.service.runs()).toEqual([])
})

it("answers any method, and goes on after a client that leaves in mid-body or sends too much", async () => {
  const log = []
  const options = { maxBodyBytes: 100, onRequest: ({ status }) => Effect.sync(() => log.push(status)) }
  const { url, send } = await start(always(say("ok")), options)
  const route = `${url()}/chat/completions`
  for (const method of ["TRACE", "HEAD", "PUT"]) expect((await raw(route, method, {})).resume().statusCode).toBe(405)
  const flood = await raw(route, "POST", { "transfer-encoding": "chunked" }, "x".repeat(4_000_000))
  expect(flood.resume().statusCode).toBe(413)

  const leaving = request(route, { method: "POST", headers: { "x-api-key": KEY, expect: "100-continue" } })
  await once(
    leaving.on("error", () => {}),
    "continue",
  )
  leaving.destroy()
  await expect.poll(() => log, soon).toHaveLength(5)
  expect((await send("/chat/completions", CHAT)).status).toBe(200)
})

it("reads a compressed body up to the limit, and names an encoding that it cannot read", async () => {
  const { url } = await start(always(say("ok")), { maxBodyBytes: 200 })
  const statusOf = async (encoding, body) =>
    (await raw(`${url()}/chat/completions`, "POST", { "content-encoding": encoding }, body)).resume().statusCode
  const json = JSON.stringify({ ...CHAT, model: MODEL })
  for (const [encoding, compress] of Object.entries({
    gzip: zlib.gzipSync,
    deflate: zlib.deflateSync,
    br: zlib.brotliCompressSync,
  })) {
    expect(await statusOf(encoding, compress(json))).toBe(200)
    expect(await statusOf(encoding, compress(json.padEnd(201)))).toBe(413)
  }
  expect(await statusOf("gzip", json)).toBe(400)
  expect(await statusOf("compress", json)).toBe(415)
})

it("reads zstd where Node has it, and otherwise names it", async () => {
  const { url } = await start(always(say("ok")), { maxBodyBytes: 200 })
  const statusOf = async (body) =>
    (await raw(`${url()}/responses`, "POST", { "content-encoding": "zstd" }, body)).resume().statusCode
  const json = JSON.stringify({ model: MODEL, input: "go" })
  const compress = zlib.zstdCompressSync ?? Buffer.from
  const bodies = [compress(json), json, compress(json).subarray(0, 20)]
  expect(await Promise.all(bodies.map(statusOf))).toEqual(zlib.zstdCompressSync ? [200, 400, 400] : [415, 415, 415])
  expect(await statusOf(compress(json.padEnd(201)))).toBe(413)
})

it("starts a request only when the one that fills the budget has ended", async () => {
  const replies = [{ steps: [say("So far"), { type: "stall" }] }, { steps: [say("ok")] }]
  const { open, send, service } = await start({ replies }, { maxBytesInProgress: 1 })
  const running = await open("/chat/completions", { ...CHAT, stream: true })
  const waiting = send("/chat/completions", CHAT)
  expect((await send("/models")).status).toBe(200)
  expect(service.runs()).toHaveLength(1)
  await running.body.cancel()
  expect((await waiting).status).toBe(200)
})

it.each([true, false])(
  "holds back answers that outgrow the budget, and loses none, with stream: %s",
  async (stream) => {
    const text = "x".repeat(100_000)
    const gateway = await start(always(say(text), { type: "delay", ms: 5 }, say(text)), { maxBytesInProgress: 200_000 })
    const answers = await Promise.all(protocols.map((protocol) => step(gateway, protocol, [user("go")], { stream })))
    expect(answers.map((answer) => answer.text.length)).toEqual([200_000, 200_000, 200_000])
  },
)

it("ends every request of a client that leaves, also one that is queued behind another", async () => {
  const log = []
  const { url, service } = await start(always(say("So far"), { type: "stall" }), {
    onRequest: ({ error }) => Effect.sync(() => log.push(error)),
  })
  const body = JSON.stringify({ ...CHAT, model: MODEL, stream: true })
  const head = `POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\nx-api-key: ${KEY}\r\ncontent-length: ${body.length}`
  const socket = connect(Number(new URL(url()).port), "127.0.0.1").resume()
  socket.write(`${head}\r\n\r\n${body}`.repeat(2))
  await expect.poll(service.runs, soon).toHaveLength(2)
  socket.destroy()
  await expect.poll(() => log, soon).toEqual(["client_closed", "client_closed"])
})

/** Java's HTTP client and `curl --http2` offer it with every request. */
const H2C = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "" }

it.each([{}, { "transfer-encoding": "chunked" }])("ignores an offer of HTTP/2, with the headers %j", async (more) => {
  const long = say("x".repeat(100_000))
  const { url, service } = await start(always(long, { type: "delay", ms: 5 }, long, say("The end"), { type: "stall" }))
  const body = JSON.stringify({ ...CHAT, model: MODEL, stream: true })
  const response = await raw(`${url()}/chat/completions`, "POST", { ...H2C, ...more }, body)
  let received = ""
  response.on("data", (chunk) => (received += chunk))
  await expect.poll(() => received.includes("The end"), soon).toBe(true)
  response.destroy()
  await expect.poll(service.runs, soon).toMatchObject([{ isCancelled: true }])
})

it("serves an alias under the client's name for it, and lists the context size once it is known", async () => {
  const modelAliases = { "claude-*": "kimi-k2.5", "claude-haiku-*": MODEL, "claude-haiku-1": "kimi-k2.5" }
  const scenario = always(say("ok"), { type: "end-turn" }, { type: "checkpoint", usedTokens: 5, maxTokens: 123_000 })
  const { send, service } = await start({ ...scenario, models: [MODEL, "kimi-k2.5"] }, { modelAliases })
  expect((await send("/models/claude-haiku-1")).body.context_length).not.toBe(123_000)
  for (const model of ["claude-opus-9", "claude-haiku-2", "claude-haiku-1"]) {
    expect((await send("/chat/completions", { ...CHAT, model })).body.model).toBe(model)
  }
  expect(service.runs().map((run) => run.model)).toEqual(["kimi-k2.5", MODEL, "kimi-k2.5"])
  expect((await send("/models")).body.data).toMatchObject(
    [MODEL, "kimi-k2.5", "claude-haiku-1"].map((id) => ({ id, context_length: 123_000 })),
  )
})

it.each([
  { modelAliases: { "a*b": "c" } },
  { modelAliases: { a: "" } },
  { maxStoredBytes: Number.NaN },
  { port: 70_000 },
])("does not start with %j", (options) =>
  expect(start({}, options)).rejects.toMatchObject({ reason: { _tag: "InvalidInput" } }),
)

it("reports each request once, with how it ended", async () => {
  const log = []
  const replies = [[call("a")], [say("Hel"), { type: "truncate" }], [say("Hel"), { type: "stall" }]].map((steps) => ({
    steps,
  }))
  const { send, open } = await start({ replies }, { onRequest: (entry) => Effect.sync(() => log.push(entry)) })
  await send("/chat/completions", { ...CHAT, tools: [{ type: "function", function: { name: "lookup" } }], top_p: 1 })
  await send("/chat/completions", { ...CHAT, stream: true })
  await send("/other?key=secret")
  await (await open("/chat/completions", { ...CHAT, stream: true })).body.cancel()
  await expect
    .poll(() => log, soon)
    .toMatchObject([
      {
        method: "POST",
        status: 200,
        model: MODEL,
        promptTokens: expect.any(Number),
        warnings: [expect.stringContaining("top_p")],
      },
      { status: 200, error: "incomplete" },
      { path: "/v1/other", status: 404, error: "unknown_url" },
      { status: 200, error: "client_closed" },
    ])
  expect(log[0].error).toBeUndefined()
})

it("lets a running step finish when it shuts down, and takes no new one", async () => {
  const { open, close } = await start(always(say("So far"), { type: "delay", ms: 100 }, say(", so good")), {
    drainTimeout: "1 hour",
  })
  const running = await open("/chat/completions", { ...CHAT, stream: true })
  const closed = close()
  await expect(open("/models")).rejects.toThrow("fetch failed")
  expect(await running.text()).toMatch(/so good[^]*\[DONE\]/)
  await closed
})

it("ends a step that outlasts the drain with an error that clients may retry", async () => {
  const { send, close, service } = await start(always({ type: "stall" }), { drainTimeout: 10 })
  const running = send("/chat/completions", CHAT)
  await expect.poll(() => service.runs()[0]?.played, soon).toContain("stall")
  await close()
  expect(await running).toMatchObject({ status: 503, headers: { "x-should-retry": "true" } })
})

/** The routes in a user's own server, on a test clock, with steps whose events the test gives. */
const mounted = async () => {
  const events = Effect.runSync(Queue.unbounded())
  const [asked, logged] = [[], []]
  const stream = (given) => (asked.push(given), Stream.fromQueue(events))
  const Routes = Layer.merge(
    HttpRouter.add("GET", "/health", HttpServerResponse.text("ok")),
    Gateway.layer({ apiKey: Redacted.make(KEY), allowedHosts: ["LLM.example"] }),
  )
  const server = createServer()
  const runtime = ManagedRuntime.make(
    HttpRouter.serve(Routes, { disableLogger: true, disableListenLog: true }).pipe(
      Layer.provide(Layer.succeed(Steps, { stream })),
      Layer.provide(Layer.provide(NodeAgent.layerMemory(), Simulator.layer())),
      Layer.provideMerge(NodeHttpServer.layer(() => server, { host: "127.0.0.1", port: 0 })),
      Layer.provideMerge([TestClock.layer(), Logger.layer([Logger.make(({ message }) => logged.push(message))])]),
    ),
  )
  onTestFinished(() => (server.closeAllConnections(), runtime.dispose()))
  const { address } = await runtime.runPromise(HttpServer.HttpServer)
  const pass = (time) => runtime.runPromise(TestClock.adjust(time))
  return { origin: `http://127.0.0.1:${address.port}`, events, asked, logged, pass }
}

it("guards its own routes in a user's server, and leaves the others alone", async () => {
  const { origin } = await mounted()
  const statusOf = async (path, headers) => (await raw(origin + path, "GET", headers)).resume().statusCode
  expect(await statusOf("/health", { "x-api-key": "" })).toBe(200)
  expect(await statusOf("/v1/models", { "x-api-key": "" })).toBe(401)
  expect(await statusOf("/v1/models", { host: "llm.example:443" })).toBe(200)
  expect(await statusOf("/v1/models", { host: "other.example" })).toBe(403)
})

it.each([
  [protocols[0], ": keep-alive\n\n"],
  [protocols[1], "event: response.in_progress\n"],
  [protocols[2], "event: ping\n"],
])("$0.name keeps a quiet stream alive, before and after the first token", async (protocol, keepAlive) => {
  const { origin, events, asked, logged, pass } = await mounted()
  const body = JSON.stringify({ model: MODEL, ...protocol.body([user("go")]), stream: true })
  const pending = raw(`${origin}/v1${protocol.path}`, "POST", {}, body)
  await expect.poll(() => asked, soon).toHaveLength(1)
  await pass("9 seconds")
  const response = await pending
  let received = ""
  response.on("data", (chunk) => (received += chunk))
  await expect.poll(() => received, soon).toContain(keepAlive)

  Queue.offerUnsafe(events, { type: "text", text: "Plum" })
  await expect.poll(() => received, soon).toContain("Plum")
  for (const _ of [1, 2]) {
    received = ""
    await pass("9 seconds")
    await expect.poll(() => received, soon).toContain(keepAlive)
  }

  Effect.runSync(Queue.failCause(events, Cause.die("a secret")))
  await once(response, "end")
  expect(JSON.stringify(eventsOf(received).at(-1))).toMatch(/^(?!.*secret).*failed unexpectedly/)
  expect(logged.flat()).toContain("a secret")
})
