/** The connection parameters that psql would use: those of the URL, then those of the `PG*` variables. */
import { unescape } from "node:querystring"
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import { type Failure, misconfigured } from "./failures.ts"

/** Each parameter that matters here, with its variable. */
const VARIABLES = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  user: "PGUSER",
  password: "PGPASSWORD",
  dbname: "PGDATABASE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  service: "PGSERVICE",
  sslmode: "PGSSLMODE",
  requiressl: "PGREQUIRESSL",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcrldir: "PGSSLCRLDIR",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslpassword: undefined,
  sslcertmode: "PGSSLCERTMODE",
  sslsni: "PGSSLSNI",
  sslcompression: undefined,
  sslnegotiation: "PGSSLNEGOTIATION",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
  channel_binding: "PGCHANNELBINDING",
  gssencmode: "PGGSSENCMODE",
  require_auth: "PGREQUIREAUTH",
  requirepeer: "PGREQUIREPEER",
} as const

type Name = keyof typeof VARIABLES
export type Parameters = { [name in Name]?: string }

const isName = (name: string): name is Name => Object.hasOwn(VARIABLES, name)

/** Other programs' parameters are ignored, unless the name may be a misspelt or foreign request for TLS. */
const ABOUT_TLS = /ssl|tls|encrypt/i
const YES = /^(true|1)$/i
const NO = /^(false|0)$/i

/** A later parameter overrides an earlier one. A `+` is itself, as it is to psql, and not a space. */
const fromUrl = Effect.fnUntraced(function* (url: URL): Effect.fn.Return<Parameters, Failure> {
  const found: Parameters = {}
  const { hostname: host, port, username: user, password } = url
  for (const [name, value] of Object.entries({ host, port, user, password, dbname: url.pathname.slice(1) }))
    if (isName(name) && value !== "") found[name] = unescape(value)
  for (const pair of url.search.slice(1).split("&")) {
    const [name = "", value = ""] = pair.split(/=(.*)/s).map((part) => unescape(part))
    if (name === "ssl" || name === "requiressl") {
      if (!YES.test(value) && !NO.test(value))
        return yield* misconfigured(`${name} must be true or false; see also sslmode`)
      // psql would give up the check of the certificate here, which nobody means by asking for TLS twice.
      if (YES.test(value) && !found.sslmode?.startsWith("verify-")) found.sslmode = "require"
    } else if (isName(name)) found[name] = value
    else if (ABOUT_TLS.test(name)) {
      // After a password with an unescaped ?, the rest of it looks like a parameter.
      const which = url.search.includes("@") ? "about TLS" : JSON.stringify(name)
      return yield* misconfigured(`the URL's parameter ${which} is unknown; TLS is set by sslmode`)
    }
  }
  return found
})

/** psql takes a user or a port without a host, as in `postgres://me@/db?host=/run/postgresql`. `URL` does not. */
const WITHOUT_HOST = /^([^/]*\/\/)(?:([^/?:]*)(?::([^/?]*))?@)?(?::(\d*))?(\/[^?]*)?(?:\?(.*))?$/s

const withAuthorityInQuery = (text: string): string => {
  const [, scheme, user, password, port, path = "", query] = WITHOUT_HOST.exec(text) ?? []
  if (scheme === undefined) return text
  const moved = Object.entries({ user, password, port }).flatMap(([name, value]) =>
    value ? [`${name}=${encodeURIComponent(unescape(value))}`] : [],
  )
  return `${scheme}${path}?${[...moved, query ?? ""].join("&")}`
}

/** The URL with what the environment adds to it, and all parameters. */
export const resolveParameters = Effect.fnUntraced(function* (
  given: string,
): Effect.fn.Return<{ readonly url: string; readonly parameters: Parameters }, Failure> {
  const text = withAuthorityInQuery(given)
  // The driver would drop what follows a #, and that may be sslmode.
  if (!URL.canParse(text) || given.includes("#") || !/^postgres(ql)?:\/\//i.test(text))
    return yield* misconfigured(
      "the URL is not like postgres://user:password@host:5432/database, with special characters percent-encoded",
    )
  const url = new URL(text)
  const parameters = yield* fromUrl(url)
  for (const [name, variable] of Object.entries(VARIABLES)) {
    if (variable === undefined || !isName(name) || name in parameters) continue
    const value = yield* Effect.orElseSucceed(Config.String(variable), () => "")
    if (value === "") continue
    parameters[name] = value
    url.searchParams.append(name, value)
  }
  if (YES.test(parameters.requiressl ?? "")) parameters.sslmode ??= "require"
  return { url: url.href, parameters }
})
