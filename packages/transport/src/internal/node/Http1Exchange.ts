/** One HTTP/1.1 request, on a socket that it has to itself. */
import type { IncomingMessage } from "node:http"
import type { Socket } from "node:net"
import * as Effect from "effect/Effect"
import type { Headers, Request } from "../../Http.ts"
import * as Faults from "./faults.ts"
import { request } from "./request.ts"
import { CLOSED, LINGER_MS, NodeExchange, toHeaders } from "./NodeExchange.ts"

export class Http1Exchange extends NodeExchange {
  readonly #socket: Socket
  #reply: IncomingMessage | undefined
  #lingerTimer: NodeJS.Timeout | undefined
  #isReleased = false

  /** `onReusable` is called if the socket can carry another request. */
  constructor(socket: Socket, { method, url, headers }: Request, onReusable: (reply: IncomingMessage) => void) {
    const outgoing = request({
      method,
      path: url.pathname + url.search,
      headers: { ...headers, host: url.host, connection: "keep-alive" },
      createConnection: () => socket,
    })
    super(outgoing)
    this.#socket = socket
    const onLoss = (error?: Error): void => this.fail(Effect.suspend(() => Effect.fail(Faults.lost(url, error))))
    outgoing.on("error", onLoss)
    outgoing.on("response", (reply) => {
      this.#reply = reply
      this.readFrom(reply)
      reply.on("error", onLoss)
      // Node frees the socket a tick later, and the reader's next request should find it.
      reply.on("end", () => process.nextTick(() => this.end()))
      this.respond(reply.statusCode ?? 0, reply.headers)
    })
    outgoing.on("close", () => {
      this.#isReleased = true
      clearTimeout(this.#lingerTimer)
      if (this.#reply?.complete && socket.readyState === "open") onReusable(this.#reply)
      else if (!this.#reply?.complete) onLoss()
    })
  }

  trailers(): Headers {
    return toHeaders(this.#reply?.trailers ?? {})
  }

  close(): Effect.Effect<void> {
    this.fail(CLOSED)
    if (this.#isReleased) return Effect.void
    const socket = this.#socket.unref()
    if (this.isFinished) this.#lingerTimer = setTimeout(() => socket.destroy(), LINGER_MS).unref()
    else socket.destroy()
    return Effect.void
  }

  protected isBroken(): boolean {
    return this.#socket.destroyed
  }
}
