/** The driver's errors, as each store's own. They are never kept as a cause, because they can hold the URL or a row. */
import { unescape } from "node:querystring"
import type { AgentError } from "@caretwire/agent/AgentError"
import { unavailable } from "@caretwire/agent/shared/StoreKit"
import { AuthError } from "@caretwire/auth/AuthError"
import * as Predicate from "effect/Predicate"
import type { SqlError } from "effect/sql/SqlError"

export interface Failure {
  readonly why: string
  readonly isRetryable: boolean
}

/** Read loosely: with an unescaped `/`, `?` or `#`, a URL parser takes pieces of the password for other parts. */
export const passwordsOf = (url: string): Array<string> =>
  [/^[^/]*\/\/[^:]*:(.*)@/s.exec(url)?.[1], /[?&]password=([^&]*)/.exec(url)?.[1]]
    .filter(Predicate.isString)
    .flatMap((password) => [password, ...password.split(/[/?#@]/)])
    .flatMap((piece) => [piece, unescape(piece)])
    .filter((piece) => piece !== "")
    .sort((a, b) => b.length - a.length)

/** The SQLSTATEs of a server that is restarting or has no connection to spare. */
const PASSING = /^(57P0[123]|53300)$/

export const fromSql = (error: SqlError, passwords: ReadonlyArray<string>): Failure => {
  const { cause } = error.reason
  const detail = cause instanceof Error && !error.message.includes(cause.message) ? cause.message : ""
  const text = [error.message.replace(/^Pg\w+: /, ""), detail].filter(Boolean).join(": ")
  const scrubbed = passwords.reduce((rest, password) => rest.replaceAll(password, "***"), text)
  return {
    why: `PostgreSQL: ${scrubbed}. Check the database URL and the server.`,
    isRetryable: error.isRetryable || (Predicate.hasProperty(cause, "code") && PASSING.test(String(cause.code))),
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
