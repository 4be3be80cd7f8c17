/** What the service says about an account's use. */
import * as Route from "@caretwire/protocol/shared/Route"
import { Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { AuthError } from "./AuthError.ts"
import { type AccessToken, Credentials } from "./Credentials.ts"
import { badReply, refused, requestFailed, statusOf } from "./internal/errors.ts"

/** The requests counted against one allowance. Some plans have no limit. */
export interface Bucket {
  readonly name: string
  readonly used: number
  readonly limit: number | undefined
}

/** The use in the current billing period. */
export interface Usage {
  /** When the period began, as the service writes it. */
  readonly since: string | undefined
  readonly buckets: ReadonlyArray<Bucket>
}

const WHAT = "The account's use could not be read."

/** Asks the service, and renews the token once if it is refused. */
export const usage = (): Effect.Effect<Usage, AuthError, Transport | Credentials> =>
  Effect.gen(function* () {
    const [transport, credentials] = [yield* Transport, yield* Credentials]
    const ask = ({ value: token }: AccessToken): Effect.Effect<unknown, AuthError> =>
      Effect.mapError(transport.json({ method: "GET", path: Route.usage, token }), (cause) =>
        statusOf(cause) === 401 ? refused(WHAT, cause) : requestFailed(WHAT, cause),
      )
    const token = yield* credentials.token
    const json = yield* Effect.catchReason(ask(token), "AuthError", "Refused", () =>
      Effect.flatMap(credentials.renew(token), ask),
    )
    if (!Predicate.isObject(json)) return yield* badReply(WHAT)
    const buckets = Object.entries(json).flatMap(([name, bucket]) => {
      const { numRequests: used, maxRequestUsage: limit } = Predicate.isObject(bucket) ? bucket : {}
      return Predicate.isNumber(used) ? [{ name, used, limit: Predicate.isNumber(limit) ? limit : undefined }] : []
    })
    return { since: Predicate.isString(json["startOfMonth"]) ? json["startOfMonth"] : undefined, buckets }
  })
