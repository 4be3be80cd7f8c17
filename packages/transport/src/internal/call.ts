/** Checks a call and the transport's options, and merges them, before anything is sent. */
import { MAX_FRAME_BYTES } from "@caretwire/protocol/Envelope"
import { VERSION } from "@caretwire/protocol/shared/version"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import * as Redacted from "effect/Redacted"
import type { Headers, Http } from "../Http.ts"
import type { Call, Deadlines, Endpoint, Options } from "./types.ts"
import { TransportError } from "../TransportError.ts"
import { type Deadline, invalid, timeout } from "./errors.ts"
import { Redactor } from "./Redactor.ts"
import { isLoopback, parseBaseUrl } from "./url.ts"
import type { Versions } from "./Versions.ts"

const USER_AGENT = `caretwire/${VERSION}`
const MAX_ERROR_BYTES = 8 * 1024
const DEADLINES = { connect: 10_000, write: 30_000, idle: Infinity, call: 30_000 }

/** These describe one connection or one body, so they are not the caller's to set. */
const DROPPED_HEADERS: ReadonlySet<string> = new Set([
  "connection",
  "content-length",
  "host",
  "http2-settings",
  "keep-alive",
  "proxy-connection",
  "te",
  "transfer-encoding",
  "upgrade",
])

/** What the calls of one transport share. */
export interface Client {
  readonly http: Http
  readonly options: Options
  readonly endpoint: Endpoint
  readonly versions: Versions
  /** The base URLs that have been parsed. */
  readonly bases: Map<string, URL>
}

/** A call that is ready to be sent. */
export interface Prepared {
  readonly client: Client
  readonly base: URL
  readonly requestId: string
  readonly headers: Headers
  /** In milliseconds; Infinity for none. */
  readonly deadlines: Readonly<Record<Deadline, number>>
  readonly maxFrameBytes: number
  readonly redactor: Redactor
  readonly hasSecrets: boolean
  readonly isBackground: boolean
}

export const endpointOf = (options: Options): Endpoint => {
  const baseUrl = options.baseUrl ?? "https://api2.cursor.sh"
  return {
    baseUrl,
    runUrl: options.runUrl ?? baseUrl,
    clientVersion: options.clientVersion ?? "cli-2026.09.02-c22c1a3",
    ...(options.teamId !== undefined && { teamId: String(options.teamId) }),
  }
}

export const prepare = (
  client: Client,
  call: Call & { readonly isBackground?: boolean | undefined },
  kind: "unary" | "duplex",
): Effect.Effect<Prepared, TransportError> =>
  Effect.flatMap(call.requestId === undefined ? uuid : Effect.succeed(call.requestId), (requestId) =>
    checked(() => {
      const { options, endpoint, bases } = client
      const url = kind === "duplex" ? endpoint.runUrl : endpoint.baseUrl
      const base = bases.get(url) ?? parseBaseUrl(url)
      bases.set(url, base)
      const headers = headersOf(client, call, requestId)
      const sent = [headers["authorization"]?.replace(/^\w+ /, ""), headers["cookie"]]
      const secrets = (call.secrets ?? []).map(Redacted.value).concat(sent.filter((value) => value !== undefined))
      if (secrets.length > 0 && base.protocol === "http:" && !isLoopback(base)) {
        throw invalid(`A token would travel in clear to ${base.host}. Use an https:// URL.`)
      }
      const deadline = (name: Deadline): number => millisOf(name, call.deadlines?.[name] ?? options.deadlines?.[name])
      const isOpenEnded = kind === "duplex" && (call.deadlines?.call ?? options.deadlines?.call) === undefined
      return {
        client,
        base,
        requestId,
        headers,
        deadlines: {
          connect: deadline("connect"),
          write: deadline("write"),
          idle: deadline("idle"),
          call: isOpenEnded ? Infinity : deadline("call"),
        },
        maxFrameBytes: sizeOf("maxFrameBytes", options.maxFrameBytes ?? MAX_FRAME_BYTES),
        redactor: new Redactor(secrets, sizeOf("maxErrorBytes", options.maxErrorBytes ?? MAX_ERROR_BYTES)),
        hasSecrets: secrets.length > 0,
        isBackground: call.isBackground ?? false,
      }
    }),
  )

/** Runs a check that throws a `TransportError`. Anything else that it throws is a defect. */
export const checked = <A>(check: () => A): Effect.Effect<A, TransportError> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(check())
    } catch (thrown) {
      return thrown instanceof TransportError ? Effect.fail(thrown) : Effect.die(thrown)
    }
  })

/** Fails `effect` at a deadline. No deadline costs nothing. */
export const within = <A, R>(
  effect: Effect.Effect<A, TransportError, R>,
  deadline: Deadline,
  millis: number,
): Effect.Effect<A, TransportError, R> =>
  millis === Infinity
    ? effect
    : Effect.timeoutOrElse(effect, { duration: millis, orElse: () => Effect.fail(timeout(deadline, millis)) })

/** A deadline in milliseconds, or its default. Throws. */
export const millisOf = (name: Deadline, input: Deadlines[Deadline]): number =>
  durationOf(`The ${name} deadline`, input ?? DEADLINES[name])

/** A setting in milliseconds. Throws. */
export const durationOf = (subject: string, input: Duration.Input): number => {
  const millis = Option.match(Duration.fromInput(input), { onNone: () => Number.NaN, onSome: Duration.toMillis })
  if (millis > 0) return millis
  throw invalid(`${subject} must be a positive duration, such as "10 seconds".`)
}

const sizeOf = (name: string, bytes: number): number => {
  if (Number.isSafeInteger(bytes) && bytes > 0) return bytes
  throw invalid(`${name} must be a positive whole number of bytes.`)
}

/** Node keeps each stream's headers, so the streams of one token share its text. */
const bearers = new WeakMap<Redacted.Redacted<string>, string>()

const bearer = (token: Redacted.Redacted<string>): string => {
  const header = bearers.get(token) ?? `Bearer ${Redacted.value(token)}`
  bearers.set(token, header)
  return header
}

const headersOf = ({ options, endpoint }: Client, call: Call, requestId: string): Headers => {
  const custom = [...Object.entries(options.headers ?? {}), ...Object.entries(call.headers ?? {})]
    .map(([name, value]) => [name.toLowerCase(), value] as const)
    .filter(([name]) => !DROPPED_HEADERS.has(name))
  const { teamId } = endpoint
  if (teamId !== undefined && !/^\d+$/.test(teamId)) throw invalid("The team id must be a whole number, such as 12345.")
  const headers = {
    "user-agent": USER_AGENT,
    "x-cursor-client-type": "cli",
    "x-cursor-client-version": endpoint.clientVersion,
    "x-ghost-mode": String(options.ghostMode ?? true),
    ...(teamId !== undefined && { "x-cursor-team-id": teamId }),
    ...Object.fromEntries(custom),
    "x-request-id": requestId,
    ...(call.token && { authorization: bearer(call.token) }),
  }
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
      throw invalid("A header's name is not valid. Use letters, digits and hyphens.")
    }
    if (/[^\t\x20-\x7e]/.test(value) || value !== value.trim()) {
      throw invalid(`The ${name} header is not valid. Remove line breaks, outer spaces and characters outside ASCII.`)
    }
  }
  return headers
}

/** Drawn from Effect's `Random`, so that a seeded run repeats. */
const uuid: Effect.Effect<string> = Effect.map(Random.Random, (random) =>
  "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (place) => {
    const digit = Math.floor(random.nextDoubleUnsafe() * 16)
    return (place === "x" ? digit : 8 + (digit % 4)).toString(16)
  }),
)
