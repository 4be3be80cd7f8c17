import { randomBytes } from "node:crypto"
import { mkdtempSync, rmSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type Conversation, ConversationStore, FileConversationStore, Message } from "@caretwire/agent"
import { FileTokenStore, TokenStore } from "@caretwire/auth"
import { PostgresStores } from "@caretwire/postgres"
import * as PgClient from "@effect/sql-pg/PgClient"
import { Context, Effect, Layer, Redacted } from "effect"

export const databaseUrl = process.env["CARETWIRE_TEST_DATABASE_URL"] ?? ""

export const scratchFolder = Effect.acquireRelease(
  Effect.sync(() => mkdtempSync(join(tmpdir(), "caretwire-"))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
)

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

export const open = <E, R>(layer: Layer.Layer<ConversationStore.ConversationStore | TokenStore.TokenStore, E, R>) =>
  Effect.map(Layer.build(Layer.fresh(layer)), (context) => ({
    store: Context.get(context, ConversationStore.ConversationStore),
    login: Context.get(context, TokenStore.TokenStore),
  }))

export const openFiles = (directory: string) =>
  open(Layer.merge(FileConversationStore.layer({ directory }), FileTokenStore.layer({ directory })))

export const openPostgres = (url: string, settings: PostgresStores.Settings = {}) =>
  open(PostgresStores.layer({ url, ...settings }))

/** Replaces a function of a built-in module, for the code under test too, until the scope closes. */
export const patch = (module: object, name: string, wrap) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const original = module[name]
      module[name] = wrap(original)
      syncBuiltinESMExports()
      return original
    }),
    (original) =>
      Effect.sync(() => {
        module[name] = original
        syncBuiltinESMExports()
      }),
  )

export const systemError = (code: string) => Object.assign(new Error(code), { code })

export const entry = (text: string, more: Partial<Conversation.Entry> = {}): Conversation.Entry => ({
  at: Date.now(),
  messages: [Message.user(text)],
  blobs: [],
  ...more,
})

export const save = (store: ConversationStore.Service, name: string, ...entries: Array<Conversation.Entry>) =>
  Effect.scoped(Effect.flatMap(store.lease(name, "wait"), (lease) => Effect.forEach(entries, lease.append)))

export const texts = (store: ConversationStore.Service, name: string) =>
  Effect.map(store.read(name), (conversation) => conversation?.messages.map(Message.textOf))

export const tokens = (access: string, refresh = `refresh-${access}`): TokenStore.Tokens => ({
  accessToken: Redacted.make(access),
  refreshToken: Redacted.make(refresh),
})

export const reveal = (stored: TokenStore.Tokens | undefined) =>
  stored && [Redacted.value(stored.accessToken), Redacted.value(stored.refreshToken)]

export const reasonOf = <A, R>(effect: Effect.Effect<A, { readonly reason: { readonly _tag: string } }, R>) =>
  Effect.match(effect, { onFailure: (error) => error.reason._tag, onSuccess: () => "no failure" })
