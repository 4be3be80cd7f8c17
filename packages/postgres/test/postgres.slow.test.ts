import { once } from "node:events"
import { type AddressInfo, connect, createServer, type Socket } from "node:net"
import { inspect } from "node:util"
import { PostgresStores } from "@caretwire/postgres"
import * as PgClient from "@effect/sql-pg/PgClient"
import { describe, expect, it } from "@effect/vitest"
import { Context, Effect, Exit, Layer, Redacted, Schedule, Scope, Tracer } from "effect"
import { entry, open, reasonOf, reveal, save, texts, tokens, turnEntry } from "../../agent/test/support/stores.ts"
import { databaseUrl, openPostgres, scratchSchema } from "./support.ts"

/** A loopback relay whose `link` can be cut, or can lose the next answer that ends an insert. */
const relay = Effect.fnUntraced(function* (url: string) {
  const target = new URL(url)
  const sockets = new Set<Socket>()
  const link = {
    isUp: true,
    losesAnswer: false,
    staysDown: false,
    cut: () => sockets.forEach((socket) => socket.destroy()),
  }
  const server = createServer((client) => {
    if (!link.isUp) return void client.destroy()
    const upstream = connect(Number(target.port), target.hostname)
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}))
    client.on("close", () => upstream.destroy()).pipe(upstream)
    upstream.on("data", (chunk) => {
      if (!link.losesAnswer || !chunk.includes("INSERT 0 1")) return void client.write(chunk)
      link.losesAnswer = false
      link.isUp = !link.staysDown
      link.cut()
    })
  })
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close() && link.cut()))
  const relayed = new URL(url)
  relayed.host = `127.0.0.1:${(server.address() as AddressInfo).port}`
  return { url: relayed.href, link }
})

const failureOf = (url: string) => Effect.flip(openPostgres(url))
const shown = (error: unknown) => inspect(error, { depth: null, showHidden: true }) + JSON.stringify(error)

it.live("a URL that cannot be used is an error that does not show the password", () =>
  Effect.gen(function* () {
    const { url, link } = yield* relay("postgres://me:hunter2@127.0.0.1/db")
    link.isUp = false
    for (const bad of [
      url,
      "postgres://me:hunter2@127.0.0.1:port/db",
      "postgres://me:hunter2#x@127.0.0.1/db",
      "postgres://me:1?hunter2ssl@127.0.0.1/db",
      "mysql://me:hunter2@127.0.0.1/db",
      "password=hunter2",
    ]) {
      const error = yield* failureOf(bad)
      expect([error.reason._tag, error.isRetryable]).toEqual(["StoreUnavailable", bad === url])
      expect(shown(error)).not.toContain("hunter2")
    }
  }),
)

