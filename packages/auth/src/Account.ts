/** What the service says about an account's use in this billing period. It knows nothing of single turns or of prices. */
import * as Route from "@caretwire/protocol/shared/Route"
import { type JsonCall, Transport } from "@caretwire/transport/Transport"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type { AuthError } from "./AuthError.ts"
import { type AccessToken, Credentials } from "./Credentials.ts"
import { badReply, refused, requestFailed, statusOf } from "./internal/errors.ts"

/** The requests counted against one allowance. Some plans have no limit. */
export interface Bucket {
  readonly name: string
  readonly used: number
  readonly limit: number | undefined
}

/** How much of the plan is spent. A figure is undefined where the service gives none. A percentage can pass 100. */
export interface Plan {
  readonly spentCents: number | undefined
  readonly limitCents: number | undefined
  readonly percentUsed: number | undefined
  /** The use of the allowance for Cursor's own models. */
  readonly autoPercentUsed: number | undefined
  /** The use of the allowance for all other models. */
  readonly apiPercentUsed: number | undefined
}

/** The use in the current billing period. */
export interface Usage {
  /** When the period began, as the service writes it. */
  readonly since: string | undefined
  readonly buckets: ReadonlyArray<Bucket>
  /** When the period ends and the plan's allowance resets, in ISO 8601. */
  readonly resetsAt?: string | undefined
  /** Enterprise plans have none. */
  readonly plan?: Plan | undefined
}

type JsonObject = Record<PropertyKey, unknown>

const WHAT = "The account's use could not be read."

/**
 * Asks the service for the plan's use and for the request counts. Either answer is enough. A refused token is renewed
 * once.
 *
 * ```ts
 * import { Account } from "caretwire"
 * import * as Effect from "effect/Effect"
 *
 * const summary = Effect.map(Account.usage(), ({ plan, resetsAt }) => `${plan?.percentUsed}% used until ${resetsAt}`)
 * ```
 */
export const usage = (): Effect.Effect<Usage, AuthError, Transport | Credentials> =>
  Effect.gen(function* () {
    const credentials = yield* Credentials
    const token = yield* credentials.token
    return yield* Effect.catchReason(askBoth(token), "AuthError", "Refused", () =>
      Effect.flatMap(credentials.renew(token), askBoth),
    )
  })

const askBoth = Effect.fnUntraced(function* ({
  value: token,
}: AccessToken): Effect.fn.Return<Usage, AuthError, Transport> {
  const [counts, period] = yield* Effect.all(
    [ask({ method: "GET", path: Route.usage, token }), ask({ method: "POST", path: Route.planUsage, json: {}, token })],
    { concurrency: "unbounded" },
  )
  if (Result.isFailure(counts) && Result.isFailure(period))
    return yield* period.failure.reason._tag === "Refused" ? period.failure : counts.failure
  return { ...readCounts(Result.getOrElse(counts, () => ({}))), ...readPeriod(Result.getOrElse(period, () => ({}))) }
})

const ask = (call: JsonCall): Effect.Effect<Result.Result<JsonObject, AuthError>, never, Transport> =>
  Transport.use((transport) => transport.json(call)).pipe(
    Effect.mapError((cause) => (statusOf(cause) === 401 ? refused(WHAT, cause) : requestFailed(WHAT, cause))),
    Effect.filterOrFail(Predicate.isObject, () => badReply(WHAT)),
    Effect.result,
  )

const readCounts = (json: JsonObject): Pick<Usage, "since" | "buckets"> => ({
  since: Predicate.isString(json["startOfMonth"]) ? json["startOfMonth"] : undefined,
  buckets: Object.entries(json).flatMap(([name, bucket]) => {
    const { numRequests: used, maxRequestUsage: limit } = Predicate.isObject(bucket) ? bucket : {}
    return Predicate.isNumber(used) ? [{ name, used, limit: Predicate.isNumber(limit) ? limit : undefined }] : []
  }),
})

const readPeriod = ({ billingCycleEnd, planUsage }: JsonObject): Pick<Usage, "resetsAt" | "plan"> => ({
  resetsAt: new Date(figure(billingCycleEnd) || Number.NaN).toJSON() ?? undefined,
  plan: Predicate.isObject(planUsage)
    ? {
        spentCents: figure(planUsage["includedSpend"]),
        limitCents: figure(planUsage["limit"]),
        percentUsed: figure(planUsage["totalPercentUsed"]),
        autoPercentUsed: figure(planUsage["autoPercentUsed"]),
        apiPercentUsed: figure(planUsage["apiPercentUsed"]),
      }
    : undefined,
})

/** Protobuf's JSON writes a 64-bit number as a string. */
const figure = (json: unknown): number | undefined => {
  const number = Predicate.isString(json) ? Number.parseFloat(json) : json
  return Predicate.isNumber(number) && Number.isFinite(number) ? number : undefined
}
