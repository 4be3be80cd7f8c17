/** What every store promises. `other` is a second client of the same storage, as another process would have. */
import { Agent, ConversationFile, ConversationStore, Message, NodeAgent } from "@caretwire/agent"
import { AuthError, Credentials, TokenStore } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Layer, Redacted, Scope } from "effect"
import {
  entry,
  open,
  openFiles,
  reasonOf,
  reveal,
  save,
  scratchFolder,
  texts,
  tokens,
} from "../../../agent/test/support/stores.ts"
import { databaseUrl, openPostgres, scratchSchema } from "../../../postgres/test/support.ts"

const kinds = {
  memory: Effect.map(open(Layer.merge(ConversationStore.layerMemory(), TokenStore.layerMemory())), (one) => [one, one]),
  file: Effect.flatMap(scratchFolder, (folder) => Effect.all([openFiles(folder), openFiles(folder)])),
  PostgreSQL: Effect.flatMap(scratchSchema, ({ url }) => Effect.all([openPostgres(url), openPostgres(url)])),
}

const ODD = "nul \0 lone \ud800 lines \n\r\u2028 quotes '\"\\ $1 %s 🦀 \uFEFF"
const bytes = (...values: Array<number>) => Uint8Array.from(values)
const wire = { conversationId: "id", account: "me", hasWorked: true, binding: "b", checkpoint: bytes(0, 255, 10) }

