/**
 * The user's own account as an OpenAI-compatible endpoint on loopback. It is the server of `caretwire/gateway`, which has
 * more settings and can be mounted in a server of your own.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Models } from "@caretwire/agent/Models"
import type { Steps } from "@caretwire/agent/Steps"
import * as NodeGateway from "@caretwire/gateway/NodeGateway"
import type * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"

/** Settings of {@link make}. */
export interface Options {
  /** Default: a free one. */
  readonly port?: number | undefined
  /** What clients must send as their bearer token. Default: a random key. */
  readonly apiKey?: Redacted.Redacted<string> | undefined
  /** Default: 32 MiB. */
  readonly maxBodyBytes?: number | undefined
}

/** A server that is listening. */
export interface OpenAiServer {
  /** A client's base URL, such as `http://127.0.0.1:8080/v1`. */
  readonly url: string
  readonly apiKey: Redacted.Redacted<string>
}

/**
 * Listens until the scope closes. Requests that are still open then end in an error.
 *
 * ```ts
 * import { NodeAgent } from "caretwire/agent"
 * import * as OpenAiServer from "caretwire/openai"
 * import { Effect, Redacted } from "effect"
 *
 * export const serve = OpenAiServer.make({ port: 8080, apiKey: Redacted.make("my-key") }).pipe(
 *   Effect.andThen(Effect.never),
 *   Effect.scoped,
 *   Effect.provide(NodeAgent.layer()),
 * )
 * ```
 */
export const make: (options?: Options) => Effect.Effect<OpenAiServer, AgentError, Steps | Models | Scope.Scope> =
  NodeGateway.make
