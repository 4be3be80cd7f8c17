/** Reading a request's body: JSON up to a limit, then a protocol's Schema and its translation. */
import { promisify } from "node:util"
import * as zlib from "node:zlib"
import { invalidInput, translating } from "@caretwire/agent/shared/HostErrors"
import { parseJson } from "@caretwire/agent/shared/HostParts"
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import { MaxBodySize } from "effect/http/HttpIncomingMessage"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { PATIENCE_SECONDS } from "./Budget.ts"
import type { Incoming } from "./Incoming.ts"
import { fromAgent, type Refusal, refusal } from "./Refusal.ts"

type Decompress = (bytes: Uint8Array, options: { maxOutputLength: number }, done: zlib.CompressCallback) => void

/** Node has zstd from version 22.15. */
const DECOMPRESS: ReadonlyMap<string, Decompress | undefined> = new Map<string, Decompress | undefined>([
  ["gzip", zlib.gunzip],
  ["deflate", zlib.inflate],
  ["br", zlib.brotliDecompress],
  ["zstd", Reflect.get(zlib, "zstdDecompress")],
])

const NOT_JSON = refusal(400, "invalid_json", "The body is not JSON.")
const TOO_SLOW = refusal(408, "request_timeout", `The body did not arrive within ${PATIENCE_SECONDS} seconds.`, {
  connection: "close",
})

const tooLarge = (maxBytes: number): Refusal =>
  refusal(413, "request_too_large", `The body is larger than ${maxBytes} bytes.`)

const unknownEncoding = (encoding: string): Refusal => {
  const known = [...DECOMPRESS.keys()].filter((name) => DECOMPRESS.get(name)).join(", ")
  const message = `This server cannot read a body in the encoding ${encoding}. Send it plain, or in one of ${known}.`
  return refusal(415, "unsupported_encoding", message, { "accept-encoding": known })
}

const receive = ({ request, state: { maxBodyBytes } }: Incoming): Effect.Effect<Uint8Array, Refusal> =>
  request.arrayBuffer.pipe(
    Effect.provideService(MaxBodySize, ByteSize.bytes(maxBodyBytes)),
    Effect.mapBoth({
      onFailure: ({ reason }) =>
        reason._tag === "RequestParseError" && reason.reason === "BodyTooLarge" ? tooLarge(maxBodyBytes) : NOT_JSON,
      onSuccess: (buffer) => new Uint8Array(buffer),
    }),
    Effect.timeoutOrElse({ duration: PATIENCE_SECONDS * 1000, orElse: () => Effect.fail(TOO_SLOW) }),
  )

const expand = (decompress: Decompress, bytes: Uint8Array, maxBytes: number): Effect.Effect<Uint8Array, Refusal> =>
  Effect.tryPromise({
    try: () => promisify(decompress)(bytes, { maxOutputLength: Math.min(maxBytes, 2 ** 31) }),
    catch: (cause) =>
      Predicate.hasProperty(cause, "code") && cause.code === "ERR_BUFFER_TOO_LARGE"
        ? tooLarge(maxBytes)
        : refusal(400, "invalid_encoding", "The body is not in the encoding that Content-Encoding names."),
  })

/** The body stays with its client until there is room for it. */
export const readJson = Effect.fnUntraced(function* (incoming: Incoming): Effect.fn.Return<unknown, Refusal> {
  const { request, state, share } = incoming
  const declared = Number(request.headers["content-length"])
  const encoding = request.headers["content-encoding"]?.toLowerCase() || "identity"
  const decompress = DECOMPRESS.get(encoding)
  if (declared > state.maxBodyBytes) return yield* Effect.fail(tooLarge(state.maxBodyBytes))
  if (decompress === undefined && encoding !== "identity") return yield* Effect.fail(unknownEncoding(encoding))

  const read = Effect.gen(function* () {
    const sent = yield* receive(incoming)
    const bytes = decompress === undefined ? sent : yield* expand(decompress, sent, state.maxBodyBytes)
    yield* share.reserve(bytes.length)
    return bytes
  })
  const isSized = decompress === undefined && declared >= 0
  const bytes = yield* isSized ? Effect.andThen(share.reserve(declared), read) : state.budget.unsized(read)
  const json = parseJson(new TextDecoder().decode(bytes))
  return json === undefined ? yield* Effect.fail(NOT_JSON) : json
})

export const decode = <A>(schema: Schema.Decoder<A>, name: string, json: unknown): Effect.Effect<A, Refusal> =>
  Effect.mapError(Schema.decodeUnknownEffect(schema)(json), (error) =>
    fromAgent(invalidInput(`This is not a ${name} request: ${error.message}`)),
  )

/** Runs a translation, which throws at a request that makes no sense. */
export const translate = <A>(run: () => A): Effect.Effect<A, Refusal> => Effect.mapError(translating(run), fromAgent)
