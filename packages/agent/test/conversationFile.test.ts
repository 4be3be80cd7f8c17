import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { exportText, importText } from "../src/ConversationFile.ts"
import { ConversationStore, layerMemory } from "../src/ConversationStore.ts"
import * as Message from "../src/Message.ts"

const messages = [
  Message.user("nul \0 lone \ud800", [{ type: "image", mediaType: "image/png", data: Uint8Array.of(0, 255) }]),
  Message.assistant("seen"),
]
const wire = {
  conversationId: "PRIVATE",
  account: "PRIVATE",
  hasWorked: true,
  binding: "",
  checkpoint: Uint8Array.of(1),
}

const read = (name: string) => ConversationStore.use((store) => store.read(name))

/** Runs `body` with the export of a stored conversation "a". */
const test = (name: string, body: (text: string) => Generator) =>
  it.effect(name, () =>
    ConversationStore.use((store) => store.lease("a", "fail")).pipe(
      Effect.flatMap((lease) => lease.append({ at: 0, messages, blobs: [["01", Uint8Array.of(2)]], wire })),
      Effect.scoped,
      Effect.andThen(exportText("a")),
      Effect.flatMap(Effect.fnUntraced(body)),
      Effect.provide(layerMemory()),
    ),
  )

test("an export holds the transcript and nothing of the account", function* (text) {
  expect(text).not.toContain("PRIVATE")
  expect(yield* importText(text, { name: "b" })).toBe("b")
  expect((yield* read("b")).messages).toEqual(messages)
})

test("a document that an editor has saved reads like a clean one", function* (text) {
  yield* importText(`\uFEFF// copy\n${text.replace(/\]\n\}/, "],\n}")}`.replaceAll("\n", "\r\n"), { name: "b" })
  expect((yield* read("b")).messages).toEqual(messages)
})

test("an import replaces a conversation only when told to, and then drops its checkpoint and blobs", function* (text) {
  const edited = text.replace("seen", "edited")
  expect((yield* Effect.flip(importText(edited))).message).toContain('already is a conversation "a"')
  expect((yield* read("a")).messages).toEqual(messages)
  yield* importText(edited, { replace: true })
  const stored = yield* read("a")
  expect(stored.messages).toEqual([messages[0], Message.assistant("edited")])
  expect([stored.blobs.size, stored.wire.checkpoint]).toEqual([0, undefined])
})

test("a broken or newer document names its place and stores nothing", function* (text) {
  const edits = [
    ['"version": 1', '"version": 2'],
    ['"AP8="', '"not base64"'],
    ['"seen"', "5"],
  ]
  for (const [good, bad] of edits) {
    const line = text.slice(0, text.indexOf(good)).split("\n").length
    const error = yield* Effect.flip(importText(text.replace(good, bad), { name: "b", file: "a.json" }))
    expect(error.message).toContain(`a.json:${line}:`)
  }
  expect(yield* read("b")).toBeUndefined()
})

test("a conversation in use is not replaced, and a missing one is not exported", function* (text) {
  yield* ConversationStore.use((store) => store.lease("a", "fail"))
  expect((yield* Effect.flip(importText(text, { replace: true }))).reason._tag).toBe("ConversationBusy")
  expect((yield* Effect.flip(exportText("b"))).message).toBe('There is no conversation "b".')
})
