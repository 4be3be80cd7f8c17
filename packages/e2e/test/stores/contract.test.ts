/** What every store promises. `other` is a second client of the same storage, as another process would have. */
import { Agent, ConversationFile, ConversationStore, FileConversationStore, NodeAgent } from "@caretwire/agent"
import { AuthError, Credentials, FileTokenStore, TokenStore } from "@caretwire/auth"
import { StoreContract } from "@caretwire/harness"
import { PostgresStores } from "@caretwire/postgres"
import { Simulator } from "@caretwire/simulator"
import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Redacted } from "effect"
import { open, reveal, scratchFolder, tokens } from "../../../agent/test/support/stores.ts"
import { databaseUrl, scratchSchema } from "../../../postgres/test/support.ts"

/** An empty storage, and the Layer of a client of it. */
const kinds = {
  memory: Effect.map(
    Layer.build(Layer.merge(ConversationStore.layerMemory(), TokenStore.layerMemory())),
    Layer.succeedContext,
  ),
  file: Effect.map(scratchFolder, (directory) =>
    Layer.suspend(() => Layer.merge(FileConversationStore.layer({ directory }), FileTokenStore.layer({ directory }))),
  ),
  PostgreSQL: Effect.map(scratchSchema, ({ url }) => PostgresStores.layer({ url })),
}

for (const [kind, storage] of Object.entries(kinds))
  describe.skipIf(kind === "PostgreSQL" && databaseUrl === "")(kind, () => {
    const clients = Effect.flatMap(storage, (layer) => Effect.all([open(layer), open(layer)]))
    const test = (name: string, body) =>
      it.live(name, () => Effect.flatMap(clients, ([one, other]) => Effect.gen(() => body(one, other))))

    for (const { name, run } of StoreContract.tests(storage)) it(name, ({ signal }) => run(signal))

    test("another agent continues a conversation, and so does its exported copy", function* ({ store }, other) {
      const turn = (on, conversation: string, prompt: string) =>
        Effect.provide(
          Agent.Agent.use((agent) => agent.run({ conversation, prompt })),
          Layer.provide(
            Layer.fresh(Agent.layer()),
            Layer.merge(NodeAgent.layerMemory(), Layer.succeed(ConversationStore.ConversationStore, on)),
          ),
        )
      const runs = yield* Effect.gen(function* () {
        const simulator = yield* Simulator.Simulator
        simulator.add({
          steps: [
            ...Array(600).fill({ type: "blob", bytes: 9 }),
            { type: "checkpoint" },
            { type: "text", text: "noted" },
          ],
        })
        yield* turn(store, "a", "first")
        expect((yield* other.store.read("a")).blobs.size).toBeGreaterThanOrEqual(600)
        yield* turn(other.store, "a", "second")
        yield* Effect.flatMap(ConversationFile.exportText("a"), (text) =>
          ConversationFile.importText(text, { name: "b" }),
        )
        yield* turn(other.store, "b", "third")
        return simulator.runs()
      }).pipe(Effect.provideService(ConversationStore.ConversationStore, store), Effect.provide(Simulator.layer()))
      expect(runs.flatMap((run) => run.violations)).toEqual([])
      expect(runs[1].conversationId).toBe(runs[0].conversationId)
      expect(runs[2].conversationId).not.toBe(runs[0].conversationId)
      expect(JSON.stringify(runs[2].history)).toMatch(/first.*noted.*second/)
    })

    test("a login is stored, replaced and removed", function* ({ login }, other) {
      expect([yield* login.read, yield* login.remove]).toEqual([undefined, false])
      for (const token of ["one", "t'w\"o 🦀"]) {
        yield* login.update(() => Effect.succeed(tokens(token)))
        expect(reveal(yield* other.login.read)).toEqual([token, `refresh-${token}`])
      }
      expect([yield* other.login.remove, yield* login.read]).toEqual([true, undefined])
    })

    test("an update that fails or is interrupted keeps the login and frees the lock", function* ({ login }, other) {
      yield* login.update(() => Effect.succeed(tokens("one")))
      const error = new AuthError.AuthError({
        reason: { _tag: "Refused" },
        message: "",
        code: "unknown",
        isRetryable: false,
      })
      expect(yield* Effect.flip(login.update(() => Effect.fail(error)))).toBe(error)
      const entered = yield* Deferred.make()
      const fiber = yield* Effect.forkChild(
        login.update(() => Effect.andThen(Deferred.succeed(entered, true), Effect.never)),
      )
      yield* Effect.andThen(Deferred.await(entered), Fiber.interrupt(fiber))
      expect(reveal(yield* Effect.timeout(other.login.update(Effect.succeed), 3000))).toEqual(["one", "refresh-one"])
    })

    test("twenty updates at once each see the one before", function* ({ login }, other) {
      const next = (stored) => Effect.delay(Effect.succeed(tokens(String(Number(reveal(stored)?.[0] ?? 0) + 1))), 1)
      const updates = Array.from({ length: 20 }, (_, index) => (index % 2 ? login : other.login).update(next))
      yield* Effect.all(updates, { concurrency: "unbounded" })
      expect(reveal(yield* login.read)?.[0]).toBe("20")
    })

    test("clients that share an expired login refresh it once", function* ({ login }, other) {
      const expired = `e30.${Buffer.from('{"exp":1}').toString("base64url")}.x`
      yield* login.update(() => Effect.succeed(tokens(expired, "single-use")))
      const token = (on) =>
        Credentials.Credentials.use((credentials) => credentials.token).pipe(
          Effect.provide(Credentials.layerLogin()),
          Effect.provideService(TokenStore.TokenStore, on),
          Effect.map(({ value }) => Redacted.value(value)),
        )
      yield* Effect.gen(function* () {
        const all = yield* Effect.forEach([login, other.login, login, other.login], token, { concurrency: "unbounded" })
        expect([...new Set(all)]).toEqual([reveal(yield* login.read)?.[0]])
        expect((yield* Simulator.Simulator).exchanges()).toBe(1)
      }).pipe(Effect.provide(Simulator.layer({ auth: { refreshTokens: ["single-use"] } })))
    })
  })

it.each([
  ["forgets turns", "a turn of each status", (entry) => ({ ...entry, turns: [] })],
  ["never clears the transcript", "a new transcript", (entry) => ({ ...entry, clearsMessages: false })],
  ["drops the checkpoint", "transcript, checkpoint", (entry) => ({ ...entry, wire: undefined })],
])("the contract fails a store that %s", async (_, clause, spoil) => {
  const broken = (store) => ({
    ...store,
    lease: (...args) =>
      Effect.map(store.lease(...args), (lease) => ({ ...lease, append: (entry) => lease.append(spoil(entry)) })),
  })
  const storage = ConversationStore.ConversationStore.useSync((store) =>
    Layer.succeed(ConversationStore.ConversationStore, broken(store)),
  ).pipe(Effect.provide(ConversationStore.layerMemory()))
  const { run } = StoreContract.tests(storage).find(({ name }) => name.startsWith(clause))
  await expect(run()).rejects.toMatchObject({ code: "ERR_ASSERTION" })
})
