/**
 * The `Transport` on Node's sockets: pooled HTTP/2, HTTP/1.1 with keep-alive, proxies and extra CAs. It connects at the
 * first call, and an idle connection never keeps the process alive.
 */
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { NodeHttp } from "./internal/node/NodeHttp.ts"
import { withEnvironment } from "./internal/node/settings.ts"
import * as Transport from "./Transport.ts"
import type { TransportError } from "./TransportError.ts"

/** Settings of the transport and of its connections. A bad one fails each call as `InvalidRequest`. */
export interface Options extends Transport.Options {
  /**
   * An http:// or https:// proxy for every call, or false for none.
   * Default: what `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` say, in either case.
   */
  readonly proxy?: string | URL | false | undefined
  /** PEM certificates to trust beside Node's own. Default: none. */
  readonly ca?: string | ReadonlyArray<string> | undefined
  /** An HTTP/2 peer that is silent this long gets a PING, and as long again to answer. Default: 10 seconds. */
  readonly pingInterval?: Duration.Input | undefined
  /** How long an unused connection stays open. Default: 1 minute, and at most 15 seconds for HTTP/1.1. */
  readonly keepAlive?: Duration.Input | undefined
}

/** A transport with its own connections, which close with the layer. */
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
