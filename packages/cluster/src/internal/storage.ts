/** The cluster's own tables, on the pool of the stores. */
import type { AgentError } from "@caretwire/agent/AgentError"
import { type Backend, toAgentError } from "@caretwire/postgres/shared/Backend"
import * as NodeCrypto from "@effect/platform-node/NodeCrypto"
import { PersistenceError } from "effect/cluster/ClusterError"
import * as MessageStorage from "effect/cluster/MessageStorage"
import type { RunnerStorage } from "effect/cluster/RunnerStorage"
import type { ShardingConfig } from "effect/cluster/ShardingConfig"
import * as Snowflake from "effect/cluster/Snowflake"
import * as SqlMessageStorage from "effect/cluster/SqlMessageStorage"
import * as SqlRunnerStorage from "effect/cluster/SqlRunnerStorage"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import { SqlClient } from "effect/sql/SqlClient"
import { isSqlError, type SqlError } from "effect/sql/SqlError"

const TABLES = { prefix: "caretwire_cluster" }

/** The cluster wraps the driver's errors, or dies of them. The pool needs them bare, to retry and to scrub them. */
const unwrap = (error: unknown): Effect.Effect<never, SqlError> => {
  if (isSqlError(error)) return Effect.fail(error)
  return Predicate.hasProperty(error, "cause") && error.cause !== undefined ? unwrap(error.cause) : Effect.die(error)
}

const migrate = ({ database: { sql, run }, leaseTimeoutMs }: Backend): Effect.Effect<void, AgentError> =>
  Effect.gen(function* () {
    // The migrations lock tables, so a process that freezes here must lose its transaction.
    yield* sql`SELECT set_config('idle_in_transaction_session_timeout', ${String(Math.ceil(leaseTimeoutMs))}, true)`
    yield* sql`SELECT 1 FROM pg_advisory_xact_lock(hashtext('caretwire_migrations'))`
    yield* Layer.build(SqlMessageStorage.layerMigrations(TABLES))
    yield* Layer.build(SqlRunnerStorage.layerMigrations(TABLES))
  }).pipe(
    Effect.scoped,
    Effect.provideService(SqlClient, sql),
    Effect.catchDefect(unwrap),
    sql.withTransaction,
    run,
    Effect.mapError(toAgentError),
  )

const makeMessages = Effect.fnUntraced(function* ({ database: { sql, run } }: Backend) {
  const stored = yield* SqlMessageStorage.makeEncodedStorage(TABLES)
  const query = <A>(statement: Effect.Effect<A, SqlError | PersistenceError>): Effect.Effect<A, PersistenceError> =>
    run(Effect.catch(statement, unwrap)).pipe(
      Effect.mapError((failure) => new PersistenceError({ cause: toAgentError(failure) })),
    )
  return yield* MessageStorage.makeEncoded({
    ...stored,
    saveEnvelope: (options) => query(stored.saveEnvelope(options)),
    unprocessedMessages: (...args) => query(stored.unprocessedMessages(...args)),
    resetShards: (shards) => query(stored.resetShards(shards)),
    // Nobody waits for a reply, so a message that is done is deleted. To store the reply would take a transaction, and a
    // runner that froze in it would keep its successor from reading any message.
    saveReply: ({ requestId }) =>
      Effect.asVoid(query(sql`DELETE FROM ${sql(`${TABLES.prefix}_messages`)} WHERE id = ${BigInt(requestId)}`)),
  })
})

export const layerStorage = (
  backend: Backend,
): Layer.Layer<MessageStorage.MessageStorage | RunnerStorage, AgentError, ShardingConfig> =>
  Layer.merge(
    Layer.effect(MessageStorage.MessageStorage, makeMessages(backend)),
    SqlRunnerStorage.layerStorage(TABLES),
  ).pipe(
    Layer.provide([Layer.succeed(SqlClient, backend.database.sql), Snowflake.layerGenerator, NodeCrypto.layerDigest]),
    Layer.provide(Layer.effectDiscard(migrate(backend))),
  )
