/**
 * Serves the routes on `node:http`. `NodeHttpServer` would do this, but it always loads `ws`, which cannot start inside an
 * ES module bundle. This has only what the routes use: a body that is read on demand, and bytes or a stream in reply.
 */
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Headers from "effect/http/Headers"
import * as HttpEffect from "effect/http/HttpEffect"
import * as HttpServerRequest from "effect/http/HttpServerRequest"
import type { HttpServerResponse } from "effect/http/HttpServerResponse"
import * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import type { Connection } from "./Budget.ts"

/** A web `Request` does not show its connection. */
export const CurrentConnection = Context.Reference<Connection | undefined>("caretwire/gateway/CurrentConnection", {
  defaultValue: () => undefined,
})

/** Takes nothing from the socket until it is read. To cancel it leaves the socket open, for the refusal. */
const bodyOf = (incoming: IncomingMessage): ReadableStream<Uint8Array> => {
  const chunks = incoming.iterator({ destroyOnReturn: false })
  return new ReadableStream(
    {
      pull: (controller) =>
        chunks.next().then(({ done, value }) => (done ? controller.close() : controller.enqueue(value))),
      cancel: () => void chunks.return?.().then(() => incoming.resume()),
    },
    { highWaterMark: 0 },
  )
}

const toRequest = (incoming: IncomingMessage): HttpServerRequest.HttpServerRequest => {
  // `Request` throws at TRACE. Like PATCH, it is the method of no route.
  const method = incoming.method === "TRACE" ? "PATCH" : (incoming.method ?? "GET")
  const init = method === "POST" ? { method, body: bodyOf(incoming), duplex: "half" as const } : { method }
  return HttpServerRequest.fromWeb(new Request("http://localhost", init)).modify({
    url: incoming.url ?? "/",
    headers: Headers.fromInput(incoming.headers),
  })
}

const write = (outgoing: ServerResponse, bytes: Uint8Array): Effect.Effect<void> =>
  outgoing.write(bytes)
    ? Effect.void
    : Effect.callback((resume) => void outgoing.once("drain", () => resume(Effect.void)))

/** Ends once the last byte has left, so that the request counts until then. */
const respond = (outgoing: ServerResponse, { status, headers, body }: HttpServerResponse): Effect.Effect<void> =>
  Effect.gen(function* () {
    outgoing.writeHead(status, headers)
    if (body._tag === "Stream") yield* Stream.runForEach(Stream.orDie(body.stream), (bytes) => write(outgoing, bytes))
    const last = body._tag === "Uint8Array" ? body.body : undefined
    yield* Effect.callback((resume) => void outgoing.end(last, () => resume(Effect.void)))
  }).pipe(
    Effect.interruptible,
    // A response that merely ended would pass for a whole one.
    Effect.onError(() => Effect.sync(() => outgoing.destroy())),
  )

/** A client that leaves interrupts its request, and closing the scope interrupts them all. */
export const makeListener = Effect.fnUntraced(function* (
  app: Effect.Effect<HttpServerResponse, never, HttpServerRequest.HttpServerRequest | Scope.Scope>,
): Effect.fn.Return<RequestListener, never, Scope.Scope> {
  const context = yield* Effect.context()
  const scope = yield* Scope.fork(yield* Effect.scope, "parallel")
  return (incoming, outgoing) => {
    const { socket } = incoming
    const services = context.pipe(
      Context.add(HttpServerRequest.HttpServerRequest, toRequest(incoming)),
      Context.add(CurrentConnection, socket),
    )
    const handled = HttpEffect.toHandled(app, (_, response) => respond(outgoing, response))
    const fiber = Fiber.runIn(Effect.runForkWith(services)(handled), scope)
    // The response does not tell: one that ends on a dead socket seems finished, and a pipelined one never closes.
    const leave = (): void => fiber.interruptUnsafe()
    socket.once("close", leave)
    fiber.addObserver(() => socket.off("close", leave))
  }
})
