/** Makes one connection: name lookup, TCP, a proxy's tunnel, TLS. Names are resolved afresh each time. */
import * as Net from "node:net"
import { unescape } from "node:querystring"
import * as Tls from "node:tls"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type * as Tracer from "effect/Tracer"
import type { TransportError } from "../../TransportError.ts"
import { addressOf, hostOf, portOf } from "../url.ts"
import * as Faults from "./faults.ts"
import { request } from "./request.ts"

/** Node's 250 ms gives up on an address too soon over a slow link. */
const ADDRESS_ATTEMPT_MS = 1000

/** How to reach one origin. */
export interface Path {
  readonly target: URL
  readonly proxy: URL | undefined
  readonly trust: Tls.SecureContext | undefined
  /** Told of each stage that has succeeded. With a proxy, `resolved` and `connected` are about the proxy. */
  readonly onStage?: (stage: Stage, detail: string) => void
}

export type Stage = "resolved" | "connected" | "tunnelled" | "secured"

type Dial = Effect.Effect<Net.Socket, TransportError>

/** A socket to the target, on which one of `protocols` may have been negotiated. */
export const dial = (path: Path, protocols: ReadonlyArray<string>): Dial => {
  const { target, proxy } = path
  const plain = proxy === undefined ? connect(path, target) : throughProxy(path, proxy)
  if (target.protocol === "http:") return plain
  return Effect.tap(
    Effect.flatMap(plain, (socket) => secure(path, target, socket, protocols)),
    (socket) => Effect.sync(() => path.onStage?.("secured", `${socket.getProtocol()}, with a trusted certificate`)),
  )
}

/** Gives the making of a connection its span. A failure is recorded by its type, without a message or a stack. */
export const traced = <A>(
  path: Path,
  version: string,
  connecting: Effect.Effect<A, TransportError>,
): typeof connecting =>
  Effect.flatMap(connectSpan(path, version), (span) =>
    Effect.onExit(connecting, (exit) =>
      Effect.map(Clock.currentTimeNanos, (now) => {
        const type = Option.getOrUndefined(Exit.findErrorOption(exit))?.reason._tag
        if (type !== undefined) span.attribute("error.type", type)
        span.end(now, type === undefined ? Exit.void : Exit.fail(type))
      }),
    ),
  )

const connectSpan = (path: Path, version: string): Effect.Effect<Tracer.Span> =>
  Effect.makeSpan("connect", {
    kind: "client",
    attributes: {
      "server.address": hostOf(path.target),
      "server.port": portOf(path.target),
      "network.protocol.name": "http",
      "network.protocol.version": version,
      "caretwire.proxied": path.proxy !== undefined,
    },
  })

const connect = (path: Path, url: URL): Dial =>
  Effect.callback((resume) => {
    const options = { host: hostOf(url), port: portOf(url), noDelay: true }
    const socket = Net.connect({ ...options, autoSelectFamilyAttemptTimeout: ADDRESS_ATTEMPT_MS })
    socket.once("lookup", (error, address) => error || path.onStage?.("resolved", `${url.hostname} is ${address}`))
    // This and the other error listeners stay for the socket's life, so that no late error is uncaught.
    socket.on("error", (error) => resume(Effect.fail(Faults.unreachable(url, error))))
    socket.once("connect", () => {
      path.onStage?.("connected", `connected to ${addressOf(url)}`)
      resume(Effect.succeed(socket))
    })
    return Effect.sync(() => socket.destroy())
  })

const secure = (
  path: Path,
  url: URL,
  plain: Net.Socket,
  protocols: ReadonlyArray<string>,
): Effect.Effect<Tls.TLSSocket, TransportError> =>
  Effect.callback((resume) => {
    const host = hostOf(url)
    const socket = Tls.connect({
      socket: plain,
      host,
      ALPNProtocols: [...protocols],
      ...(Net.isIP(host) === 0 && { servername: host }),
      ...(path.trust && { secureContext: path.trust }),
    })
    socket.on("error", (error: Error) => {
      socket.destroy()
      resume(Effect.fail(Faults.handshakeFailed(url, error, Boolean(socket.authorizationError))))
    })
    socket.once("secureConnect", () => resume(Effect.succeed(socket)))
    return Effect.sync(() => socket.destroy())
  })

const throughProxy = (path: Path, proxy: URL): Dial =>
  connect(path, proxy).pipe(
    Effect.flatMap((socket): Dial =>
      proxy.protocol === "https:" ? secure(path, proxy, socket, ["http/1.1"]) : Effect.succeed(socket),
    ),
    Effect.mapError((error) => Faults.proxyUnreachable(proxy, error)),
    Effect.flatMap((socket) => tunnel(path, proxy, socket)),
  )

const tunnel = (path: Path, proxy: URL, socket: Net.Socket): Dial =>
  Effect.callback((resume) => {
    const address = addressOf(path.target)
    const credentials = Buffer.from(`${unescape(proxy.username)}:${unescape(proxy.password)}`).toString("base64")
    const headers = {
      host: address,
      connection: "keep-alive",
      ...((proxy.username || proxy.password) && { "proxy-authorization": `Basic ${credentials}` }),
    }
    const fail = (error: TransportError): void => {
      socket.destroy()
      resume(Effect.fail(error))
    }
    request({ method: "CONNECT", path: address, headers, createConnection: () => socket })
      .on("error", (error) => fail(Faults.proxyUnreachable(proxy, Faults.lost(proxy, error))))
      .once("connect", ({ statusCode = 0 }, _, early) => {
        if (statusCode < 200 || statusCode > 299) return fail(Faults.tunnelRefused(proxy, path.target, statusCode))
        // A cleartext HTTP/2 server speaks first, and its settings may arrive with the proxy's answer.
        if (early.length > 0) socket.unshift(early)
        path.onStage?.("tunnelled", `${addressOf(proxy)} opened a tunnel`)
        resume(Effect.succeed(socket))
      })
      .end()
    return Effect.sync(() => socket.destroy())
  })
