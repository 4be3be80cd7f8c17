/**
 * A copy of each turn's latest record, written in the statement or transaction of its entry. The entries are the truth.
 * These rows answer for one turn, or for the unfinished ones, without reading a conversation.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { UnfinishedTurn } from "@caretwire/agent/ConversationStore"
import * as StoreKit from "@caretwire/agent/shared/StoreKit"
import type { Status, TurnRecord, Unfinished } from "@caretwire/agent/TurnRecord"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type { Fragment } from "effect/sql/Statement"
import { type Database, PIECE_BYTES } from "./Database.ts"
import { toAgentError } from "./failures.ts"

/** What comes before a conversation's name in the key of its lease. */
export const LEASE_PREFIX = "conversation:"

export interface Turns {
  /** An insert of the records, for each `name` that a `WITH` query called `conversation` gives. */
  readonly upsert: (records: Iterable<TurnRecord>) => Effect.Effect<Fragment, AgentError>
  readonly find: (name: string, id: string) => Effect.Effect<TurnRecord | undefined, AgentError>
  readonly unfinished: (statuses: ReadonlyArray<Unfinished>) => Effect.Effect<ReadonlyArray<UnfinishedTurn>, AgentError>
  /** Whether a turn of this conversation is stored as running while no live lease holds it. */
  readonly isAbandoned: (name: string) => Effect.Effect<boolean, AgentError>
}

const toRow = (record: TurnRecord): Result.Result<Array<string>, AgentError> =>
  Result.map(StoreKit.encodeTurn(record), (json) => [record.id, record.status, Buffer.from(json).toString("base64")])

export const makeTurns = ({ sql, run }: Database): Turns => {
  /** One statement sees the turn and the lease at the same moment, so a turn that is ending never looks abandoned. */
  const abandoned = sql`status = 'running' AND NOT EXISTS (
    SELECT FROM caretwire_leases
    WHERE key = ${LEASE_PREFIX}::text || conversation AND expires_at >= statement_timestamp())`
  const status = sql`CASE WHEN ${abandoned} THEN 'interrupted' ELSE status END`

  const upsert: Turns["upsert"] = (records) =>
    Effect.map(
      Effect.fromResult(Result.all(Array.from(records, toRow))),
      (rows) => sql`
        INSERT INTO caretwire_turns (conversation, id, status, record)
        SELECT name, turn->>0, turn->>1, decode(turn->>2, 'base64')
        FROM conversation, json_array_elements(${JSON.stringify(rows)}::text::json) WITH ORDINALITY AS given (turn, place)
        ORDER BY place
        ON CONFLICT (conversation, id) DO UPDATE SET status = excluded.status, record = excluded.record`,
    )

  const find: Turns["find"] = Effect.fnUntraced(function* (name, id) {
    const pieces = yield* Effect.mapError(
      run(sql<{ status: Status; piece: Uint8Array }>`
        SELECT ${status} AS status, substring(record FROM start FOR ${PIECE_BYTES}::int) AS piece
        FROM caretwire_turns, generate_series(1, length(record) + 1, ${PIECE_BYTES}::int) AS start
        WHERE conversation = ${name} AND id = ${id} ORDER BY start`),
      toAgentError,
    )
    if (pieces[0] === undefined) return undefined
    const record = StoreKit.decodeTurn(Buffer.concat(pieces.map(({ piece }) => piece)).toString())
    if (record === undefined)
      return yield* StoreKit.damaged(name, `its turn ${JSON.stringify(id)} in caretwire_turns is damaged`)
    return { ...record, status: pieces[0].status }
  })

  return {
    upsert,
    find,
    // The first condition is the index's own.
    unfinished: (statuses) =>
      Effect.mapError(
        run(sql<UnfinishedTurn>`
          SELECT conversation, id, ${status} AS status FROM caretwire_turns
          WHERE status IN ('running', 'suspended', 'interrupted')
            AND ${status} = ANY (string_to_array(${statuses.join()}, ','))
          ORDER BY number`),
        toAgentError,
      ),
    isAbandoned: (name) =>
      Effect.mapBoth(run(sql`SELECT 1 FROM caretwire_turns WHERE conversation = ${name} AND ${abandoned}`), {
        onSuccess: (rows) => rows.length > 0,
        onFailure: toAgentError,
      }),
  }
}
