/**
 * Calls to the service: plain HTTP for auth, and Connect's unary and two-way calls. It moves opaque payloads, and it
 * never retries: only its caller knows whether a replay is safe.
 */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import type * as Stream from "effect/Stream"
import type { Headers, Http } from "./Http.ts"
import { endpointOf } from "./internal/call.ts"
import { duplex } from "./internal/duplex.ts"
import { json, unary } from "./internal/unary.ts"
import { Versions } from "./internal/Versions.ts"
import type { TransportError } from "./TransportError.ts"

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
  /** Whether the open call may leave the process free to exit. Default: false. */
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

/** What a {@link Transport} does. */
export interface Service {
  readonly endpoint: Endpoint
  /** The parsed body of a 2xx reply. Any other status fails as `Status`, and a body that is not JSON as `Malformed`. */
  readonly json: (call: JsonCall) => Effect.Effect<unknown, TransportError>
  /** The reply's message, whether it came bare or in stream frames. */
  readonly unary: (call: UnaryCall) => Effect.Effect<Uint8Array, TransportError>
  /** Succeeds once connected, without waiting for the response. Closing the scope resets an unfinished stream. */
  readonly duplex: <A>(call: DuplexCall<A>) => Effect.Effect<Duplex<A>, TransportError, Scope.Scope>
}

/** The way to the service. */
export class Transport extends Context.Service<Transport, Service>()("caretwire/transport/Transport") {}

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

/** Connect over any {@link Http}. It takes time only from Effect's `Clock`. */
export const make = (http: Http, options: Options = {}): Effect.Effect<Service> =>
  Effect.sync(() => {
    const endpoint = endpointOf(options)
    const client = { http, options, endpoint, versions: new Versions(options.httpVersion ?? "auto"), bases: new Map() }
    return {
      endpoint,
      json: (call) => json(client, call),
      unary: (call) => unary(client, call),
      duplex: (call) => duplex(client, call),
    }
  })
