/** The driver's errors, as each store's own. They are never kept as a cause, because they can hold the URL or a row. */
import { unescape } from "node:querystring"
import type { AgentError } from "@caretwire/agent/AgentError"
import { unavailable } from "@caretwire/agent/shared/StoreKit"
import { AuthError } from "@caretwire/auth/AuthError"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { SqlError } from "effect/sql/SqlError"

export interface Failure {
  readonly why: string
  readonly isRetryable: boolean
  /** Set if the server was reached, but not in this way: it has no TLS, the handshake failed, or its rules forbid it. */
  readonly refusal?: "no-tls" | "handshake" | "rules" | undefined
}

export const misconfigured = (why: string): Effect.Effect<never, Failure> =>
  Effect.fail({ why: `PostgreSQL: ${why}.`, isRetryable: false })

/** Read loosely: with an unescaped `/`, `?` or `#`, a URL parser takes pieces of the password for other parts. */
export const passwordsOf = (url: string, another: string | undefined): Array<string> =>
  [/^[^/]*\/\/[^:]*:(.*)@/s.exec(url)?.[1], /[?&]password=([^&]*)/.exec(url)?.[1], another]
    .filter(Predicate.isString)
    .flatMap((password) => [password, ...password.split(/[/?#@]/)])
    .flatMap((piece) => [piece, unescape(piece)])
    .filter((piece) => piece !== "")
    .sort((a, b) => b.length - a.length)

/** The SQLSTATEs of a server that is restarting or has no connection to spare. */
const PASSING = /^(57P0[123]|53300)$/

/** Node's codes for a failed handshake, and OpenSSL's for a certificate that is not trusted. */
const HANDSHAKE = /^ERR_(SSL|TLS)_|CERT|CRL|SIGNATURE|^INVALID_(CA|PURPOSE)$/
/** The SQLSTATE of a connection that `pg_hba.conf` does not allow. */
const NOT_AUTHORISED = "28000"

const refusalOf = (message: string, code: string): Failure["refusal"] => {
  if (message.includes("Server refused TLS")) return "no-tls"
  if (HANDSHAKE.test(code)) return "handshake"
  return code === NOT_AUTHORISED ? "rules" : undefined
}

export const fromSql = (error: SqlError, passwords: ReadonlyArray<string>): Failure => {
  const { cause } = error.reason
  const detail = cause instanceof Error && !error.message.includes(cause.message) ? cause.message : ""
  const text = [error.message.replace(/^Pg\w+: /, ""), detail].filter(Boolean).join(": ")
  const scrubbed = passwords.reduce((rest, password) => rest.replaceAll(password, "***"), text)
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  const refusal = refusalOf(error.message, code)
  const isAboutTls = refusal === "no-tls" || refusal === "handshake"
  return {
    why: `PostgreSQL: ${scrubbed}. Check ${isAboutTls ? "sslmode, sslrootcert" : "the database URL"} and the server.`,
    isRetryable: refusal === undefined && (error.isRetryable || PASSING.test(code)),
    refusal,
  }
}

export const toAgentError = ({ why, isRetryable }: Failure): AgentError => unavailable(why, undefined, isRetryable)

export const toAuthError = ({ why, isRetryable }: Failure): AuthError =>
  new AuthError({
    reason: { _tag: "StoreUnavailable" },
    message: `The stored login cannot be reached: ${why}`,
    code: isRetryable ? "unavailable" : "failed_precondition",
    isRetryable,
  })
