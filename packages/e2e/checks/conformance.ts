/**
 * Plays the Connect project's conformance cases, from the YAML files in the given folder, against the transport over
 * both HTTP versions. It compares the code, the message and the number of payloads. The cases' error details are of
 * types that the service does not send, so they are only required to do no harm.
 */
import { once } from "node:events"
import { readFileSync, readdirSync } from "node:fs"
import * as Http from "node:http"
import * as Http2 from "node:http2"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { gzipSync, zstdCompressSync } from "node:zlib"
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire"
import * as Envelope from "caretwire/protocol/Envelope"
import * as Route from "../../../dist/protocol/src/shared/Route.js"
import * as NodeTransport from "caretwire/transport/NodeTransport"
import { Transport } from "caretwire/transport/Transport"
import type { TransportError } from "caretwire/transport/TransportError"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { parse } from "yaml"

interface Contents {
  readonly text?: string
  readonly binary_message?: { readonly payload?: { readonly data: string } }
  readonly compression?: "COMPRESSION_GZIP" | "COMPRESSION_ZSTD"
}

interface RawResponse {
  readonly statusCode?: number
  readonly headers?: ReadonlyArray<{ readonly name: string; readonly value: ReadonlyArray<string> }>
  readonly unary?: Contents
  readonly stream?: { readonly items: ReadonlyArray<{ readonly flags: number; readonly payload: Contents }> }
}

interface Case {
  readonly request: {
    readonly testName: string
    readonly streamType: string
    readonly requestMessages: ReadonlyArray<{ readonly responseDefinition: { readonly rawResponse?: RawResponse } }>
  }
  readonly otherAllowedErrorCodes?: ReadonlyArray<string>
  readonly expectedResponse: {
    readonly payloads?: ReadonlyArray<unknown>
    readonly error?: { readonly code: string; readonly message?: string }
  } | null
}

interface Suite {
  readonly name: string
  readonly mode: string
  readonly testCases: ReadonlyArray<Case>
}

interface Outcome {
  payloads: number
  error?: TransportError
}

const VERSIONS = ["http2", "http1"] as const
const COMPRESSORS = { COMPRESSION_GZIP: gzipSync, COMPRESSION_ZSTD: zstdCompressSync }

const field1 = (bytes: Uint8Array): Uint8Array =>
  new BinaryWriter().tag(1, WireType.LengthDelimited).bytes(bytes).finish()

/** The only field that the cases set in a binary message is `payload.data`, and both have the number 1. */
const bytesOf = ({ text = "", binary_message, compression }: Contents): Uint8Array => {
  const data = binary_message?.payload?.data
  const bytes = data === undefined ? Buffer.from(text) : field1(field1(Buffer.from(data, "base64")))
  return compression === undefined ? bytes : COMPRESSORS[compression](bytes)
}

const answer =
  ({ statusCode = 200, headers = [], unary = {}, stream }: RawResponse) =>
  (
    request: Http.IncomingMessage | Http2.Http2ServerRequest,
    response: Http.ServerResponse | Http2.Http2ServerResponse,
  ) => {
    request.resume()
    if (request.url === Route.bidiAppend) return void response.end()
    const frames = stream?.items.map(({ flags, payload }) => Envelope.encode([bytesOf(payload)], flags))
    response.statusCode = statusCode
    for (const { name, value } of headers) response.setHeader(name, value)
    response.end(frames === undefined ? bytesOf(unary) : Buffer.concat(frames))
  }

const play = async (raw: RawResponse, isUnary: boolean, httpVersion: (typeof VERSIONS)[number]): Promise<Outcome> => {
  const server = httpVersion === "http2" ? Http2.createServer(answer(raw)) : Http.createServer(answer(raw))
  await once(server.listen(0, "127.0.0.1"), "listening")
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const outcome: Outcome = { payloads: 0 }
  const count = Effect.sync(() => void outcome.payloads++)
  const message = new Uint8Array()
  await Effect.gen(function* () {
    const transport = yield* Transport
    if (isUnary) return yield* Effect.andThen(transport.unary({ path: "/Call", message }), count)
    const { messages } = yield* transport.duplex({ path: "/Call", opening: message, decode: () => "payload" })
    yield* Stream.runForEach(messages, () => count)
  }).pipe(
    Effect.scoped,
    Effect.catch((error) => Effect.sync(() => void (outcome.error = error))),
    Effect.provide(NodeTransport.layer({ baseUrl, httpVersion, proxy: false, deadlines: { call: "10 seconds" } })),
    Effect.runPromise,
  )
  server.close()
  return outcome
}

/** How the outcome differs from what the case expects. */
const mismatch = (
  { expectedResponse, otherAllowedErrorCodes = [] }: Case,
  { payloads, error }: Outcome,
): string | undefined => {
  const expected = expectedResponse ?? {}
  const codes = [expected.error?.code ?? "no error", ...otherAllowedErrorCodes]
  const code = error === undefined ? "no error" : `CODE_${error.code.toUpperCase()}`
  if (!codes.includes(code)) return `${code} instead of ${codes.join(" or ")}`
  const message = error !== undefined && "service" in error.reason ? error.reason.service?.message : undefined
  if ((expected.error?.message ?? message) !== message)
    return `the message ${message} instead of ${expected.error?.message}`
  const wanted = expected.payloads?.length ?? 0
  return payloads === wanted ? undefined : `${payloads} payloads instead of ${wanted}`
}

const judge = async (suite: Suite, testCase: Case): Promise<["passed" | "failed" | "not applicable", string?]> => {
  const { streamType, requestMessages } = testCase.request
  if (suite.mode === "TEST_MODE_SERVER") return ["not applicable", "it tests a server"]
  if (streamType === "STREAM_TYPE_CLIENT_STREAM") return ["not applicable", "we make no client-streaming call"]
  const raw = requestMessages[0]?.responseDefinition.rawResponse
  if (raw === undefined) return ["failed", "it has no raw response to play"]
  for (const version of VERSIONS) {
    const difference = mismatch(testCase, await play(raw, streamType === "STREAM_TYPE_UNARY", version))
    if (difference !== undefined) return ["failed", `${difference}, over ${version}`]
  }
  return ["passed"]
}

const folder = process.argv[2] ?? "."
const tally = { passed: 0, failed: 0, "not applicable": 0 }
for (const file of readdirSync(folder).filter((name) => name.endsWith(".yaml"))) {
  const suite: Suite = parse(readFileSync(join(folder, file), "utf8"))
  for (const testCase of suite.testCases) {
    const [verdict, why] = await judge(suite, testCase)
    tally[verdict]++
    console.log(`${verdict.padEnd(15)} ${suite.name}: ${testCase.request.testName}${why ? ` (${why})` : ""}`)
  }
}
console.log(`\n${tally.passed} passed, ${tally.failed} failed, ${tally["not applicable"]} not applicable`)
if (tally.failed > 0 || tally.passed === 0) process.exitCode = 1
