/** `NodeTransport` exports this type. */
import type * as Duration from "effect/Duration"
import type * as Transport from "../../Transport.ts"

/** Settings of the transport and of its connections. A bad one fails each call as `InvalidRequest`. */
export interface Options extends Transport.Options {
  /**
   * An http:// or https:// proxy for every call, or false for none.
   * Default: what `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` say, in either case.
   */
  readonly proxy?: string | URL | false | undefined
  /** Values for those variables that outrank the process's, for a host that keeps an environment of its own. */
  readonly proxyVariables?: Readonly<Record<string, string>> | undefined
  /** PEM certificates to trust beside Node's own. Default: none. */
  readonly ca?: string | ReadonlyArray<string> | undefined
  /** An HTTP/2 peer that is silent this long gets a PING, and as long again to answer. Default: 10 seconds. */
  readonly pingInterval?: Duration.Input | undefined
  /** How long an unused connection stays open. Default: 1 minute, and at most 15 seconds for HTTP/1.1. */
  readonly keepAlive?: Duration.Input | undefined
}
