import { once } from "node:events"
import { mkdtempSync, rmSync } from "node:fs"
import { createServer } from "node:http"
import { connect } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { json } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import { beforeEach, expect, it, onTestFinished, vi } from "vitest"
import * as Mcp from "../src/Mcp.ts"
import { answer } from "./fixtures/mcp.mjs"

const JSON_TYPE = { "content-type": "application/json" }
const STREAM_TYPE = { "content-type": "text/event-stream" }
const ok = { content: [{ type: "text", text: "ok" }], isError: undefined }

beforeEach(() => {
  const home = mkdtempSync(join(tmpdir(), "caretwire-mcp-"))
  for (const name of ["HOME", "XDG_DATA_HOME"]) vi.stubEnv(name, home)
  return () => (vi.unstubAllEnvs(), rmSync(home, { recursive: true }))
})

const listen = async (server) => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => (server.close(), server.closeAllConnections()))
  return `http://127.0.0.1:${server.address().port}`
}

/** `intercept` answers a request itself by returning something. */
const serve = async (intercept = () => {}, habits = {}) => ({
  url: await listen(
    createServer(async (request, response) => {
      const message = request.method === "POST" ? await json(request) : undefined
      if (await intercept(message, request, response)) return
      if (message === undefined) return response.writeHead(405).end()
      const reply = answer(message, habits)
      response.writeHead(reply ? (reply.startsWith('{"error') ? 400 : 200) : 202, JSON_TYPE).end(reply)
    }),
  ),
})

const using = (server, body, options) =>
  Mcp.connect({ web: server }, { proxy: false, ...options }).pipe(
    Effect.flatMap(([tool]) =>
      Effect.promise(() => body((args = {}) => Effect.runPromise(tool.run(args, { id: "1" })))),
    ),
    Effect.scoped,
    Effect.runPromise,
  )
const callOnce = (server, args, options) => using(server, (call) => call(args), options)

const blob = (mimeType, data) => ({
  type: "resource",
  resource: { uri: "a://b", mimeType, blob: Buffer.from(data).toString("base64") },
})

it("passes images as images and text as text, and describes anything else", async () => {
  const content = [
    blob("image/PNG", "pixels"),
    blob("text/plain; charset=utf-8", "plüm"),
    blob("application/json", "{}"),
    blob("application/pdf", "%PDF"),
    blob(undefined, [0, 255]),
    { type: "resource", resource: { uri: "a://b", text: "plain" } },
    { type: "image", mimeType: "image/tiff", data: "AAAA" },
    { type: "resource_link", uri: "a://c", name: "C" },
  ]
  const output = await callOnce(await serve(), { result: { content, structuredContent: { n: 1 }, isError: true } })
  expect(output.isError).toBe(true)
  expect(output.content.map((part) => part.text ?? `${part.mediaType} ${part.data}`)).toEqual([
    "image/png pixels",
    "plüm",
    "{}",
    "[4 bytes of application/pdf at a://b, which the model cannot be sent]",
    "[2 bytes of binary data at a://b, which the model cannot be sent]",
    "plain",
    "[3 bytes of image/tiff, which the model cannot be sent]",
    "[Link to C: a://c]",
    '{"n":1}',
  ])
})

it("speaks to a server that knows only MCP 2026-07-28", async () => {
  expect(await callOnce(await serve(undefined, { isModern: true }))).toEqual(ok)
})

it("puts the server's name in front of a name that two share", async () => {
  const server = await serve()
  const tools = await Effect.runPromise(Effect.scoped(Mcp.connect({ "a.b": server, a_b: server }, { proxy: false })))
  expect(tools.map(({ name }) => name)).toEqual(["a_b_echo", "a_b_a_b_echo"])
  await expect(Effect.runPromise(tools[0].run({}, { id: "1" }))).rejects.toMatch(/stopped/)
})

it.each([404, 400])(
  "starts one new session after HTTP %d, runs each call once, and ends the session",
  async (status) => {
    let [session, calls, ended] = [0, 0, undefined]
    const server = await serve((message, { method, headers }, response) => {
      if (method === "DELETE") ended = headers["mcp-session-id"]
      if (message?.method === "initialize") response.setHeader("mcp-session-id", `s${++session}`)
      if (message?.method !== "tools/call") return
      if (headers["mcp-session-id"] === "s1") return response.writeHead(status).end()
      calls++
    })
    expect(await using(server, (call) => Promise.all([call(), call(), call()]))).toEqual([ok, ok, ok])
    expect({ session, calls, ended }).toEqual({ session: 2, calls: 3, ended: "s2" })
  },
)

