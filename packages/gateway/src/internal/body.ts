/** Reading a request's body: JSON up to a limit, then a protocol's Schema and its translation. */
import { invalidInput, translating } from "@caretwire/agent/shared/HostErrors"
import { given } from "@caretwire/agent/shared/HostStep"
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import { MaxBodySize } from "effect/http/HttpIncomingMessage"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { fromAgent, type Refusal, refusal } from "./Refusal.ts"

export const readJson = (request: HttpServerRequest, maxBytes: number): Effect.Effect<unknown, Refusal> => {
  const tooLarge = refusal(413, "request_too_large", `The body is larger than ${maxBytes} bytes.`)
  if (Number(request.headers["content-length"]) > maxBytes) return Effect.fail(tooLarge)
  return request.json.pipe(
    Effect.provideService(MaxBodySize, ByteSize.bytes(maxBytes)),
    Effect.mapError(({ reason }) =>
      reason._tag === "RequestParseError" && reason.reason === "BodyTooLarge"
        ? tooLarge
        : refusal(400, "invalid_json", "The body is not JSON."),
    ),
  )
}

export const decode = <A>(schema: Schema.Decoder<A>, name: string, json: unknown): Effect.Effect<A, Refusal> =>
  Effect.mapError(Schema.decodeUnknownEffect(schema)(json), (error) =>
    fromAgent(invalidInput(`This is not a ${name} request: ${error.message}`)),
  )

/** Runs a translation, which throws at what it cannot carry. */
export const translate = <A>(run: () => A): Effect.Effect<A, Refusal> => Effect.mapError(translating(run), fromAgent)

/** Which of these fields the body sets. They are read raw, since any value of theirs is only a warning. */
export const fieldsSet = (json: unknown, names: ReadonlyArray<string>): Array<string> =>
  Predicate.isObject(json) ? given(json, names) : []
