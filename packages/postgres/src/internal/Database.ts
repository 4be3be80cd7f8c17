/** How the stores use their client: a few statements at a time, each with a deadline, and none in a caller's transaction. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Semaphore from "effect/Semaphore"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { type Failure, fromSql } from "./failures.ts"

/** The rest queue here and not in the pool, so that the renewal of leases never waits behind them. */
export const MAX_STATEMENTS = 8

/** A large value is read in pieces, because the driver refuses a row of more than 16 MiB. */
export const PIECE_BYTES = 4 * 1024 * 1024

const DEADLINE_SECONDS = 30
const SLOWEST_BYTES_PER_SECOND = 1024 * 1024

/** `bytes` is the size of a large write, which gets more time. */
type Run = <A>(statement: Effect.Effect<A, SqlError>, bytes?: number) => Effect.Effect<A, Failure>

export interface Database {
  readonly sql: SqlClient
  /** A passing fault is tried again, so the statement must be safe to repeat. */
  readonly run: Run
  /** One try, ahead of the queue. */
  readonly runNow: Run
}

export const makeDatabase = (client: SqlClient, passwords: ReadonlyArray<string>): Database => {
  const sql = client.withoutTransforms()
  const permits = Semaphore.makeUnsafe(MAX_STATEMENTS)
  // A deadline that has passed once is not waited for again.
  const late: Failure = { why: `PostgreSQL gave no answer in ${DEADLINE_SECONDS} seconds or more.`, isRetryable: true }
  const runNow: Run = (statement, bytes = 0) =>
    statement.pipe(
      Effect.updateContext((context: Context.Context<never>) => Context.omit(sql.transactionService)(context)),
      // The driver's spans would hold its errors and the database's name before any password is removed from them.
      Effect.withTracerEnabled(false),
      Effect.mapError((error) => fromSql(error, passwords)),
      Effect.timeoutOrElse({
        duration: (DEADLINE_SECONDS + bytes / SLOWEST_BYTES_PER_SECOND) * 1000,
        orElse: () => Effect.fail(late),
      }),
    )
  const run: Run = (statement, bytes) =>
    Effect.retry(permits.withPermit(runNow(statement, bytes)), {
      schedule: Schedule.exponential("100 millis"),
      times: 4,
      while: (failure) => failure.isRetryable && failure !== late,
    })
  return { sql, run, runNow }
}
