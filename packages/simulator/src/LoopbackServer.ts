/** The simulator on a port of 127.0.0.1, for any client in any language. It cannot listen on any other address. */
import { once } from "node:events"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { Service } from "./internal/Service.ts"
import { createServer } from "./internal/sockets.ts"
import type { RunLog } from "./RunLog.ts"
import type { Scenario } from "./Scenario.ts"
import type * as Simulator from "./Simulator.ts"

/** The server could not start. */
export class SimulatorError extends Schema.TaggedError<SimulatorError>()("SimulatorError", {
  reason: Schema.TaggedUnion({ CannotListen: {} }),
  message: Schema.String,
  cause: Schema.optional(Schema.Defect()),
}) {
  readonly code = "failed_precondition"
  readonly isRetryable: boolean = false
}

/** Settings of a server. */
export interface Options {
  /** Default: a free one. */
  readonly port?: number | undefined
  /** Default: `"both"`. */
  readonly httpVersion?: "both" | "http2" | "http1" | undefined
  /** A PEM key and certificate. Default: no TLS. */
  readonly tls?: { readonly key: string; readonly cert: string } | undefined
  /** Called with each Run's log when its stream closes. */
  readonly onRun?: ((run: RunLog) => void) | undefined
  /** Called when a request is refused before it can become a Run, with its route and the reason. */
  readonly onRefusal?: ((route: string, why: string) => void) | undefined
}

/** A running server. */
export interface Server {
  /** Pass it as the base URL. */
  readonly url: string
  readonly simulator: Simulator.Service
  /** How many connections are open. */
  readonly connections: () => number
}

/**
 * Listens until the scope closes.
 *
 * ```ts
 * import { LoopbackServer } from "caretwire/simulator"
 * import { Effect } from "effect"
 *
 * const program = Effect.scoped(Effect.flatMap(LoopbackServer.make(), ({ url }) => Effect.log(url)))
 * ```
 */
export const make = (
  scenario: Scenario = {},
  options: Options = {},
): Effect.Effect<Server, SimulatorError, Scope.Scope> =>
  Effect.gen(function* () {
    const service = new Service(scenario, yield* Effect.context<never>(), options)
    const listen = Effect.tryPromise({
      try: async () => {
        const listening = createServer(service, options.httpVersion ?? "both", options.tls)
        await once(listening.server.listen(options.port ?? 0, "127.0.0.1"), "listening")
        return listening
      },
      catch: (cause) =>
        new SimulatorError({
          reason: { _tag: "CannotListen" },
          message: `The simulator cannot listen: ${cause instanceof Error ? cause.message : String(cause)}. Choose another port.`,
          cause,
        }),
    })
    const { server, sockets } = yield* Effect.acquireRelease(listen, ({ server, sockets }) =>
      Effect.callback<void>((resume) => {
        server.close(() => resume(Effect.void))
        for (const socket of sockets) socket.destroy()
      }),
    )
    const address = server.address()
    const port = typeof address === "object" ? address?.port : undefined
    const url = `${options.tls ? "https" : "http"}://127.0.0.1:${port}`
    return { url, simulator: service, connections: () => sockets.size }
  })

/**
 * The same for programs without Effect.
 *
 * ```ts
 * import { LoopbackServer } from "caretwire/simulator"
 *
 * const server = await LoopbackServer.start({ replies: [{ steps: [{ type: "text", text: "Hello." }] }] })
 * console.log(server.url)
 * await server.close()
 * ```
 */
export const start = async (
  scenario?: Scenario,
  options?: Options,
): Promise<Server & AsyncDisposable & { readonly close: () => Promise<void> }> => {
  const scope = Scope.makeUnsafe()
  const server = await Effect.runPromise(Scope.provide(make(scenario, options), scope))
  const close = (): Promise<void> => Effect.runPromise(Scope.close(scope, Exit.void))
  return { ...server, close, [Symbol.asyncDispose]: close }
}
