import { once } from "node:events"
import { createServer } from "node:net"
import { ConversationStore, NodeAgent, type Tool, Turns } from "@caretwire/agent"
import { ClusterTurns } from "@caretwire/cluster"
import { PostgresStores } from "@caretwire/postgres"
import { LoopbackServer } from "@caretwire/simulator"
import { describe, expect, it } from "@effect/vitest"
import { Context, Deferred, Effect, Exit, Layer, Schedule, Scope, Stream } from "effect"
import { databaseUrl, scratchSchema } from "../../postgres/test/support.ts"

const until = <E>(isSo: Effect.Effect<boolean, E>) =>
  Effect.repeat(isSo, { until: (result) => result, schedule: Schedule.spaced(20) })

/** A database, a service that calls `work` once in each turn, and a way to join them as one more process. */
const fleet = Effect.fnUntraced(function* (leaseTimeout: number) {
  const { url, sql } = yield* scratchSchema
  const steps = [
    { type: "call", id: "1", name: "work" },
    { type: "text", text: "{{1}}" },
  ] as const
  const server = yield* LoopbackServer.make({ replies: [{ times: "always", steps }] })
  const join = Effect.fnUntraced(function* (options: ClusterTurns.Options, run?: Tool.Tool["run"]) {
    const stores = PostgresStores.layer({ url, leaseTimeout })
    const agent = NodeAgent.layer({ baseUrl: server.url, accessToken: "simulated", stores, modelCache: false })
    const agents = { default: { tools: [{ name: "work", run: run ?? (() => Effect.succeed("done")) }] } }
    const layer = Layer.provideMerge(ClusterTurns.layer({ agents, pollInterval: 20, ...options }), agent)
    return yield* Layer.build(Layer.fresh(layer))
  })
  const runners = Effect.map(sql<{ address: string }>`SELECT address FROM caretwire_cluster_runners`, (rows) =>
    rows.map(({ address }) => address),
  )
  return { sql, join, runners }
})

const startsOf = (turns: Turns.Service, turn: Turns.Handle) =>
  Stream.runCount(Stream.filter(turns.events(turn), ({ event }) => event.type === "started"))

it.effect("refuses conversations that the other machines cannot reach", () =>
  Effect.gen(function* () {
    const agent = NodeAgent.layer({ accessToken: "unused", modelCache: false })
    const error = yield* Effect.flip(Layer.build(Layer.provide(ClusterTurns.layer(), agent)))
    expect([error.reason._tag, error.message]).toEqual([
      "InvalidInput",
      expect.stringContaining("PostgresStores.layer"),
    ])
  }),
)

describe.skipIf(databaseUrl === "")("on PostgreSQL", () => {
  it.live("says what is wrong with a runner's address", () =>
    Effect.gen(function* () {
      const { join } = yield* fleet(3000)
      const taken = createServer().listen(0, "127.0.0.1")
      yield* Effect.addFinalizer(() => Effect.sync(() => taken.close()))
      yield* Effect.promise(() => once(taken, "listening"))
      const cases = [
        [{ host: "0.0.0.0", listenHost: "127.0.0.1" }, "set runner.listenHost"],
        [{ host: "", listenHost: "127.0.0.1" }, "runner.host must be"],
        [{ host: "it's", listenHost: "127.0.0.1" }, "runner.host must be"],
        [{ port: 70_000 }, "runner.port must be"],
        [{ prot: 1 }, "Did you mean runner.port?"],
        [true, "an object, or false"],
        [{ port: taken.address().port }, "EADDRINUSE"],
      ]
      for (const [runner, words] of cases) {
        const error = yield* Effect.flip(Effect.scoped(join({ runner })))
        expect([error.reason._tag, error.message]).toEqual(["InvalidInput", expect.stringContaining(words)])
      }
    }),
  )

  it.live("runs a client's turn once there is a runner, on loopback, and keeps no prompt in the cluster's tables", () =>
    Effect.gen(function* () {
      const { join, runners, sql } = yield* fleet(3000)
      const messages = sql`SELECT * FROM caretwire_cluster_messages`
      const client = Context.get(yield* join({ runner: false }), Turns.Turns)
      const turn = yield* client.start({ conversation: "it's one", prompt: "Confidential" })
      yield* until(Effect.map(messages, (rows) => rows.length === 1))
      expect(Object.values((yield* messages)[0]).join()).not.toContain("Confidential")
      expect([(yield* client.status(turn))?.status, yield* runners]).toEqual(["queued", []])

      yield* join({})
      expect((yield* client.result(turn)).answer).toBe("done")
      expect(yield* runners).toEqual([expect.stringMatching(/^127\.0\.0\.1:[1-9]/)])
      yield* until(Effect.map(messages, (rows) => rows.length === 0))
    }),
  )

  it.live("finds a turn whose process died before it told a runner", () =>
    Effect.gen(function* () {
      const { join } = yield* fleet(1000)
      const services = yield* join({})
      const turns = Context.get(services, Turns.Turns)
      yield* turns.result(yield* turns.start({ conversation: "first", prompt: "Go" }))
      const turn = { conversation: "orphan", id: "1" }
      const events = [JSON.stringify({ type: "queued", prompt: "Go", agent: "default" })] as const
      const store = Context.get(services, ConversationStore.ConversationStore)
      yield* store.events.append(turn, { after: 0, events, state: "runnable", at: Date.now() })
      expect((yield* turns.result(turn)).answer).toBe("done")
    }),
  )

  it.live("lets running tools finish when a runner joins, and hands the turns on when one stops", () =>
    Effect.gen(function* () {
      const { join, sql } = yield* fleet(20_000)
      const gate = yield* Deferred.make<string>()
      let calls = 0
      const first = yield* Scope.fork(yield* Effect.scope)
      yield* Scope.provide(
        join({}, () => (++calls <= 16 ? Deferred.await(gate) : Effect.never)),
        first,
      )
      const client = Context.get(yield* join({ runner: false }), Turns.Turns)
      const startAll = (prefix: string) =>
        Effect.forEach(
          Array.from({ length: 16 }, (_, index) => `${prefix}${index}`),
          (conversation) => client.start({ conversation, prompt: "Go" }),
        )
      const running = yield* startAll("before")
      yield* until(Effect.sync(() => calls === 16))

      yield* join({})
      const moved = sql`SELECT 1 FROM caretwire_cluster_locks GROUP BY address`
      yield* until(Effect.map(moved, (owners) => owners.length === 2))
      yield* Deferred.succeed(gate, "in time")
      for (const turn of running)
        expect([(yield* client.result(turn)).answer, yield* startsOf(client, turn)]).toEqual(["in time", 1])

      const later = yield* startAll("after")
      yield* until(Effect.sync(() => calls > 16))
      yield* Scope.close(first, Exit.void)
      const answers = yield* Effect.forEach(later, (turn) => Effect.map(client.result(turn), ({ answer }) => answer))
      expect(answers.filter((answer) => answer !== "done")).toContainEqual(expect.stringMatching(/interrupted/i))
    }),
  )
})
