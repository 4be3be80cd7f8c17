/** What only a process of its own shows: when it exits, and what it trusts. These run the built package. */
import { execFile } from "node:child_process"
import * as Http from "node:http"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import * as Route from "@caretwire/protocol/shared/Route"
import { expect, test } from "vitest"
import { certificate, endStream, frames, listen, onFrames, sayOk, serveHttp2, signal } from "./support.ts"

const script = fileURLToPath(new URL("fixtures/script.mjs", import.meta.url))
const run = async (...args) =>
  (await promisify(execFile)(process.execPath, [script, ...args], { timeout: 30_000 })).stdout

const serveHttp1 = (onDownload) =>
  listen(
    Http.createServer({ keepAliveTimeout: 3_600_000 }, (request, response) =>
      request.url === Route.runSse ? onDownload(response) : response.end(),
    ),
  )

test.for([
  ["http2", () => serveHttp2(sayOk)],
  ["http1", () => serveHttp1((response) => response.end(Buffer.concat([frames("ok"), endStream()])))],
])("over %s, a script waits for its calls and then exits by itself", async ([version, serve]) => {
  expect(await run("idle", (await serve()).url, version)).toBe("1 1\n")
})

test.for([
  ["http2", () => serveHttp2((stream) => stream.resume())],
  ["http1", () => serveHttp1(() => {})],
])("over %s, an open background call does not hold the process", async ([version, serve]) => {
  expect(await run("background", (await serve()).url, version)).toBe("parked\n")
})

test("a message sent just before the process exits arrives, and then the reset", async () => {
  const closed = signal()
  const { url } = await serveHttp2((stream) => {
    const seen = []
    onFrames(stream, (text) => seen.push(text))
    stream.on("close", () => closed.resolve([...seen, stream.rstCode]))
  })
  await run("cancel", url, "http2")
  expect(await closed.promise).toEqual(["hello", "cancel", 8])
})

test.for([
  ["OpenSSL's roots", ["--use-openssl-ca"], "SSL_CERT_FILE", "trusted"],
  ["Node's extra certificates", [], "NODE_EXTRA_CA_CERTS", "trusted"],
  ["the refusal of other certificates", [], "UNREAD", "Tls"],
])("the ca option keeps %s", async ([, flags, variable, outcome]) => {
  const { url } = await serveHttp2(sayOk, certificate)
  const [trusting, pem] = ["trusting.mjs", "loopback.crt"].map((name) => join(dirname(script), name))
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, trusting, url], {
    env: { [variable]: pem },
  })
  expect(stdout.trim()).toBe(outcome)
})
