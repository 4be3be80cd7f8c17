/**
 * Locks across machines, as rows that expire by the database's clock. None holds a connection, and one statement renews
 * all that a process has.
 */
import { randomUUID } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Fragment } from "effect/sql/Statement"
import type { Database } from "./Database.ts"
import type { Failure } from "./failures.ts"
import { type Moment, momentOf, SHARES, Trust } from "./Trust.ts"

const FIRST_POLL_MS = 10
const MAX_POLL_MS = 250

export interface Held {
  /**
   * The body of a `WITH` query that gives a row only while the lease is ours and no later write has been made under it.
   * It locks that row, so nobody takes the lease over before the statement has ended. Make one for each write.
   */
  readonly fence: () => Fragment
  /** For a statement in a transaction that has passed the fence. It counts as a renewal, which cannot reach a locked row. */
  readonly keeping: <A, E>(statement: Effect.Effect<A, E>) => Effect.Effect<A, E>
  /** Ends before another holder can begin. */
  readonly lost: Effect.Effect<void>
  readonly isHeld: Effect.Effect<boolean>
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
  const clock = yield* Clock.Clock
  /** One that is lost is renewed all the same, if it still can be, while its tools stop. */
  const holders = new Map<string, Trust>()
  const expiry = sql`clock_timestamp() + ${timeoutMs}::float8 * interval '1 millisecond'`

  /** Gives the statement's result, and a moment before the database ran it. */
  const timed = <A, E>(statement: Effect.Effect<A, E>): Effect.Effect<readonly [A, Moment], E> =>
    Effect.suspend(() => {
      const sentAt = momentOf(clock)
      return Effect.map(statement, (result) => [result, sentAt] as const)
    })

  // A locked row is being written under its fence, or asked for by another. It is tried again soon.
  const renew = Effect.gen(function* () {
    const asked = [...holders]
    if (asked.length === 0) return
    const ours = sql`holder IN (SELECT unnest(string_to_array(${asked.map(([holder]) => holder).join()}, ',')))`
    const [rows, sentAt] = yield* runNow(
      timed(sql<{ holder: string; renewed: boolean }>`
        WITH renewal AS (
          UPDATE caretwire_leases SET expires_at = ${expiry}
          WHERE key IN (SELECT key FROM caretwire_leases WHERE ${ours} FOR UPDATE SKIP LOCKED) RETURNING key)
        SELECT holder, key IN (SELECT key FROM renewal) AS renewed FROM caretwire_leases WHERE ${ours}`),
    )
    const found = new Map(rows.map(({ holder, renewed }) => [holder, renewed]))
    for (const [holder, trust] of asked)
      if (!found.has(holder)) trust.lose()
      else if (found.get(holder)) trust.renewed(sentAt)
  })
  const pause = Effect.suspend(() => {
    const isBehind = [...holders.values()].some((trust) => trust.isOlderThan(SHARES.renewEvery))
    return Effect.sleep(timeoutMs * (isBehind ? SHARES.retryEvery : SHARES.renewEvery))
  })
  yield* renew.pipe(
    Effect.timeout(timeoutMs / 3),
    Effect.ignore,
    Effect.andThen(pause),
    Effect.forever,
    Effect.forkScoped,
  )
  const watch = Effect.sync(() => holders.forEach((trust) => trust.look()))
  yield* watch.pipe(Effect.delay(timeoutMs * SHARES.watchEvery), Effect.forever, Effect.forkScoped)

  const claim = (key: string, holder: string): Effect.Effect<Trust | undefined, Failure> =>
    Effect.map(
      run(
        timed(sql`
          INSERT INTO caretwire_leases AS lease (key, holder, writes, expires_at) VALUES (${key}, ${holder}, 0, ${expiry})
          ON CONFLICT (key) DO UPDATE SET holder = excluded.holder, writes = 0, expires_at = excluded.expires_at
          WHERE lease.expires_at < clock_timestamp() OR lease.holder = excluded.holder
          RETURNING 1`),
      ),
      ([rows, sentAt]) => (rows.length > 0 ? new Trust(clock, timeoutMs, sentAt) : undefined),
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
        const trust = yield* Effect.onInterrupt(restore(claim(key, holder)), () => release(key, holder))
        if (trust === undefined) return undefined
        holders.set(holder, trust)
        yield* Effect.addFinalizer(() =>
          Effect.andThen(
            Effect.sync(() => trust.lose()),
            release(key, holder),
          ),
        )
        let writes = 0
        const fence = (): Fragment => sql`
          UPDATE caretwire_leases SET writes = ${++writes}, expires_at = ${expiry}
          WHERE key = ${key} AND holder = ${holder} AND writes <= ${writes} RETURNING 1`
        const keeping: Held["keeping"] = (statement) =>
          Effect.map(timed(statement), ([result, sentAt]) => {
            trust.renewed(sentAt)
            return result
          })
        return { fence, keeping, lost: trust.lost, isHeld: trust.isHeld }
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
