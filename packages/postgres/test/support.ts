import { randomBytes } from "node:crypto"
import { PostgresStores } from "@caretwire/postgres"
import * as PgClient from "@effect/sql-pg/PgClient"
import { Context, Effect, Layer, Redacted } from "effect"
import { open } from "../../agent/test/support/stores.ts"

export const databaseUrl = process.env["CARETWIRE_TEST_DATABASE_URL"] ?? ""

/** An empty schema, the URL that leads to it, and a client for looking behind the stores. */
export const scratchSchema = Effect.gen(function* () {
  const schema = `test_${randomBytes(6).toString("hex")}`
  const url = new URL(databaseUrl)
  url.searchParams.set("options", `-c search_path=${schema}`)
  const sql = Context.get(yield* Layer.build(PgClient.layer({ url: Redacted.make(url.href) })), PgClient.PgClient)
  yield* Effect.acquireRelease(sql`CREATE SCHEMA ${sql(schema)}`, () =>
    Effect.orDie(sql`DROP SCHEMA ${sql(schema)} CASCADE`),
  )
  url.searchParams.set("application_name", schema)
  return { url: url.href, sql, schema }
})

export const openPostgres = (url: string, settings: PostgresStores.Settings = {}) =>
  open(PostgresStores.layer({ url, ...settings }))
