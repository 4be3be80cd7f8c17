/** A conversation is a row with one numbered row for each entry, which holds the same JSON as a line of the file store. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { type Entry, fromEntries } from "@caretwire/agent/Conversation"
import type { Lease, Service, Summary } from "@caretwire/agent/ConversationStore"
import * as StoreKit from "@caretwire/agent/shared/StoreKit"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { SqlError } from "effect/sql/SqlError"
import type { Database } from "./Database.ts"
import { toAgentError } from "./failures.ts"
import type { Held, Leases } from "./Leases.ts"

/** Entries are read in pieces, because the driver refuses a row of more than 16 MiB. */
const PIECE_BYTES = 4 * 1024 * 1024

export const makeConversations = ({ sql, run }: Database, leases: Leases): Service => {
  const queue = new StoreKit.LeaseQueue()
  const query = <A>(statement: Effect.Effect<A, SqlError>): Effect.Effect<A, AgentError> =>
    Effect.mapError(run(statement), toAgentError)

  const load = Effect.fnUntraced(function* (name: string): Effect.fn.Return<Array<Entry>, AgentError> {
    const rows = yield* query(sql<{ number: number; piece: Uint8Array }>`
      SELECT number, substring(entry FROM start FOR ${PIECE_BYTES}::int) AS piece
      FROM caretwire_entries, generate_series(1, length(entry) + 1, ${PIECE_BYTES}::int) AS start
      WHERE conversation = ${name} ORDER BY number, start`)
    const pieces = new Map<number, Array<Uint8Array>>()
    for (const { number, piece } of rows) pieces.set(number, [...(pieces.get(number) ?? []), piece])
    const entries: Array<Entry> = []
    for (let number = 1; number <= pieces.size; number++) {
      const entry = StoreKit.decodeEntry(Buffer.concat(pieces.get(number) ?? []).toString())
      if (entry === undefined)
        return yield* StoreKit.damaged(name, `its entry ${number} in caretwire_entries is missing or damaged`)
      entries.push(entry)
    }
    return entries
  })

  const hold = (name: string, whenBusy: "wait" | "fail"): Effect.Effect<Held, AgentError, Scope.Scope> =>
    Effect.gen(function* () {
      const take = whenBusy === "wait" ? leases.hold : leases.tryHold
      return (yield* Effect.mapError(take(`conversation:${name}`), toAgentError)) ?? (yield* StoreKit.busy(name))
    })

  const open = Effect.fnUntraced(function* (name: string, held: Held): Effect.fn.Return<Lease, AgentError> {
    const entries = yield* load(name)
    let count = entries.length
    // A write whose answer was lost may have been made. The next has the same number, so it replaces it.
    const append = Effect.fnUntraced(function* (entry: Entry) {
      const bytes = Buffer.from(yield* StoreKit.encodeEntry(entry))
      const written = yield* query(sql`
        WITH fence AS (${held.fence()}), conversation AS (
          INSERT INTO caretwire_conversations (name, updated_at) SELECT ${name}, ${entry.at}::float8 FROM fence
          ON CONFLICT (name) DO UPDATE SET updated_at = excluded.updated_at RETURNING name)
        INSERT INTO caretwire_entries (conversation, number, entry) SELECT name, ${count + 1}, ${bytes} FROM conversation
        ON CONFLICT (conversation, number) DO UPDATE SET entry = excluded.entry RETURNING 1`)
      if (written.length === 0) return yield* StoreKit.leaseLost(name)
      count++
    }, Effect.uninterruptible)
    return { conversation: fromEntries(entries), append }
  })

  const remove = (name: string, held: Held): Effect.Effect<boolean, AgentError> =>
    Effect.map(
      query(sql`
        WITH fence AS (${held.fence()})
        DELETE FROM caretwire_conversations WHERE name = ${name} AND EXISTS (SELECT FROM fence) RETURNING 1`),
      (rows) => rows.length > 0,
    )

  return {
    lease: (name, whenBusy) =>
      queue.take(
        name,
        whenBusy,
        Effect.flatMap(hold(name, whenBusy), (held) => open(name, held)),
      ),
    read: (name) =>
      Effect.map(Effect.andThen(StoreKit.checkName(name), load(name)), (entries) =>
        entries.length === 0 ? undefined : fromEntries(entries),
      ),
    list: query(sql<Summary>`
      SELECT name, updated_at AS "updatedAt" FROM caretwire_conversations ORDER BY updated_at DESC, name`),
    remove: (name) =>
      Effect.scoped(
        queue.take(
          name,
          "fail",
          Effect.flatMap(hold(name, "fail"), (held) => remove(name, held)),
        ),
      ),
  }
}
