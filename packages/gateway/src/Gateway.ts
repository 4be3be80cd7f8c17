/**
 * The user's own account behind the HTTP APIs that agents speak: OpenAI's Chat Completions and Responses, and Anthropic's
 * Messages. This module has the routes, for an Effect `HttpRouter`. It opens no port; `NodeGateway` does that.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Models } from "@caretwire/agent/Models"
import type { Steps } from "@caretwire/agent/Steps"
import * as Effect from "effect/Effect"
import type * as HttpRouter from "effect/http/HttpRouter"
import * as Layer from "effect/Layer"
import { mount } from "./internal/routes.ts"
import * as State from "./internal/State.ts"
import type { Settings } from "./Settings.ts"

/**
 * Adds the routes under `/v1` to your router. Each checks the key, `Host`, `Origin` and the size of the body itself, and
 * your other routes are left alone.
 *
 * ```ts
 * import { createServer } from "node:http"
 * import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
 * import { NodeAgent } from "caretwire"
 * import { Gateway } from "caretwire/gateway"
 * import { Layer, Redacted } from "effect"
 * import { HttpRouter, HttpServerResponse } from "effect/http"
 *
 * const Routes = Layer.mergeAll(
 *   HttpRouter.add("GET", "/health", HttpServerResponse.text("ok")),
 *   Gateway.layer({ apiKey: Redacted.make("my-key") }),
 * )
 * export const Server = HttpRouter.serve(Routes).pipe(
 *   Layer.provide([NodeAgent.layer(), NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: 8080 })]),
 * )
 * ```
 */
export const layer = (settings: Settings): Layer.Layer<never, AgentError, HttpRouter.HttpRouter | Steps | Models> =>
  Layer.effectDiscard(Effect.flatMap(State.make(settings), mount))
