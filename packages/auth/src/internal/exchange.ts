import * as Route from "@caretwire/protocol/shared/Route"
import { Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import type * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import type { AuthError } from "../AuthError.ts"
import { badReply, fromRequest } from "./errors.ts"

const Reply = Schema.Struct({
  accessToken: Schema.NonEmptyString,
  refreshToken: Schema.optional(Schema.NullOr(Schema.String)),
})
export type Reply = typeof Reply.Type

/** The schema's own error is dropped, because it would quote the tokens. */
export const readTokens = (what: string, json: unknown): Effect.Effect<Reply, AuthError> =>
  Schema.is(Reply)(json) ? Effect.succeed(json) : Effect.fail(badReply(what))

/** Trades an API key or a refresh token for an access token. */
export const exchange = (what: string, token: Redacted.Redacted<string>): Effect.Effect<Reply, AuthError, Transport> =>
  Transport.use((transport) => transport.json({ method: "POST", path: Route.exchangeKey, json: {}, token })).pipe(
    Effect.mapError(fromRequest(what)),
    Effect.flatMap((json) => readTokens(what, json)),
  )
