/** The HTTP/2 connections to one origin. It makes another when all are full, and shares those still being made. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import type { Exchange, Request } from "../../Http.ts"
import type { TransportError } from "../../TransportError.ts"
import { within } from "../call.ts"
import { closed } from "../errors.ts"
import { type Path, traced } from "./dial.ts"
import * as Faults from "./faults.ts"
import { type Http2Connection, type Upkeep, connect } from "./Http2Connection.ts"

/** A connection that is being made. */
interface Pending {
  readonly fiber: Fiber.Fiber<Http2Connection, TransportError>
  waiters: number
  /** Set when a waiter gives up, so that later calls do not queue behind a stalled handshake. */
  isStale: boolean
}

export class Http2Pool {
  readonly #path: Path
  readonly #upkeep: Upkeep
  readonly #connections = new Set<Http2Connection>()
  readonly #pending = new Set<Pending>()
  /** The stream limit of the last connection, as a guess at the next one's. */
  #expectedCapacity = Infinity

  constructor(path: Path, upkeep: Upkeep) {
    this.#path = path
    this.#upkeep = upkeep
  }

  open(request: Request): Effect.Effect<Exchange, TransportError, Scope.Scope> {
    return Effect.flatMap(this.#tryOpen(request), (exchange) =>
      exchange === undefined
        ? Effect.andThen(within(this.#awaitConnection(), "connect", request.connectTimeoutMs), this.open(request))
        : Effect.succeed(exchange),
    )
  }

  close(): Effect.Effect<void> {
    for (const connection of this.#connections) connection.destroy()
    return Fiber.interruptAll([...this.#pending].map(({ fiber }) => fiber))
  }

  #tryOpen(request: Request): Effect.Effect<Exchange | undefined, never, Scope.Scope> {
    return Effect.uninterruptible(
      Effect.suspend(() => {
        for (const connection of this.#connections) if (connection.hasRoom) return connection.open(request)
        return Effect.undefined
      }),
    )
  }

  #awaitConnection(): Effect.Effect<void, TransportError> {
    return Effect.acquireUseRelease(
      this.#join(),
      ({ fiber }) =>
        Effect.flatMap(Fiber.await(fiber), (exit) => {
          if (Exit.isFailure(exit)) return Exit.hasInterrupts(exit) ? Effect.fail(closed()) : Effect.asVoid(exit)
          // Dialling again at once would hammer a server that turns every connection away.
          return exit.value.isOpen ? Effect.void : Effect.fail(Faults.lost(this.#path.target))
        }),
      (pending) => {
        pending.isStale = true
        if (--pending.waiters > 0) return Effect.void
        this.#pending.delete(pending)
        return Fiber.interrupt(pending.fiber)
      },
    )
  }

  #join(): Effect.Effect<Pending> {
    return Effect.withFiberSucceed((parent) => {
      let pending = [...this.#pending].find(({ waiters, isStale }) => !isStale && waiters < this.#expectedCapacity)
      if (pending === undefined) {
        pending = { fiber: Effect.runForkWith(parent.context)(this.#connect()), waiters: 0, isStale: false }
        this.#pending.add(pending)
      }
      pending.waiters++
      return pending
    })
  }

  #connect(): Effect.Effect<Http2Connection, TransportError> {
    const adopt = (connection: Http2Connection): Http2Connection => {
      this.#connections.add(connection)
      this.#expectedCapacity = connection.capacity
      connection.onClose(() => this.#connections.delete(connection))
      connection.hold(0)
      return connection
    }
    return traced(this.#path, "2", Effect.map(connect(this.#path, this.#upkeep), adopt))
  }
}
