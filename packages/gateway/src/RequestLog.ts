/** What the gateway reports about each request. It holds no key, query string, prompt or answer. */

/**
 * One request that has ended. Its texts may come from the client or the service, so escape them before you show them.
 *
 * ```ts
 * import { NodeGateway } from "caretwire/gateway"
 * import { Console } from "effect"
 *
 * const server = NodeGateway.make({ onRequest: (request) => Console.log(JSON.stringify(request)) })
 * ```
 */
export interface RequestLog {
  /** The value of the response's `request-id` header. */
  readonly requestId: string
  readonly method: string
  readonly path: string
  /** The HTTP status, or 499 if the client left before one was sent. A stream that fails midway has 200 and an `error`. */
  readonly status: number
  readonly durationMs: number
  /** The model that was asked of the service, after aliases. */
  readonly model?: string
  /** The error's code, such as `invalid_api_key`, or `client_closed` if the client left early. */
  readonly error?: string
  /** The size of the context that the model read. */
  readonly promptTokens?: number
  readonly outputTokens?: number
  /** What could not be done as the client asked, such as a tool that was dropped. */
  readonly warnings?: ReadonlyArray<string>
}
