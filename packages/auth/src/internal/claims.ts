import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"

export interface Claims {
  readonly subject: string | undefined
  readonly expiresAt: number | undefined
}

const decodePayload = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.JsonObject))

/** What a JWT says of itself. Only the service can verify it, and any other token says nothing. */
export const claimsOf = (token: Redacted.Redacted<string>): Claims => {
  const payload = Buffer.from(Redacted.value(token).split(".")[1] ?? "", "base64url").toString()
  const { sub, exp } = Option.getOrElse(decodePayload(payload), (): Schema.JsonObject => ({}))
  return {
    subject: Predicate.isString(sub) && sub !== "" ? sub : undefined,
    expiresAt: Predicate.isNumber(exp) && Math.abs(exp) < 1e11 ? exp * 1000 : undefined,
  }
}

const MARGIN_MS = 5 * 60_000
const ASSUMED_LIFE_MS = 60 * 60_000

/** When to replace a token that was obtained at `obtainedAt`. */
export const renewalTime = (token: Redacted.Redacted<string>, obtainedAt: number): number =>
  (claimsOf(token).expiresAt ?? obtainedAt + ASSUMED_LIFE_MS) - MARGIN_MS
