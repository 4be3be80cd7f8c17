/** The login is one row, and a lease lets one process of the fleet change it at a time. */
import type { AuthError } from "@caretwire/auth/AuthError"
import type { Service, Tokens } from "@caretwire/auth/TokenStore"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import type { SqlError } from "effect/sql/SqlError"
import type { Database } from "./Database.ts"
import { toAuthError } from "./failures.ts"
import type { Leases } from "./Leases.ts"

/** Longer than a refresh can take, so only a holder that is stuck outlasts it. */
const LOCK_WAIT = "90 seconds"

export const makeLogin = ({ sql, run }: Database, leases: Leases): Service => {
  const query = <A>(statement: Effect.Effect<A, SqlError>): Effect.Effect<A, AuthError> =>
    Effect.mapError(run(statement), toAuthError)

  const lock = leases.hold("login").pipe(
    Effect.timeoutOrElse({
      duration: LOCK_WAIT,
      orElse: () => Effect.fail({ why: "another process keeps it locked.", isRetryable: true }),
    }),
    Effect.mapError(toAuthError),
  )

  const read = Effect.map(
    query(
      sql<{
        access_token: string
        refresh_token: string
        origin: string | null
      }>`SELECT access_token, refresh_token, origin FROM caretwire_login`,
    ),
    ([row]) =>
      row && {
        accessToken: Redacted.make(row.access_token),
        refreshToken: Redacted.make(row.refresh_token),
        origin: row.origin ?? undefined,
      },
  )

  const pair = ({ accessToken, refreshToken }: Tokens) =>
    sql`${Redacted.value(accessToken)}, ${Redacted.value(refreshToken)}`

  /**
   * Guarded by the login that was read and not by the lease. A holder that froze may have the only copy of the next
   * refresh token, so it may still store that if nobody has changed the login since.
   */
  const write = (stored: Tokens | undefined, next: Tokens) =>
    stored === undefined
      ? sql`
          INSERT INTO caretwire_login AS login (id, access_token, refresh_token, origin)
          VALUES (1, ${pair(next)}, ${next.origin ?? null})
          ON CONFLICT (id) DO UPDATE SET id = 1 WHERE (login.access_token, login.refresh_token) = (${pair(next)})
          RETURNING 1`
      : sql`
          UPDATE caretwire_login SET (access_token, refresh_token, origin) = (${pair(next)}, ${next.origin ?? null})
          WHERE (access_token, refresh_token) IN ((${pair(stored)}), (${pair(next)})) RETURNING 1`

  const update = Effect.fnUntraced(function* (change: Parameters<Service["update"]>[0]) {
    yield* lock
    const stored = yield* read
    const next = yield* change(stored)
    if (next === stored || (yield* Effect.uninterruptible(query(write(stored, next)))).length > 0) return next
    return yield* toAuthError({ why: "another process has changed it meanwhile. Try again.", isRetryable: true })
  }, Effect.scoped)

  const remove = Effect.andThen(lock, query(sql`DELETE FROM caretwire_login RETURNING 1`)).pipe(
    Effect.map((rows) => rows.length > 0),
    Effect.scoped,
  )
  return { read, update, remove }
}
