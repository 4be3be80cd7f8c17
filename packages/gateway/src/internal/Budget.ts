/** Bounds the bytes of the requests and answers in progress, and the readers that leave an answer waiting in memory. */
import type { Socket } from "node:net"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { type Refusal, refusal } from "./Refusal.ts"

/** How long a request may wait for room, a body take to arrive, and a reader take nothing. */
export const PATIENCE_SECONDS = 60

/** An answer takes its room in pieces of this size. The first comes with the request, which bounds their number too. */
const PIECE_BYTES = 64 << 10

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

/** What one request has of the budget. */
export interface Share {
  /** Waits until there is room for a request of this size. */
  readonly reserve: (bytes: number) => Effect.Effect<void, Refusal>
  /** Waits until there is room for this much more of its answer. It never gives up, since the step has begun. */
  readonly extend: (bytes: number) => Effect.Effect<void>
}

export type Connection = Pick<Socket, "bytesWritten" | "writableLength" | "destroy">

export class Budget {
  readonly #maxBytes: number
  readonly #bytes: Semaphore.Semaphore
  readonly #stalledReaders: Semaphore.Semaphore
  /** Requests that each hold some room and wait for more would wait for ever, so one at a time may pass the bound. */
  readonly #overdraft = Semaphore.makeUnsafe(1)
  readonly #unsized = Semaphore.makeUnsafe(MAX_UNSIZED_BODIES)

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
    this.#bytes = Semaphore.makeUnsafe(maxBytes)
    this.#stalledReaders = Semaphore.makeUnsafe(Math.ceil(maxBytes / BYTES_PER_STALLED_READER))
  }

  /** It is empty at first, and is given back when the scope closes. */
  share(scope: Scope.Scope): Share {
    let [used, held] = [0, 0]
    const makeRoom = Effect.suspend(() => {
      // A request that is larger than the whole budget runs alone.
      const more = Math.min(used + PIECE_BYTES, this.#maxBytes) - held
      if (more <= 0) return Effect.void
      const room = Effect.map(this.#bytes.takeScoped(more), () => void (held += more))
      const overdraft = Effect.map(this.#overdraft.takeScoped(1), () => void (held = Infinity))
      return Scope.provide(held === 0 ? room : Effect.race(room, overdraft), scope)
    })
    return {
      reserve: (bytes) =>
        Effect.suspend(() => ((used = Math.max(used, bytes)) < held ? Effect.void : patiently(makeRoom))),
      extend: (bytes) => Effect.suspend(() => ((used += bytes) < held ? Effect.void : makeRoom)),
    }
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
