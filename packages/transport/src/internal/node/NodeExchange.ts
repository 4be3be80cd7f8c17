/** What both HTTP versions share: Node's streams as an `Exchange`, with no queue or fiber between. */
import type { IncomingHttpHeaders } from "node:http"
import type { Readable, Writable } from "node:stream"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type { Exchange, Headers, Response } from "../../Http.ts"
import type { TransportError } from "../../TransportError.ts"
import { closed } from "../errors.ts"
import { afterReads } from "./afterReads.ts"

/** Past this many unread bytes we stop reading, and flow control holds the server back. */
const HIGH_WATER_BYTES = 64 * 1024
/**
 * Fewer bytes than this wait for whatever else the same read of the socket brings. Waking the reader costs far more
 * than a delta does, so a process that falls behind catches up in batches.
 */
const SMALL_BYTES = 4096
/** How long a finished exchange may take to end by itself before it is reset. */
export const LINGER_MS = 1000

type Read = Effect.Effect<Uint8Array | undefined, TransportError>
type Failure = Effect.Effect<never, TransportError>

/** Most exchanges close with nobody waiting, so the error is made only on demand. */
export const CLOSED: Failure = Effect.suspend(() => Effect.fail(closed()))

export const toHeaders = (headers: IncomingHttpHeaders): Headers =>
  Object.fromEntries(
    Object.entries(headers)
      .filter(([name]) => !name.startsWith(":"))
      .map(([name, value]) => [name, String(value)]),
  )

export abstract class NodeExchange implements Exchange {
  readonly #request: Writable
  readonly #response = Deferred.makeUnsafe<Response, TransportError>()
  #body: Readable | undefined
  #chunks: Array<Buffer> = []
  #unreadBytes = 0
  /** What follows a write of ours is most likely the server's next request, which should not wait. */
  #hasWritten = false
  /** What a read gives once the chunks are gone. */
  #ending: Read | undefined
  /** Why writes fail. */
  #failure: Failure | undefined
  #reader: ((result: Read) => void) | undefined
  #writer: ((result: Effect.Effect<void, TransportError>) => void) | undefined
  /** Whether the caller has all that it wants of the reply. */
  protected isFinished = false

  constructor(request: Writable) {
    this.#request = request
  }

  abstract trailers(): Headers

  /** Ends the exchange, by a reset if it is unfinished. */
  abstract close(): Effect.Effect<void>

  get response(): Effect.Effect<Response, TransportError> {
    return Deferred.await(this.#response)
  }

  readonly read: Read = Effect.callback((resume) => {
    if (this.#chunks.length > 0) resume(this.#take)
    else if (this.#ending !== undefined) resume(this.#ending)
    else this.#reader = resume
  })

  /** A chunk leaves the queue only when its reader runs, so one that is interrupted loses nothing. */
  readonly #take: Read = Effect.sync(() => {
    const chunks = this.#chunks
    const joins = chunks.length > 1 && (chunks[0]?.length ?? 0) < SMALL_BYTES
    const chunk = joins ? Buffer.concat(chunks) : chunks[0]
    this.#chunks = joins ? [] : chunks.slice(1)
    this.#unreadBytes -= chunk?.length ?? 0
    if (this.#chunks.length === 0 && this.#body?.readableFlowing === false) this.#body.resume()
    return chunk
  })

  write(bytes: Uint8Array, isLast: boolean): Effect.Effect<void, TransportError> {
    return Effect.callback((resume) => {
      if (this.#failure !== undefined || this.#request.writableEnded) return resume(this.#failure ?? CLOSED)
      this.#writer = resume
      this.#hasWritten = true
      // A write that fails is answered by `fail`, which knows the reason.
      const onWritten = (error?: Error | null): void => {
        if (error || this.isBroken()) return
        this.#writer = undefined
        resume(Effect.void)
      }
      if (isLast) this.#request.end(bytes, onWritten)
      else this.#request.write(bytes, onWritten)
    })
  }

  finish(): void {
    this.isFinished = true
    this.#chunks = []
    this.#body?.resume()
  }

  /** Node reports some writes that a reset cut off as successes. */
  protected abstract isBroken(): boolean

  protected get hasResponse(): boolean {
    return Deferred.isDoneUnsafe(this.#response)
  }

  protected respond(status: number, headers: IncomingHttpHeaders): void {
    Deferred.doneUnsafe(this.#response, Effect.succeed({ status, headers: toHeaders(headers) }))
  }

  protected readFrom(body: Readable): void {
    this.#body = body
    body.on("data", (chunk: Buffer) => {
      if (this.isFinished || this.#ending !== undefined) return
      this.#chunks.push(chunk)
      this.#unreadBytes += chunk.length
      const isUrgent = this.#hasWritten || this.#unreadBytes >= SMALL_BYTES
      this.#hasWritten = false
      if (isUrgent) this.#wake(this.#take)
      else if (this.#chunks.length === 1) afterReads(() => this.#chunks.length > 0 && this.#wake(this.#take))
      if (this.#chunks.length > 0 && this.#unreadBytes > HIGH_WATER_BYTES) body.pause()
    })
  }

  /** The body has come to its clean end. */
  protected end(): void {
    this.#ending ??= Effect.undefined
    this.#wake(this.read)
  }

  /** Fails whatever waits. Bytes that have arrived are still read first, and a body that has ended stays whole. */
  protected fail(failure: Failure): void {
    if (this.#failure !== undefined) return
    this.#failure = failure
    if (this.#ending === undefined) {
      this.#ending = failure
      for (let chunk: unknown; Buffer.isBuffer((chunk = this.#body?.read()));) this.#chunks.push(chunk)
    }
    Deferred.doneUnsafe(this.#response, failure)
    this.#writer?.(failure)
    this.#wake(this.read)
  }

  #wake(result: Read): void {
    const reader = this.#reader
    this.#reader = undefined
    reader?.(result)
  }
}
