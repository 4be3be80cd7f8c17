/** What the transport makes of good and bad replies. */
import { inspect } from "node:util"
import { gzipSync } from "node:zlib"
import * as Envelope from "@caretwire/protocol/Envelope"
import { Redacted } from "effect"
import { describe, expect, test } from "vitest"
import { SECRET, STREAM_HEAD, endStream, frames, oneCall, oneTurn, serveHttp2 } from "./support.ts"

const answering = async (head, ...parts) => {
  const { url } = await serveHttp2((stream) => {
    stream.resume().respond(head)
    stream.end(Buffer.concat(parts.map((part) => Buffer.from(part))))
  })
  return { baseUrl: url }
}

const everyView = (error) =>
  [error.stack, JSON.stringify(error), inspect(error, { depth: null, showHidden: true })].join()

describe("a two-way call", () => {
  test("delivers many messages in order", async () => {
    const texts = Array.from({ length: 50_000 }, (_, index) => `message ${index}`)
    const body = Envelope.encode(texts.map((text) => Buffer.from(text)))
    expect(await oneTurn(await answering(STREAM_HEAD, body, endStream()))).toEqual({ messages: texts })
  })

  test("ignores whatever follows the end-stream frame", async () => {
    const options = await answering(STREAM_HEAD, frames("a"), endStream(), frames("b"), "garbage")
    expect(await oneTurn(options)).toEqual({ messages: ["a"] })
  })

  test.for([
    ["no end-stream frame", "", "Truncated", "internal"],
    ["a cut header", Buffer.of(0, 0, 0), "Truncated", "internal"],
    ["a cut payload", frames("payload").subarray(0, 7), "Truncated", "internal"],
    ["an unknown flag", Buffer.of(9, 0, 0, 0, 0), "Malformed", "internal"],
    ["an oversized frame", Buffer.of(0, 0x7f, 0, 0, 0), "Malformed", "resource_exhausted"],
    ["undeclared compression", Envelope.encode([gzipSync("a")], 1), "Malformed", "internal"],
    ["an end-stream frame that is not JSON", Envelope.encode([Buffer.from("{")], 2), "Malformed", "internal"],
    ["an end-stream error", endStream({ error: { code: "aborted" } }), "Service", "aborted"],
  ])("gives the messages before %s, then fails", async ([, tail, reason, code]) => {
    const outcome = await oneTurn(await answering(STREAM_HEAD, frames("a", "b"), tail))
    expect(outcome).toMatchObject({ messages: ["a", "b"], error: { reason: { _tag: reason }, code } })
  })

  test("fails with an error in the trailers", async () => {
    const { url } = await serveHttp2((stream) => {
      stream.respond(STREAM_HEAD, { waitForTrailers: true })
      stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "13", "grpc-message": "disk%20full" }))
      stream.end(frames("a"))
    })
    const { messages, error } = await oneTurn({ baseUrl: url })
    expect(messages).toEqual(["a"])
    expect(error).toMatchObject({ code: "internal", isRetryable: true, reason: { service: { message: "disk full" } } })
  })

  test("names a page that is not the service's", async () => {
    const { error } = await oneTurn(await answering({ "content-type": "text/html" }, "<h1>Sign in</h1>"))
    expect(error).toMatchObject({ code: "unknown", message: expect.stringMatching("text/html") })
  })
})

describe("a unary reply", () => {
  const proto = { "content-type": "application/proto" }

  test.for([
    ["bare", proto, Buffer.of(0x0a, 0, 0, 0, 0), Buffer.of(0x0a, 0, 0, 0, 0)],
    ["empty", proto, "", ""],
    ["enveloped", proto, Buffer.concat([frames("hi"), endStream()]), "hi"],
    ["gzipped", { ...proto, "content-encoding": "gzip" }, gzipSync("hi"), "hi"],
  ])("may be %s", async ([, head, body, message]) => {
    expect(await oneCall(await answering(head, body), "unary")).toEqual({ reply: Buffer.from(message) })
  })

  test("is refused past the size limit, inflated or not", async () => {
    const big = "x".repeat(2000)
    for (const options of [
      await answering(proto, big),
      await answering({ "content-encoding": "gzip" }, gzipSync(big)),
    ]) {
      const { error } = await oneCall({ ...options, maxFrameBytes: 1000 }, "unary")
      expect(error).toMatchObject({ code: "resource_exhausted", message: expect.stringMatching("too large") })
    }
  })

  test("that comes before the request was read is still reported", async () => {
    const { url } = await serveHttp2((stream) => stream.pause().respond({ ":status": 413 }, { endStream: true }))
    const { error } = await oneCall({ baseUrl: url }, "unary", { message: Buffer.alloc(4_000_000) })
    expect(error.reason).toMatchObject({ _tag: "Status", status: 413 })
  })
})

