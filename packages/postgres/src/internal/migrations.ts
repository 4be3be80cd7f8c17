/** The schema, as a list of steps. A step that has been released is never changed; the next one is appended. */
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Database } from "./Database.ts"
import type { Failure } from "./failures.ts"

const MIGRATIONS: ReadonlyArray<ReadonlyArray<string>> = [
  [
    `CREATE TABLE caretwire_conversations (
       name text COLLATE "C" PRIMARY KEY,
       updated_at double precision NOT NULL)`,
    `CREATE TABLE caretwire_entries (
       conversation text COLLATE "C" REFERENCES caretwire_conversations ON DELETE CASCADE,
       number integer,
       entry bytea NOT NULL,
       PRIMARY KEY (conversation, number))`,
    `CREATE TABLE caretwire_login (
       id integer PRIMARY KEY CHECK (id = 1),
       access_token text NOT NULL,
       refresh_token text NOT NULL,
       origin text)`,
    `CREATE TABLE caretwire_leases (
       key text COLLATE "C" PRIMARY KEY,
       holder text NOT NULL,
       writes integer NOT NULL,
       expires_at timestamptz NOT NULL)`,
  ],
  // Entries may hold turns and memos, which an older release would drop when it compacts.
  [
    `CREATE TABLE caretwire_turns (
       conversation text COLLATE "C" REFERENCES caretwire_conversations ON DELETE CASCADE,
       id text COLLATE "C",
       number bigint GENERATED ALWAYS AS IDENTITY,
       status text NOT NULL,
       record bytea NOT NULL,
       PRIMARY KEY (conversation, id))`,
    `CREATE INDEX caretwire_turns_unfinished ON caretwire_turns (number)
       WHERE status IN ('running', 'suspended', 'interrupted')`,
    `CREATE TABLE caretwire_event_logs (
       id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
       conversation text COLLATE "C" NOT NULL,
       turn text COLLATE "C" NOT NULL,
       place integer NOT NULL,
       last integer NOT NULL,
       state text NOT NULL,
       changed_at double precision NOT NULL,
       UNIQUE (conversation, turn))`,
    `CREATE INDEX caretwire_event_logs_open ON caretwire_event_logs (conversation, place)
       WHERE state IN ('runnable', 'waiting')`,
    `CREATE INDEX caretwire_event_logs_ended ON caretwire_event_logs (id) WHERE state = 'ended'`,
    `CREATE TABLE caretwire_events (
       log bigint REFERENCES caretwire_event_logs ON DELETE CASCADE,
       through integer,
       writer integer NOT NULL,
       lines bytea NOT NULL,
       PRIMARY KEY (log, through))`,
  ],
]

const storedVersion = (sql: SqlClient): Effect.Effect<number, SqlError> =>
  Effect.map(
    sql<{ version: number | null }>`SELECT max(version) AS version FROM caretwire_migrations`,
    ([row]) => row?.version ?? 0,
  )

/** The lock comes before any DDL, because even `IF NOT EXISTS` fails when two sessions run it at once. */
const upgrade = Effect.fnUntraced(function* (sql: SqlClient) {
  yield* sql`SET TRANSACTION ISOLATION LEVEL READ COMMITTED`
  yield* sql`SELECT 1 FROM pg_advisory_xact_lock(hashtext('caretwire_migrations'))`
  yield* sql`CREATE TABLE IF NOT EXISTS caretwire_migrations (
    version integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now())`
  let version = yield* storedVersion(sql)
  for (const statements of MIGRATIONS.slice(version)) {
    for (const statement of statements) yield* sql.unsafe(statement)
    yield* sql`INSERT INTO caretwire_migrations (version) VALUES (${++version})`
  }
  return version
})

/** A schema that is up to date needs neither the lock nor the right to create tables. */
export const migrate = Effect.fnUntraced(function* ({ sql, run }: Database): Effect.fn.Return<void, Failure> {
  const tables = yield* run(sql`SELECT 1 WHERE to_regclass('caretwire_migrations') IS NOT NULL`)
  const found = tables.length === 0 ? 0 : yield* run(storedVersion(sql))
  const version = found < MIGRATIONS.length ? yield* run(sql.withTransaction(upgrade(sql))) : found
  if (version > MIGRATIONS.length)
    return yield* Effect.fail({
      why: `the database has schema version ${version}, and this caretwire knows only ${MIGRATIONS.length}. Upgrade caretwire.`,
      isRetryable: false,
    })
})
