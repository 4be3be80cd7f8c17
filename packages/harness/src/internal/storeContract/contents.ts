/** What is saved comes back, under its own name. */
import { ok } from "node:assert"
import type { Entry } from "@caretwire/agent/Conversation"
import { type Message, user } from "@caretwire/agent/Message"
import * as Effect from "effect/Effect"
import type { Json, JsonObject } from "effect/Schema"
import { type Clauses, entry, ODD, reasonOf, same, save, texts } from "./kit.ts"

const bytes = (...values: Array<number>): Uint8Array => Uint8Array.from(values)
const wire = { conversationId: "id", account: "me", hasWorked: true, binding: "b", checkpoint: bytes(0, 255, 10) }

export const contents: Clauses = {
  *"a conversation exists only once something is appended"(store) {
    yield* save(store, "a")
    same([yield* store.read("a"), yield* store.list, yield* store.remove("a")], [undefined, [], false])
  },

  *"transcript, checkpoint and blobs come back whole, whatever their characters"(store, other) {
    const args: JsonObject = { ["__proto__"]: { a: 1 }, [ODD]: [1.5, null, ODD] }
    const messages: Array<Message> = [
      user(ODD, [{ type: "image", mediaType: "image/png", data: bytes(0, 1, 255) }]),
      {
        role: "assistant",
        content: [
          { type: "thinking", text: ODD },
          { type: "tool-call", id: "c", name: "t", args },
        ],
      },
      { role: "tool", id: "c", name: "t", content: [], isError: true, isInterrupted: true },
      { ...user("so far"), summary: { keeps: 2 } },
      { ...user("and then"), memo: { isSteering: true } },
    ]
    const blobs: Entry["blobs"] = Array.from({ length: 600 }, (_, index) => [index.toString(16), bytes(index % 256, 0)])
    yield* save(store, "a", { at: 1, messages, blobs, wire }, { at: 2.5, messages: [], blobs: [["0", bytes()]] })
    const expected = { messages, blobs: new Map([...blobs, ["0", bytes()]]), wire, turns: new Map(), updatedAt: 2.5 }
    same(yield* other.read("a"), expected)
    same((yield* other.lease("a", "fail")).conversation, expected)
  },

  *"arguments that refer to themselves are refused, and cost no other entry"(store, other) {
    const args: Record<string, Json> = {}
    args["self"] = args
    const messages: Array<Message> = [{ role: "assistant", content: [{ type: "tool-call", id: "c", name: "t", args }] }]
    same(yield* reasonOf(save(store, "a", entry("before"), entry("", { messages }))), "InvalidInput")
    yield* save(store, "a", entry("after"))
    same(yield* texts(other, "a"), ["before", "after"])
  },

  *"an entry of 20 MiB comes back"(store, other) {
    const text = "é🦀0123".repeat(2 * 1024 * 1024)
    yield* save(store, "a", entry(text), entry("after"))
    const [big, after] = (yield* texts(other, "a")) ?? []
    same([big === text, after], [true, "after"])
  },

  *"an entry clears the messages or the blobs, each without the other"(store) {
    yield* save(store, "a", entry("old", { blobs: [["01", bytes(1)]], wire }), entry("new", { clearsMessages: true }))
    const cleared = yield* store.read("a")
    same([cleared?.messages, cleared?.blobs], [[user("new")], new Map([["01", bytes(1)]])])
    yield* save(store, "a", entry("more", { clearsBlobs: true }))
    same([yield* texts(store, "a"), (yield* store.read("a"))?.blobs.size], [["new", "more"], 0])
  },

  *"names that look alike or like paths stay apart"(store, other) {
    const alike = ["a", "A", "a ", "é", "e\u0301", "a\nb", "'; --", "login", "\u0001".repeat(200)]
    const names = [...alike, "../a", "/a", "..", "a/b", "a\\b", "CON"]
    for (const name of names) yield* save(store, name, entry(name))
    for (const name of names) same(yield* texts(other, name), [name])
    same((yield* other.list).map(({ name }) => name).sort(), names.toSorted())
  },

  *"an empty, overlong or malformed name is refused"(store) {
    for (const name of ["", "x".repeat(201), "a\0", "\ud800"])
      for (const use of [store.lease(name, "wait"), store.read(name), store.turn(name, "t"), store.remove(name)])
        same(yield* reasonOf(use), "InvalidInput")
  },

  *"the list begins with the latest change"(store) {
    for (const name of ["a", "b", "c", "a"]) yield* Effect.andThen(save(store, name, entry(name)), Effect.sleep(20))
    const list = yield* store.list
    same(
      list.map(({ name }) => name),
      ["a", "c", "b"],
    )
    ok(
      list.every(({ updatedAt }) => Math.abs(updatedAt - Date.now()) < 30_000),
      "`updatedAt` is not the time of the save.",
    )
  },

  *"a removed conversation begins again from nothing"(store, other) {
    yield* save(store, "a", entry("1"), entry("2"))
    same([yield* other.remove("a"), yield* store.read("a"), yield* store.list], [true, undefined, []])
    yield* save(store, "a", entry("3"))
    same(yield* texts(other, "a"), ["3"])
  },
}
