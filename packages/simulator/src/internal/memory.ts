/** HTTP without sockets: the real transport on one side, the fake service on the other. */
import type { Exchange, Http, Request, Response } from "@caretwire/transport/Http"
import { type Reason, TransportError } from "@caretwire/transport/TransportError"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { Service } from "./Service.ts"
import type { Listener, Wire } from "./wire.ts"

/** How much may wait unread before the server's writes do, like a flow control window. */
const WINDOW_BYTES = 256 * 1024

const lost = (reason: Reason, what: string): TransportError =>
  new TransportError({ reason, message: `The simulator ${what}.`, code: "unavailable", isRetryable: true })

const connect = (service: Service, request: Request): Exchange & { readonly close: () => void } => {
  const response = Deferred.makeUnsafe<Response, TransportError>()
  const [readable, writable] = [Latch.makeUnsafe(false), Latch.makeUnsafe(true)]
  const chunks: Array<Uint8Array> = []
  let unread = 0
  let ending: Effect.Effect<undefined, TransportError> | undefined
  // The service may end the exchange before it has returned its listener.
  let listener: Listener | undefined = undefined

  const push = (bytes: Uint8Array): void => {
    if (ending !== undefined || bytes.length === 0) return
    chunks.push(bytes)
    if ((unread += bytes.length) > WINDOW_BYTES) writable.closeUnsafe()
    readable.openUnsafe()
  }
  const finish = (error?: TransportError): void => {
    ending ??= error === undefined ? Effect.undefined : Effect.fail(error)
    if (error !== undefined) Deferred.doneUnsafe(response, Effect.fail(error))
    readable.openUnsafe()
    listener?.close()
  }
  const wire: Wire = {
    respond: (status, headers) => void Deferred.doneUnsafe(response, Effect.succeed({ status, headers })),
    write: (bytes) =>
      Effect.andThen(
        Effect.sync(() => push(bytes)),
        writable.await,
      ),
    end: (last) => {
      if (last !== undefined) push(last)
      finish()
    },
    reset: (rstCode) => finish(lost({ _tag: "Reset", rstCode }, `reset the stream (HTTP/2 error code ${rstCode})`)),
    goAway: (errorCode) => (errorCode === 0 ? undefined : finish(lost({ _tag: "GoAway", errorCode }, "sent GOAWAY"))),
    drop: () => finish(lost({ _tag: "Reset" }, "dropped the connection")),
  }
  const { data, end } = (listener = service.accept(request, wire))

  const read: Exchange["read"] = Effect.suspend(() => {
    const chunk = chunks.shift()
    if (chunk !== undefined) {
      if ((unread -= chunk.length) <= WINDOW_BYTES) writable.openUnsafe()
      return Effect.succeed(chunk)
    }
    if (ending !== undefined) return ending
    readable.closeUnsafe()
    return Effect.andThen(readable.await, read)
  })
  return {
    write: (bytes, isLast) =>
      ending ??
      Effect.sync(() => {
        data(bytes)
        if (isLast) end()
      }),
    response: Deferred.await(response),
    read,
    trailers: () => ({}),
    close: () => finish(ending === undefined ? lost({ _tag: "Reset" }, "has closed the stream") : undefined),
  }
}

export const memoryHttp = (service: Service): Http => ({
  open: (request) =>
    Effect.acquireRelease(
      Effect.sync(() => connect(service, request)),
      ({ close }) => Effect.sync(close),
    ),
})
