/** Bounds the bytes of the requests in progress, and the readers that leave an answer waiting in memory. */
import type { Socket } from "node:net"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { type Refusal, refusal } from "./Refusal.ts"

/** How long a request may wait for room, a body take to arrive, and a reader take nothing. */
export const PATIENCE_SECONDS = 60

/** What a request counts for however small it is, so that the number of requests is bounded too. */
const LEAST_BYTES = 64 << 10

/** The budget allows one stalled reader for each of these. The buffers behind one hold several times as much. */
const BYTES_PER_STALLED_READER = 2 << 20

/** How many chunked or compressed bodies are read at a time. Their size is known only afterwards. */
const MAX_UNSIZED_BODIES = 4

const BUSY = refusal(429, "server_busy", "The server has too much in progress. Try again.", {
  "retry-after": "1",
  "x-should-retry": "true",
})

const patiently = <R>(wait: Effect.Effect<void, never, R>): Effect.Effect<void, Refusal, R> =>
  Effect.timeoutOrElse(wait, { duration: PATIENCE_SECONDS * 1000, orElse: () => Effect.fail(BUSY) })

/** Waits until the request counts for at least this many bytes. */
export type Reserve = (bytes: number) => Effect.Effect<void, Refusal>

export type Connection = Pick<Socket, "bytesWritten" | "writableLength" | "destroy">

export class Budget {
  readonly #maxBytes: number
  readonly #bytes: Semaphore.Semaphore
  readonly #stalledReaders: Semaphore.Semaphore
  readonly #unsized = Semaphore.makeUnsafe(MAX_UNSIZED_BODIES)

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
    this.#bytes = Semaphore.makeUnsafe(maxBytes)
    this.#stalledReaders = Semaphore.makeUnsafe(Math.ceil(maxBytes / BYTES_PER_STALLED_READER))
  }

  /** One request's share, which is empty at first, and is given back when the scope closes. */
  share(scope: Scope.Scope): Reserve {
    let held = 0
    return (bytes) =>
      Effect.suspend(() => {
        // A request that is larger than the whole budget runs alone.
        const more = Math.min(Math.max(bytes, LEAST_BYTES), this.#maxBytes) - held
        if (more <= 0) return Effect.void
        return this.#bytes.takeScoped(more).pipe(
          Scope.provide(scope),
          Effect.map(() => void (held += more)),
          patiently,
        )
      })
  }

  /** Reads a body of unknown size, when it is its turn. */
  unsized<A>(read: Effect.Effect<A, Refusal>): Effect.Effect<A, Refusal> {
    return Effect.scoped(Effect.andThen(patiently(this.#unsized.takeScoped(1)), read))
  }

  /** Ends once the connection should be cut: its client has long taken nothing, or is one too many that takes nothing. */
  untilStalled(connection: Connection): Effect.Effect<void> {
    const sent = (): number => connection.bytesWritten - connection.writableLength
    const takesNothingForASecond = Effect.suspend(() => {
      const [before, wasWaiting] = [sent(), connection.writableLength > 0]
      return Effect.map(Effect.sleep(1000), () => wasWaiting && sent() === before)
    })
    const outlastsPatience = Effect.gen(function* () {
      for (let second = 1; second < PATIENCE_SECONDS; second++) if (!(yield* takesNothingForASecond)) return false
      return true
    })
    return Effect.gen({ self: this }, function* () {
      while (true) {
        if (!(yield* takesNothingForASecond)) continue
        const verdict = yield* this.#stalledReaders.withPermitsIfAvailable(1)(outlastsPatience)
        if (verdict._tag === "None" || verdict.value) return
      }
    })
  }
}
