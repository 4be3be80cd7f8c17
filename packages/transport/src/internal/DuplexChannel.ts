/**
 * One try at a two-way call, in one HTTP version. It keeps writes whole and in order, and turns a failed write into a
 * failed read. Soon after its last write it holds no fiber and no timer.
 */
import * as Envelope from "@caretwire/protocol/Envelope"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type * as Http from "../Http.ts"
import type { TransportError } from "../TransportError.ts"
import type { Prepared } from "./call.ts"
import { closed, isTimeout, timeout } from "./errors.ts"
import * as Exchange from "./exchange.ts"
import { openHttp1, type Upload } from "./http1Mode.ts"
import { resolve } from "./url.ts"
import type { Version } from "./Versions.ts"
import { Watchdog, type Watched } from "./Watchdog.ts"

/** After a write is refused, how long the reply has to bring the server's own, better account. */
const EXPLANATION_MS = 1000

interface Halves {
  readonly exchange: Http.Exchange
  /** Where messages go, if not on the exchange itself. */
  readonly upload?: Upload
}

/** The messages that were sent while the last write was under way. */
interface Batch {
  readonly messages: Array<Uint8Array>
  readonly written: Deferred.Deferred<void, TransportError>
}

const openHttp2 = (call: Prepared, path: string): Effect.Effect<Halves, TransportError, Scope.Scope> => {
  const headers = Exchange.connectHeaders(Exchange.CONNECT_PROTO, "http2")
  return Effect.map(
    Exchange.open(call, "http2", { method: "POST", url: resolve(call.base, path), headers }),
    (exchange) => ({ exchange }),
  )
}

export class DuplexChannel implements Watched {
  readonly exchange: Http.Exchange
  readonly version: Version
  readonly #upload: Halves["upload"]
  readonly #writeMs: number
  readonly #watchdog: Watchdog
  readonly #callScope: Scope.Scope
  readonly #exchangeScope: Scope.Closeable
  /** The first is being written. */
  #batches: Array<Batch> = []
  #failure: TransportError | undefined
  #isFinished = false

  static open(
    call: Prepared,
    path: string,
    version: Version,
    scope: Scope.Scope,
  ): Effect.Effect<DuplexChannel, TransportError> {
    return Effect.flatMap(Scope.fork(scope), (exchangeScope) =>
      (version === "http2" ? openHttp2(call, path) : openHttp1(call)).pipe(
        Scope.provide(exchangeScope),
        Effect.onError(() => Scope.close(exchangeScope, Exit.void)),
        Effect.map((halves) => new DuplexChannel(call, version, halves, scope, exchangeScope)),
      ),
    )
  }

  constructor(call: Prepared, version: Version, halves: Halves, scope: Scope.Scope, exchangeScope: Scope.Closeable) {
    this.exchange = halves.exchange
    this.version = version
    this.#upload = halves.upload
    this.#writeMs = call.deadlines.write
    this.#watchdog = new Watchdog(this.#writeMs, scope, this)
    this.#callScope = scope
    this.#exchangeScope = exchangeScope
  }

  /**
   * Queues the messages, and gives the wait for their write. Another fiber writes them, so a sender that is interrupted
   * leaves no half frame.
   */
  post(messages: ReadonlyArray<Uint8Array>): Effect.Effect<Effect.Effect<void, TransportError>> {
    return Effect.suspend(() => {
      if (this.#failure !== undefined || this.#isFinished || this.#callScope.state._tag === "Closed") {
        return Effect.succeed(Effect.fail(this.#failure ?? closed()))
      }
      const isIdle = this.#batches.length === 0
      const batch = this.#batches[1] ?? this.#newBatch()
      for (const message of messages) batch.messages.push(message)
      const written = Deferred.await(batch.written)
      return isIdle
        ? Effect.as(Effect.forkIn(this.#writer(), this.#callScope, { startImmediately: true }), written)
        : Effect.succeed(written)
    }).pipe(Effect.uninterruptible)
  }

  /** The end-stream frame has come. */
  finish(): void {
    this.#isFinished = true
    this.exchange.finish?.()
  }

  /** Resets the exchange, and fails with the channel's first failure. */
  abort(error: TransportError): Effect.Effect<never, TransportError> {
    return Effect.suspend(() => {
      const failure = (this.#failure ??= error)
      return Effect.andThen(Scope.close(this.#exchangeScope, Exit.void), Effect.fail(failure))
    })
  }

  expire(): Effect.Effect<void, TransportError> {
    // A write that has failed is already being dealt with.
    return this.#failure === undefined ? this.#giveUp(timeout("write", this.#writeMs)) : Effect.void
  }

  #newBatch(): Batch {
    const batch: Batch = { messages: [], written: Deferred.makeUnsafe() }
    this.#batches.push(batch)
    return batch
  }

  #writer(): Effect.Effect<void, TransportError> {
    return this.#writeBatches().pipe(
      Effect.onInterrupt(() => Effect.sync(() => this.#refuseWrites(closed()))),
      Effect.catch((error) => this.#giveUp(error)),
    )
  }

  #giveUp(error: TransportError): Effect.Effect<void, TransportError> {
    this.#refuseWrites(error)
    if (this.#isFinished) return Effect.void
    return isTimeout(error) ? this.abort(error) : Effect.delay(this.abort(error), EXPLANATION_MS)
  }

  #writeBatches(): Effect.Effect<void, TransportError> {
    const batch = this.#batches[0]
    if (batch === undefined) return Effect.void
    const written =
      this.#upload?.(batch.messages, (error) =>
        Effect.forkIn(this.#giveUp(error), this.#callScope, { startImmediately: true }),
      ) ??
      Exchange.writeSlices(this.exchange, Envelope.encode(batch.messages), false, (slice) =>
        this.#watchdog.guard(slice),
      )
    return Effect.flatMap(written, () => {
      this.#batches.shift()
      // Decided before the sender wakes: if it posts again to an empty queue, it starts a writer of its own.
      const isLast = this.#batches.length === 0
      Deferred.doneUnsafe(batch.written, Effect.void)
      return isLast ? Effect.void : this.#writeBatches()
    })
  }

  #refuseWrites(error: TransportError): void {
    const failed = Effect.fail((this.#failure ??= error))
    for (const { written } of this.#batches.splice(0)) Deferred.doneUnsafe(written, failed)
  }
}
