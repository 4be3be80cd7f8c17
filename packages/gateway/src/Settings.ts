/**
 * The settings of the gateway's routes, whether `NodeGateway` serves them or your own server does. The port belongs to the
 * server, and the account to `NodeAgent`.
 */
import type * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import type { RequestLog } from "./RequestLog.ts"

/**
 * How the routes behave.
 *
 * ```ts
 * import { Gateway } from "caretwire/gateway"
 * import { Redacted } from "effect"
 *
 * const Routes = Gateway.layer({ apiKey: Redacted.make("my-key"), modelAliases: { "claude-*": "composer-2.5" } })
 * ```
 */
export interface Settings {
  /** What clients must send, as a bearer token or as `x-api-key`. */
  readonly apiKey: Redacted.Redacted<string>
  /** Default: 32 MiB. */
  readonly maxBodyBytes?: number | undefined
  /**
   * How large the requests in progress and their answers may be together. The next request waits for up to a minute, and
   * then gets status 429. The process needs several times this much memory. Default: 64 MiB.
   */
  readonly maxBytesInProgress?: number | undefined
  /** Names that the `Host` header may have, without a port, besides `127.0.0.1`, `localhost` and `[::1]`. */
  readonly allowedHosts?: ReadonlyArray<string> | undefined
  /** From the model names that clients send to the service's ids. A name that ends in `*` matches any ending. */
  readonly modelAliases?: Readonly<Record<string, string>> | undefined
  /** How many responses are remembered for `previous_response_id`. Default: 1,000. */
  readonly maxStoredResponses?: number | undefined
  /** How much they may hold together, measured as JSON text. Default: 64 MiB. */
  readonly maxStoredBytes?: number | undefined
  /** Called once for each request, when it has ended. */
  readonly onRequest?: ((request: RequestLog) => Effect.Effect<void>) | undefined
}
