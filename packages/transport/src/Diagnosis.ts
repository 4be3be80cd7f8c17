/**
 * Walks the network path to the service, step by step, with the code that real calls use. It sends no request and no
 * token, and it prints nothing.
 */
import { isIP } from "node:net"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { checked, endpointOf, millisOf, within } from "./internal/call.ts"
import { isNoHttp2, remedyFor } from "./internal/errors.ts"
import type { Path, Stage } from "./internal/node/dial.ts"
import { connect } from "./internal/node/Http2Connection.ts"
import { pathTo, upkeepOf, withEnvironment } from "./internal/node/settings.ts"
import { addressOf, hostOf, parseBaseUrl } from "./internal/url.ts"
import type { Options } from "./NodeTransport.ts"
import type { TransportError } from "./TransportError.ts"

/** One step on the way. */
export interface Step {
  readonly name: "dns" | "proxy" | "tcp" | "tls" | "alpn"
  /** A `warning` stops no call. A step is `skipped` where it does not apply. */
  readonly outcome: "passed" | "warning" | "failed" | "skipped"
  readonly detail: string
  /** What to do about a failure or a warning. */
  readonly remedy?: string
}

/** The steps to one host, in order, up to the first that fails. */
export interface Report {
  readonly url: string
  readonly steps: ReadonlyArray<Step>
}

/**
 * Reports on the base URL, and on the Run URL if that is on another host. It takes its settings as
 * `NodeTransport.layerConfig` does, and fails only if one of them is bad.
 *
 * ```ts
 * import { Diagnosis } from "caretwire/transport"
 * import { Effect } from "effect"
 *
 * const failures = Effect.map(Diagnosis.run(), (reports) =>
 *   reports.flatMap(({ steps }) => steps.filter((step) => step.outcome === "failed")),
 * )
 * ```
 */
export const run = (overrides: Options = {}): Effect.Effect<Array<Report>, TransportError> =>
  Effect.gen(function* () {
    const options = yield* withEnvironment(overrides)
    const { baseUrl, runUrl } = endpointOf(options)
    const origins = yield* checked(() => new Set([baseUrl, runUrl].map((url) => parseBaseUrl(url).origin)))
    return yield* Effect.forEach(origins, (url) => Effect.map(walk(new URL(url), options), (steps) => ({ url, steps })))
  })

const walk = Effect.fnUntraced(function* (url: URL, options: Options) {
  const path = yield* checked(() => pathTo(url, options))
  const upkeep = yield* checked(() => upkeepOf(options))
  const millis = yield* checked(() => millisOf("connect", options.deadlines?.connect))
  const reached: Partial<Record<Stage, string>> = {}
  const observed: Path = { ...path, onStage: (stage, detail) => void (reached[stage] = detail) }
  const result = yield* Effect.result(within(connect(observed, upkeep), "connect", millis))
  if (Result.isSuccess(result)) result.success.destroy()

  const error = Result.isFailure(result) ? result.failure : undefined
  const steps: Array<Step> = []
  for (const [name, step] of plan(path, reached)) {
    if (step !== undefined) steps.push({ name, ...step })
    else if (error !== undefined) return [...steps, failed(name, error)]
  }
  return [...steps, alpn(error, options)]
})

type Finding = Omit<Step, "name">

const passed = (detail: string | undefined): Finding | undefined =>
  detail === undefined ? undefined : { outcome: "passed", detail }

const skipped = (detail: string): Finding => ({ outcome: "skipped", detail })

/** What each step before ALPN came to; undefined for one that was not got through. */
const plan = (
  { target, proxy }: Path,
  reached: Partial<Record<Stage, string>>,
): Array<[Step["name"], Finding | undefined]> => {
  const host = hostOf(proxy ?? target)
  return [
    ["dns", isIP(host) === 0 ? passed(reached.resolved) : skipped(`${host} is an address`)],
    ["proxy", proxy === undefined ? skipped("none is set for this host") : passed(reached.tunnelled)],
    ["tcp", passed(proxy === undefined ? reached.connected : `the proxy reached ${addressOf(target)}`)],
    ["tls", target.protocol === "http:" ? skipped("the URL is http://") : passed(reached.secured)],
  ]
}

const alpn = (error: TransportError | undefined, { httpVersion }: Options): Step => {
  if (httpVersion === "http1") return { name: "alpn", ...skipped("the HTTP/1.1 mode is forced") }
  if (error === undefined) return { name: "alpn", outcome: "passed", detail: "HTTP/2" }
  const step = failed("alpn", error)
  return isNoHttp2(error) && httpVersion === "auto"
    ? { ...step, outcome: "warning", detail: `${step.detail} Calls will use the slower HTTP/1.1 mode.` }
    : step
}

const failed = (name: Step["name"], { message, reason }: TransportError): Step => {
  const remedy = remedyFor(reason)
  return { name, outcome: "failed", detail: message.replace(remedy, "").trimEnd(), remedy }
}
