/**
 * The stored events of turns. A turn has one row in `caretwire_event_logs`, which says how far it has come and which every
 * append must change first. Its events are in `caretwire_events`, a batch to a row and an event to a line.
 */
import { randomInt } from "node:crypto"
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Batch, Handle, Row, Service } from "@caretwire/agent/TurnEventStore"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import * as Stream from "effect/Stream"
import { type Database, PIECE_BYTES } from "./Database.ts"
import { toAgentError } from "./failures.ts"

/** One statement reads at most this many rows, and stops after the one that passes this size. */
const PAGE = { rows: 500, bytes: 4 * 1024 * 1024 }
const PRUNED_AT_ONCE = 200

interface Piece {
  /** The number of the last event in the piece's row. */
  readonly through: number
  readonly piece: Uint8Array
}

/** The events in these pieces, which are in order. */
const eventsOf = (pieces: ReadonlyArray<Piece>): Array<Row> => {
  let open: Array<Uint8Array> = []
  return pieces.flatMap(({ through, piece }, index) => {
    open.push(piece)
    if (pieces[index + 1]?.through === through) return []
    const lines = Buffer.concat(open).toString().split("\n")
    open = []
    return lines.map((json, place) => ({ sequence: through - lines.length + 1 + place, json }))
  })
}

export const makeEvents = ({ sql, run }: Database): Service => {
  const query = <A>(statement: Effect.Effect<A, SqlError>, bytes?: number): Effect.Effect<A, AgentError> =>
    Effect.mapError(run(statement, bytes), toAgentError)

  const isOpen = sql`state IN ('runnable', 'waiting')`
  const rowsOf = ({ conversation, id }: Handle): Fragment => sql`
    caretwire_events WHERE log = (SELECT id FROM caretwire_event_logs WHERE conversation = ${conversation} AND turn = ${id})`
  const inPieces = (rows: Fragment): Effect.Effect<ReadonlyArray<Piece>, AgentError> =>
    query(sql<Piece>`
      SELECT through, substring(lines FROM start FOR ${PIECE_BYTES}::int) AS piece
      FROM (${rows}) AS chosen, generate_series(1, length(lines) + 1, ${PIECE_BYTES}::int) AS start
      ORDER BY through, start`)

  const lastPlace = (conversation: string): Fragment => sql`
    (SELECT coalesce(max(place), 0) + 1 FROM caretwire_event_logs WHERE conversation = ${conversation} AND ${isOpen})`

  /** Gives the log's id only if its last event is still `after`. A turn that is opened again goes to the end of the line. */
  const advance = ({ conversation, id }: Handle, { after, events, state, at }: Batch): Fragment =>
    after === 0
      ? sql`
          INSERT INTO caretwire_event_logs (conversation, turn, place, last, state, changed_at)
          VALUES (${conversation}, ${id}, ${lastPlace(conversation)}, ${events.length}::int, ${state}, ${at}::float8)
          ON CONFLICT (conversation, turn) DO NOTHING RETURNING id`
      : sql`
          UPDATE caretwire_event_logs SET last = ${after + events.length}::int, state = ${state}, changed_at = ${at}::float8,
            place = CASE WHEN ${isOpen} THEN place ELSE ${lastPlace(conversation)} END
          WHERE conversation = ${conversation} AND turn = ${id} AND last = ${after}::int RETURNING id`

  const append: Service["append"] = Effect.fnUntraced(function* (turn, batch) {
    const { after, events, state } = batch
    const last = after + events.length
    // Pruning deletes whole rows and keeps a turn's last event, so that has a row of its own.
    const split = state === "ended" ? events.length - 1 : 0
    const [head, tail] = [Buffer.from(events.slice(0, split).join("\n")), Buffer.from(events.slice(split).join("\n"))]
    const writer = randomInt(2 ** 31)
    const insert = sql`
      WITH log AS (${advance(turn, batch)})
      INSERT INTO caretwire_events (log, through, writer, lines) SELECT id, through, ${writer}::int, lines
      FROM log, (VALUES (${after + split}::int, ${head}::bytea), (${last}::int, ${tail}::bytea)) AS batch (through, lines)
      WHERE through > ${after}::int RETURNING 1`
    let tries = 0
    const counted = Effect.suspend(() => (tries++, insert))
    if ((yield* query(counted, head.length + tail.length)).length > 0) return true
    if (tries === 1) return false
    // A try whose answer was lost may have been the one that added the batch.
    return (
      (yield* query(sql`SELECT 1 FROM ${rowsOf(turn)} AND through = ${last}::int AND writer = ${writer}::int`)).length >
      0
    )
  })

  const pageAfter = Effect.fnUntraced(function* (turn: Handle, after: number) {
    const pieces = yield* inPieces(sql`
      SELECT through, lines FROM (
        SELECT *, sum(length(lines)) OVER (ORDER BY through) - length(lines) AS before FROM (
          SELECT through, lines FROM ${rowsOf(turn)} AND through > ${after}::bigint
          ORDER BY through LIMIT ${PAGE.rows}::int) AS next
      ) AS page WHERE before < ${PAGE.bytes}::int`)
    const isFull = pieces.length >= PAGE.rows || pieces.reduce((sum, { piece }) => sum + piece.length, 0) >= PAGE.bytes
    const events = eventsOf(pieces).filter(({ sequence }) => sequence > after)
    return [events, isFull ? Option.fromUndefinedOr(pieces.at(-1)?.through) : Option.none()] as const
  })

  const pruneSome = (before: number) =>
    query(sql`
      WITH due AS (
        UPDATE caretwire_event_logs SET state = 'pruned' WHERE id IN (
          SELECT id FROM caretwire_event_logs WHERE state = 'ended' AND changed_at < ${before}::float8
          LIMIT ${PRUNED_AT_ONCE}::int FOR UPDATE SKIP LOCKED)
        RETURNING id, last
      ), gone AS (DELETE FROM caretwire_events USING due WHERE log = due.id AND through < due.last)
      SELECT 1 FROM due`)

  return {
    append,
    read: (turn, after) => Stream.paginate(after, (from) => pageAfter(turn, from)),
    last: (turn) =>
      Effect.map(inPieces(sql`SELECT through, lines FROM ${rowsOf(turn)} ORDER BY through DESC LIMIT 1`), (pieces) =>
        eventsOf(pieces).at(-1),
      ),
    open: (conversation) =>
      Effect.map(
        query(sql<{ turn: string }>`
          SELECT turn FROM caretwire_event_logs WHERE conversation = ${conversation} AND ${isOpen} ORDER BY place, id`),
        (rows) => rows.map(({ turn }) => turn),
      ),
    conversations: Effect.map(
      query(sql<{ conversation: string }>`
        SELECT conversation FROM caretwire_event_logs WHERE ${isOpen}
        GROUP BY conversation HAVING bool_and(state = 'runnable')`),
      (rows) => rows.map(({ conversation }) => conversation),
    ),
    prune: (before) =>
      Effect.asVoid(Effect.repeat(pruneSome(before), { while: (rows) => rows.length === PRUNED_AT_ONCE })),
  }
}
