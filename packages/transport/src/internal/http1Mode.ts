/** A two-way call over HTTP/1.1: one long RunSSE reply brings messages down, and one BidiAppend takes each up. */
import { create, toBinary } from "@bufbuild/protobuf"
import { BidiRequestIdSchema } from "@caretwire/protocol/AgentV1"
import { BidiAppendRequestSchema } from "@caretwire/protocol/shared/AiServerV1"
import * as Envelope from "@caretwire/protocol/Envelope"
import * as Route from "@caretwire/protocol/shared/Route"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import type { TransportError } from "../TransportError.ts"
import type { Prepared } from "./call.ts"
import { timeout } from "./errors.ts"
import * as Exchange from "./exchange.ts"
import { roundTrip } from "./unary.ts"
import { resolve } from "./url.ts"

const MAX_OVERLAP = 16
/** The tag of `kv_client_message`, with which an encoded blob answer starts. */
const BLOB_ANSWER = 0x1a

/**
 * Appends the messages in order. Blob answers overlap, so it does not wait for their replies, and reports the failure of
 * one to `onLateFailure`. Any other message waits for all before it, and goes alone.
 */
export type Upload = (
  messages: ReadonlyArray<Uint8Array>,
  onLateFailure: (error: TransportError) => Effect.Effect<unknown>,
) => Effect.Effect<void, TransportError>

const headOf = (call: Prepared, path: string, contentType: string): Exchange.Head => ({
  method: "POST",
  url: resolve(call.base, path),
  headers: { ...Exchange.connectHeaders(contentType, "http1"), "x-cursor-streaming": "true" },
})

export const openHttp1 = Effect.fnUntraced(function* (call: Prepared) {
  const requestId = create(BidiRequestIdSchema, { requestId: call.requestId })
  const exchange = yield* Exchange.open(call, "http1", headOf(call, Route.runSse, Exchange.CONNECT_PROTO))
  yield* Exchange.write(call, exchange, Envelope.encode([toBinary(BidiRequestIdSchema, requestId)]))

  // The wait for an append's reply is part of the write. It says nothing about whether the call is idle.
  const appending = { ...call, deadlines: { ...call.deadlines, idle: call.deadlines.write } }
  const head = headOf(call, Route.bidiAppend, Exchange.PROTO)
  let sequence = 0n
  const append = (message: Uint8Array): Effect.Effect<unknown, TransportError> => {
    const data = Buffer.from(message).toString("hex")
    const request = create(BidiAppendRequestSchema, { data, requestId, appendSeqno: sequence++ })
    return Effect.mapError(roundTrip(appending, "http1", head, toBinary(BidiAppendRequestSchema, request)), (error) =>
      error.reason._tag === "Timeout" && error.reason.deadline === "idle"
        ? timeout("write", error.reason.millis)
        : error,
    )
  }

  const scope = yield* Effect.scope
  const slots = Semaphore.makeUnsafe(MAX_OVERLAP)
  /** After a gap in the sequence, nothing more may be sent. */
  let failure: TransportError | undefined
  const unlessFailed = Effect.suspend(() => (failure === undefined ? Effect.void : Effect.fail(failure)))
  const alone = (message: Uint8Array): Effect.Effect<unknown, TransportError> =>
    slots.withPermits(MAX_OVERLAP)(Effect.andThen(unlessFailed, () => append(message)))
  const overlapped = Effect.fnUntraced(function* (message: Uint8Array, onLateFailure: Parameters<Upload>[1]) {
    yield* slots.take(1)
    yield* unlessFailed
    yield* append(message).pipe(
      Effect.catch((error) => (failure === undefined ? onLateFailure((failure = error)) : Effect.void)),
      Effect.ensuring(slots.release(1)),
      Effect.forkIn(scope, { startImmediately: true }),
    )
  })
  const upload: Upload = (messages, onLateFailure) =>
    Effect.forEach(
      messages,
      (message) => (message[0] === BLOB_ANSWER ? overlapped(message, onLateFailure) : alone(message)),
      { discard: true },
    )
  return { exchange, upload }
})
