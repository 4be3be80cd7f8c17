/**
 * A failure as the service reports it: in an end-stream frame, in the body of a unary reply, or in gRPC trailers.
 * Any part may be missing or malformed, and costs only that part. What a status means is decided in the agent.
 */
import { fromBinary } from "@bufbuild/protobuf"
import { BinaryReader } from "@bufbuild/protobuf/wire"
import { DurationSchema, durationMs } from "@bufbuild/protobuf/wkt"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { Code, fromGrpcStatus } from "./Code.ts"
import { ErrorDetailsSchema, ErrorSchema } from "./gen/aiserver/v1/errors_pb.ts"
import { ProtocolError } from "./ProtocolError.ts"

/** The Connect error, and what its `aiserver.v1.ErrorDetails` and `google.rpc.RetryInfo` add. */
export const ServiceStatus = Schema.Struct({
  code: Code,
  /** The code as it was sent, if Connect defines no such code. */
  unknownCode: Schema.optional(Schema.String),
  /** Often just "Error". */
  message: Schema.String,
  /** The detail's enum name without `ERROR_`, such as `RATE_LIMITED`; its number where our schema has no name. */
  kind: Schema.optional(Schema.String),
  title: Schema.optional(Schema.String),
  detail: Schema.optional(Schema.String),
  isRetryable: Schema.optional(Schema.Boolean),
  retryAfterMs: Schema.optional(Schema.Number),
  additionalInfo: Schema.optional(Schema.Record(Schema.String, Schema.String)),
  /** The model to which the service suggests a switch, such as a retired model's successor. */
  suggestedModel: Schema.optional(Schema.String),
})
export type ServiceStatus = typeof ServiceStatus.Type

type Details = Partial<ServiceStatus>

const parseJson = Option.liftThrowable((bytes: Uint8Array): unknown => JSON.parse(new TextDecoder().decode(bytes)))

/**
 * The error in an end-stream frame, or undefined for a clean end. Throws a `ProtocolError` if it is neither.
 *
 * ```ts
 * import { ServiceStatus } from "caretwire/protocol"
 *
 * const status = ServiceStatus.fromEndStream(Buffer.from('{"error":{"code":"unavailable","message":"Busy"}}'))
 * console.log(status?.code)
 * ```
 */
export const fromEndStream = (payload: Uint8Array): ServiceStatus | undefined => {
  const json = Option.getOrUndefined(parseJson(payload))
  if (Predicate.isObject(json)) {
    if (Predicate.isNullish(json["error"])) return undefined
    if (Predicate.isObject(json["error"])) return fromJson(json["error"], "unknown")
  }
  throw new ProtocolError({
    reason: { _tag: "BadEndStream" },
    message: "The end-stream frame does not hold the JSON object that Connect requires.",
  })
}

/** The Connect error in the body of a failed reply, if it holds one. `fallback` stands in for a missing code. */
export const fromBody = (body: Uint8Array, fallback: Code): ServiceStatus | undefined => {
  const json = Option.getOrUndefined(parseJson(body))
  const isError = Predicate.isObject(json) && ("code" in json || "message" in json || "details" in json)
  return isError ? fromJson(json, fallback) : undefined
}

/** Unlike `decodeURIComponent`, this takes a broken escape. Unlike `node:querystring`, it loads in a browser. */
const percentDecode = (text: string): string =>
  text.replace(/(?:%[\da-f]{2})+/gi, (escapes) =>
    new TextDecoder().decode(Uint8Array.from(escapes.slice(1).split("%"), (hex) => Number.parseInt(hex, 16))),
  )

/** The error in `grpc-status` and `grpc-message`, if there is one. */
export const fromTrailers = (trailers: Readonly<Record<string, string | undefined>>): ServiceStatus | undefined => {
  const status = trailers["grpc-status"]
  if (status === undefined || status === "0") return undefined
  return { code: fromGrpcStatus(Number(status)), message: percentDecode(trailers["grpc-message"] ?? "") }
}

/** The server's own words: title, then detail, or else its message. Empty if it sent none. */
export const describe = (status: ServiceStatus): string => {
  const isPlaceholder = status.message === "Error" && Boolean(status.title || status.detail)
  return [...new Set([status.title, status.detail, isPlaceholder ? "" : status.message])].filter(Boolean).join(": ")
}

