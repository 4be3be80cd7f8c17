/** The calls and settings of a transport. `Transport` exports these types. */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import type * as Stream from "effect/Stream"
import type { Headers } from "../Http.ts"
import type { TransportError } from "../TransportError.ts"

/** Time limits. A call's own replace the transport's, one by one. */
export interface Deadlines {
  /** Name lookup, proxy tunnel and handshakes. Default: 10 seconds. */
  readonly connect?: Duration.Input | undefined
  /** A write that makes no headway. Default: 30 seconds. */
  readonly write?: Duration.Input | undefined
  /** A wait for the next bytes. Default: none. */
  readonly idle?: Duration.Input | undefined
  /** The whole call. Default: 30 seconds, and none for a two-way call. */
  readonly call?: Duration.Input | undefined
}

/** What every kind of call may carry. */
export interface Call {
  /** Sent as the bearer token, and only over TLS or to loopback. */
  readonly token?: Redacted.Redacted<string> | undefined
  /** Further secrets in the request. They are protected, and scrubbed from errors, like the token. */
  readonly secrets?: ReadonlyArray<Redacted.Redacted<string>> | undefined
  /** Sent as `x-request-id`. Default: a new UUID. */
  readonly requestId?: string | undefined
  readonly headers?: Headers | undefined
  readonly deadlines?: Deadlines | undefined
}

/** A plain HTTP request to the base URL. */
export interface JsonCall extends Call {
  readonly method: "GET" | "POST"
  readonly path: string
  readonly query?: Readonly<Record<string, string>> | undefined
  readonly json?: unknown
}

/** A unary Connect call to the base URL. */
export interface UnaryCall extends Call {
  readonly path: string
  readonly message: Uint8Array
}

/** A two-way Connect call to the Run URL. */
export interface DuplexCall<A> extends Call {
  readonly path: string
  /** The first message. It goes out with the headers, since the server may wait for it before it answers. */
  readonly opening: Uint8Array
  /** Reads one payload, given as a range of `bytes`. What it throws fails the call as `Malformed`. */
  readonly decode: (bytes: Buffer, start: number, end: number) => A
  /** If true, the open call does not keep the process alive. Default: false. */
  readonly isBackground?: boolean | undefined
}

/** An open two-way call. */
export interface Duplex<A> {
  /**
   * Sends the messages in order, and succeeds when they have left. A failure here also ends `messages`, after what had
   * already arrived, so a caller that reads needs no second error path.
   */
  readonly send: (messages: ReadonlyArray<Uint8Array>) => Effect.Effect<void, TransportError>
  /** The server's messages, in one array for each read. It ends only after an end-stream frame without an error. */
  readonly messages: Stream.Stream<A, TransportError>
}

/** Where calls go, and as what. */
export interface Endpoint {
  readonly baseUrl: string
  readonly runUrl: string
  /** Sent as `x-cursor-client-version`. */
  readonly clientVersion: string
  /** Sent as `x-cursor-team-id`. */
  readonly teamId?: string | undefined
}

/** Settings of a transport. A bad one fails each call as `InvalidRequest`. */
export interface Options {
  /** Where auth and model calls go. Default: `https://api2.cursor.sh`. */
  readonly baseUrl?: string | undefined
  /** Where two-way calls go. Default: the base URL. */
  readonly runUrl?: string | undefined
  /** Sent as `x-cursor-client-version`. Default: `cli-2026.09.02-c22c1a3`. */
  readonly clientVersion?: string | undefined
  /** The number of the team that is billed, sent as `x-cursor-team-id`. Default: none, which bills the token's own. */
  readonly teamId?: string | number | undefined
  /** Added to every request. Those that belong to the connection, such as `host`, are dropped. Default: none. */
  readonly headers?: Headers | undefined
  /** Sent as `x-ghost-mode`, the service's privacy mode. Default: true. */
  readonly ghostMode?: boolean | undefined
  readonly deadlines?: Deadlines | undefined
  /** `"auto"` tries HTTP/2, and uses HTTP/1.1 for five minutes where that is not to be had. Default: `"auto"`. */
  readonly httpVersion?: "auto" | "http2" | "http1" | undefined
  /** The limit on one frame or one whole reply, before and after inflation. Default: 64 MiB. */
  readonly maxFrameBytes?: number | undefined
  /** Where each of the server's texts in an error is cut, after secrets are removed. Default: 8 KiB. */
  readonly maxErrorBytes?: number | undefined
}
