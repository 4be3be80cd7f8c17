/**
 * The user's own account as an OpenAI-compatible endpoint, on `Steps`: chat completions and the model list. It listens on
 * loopback only, needs a bearer key, and refuses web pages.
 */
import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { createServer, type Server } from "node:http"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Models } from "@caretwire/agent/Models"
import type { Steps } from "@caretwire/agent/Steps"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import { admit } from "./internal/openai/guard.ts"
import { sendRefusal } from "./internal/openai/http.ts"
import { type Refusal, refusal } from "./internal/openai/Refusal.ts"
import { route } from "./internal/openai/routes.ts"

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

const HOST = "127.0.0.1"

const listen = (server: Server, port: number): Effect.Effect<number, AgentError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: () => once(server.listen(port, HOST), "listening"),
      catch: (cause) => invalidInput(`Cannot listen on port ${port} (${String(cause)}). Choose another port.`, cause),
    }),
    () => Effect.callback<void>((resume) => server.close(() => resume(Effect.void)).closeAllConnections()),
  ).pipe(
    Effect.map(() => {
      const address = server.address()
      return typeof address === "object" && address !== null ? address.port : port
    }),
  )

/** Listens until the scope closes. Requests that are still open then end in an error. */
export const make: (options?: Options) => Effect.Effect<OpenAiServer, AgentError, Steps | Models | Scope.Scope> =
  Effect.fnUntraced(function* (options: Options = {}) {
    const { apiKey = Redacted.make(`cw-${randomBytes(24).toString("base64url")}`), maxBodyBytes = 32 << 20 } = options
    if (!/^[!-~]+$/.test(Redacted.value(apiKey))) {
      return yield* invalidInput("The server's API key must be one or more visible ASCII characters.")
    }
    if (!(maxBodyBytes > 0)) return yield* invalidInput("maxBodyBytes must be above zero.")

    const server = createServer()
    const port = yield* listen(server, options.port ?? 0)
    // Made second, so that it closes first, while the requests can still be answered.
    const fork = yield* FiberSet.makeRuntime<Steps | Models, void, never>()

    // Such as running out of file descriptors. Unheard, it would end the process.
    server.on("error", (error) => fork(Effect.logError("A connection could not be accepted.", error)))
    server.on("request", (request, response) => {
      const refuse = (reason: Refusal): Effect.Effect<void> => Effect.sync(() => sendRefusal(response, reason))
      const fiber = admit(request.headers, apiKey).pipe(
        Effect.andThen(() => route(request, response, maxBodyBytes)),
        Effect.catch(refuse),
        Effect.catchDefect((defect) =>
          Effect.andThen(
            Effect.logError("A request failed unexpectedly.", defect),
            refuse(refusal(500, "internal_error", "caretwire failed unexpectedly. Its log says more.")),
          ),
        ),
        Effect.onInterrupt(() => refuse(refusal(503, "shutting_down", "The server is shutting down."))),
        fork,
      )
      response.once("close", () => {
        if (!response.writableEnded) fiber.interruptUnsafe()
      })
    })
    return { url: `http://${HOST}:${port}/v1`, apiKey }
  })
