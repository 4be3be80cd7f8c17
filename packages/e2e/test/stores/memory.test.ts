import { ConversationStore } from "@caretwire/agent"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { entry, save, texts } from "../../../agent/test/support/stores.ts"

const make = (options: ConversationStore.MemoryOptions) =>
  Effect.provide(ConversationStore.ConversationStore, ConversationStore.layerMemory(options))
const names = (store: ConversationStore.Service) =>
  Effect.map(store.list, (list) => list.map(({ name }) => name).sort())
const heavy = (bytes: number) => entry("", { blobs: [["00", new Uint8Array(bytes)]] })

it.effect("forgets the least recently used conversation", () =>
  Effect.gen(function* () {
    const store = yield* make({ maxConversations: 2 })
    for (const name of ["a", "b", "a", "c"]) yield* save(store, name, entry(name))
    expect([yield* names(store), yield* texts(store, "a")]).toEqual([
      ["a", "c"],
      ["a", "a"],
    ])
  }),
)

it.effect("stays under its size over thousands of conversations, and keeps the one in use whole", () =>
  Effect.gen(function* () {
    const store = yield* make({ maxBytes: 100_000, maxConversations: Infinity })
    yield* (yield* store.lease("live", "fail")).append(heavy(10_000))
    for (let index = 0; index < 3000; index++) yield* save(store, `c${index}`, heavy(10_000))
    expect(yield* names(store)).toHaveLength(9)
    expect((yield* store.read("live"))?.blobs.get("00")).toHaveLength(10_000)
  }),
)

it.effect("keeps a conversation that is too large until another is used", () =>
  Effect.gen(function* () {
    const store = yield* make({ maxBytes: 1000 })
    yield* save(store, "large", heavy(5000))
    expect(yield* names(store)).toEqual(["large"])
    yield* save(store, "small", entry("hi"))
    expect(yield* names(store)).toEqual(["small"])
  }),
)

it.effect("no longer counts what was removed or replaced", () =>
  Effect.gen(function* () {
    const store = yield* make({ maxBytes: 30_000 })
    const wire = { conversationId: "", account: "", hasWorked: false, binding: "" }
    yield* save(store, "kept", entry("hi"))
    for (let round = 0; round < 10; round++) {
      yield* save(store, "replaced", { ...heavy(10_000), clearsMessages: true, clearsBlobs: true, wire })
      yield* Effect.andThen(save(store, "removed", heavy(10_000)), store.remove("removed"))
    }
    expect(yield* names(store)).toEqual(["kept", "replaced"])
  }),
)
