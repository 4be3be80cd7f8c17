/** Builds this package's errors: each reason's code, whether it is temporary, and what to do next. */
import * as Code from "@caretwire/protocol/Code"
import { ProtocolError } from "@caretwire/protocol/ProtocolError"
import * as ServiceStatus from "@caretwire/protocol/ServiceStatus"
import { type Reason, TransportError } from "../TransportError.ts"
import type { Redactor } from "./Redactor.ts"

interface Traits {
  readonly code: Code.Code
  readonly isRetryable: boolean
  readonly remedy: string
}

const passing = (code: Code.Code, remedy: string): Traits => ({ code, isRetryable: true, remedy })
const lasting = (code: Code.Code, remedy: string): Traits => ({ code, isRetryable: false, remedy })

const TRAITS: Readonly<Record<Reason["_tag"], Traits>> = {
  Dns: passing("unavailable", "Check the URL and your network, or set HTTPS_PROXY if this network needs it."),
  Refused: passing("unavailable", "Check the URL, and that no firewall is in the way."),
  Tls: lasting("unavailable", "If this network inspects TLS, name its CA certificate in NODE_EXTRA_CA_CERTS or `ca`."),
  NoAlpn: lasting("unavailable", "Ask for this host to be exempt from TLS inspection, or try another network."),
  Proxy: passing("unavailable", "Check the address and credentials in HTTPS_PROXY, or list the host in NO_PROXY."),
  Reset: passing("unavailable", "Try again."),
  GoAway: passing("unavailable", "Try again."),
  Timeout: passing("deadline_exceeded", "Check your network, or allow more time."),
  Status: lasting("unknown", ""),
  Service: lasting("unknown", ""),
  Truncated: passing("internal", "Try again."),
  Malformed: lasting("internal", ""),
  InvalidRequest: lasting("invalid_argument", ""),
}

/** The advice with which a message of this reason ends, or the empty string. */
export const remedyFor = (reason: Reason): string => TRAITS[reason._tag].remedy

/** An error that says `what` happened, with its reason's traits unless they are overridden. */
export const failure = (
  reason: Reason,
  what: string,
  overrides: { readonly code?: Code.Code; readonly isRetryable?: boolean; readonly cause?: Error | undefined } = {},
): TransportError => {
  const { remedy, ...traits } = TRAITS[reason._tag]
  return new TransportError({ reason, message: `${what} ${remedy}`.trimEnd(), ...traits, ...overrides })
}

export const invalid = (what: string): TransportError => failure({ _tag: "InvalidRequest" }, what)

export const malformed = (what: string, code: Code.Code = "internal"): TransportError =>
  failure({ _tag: "Malformed" }, what, { code })

export const truncated = (where: string): TransportError =>
  failure({ _tag: "Truncated" }, `The reply was cut short: it ended ${where}.`)

export const closed = (): TransportError => failure({ _tag: "Reset" }, "The stream is closed.", { code: "canceled" })

export const noHttp2 = (what: string): TransportError => failure({ _tag: "NoAlpn" }, what)

export const isNoHttp2 = (error: TransportError): boolean => error.reason._tag === "NoAlpn"

export const isTimeout = (error: TransportError): boolean => error.reason._tag === "Timeout"

const TIMEOUTS = {
  connect: "Connecting",
  write: "A write that made no headway",
  idle: "The wait for the server's next bytes",
  call: "The call",
}

export type Deadline = keyof typeof TIMEOUTS

export const timeout = (deadline: Deadline, millis: number): TransportError =>
  failure({ _tag: "Timeout", deadline, millis }, `${TIMEOUTS[deadline]} timed out after ${millis} ms.`)

/** What a decoder threw. Its text may quote the reply. */
export const undecodable = (thrown: unknown, redactor: Redactor): TransportError => {
  const cause = redactor.error(thrown)
  return thrown instanceof ProtocolError
    ? failure({ _tag: "Malformed" }, cause.message, { code: thrown.code, cause })
    : failure({ _tag: "Malformed" }, `A message could not be decoded: ${cause.message}`, { cause })
}

const PASSING_CODES: ReadonlyArray<Code.Code> = ["unavailable", "deadline_exceeded", "aborted"]
const PASSING_STATUSES: ReadonlyArray<number> = [408, 429, 500, 502, 503, 504]

/** The error in an end-stream frame or in trailers. */
export const fromService = (raw: ServiceStatus.ServiceStatus, redactor: Redactor): TransportError => {
  const service = redactor.status(raw)
  const { code } = service
  return failure({ _tag: "Service", service }, quote(`The service answered ${code}`, ServiceStatus.describe(service)), {
    code,
    isRetryable: service.isRetryable ?? (code === "internal" || PASSING_CODES.includes(code)),
  })
}

/** A failed HTTP reply. Its texts are already redacted. */
export const fromStatus = (reason: Extract<Reason, { _tag: "Status" }>): TransportError => {
  const { status, body, service } = reason
  const code = service?.code ?? Code.fromHttpStatus(status)
  const words = (service && ServiceStatus.describe(service)) || body.trim()
  return failure(reason, quote(`The server answered HTTP ${status}`, words), {
    code,
    isRetryable: service?.isRetryable ?? (PASSING_STATUSES.includes(status) || PASSING_CODES.includes(code)),
  })
}

const quote = (ours: string, theirs: string): string => (theirs === "" ? `${ours}.` : `${ours}: ${theirs}`)
