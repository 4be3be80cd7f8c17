/** The fake service on a port: HTTP/2 and HTTP/1.1 together, in clear or over TLS. */
import * as http from "node:http"
import * as http2 from "node:http2"
import * as net from "node:net"
import type { Readable, Writable } from "node:stream"
import * as tls from "node:tls"
import * as Effect from "effect/Effect"
import type { Service } from "./Service.ts"
import type { Head, Wire } from "./wire.ts"

const ignore = (): void => {}

const headOf = (version: Head["version"], method = "", path = "", given: http.IncomingHttpHeaders): Head => ({
  version,
  method,
  url: new URL(`http://simulator/${path.slice(1)}`),
  headers: Object.fromEntries(Object.entries(given).map(([name, value]) => [name, String(value)])),
})

/** Writes to a stream that has ended or failed are lost, as they are on a network. */
const bodyOf = (stream: Writable): Pick<Wire, "write" | "end"> => ({
  write: (bytes) =>
    Effect.callback((resume) => {
      if (!stream.writableEnded && !stream.destroyed) stream.write(bytes, () => resume(Effect.void))
    }),
  end: (last) => void (stream.writableEnded || stream.destroyed || stream.end(last)),
})

const serve = (service: Service, head: Head, wire: Wire, request: Readable, response: Writable): void => {
  const { data, end, close } = service.accept(head, wire)
  request.on("error", ignore).on("data", data).on("end", end)
  response.on("error", ignore).on("close", close)
}

const serveStream = (service: Service, socket: net.Socket, stream: http2.ServerHttp2Stream, head: Head): void => {
  const { session } = stream
  const wire: Wire = {
    ...bodyOf(stream),
    respond: (status, headers) =>
      void (stream.closed || stream.headersSent || stream.respond({ ...headers, ":status": status })),
    // Closing with a code would end the body cleanly first, which a peer could not tell from a truncation.
    reset: (code) =>
      code === http2.constants.NGHTTP2_INTERNAL_ERROR ? void stream.destroy(new Error("reset")) : stream.close(code),
    goAway: (code) => (code === 0 ? session?.close() : session?.destroy(new Error("GOAWAY"), code)),
    drop: () => void socket.destroy(),
  }
  serve(service, head, wire, stream, stream)
}

const serveRequest = (service: Service, request: http.IncomingMessage, response: http.ServerResponse): void => {
  const drop = (): void => void request.socket.destroy()
  const wire: Wire = {
    ...bodyOf(response),
    respond: (status, headers) => void (response.headersSent || response.writeHead(status, headers).flushHeaders()),
    reset: drop,
    goAway: (code) => (code === 0 ? undefined : drop()),
    drop,
  }
  serve(service, headOf("http1", request.method, request.url, request.headers), wire, request, response)
}

export interface Listening {
  readonly server: net.Server
  readonly sockets: ReadonlySet<net.Socket>
}

export const createServer = (
  service: Service,
  httpVersion: "both" | Head["version"],
  identity: Pick<tls.TlsOptions, "key" | "cert"> | undefined,
): Listening => {
  const sockets = new Set<net.Socket>()
  const http1 = http.createServer({ keepAliveTimeout: 0 }, (request, response) =>
    serveRequest(service, request, response),
  )

  const serveHttp2 = (socket: net.Socket): void => {
    const settings = { initialWindowSize: 4 * 1024 * 1024 }
    http2
      .createServer({ settings, maxSessionMemory: 1024, streamResetBurst: 1e9, streamResetRate: 1e9 })
      .on("stream", (stream, headers) =>
        serveStream(service, socket, stream, headOf("http2", headers[":method"], headers[":path"], headers)),
      )
      .emit("connection", socket)
  }
  // Without TLS nothing is negotiated, so the first bytes must tell the two apart.
  const dispatch = (socket: net.Socket): void =>
    void socket.on("error", ignore).once("data", (first: Buffer) => {
      const isHttp2 = first.toString("latin1", 0, 3) === "PRI"
      socket.setNoDelay().pause().unshift(first)
      if (isHttp2 && httpVersion !== "http1") return serveHttp2(socket)
      if (httpVersion === "http2") return void socket.destroy()
      http1.emit("connection", socket)
      socket.resume()
    })

  const ALPNProtocols = { both: ["h2", "http/1.1"], http2: ["h2"], http1: ["http/1.1"] }[httpVersion]
  const server = identity ? tls.createServer({ ...identity, ALPNProtocols }, dispatch) : net.createServer(dispatch)
  server.on("connection", (socket: net.Socket) => {
    sockets.add(socket)
    socket.on("close", () => sockets.delete(socket))
  })
  return { server, sockets }
}