describe("a failed status", () => {
  test.for([
    [400, "internal", false],
    [401, "unauthenticated", false],
    [429, "unavailable", true],
    [500, "unknown", true],
    [503, "unavailable", true],
  ])("%i has its code and its body", async ([status, code, isRetryable]) => {
    const { error } = await oneTurn(await answering({ ":status": status }, "the reason"))
    expect(error).toMatchObject({ code, isRetryable, reason: { status, body: "the reason" } })
    expect(error.message).toContain("the reason")
  })

  test.for([
    ["7", 7000],
    ["Thu, 01 Jan 2015 00:00:00 GMT", 0],
    ["soon", undefined],
  ])("reads Retry-After: %s", async ([value, retryAfterMs]) => {
    const { error } = await oneTurn(await answering({ ":status": 429, "retry-after": value }))
    expect(error.reason.retryAfterMs).toBe(retryAfterMs)
  })

  test("with an endless body keeps a bounded part", async () => {
    const { url } = await serveHttp2((stream) => {
      stream.respond({ ":status": 500 })
      const pour = () => stream.write("é".repeat(10_000), (error) => error || stream.destroyed || pour())
      pour()
    })
    const { error } = await oneTurn({ baseUrl: url, maxErrorBytes: 101 })
    expect(error.reason.body).toBe("é".repeat(50))
  })
})

describe("a secret that the server echoes", () => {
  const debug = { error: SECRET, details: { title: SECRET, detail: SECRET, additionalInfo: { [SECRET]: SECRET } } }
  const echo = { code: "unauthenticated", message: SECRET, details: [{ type: "aiserver.v1.ErrorDetails", debug }] }
  const decode = (bytes, start, end) => {
    throw new Error(bytes.toString("utf8", start, end), { cause: SECRET })
  }

  test.for([
    ["an error body", { ":status": 401 }, JSON.stringify(echo)],
    ["an end-stream frame", STREAM_HEAD, endStream({ error: echo })],
    ["a header", { "content-type": SECRET }, ""],
    ["a trailer-only reply", { "grpc-status": "16", "grpc-message": SECRET }, ""],
    ["a message that cannot be decoded", STREAM_HEAD, frames(SECRET)],
  ])("in %s is removed", async ([, head, body]) => {
    const { error } = await oneTurn(await answering(head, body), { decode })
    expect(error.message).toContain("<redacted>")
    for (const part of SECRET.split(".")) expect(everyView(error)).not.toContain(part)
  })

  test("is removed before the text is cut", async () => {
    const { error } = await oneTurn({ ...(await answering({ ":status": 400 }, `bad ${SECRET}`)), maxErrorBytes: 16 })
    expect(error.reason.body).toBe("bad <redacted>")
  })

  test("is removed from a body that stalls inside it", async () => {
    const { url } = await serveHttp2((stream) => {
      stream.respond({ ":status": 400 })
      stream.write(`bad ${SECRET.slice(0, -3)}`)
    })
    expect((await oneTurn({ baseUrl: url })).error.reason.body).toBe("bad <redacted>")
  })

  test("from a query, and a new one in broken JSON, stay out of errors", async () => {
    const call = { query: { verifier: "the verifier" }, secrets: [Redacted.make("the verifier")] }
    const refused = await oneCall(await answering({ ":status": 400 }, "bad the%20verifier"), "json", call)
    expect(refused.error.reason.body).toBe("bad <redacted>")
    const broken = await oneCall(await answering({}, `{"accessToken": fresh-token`), "json")
    expect(broken.error.reason._tag).toBe("Malformed")
    expect(everyView(broken.error)).not.toContain("fresh-tok")
  })
})
