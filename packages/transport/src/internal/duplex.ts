/** A two-way call: its messages as a Stream, its deadline, and its move to HTTP/1.1 when HTTP/2 is turned down. */
import * as ServiceStatus from "@caretwire/protocol/ServiceStatus"
import * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Pull from "effect/Pull"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Response } from "../Http.ts"
import type { Duplex, DuplexCall } from "./types.ts"
import type { TransportError } from "../TransportError.ts"
import { type Client, type Prepared, checked, prepare, within } from "./call.ts"
import { fromService, isNoHttp2, timeout } from "./errors.ts"
import * as Exchange from "./exchange.ts"
import { Frames } from "./Frames.ts"
import { DuplexChannel } from "./DuplexChannel.ts"

/** Small batches die young, which makes them cheaper than one array for a whole read. */
const DECODE_BYTES = 32 * 1024
const NO_BYTES = new Uint8Array()
const CONTENT_TYPES = {
  http2: [Exchange.CONNECT_PROTO],
  // RunSSE brings ordinary frames, even under the type that its name suggests.
  http1: [Exchange.CONNECT_PROTO, "text/event-stream"],
}

type Batch<A> = Pull.Pull<Arr.NonEmptyReadonlyArray<A>, TransportError>

export const duplex = Effect.fnUntraced(function* <A>(
  client: Client,
  request: DuplexCall<A>,
): Effect.fn.Return<Duplex<A>, TransportError, Scope.Scope> {
  const call = yield* prepare(client, request, "duplex")
  const scope = yield* Effect.scope
  const endsAt = (yield* Clock.currentTimeMillis) + call.deadlines.call
  const connect = client.versions.run(call.base, (version) => DuplexChannel.open(call, request.path, version, scope))
  const channel = yield* within(connect, "call", call.deadlines.call)
  const open = new OpenCall(call, request, scope, channel, endsAt)
  yield* open.begin([request.opening])
  return { send: open.send, messages: Stream.fromPull(Effect.succeed(open.pull)) }
})

class OpenCall<A> {
  readonly pull: Batch<A> = Effect.suspend(() => this.#pull())
  readonly #call: Prepared
  readonly #path: string
  readonly #decode: DuplexCall<A>["decode"]
  readonly #scope: Scope.Scope
  readonly #endsAt: number
  #channel: DuplexChannel
  /** All that was sent, for as long as the server may yet turn HTTP/2 down. */
  #unconfirmed: Array<Uint8Array> | undefined
  #frames: Frames<A> | undefined
  /** Built once, since it runs for every read. */
  #nextRead: Batch<A> | undefined
  #chunk: Uint8Array = NO_BYTES
  #offset = 0

  constructor(call: Prepared, request: DuplexCall<A>, scope: Scope.Scope, channel: DuplexChannel, endsAt: number) {
    this.#call = call
    this.#path = request.path
    this.#decode = request.decode
    this.#scope = scope
    this.#channel = channel
    this.#endsAt = endsAt
  }

  /** Sends the first messages on the present channel, and sets it the call's deadline. */
  begin(messages: Array<Uint8Array>): Effect.Effect<unknown> {
    const channel = this.#channel
    this.#unconfirmed = this.#call.client.versions.canFallBack(channel.version) ? messages : undefined
    if (this.#endsAt === Infinity) return channel.post(messages)
    const expire = Effect.suspend(() => channel.abort(timeout("call", this.#call.deadlines.call)))
    const watch = Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.delay(expire, this.#endsAt - now))
    return Effect.andThen(channel.post(messages), Effect.forkIn(watch, this.#scope, { startImmediately: true }))
  }

  readonly send = (messages: ReadonlyArray<Uint8Array>): Effect.Effect<void, TransportError> =>
    Effect.suspend(() => {
      const channel = this.#channel
      const written = Effect.flatten(channel.post(messages))
      if (this.#unconfirmed === undefined) return written
      for (const message of messages) this.#unconfirmed.push(message)
      // A write that HTTP/2's refusal broke is no failure, since the messages go again over HTTP/1.1.
      return Effect.catch(written, (error) =>
        Effect.matchEffect(Exchange.head(this.#call, channel.exchange), {
          onFailure: (refusal) => (isNoHttp2(refusal) ? Effect.void : Effect.fail(error)),
          onSuccess: () => Effect.fail(error),
        }),
      )
    })

  #pull(): Batch<A> {
    const frames = this.#frames
    if (frames === undefined) return Effect.flatMap(this.#accept(), () => this.#pull())
    while (frames.ending === undefined && this.#offset < this.#chunk.length) {
      const from = this.#offset
      this.#offset = Math.min(from + frames.missingBytes + DECODE_BYTES, this.#chunk.length)
      const batch = frames.decode(this.#chunk, from, this.#offset)
      if (frames.hasEndStream) this.#channel.finish()
      if (Arr.isArrayNonEmpty(batch)) return Effect.succeed(batch)
    }
    this.#chunk = NO_BYTES
    if (frames.ending === undefined) return (this.#nextRead ??= this.#read(frames))
    return frames.ending === "complete" ? Cause.done() : Effect.fail(frames.ending)
  }

  /** If the channel was aborted, its failure comes after the bytes that had arrived. */
  #read(frames: Frames<A>): Batch<A> {
    return Effect.matchEffect(within(this.#channel.exchange.read, "idle", this.#call.deadlines.idle), {
      onFailure: (error) => this.#channel.abort(error),
      onSuccess: (chunk) => {
        if (chunk === undefined) frames.ending = frames.atEndOfBody(this.#channel.exchange.trailers())
        this.#chunk = chunk ?? NO_BYTES
        this.#offset = 0
        return this.#pull()
      },
    })
  }

  /** Waits for the response, and either checks it or moves to HTTP/1.1. */
  #accept(): Effect.Effect<unknown, TransportError> {
    const channel = this.#channel
    return Effect.matchEffect(Exchange.response(this.#call, channel.exchange), {
      onSuccess: (response) => checked(() => this.#check(response)),
      onFailure: (error) => {
        if (this.#unconfirmed !== undefined && isNoHttp2(error)) return this.#fallBack(error)
        // The server's refusal says more than the write that it broke.
        return Effect.mapError(channel.abort(error), (first) => (error.reason._tag === "Status" ? error : first))
      },
    })
  }

  #check({ headers }: Response): void {
    this.#unconfirmed = undefined
    const status = ServiceStatus.fromTrailers(headers)
    if (status !== undefined) throw fromService(status, this.#call.redactor)
    Exchange.checkContentType(this.#call, headers, CONTENT_TYPES[this.#channel.version])
    this.#frames = new Frames(this.#call, headers, this.#decode)
  }

  #fallBack(refusal: TransportError): Effect.Effect<unknown, TransportError> {
    const call = this.#call
    return Effect.ignore(this.#channel.abort(refusal)).pipe(
      Effect.andThen(call.client.versions.remember(call.base)),
      Effect.andThen(DuplexChannel.open(call, this.#path, "http1", this.#scope)),
      Effect.tapError(() => Effect.sync(() => void (this.#unconfirmed = undefined))),
      Effect.flatMap((channel) => {
        this.#channel = channel
        return this.begin(this.#unconfirmed ?? [])
      }),
    )
  }
}
