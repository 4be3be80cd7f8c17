/**
 * Locks across machines, as rows that expire by the database's clock. None holds a connection, and one statement renews
 * all that a process has.
 */
import { randomUUID } from "node:crypto"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Fragment } from "effect/sql/Statement"
import type { Database } from "./Database.ts"
import type { Failure } from "./failures.ts"

const FIRST_POLL_MS = 10
const MAX_POLL_MS = 250

export interface Held {
  /**
   * The body of a `WITH` query that gives a row only while the lease is ours and no later write has been made under it.
   * It locks that row, so nobody takes the lease over before the statement has ended. Make one for each write.
   */
  readonly fence: () => Fragment
}

export interface Leases {
  /** How long a lease lasts without a renewal. */
  readonly timeoutMs: number
  /** Holds the key until the scope closes, or gives undefined if another does. */
  readonly tryHold: (key: string) => Effect.Effect<Held | undefined, Failure, Scope.Scope>
  /** Waits for the key. */
  readonly hold: (key: string) => Effect.Effect<Held, Failure, Scope.Scope>
}

export const makeLeases = Effect.fnUntraced(function* (
  { sql, run, runNow }: Database,
  timeoutMs: number,
): Effect.fn.Return<Leases, never, Scope.Scope> {
  const holders = new Set<string>()
  const expiry = sql`clock_timestamp() + ${timeoutMs}::float8 * interval '1 millisecond'`

  // A locked row is being written under its fence, which renews it too.
  const renew = Effect.suspend(() =>
    holders.size === 0
      ? Effect.void
      : runNow(sql`
          UPDATE caretwire_leases SET expires_at = ${expiry} WHERE key IN (
            SELECT key FROM caretwire_leases
            WHERE holder IN (SELECT unnest(string_to_array(${[...holders].join()}, ',')))
            FOR UPDATE SKIP LOCKED)`),
  )
  yield* renew.pipe(
    Effect.timeout(timeoutMs / 2),
    Effect.ignore,
    Effect.delay(timeoutMs / 4),
    Effect.forever,
    Effect.forkScoped,
  )

  const claim = (key: string, holder: string): Effect.Effect<boolean, Failure> =>
    Effect.map(
      run(sql`
        INSERT INTO caretwire_leases AS lease (key, holder, writes, expires_at) VALUES (${key}, ${holder}, 0, ${expiry})
        ON CONFLICT (key) DO UPDATE SET holder = excluded.holder, writes = 0, expires_at = excluded.expires_at
        WHERE lease.expires_at < clock_timestamp() OR lease.holder = excluded.holder
        RETURNING 1`),
      (rows) => rows.length > 0,
    )

  /** If this fails, the lease runs out by itself. */
  const release = (key: string, holder: string): Effect.Effect<void> =>
    run(sql`DELETE FROM caretwire_leases WHERE key = ${key} AND holder = ${holder}`).pipe(
      Effect.timeout(timeoutMs),
      Effect.ignore,
      Effect.ensuring(Effect.sync(() => holders.delete(holder))),
    )

  const tryHold: Leases["tryHold"] = (key) =>
    Effect.uninterruptibleMask(
      Effect.fnUntraced(function* (restore) {
        const holder = randomUUID()
        // An interrupted claim may have been made all the same.
        if (!(yield* Effect.onInterrupt(restore(claim(key, holder)), () => release(key, holder)))) return undefined
        holders.add(holder)
        yield* Effect.addFinalizer(() => release(key, holder))
        let writes = 0
        const fence = (): Fragment => sql`
          UPDATE caretwire_leases SET writes = ${++writes}, expires_at = ${expiry}
          WHERE key = ${key} AND holder = ${holder} AND writes <= ${writes} RETURNING 1`
        return { fence }
      }),
    )

  const hold: Leases["hold"] = Effect.fnUntraced(function* (key) {
    for (let waitMs = FIRST_POLL_MS; ; waitMs = Math.min(MAX_POLL_MS, waitMs * 2)) {
      const held = yield* tryHold(key)
      if (held !== undefined) return held
      yield* Effect.sleep(waitMs)
    }
  })

  return { timeoutMs, tryHold, hold }
})
