/**
 * The `Transport` on Node's sockets: pooled HTTP/2, HTTP/1.1 with keep-alive, proxies and extra CAs. It connects at the
 * first call, and an idle connection never keeps the process alive.
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { NodeHttp } from "./internal/node/NodeHttp.ts"
import type { Options } from "./internal/node/options.ts"
import { withEnvironment } from "./internal/node/settings.ts"
import * as Transport from "./Transport.ts"
import type { TransportError } from "./TransportError.ts"

export type { Options } from "./internal/node/options.ts"

/**
 * A transport with its own connections, which close with the layer.
 *
 * ```ts
 * import { NodeTransport } from "caretwire/transport"
 *
 * const transport = NodeTransport.layer({ proxy: "http://proxy.example.com:3128", deadlines: { connect: "5 seconds" } })
 * ```
 */
export const layer = (options: Options = {}): Layer.Layer<Transport.Transport> =>
  Layer.effect(
    Transport.Transport,
    Effect.acquireRelease(
      Effect.sync(() => new NodeHttp(options)),
      (http) => http.close(),
    ).pipe(Effect.flatMap((http) => Transport.make(http, options))),
  )

/**
 * Like {@link layer}, with `CURSOR_BASE_URL`, `CURSOR_RUN_URL`, `CURSOR_CLIENT_VERSION`, `CURSOR_TEAM_ID` and
 * `CARETWIRE_HTTP_VERSION` read through `Config`. The overrides win, and a `baseUrl` among them moves Run too.
 */
export const layerConfig = (overrides: Options = {}): Layer.Layer<Transport.Transport, TransportError> =>
  Layer.unwrap(Effect.map(withEnvironment(overrides), layer))
