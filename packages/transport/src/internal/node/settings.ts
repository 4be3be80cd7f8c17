/** Turns `NodeTransport`'s options, and the environment, into what the connection code takes. */
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import type { Options } from "./options.ts"
import type { TransportError } from "../../TransportError.ts"
import { durationOf } from "../call.ts"
import { invalid } from "../errors.ts"
import type { Path } from "./dial.ts"
import type { Upkeep } from "./Http2Connection.ts"
import { proxyFor } from "./proxy.ts"
import { isCertificate, trustWith } from "./trust.ts"

const HTTP_VERSIONS = ["auto", "http2", "http1"] as const
/** Node runs a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1

/** A blank variable counts as unset. */
const variable = (name: string): Effect.Effect<string | undefined, TransportError> =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Effect.map((value) => value.trim() || undefined),
    Effect.mapError(() => invalid(`${name} could not be read.`)),
  )

/** The options, with their gaps filled from the environment. */
export const withEnvironment = Effect.fnUntraced(function* (
  options: Options,
): Effect.fn.Return<Options, TransportError> {
  const version = options.httpVersion ?? (yield* variable("CARETWIRE_HTTP_VERSION")) ?? "auto"
  const httpVersion = HTTP_VERSIONS.find((known) => known === version.toLowerCase())
  if (httpVersion === undefined) return yield* invalid("CARETWIRE_HTTP_VERSION must be auto, http2 or http1.")
  return {
    ...options,
    baseUrl: options.baseUrl ?? (yield* variable("CURSOR_BASE_URL")),
    runUrl: options.runUrl ?? options.baseUrl ?? (yield* variable("CURSOR_RUN_URL")),
    clientVersion: options.clientVersion ?? (yield* variable("CURSOR_CLIENT_VERSION")),
    teamId: options.teamId ?? (yield* variable("CURSOR_TEAM_ID")),
    httpVersion,
  }
})

/** Throws on a bad proxy or certificate. */
export const pathTo = (url: URL, { proxy, proxyVariables = {}, ca }: Options): Path => {
  if (ca !== undefined && ![ca].flat().every(isCertificate)) {
    throw invalid(
      "The ca option holds no certificate that can be read. Give the PEM text itself, whole and with LF or CRLF line ends.",
    )
  }
  // A name in lower case outranks the same name in upper case.
  const overrides = Object.entries(proxyVariables).map(([name, value]) => [name.toLowerCase(), value] as const)
  return {
    target: new URL(url.origin),
    proxy: proxyFor(url, proxy, { ...process.env, ...Object.fromEntries(overrides) }),
    trust: ca === undefined ? undefined : trustWith(ca),
  }
}

/** Throws on a bad duration. */
export const upkeepOf = (options: Options): Upkeep => ({
  pingIntervalMs: Math.min(durationOf("pingInterval", options.pingInterval ?? "10 seconds"), MAX_TIMER_MS),
  idleTimeoutMs: Math.min(durationOf("keepAlive", options.keepAlive ?? "1 minute"), MAX_TIMER_MS),
})
