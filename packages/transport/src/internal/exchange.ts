/** The steps that every kind of call takes on an exchange: open it, write to it, and judge the reply's head. */
import * as Code from "@caretwire/protocol/Code"
import * as Envelope from "@caretwire/protocol/Envelope"
import * as ServiceStatus from "@caretwire/protocol/ServiceStatus"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Scope from "effect/Scope"
import type { Exchange, Headers, Request, Response } from "../Http.ts"
import type { TransportError } from "../TransportError.ts"
import { type Prepared, within } from "./call.ts"
import { fromStatus, malformed, noHttp2 } from "./errors.ts"
import type { Version } from "./Versions.ts"

/** The unit of headway: each slice of a write gets the whole write deadline. */
const SLICE_BYTES = 32 * 1024
/** More than an error keeps, since its JSON must be parsed whole and secrets found before the cut. */
const ERROR_BODY_BYTES = 1024 * 1024
const ERROR_BODY_MS = 2000
/** A load balancer's answer when the request's HTTP version does not suit the route. */
const WRONG_VERSION = 464

export const PROTO = "application/proto"
export const CONNECT_PROTO = "application/connect+proto"

export type Head = Pick<Request, "method" | "url" | "headers">

export const connectHeaders = (contentType: string, version: Version): Headers => ({
  "content-type": contentType,
  "connect-protocol-version": "1",
  ...(version === "http2" && { te: "trailers" }),
})

export const open = (
  call: Prepared,
  version: Version,
  head: Head,
): Effect.Effect<Exchange, TransportError, Scope.Scope> =>
  call.client.http
    .open({
      ...head,
      headers: { ...call.headers, ...head.headers },
      version,
      connectTimeoutMs: call.deadlines.connect,
      isBackground: call.isBackground,
      hasSecrets: call.hasSecrets,
    })
    .pipe(doubtVersion(call))

/** A request that got no usable answer casts doubt on the remembered version. */
const doubtVersion =
  (call: Prepared) =>
  <A, R>(step: Effect.Effect<A, TransportError, R>): typeof step =>
    Effect.tapError(step, () => Effect.sync(() => call.client.versions.forget(call.base)))

type Write = Effect.Effect<void, TransportError>

/** `guard` sets each slice its deadline. */
export const writeSlices = (
  exchange: Exchange,
  bytes: Uint8Array,
  isLast: boolean,
  guard: (slice: Write) => Write,
): Write =>
  bytes.length <= SLICE_BYTES
    ? guard(exchange.write(bytes, isLast))
    : Effect.flatMap(guard(exchange.write(bytes.subarray(0, SLICE_BYTES), false)), () =>
        writeSlices(exchange, bytes.subarray(SLICE_BYTES), isLast, guard),
      )

/** Writes a request's whole body. */
export const write = (call: Prepared, exchange: Exchange, body: Uint8Array): Write =>
  writeSlices(exchange, body, true, (slice) => within(slice, "write", call.deadlines.write))

/** The response, if `isSuccess` accepts its status. */
export const response = (
  call: Prepared,
  exchange: Exchange,
  isSuccess: (status: number) => boolean = (status) => status === 200,
): Effect.Effect<Response, TransportError> =>
  head(call, exchange).pipe(
    doubtVersion(call),
    Effect.flatMap((reply) =>
      isSuccess(reply.status) ? Effect.succeed(reply) : Effect.flatMap(refusal(call, exchange, reply), Effect.fail),
    ),
  )

/** The response, whatever its status, unless that turns the HTTP version down. */
export const head = (call: Prepared, exchange: Exchange): Effect.Effect<Response, TransportError> =>
  Effect.filterOrFail(
    within(exchange.response, "idle", call.deadlines.idle),
    ({ status }) => status !== WRONG_VERSION,
    () => noHttp2(`${call.base.host} needs HTTP/2, which does not get through to it (HTTP ${WRONG_VERSION}).`),
  )

const refusal = Effect.fnUntraced(function* (call: Prepared, exchange: Exchange, { status, headers }: Response) {
  const limit = Math.max(ERROR_BODY_BYTES, call.redactor.maxBytes)
  const chunks: Array<Uint8Array> = []
  const isWhole = yield* readInto(chunks, exchange.read, limit).pipe(
    Effect.timeout(ERROR_BODY_MS),
    Effect.orElseSucceed(() => false),
  )
  if (isWhole) exchange.finish?.()
  const raw = Buffer.concat(chunks)
  const bytes =
    headers["content-encoding"] === "gzip"
      ? Result.getOrElse(
          Result.try(() => Envelope.inflate(raw, limit)),
          () => Buffer.alloc(0),
        )
      : raw
  const service =
    ServiceStatus.fromBody(bytes, Code.fromHttpStatus(status)) ??
    ServiceStatus.fromTrailers({ ...headers, ...exchange.trailers() })
  const retryAfterMs = parseRetryAfter(headers["retry-after"], yield* Clock.currentTimeMillis) ?? service?.retryAfterMs
  return fromStatus({
    _tag: "Status",
    status,
    body: isWhole ? call.redactor.text(bytes.toString()) : call.redactor.fragment(bytes.toString()),
    ...(service && { service: call.redactor.status(service) }),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
  })
})

/** Reads to the end and gives true, or stops once past `limit` and gives false. */
export const readInto = (
  chunks: Array<Uint8Array>,
  read: Exchange["read"],
  limit: number,
): Effect.Effect<boolean, TransportError> =>
  Effect.flatMap(read, (chunk) => {
    if (chunk === undefined) return Effect.succeed(true)
    chunks.push(chunk)
    return chunk.length > limit ? Effect.succeed(false) : readInto(chunks, read, limit - chunk.length)
  })

/** Seconds, or an HTTP date. */
const parseRetryAfter = (value: string | undefined, now: number): number | undefined => {
  if (value === undefined) return undefined
  const millis = Number.isNaN(Number(value)) ? Date.parse(value) - now : Number.parseFloat(value) * 1000
  return Number.isFinite(millis) ? Math.max(0, millis) : undefined
}

/** Throws unless the reply is of an accepted type or names none. Connect tells a wrong codec from a foreign reply. */
export const checkContentType = (call: Prepared, headers: Headers, accepted: ReadonlyArray<string>): void => {
  const type = headers["content-type"]?.split(";")[0]?.trim()
  if (type === undefined || accepted.includes(type.toLowerCase())) return
  throw malformed(
    `The reply is ${call.redactor.text(type)}, not ${accepted[0]}. Check the URL, and that no login page is in the way.`,
    /^application\/(connect\+.*|json|proto)$/i.test(type) ? "internal" : "unknown",
  )
}

/** Whether a content encoding is gzip. Throws on any other but identity. */
export const isGzip = (call: Prepared, encoding = "identity"): boolean => {
  if (encoding === "identity" || encoding === "gzip") return encoding === "gzip"
  throw malformed(`The reply is compressed as ${call.redactor.text(encoding)}, which was not asked for.`)
}
