/** Proxies, and the variables that name them. */
import * as Http from "node:http"
import * as Https from "node:https"
import { inspect } from "node:util"
import { afterEach, expect, test, vi } from "vitest"
import { proxyFor } from "../src/internal/node/proxy.ts"
import { certificate, closedUrl, listen, oneCall, oneTurn, sayOk, serveHttp2, serveProxy } from "./support.ts"

const ca = certificate.cert
const ok = { messages: ["ok"] }

afterEach(() => vi.unstubAllEnvs())

test("the environment's proxy is used by default, with its credentials, for loopback too", async () => {
  const { url, port } = await serveHttp2(sayOk, certificate)
  const proxy = await serveProxy(port, { credentials: "me:p@ss" })
  vi.stubEnv("https_proxy", `me:p%40ss@127.0.0.1:${proxy.port}`)
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "")
  expect(await oneTurn({ baseUrl: url, ca, proxy: undefined })).toEqual(ok)
  expect(proxy.tunnels).toEqual([`127.0.0.1:${port}`])
})

test("a proxy may itself be reached over TLS", async () => {
  const { url, port } = await serveHttp2(sayOk, certificate)
  const proxy = await serveProxy(port, { server: Https.createServer(certificate), scheme: "https" })
  expect(await oneTurn({ baseUrl: url, ca, proxy: proxy.url })).toEqual(ok)
  expect(proxy.tunnels).toHaveLength(1)
})

test("cleartext of either version is tunnelled", async () => {
  const http2 = await serveHttp2(sayOk)
  expect(await oneTurn({ baseUrl: http2.url, proxy: (await serveProxy(http2.port)).url })).toEqual(ok)
  const http1 = await listen(Http.createServer((_, response) => response.end("1")))
  expect(await oneCall({ baseUrl: http1.url, proxy: (await serveProxy(http1.port)).url }, "json")).toEqual({ reply: 1 })
})

test.for([
  ["refuses the password", async (port) => (await serveProxy(port, { credentials: "me:right" })).url, "Proxy", false],
  ["is down", closedUrl, "Proxy", true],
  ["is SOCKS", async () => "socks5://127.0.0.1:1080", "InvalidRequest", false],
  ["is no URL", async () => "http://127.0.0.1:port", "InvalidRequest", false],
])("a proxy that %s is named, and never bypassed", async ([, start, _tag, isRetryable]) => {
  const { url, port, sockets } = await serveHttp2(sayOk, certificate)
  const { error } = await oneTurn({ baseUrl: url, ca, proxy: (await start(port)).replace("//", "//me:hunter2@") })
  expect(error).toMatchObject({ reason: { _tag }, isRetryable, message: expect.stringMatching(/proxy/) })
  expect(inspect(error, { depth: null })).not.toContain("hunter2")
  expect(sockets).toEqual([])
})

test("a token for loopback never passes a remote proxy in clear", async () => {
  const { error } = await oneTurn({ baseUrl: await closedUrl(), proxy: "http://proxy.invalid:3128" })
  expect(error).toMatchObject({ reason: { _tag: "InvalidRequest" }, message: expect.stringMatching("in clear") })
})

test.for([
  ["https://a.test", { HTTPS_PROXY: "http://one", ALL_PROXY: "http://two" }, "one"],
  ["https://a.test", { https_proxy: "one:80", HTTPS_PROXY: "http://two" }, "one"],
  ["https://a.test", { HTTPS_PROXY: " ", all_proxy: "http://two" }, "two"],
  ["https://a.test", { HTTP_PROXY: "http://one" }, undefined],
  ["http://a.test", { HTTP_PROXY: "http://one" }, "one"],
])("%s with %j goes through %s", ([url, environment, host]) => {
  expect(proxyFor(new URL(url), undefined, environment)?.host).toBe(host)
})

test.for([
  ["https://api.a.test", "*", true],
  ["https://api.a.test", "b.test, A.test", true],
  ["https://api.a.test", ".a.test", true],
  ["https://api.a.test", "*.a.test:443", true],
  ["https://api.a.test", "a.test:8443", false],
  ["https://extra.test", "a.test,", false],
  ["https://127.0.0.1", "localhost", false],
  ["https://127.0.0.1", "0.0.1", false],
  ["https://127.0.0.1", "127.0.0.0/8", true],
  ["https://127.0.0.1", "10.0.0.0/8,127.0.0.0/99", false],
  ["https://[::1]", "::1", true],
  ["https://[::1]:9", "[::1]:9", true],
])("%s is exempt by NO_PROXY=%s: %s", ([url, NO_PROXY, isExempt]) => {
  expect(proxyFor(new URL(url), undefined, { ALL_PROXY: "http://one", NO_PROXY }) === undefined).toBe(isExempt)
})

test.for([
  ["api.example.test.", "example.test"],
  ["api.example.test", "example.test."],
  ["example.test.", ".example.test.:443"],
])("a final dot is ignored: %s is covered by %s", ([host, entry]) => {
  const environment = { HTTPS_PROXY: "http://127.0.0.1:1", NO_PROXY: entry }
  expect(proxyFor(new URL(`https://${host}`), undefined, environment)).toBeUndefined()
  expect(proxyFor(new URL("https://other.test."), undefined, environment)).toBeDefined()
})
