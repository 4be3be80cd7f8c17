/** One HTTP/2 stream. */
import { type ClientHttp2Stream, constants } from "node:http2"
import * as Effect from "effect/Effect"
import type { Headers } from "../../Http.ts"
import type { TransportError } from "../../TransportError.ts"
import { CLOSED, LINGER_MS, NodeExchange, toHeaders } from "./NodeExchange.ts"

/** What a stream needs of its connection. */
export interface Carrier {
  /** Why a stream closed before its end. */
  explain(stream: ClientHttp2Stream, error: Error | undefined): TransportError
  /** Waits, briefly, until the peer has read all that was written so far. */
  readonly flush: Effect.Effect<void>
}

export class Http2Exchange extends NodeExchange {
  readonly #stream: ClientHttp2Stream
  readonly #carrier: Carrier
  #trailers: Headers | undefined
  #error: Error | undefined

  constructor(stream: ClientHttp2Stream, carrier: Carrier) {
    super(stream)
    this.#stream = stream
    this.#carrier = carrier
    this.readFrom(stream)
    stream.on("response", (headers) => this.respond(headers[":status"] ?? 0, headers))
    stream.on("trailers", (trailers) => void (this.#trailers = toHeaders(trailers)))
    stream.on("error", (error) => void (this.#error = error))
    // Node ends the readable side after a reset or a lost connection too.
    stream.on("end", () => this.hasResponse && !this.isBroken() && this.end())
    stream.on("close", () => this.fail(Effect.suspend(() => Effect.fail(carrier.explain(stream, this.#error)))))
  }

  trailers(): Headers {
    return this.#trailers ?? {}
  }

  override finish(): void {
    super.finish()
    if (!this.#stream.writableEnded) this.#stream.end()
  }

  close(): Effect.Effect<void> {
    const stream = this.#stream
    this.fail(CLOSED)
    if (stream.closed || stream.destroyed) return Effect.sync(() => stream.destroy())
    if (this.isFinished || (stream.writableFinished && stream.readableEnded)) {
      const timer = setTimeout(() => this.#reset(), LINGER_MS).unref()
      stream.once("close", () => clearTimeout(timer))
      return Effect.void
    }
    // A server drops what it has not yet read of a stream that is reset, and the last message may be a cancel action.
    return Effect.andThen(
      stream.writableEnded ? Effect.void : this.#carrier.flush,
      Effect.callback<void>((resume) => {
        this.#reset()
        setImmediate(resume, Effect.void)
      }),
    )
  }

  protected isBroken(): boolean {
    return this.#stream.destroyed || Boolean(this.#stream.rstCode)
  }

  #reset(): void {
    this.#stream.close(constants.NGHTTP2_CANCEL)
    this.#stream.destroy()
  }
}