it("falls back to SSE, fails a call whose stream dies, and connects again", async () => {
  let stream
  const server = await serve((message, { url }, response) => {
    if (message === undefined)
      return (stream = response.writeHead(200, STREAM_TYPE)).write("event: endpoint\ndata: /post\n\n")
    if (url !== "/post") return response.writeHead(405).end()
    if (message.params?.arguments?.exit) stream.end()
    else if (message.id !== undefined) stream.write(`data: ${answer(message)}\n\n`)
    return response.writeHead(202).end()
  })
  await using(server, async (call) => {
    await expect(call({ exit: true })).rejects.toMatch(/closed/)
    expect(await call()).toEqual(ok)
  })
})

it("fails only the call whose reply breaks off or is too large", async () => {
  const server = await serve((message, _, response) => {
    const { habit } = message?.params?.arguments ?? {}
    if (habit === "end") return response.writeHead(200, STREAM_TYPE).end(": working\n\n")
    if (habit === "stream") return response.writeHead(200, STREAM_TYPE).end(`data: ${"x".repeat(2000)}\n\n`)
    if (habit === "json") return response.writeHead(200, JSON_TYPE).end(JSON.stringify("x".repeat(2000)))
  })
  const body = async (call) => {
    await expect(call({ habit: "end" })).rejects.toMatch(/ended without an answer/)
    for (const habit of ["stream", "json"]) await expect(call({ habit })).rejects.toMatch(/the limit is 1000 bytes/)
    expect(await call()).toEqual(ok)
  }
  await using(server, body, { maxMessageBytes: 1000 })
})

it("waits an hour for an answer, without Node's fetch and its five minutes", async () => {
  const fetch = vi.spyOn(globalThis, "fetch")
  onTestFinished(() => (vi.useRealTimers(), fetch.mockRestore()))
  const server = await serve((message) => void (message?.method === "tools/call" && vi.advanceTimersByTime(3_600_000)))
  const output = await using(server, (call) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] })
    return call().finally(() => vi.useRealTimers())
  })
  expect([output, fetch.mock.calls]).toEqual([ok, []])
})

it("goes through the proxy that the environment names, unless NO_PROXY exempts the server", async () => {
  const server = await serve()
  const { host, port } = new URL(server.url)
  const tunnels = new Set()
  const proxy = createServer().on("connect", ({ url }, client) => {
    tunnels.add(url)
    client.write("HTTP/1.1 200 OK\r\n\r\n")
    client
      .on("error", () => {})
      .pipe(connect(port, "127.0.0.1").on("error", () => {}))
      .pipe(client)
  })
  onTestFinished(() => vi.unstubAllEnvs())
  vi.stubEnv("http_proxy", await listen(proxy))
  for (const [exempt, seen] of [
    ["127.0.0.1", []],
    ["example.test", [host]],
  ]) {
    vi.stubEnv("no_proxy", exempt)
    expect([await callOnce(server, {}, { proxy: undefined }), [...tunnels]]).toEqual([ok, seen])
  }
})

it("names the server and the status when it is refused, and leaves the key out", async () => {
  const server = await serve((_, { headers }, response) => response.writeHead(401).end(`Bad ${headers.authorization}`))
  await expect(callOnce({ ...server, headers: { Authorization: "Bearer key-0123456789" } })).rejects.toMatchObject({
    reason: { _tag: "InvalidInput" },
    message: expect.stringMatching(/^The MCP server "web" did not start: HTTP 401\..*Bad <redacted>$/),
  })
})

const json200 = (response, { id }, result) =>
  response.writeHead(200, JSON_TYPE).end(JSON.stringify({ jsonrpc: "2.0", id, result }))
const started = (servers, body) =>
  Effect.runPromise(
    Effect.scoped(Effect.flatMap(Mcp.start(servers, { proxy: false }), (mcp) => Effect.promise(() => body(mcp)))),
  )
const names = ({ tools }) => tools.map(({ name }) => name)