const fromJson = (error: Record<PropertyKey, unknown>, fallback: Code): ServiceStatus => {
  const details = Array.isArray(error["details"]) ? error["details"].filter(Predicate.isObject) : []
  return details.flatMap(readDetail).reduce<ServiceStatus>((status, found) => ({ ...status, ...known(found) }), {
    code: Schema.is(Code)(error["code"]) ? error["code"] : fallback,
    ...known({ unknownCode: Schema.is(Code)(error["code"]) ? undefined : text(error["code"]) }),
    message: text(error["message"]) ?? "",
  })
}

/** The binary `value` is the authority, so it comes last; `debug` fills its gaps. */
const readDetail = (detail: Record<PropertyKey, unknown>): Array<Details> => {
  const type = text(detail["type"])?.split("/").at(-1)
  const debug = Predicate.isObject(detail["debug"]) ? detail["debug"] : {}
  const value = Buffer.from(text(detail["value"]) ?? "", "base64")
  if (type === "google.rpc.RetryInfo") return [retryFromDebug(debug), ...Option.toArray(retryFromValue(value))]
  if (type !== undefined && type !== ErrorDetailsSchema.typeName) return []
  const fromValue = Option.toArray(detailsFromValue(value))
  // A newer service knows names that our schema has only numbers for.
  const name = fromValue.some(({ kind }) => Number.isInteger(Number(kind))) ? detailsFromDebug(debug).kind : undefined
  return [detailsFromDebug(debug), ...fromValue, { kind: name }]
}

const detailsFromValue = Option.liftThrowable((value: Uint8Array): Details => {
  const { error, details } = fromBinary(ErrorDetailsSchema, value)
  return {
    kind: kindOf(error),
    title: text(details?.title),
    detail: text(details?.detail),
    isRetryable: details?.isRetryable,
    additionalInfo: strings(details?.additionalInfo),
    suggestedModel: details?.buttons.map(({ switchModel }) => switchModel?.suggestedModel).find(Boolean),
  }
})

const detailsFromDebug = (debug: Record<PropertyKey, unknown>): Details => {
  const details = Predicate.isObject(debug["details"]) ? debug["details"] : {}
  return {
    kind: kindOf(debug["error"]),
    title: text(details["title"]),
    detail: text(details["detail"]),
    isRetryable: Predicate.isBoolean(details["isRetryable"]) ? details["isRetryable"] : undefined,
    additionalInfo: strings(details["additionalInfo"]),
    suggestedModel: Array.isArray(details["buttons"]) ? details["buttons"].map(suggestionOf).find(Boolean) : undefined,
  }
}

const suggestionOf = (button: unknown): string | undefined => {
  const action = Predicate.isObject(button) ? button["switchModel"] : undefined
  return Predicate.isObject(action) ? text(action["suggestedModel"]) : undefined
}

const retryFromValue = Option.liftThrowable((value: Uint8Array): Details => {
  const reader = new BinaryReader(value)
  return reader.tag()[0] === 1 ? { retryAfterMs: durationMs(fromBinary(DurationSchema, reader.bytes())) } : {}
})

const retryFromDebug = (debug: Record<PropertyKey, unknown>): Details => {
  const seconds = Number.parseFloat(text(debug["retryDelay"]) ?? "")
  return Number.isFinite(seconds) ? { retryAfterMs: seconds * 1000 } : {}
}

const kindOf = (error: unknown): string | undefined => {
  const name = Predicate.isNumber(error)
    ? (ErrorSchema.values.find(({ number }) => number === error)?.name ?? String(error))
    : text(error)
  return name === "ERROR_UNSPECIFIED" ? undefined : name?.replace(/^ERROR_/, "")
}

const text = (value: unknown): string | undefined => (Predicate.isString(value) && value !== "" ? value : undefined)

const strings = (value: unknown): Record<string, string> | undefined => {
  const entries = Predicate.isObject(value) ? Object.entries(value) : []
  const scalars = entries.filter(([, item]) => Predicate.isString(item) || Predicate.isNumber(item))
  return scalars.length === 0 ? undefined : Object.fromEntries(scalars.map(([key, item]) => [key, String(item)]))
}

const known = (details: Details): Details =>
  Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined))
