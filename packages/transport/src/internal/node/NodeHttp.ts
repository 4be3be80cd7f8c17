/** `Http` on Node's sockets: a pair of pools for each origin, made when it is first called. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Exchange, Http, Request } from "../../Http.ts"
import type { Options } from "./options.ts"
import type { TransportError } from "../../TransportError.ts"
import { checked } from "../call.ts"
import { invalid } from "../errors.ts"
import { isLoopback } from "../url.ts"
import { Http1Pool } from "./Http1Pool.ts"
import { Http2Pool } from "./Http2Pool.ts"
import { pathTo, upkeepOf } from "./settings.ts"

interface Origin {
  readonly http2: Http2Pool
  readonly http1: Http1Pool
  /** Whether another machine can read what is sent. */
  readonly isExposedToProxy: boolean
}

export class NodeHttp implements Http {
  readonly #options: Options
  readonly #origins = new Map<string, Origin>()
  #isClosed = false

  constructor(options: Options) {
    this.#options = options
  }

  open(request: Request): Effect.Effect<Exchange, TransportError, Scope.Scope> {
    return Effect.flatMap(
      checked(() => this.#originFor(request)),
      (origin) => origin[request.version].open(request),
    )
  }

  close(): Effect.Effect<void> {
    this.#isClosed = true
    for (const { http1 } of this.#origins.values()) http1.close()
    return Effect.forEach(this.#origins.values(), ({ http2 }) => http2.close(), { discard: true })
  }

  #originFor({ url, hasSecrets }: Request): Origin {
    if (this.#isClosed) throw invalid("The transport is closed. Make calls inside the scope of its layer.")
    const origin = this.#origins.get(url.origin) ?? this.#add(url)
    if (hasSecrets && origin.isExposedToProxy) {
      throw invalid(`A token would pass the proxy in clear. Use an https:// URL, or list ${url.hostname} in NO_PROXY.`)
    }
    return origin
  }

  #add(url: URL): Origin {
    const path = pathTo(url, this.#options)
    const upkeep = upkeepOf(this.#options)
    const origin = {
      http2: new Http2Pool(path, upkeep),
      http1: new Http1Pool(path, upkeep.idleTimeoutMs),
      isExposedToProxy: url.protocol === "http:" && path.proxy !== undefined && !isLoopback(path.proxy),
    }
    this.#origins.set(url.origin, origin)
    return origin
  }
}
