import type { TransportError } from "@caretwire/transport/TransportError"
import { AuthError } from "../AuthError.ts"

const LOG_IN = "Log in with `caretwire login`, or set CURSOR_API_KEY."

export const noCredentials = (what = "No credentials were found."): AuthError =>
  new AuthError({
    reason: { _tag: "NoCredentials" },
    message: `${what} ${LOG_IN}`,
    code: "unauthenticated",
    isRetryable: false,
  })

export const refused = (what: string, cause?: TransportError): AuthError =>
  new AuthError({
    reason: { _tag: "Refused" },
    message: [what, cause?.message, LOG_IN].filter(Boolean).join(" "),
    code: "unauthenticated",
    isRetryable: false,
    cause,
  })

export const badReply = (what: string): AuthError =>
  new AuthError({
    reason: { _tag: "BadReply" },
    message: `${what} The reply is not in the expected form. Check the base URL and any proxy.`,
    code: "internal",
    isRetryable: false,
  })

export const requestFailed = (what: string, cause: TransportError): AuthError =>
  new AuthError({
    reason: { _tag: "RequestFailed" },
    message: `${what} ${cause.message}`,
    code: cause.code,
    isRetryable: cause.isRetryable,
    cause,
  })

export const statusOf = ({ reason }: TransportError): number | undefined =>
  reason._tag === "Status" ? reason.status : undefined

const namesOtherCause = ({ reason }: TransportError): boolean =>
  reason._tag === "Status" && /OUTDATED|LIMIT|REGION/.test(reason.service?.kind ?? "")

/** A client error is a verdict on the credentials, unless it names another cause or only asks us to come back later. */
export const fromRequest =
  (what: string) =>
  (cause: TransportError): AuthError =>
    [400, 401, 403, 404].includes(statusOf(cause) ?? 0) && !namesOtherCause(cause)
      ? refused(what, cause)
      : requestFailed(what, cause)
