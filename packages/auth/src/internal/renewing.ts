/** The logic that an API key and a login share: keep a token, and replace it once for all who wait. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import type { AuthError } from "../AuthError.ts"
import { claimsOf, renewalTime } from "./claims.ts"

type Secret = Redacted.Redacted<string>

export const isSame = (one: Secret, other: Secret | undefined): boolean =>
  other !== undefined && Redacted.value(one) === Redacted.value(other)

/** How long the Layer's end waits for a renewal that is under way. */
const CLOSE_GRACE = "5 seconds"

/**
 * Lets callers that want to replace the same token share one request. It outlives a caller that gives up, because the
 * service may already have spent the refresh token, and the reply holds the only copy of the next.
 */
const singleFlight = Effect.fnUntraced(function* (
  isSpentOnUse: boolean,
  replace: (old: Secret | undefined) => Effect.Effect<Secret, AuthError>,
): Effect.fn.Return<(old: Secret | undefined) => Effect.Effect<Secret, AuthError>, never, Scope.Scope> {
  const flights = new Map<string | undefined, Fiber.Fiber<Secret, AuthError>>()
  const fork = Effect.runForkWith(yield* Effect.context<never>())
  yield* Effect.addFinalizer(() =>
    flights.size === 0
      ? Effect.void
      : Effect.ignore(Effect.timeout(Fiber.awaitAll([...flights.values()]), isSpentOnUse ? CLOSE_GRACE : 0)).pipe(
          Effect.andThen(Effect.suspend(() => Fiber.interruptAll([...flights.values()]))),
        ),
  )
  return (old) =>
    Effect.suspend(() => {
      const key = old && Redacted.value(old)
      let flight = flights.get(key)
      if (flight === undefined) {
        flights.set(key, (flight = fork(replace(old))))
        flight.addObserver(() => flights.delete(key))
      }
      return Fiber.join(flight)
    })
})

/** Where a renewable token is kept, and how it is replaced. */
export interface Source {
  readonly current: Effect.Effect<Secret | undefined, AuthError>
  /** Whether a replacement may use up the credential, so that its reply must not be lost. */
  readonly isSpentOnUse: boolean
  /** A token other than `old`: the one that someone else has already obtained, or else a new one. */
  readonly replace: (old: Secret | undefined) => Effect.Effect<Secret, AuthError>
}

export interface Renewing {
  readonly token: Effect.Effect<Secret, AuthError>
  readonly renew: (refused: Secret) => Effect.Effect<Secret, AuthError>
}

/** The least time between renewals that nobody asked for: after one that failed, or that gave a token which is due. */
const PAUSE_MS = 30_000

const timeLeft = (token: Secret, now: number): number => (claimsOf(token).expiresAt ?? Infinity) - now

export const renewing = Effect.fnUntraced(function* (source: Source): Effect.fn.Return<Renewing, never, Scope.Scope> {
  let known: { readonly token: Secret; readonly renewAt: number } | undefined
  const renew = yield* singleFlight(
    source.isSpentOnUse,
    Effect.fnUntraced(function* (old) {
      const token = yield* source.replace(old)
      const now = yield* Clock.currentTimeMillis
      // A new token that seems to have expired shows that our clock is wrong.
      const left = timeLeft(token, now)
      known = {
        token,
        renewAt: Math.max(renewalTime(token, now), now + (left > 0 ? Math.min(PAUSE_MS, left / 2) : PAUSE_MS)),
      }
      return token
    }),
  )
  /** A token that is due but still valid serves on while its renewal fails. */
  const serveOn = Effect.fnUntraced(function* (token: Secret, error: AuthError) {
    const now = yield* Clock.currentTimeMillis
    if (timeLeft(token, now) <= 0) return yield* error
    known = { token, renewAt: now + Math.min(PAUSE_MS, timeLeft(token, now)) }
    return token
  })
  const token = Effect.gen(function* () {
    const [current, now] = [yield* source.current, yield* Clock.currentTimeMillis]
    if (current === undefined) return yield* renew(undefined)
    if (known === undefined || !isSame(current, known.token))
      known = { token: current, renewAt: renewalTime(current, now) }
    return now < known.renewAt ? current : yield* Effect.catch(renew(current), (error) => serveOn(current, error))
  })
  return { token, renew }
})
