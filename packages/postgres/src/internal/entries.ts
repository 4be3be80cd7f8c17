/**
 * A conversation's rows: one for each entry, numbered from 1, with the same JSON as a line of the file store.
 *
 * A row's `xmin` names the transaction that wrote it, and is greater for a later one. The count of the rows or the sum
 * of their `xmin` therefore changes when any row is replaced, compacted or deleted, by any release or by hand. Together
 * they tell whether what was decoded earlier is still current.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Entry } from "@caretwire/agent/Conversation"
import { EntrySum } from "@caretwire/agent/shared/EntrySum"
import * as StoreKit from "@caretwire/agent/shared/StoreKit"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import { type Database, PIECE_BYTES } from "./Database.ts"
import { toAgentError } from "./failures.ts"
import type { Held } from "./Leases.ts"
import type { Turns } from "./turns.ts"

const MIB = 1024 * 1024
/** One statement reads at most this many entries, and stops after the one that passes this size. */
const PAGE = { entries: 2000, bytes: 8 * MIB }

/** The first `count` rows, decoded. */
export interface Rows {
  readonly sum: EntrySum
  readonly count: number
  readonly xminSum: bigint
}

export const noRows = (): Rows => ({ sum: new EntrySum(), count: 0, xminSum: 0n })

/** The row numbered 0 gives, as its `xmin`, the count of the known rows and the sum of theirs. */
interface Piece {
  readonly number: number
  readonly xmin: string
  readonly piece: Uint8Array
}

export interface Entries {
  /** It may add to the sum of `known`. */
  readonly load: (name: string, known: Rows) => Effect.Effect<Rows, AgentError>
  readonly append: (name: string, held: Held, rows: Rows, entry: Entry) => Effect.Effect<Rows, AgentError>
  /** Replaces all rows with the pieces of `sum`, in one transaction. */
  readonly rewrite: (name: string, held: Held, sum: EntrySum) => Effect.Effect<Rows, AgentError>
}

