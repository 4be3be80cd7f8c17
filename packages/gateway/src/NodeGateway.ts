/**
 * The gateway as a server of its own, which is what `caretwire serve` runs. It listens on 127.0.0.1 only, has no TLS, and
 * installs no signal handler. For another address, mount `Gateway.layer` in your own server.
 */
import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { createServer } from "node:http"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Models } from "@caretwire/agent/Models"
import { invalidInput } from "@caretwire/agent/shared/HostErrors"
import type { Steps } from "@caretwire/agent/Steps"
import * as Deferred from "effect/Deferred"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as HttpRouter from "effect/http/HttpRouter"
import * as Latch from "effect/Latch"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import { makeListener } from "./internal/listener.ts"
import { refusal } from "./internal/Refusal.ts"
import { answer, mount, unknownRoute } from "./internal/routes.ts"
import * as State from "./internal/State.ts"
import type { Settings } from "./Settings.ts"

/** Settings of {@link make}. */
export interface Options extends Omit<Settings, "apiKey"> {
  /** Default: a free one. */
  readonly port?: number | undefined
  /** What clients must send, as a bearer token or as `x-api-key`. Default: a random key. */
  readonly apiKey?: Redacted.Redacted<string> | undefined
  /** When the scope closes, how long running requests may go on before they end in an error. Default: 0. */
  readonly drainTimeout?: Duration.Input | undefined
}

/** A server that is listening. */
export interface Server {
  /** The base URL for OpenAI's clients, such as `http://127.0.0.1:8080/v1`. Anthropic's take it without `/v1`. */
  readonly url: string
  readonly apiKey: Redacted.Redacted<string>
}

const HOST = "127.0.0.1"

/** How long clients get to read the error that ends their request at a shutdown. */
const LAST_WORDS = "1 second"

const SHUTTING_DOWN = refusal(503, "shutting_down", "The server is shutting down.", { "x-should-retry": "true" })

/** Counts requests until their responses have been written. */
const makeTraffic = (): { enter: Effect.Effect<void, never, Scope.Scope>; ended: Effect.Effect<void> } => {
  const idle = Latch.makeUnsafe(true)
  let running = 0
  return {
    enter: Effect.acquireRelease(
      Effect.sync(() => void (running++ === 0 && idle.closeUnsafe())),
      () => Effect.sync(() => --running === 0 && idle.openUnsafe()),
    ),
    ended: idle.await,
  }
}

/**
 * Listens until the scope closes.
 *
 * ```ts
 * import { NodeAgent } from "caretwire"
 * import { NodeGateway } from "caretwire/gateway"
 * import { Console, Effect } from "effect"
 *
 * export const serve = Effect.gen(function* () {
 *   const { url } = yield* NodeGateway.make({ port: 8080, modelAliases: { "claude-*": "composer-2.5" } })
 *   yield* Console.log(url)
 *   return yield* Effect.never
 * }).pipe(Effect.scoped, Effect.provide(NodeAgent.layer()))
 * ```
 */
export const make: (options?: Options) => Effect.Effect<Server, AgentError, Steps | Models | Scope.Scope> =
  Effect.fnUntraced(function* (options: Options = {}) {
    const {
      port = 0,
      apiKey = Redacted.make(`cw-${randomBytes(24).toString("base64url")}`),
      drainTimeout = 0,
    } = options
    const state = yield* State.make({ ...options, apiKey })
    const router = yield* HttpRouter.make
    yield* Effect.provideService(mount(state), HttpRouter.HttpRouter, router)

    const traffic = makeTraffic()
    const routed = Effect.catch(router.asHttpEffect(), () => answer(state, unknownRoute))
    // A connection that was busy when the server stopped listening can still bring a request.
    const tooLate = answer(state, () => Effect.fail(SHUTTING_DOWN))
    const server = createServer()
    server.on(
      "request",
      yield* makeListener(Effect.flatMap(traffic.enter, () => (server.listening ? routed : tooLate))),
    )
    // Its release is added last, so that it runs first, while the requests can still be answered.
    yield* Effect.acquireRelease(
      Effect.tryPromise({
        try: () => once(server.listen(port, HOST), "listening"),
        catch: (cause) => invalidInput(`Cannot listen on port ${port} (${String(cause)}). Choose another port.`, cause),
      }),
      Effect.fnUntraced(function* () {
        server.close()
        yield* Effect.timeoutOption(traffic.ended, drainTimeout)
        yield* Deferred.fail(state.closed, SHUTTING_DOWN)
        yield* Effect.timeoutOption(traffic.ended, LAST_WORDS)
        server.closeAllConnections()
      }),
    )
    // Such as running out of file descriptors. Unheard, it would end the process.
    const fork = Effect.runForkWith(yield* Effect.context())
    server.on("error", (error) => fork(Effect.logError("A connection could not be accepted.", error)))
    const address = server.address()
    return { url: `http://${HOST}:${typeof address === "object" ? address?.port : port}/v1`, apiKey }
  })
