/** Calls with one request and one reply: plain JSON, and Connect's unary calls. */
import { stringify } from "node:querystring"
import * as Envelope from "@caretwire/protocol/Envelope"
import * as ServiceStatus from "@caretwire/protocol/ServiceStatus"
import * as Effect from "effect/Effect"
import type { Headers } from "../Http.ts"
import type { JsonCall, UnaryCall } from "./types.ts"
import { TransportError } from "../TransportError.ts"
import { type Client, type Prepared, prepare, within } from "./call.ts"
import { fromService, invalid, isTimeout, malformed, truncated, undecodable } from "./errors.ts"
import * as Exchange from "./exchange.ts"
import { Frames } from "./Frames.ts"
import { resolve } from "./url.ts"
import type { Version } from "./Versions.ts"

/** No protobuf message starts with a byte this low, and every frame does. */
const MAX_FLAGS = Envelope.COMPRESSED | Envelope.END_STREAM

interface Reply {
  /** With the trailers. */
  readonly headers: Headers
  readonly body: Buffer
}

export const json = Effect.fnUntraced(function* (client: Client, request: JsonCall) {
  const call = yield* prepare(client, request, "unary")
  const url = resolve(call.base, request.path)
  url.search = stringify(request.query)
  if (request.method === "GET" && request.json !== undefined) return yield* invalid("A GET request can have no body.")
  // Neither failure keeps its cause: those quote the text, which may hold a token.
  const body = yield* Effect.try({
    try: () => Buffer.from(JSON.stringify(request.json) ?? ""),
    catch: () => invalid("The request's body cannot be written as JSON."),
  })
  const headers = { accept: "application/json", ...(body.length > 0 && { "content-type": "application/json" }) }
  const reply = yield* inBestVersion(call, (version) =>
    roundTrip(call, version, { method: request.method, url, headers }, body, (status) => status >= 200 && status < 300),
  )
  return yield* Effect.try({
    try: (): unknown => JSON.parse(new TextDecoder().decode(reply.body)),
    catch: () => malformed("The reply is not JSON. Check the URL, and that no login page is in the way."),
  })
})

export const unary = Effect.fnUntraced(function* (client: Client, request: UnaryCall) {
  const call = yield* prepare(client, request, "unary")
  const url = resolve(call.base, request.path)
  const reply = yield* inBestVersion(call, (version) => {
    const headers = Exchange.connectHeaders(Exchange.PROTO, version)
    return roundTrip(call, version, { method: "POST", url, headers }, request.message)
  })
  return yield* decoded(call, () => messageOf(call, reply))
})

const inBestVersion = (
  call: Prepared,
  attempt: (version: Version) => Effect.Effect<Reply, TransportError>,
): Effect.Effect<Reply, TransportError> =>
  within(call.client.versions.run(call.base, attempt), "call", call.deadlines.call)

/** Sends a whole request and reads its whole reply, which may come before the server has read the request. */
export const roundTrip = (
  call: Prepared,
  version: Version,
  head: Exchange.Head,
  body: Uint8Array,
  isSuccess?: (status: number) => boolean,
): Effect.Effect<Reply, TransportError> =>
  Effect.gen(function* () {
    const length = head.method === "POST" && { "content-length": String(body.length) }
    const exchange = yield* Exchange.open(call, version, { ...head, headers: { ...head.headers, ...length } })
    // If the write breaks, the reply tells why.
    const written = Effect.catch(Exchange.write(call, exchange, body), (error) =>
      isTimeout(error) ? Effect.fail(error) : Effect.void,
    )
    const refused = Effect.flatMap(exchange.response, ({ status }) => (status < 300 ? Effect.never : Effect.void))
    yield* Effect.raceFirst(written, Effect.ignore(refused))
    const { headers } = yield* Exchange.response(call, exchange, isSuccess)
    const chunks: Array<Uint8Array> = []
    const read = within(exchange.read, "idle", call.deadlines.idle)
    if (!(yield* Exchange.readInto(chunks, read, call.maxFrameBytes))) {
      const what = `The reply is too large: the limit is ${call.maxFrameBytes} bytes. Raise maxFrameBytes if you expect it.`
      return yield* malformed(what, "resource_exhausted")
    }
    const raw = Buffer.concat(chunks)
    // A reset with no error code reads as a clean end.
    if (raw.length < Number(headers["content-length"])) return yield* truncated("before its stated length")
    return {
      headers: { ...headers, ...exchange.trailers() },
      body: yield* decoded(call, () =>
        Exchange.isGzip(call, headers["content-encoding"]) ? Envelope.inflate(raw, call.maxFrameBytes) : raw,
      ),
    }
  }).pipe(Effect.scoped)

const decoded = <A>(call: Prepared, decode: () => A): Effect.Effect<A, TransportError> =>
  Effect.try({
    try: decode,
    catch: (thrown) => (thrown instanceof TransportError ? thrown : undecodable(thrown, call.redactor)),
  })

const messageOf = (call: Prepared, { headers, body }: Reply): Uint8Array => {
  const status = ServiceStatus.fromTrailers(headers)
  if (status !== undefined) throw fromService(status, call.redactor)
  Exchange.checkContentType(call, headers, [Exchange.PROTO, Exchange.CONNECT_PROTO])
  const first = body[0]
  const isFramed = first === undefined ? headers["content-type"] === Exchange.CONNECT_PROTO : first <= MAX_FLAGS
  if (!isFramed) return body
  const frames = new Frames(call, headers, (bytes, start, end) => bytes.subarray(start, end))
  const [message, ...others] = frames.decode(body, 0, body.length)
  const ending = frames.ending ?? frames.atEndOfBody({})
  if (ending !== "complete") throw ending
  if (message !== undefined && others.length === 0) return message
  throw malformed("A unary reply must hold exactly one message.", "unimplemented")
}
