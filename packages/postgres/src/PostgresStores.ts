/**
 * Conversations and the login in PostgreSQL, for several machines. Building a Layer connects and migrates. The login is
 * not encrypted, and old conversations are not expired.
 */
import type { AgentError } from "@caretwire/agent/AgentError"
import { ConversationStore } from "@caretwire/agent/ConversationStore"
import { TokenStore } from "@caretwire/auth/TokenStore"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Reactivity from "effect/reactivity/Reactivity"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import { SqlClient } from "effect/sql/SqlClient"
import { connect } from "./internal/connect.ts"
import { makeConversations } from "./internal/conversations.ts"
import { type Database, makeDatabase } from "./internal/Database.ts"
import { toAgentError } from "./internal/failures.ts"
import { makeLeases } from "./internal/Leases.ts"
import { makeLogin } from "./internal/login.ts"
import { migrate } from "./internal/migrations.ts"

/** Settings of both Layers. */
export interface Settings {
  /** How long a process that died or froze keeps its conversations and the login locked. Default: 10 seconds. */
  readonly leaseTimeout?: Duration.Input | undefined
  /** Roughly, how much of the recently used conversations stays decoded in memory. Default: 128 MiB. */
  readonly cacheBytes?: number | undefined
}

/** Settings of {@link layer}. */
export interface Options extends Settings {
  /**
   * Such as `postgres://user:password@host:5432/database?sslmode=require`. Its TLS parameters, and the `PG*` variables
   * that fill in what it leaves out, mean what they mean to psql.
   */
  readonly url: string | Redacted.Redacted<string>
}

const MIN_LEASE_MS = 500
const MAX_LEASE_MS = 24 * 60 * 60_000

const make = (
  database: Database,
  { leaseTimeout = "10 seconds", cacheBytes }: Settings,
): Effect.Effect<Context.Context<ConversationStore | TokenStore>, AgentError, Scope.Scope> =>
  Effect.gen(function* () {
    yield* Effect.mapError(migrate(database), toAgentError)
    const timeoutMs = Math.min(MAX_LEASE_MS, Math.max(MIN_LEASE_MS, Duration.toMillis(leaseTimeout)))
    const leases = yield* makeLeases(database, timeoutMs)
    return Context.make(ConversationStore, makeConversations(database, leases, cacheBytes)).pipe(
      Context.add(TokenStore, makeLogin(database, leases)),
    )
  })

/**
 * The stores on a pool of their own, of at most 10 connections.
 *
 * ```ts
 * import { NodeAgent } from "caretwire"
 * import { PostgresStores } from "caretwire/postgres"
 *
 * const stores = PostgresStores.layer({ url: "postgres://app@db.example.com/app?sslmode=verify-full" })
 * export const layer = NodeAgent.layer({ stores })
 * ```
 */
export const layer = (options: Options): Layer.Layer<ConversationStore | TokenStore, AgentError> =>
  Layer.effectContext(
    Effect.suspend(() => connect(Redacted.isRedacted(options.url) ? Redacted.value(options.url) : options.url)).pipe(
      Effect.mapError(toAgentError),
      Effect.flatMap((database) => make(database, options)),
    ),
  ).pipe(Layer.provide(Reactivity.layer))

/** The stores on your own PostgreSQL client. Their statements never join your transactions. */
export const layerSqlClient = (
  settings: Settings = {},
): Layer.Layer<ConversationStore | TokenStore, AgentError, SqlClient> =>
  Layer.effectContext(SqlClient.use((client) => make(makeDatabase(client, []), settings)))
