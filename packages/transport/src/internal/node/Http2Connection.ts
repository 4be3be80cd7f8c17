/**
 * One HTTP/2 connection. It is open, then draining (after a GOAWAY: its streams go on, and it takes no more), then
 * closed. It holds the process only while it carries a call that is not in the background.
 */
import * as Http2 from "node:http2"
import type { Socket } from "node:net"
import { TLSSocket } from "node:tls"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import type { Exchange, Request } from "../../Http.ts"
import type { TransportError } from "../../TransportError.ts"
import { type Path, dial } from "./dial.ts"
import * as Faults from "./faults.ts"
import { type Carrier, Http2Exchange } from "./Http2Exchange.ts"

const STREAM_WINDOW_BYTES = 4 * 1024 * 1024
const CONNECTION_WINDOW_BYTES = 16 * 1024 * 1024
/** Node's default of 10 resets healthy streams under load. Flow control is what bounds our memory. */
const SESSION_MEMORY_MEGABYTES = 4096
const FLUSH_MS = 500

export interface Upkeep {
  readonly pingIntervalMs: number
  readonly idleTimeoutMs: number
}

/** Connects, and waits for the peer's settings: they prove that it speaks HTTP/2, and give its stream limit. */
export const connect = (path: Path, upkeep: Upkeep): Effect.Effect<Http2Connection, TransportError> =>
  Effect.flatMap(dial(path, ["h2", "http/1.1"]), (socket) =>
    Effect.callback<Http2Connection, TransportError>((resume) => {
      const { target } = path
      const isTls = target.protocol === "https:"
      if (isTls && !(socket instanceof TLSSocket && socket.alpnProtocol === "h2")) {
        socket.destroy()
        return resume(Effect.fail(Faults.notOffered(target)))
      }
      const session = Http2.connect(target.origin, {
        createConnection: () => socket,
        maxSessionMemory: SESSION_MEMORY_MEGABYTES,
        settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES },
      })
      const connection = new Http2Connection(target, session, socket, upkeep)
      // In clear there is no ALPN, and a server that has only HTTP/1.1 hangs up on the preface.
      const onClose = (): void => {
        socket.destroy()
        resume(Effect.fail(isTls ? connection.loss() : Faults.notOffered(target)))
      }
      session.once("error", onClose).once("close", onClose)
      session.once("connect", () => session.destroyed || session.setLocalWindowSize(CONNECTION_WINDOW_BYTES))
      session.once("remoteSettings", () => {
        session.off("error", onClose).off("close", onClose)
        resume(Effect.succeed(connection))
      })
      return Effect.sync(() => connection.destroy())
    }),
  )

export class Http2Connection implements Carrier {
  readonly #url: URL
  readonly #session: Http2.ClientHttp2Session
  readonly #socket: Socket
  readonly #idleTimer: NodeJS.Timeout
  #streams = 0
  #foregroundCalls = 0
  #error: Error | undefined
  #goAway: { readonly errorCode: number; readonly lastStreamId: number } | undefined
  #bytesAtLastCheck = 0
  #isSuspect = false
  /** Those whom the next PING will serve. Undefined while none is under way. */
  #flushers: Array<() => void> | undefined