describe.skipIf(databaseUrl === "")("with a server", () => {
  it.live("a wrong password is an error that does not show it, even where the server repeats it", () =>
    Effect.gen(function* () {
      const url = new URL(databaseUrl)
      url.username = url.password = "hunter2"
      const error = yield* failureOf(url.href)
      expect([error.reason._tag, error.isRetryable]).toEqual(["StoreUnavailable", false])
      expect(error.message).toContain("***")
      expect(shown(error)).not.toContain("hunter2")
    }),
  )

  it.live("twelve clients that start at once migrate once", () =>
    Effect.gen(function* () {
      const { url, sql } = yield* scratchSchema
      yield* Effect.replicateEffect(openPostgres(url), 12, { concurrency: "unbounded" })
      expect(yield* sql`SELECT version FROM caretwire_migrations`).toEqual([{ version: 1 }, { version: 2 }])
    }),
  )

  it.live("a newer schema is refused", () =>
    Effect.gen(function* () {
      const { url, sql } = yield* scratchSchema
      yield* openPostgres(url)
      yield* sql`INSERT INTO caretwire_migrations (version) VALUES (99)`
      expect((yield* failureOf(url)).message).toMatch(/version 99.*Upgrade/)
    }),
  )

  it.live("a damaged or missing entry is reported, never overwritten, and can be removed", () =>
    Effect.gen(function* () {
      const { url, sql } = yield* scratchSchema
      const { store } = yield* openPostgres(url)
      for (const damage of [
        sql`UPDATE caretwire_entries SET entry = '' WHERE number = 2`,
        sql`DELETE FROM caretwire_entries WHERE number = 1`,
      ]) {
        yield* Effect.andThen(save(store, "a", entry("1"), entry("2")), damage)
        expect(yield* reasonOf(save(store, "a", entry("3")))).toBe("StoreDamaged")
        expect(yield* store.remove("a")).toBe(true)
      }
    }),
  )

  it.live("3,000 leases at once share ten connections, and outlast their timeout while their holder lives", () =>
    Effect.gen(function* () {
      const { url, sql, schema } = yield* scratchSchema
      const { store } = yield* openPostgres(url, { leaseTimeout: 2000 })
      const scope = yield* Scope.make()
      const names = Array.from({ length: 3000 }, (_, index) => `c${index}`)
      const all = { concurrency: "unbounded" } as const
      const leases = yield* Effect.forEach(names, (name) => Scope.provide(store.lease(name, "fail"), scope), all)
      yield* Effect.sleep(2500)
      expect(yield* sql`SELECT key FROM caretwire_leases WHERE expires_at < now()`).toEqual([])
      yield* Effect.forEach(leases, (lease) => lease.append(entry("hi")), all)
      expect((yield* sql`SELECT FROM pg_stat_activity WHERE application_name = ${schema}`).length).toBeLessThanOrEqual(
        10,
      )
      yield* Scope.close(scope, Exit.void)
      expect(yield* store.list).toHaveLength(3000)
      expect(yield* sql`SELECT key FROM caretwire_leases WHERE expires_at > now()`).toEqual([])
    }),
  )

  it.live("a holder that was cut off loses the conversation, and cannot write when it is back", () =>
    Effect.gen(function* () {
      const { url } = yield* scratchSchema
      const { url: relayed, link } = yield* relay(url)
      const stale = yield* (yield* openPostgres(relayed, { leaseTimeout: 500 })).store.lease("a", "fail")
      link.isUp = false
      link.cut()
      const { store } = yield* openPostgres(url)
      const successor = yield* store.lease("a", "wait")
      yield* successor.append(entry("successor"))
      link.isUp = true
      expect((yield* Effect.flip(stale.append(entry("stale")))).message).toContain("no longer holds")
      yield* successor.append(entry("again"))
      expect(yield* texts(store, "a")).toEqual(["successor", "again"])
    }),
  )

  it.live(
    "a holder that is cut off knows its lease is lost before another can begin, and its turn is interrupted",
    () =>
      Effect.gen(function* () {
        const { url } = yield* scratchSchema
        const { url: relayed, link } = yield* relay(url)
        const stale = yield* (yield* openPostgres(relayed, { leaseTimeout: 3000 })).store.lease("a", "fail")
        const { store } = yield* openPostgres(url)
        const status = Effect.map(store.turn("a", "t"), (turn) => turn.status)
        expect(yield* Effect.andThen(stale.append(turnEntry("t", "running")), status)).toBe("running")
        link.isUp = false
        link.cut()
        const expiry = Effect.repeat(status, { until: (now) => now === "interrupted", schedule: Schedule.spaced(10) })
        expect(yield* Effect.raceFirst(Effect.as(stale.lost, "lost"), expiry)).toBe("lost")
        expect([yield* stale.isHeld, yield* Effect.andThen(expiry, store.unfinished(["interrupted"]))]).toMatchObject([
          false,
          [{ id: "t" }],
        ])
        link.isUp = true
      }),
  )

  it.live("an entry that takes the place of an unanswered one leaves none of that one's turns", () =>
    Effect.gen(function* () {
      const { url, link } = yield* relay((yield* scratchSchema).url)
      const { store } = yield* openPostgres(url)
      const lease = yield* store.lease("a", "fail")
      link.losesAnswer = link.staysDown = true
      expect((yield* Effect.flip(lease.append(turnEntry("unanswered", "suspended")))).isRetryable).toBe(true)
      link.isUp = true
      expect(yield* store.turn("a", "unanswered")).toBeDefined()
      yield* lease.append(turnEntry("next", "suspended"))
      expect([...(yield* store.read("a")).turns.keys()]).toEqual(["next"])
      expect(yield* store.unfinished(["suspended"])).toMatchObject([{ id: "next" }])
    }),
  )

  it.live("a write whose answer is lost is stored once", () =>
    Effect.gen(function* () {
      const { url, link } = yield* relay((yield* scratchSchema).url)
      const { store } = yield* openPostgres(url)
      const lease = yield* store.lease("a", "fail")
      link.losesAnswer = true
      yield* Effect.forEach([entry("1"), entry("2")], lease.append)
      expect([link.losesAnswer, yield* texts(store, "a")]).toEqual([false, ["1", "2"]])
    }),
  )

  // Only a new cluster has ids that are small enough to use up.
  it.live.runIf(process.env["CARETWIRE_TEST_CLUSTER"])("a compaction is noticed whatever its transaction's id", () =>
    Effect.gen(function* () {
      const { url, sql } = yield* scratchSchema
      const { store } = yield* openPostgres(url)
      yield* save(store, "a", entry("old"), entry("older"))
      // Transactions are used up until the next id is the sum of the ids that wrote the two rows.
      yield* sql.unsafe(`DO $$ BEGIN
        PERFORM set_config('synchronous_commit', 'off', false);
        WHILE txid_current() < (SELECT sum(xmin::text::bigint) FROM caretwire_entries) LOOP COMMIT; END LOOP;
        DELETE FROM caretwire_entries WHERE number = 2;
        UPDATE caretwire_entries SET entry = '${JSON.stringify(entry("summary"))}';
      END $$`)
      yield* save(store, "a", entry("next"))
      expect(yield* texts((yield* openPostgres(url)).store, "a")).toEqual(["summary", "next"])
    }),
  )

  it.live("a refresh that outlasts its lease cannot undo a later login or logout", () =>
    Effect.gen(function* () {
      const { url, sql } = yield* scratchSchema
      const [{ login }, other] = [yield* openPostgres(url), yield* openPostgres(url)]
      const outlasts = (meanwhile) =>
        login.update(() =>
          sql`DELETE FROM caretwire_leases`.pipe(Effect.andThen(meanwhile), Effect.as(tokens("stale"))),
        )
      for (const token of ["first", "second"]) {
        expect(yield* reasonOf(outlasts(other.login.update(() => Effect.succeed(tokens(token)))))).toBe(
          "StoreUnavailable",
        )
        expect(reveal(yield* login.read)?.[0]).toBe(token)
      }
      expect([yield* reasonOf(outlasts(other.login.remove)), yield* login.read]).toEqual([
        "StoreUnavailable",
        undefined,
      ])
    }),
  )

  it.live("on the user's client, name transforms and a rolled back transaction change nothing", () =>
    Effect.gen(function* () {
      const url = Redacted.make((yield* scratchSchema).url)
      const client = yield* Layer.build(
        PgClient.layer({ url, maxConnections: 2, transformResultNames: (name) => name.toUpperCase() }),
      )
      const { store } = yield* Effect.provide(open(PostgresStores.layerSqlClient()), client)
      const rolledBack = Effect.andThen(save(store, "a", entry("kept")), Effect.fail("undo"))
      expect(yield* Effect.flip(Context.get(client, PgClient.PgClient).withTransaction(rolledBack))).toBe("undo")
      expect([yield* texts(store, "a"), yield* store.list]).toMatchObject([["kept"], [{ name: "a" }]])
    }),
  )
})

it.live("makes no span, since the driver's could show a password", () =>
  Effect.gen(function* () {
    const { url, link } = yield* relay("postgres://me:hunter2@127.0.0.1/db")
    link.isUp = false
    const names = []
    const tracer = Tracer.make({ span: (options) => (names.push(options.name), new Tracer.NativeSpan(options)) })
    yield* Effect.withTracer(failureOf(url), tracer)
    expect(names).toEqual([])
  }),
)
