/** What each version of a format wrote must stay readable. Never edit these fixtures: a new version gets its own. */
import { cpSync, readdirSync, readFileSync } from "node:fs"
import { ConversationFile, ConversationStore, Message, Models } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { TestClock } from "effect/testing"
import * as v2 from "./fixtures/v2/content.ts"
import { entry, openFiles, reveal, save, scratchFolder, texts } from "../../../agent/test/support/stores.ts"
import { databaseUrl, openPostgres, scratchSchema } from "../../../postgres/test/support.ts"

const FIXTURES = new URL("fixtures/v1/", import.meta.url)
const NAME = "trip/Zürich"
const fixture = (name: string) => readFileSync(new URL(name, FIXTURES), "utf8")
const copy = Effect.tap(scratchFolder, (folder) => Effect.sync(() => cpSync(FIXTURES, folder, { recursive: true })))

const messages = [
  Message.user("Where is this?\0", [{ type: "image", mediaType: "image/png", data: Uint8Array.of(0, 255) }]),
  {
    role: "assistant",
    content: [
      { type: "thinking", text: "A lake." },
      { type: "tool-call", id: "call_1", name: "map", args: { zoom: 3 } },
    ],
  },
  {
    role: "tool",
    id: "call_1",
    name: "map",
    content: [{ type: "text", text: "Stopped." }],
    isError: true,
    isInterrupted: true,
  },
  Message.assistant("Zürich 🦀"),
]

const expectStored = Effect.fnUntraced(function* ({ store, login }) {
  expect(reveal(yield* login.read)).toEqual(["fixture-access", "fixture-refresh"])
  yield* login.update((stored) => Effect.succeed({ ...stored }))
  expect((yield* login.read).origin).toBe("https://example.test")
  expect(yield* store.list).toMatchObject([{ name: NAME }])
  expect(yield* store.read(NAME)).toEqual({
    messages,
    blobs: new Map([["ab01", Uint8Array.of(1, 2)]]),
    wire: {
      conversationId: "wire-id",
      account: "auth0|user",
      hasWorked: true,
      checkpoint: Uint8Array.of(8, 1),
      binding: "digest",
    },
    turns: new Map(),
    updatedAt: Date.parse("2026-01-01T00:00:02Z"),
  })
  yield* save(store, NAME, entry("more"))
  expect(yield* texts(store, NAME)).toEqual([...messages.map(Message.textOf), "more"])
})

it.live("the login file and the conversation log are read and continued", () =>
  copy.pipe(Effect.flatMap(openFiles), Effect.flatMap(expectStored)),
)

it.live.skipIf(databaseUrl === "")(
  "the PostgreSQL schema is read and continued, and a new database gets the same",
  () =>
    Effect.gen(function* () {
      const [old, fresh] = [yield* scratchSchema, yield* scratchSchema]
      for (const statement of fixture("postgres.sql").trim().split(";\n")) yield* old.sql.unsafe(statement)
      yield* expectStored(yield* openPostgres(old.url))
      yield* openPostgres(fresh.url)
      const columns = ({ sql, schema }) => sql`
      SELECT table_name::text, column_name::text, data_type::text, is_nullable::text FROM information_schema.columns
      WHERE table_schema::text = ${schema} ORDER BY 1, 2`
      expect(yield* columns(fresh)).toEqual(yield* columns(old))
    }),
)

it.effect("the export document is imported, and exported again with only its version changed", () =>
  Effect.gen(function* () {
    expect(yield* ConversationFile.importText(fixture("export.json"))).toBe(NAME)
    expect(yield* ConversationStore.ConversationStore.use((store) => store.read(NAME))).toMatchObject({ messages })
    expect(yield* ConversationFile.exportText(NAME)).toBe(
      fixture("export.json").replace('"version": 1', '"version": 2'),
    )
  }).pipe(Effect.provide(ConversationStore.layerMemory())),
)

it.effect("the model cache is found and read", () =>
  Effect.gen(function* () {
    const models = yield* Effect.provide(Models.Models, Models.layer({ cacheDirectory: yield* copy }))
    yield* TestClock.setTime(Date.parse("2026-01-01T00:01:00Z"))
    expect(yield* models.list()).toMatchObject({
      source: "cache",
      models: [{ id: "x-low" }, { id: "x-high", effort: "high" }],
    })
  }).pipe(Effect.provide(Layer.merge(Credentials.layerToken("fixture-access"), Simulator.layer()))),
)

it.live("a log of version 1 is left alone by a read, and gets version 2 with its first save", () =>
  Effect.gen(function* () {
    const folder = yield* copy
    const { store } = yield* openFiles(folder)
    const log = `${folder}/${readdirSync(folder).find((name) => name.endsWith(".log"))}`
    const version = () => JSON.parse(readFileSync(log, "utf8").split("\n")[0]).version
    yield* store.read(NAME)
    expect(version()).toBe(1)
    yield* save(store, NAME, entry("more"))
    expect([version(), (yield* texts((yield* openFiles(folder)).store, NAME)).length]).toEqual([2, messages.length + 1])
  }),
)

describe("version 2 opens with its memos", () => {
  const FOLDER = new URL("fixtures/v2/", import.meta.url)
  const file = (name: string) => readFileSync(new URL(name, FOLDER), "utf8")
  const expectWhole = ({ store }) =>
    Effect.map(store.read("edits"), ({ messages, wire }) => expect({ messages, wire }).toEqual({ ...v2 }))

  it.live("from a log", () =>
    scratchFolder.pipe(
      Effect.tap((folder) => Effect.sync(() => cpSync(FOLDER, folder, { recursive: true }))),
      Effect.flatMap(openFiles),
      Effect.flatMap(expectWhole),
    ),
  )

  it.live.skipIf(databaseUrl === "")("from PostgreSQL", () =>
    Effect.gen(function* () {
      const { sql, url } = yield* scratchSchema
      for (const statement of file("postgres.sql").trim().split(";\n")) yield* sql.unsafe(statement)
      yield* expectWhole(yield* openPostgres(url))
    }),
  )

  it.effect("from an export, which says that the last call never started", () =>
    Effect.gen(function* () {
      yield* ConversationFile.importText(file("export.json"))
      const { messages } = yield* ConversationStore.ConversationStore.use((store) => store.read("edits"))
      expect(messages).toEqual([...v2.messages, expect.objectContaining({ memo: { neverStarted: true } })])
      expect(yield* ConversationFile.exportText("edits")).toBe(file("export.json"))
    }).pipe(Effect.provide(ConversationStore.layerMemory())),
  )
})