  constructor(url: URL, session: Http2.ClientHttp2Session, socket: Socket, upkeep: Upkeep) {
    this.#url = url
    this.#session = session
    this.#socket = socket
    this.#idleTimer = setTimeout(() => this.#streams === 0 && this.destroy(), upkeep.idleTimeoutMs).unref()
    // Timers run before sockets are read, so after a long pause a live peer would look silent.
    const pingTimer = setInterval(() => setImmediate(() => this.#checkPeer()), upkeep.pingIntervalMs).unref()
    session.on("goaway", (errorCode, lastStreamId) => void (this.#goAway = { errorCode, lastStreamId }))
    session.on("error", (error) => void (this.#error ??= error))
    session.once("close", () => {
      clearTimeout(this.#idleTimer)
      clearInterval(pingTimer)
    })
  }

  get isOpen(): boolean {
    return !this.#session.closed && !this.#session.destroyed
  }

  /** How many streams the peer allows at once. Past that, Node would queue them in silence. */
  get capacity(): number {
    return Math.max(1, this.#session.remoteSettings.maxConcurrentStreams ?? Infinity)
  }

  get hasRoom(): boolean {
    return this.isOpen && this.#streams < this.capacity
  }

  onClose(listener: () => void): void {
    this.#session.once("close", listener)
  }

  /** Starts a stream at once, and gives the effect that ties it to a scope. */
  open({ method, url, headers, isBackground }: Request): Effect.Effect<Exchange, never, Scope.Scope> {
    const head = { ...headers, ":method": method, ":path": url.pathname + url.search }
    const stream = this.#session.request(head, { endStream: false })
    this.#streams++
    stream.on("close", this.#onStreamClose)
    const weight = isBackground ? 0 : 1
    this.hold(weight)
    const exchange = new Http2Exchange(stream, this)
    const release = (): Effect.Effect<void> => Effect.map(exchange.close(), () => this.hold(-weight))
    return Effect.flatMap(Effect.scope, (scope) => Effect.as(Scope.addFinalizerExit(scope, release), exchange))
  }

  /** Changes the number of calls that keep the process alive. */
  hold(change: number): void {
    this.#foregroundCalls += change
    if (this.#socket.destroyed) return
    if (this.#foregroundCalls > 0) this.#socket.ref()
    else this.#socket.unref()
  }

  /** Fails its streams, tells the peer, and does not wait for it. */
  destroy(error?: Error): void {
    this.#error ??= error
    this.#session.destroy()
    setImmediate(() => this.#socket.destroy())
  }

  explain({ id = 0, rstCode }: Http2.ClientHttp2Stream, error: Error | undefined): TransportError {
    if (this.#goAway !== undefined && id > this.#goAway.lastStreamId) {
      return Faults.wentAway(this.#url, this.#goAway.errorCode)
    }
    return this.#session.destroyed ? this.loss() : Faults.reset(this.#url, rstCode, error)
  }

  loss(): TransportError {
    const errorCode = this.#goAway?.errorCode
    return errorCode ? Faults.wentAway(this.#url, errorCode) : Faults.lost(this.#url, this.#error)
  }

  readonly flush: Effect.Effect<void> = Effect.callback((resume) => {
    const timer = setTimeout(resume, FLUSH_MS, Effect.void)
    const onFlushed = (): void => {
      clearTimeout(timer)
      resume(Effect.void)
    }
    if (this.#flushers === undefined) this.#pingFor([onFlushed])
    else this.#flushers.push(onFlushed)
  })

  /** Servers ration PINGs too, so one serves all who are waiting. */
  #pingFor(flushers: ReadonlyArray<() => void>): void {
    const next: Array<() => void> = []
    this.#flushers = next
    this.#ping(() => {
      this.#flushers = undefined
      if (next.length > 0) this.#pingFor(next)
      for (const onFlushed of flushers) onFlushed()
    })
  }

  /** Node sends no PING once a connection drains, and throws once it is closed. */
  #ping(onAnswer: () => void): void {
    if (this.isOpen) this.#session.ping(onAnswer)
    else setImmediate(onAnswer)
  }

  /** After one silent interval the peer gets a PING. After a second one it is taken for dead. */
  #checkPeer(): void {
    if (!this.isOpen) return
    const isSilent = this.#socket.bytesRead === this.#bytesAtLastCheck
    this.#bytesAtLastCheck = this.#socket.bytesRead
    if (isSilent && this.#isSuspect) this.destroy(new Error("no answer to a PING"))
    else if (isSilent) this.#ping(() => {})
    this.#isSuspect = isSilent
  }

  readonly #onStreamClose = (): void => {
    if (--this.#streams === 0) this.#idleTimer.refresh()
  }
}