it("mends odd tools, leaves out what cannot be used, and says each problem once", async () => {
  const tools = [
    { name: "union", inputSchema: { anyOf: [{ type: "object" }] } },
    { name: "bare", description: null, annotations: { destructiveHint: "yes", title: 1 }, outputSchema: 7 },
    { name: "text", inputSchema: { type: "string" } },
    { name: "deep", inputSchema: JSON.parse(`${'{"not":'.repeat(200)}{}${"}".repeat(200)}`) },
    { name: "button", _meta: { ui: { visibility: ["app"] } } },
    { name: "off" },
    null,
  ]
  const odd = await serve(
    (message, _, response) =>
      message?.method === "tools/list" && json200(response, message, { tools, nextCursor: null }),
  )
  const down = await serve((_, __, response) => response.writeHead(500).end())
  await started({ odd: { ...odd, disabledTools: ["off"] }, down }, async (mcp) => {
    const offer = await Effect.runPromise(mcp.offer(["union"]))
    expect(offer.tools).toMatchObject([
      { name: "odd_union", parameters: { type: "object", anyOf: [{ type: "object" }] }, needsApproval: false },
      { name: "bare", parameters: { type: "object" }, needsApproval: true },
    ])
    expect(offer.notices.join("\n")).toMatch(
      /"text" is left out.*\n.*"deep" is left out.*\n.*no name.*\n.*"down" did not start: HTTP 500/,
    )
    expect((await Effect.runPromise(mcp.offer())).notices).toEqual([])
    expect(await Effect.runPromise(mcp.status)).toMatchObject([{ state: "ready" }, { state: "failed", tools: [] }])
  })
})

it("lists the tools again after the server says that they have changed, and not otherwise", async () => {
  let lists = 0
  const server = await serve((message, _, response) => {
    if (message?.method === "tools/list") return json200(response, message, { tools: [{ name: `v${++lists}` }] })
    const changed = JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" })
    if (message?.method === "tools/call")
      return response.writeHead(200, STREAM_TYPE).end(`data: ${changed}\n\ndata: ${answer(message)}\n\n`)
  })
  await started({ server }, async (mcp) => {
    const first = await Effect.runPromise(mcp.offer())
    await Effect.runPromise(first.tools[0].run({}, { id: "1" }))
    const later = [await Effect.runPromise(mcp.offer()), await Effect.runPromise(mcp.offer())]
    expect([first, ...later].map(names)).toEqual([["v1"], ["v2"], ["v2"]])
  })
})

it.each([
  [["Found 2."], { jars: [1, 2] }, true],
  [['{\n "b": 2,\n "a": 1\n}'], { a: 1, b: 2 }, false],
  [['Found: {"a":1}'], { a: 1 }, false],
  [["plum"], { result: "plum" }, false],
  [["plum", '{"n": 1}'], { result: ["plum", { n: 1 }] }, false],
  [["plum"], { result: ["plum", "fig"] }, true],
])("adds structured content to %j only if the text does not hold %j", async (texts, structuredContent, isAdded) => {
  const content = texts.map((text) => ({ type: "text", text }))
  const output = await callOnce(await serve(), { result: { content, structuredContent } })
  expect(output.content.map(({ text }) => text)).toEqual(
    isAdded ? [...texts, JSON.stringify(structuredContent)] : texts,
  )
})

it("lists and reads resources, and tells a missing one from a failure", async () => {
  const capabilities = { resources: {} }
  const server = await serve((message, _, response) => {
    const uri = message?.params?.uri
    const result = {
      initialize: {
        protocolVersion: "2025-06-18",
        capabilities,
        serverInfo: { name: "a", version: "1" },
        instructions: " Weigh. ",
      },
      "resources/list": {
        resources: [{ uri: "a://one", description: null, mimeType: "text/plain" }, { name: "no address" }],
      },
      "resources/read": uri === "a://two" && { contents: ["x", "y"].map((text) => ({ uri: `${uri}/${text}`, text })) },
    }[message?.method]
    if (result) return json200(response, message, result)
    const error = { code: uri === "a://none" ? -32002 : -32603, message: "Broken." }
    return uri && response.writeHead(200, JSON_TYPE).end(JSON.stringify({ jsonrpc: "2.0", id: message.id, error }))
  })
  await started({ server }, async (mcp) => {
    const read = (uri) => Effect.runPromise(mcp.readResource("server", uri))
    expect(await Effect.runPromise(mcp.offer())).toMatchObject({
      resourceServers: ["server"],
      instructions: [{ text: "Weigh." }],
    })
    expect(await Effect.runPromise(mcp.listResources("server"))).toEqual([
      { server: "server", uri: "a://one", name: "a://one", mediaType: "text/plain" },
    ])
    expect([(await read("a://two")).data, await read("a://none")]).toEqual([
      "[a://two/x]\nx\n\n[a://two/y]\ny",
      undefined,
    ])
    await expect(read("a://broken")).rejects.toMatch(/Broken/)
  })
})

it("takes an image's type from its bytes", async () => {
  const png = Buffer.from("\x89PNG\r\n", "latin1")
  const content = [blob("image/jpeg", png), blob("application/octet-stream", png), blob("image/png", "II*\0")]
  const output = await callOnce(await serve(), { result: { content } })
  expect(output.content.map((part) => part.mediaType ?? part.text)).toEqual([
    "image/png",
    "image/png",
    expect.stringContaining("4 bytes of image/tiff"),
  ])
})
