import { Compaction, ConversationFork, ConversationStore, Message, Policy } from "@caretwire/agent"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { call, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const { user, assistant } = Message
const { fork } = ConversationFork
const read = (name) => ConversationStore.ConversationStore.use((store) => store.read(name))
const texts = (name) => Effect.map(read(name), ({ messages }) => messages.map(Message.textOf))
const store = (name, entry) =>
  ConversationStore.ConversationStore.use((stores) =>
    Effect.scoped(Effect.flatMap(stores.lease(name, "fail"), ({ append }) => append({ at: 1, blobs: [], ...entry }))),
  )
const record = (id, status, from, to) => ({
  id,
  status,
  startedAt: 0,
  updatedAt: 1,
  usage: { outputTokens: 1 },
  span: { from, to },
})
const echoing = simulated([{ steps: [say("ok")], times: 99 }])

it.effect("a fork goes on from its turn under a wire id of its own, and leaves the original as it was", () =>
  Effect.gen(function* () {
    for (const prompt of ["one", "two", "three"]) yield* turn({ conversation: "a", prompt })
    const before = yield* read("a")
    expect(yield* fork("a", { name: "b", upTo: -2 })).toBe(1)
    yield* turn({ conversation: "b", prompt: "other" })
    const [first, , , forked] = yield* runs
    expect(outline(forked)).toEqual([expect.stringContaining("one"), "assistant: ok"])
    expect(forked.conversationId).not.toBe(first.conversationId)
    expect(yield* read("a")).toEqual(before)
  }).pipe(echoing),
)

it.effect("turns are told apart by their records, and without those by their prompts", () =>
  Effect.gen(function* () {
    const steering = { ...user("faster"), memo: { isSteering: true } }
    const old = [user("1"), assistant("a"), steering, assistant("b")]
    const repaired = [user("2"), assistant("c"), user("Repair it"), assistant("d")]
    const turns = [record("job", "finished", 4, 8), record("open", "interrupted", 8, 10)]
    yield* store("a", { messages: [...old, ...repaired, user("3"), assistant("e")], turns })
    const copies = yield* Effect.forEach([0, 1, "job", undefined], (upTo) =>
      Effect.andThen(fork("a", { name: `to ${upTo}`, upTo }), read(`to ${upTo}`)),
    )
    expect(copies.map((copy) => copy?.messages.length ?? 0)).toEqual([0, 4, 8, 10])
    expect([...copies[2].turns.keys()]).toEqual(["job"])
    expect(copies[3].turns.get("open").status).toBe("cancelled")
  }).pipe(echoing),
)

it.effect("a fork from before a summary has the whole history, and one from after it has the summary", () =>
  Effect.gen(function* () {
    for (const prompt of ["one", "two", "three"]) yield* turn({ conversation: "a", prompt })
    yield* inTime(Compaction.compact("a"))
    yield* turn({ conversation: "a", prompt: "four" })
    yield* Effect.all([fork("a", { name: "early", upTo: 2 }), fork("a", { name: "late", upTo: 3 })])
    expect(yield* texts("early")).toEqual(["one", "ok", "two", "ok"])
    expect((yield* texts("late")).slice(4)).toEqual(["three", "ok", expect.stringContaining("<summary>")])
  }).pipe(echoing),
)

it.effect.each([
  ["missing", { name: "b" }, /no conversation "missing"/],
  ["a", { name: "a" }, /already is a conversation "a"/],
  ["a", { name: "b", upTo: 2 }, /no turn 2\. .* up to 1/],
  ["a", { name: "b", upTo: "job" }, /no turn "job"/],
  ["a", { name: "b", upto: 1 }, /Did you mean upTo/],
  ["a", {}, /a name/],
])("refuses to fork %s with %j", ([name, options, words]) =>
  Effect.gen(function* () {
    yield* store("a", { messages: [user("1"), assistant("a")] })
    expect((yield* Effect.flip(fork(name, options))).message).toMatch(words)
    expect([yield* texts("a"), yield* read("b")]).toEqual([["1", "a"], undefined])
  }).pipe(echoing),
)

it.effect("a call that waits for a decision can run only in the original", () =>
  Effect.gen(function* () {
    const work = worker()
    const job = { ...work, turn: "job", policy: () => Effect.succeed(Policy.suspend) }
    yield* turn({ ...job, conversation: "a" })
    yield* fork("a", { name: "b" })
    const decided = { ...job, decisions: { x: Policy.allow } }
    expect((yield* turn({ ...decided, conversation: "b" })).error.reason._tag).toBe("Cancelled")
    expect((yield* texts("b")).at(-1)).toMatch(/was not run/)
    yield* turn({ ...decided, conversation: "a" })
    expect(work.started).toEqual(["x"])
  }).pipe(simulated([{ steps: [call("x"), say("ok")], times: 2 }])),
)
