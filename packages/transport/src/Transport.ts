/**
 * Calls to the service: plain HTTP for auth, and Connect's unary and two-way calls. It moves opaque payloads, and it
 * never retries: only its caller knows whether a replay is safe.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Http } from "./Http.ts"
import { endpointOf } from "./internal/call.ts"
import { duplex } from "./internal/duplex.ts"
import type { Duplex, DuplexCall, Endpoint, JsonCall, Options, UnaryCall } from "./internal/types.ts"
import { json, unary } from "./internal/unary.ts"
import { Versions } from "./internal/Versions.ts"
import type { TransportError } from "./TransportError.ts"

export type { Call, Deadlines, Duplex, DuplexCall, Endpoint, JsonCall, Options, UnaryCall } from "./internal/types.ts"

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

/**
 * The way to the service. Provide it with `NodeTransport.layer`, or with a simulator.
 *
 * ```ts
 * import { Transport } from "caretwire/transport"
 *
 * const listing = Transport.Transport.use((transport) =>
 *   transport.unary({ path: "/agent.v1.AgentService/GetUsableModels", message: new Uint8Array() }),
 * )
 * ```
 */
export class Transport extends Context.Service<Transport, Service>()("caretwire/transport/Transport") {}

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
