/** The two HTTP transports, on a `fetch` that follows caretwire's proxy rules and bounds each message. */
import {
  type FetchLike,
  isJSONRPCRequest,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { tooLarge } from "./errors.ts"
import { failureOf } from "./failure.ts"
import type { RemoteServer } from "./Server.ts"

/** In an event stream each line is a message of its own. */
export const bounded =
  (fetch: FetchLike, limit: number): FetchLike =>
  async (url, init) => {
    const response = await fetch(url, init)
    const isStream = response.headers.get("content-type")?.includes("text/event-stream")
    let size = 0
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, next) => {
        const [first, last] = isStream ? [chunk.indexOf(0x0a), chunk.lastIndexOf(0x0a)] : [-1, -1]
        if ((size += first === -1 ? chunk.length : first) > limit) throw new Error(tooLarge(limit))
        if (last !== -1) size = chunk.length - last
        next.enqueue(chunk)
      },
    })
    return new Response(response.body?.pipeThrough(counter), response)
  }

/** The official transport lets a request wait for ever when its stream ends without an answer. */
class StreamableTransport extends StreamableHTTPClientTransport {
  lastError = ""

  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.()
      // The client ignores a second answer to a request.
      if (isJSONRPCRequest(message))
        this.onmessage?.(failureOf(message.id, `The server's reply ended without an answer. ${this.lastError}`.trim()))
    }
    this.lastError = ""
    return super.send(message, { ...options, onRequestStreamEnd })
  }
}

export const urlOf = (server: RemoteServer): Effect.Effect<URL, Error> => {
  const url = URL.parse(server.url)
  if (url === null || !/^https?:$/.test(url.protocol))
    return Effect.fail(new Error("Its url is not an http or https URL."))
  return url.username || url.password
    ? Effect.fail(new Error("Its url holds a password. Send that in an Authorization header instead."))
    : Effect.succeed(url)
}

/** The session, if the server keeps one, ends with the scope. */
export const openHttp = Effect.fnUntraced(function* (
  server: RemoteServer,
  kind: "http" | "sse",
  limit: number,
  fetch: FetchLike,
): Effect.fn.Return<Transport, Error, Scope.Scope> {
  const url = yield* urlOf(server)
  const settings = { fetch: bounded(fetch, limit), requestInit: { headers: { ...server.headers } } }
  if (kind === "sse") {
    const transport = new SSEClientTransport(url, settings)
    // The session dies with its stream, so reopening the stream alone would not help.
    transport.onerror = (error) => void ("event" in error && queueMicrotask(() => void transport.close()))
    return transport
  }
  const transport = new StreamableTransport(url, settings)
  transport.onerror = ({ message }) => void (transport.lastError = message)
  return transport
})

/** Tells the server that it can forget the session. */
export const endSession = (transport: Transport): Effect.Effect<void> =>
  transport instanceof StreamableTransport
    ? Effect.tryPromise(() => transport.terminateSession()).pipe(
        Effect.interruptible,
        Effect.timeout("1 second"),
        Effect.ignore,
      )
    : Effect.void
