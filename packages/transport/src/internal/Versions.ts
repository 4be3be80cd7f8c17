/** Chooses the HTTP version of each call, and remembers for a while which hosts have no HTTP/2. */
import * as Effect from "effect/Effect"
import type { Request } from "../Http.ts"
import type { TransportError } from "../TransportError.ts"
import { isNoHttp2 } from "./errors.ts"

const MEMORY_MS = 5 * 60_000

export type Version = Request["version"]

export class Versions {
  readonly #setting: Version | "auto"
  /** By origin, the time at which to try HTTP/2 again. */
  readonly #http1Until = new Map<string, number>()

  constructor(setting: Version | "auto") {
    this.#setting = setting
  }

  /** Runs `attempt` in the best version, and again in HTTP/1.1 if HTTP/2 was turned down with nothing processed. */
  run<A, R>(
    url: URL,
    attempt: (version: Version) => Effect.Effect<A, TransportError, R>,
  ): Effect.Effect<A, TransportError, R> {
    if (this.#setting !== "auto") return attempt(this.#setting)
    return Effect.clockWith((clock) =>
      clock.currentTimeMillisUnsafe() < (this.#http1Until.get(url.origin) ?? -Infinity)
        ? attempt("http1")
        : Effect.catchIf(attempt("http2"), isNoHttp2, () => Effect.andThen(this.remember(url), attempt("http1"))),
    )
  }

  canFallBack(version: Version): boolean {
    return this.#setting === "auto" && version === "http2"
  }

  remember(url: URL): Effect.Effect<void> {
    return Effect.clockWith((clock) =>
      Effect.sync(() => void this.#http1Until.set(url.origin, clock.currentTimeMillisUnsafe() + MEMORY_MS)),
    )
  }

  /** Makes the next call try HTTP/2 afresh. */
  forget(url: URL): void {
    this.#http1Until.delete(url.origin)
  }
}
