/** What the transport sends, and what it declines to send. */
import { text } from "node:stream/consumers"
import { VERSION } from "@caretwire/protocol/shared/version"
import { ConfigProvider, Effect, Redacted } from "effect"
import { expect, test } from "vitest"
import { NodeTransport, Transport } from "../src/index.ts"
import { SECRET, certificate, oneCall, oneTurn, sayOk, serveHttp2, turn } from "./support.ts"

const recording = async () => {
  const seen = []
  const server = await serveHttp2((stream, headers) => {
    seen.push(Object.fromEntries(Object.entries(headers)))
    sayOk(stream)
  })
  return { ...server, seen }
}

test("a two-way call goes to the Run URL with these headers and no others", async () => {
  const [base, run] = [await recording(), await recording()]
  const headers = { "X-Team": "a", Connection: "close", Host: "elsewhere", "Content-Type": "text/plain" }
  await oneTurn({ baseUrl: base.url, runUrl: `${run.url}/prefix/`, headers }, { headers: { "x-team": "b" } })
  expect(base.seen).toEqual([])
  expect(run.seen).toEqual([
    {
      ":authority": `127.0.0.1:${run.port}`,
      ":method": "POST",
      ":path": "/prefix/run",
      ":scheme": "http",
      authorization: `Bearer ${SECRET}`,
      "connect-protocol-version": "1",
      "content-type": "application/connect+proto",
      te: "trailers",
      "user-agent": `caretwire/${VERSION}`,
      "x-cursor-client-type": "cli",
      "x-cursor-client-version": expect.stringMatching(/^cli-\d{4}\.\d\d\.\d\d-[0-9a-f]{7}$/),
      "x-ghost-mode": "true",
      "x-request-id": expect.stringMatching(/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/),
      "x-team": "b",
    },
  ])
})

test("a JSON call encodes its query and its body", async () => {
  const { url } = await serveHttp2(async (stream, headers) => {
    const body = await text(stream.iterator({ destroyOnReturn: false }))
    stream.respond({ ":status": 201 })
    stream.end(JSON.stringify([headers[":method"], headers[":path"], body]))
  })
  const posted = await oneCall({ baseUrl: url }, "json", { method: "POST", json: { a: 1 } })
  expect(posted).toEqual({ reply: ["POST", "/call", '{"a":1}'] })
  const got = await oneCall({ baseUrl: url }, "json", { query: { q: "a&b=c d" } })
  expect(got).toEqual({ reply: ["GET", "/call?q=a%26b%3Dc%20d", ""] })
})

test.for([
  ["a URL with no scheme", { baseUrl: "localhost:8080" }, {}, "URL"],
  ["a URL with a password", { baseUrl: "https://me:hunter2@localhost" }, {}, "credentials"],
  ["a token in clear", { baseUrl: "http://127.0.0.1.example" }, {}, "in clear"],
  [
    "another secret in clear",
    { baseUrl: "http://api.example" },
    { token: undefined, secrets: [Redacted.make("hunter2")] },
    "in clear",
  ],
  ["a token with a line break", {}, { token: Redacted.make("hunter2\n") }, "authorization"],
  ["a pseudo-header", { headers: { ":path": "/" } }, {}, "name"],
  ["a deadline that is no duration", { deadlines: { write: "soon" } }, {}, "write deadline"],
  ["a negative limit", { maxFrameBytes: -1 }, {}, "maxFrameBytes"],
])("%s is refused before anything is opened", async ([, options, call, words]) => {
  const http = { open: () => Effect.die("opened") }
  const transport = Effect.runSync(Transport.make(http, { baseUrl: "https://localhost", ...options }))
  const { error } = await Effect.runPromise(turn(transport, call))
  expect(error).toMatchObject({ reason: { _tag: "InvalidRequest" }, isRetryable: false })
  expect(error.message).toContain(words)
  expect(JSON.stringify(error)).not.toContain("hunter2")
})

const endpointWith = (variables, overrides) =>
  Effect.map(Transport.Transport, ({ endpoint }) => endpoint).pipe(
    Effect.provide(NodeTransport.layerConfig(overrides)),
    Effect.provide(ConfigProvider.layer(ConfigProvider.fromUnknown(variables))),
    Effect.runPromise,
  )

test("layerConfig reads the environment, and an explicit base URL moves Run too", async () => {
  const variables = {
    CURSOR_BASE_URL: "https://a.test",
    CURSOR_RUN_URL: " https://b.test\r",
    CURSOR_CLIENT_VERSION: "v",
  }
  expect(await endpointWith(variables)).toEqual({
    baseUrl: "https://a.test",
    runUrl: "https://b.test",
    clientVersion: "v",
  })
  expect(await endpointWith(variables, { baseUrl: "https://c.test" })).toMatchObject({ runUrl: "https://c.test" })
  expect(await endpointWith({ ...variables, CURSOR_RUN_URL: "" })).toMatchObject({ runUrl: "https://a.test" })
  await expect(endpointWith({ CARETWIRE_HTTP_VERSION: "3" })).rejects.toThrow("CARETWIRE_HTTP_VERSION must be")
})

test("the team id is sent when it is set, and must be a number", async () => {
  const sent = []
  const { url } = await serveHttp2((stream, headers) => {
    sent.push(headers["x-cursor-team-id"])
    sayOk(stream)
  })
  for (const teamId of [undefined, 42]) await oneTurn({ baseUrl: url, teamId })
  expect((await oneTurn({ baseUrl: url, teamId: "my team" })).error.message).toMatch(/team id must be a whole number/)
  expect(sent).toEqual([undefined, "42"])
})

test("a certificate in the ca option is trusted by that transport alone", async () => {
  const { url } = await serveHttp2(sayOk, certificate)
  expect(await oneTurn({ baseUrl: url, ca: certificate.cert })).toEqual({ messages: ["ok"] })
  expect((await oneTurn({ baseUrl: url })).error.reason._tag).toBe("Tls")
})

test("a damaged certificate in the ca option is named as the cause", async () => {
  const { url } = await serveHttp2(sayOk, certificate)
  for (const ca of [certificate.cert.slice(0, 200), certificate.cert.replaceAll("\n", "\r")])
    expect((await oneTurn({ baseUrl: url, ca })).error.message).toMatch(/no certificate that can be read/)
})
