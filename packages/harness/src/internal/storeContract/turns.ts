/** Turns are stored with their messages, and every client sees their true status. */
import type { AgentError } from "@caretwire/agent/AgentError"
import type { Entry } from "@caretwire/agent/Conversation"
import type { Service } from "@caretwire/agent/ConversationStore"
import { user } from "@caretwire/agent/Message"
import { Status, type TurnRecord, Unfinished } from "@caretwire/agent/TurnRecord"
import * as Effect from "effect/Effect"
import { type Clauses, entry, ODD, reasonOf, same, save, texts } from "./kit.ts"

const record = (id: string, status: Status, more: Partial<TurnRecord> = {}): TurnRecord => ({
  id,
  status,
  startedAt: 1,
  updatedAt: 2.5,
  usage: { outputTokens: 3, inputTokens: 4 },
  ...more,
})

const withTurns = (...turns: Array<TurnRecord>): Entry => entry("", { messages: [], turns })

/** All three ways to ask agree that these are the turns of "a", in this order, and that no other conversation has any. */
const expectTurns = Effect.fnUntraced(function* (
  store: Service,
  expected: ReadonlyArray<TurnRecord>,
): Effect.fn.Return<void, AgentError> {
  for (const turn of expected) same(yield* store.turn("a", turn.id), turn)
  same(
    [...((yield* store.read("a"))?.turns ?? [])],
    expected.map((turn) => [turn.id, turn]),
  )
  for (const statuses of [[], Unfinished.literals, ...Unfinished.literals.map((status) => [status])]) {
    const listed = expected.filter(({ status }) => statuses.some((wanted) => wanted === status))
    same(
      yield* store.unfinished(statuses),
      listed.map(({ id, status }) => ({ conversation: "a", id, status })),
    )
  }
})

export const turns: Clauses = {
  *"a turn of each status comes back, also before the conversation has a message"(store, other) {
    const all = Status.literals.map((status) => record(`${status} job`, status, { span: { from: 0, to: 0 } }))
    yield* (yield* store.lease("a", "fail")).append(withTurns(...all))
    for (const client of [other, store]) yield* expectTurns(client, all)
    same([yield* other.turn("a", "unknown"), yield* other.turn("unknown", "failed job")], [undefined, undefined])
  },

  *"a record comes back whole, with its bytes and whatever its characters"(store, other) {
    const bytes = Uint8Array.of(0, 10, 255)
    const whole = record("t", "suspended", {
      prompt: user(ODD, [{ type: "image", mediaType: "image/png", data: bytes }]),
      waiting: [{ id: "c", order: 0, content: { bytes } }],
      decided: [{ id: ODD, isAllowed: false }],
    })
    yield* save(store, "a", withTurns(whole))
    yield* expectTurns(other, [whole])
  },

  *"a record replaces the one with its id, in that one's place"(store, other) {
    yield* save(store, "a", withTurns(record("z", "failed", { span: { from: 0, to: 0 } }), record("y", "suspended")))
    yield* save(other, "a", withTurns(record("x", "suspended"), record("x", "interrupted")), entry("between"))
    yield* save(store, "a", withTurns(record("y", "finished"), record("z", "suspended")))
    yield* expectTurns(other, [record("z", "suspended"), record("y", "finished"), record("x", "interrupted")])
  },

  *"ids that look alike stay apart, and each conversation has its own"(store, other) {
    const ids = ["a", "A", "a ", "../a", "__proto__", "'\"\\ $1\n🦀", "\u0001".repeat(200)]
    const all = ids.map((id, startedAt) => record(id, "suspended", { startedAt }))
    yield* save(store, "a", withTurns(...all))
    yield* save(store, "b", withTurns(record("a", "finished")))
    yield* expectTurns(other, all)
    same([yield* other.turn("b", "a"), yield* other.turn("a", "a\0")], [record("a", "finished"), undefined])
  },

  *"an entry with a malformed id is refused whole"(store, other) {
    yield* save(store, "a", entry("before"))
    for (const id of ["", "x".repeat(201), "a\0", "\ud800"]) {
      const spoilt = entry("spoilt", { turns: [record("good", "suspended"), record(id, "suspended")] })
      same(yield* reasonOf(save(store, "a", spoilt)), "InvalidInput")
    }
    same(yield* texts(other, "a"), ["before"])
    yield* expectTurns(other, [])
  },

  *"a new transcript keeps every turn, and only the spans that its entry gives"(store, other) {
    const [kept, span] = [record("kept", "finished", { span: { from: 0, to: 1 } }), { from: 1, to: 2 }]
    // The second history is long enough for a store to write the conversation anew when it is dropped.
    for (const length of [1, 200_000]) {
      yield* store.remove("a")
      const before = [kept, record("done", "finished", { span }), record("waits", "suspended", { span })]
      yield* save(store, "a", entry("one"), entry("x".repeat(length), { turns: before }))
      yield* save(store, "a", entry("one", { clearsMessages: true, turns: [kept] }))
      yield* expectTurns(other, [kept, record("done", "finished"), record("waits", "suspended")])
    }
  },

  *"a running turn is interrupted once its holder is gone, and stays so under the next holder"(store, other) {
    yield* save(store, "a", withTurns(record("old", "running")))
    for (const client of [other, store]) yield* expectTurns(client, [record("old", "interrupted")])
    const lease = yield* other.lease("a", "fail")
    same(lease.conversation.turns.get("old"), record("old", "interrupted"))
    yield* expectTurns(store, [record("old", "interrupted")])
    yield* lease.append(withTurns(record("new", "running")))
    yield* expectTurns(store, [record("old", "interrupted"), record("new", "running")])
  },

  *"a turn that ends under its lease is never seen as interrupted"(store, other) {
    for (let round = 0; round < 10; round++) {
      const id = String(round)
      const run = save(store, "a", withTurns(record(id, "running")), withTurns(record(id, "finished")))
      const watch = Effect.repeat(Effect.delay(other.turn("a", id), 1), {
        while: (turn) => turn === undefined || turn.status === "running",
      })
      const [, last] = yield* Effect.all([run, watch], { concurrency: 2 })
      same(last?.status, "finished")
    }
  },

  *"a removed conversation takes its turns with it"(store, other) {
    yield* save(store, "a", withTurns(record("t", "suspended")))
    yield* other.remove("a")
    same(yield* store.turn("a", "t"), undefined)
    yield* save(store, "a", entry("again"))
    yield* expectTurns(other, [])
  },
}
