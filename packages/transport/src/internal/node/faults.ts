/** Translates Node's errors into ours. No other file reads their codes. */
import { constants } from "node:http2"
import type { Code } from "@caretwire/protocol/Code"
import * as Predicate from "effect/Predicate"
import type { TransportError } from "../../TransportError.ts"
import { failure, noHttp2 } from "../errors.ts"
import { addressOf } from "../url.ts"

/** From the Connect specification. Any other reset is `internal`. */
const RESET_CODES: Readonly<Record<number, Code>> = {
  [constants.NGHTTP2_REFUSED_STREAM]: "unavailable",
  [constants.NGHTTP2_CANCEL]: "canceled",
  [constants.NGHTTP2_ENHANCE_YOUR_CALM]: "resource_exhausted",
  [constants.NGHTTP2_INADEQUATE_SECURITY]: "permission_denied",
}

const codeOf = (error: Error): string => (Predicate.hasProperty(error, "code") ? String(error.code) : "")

/** Node's error with its message and code alone: a parser's also holds the raw reply, which may echo a token. */
const causeOf = (error: Error): Error =>
  Object.assign(new Error(error.message || codeOf(error)), { code: codeOf(error) })

/** A failed name lookup or TCP connection. */
export const unreachable = (url: URL, error: Error): TransportError => {
  const cause = causeOf(error)
  const code = codeOf(error)
  if (Predicate.hasProperty(error, "syscall") && error.syscall === "getaddrinfo") {
    return failure({ _tag: "Dns", host: url.hostname }, `The name ${url.hostname} did not resolve (${code}).`, {
      cause,
    })
  }
  const address = addressOf(url)
  const outcome = code === "ECONNREFUSED" ? "was refused" : `failed (${code})`
  return failure({ _tag: "Refused", address }, `The connection to ${address} ${outcome}.`, { cause })
}

export const handshakeFailed = (url: URL, error: Error, isUntrusted: boolean): TransportError => {
  const code = codeOf(error)
  if (code === "ECONNRESET" || code === "EPIPE") return lost(url, error)
  const what = isUntrusted
    ? `The certificate of ${url.host} is not trusted: ${error.message}.`
    : `The TLS handshake with ${url.host} failed (${code}), so it may not speak HTTPS.`
  return failure({ _tag: "Tls" }, what, { cause: causeOf(error) })
}

export const notOffered = (url: URL): TransportError =>
  noHttp2(`${url.host} does not offer HTTP/2, or something on the way strips it from ALPN.`)

export const lost = (url: URL, error?: Error): TransportError =>
  failure(
    { _tag: "Reset" },
    `The connection to ${url.host} was lost${error ? ` (${codeOf(error) || error.message})` : ""}.`,
    error && { cause: causeOf(error) },
  )

export const wentAway = (url: URL, errorCode: number): TransportError =>
  failure({ _tag: "GoAway", errorCode }, `${url.host} closed the connection (GOAWAY, HTTP/2 error code ${errorCode}).`)

export const reset = (url: URL, rstCode: number, error?: Error): TransportError =>
  rstCode === constants.NGHTTP2_HTTP_1_1_REQUIRED
    ? notOffered(url)
    : failure({ _tag: "Reset", rstCode }, `${url.host} reset the stream (HTTP/2 error code ${rstCode}).`, {
        code: RESET_CODES[rstCode] ?? "internal",
        ...(error && { cause: causeOf(error) }),
      })

/** A proxy that could not be reached. Its address has no credentials. */
export const proxyUnreachable = (proxy: URL, { reason, cause, isRetryable }: TransportError): TransportError => {
  const why = cause instanceof Error ? `: ${cause.message}` : ""
  const what = reason._tag === "Tls" ? "failed the TLS handshake or the certificate check" : "could not be reached"
  return failure({ _tag: "Proxy" }, `The proxy ${addressOf(proxy)} ${what}${why}.`, {
    isRetryable,
    ...(cause instanceof Error && { cause }),
  })
}

export const tunnelRefused = (proxy: URL, target: URL, status: number): TransportError =>
  failure(
    { _tag: "Proxy", status },
    `The proxy ${addressOf(proxy)} refused a tunnel to ${addressOf(target)} (HTTP ${status}).`,
    { isRetryable: status >= 500 && status !== 501 },
  )
