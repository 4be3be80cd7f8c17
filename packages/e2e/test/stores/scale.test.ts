/** The stores that last decode a message once, drop what is dead, and never trust a cache that has gone stale. */
import * as fs from "node:fs"
import promises from "node:fs/promises"
import { join } from "node:path"
import { Conversation, FileConversationStore, Message } from "@caretwire/agent"
import { TokenStore } from "@caretwire/auth"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Random } from "effect"
import {
  entry,
  open,
  openFiles,
  patch,
  reasonOf,
  save,
  scratchFolder,
  systemError,
  texts,
} from "../../../agent/test/support/stores.ts"
import { databaseUrl, openPostgres, scratchSchema } from "../../../postgres/test/support.ts"

const KIB = 1024

/** A new storage: a way to make clients of it, and the sizes of the entries that it holds. */
const kinds = {
  file: Effect.map(scratchFolder, (directory) => ({
    client: (settings = {}) =>
      open(Layer.merge(FileConversationStore.layer({ directory, ...settings }), TokenStore.layerMemory())),
    sizes: Effect.sync(() =>
      fs
        .readdirSync(directory)
        .filter((file) => !file.includes(".lock"))
        .flatMap((file) => fs.readFileSync(join(directory, file), "latin1").trimEnd().split("\n").slice(1))
        .map((line) => line.length),
    ),
  })),
  PostgreSQL: Effect.map(scratchSchema, ({ url, sql }) => ({
    client: (settings = {}) => openPostgres(url, settings),
    sizes: Effect.map(sql`SELECT length(entry) FROM caretwire_entries`, (rows) => rows.map(({ length }) => length)),
  })),
}

const total = (sizes: Array<number>) => sizes.reduce((sum, size) => sum + size, 0)
const leased = (store, name = "a") =>
  Effect.scoped(Effect.map(store.lease(name, "fail"), (lease) => lease.conversation))
const wireOf = (bytes: number) => ({
  conversationId: "id",
  account: "me",
  hasWorked: true,
  binding: "b",
  checkpoint: new Uint8Array(bytes),
})