for (const [kind, clients] of Object.entries(kinds))
  describe.skipIf(kind === "PostgreSQL" && databaseUrl === "")(kind, () => {
    const test = (name: string, body) =>
      it.live(name, () => Effect.flatMap(clients, ([one, other]) => Effect.gen(() => body(one, other))))

    test("a conversation exists only once something is appended", function* ({ store }) {
      yield* save(store, "a")
      expect([yield* store.read("a"), yield* store.list, yield* store.remove("a")]).toEqual([undefined, [], false])
    })

    test("transcript, checkpoint and blobs come back whole, whatever their characters", function* ({ store }, other) {
      const args = JSON.parse(`{"__proto__":{"a":1},${JSON.stringify(ODD)}:[1.5,null,${JSON.stringify(ODD)}]}`)
      const messages = [
        Message.user(ODD, [{ type: "image", mediaType: "image/png", data: bytes(0, 1, 255) }]),
        {
          role: "assistant",
          content: [
            { type: "thinking", text: ODD },
            { type: "tool-call", id: "c", name: "t", args },
          ],
        },
        { role: "tool", id: "c", name: "t", content: [], isError: true, isInterrupted: true },
        { ...Message.user("so far"), summary: { keeps: 2 } },
      ]
      const blobs = Array.from({ length: 600 }, (_, index) => [index.toString(16), bytes(index % 256, 0)])
      yield* save(store, "a", { at: 1, messages, blobs, wire }, { at: 2.5, messages: [], blobs: [["0", bytes()]] })
      const expected = { messages, blobs: new Map([...blobs, ["0", bytes()]]), wire, turns: new Map(), updatedAt: 2.5 }
      expect(yield* other.store.read("a")).toEqual(expected)
      expect((yield* other.store.lease("a", "fail")).conversation).toEqual(expected)
    })

    test("arguments that refer to themselves are refused, and cost no other entry", function* ({ store }, other) {
      const args = {}
      args.self = args
      const messages = [{ role: "assistant", content: [{ type: "tool-call", id: "c", name: "t", args }] }]
      expect(yield* reasonOf(save(store, "a", entry("before"), entry("", { messages })))).toBe("InvalidInput")
      yield* save(store, "a", entry("after"))
      expect(yield* texts(other.store, "a")).toEqual(["before", "after"])
    })

    test("an entry of 20 MiB comes back", function* ({ store }, other) {
      const text = "é🦀0123".repeat(2 * 1024 * 1024)
      yield* save(store, "a", entry(text), entry("after"))
      const [big, after] = yield* texts(other.store, "a")
      expect([big === text, after]).toEqual([true, "after"])
    })

    test("an entry clears the messages or the blobs, each without the other", function* ({ store }) {
      yield* save(store, "a", entry("old", { blobs: [["01", bytes(1)]], wire }), entry("new", { clearsMessages: true }))
      expect(yield* store.read("a")).toMatchObject({
        messages: [Message.user("new")],
        blobs: new Map([["01", bytes(1)]]),
      })
      yield* save(store, "a", entry("more", { clearsBlobs: true }))
      expect([yield* texts(store, "a"), (yield* store.read("a")).blobs.size]).toEqual([["new", "more"], 0])
    })

    test("names that look alike or like paths stay apart", function* ({ store }, other) {
      const names = [
        "a",
        "A",
        "a ",
        "é",
        "e\u0301",
        "../a",
        "/a",
        "..",
        "a/b",
        "a\\b",
        "CON",
        "a\nb",
        "'; --",
        "login",
        "\u0001".repeat(200),
      ]
      for (const name of names) yield* save(store, name, entry(name))
      for (const name of names) expect(yield* texts(other.store, name)).toEqual([name])
      expect((yield* other.store.list).map(({ name }) => name).sort()).toEqual(names.toSorted())
    })

    test("an empty, overlong or malformed name is refused", function* ({ store }) {
      for (const name of ["", "x".repeat(201), "a\0", "\ud800"])
        for (const use of [store.lease(name, "wait"), store.read(name), store.remove(name)])
          expect(yield* reasonOf(use)).toBe("InvalidInput")
    })

    test("the list begins with the latest change", function* ({ store }) {
      for (const name of ["a", "b", "c", "a"]) yield* Effect.andThen(save(store, name, entry(name)), Effect.sleep(20))
      const list = yield* store.list
      expect(list.map(({ name }) => name)).toEqual(["a", "c", "b"])
      expect(Math.abs(list[0].updatedAt - Date.now())).toBeLessThan(30_000)
    })

    test("a removed conversation begins again from nothing", function* ({ store }, other) {
      yield* save(store, "a", entry("1"), entry("2"))
      expect([yield* other.store.remove("a"), yield* store.read("a"), yield* store.list]).toEqual([true, undefined, []])
      yield* save(store, "a", entry("3"))
      expect(yield* texts(other.store, "a")).toEqual(["3"])
    })

    test("a held conversation can be read, but neither leased nor removed", function* ({ store }, other) {
      yield* (yield* store.lease("a", "fail")).append(entry("1"))
      for (const client of [store, other.store]) {
        expect(yield* reasonOf(client.lease("a", "fail"))).toBe("ConversationBusy")
        expect(yield* reasonOf(client.remove("a"))).toBe("ConversationBusy")
        expect(yield* texts(client, "a")).toEqual(["1"])
      }
      yield* other.store.lease("b", "fail")
    })

    test("a caller that was refused or gave up leaves nothing held, while its scope is still open", function* ({
      store,
    }, other) {
      const scope = yield* Scope.make()
      yield* Scope.provide(store.lease("a", "fail"), scope)
      yield* Effect.ignore(other.store.lease("a", "fail"))
      yield* Effect.ignore(Effect.timeout(other.store.lease("a", "wait"), 60))
      yield* Scope.close(scope, Exit.void)
      yield* other.store.lease("a", "fail")
    })

    test("a lease that has ended cannot write", function* ({ store }) {
      yield* save(store, "a", entry("1"))
      const ended = yield* Effect.scoped(store.lease("a", "fail"))
      expect(yield* reasonOf(ended.append(entry("late")))).toBe("StoreUnavailable")
      expect(yield* texts(store, "a")).toEqual(["1"])
    })

    test("forty writers at once each see all who came before", function* ({ store }, other) {
      const numbers = Array.from({ length: 40 }, (_, index) => index)
      const count = (index: number) =>
        Effect.flatMap((index % 2 ? store : other.store).lease("a", "wait"), (lease) =>
          Effect.delay(lease.append(entry(String(lease.conversation.messages.length))), 1),
        )
      yield* Effect.forEach(numbers, (index) => Effect.scoped(count(index)), { concurrency: "unbounded" })
      expect(yield* texts(store, "a")).toEqual(numbers.map(String))
    })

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
