/**
 * The seam beneath `Transport`: HTTP exchanges as bytes, with no knowledge of Connect. Sockets implement it, and so does
 * the in-memory simulator, so both run the same framing, deadlines and error handling.
 */
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { TransportError } from "./TransportError.ts"

/** Header values by lower-case name. */
export type Headers = Readonly<Record<string, string>>

/** The head of a request. */
export interface Request {
  readonly method: "GET" | "POST"
  readonly url: URL
  readonly headers: Headers
  /** `"http2"` fails with `NoAlpn`, before anything is sent, if the peer does not offer it. */
  readonly version: "http2" | "http1"
  readonly connectTimeoutMs: number
  /** Whether the open exchange may leave the process free to exit. */
  readonly isBackground: boolean
  /** Whether it holds a secret, which no remote proxy may see. Default: false. */
  readonly hasSecrets?: boolean | undefined
}

/** The head of a response. */
export interface Response {
  readonly status: number
  readonly headers: Headers
}

/** One request and its response, which may overlap. */
export interface Exchange {
  /** Succeeds when flow control has let the bytes go. `isLast` ends the request body. */
  readonly write: (bytes: Uint8Array, isLast: boolean) => Effect.Effect<void, TransportError>
  readonly response: Effect.Effect<Response, TransportError>
  /**
   * The next bytes of the body, or undefined after its clean end. Bytes that came before a failure are given first.
   * While nobody reads, flow control holds the server back.
   */
  readonly read: Effect.Effect<Uint8Array | undefined, TransportError>
  /** The trailers. They are complete once `read` has given undefined. */
  readonly trailers: () => Headers
  /** Says that the reply is complete, so that the exchange may run out by itself. Servers ration resets. */
  readonly finish?: () => void
}

/**
 * Opens exchanges. Closing the scope resets one that is unfinished, and fails whatever waits on it.
 *
 * ```ts
 * import { type Http, Transport } from "caretwire/transport"
 * import { Effect } from "effect"
 *
 * const logged = (http: Http.Http) =>
 *   Transport.make({ ...http, open: (request) => Effect.andThen(Effect.log(request.url.pathname), http.open(request)) })
 * ```
 */
export interface Http {
  readonly open: (request: Request) => Effect.Effect<Exchange, TransportError, Scope.Scope>
}