for (const [kind, storage] of Object.entries(kinds))
  describe.skipIf(kind === "PostgreSQL" && databaseUrl === "")(kind, () => {
    const test = (name: string, body) =>
      it.live(name, () =>
        Effect.gen(function* () {
          const made = yield* storage
          yield* body((yield* made.client()).store, (yield* made.client()).store, made)
        }),
      )

    test("messages and blobs are the same objects in each lease, also after another's save", function* (store, other) {
      yield* save(other, "a", entry("one", { blobs: [["01", Uint8Array.of(1)]] }))
      const first = yield* leased(store)
      yield* save(store, "a", entry("two"))
      const second = yield* leased(store)
      yield* save(other, "a", entry("three"))
      const last = yield* leased(store)
      expect(last.messages.map(Message.textOf)).toEqual(["one", "two", "three"])
      expect(last.messages[0]).toBe(first.messages[0])
      expect(last.messages[1]).toBe(second.messages[1])
      expect(last.blobs.get("01")).toBe(first.blobs.get("01"))
      expect(first.messages).toHaveLength(1)
    })

    test("what the caller changes after a save reaches neither the next turn nor a compaction", function* (store, other) {
      const [data, args] = [Buffer.from("first"), { paths: ["first"] }]
      const messages = [
        Message.user("look", [{ type: "image", mediaType: "image/png", data }]),
        { role: "assistant", content: [{ type: "tool-call", id: "c", name: "t", args }] },
      ]
      yield* save(store, "a", entry("", { messages, blobs: [["01", data]] }))
      const expected = yield* other.read("a")
      data.write("later")
      args.paths.push("later")
      const plain = (conversation) =>
        JSON.stringify([conversation.messages, [...conversation.blobs]], function (key, value) {
          return this[key] instanceof Uint8Array ? Buffer.from(this[key]).toString() : value
        })
      expect(plain(yield* leased(store))).toBe(plain(expected))
      const withCheckpoint = (bytes: number) => entry("", { messages: [], wire: wireOf(bytes) })
      yield* save(store, "a", withCheckpoint(100 * KIB), withCheckpoint(1))
      expect(plain(yield* other.read("a"))).toBe(plain(expected))
    })

    test("the cache forgets the least recently used, and keeps none that is too large", function* (_, other, {
      client,
    }) {
      const { store } = yield* client({ cacheBytes: 25 * KIB })
      for (const name of ["a", "b", "c"]) yield* save(other, name, entry("x".repeat(10 * KIB)))
      yield* save(other, "large", entry("x".repeat(30 * KIB)))
      const seen = new Set()
      const decoded = []
      for (const name of ["a", "b", "a", "c", "large", "large", "a", "b"]) {
        const [message] = (yield* leased(store, name)).messages
        if (seen.size !== seen.add(message).size) decoded.push(name)
      }
      expect(decoded).toEqual(["a", "b", "c", "large", "large", "b"])
    })

    test("a conversation that another has made anew, at the same length, is read anew", function* (store, other) {
      const last = entry("same")
      yield* save(store, "a", entry("old", { at: 1 }), last)
      // The new file may get the old inode, and its time of birth is by a coarse clock.
      yield* Effect.delay(other.remove("a"), 20)
      yield* save(other, "a", entry("new", { at: 1 }), last, entry("more"))
      expect(yield* texts(store, "a")).toEqual(["new", "same", "more"])
    })

    test("a replaced history leaves the storage", function* (store, other, { sizes }) {
      yield* save(store, "a", entry("x".repeat(500 * KIB), { blobs: [["01", Uint8Array.of(1)]], wire: wireOf(1) }))
      yield* other.read("a")
      yield* save(store, "a", entry("summary", { clearsMessages: true }), entry("next"))
      expect(total(yield* sizes)).toBeLessThan(KIB)
      expect(yield* other.read("a")).toMatchObject({
        messages: [Message.user("summary"), Message.user("next")],
        blobs: new Map([["01", Uint8Array.of(1)]]),
        wire: wireOf(1),
      })
    })

    test("old checkpoints and rewritten blobs do not pile up", function* (store, _, { sizes }) {
      const turn = entry("hi", { wire: wireOf(10 * KIB), blobs: [["01", new Uint8Array(10 * KIB)]] })
      yield* save(store, "a", ...Array(40).fill(turn))
      expect(total(yield* sizes)).toBeLessThan(150 * KIB)
      expect(yield* texts(store, "a")).toHaveLength(40)
    })

    test("a large entry is stored in small ones, whole or not at all", function* (store, other, { sizes }) {
      const messages = Array.from({ length: 90 }, (_, index) => Message.user(`${index}`.padEnd(100 * KIB)))
      const lease = yield* store.lease("a", "fail")
      yield* lease.append(entry("first"))
      const spoilt = entry("", { messages: [...messages, { role: "nobody", content: [] }] })
      expect([yield* reasonOf(lease.append(spoilt)), yield* texts(other, "a")]).toEqual(["InvalidInput", ["first"]])
      yield* lease.append(entry("", { messages }))
      expect((yield* texts(other, "a")).map((text) => text.trim())).toEqual(["first", ...messages.keys()].map(String))
      expect(Math.max(...(yield* sizes))).toBeLessThan(1024 * KIB)
    })

    test("two clients that save, compact and remove at random always see the sum of the entries", function* (one, two, {
      client,
    }) {
      const [stores, { store: uncached }] = [[one, two], yield* client({ cacheBytes: 0 })]
      const chance = (share: number) => Effect.map(Random.next, (value) => value < share)
      let entries = []
      yield* Effect.gen(function* () {
        for (let at = 0; at < 80; at++) {
          const [writer, reader] = [stores[Number(yield* chance(0.5))], stores[Number(yield* chance(0.5))]]
          if ((yield* chance(0.05)) && (yield* writer.remove("a"))) entries = []
          const next = entry(`${at}`.padEnd((yield* chance(0.3)) ? 50 * KIB : 5), {
            at,
            clearsMessages: yield* chance(0.2),
            clearsBlobs: yield* chance(0.2),
            blobs: [[`0${at % 3}`, Uint8Array.of(at)]],
            turns: [
              {
                id: `${at % 7}`,
                status: (yield* chance(0.5)) ? "suspended" : "finished",
                startedAt: at,
                updatedAt: at,
                usage: { outputTokens: at },
                span: { from: 0, to: at },
              },
            ],
            ...((yield* chance(0.5)) && { wire: wireOf(at) }),
          })
          entries.push(next)
          yield* save(writer, "a", next)
          if (yield* chance(0.4)) continue
          const expected = Conversation.fromEntries(entries)
          const waiting = [...expected.turns.values()].filter(({ status }) => status === "suspended")
          expect((yield* reader.unfinished(["suspended"])).map(({ id }) => id)).toEqual(waiting.map(({ id }) => id))
          expect(yield* uncached.turn("a", "3")).toEqual(expected.turns.get("3"))
          expect(yield* reader.read("a")).toEqual(expected)
        }
      }).pipe(Random.withSeed(1))
    })
  })

it.live("a log that cannot be compacted is still saved, and is compacted later", () =>
  Effect.gen(function* () {
    const folder = yield* scratchFolder
    const { store } = yield* openFiles(folder)
    const sizes = () => fs.readdirSync(folder).map((file) => fs.statSync(join(folder, file)).size > 100 * KIB)
    yield* save(store, "a", entry("x".repeat(100 * KIB)))
    yield* Effect.scoped(
      Effect.andThen(
        patch(promises, "rename", () => () => Promise.reject(systemError("ENOSPC"))),
        save(store, "a", entry("summary", { clearsMessages: true })),
      ),
    )
    expect([sizes(), yield* texts((yield* openFiles(folder)).store, "a")]).toEqual([[true], ["summary"]])
    yield* save(store, "a", entry("next"))
    expect([sizes(), yield* texts(store, "a")]).toEqual([[false], ["summary", "next"]])
  }).pipe(Effect.provide(Logger.layer([]))),
)

it.live.each([
  ["ENOSPC", false],
  ["EIO", true],
])("a save that fails with %s may pass by itself: %s", ([code, isRetryable]) =>
  Effect.gen(function* () {
    const { store } = yield* openFiles(yield* scratchFolder)
    yield* patch(promises, "rename", () => () => Promise.reject(systemError(code)))
    expect(yield* Effect.flip(save(store, "a", entry("one")))).toMatchObject({ isRetryable })
  }),
)

it.live("a large entry is saved although the log cannot be replaced", () =>
  Effect.gen(function* () {
    const folder = yield* scratchFolder
    const { store } = yield* openFiles(folder)
    yield* save(store, "a", entry("small"))
    yield* patch(promises, "rename", () => () => Promise.reject(systemError("ENOSPC")))
    yield* save(store, "a", entry("large".padEnd(5000 * KIB)))
    expect((yield* texts((yield* openFiles(folder)).store, "a")).map((text) => text.trim())).toEqual(["small", "large"])
  }).pipe(Effect.provide(Logger.layer([]))),
)
