import { once } from "node:events"
import { type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http"
import { text } from "node:stream/consumers"
import type { Step } from "@caretwire/simulator/Scenario"
import { Redacted } from "effect"
import { expect, it, onTestFinished } from "vitest"
import { serve } from "./serve.ts"
import { LOOKUP, say, simulate } from "../../../adapters/test/support.ts"

const CHAT = { model: "composer-2", messages: [{ role: "user", content: "go" }] }

const start = async (...steps: ReadonlyArray<Step>) => {
  const service = await simulate({ replies: [{ times: "always", steps }], models: ["composer-2", "kimi-k2.5"] })
  const server = await serve({ ...service.options, defaults: { retries: 0 } }, { maxBodyBytes: 4096 })
  onTestFinished(server.close)
  const open = async (path: string, body?: unknown, headers: OutgoingHttpHeaders = {}): Promise<IncomingMessage> => {
    const method = body === undefined ? "GET" : "POST"
    const outgoing = request(server.url + path, {
      method,
      headers: { authorization: `Bearer ${server.apiKey}`, ...headers },
    })
    outgoing.end(typeof body === "string" ? body : JSON.stringify(body))
    return (await once(outgoing, "response"))[0]
  }
  const send = async (...args: Parameters<typeof open>) => {
    const response = await open(...args)
    const body = await text(response)
    const isJson = response.headers["content-type"] === "application/json"
    return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(body) : body }
  }
  return { service, server, open, send }
}

it("listens on loopback and lists the live models", async () => {
  const { server, send } = await start()
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/)
  expect((await send("/models")).body).toMatchObject({
    object: "list",
    data: [{ id: "composer-2" }, { id: "kimi-k2.5" }],
  })
  expect((await send("/models/kimi-k2.5")).body).toMatchObject({ id: "kimi-k2.5", object: "model" })
  expect((await send("/models/other")).status).toBe(404)
})

it.each([
  ["no key", 401, CHAT, { authorization: "" }],
  ["a wrong key", 401, CHAT, { authorization: "Bearer wrong" }],
  ["a foreign Host", 403, CHAT, { host: "localhost.example" }],
  ["a foreign Origin", 403, CHAT, { origin: "https://app.example" }],
  ["an opaque Origin", 403, CHAT, { origin: "null" }],
  ["a declared body that is too large", 413, "x".repeat(2 << 20), {}],
  ["a chunked body that is too large", 413, "x".repeat(2 << 20), { "transfer-encoding": "chunked" }],
  ["a body that is not JSON", 400, "{", {}],
  ["no messages", 400, { model: "composer-2", messages: [] }, {}],
  ["another method", 405, undefined, {}],
])("refuses %s with %i, and starts no turn", async (_, status, body, headers) => {
  const { service, server, send } = await start()
  const reply = await send("/chat/completions", body, headers)
  expect(reply).toMatchObject({
    status,
    headers: { "x-should-retry": "false" },
    body: { error: { message: expect.any(String) } },
  })
  expect(JSON.stringify(reply)).not.toContain(server.apiKey)
  expect(service.runs()).toEqual([])
})

it("gives a streamed request that fails before any output its own status", async () => {
  const { send } = await start({ type: "error", code: "not_found", kind: "BAD_MODEL_NAME" })
  expect(await send("/chat/completions", { ...CHAT, stream: true })).toMatchObject({
    status: 404,
    headers: { "x-should-retry": "false", "x-request-id": expect.any(String) },
    body: { error: { code: "model_not_found" } },
  })
})

it("ends a good stream with [DONE] and a broken one with an error event", async () => {
  const lastEvent = async (...steps: ReadonlyArray<Step>): Promise<string> =>
    (await (await start(...steps)).send("/chat/completions", { ...CHAT, stream: true })).body
      .trim()
      .split("\n\n")
      .at(-1)
  expect(await lastEvent(say("Hello"))).toBe("data: [DONE]")
  expect(await lastEvent(say("Hel"), { type: "truncate" })).toMatch(/^data: \{"error":/)
})

it("cancels the turn of a client that disconnects", async () => {
  const { service, open } = await start(say("So far"), { type: "stall" })
  ;(await open("/chat/completions", { ...CHAT, stream: true })).destroy()
  await service.allClosed()
  expect(service.runs()).toMatchObject([{ isCancelled: true }])
})

it("ends an open stream with an error event when it shuts down", async () => {
  const { server, open } = await start(say("So far"), { type: "stall" })
  const body = text(await open("/chat/completions", { ...CHAT, stream: true }))
  await server.close()
  expect(await body).toContain("shutting_down")
})

it("takes nulls and unknown fields, names what it ignores, and narrows the tools to a choice", async () => {
  const { service, send } = await start(say("Hello"))
  const tools = [LOOKUP, { name: "other", description: null }].map((tool) => ({ type: "function", function: tool }))
  const tool_choice = { type: "function", function: { name: "lookup" } }
  const reply = await send("/chat/completions", {
    ...CHAT,
    tools,
    tool_choice,
    temperature: 0,
    stop: null,
    store: false,
  })
  expect(reply.headers["x-caretwire-ignored"]).toBe("temperature")
  expect(service.runs()).toMatchObject([{ tools: [{ name: "lookup" }] }])
})

it("leaves only the JSON when a response format asks for it", async () => {
  const { send } = await start(say('Sure: {"a":1}'))
  const { body } = await send("/chat/completions", { ...CHAT, response_format: { type: "json_object" } })
  expect(body.choices[0].message.content).toBe('{"a":1}')
})

it("does not start on a port that is taken, or with an empty key", async () => {
  const { service, server } = await start()
  await expect(serve(service.options, { port: Number(new URL(server.url).port) })).rejects.toThrow("EADDRINUSE")
  await expect(serve(service.options, { apiKey: Redacted.make("") })).rejects.toThrow("API key")
})

it("offers only the allowed tools, and refuses a choice that is not among them", async () => {
  const { service, send } = await start(say("ok"))
  const [lookup, other] = [LOOKUP, { name: "other" }].map((tool) => ({ type: "function", function: tool }))
  const allowed = { type: "allowed_tools", allowed_tools: { mode: "auto", tools: [other] } }
  const { status, headers } = await send("/chat/completions", { ...CHAT, tools: [lookup, other], tool_choice: allowed })
  expect([status, headers["x-caretwire-ignored"], service.runs()[0]?.tools]).toMatchObject([
    200,
    undefined,
    [{ name: "other" }],
  ])
  expect((await send("/chat/completions", { ...CHAT, tools: [lookup], tool_choice: other })).status).toBe(400)
})
