import dns from "node:dns"
import * as Https from "node:https"
import { Effect } from "effect"
import { afterEach, expect, test, vi } from "vitest"
import { Diagnosis } from "../src/index.ts"
import { certificate, closedUrl, listen, oneTurn, sayOk, serveHttp2, serveProxy } from "./support.ts"

const ca = certificate.cert
const diagnose = (options) => Effect.runPromise(Diagnosis.run({ proxy: false, ...options }))
const outcomes = ({ steps }) => steps.map(({ name, outcome }) => `${name} ${outcome}`).join(", ")

afterEach(() => vi.restoreAllMocks())

test("a healthy path through a proxy passes every step, and no request is sent", async () => {
  const onStream = vi.fn()
  const { url, port } = await serveHttp2(onStream, certificate)
  const proxy = `localhost:${(await serveProxy(port)).port}`
  const reports = await diagnose({ baseUrl: url, runUrl: `${url}/run`, ca, proxy })
  expect(reports.map(outcomes)).toEqual(["dns passed, proxy passed, tcp passed, tls passed, alpn passed"])
  expect(onStream).not.toHaveBeenCalled()
})

test("each host's report stops at its first failure, with a remedy", async () => {
  const { url, port } = await serveHttp2(sayOk, certificate)
  const [untrusted, refused] = await diagnose({ baseUrl: url, runUrl: await closedUrl() })
  expect(outcomes(untrusted)).toBe("dns skipped, proxy skipped, tcp passed, tls failed")
  expect(untrusted.steps.at(-1).remedy).toContain("NODE_EXTRA_CA_CERTS")
  expect(outcomes(refused)).toBe("dns skipped, proxy skipped, tcp failed")

  const [turnedAway] = await diagnose({ baseUrl: url, proxy: (await serveProxy(port, { credentials: "a:b" })).url })
  expect(turnedAway.steps.at(-1)).toMatchObject({
    name: "proxy",
    outcome: "failed",
    detail: expect.stringMatching("407"),
  })
})

test("a name that does not resolve fails the first step, and is looked up afresh by each call", async () => {
  const unknown = Object.assign(new Error("not found"), { code: "ENOTFOUND", syscall: "getaddrinfo" })
  const lookup = vi.spyOn(dns, "lookup").mockImplementation((_host, _options, done) => setImmediate(done, unknown))
  const options = { baseUrl: "https://service.invalid" }
  expect((await diagnose(options)).map(outcomes)).toEqual(["dns failed"])
  expect((await oneTurn(options)).error.reason).toEqual({ _tag: "Dns", host: "service.invalid" })
  expect(lookup).toHaveBeenCalledTimes(2)
})

test.for([
  ["auto", "warning"],
  ["http2", "failed"],
  ["http1", "skipped"],
])("with the version set to %s, missing HTTP/2 is: %s", async ([httpVersion, outcome]) => {
  const { url } = await listen(Https.createServer(certificate), "https")
  const [{ steps }] = await diagnose({ baseUrl: url, ca, httpVersion })
  expect(steps.at(-1)).toMatchObject({ name: "alpn", outcome })
})