export const makeEntries = ({ sql, run }: Database, turns: Turns, leaseTimeoutMs: number): Entries => {
  const query = <A>(statement: Effect.Effect<A, SqlError>, bytes?: number): Effect.Effect<A, AgentError> =>
    Effect.mapError(run(statement, bytes), toAgentError)

  /** One statement, so that the check and the page see the same moment. */
  const pageAfter = (name: string, count: number): Effect.Effect<ReadonlyArray<Piece>, AgentError> =>
    query(sql<Piece>`
      SELECT 0 AS number, 0 AS start, count(*) || ' ' || coalesce(sum(xmin::text::bigint), 0) AS xmin,
        ''::bytea AS piece
      FROM caretwire_entries WHERE conversation = ${name} AND number BETWEEN 1 AND ${count}::int
      UNION ALL
      SELECT number, start, written, substring(entry FROM start FOR ${PIECE_BYTES}::int)
      FROM (
        SELECT *, sum(length(entry)) OVER (ORDER BY number) - length(entry) AS before FROM (
          SELECT number, xmin::text AS written, entry FROM caretwire_entries
          WHERE conversation = ${name} AND number > ${count}::int ORDER BY number LIMIT ${PAGE.entries}::int) AS next
      ) AS page, generate_series(1, length(entry) + 1, ${PIECE_BYTES}::int) AS start
      WHERE before < ${PAGE.bytes}::int ORDER BY number, start`)

  const load: Entries["load"] = Effect.fnUntraced(function* (name, known) {
    let { sum, count, xminSum } = known
    for (;;) {
      const [check, ...pieces] = yield* pageAfter(name, count)
      if (check?.xmin !== `${count} ${xminSum}`) {
        ;({ sum, count, xminSum } = noRows())
        continue
      }
      const first = count
      let bytes = 0
      let open: Array<Uint8Array> = []
      for (const [index, { number, xmin, piece }] of pieces.entries()) {
        open.push(piece)
        bytes += piece.length
        if (pieces[index + 1]?.number === number) continue
        const entry = number === ++count ? StoreKit.decodeEntry(Buffer.concat(open).toString()) : undefined
        if (entry === undefined)
          return yield* StoreKit.damaged(name, `its entry ${count} in caretwire_entries is missing or damaged`)
        sum.add(entry)
        xminSum += BigInt(xmin)
        open = []
      }
      if (count - first < PAGE.entries && bytes < PAGE.bytes) return { sum, count, xminSum }
    }
  })

  /** Gives the conversation's row, only while the lease is ours. */
  const touch = (name: string, fence: Fragment, at: number): Fragment => sql`
    WITH fence AS (${fence}), conversation AS (
      INSERT INTO caretwire_conversations (name, updated_at) SELECT ${name}, ${at}::float8 FROM fence
      ON CONFLICT (name) DO UPDATE SET updated_at = excluded.updated_at RETURNING name)`

  // A write whose answer was lost may have been made. The next has the same number, so it replaces it.
  const append: Entries["append"] = Effect.fnUntraced(function* (name, held, { sum, count, xminSum }, entry) {
    const bytes = Buffer.from(yield* Effect.fromResult(StoreKit.encodeEntry(entry)))
    const changed = sum.turnsChangedBy(entry)
    const copies = changed.size === 0 ? sql`` : sql`, turns AS (${yield* turns.upsert(changed.values())})`
    const [written] = yield* query(sql<{ xmin: string }>`
      ${touch(name, held.fence(), entry.at)}${copies}
      INSERT INTO caretwire_entries (conversation, number, entry) SELECT name, ${count + 1}, ${bytes} FROM conversation
      ON CONFLICT (conversation, number) DO UPDATE SET entry = excluded.entry RETURNING xmin::text`)
    if (written === undefined) return yield* StoreKit.leaseLost(name)
    return { sum: sum.add(entry), count: count + 1, xminSum: xminSum + BigInt(written.xmin) }
  })

  const replaceRows = Effect.fnUntraced(function* (name: string, held: Held, fence: Fragment, sum: EntrySum) {
    // The fence locks the lease's row, so a holder that freezes here must lose its transaction to lose its lease.
    yield* sql`SELECT set_config('idle_in_transaction_session_timeout', ${String(Math.ceil(leaseTimeoutMs))}, true)`
    const ours = yield* sql`${touch(name, fence, sum.updatedAt)} SELECT name FROM conversation`
    if (ours.length === 0) return yield* StoreKit.leaseLost(name)
    yield* sql`DELETE FROM caretwire_entries WHERE conversation = ${name}`
    yield* sql`DELETE FROM caretwire_turns WHERE conversation = ${name}`
    let [count, xminSum] = [0, 0n]
    for (const piece of sum.pieces()) {
      const bytes = Buffer.from(yield* Effect.fromResult(StoreKit.encodeEntry(piece)))
      const written = yield* held.keeping(sql<{ xmin: string }>`
        INSERT INTO caretwire_entries (conversation, number, entry) VALUES (${name}, ${++count}, ${bytes})
        RETURNING xmin::text`)
      if (piece.turns !== undefined)
        yield* sql`WITH conversation AS (SELECT ${name}::text AS name) ${yield* turns.upsert(piece.turns)}`
      for (const { xmin } of written) xminSum += BigInt(xmin)
    }
    // The regular renewal passes over a locked row.
    yield* sql`${fence}`
    return { sum, count, xminSum }
  })

  const rewrite: Entries["rewrite"] = (name, held, sum) =>
    Effect.suspend(() =>
      query(
        sql.withTransaction(replaceRows(name, held, held.fence(), sum)).pipe(
          Effect.map(Result.succeed),
          Effect.catchTag("AgentError", (error) => Effect.succeed(Result.fail(error))),
        ),
        sum.bytes,
      ),
    ).pipe(Effect.flatMap((result: Result.Result<Rows, AgentError>) => Effect.fromResult(result)))

  return { load, append, rewrite }
}
