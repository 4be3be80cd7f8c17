/** The HTTP/1.1 connections to one origin: one for each open exchange, kept alive in between. */
import type { IncomingMessage } from "node:http"
import type { Socket } from "node:net"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Exchange, Request } from "../../Http.ts"
import type { TransportError } from "../../TransportError.ts"
import { within } from "../call.ts"
import { type Path, dial, traced } from "./dial.ts"
import { Http1Exchange } from "./Http1Exchange.ts"

/** An append is never resent, so a socket must be given up before its server may close it. */
const KEEP_ALIVE_MARGIN_MS = 1000
const KEEP_ALIVE_MS = 15_000

export class Http1Pool {
  readonly #path: Path
  readonly #idleTimeoutMs: number
  readonly #sockets = new Set<Socket>()
  /** Each idle socket, with the function that ends its rest. */
  readonly #idle = new Map<Socket, () => void>()

  constructor(path: Path, idleTimeoutMs: number) {
    this.#path = path
    this.#idleTimeoutMs = Math.min(idleTimeoutMs, KEEP_ALIVE_MS)
  }

  open(request: Request): Effect.Effect<Exchange, TransportError, Scope.Scope> {
    const connect = within(traced(this.#path, "1.1", this.#connect()), "connect", request.connectTimeoutMs)
    return Effect.uninterruptibleMask((restore) =>
      Effect.acquireRelease(
        Effect.suspend(() => {
          const idle = this.#takeIdle()
          return idle === undefined
            ? Effect.map(restore(connect), (socket) => this.#start(socket, request))
            : Effect.succeed(this.#start(idle, request))
        }),
        (exchange) => exchange.close(),
      ),
    )
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy()
  }

  #connect(): Effect.Effect<Socket, TransportError> {
    return Effect.map(dial(this.#path, ["http/1.1"]), (socket) => {
      this.#sockets.add(socket)
      return socket.unref().once("close", () => this.#sockets.delete(socket))
    })
  }

  #start(socket: Socket, request: Request): Http1Exchange {
    if (!request.isBackground) socket.ref()
    return new Http1Exchange(socket, request, (reply) => this.#rest(socket, reply))
  }

  #takeIdle(): Socket | undefined {
    for (const [socket, wake] of this.#idle) {
      wake()
      if (socket.readyState === "open") return socket
    }
    return undefined
  }

  #rest(socket: Socket, reply: IncomingMessage): void {
    const hint = /timeout=(\d+)/.exec(String(reply.headers["keep-alive"]))?.[1]
    const millis = Math.min(this.#idleTimeoutMs, Number(hint ?? Infinity) * 1000 - KEEP_ALIVE_MARGIN_MS)
    const evict = (): void => void socket.destroy()
    if (millis <= 0) return evict()
    const timer = setTimeout(evict, millis).unref()
    const wake = (): void => {
      clearTimeout(timer)
      socket.off("data", evict).off("close", wake)
      this.#idle.delete(socket)
    }
    // Bytes that come unasked, such as a parting 408, would pass for the next reply.
    socket.unref().on("data", evict).on("close", wake)
    this.#idle.set(socket, wake)
  }
}
