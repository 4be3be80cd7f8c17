/** What libpq's TLS parameters mean, as Node's options. One that cannot be honoured is an error, never ignored. */
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { type ConnectionOptions, createSecureContext, type SecureVersion } from "node:tls"
import * as PrivateFile from "@caretwire/auth/shared/PrivateFile"
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import { type Failure, misconfigured } from "./failures.ts"
import type { Parameters } from "./parameters.ts"

type Way = "tls" | "clear"

/** The ways that each `sslmode` tries, in order, and what it insists on checking. */
const MODES = new Map<string, { readonly ways: readonly [Way, Way?]; readonly checks?: "chain" | "name" }>([
  ["disable", { ways: ["clear"] }],
  ["allow", { ways: ["clear", "tls"] }],
  ["prefer", { ways: ["tls", "clear"] }],
  ["require", { ways: ["tls"] }],
  ["verify-ca", { ways: ["tls"], checks: "chain" }],
  ["verify-full", { ways: ["tls"], checks: "name" }],
])

const VERSIONS: ReadonlyArray<SecureVersion> = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]

/** The values that can be honoured. The driver has no GSSAPI, direct TLS or service files. */
const SUPPORTED: ReadonlyArray<readonly [keyof Parameters, ReadonlyArray<string>]> = [
  ["sslmode", [...MODES.keys()]],
  ["ssl_min_protocol_version", VERSIONS],
  ["ssl_max_protocol_version", VERSIONS],
  ["channel_binding", ["disable", "prefer", "require"]],
  ["gssencmode", ["disable", "prefer"]],
  ["sslcertmode", ["disable", "allow"]],
  ["sslnegotiation", ["postgres"]],
  ["sslcrldir", []],
  ["require_auth", []],
  ["requirepeer", []],
  ["hostaddr", []],
  ["service", []],
]

const refuseUnsupported = (parameters: Parameters): Effect.Effect<void, Failure> =>
  Effect.forEach(
    SUPPORTED,
    ([name, values]) => {
      const value = parameters[name]
      if (value === undefined || values.includes(value)) return Effect.void
      const fix = values.length === 0 ? "is not supported" : `must be one of ${values.join(", ")}`
      return misconfigured(`${name}, from the URL or its PG variable, ${fix}`)
    },
    { discard: true },
  )

const DEFAULT_FILES = {
  sslrootcert: "root.crt",
  sslcrl: "root.crl",
  sslcert: "postgresql.crt",
  sslkey: "postgresql.key",
}

/** A file that is named must be there. One in psql's own folder is used if it is. */
const readNamed = Effect.fnUntraced(function* (
  parameters: Parameters,
  name: keyof typeof DEFAULT_FILES,
): Effect.fn.Return<Buffer | undefined, Failure> {
  const named = parameters[name]
  const [variable, folder] = process.platform === "win32" ? ["APPDATA", "postgresql"] : ["HOME", ".postgresql"]
  const home = yield* Effect.orElseSucceed(Config.String(variable), () => "")
  const path = named || (home && join(home, folder, DEFAULT_FILES[name]))
  if (path === "") return undefined
  return yield* Effect.catch(
    PrivateFile.attempt(() => readFile(path)),
    ({ message }) => (named ? misconfigured(`${name} cannot be read: ${message}`) : Effect.undefined),
  )
})

const optionsFor = Effect.fnUntraced(function* (
  parameters: Parameters,
  checks: "chain" | "name" | undefined,
): Effect.fn.Return<ConnectionOptions, Failure> {
  const ca = parameters.sslrootcert === "system" ? undefined : yield* readNamed(parameters, "sslrootcert")
  if (ca?.includes("-----BEGIN") === false) return yield* misconfigured("sslrootcert holds no certificate in PEM form")
  const cert = parameters.sslcertmode === "disable" ? undefined : yield* readNamed(parameters, "sslcert")
  const key = cert && (yield* readNamed(parameters, "sslkey"))
  if (cert !== undefined && key === undefined) return yield* misconfigured("sslcert needs its key in sslkey")
  const rejectUnauthorized = checks !== undefined || ca !== undefined
  const crl = rejectUnauthorized ? yield* readNamed(parameters, "sslcrl") : undefined
  const [minVersion, maxVersion] = [parameters.ssl_min_protocol_version, parameters.ssl_max_protocol_version].map(
    (wanted) => VERSIONS.find((version) => version === wanted),
  )
  const secureContext = yield* Effect.catch(
    Effect.try({
      try: () =>
        createSecureContext({ ca, crl, cert, key, passphrase: parameters.sslpassword, minVersion, maxVersion }),
      catch: (cause) => (cause instanceof Error ? cause.message : String(cause)),
    }),
    (why) => misconfigured(`sslcert, sslkey, sslpassword or sslcrl cannot be used: ${why}`),
  )
  // Anybody can get a certificate from a public root, so without a root of the user's own the name is checked too.
  const checksName = checks === "name" || (checks === "chain" && ca === undefined)
  return {
    secureContext,
    rejectUnauthorized,
    ...(!checksName && { checkServerIdentity: () => undefined }),
    ...(parameters.sslsni === "0" && { servername: "" }),
  }
})

/** The driver's `ssl` option. */
export type Ssl = ConnectionOptions | false

/** What to connect with, and what to try next if the server turns that down. */
export const sslChoices = Effect.fnUntraced(function* (
  parameters: Parameters,
): Effect.fn.Return<readonly [first: Ssl, second: Ssl | undefined], Failure> {
  yield* refuseUnsupported(parameters)
  // The server offers no TLS on a Unix socket, and psql asks for none, whatever the mode.
  if (parameters.host?.startsWith("/")) return [false, undefined]
  const usesSystemRoots = parameters.sslrootcert === "system"
  let name = parameters.sslmode ?? (usesSystemRoots ? "verify-full" : "prefer")
  if (usesSystemRoots && name !== "verify-full")
    return yield* misconfigured("sslrootcert=system needs sslmode=verify-full")
  if (parameters.channel_binding === "require" && name !== "verify-full") {
    if (name === "disable") return yield* misconfigured("channel_binding=require needs TLS, but sslmode is disable")
    yield* Effect.logWarning(
      "PostgreSQL: channel binding is not supported, so sslmode=verify-full guards in its place.",
    )
    name = "verify-full"
  }
  const { ways, checks } = MODES.get(name) ?? { ways: ["tls"], checks: "name" }
  const tls = ways.includes("tls") && (yield* optionsFor(parameters, checks))
  return [ways[0] === "tls" && tls, ways[1] && ways[1] === "tls" && tls]
})
