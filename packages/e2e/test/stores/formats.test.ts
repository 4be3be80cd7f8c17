/** What version 1 of each format wrote must stay readable. Never edit these fixtures: a new version gets its own. */
import { cpSync, readFileSync } from "node:fs"
import { ConversationFile, ConversationStore, Message, Models } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { TestClock } from "effect/testing"
import {
  databaseUrl,
  entry,
  openFiles,
  openPostgres,
  reveal,
  save,
  scratchFolder,
  scratchSchema,
  texts,
} from "./support.ts"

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
