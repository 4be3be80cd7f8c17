import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { exportStream, exportText, importStream, importText } from "../src/ConversationFile.ts"
import { ConversationStore, layerMemory } from "../src/ConversationStore.ts"
import * as Message from "../src/Message.ts"

const messages = [
  Message.user("nul \0 lone \ud800", [{ type: "image", mediaType: "image/png", data: Uint8Array.of(0, 255) }]),
  Message.assistant("seen"),
  { ...Message.user("so far"), summary: { keeps: 1 } },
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
  expect(stored.messages).toEqual([messages[0], Message.assistant("edited"), messages[2]])
  expect([stored.blobs.size, stored.wire.checkpoint]).toEqual([0, undefined])
})

test("a broken or newer document names its place and stores nothing", function* (text) {
  const edits = [
    ['"version": 2', '"version": 3'],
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

/** Each byte as a chunk of its own. */
const trickle = (text: string) => Stream.fromIterable(Array.from(Buffer.from(text), (byte) => Uint8Array.of(byte)))

test("a document reads the same wherever it is cut, whatever its strings and comments hold", function* () {
  const text = '], "messages": [ { /* // \\ é🦀'
  const message = JSON.stringify(Message.user(text))
  const document = `\uFEFF/* "messages": [ **/ { "note": { "messages": [1] }, "messages": [ // ], "
    ${message} /* , ] */ , ${message.replace("]}", "], /**/ }")}, // none
  ], "name": ${JSON.stringify(text)}, "version": 1, "format": "caretwire-conversation" }`
  for (const source of [
    trickle(document),
    trickle(document.replaceAll('"messages": [ //', '"m\\u0065ssages": [ //')),
  ]) {
    expect(yield* importStream(source, { replace: true })).toBe(text)
    expect((yield* read(text)).messages).toEqual([Message.user(text), Message.user(text)])
  }
})

test("a mistake is named by its line, column and path, wherever it is", function* () {
  const head = '{"format": "caretwire-conversation", "version": 1, "messages": [\n'
  const good = '{"role": "user", "content": []}'
  const deep = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`
  const mistakes = {
    [`${good},\n  {"role": "user", "content": 1}], "name": "b"}`]: "3:31: messages.1.content: Expected array",
    [`${good}\n${good}], "name": "b"}`]: "3:1: this is not valid JSON: comma expected",
    [`${good},,${good}], "name": "b"}`]: "2:33: this is not valid JSON: value expected",
    [`${good},\n${good}], "name": 1}`]: "3:43: name: Expected string",
    [`${good},\n${good}], "name": "b"} more`]: "3:48: this is not valid JSON",
    [`${good},\n${good}`]: "3:32: this is not valid JSON: close bracket expected",
    [`${good}}, "name": "b"}`]: "2:32: this is not valid JSON",
    [`{"role": "assistant", "content": [{"type": "tool-call", "id": "c", "name": "t", "args": ${deep}}]}], "name": "b"}`]:
      "2:1: it is nested too deeply",
    [`${"[".repeat(20_000)}${"]".repeat(20_000)}], "name": "b"}`]: "2:1: it is nested too deeply",
  }
  for (const [rest, message] of Object.entries(mistakes))
    expect((yield* Effect.flip(importText(head + rest, { file: "a.json" }))).message).toContain(`a.json:${message}`)
  for (const bytes of [Buffer.from(head, "utf16le"), Buffer.from(`${head}"é`, "latin1")])
    expect((yield* Effect.flip(importStream(Stream.succeed(bytes)))).message).toContain("save it again as UTF-8")
  expect(yield* read("b")).toBeUndefined()
})

test("a broken document is refused before the rest of it is read", function* (text) {
  const endless = Stream.concat(Stream.succeed(text.replace('"user"', '"nobody"').slice(0, -6)), Stream.never)
  expect((yield* Effect.flip(importStream(endless))).message).toContain("messages.0")
})

test("an export comes in small chunks that add up to indented JSON", function* () {
  for (const count of [0, 1, 1000]) {
    const many = Array.from({ length: count }, (_, index) => Message.user(`${index}\n${"x".repeat(300)}`))
    const document = { format: "caretwire-conversation", version: 2, name: "[]", messages: many }
    yield* importText(JSON.stringify(document), { replace: true })
    const chunks = yield* Stream.runCollect(exportStream("[]"))
    expect(chunks.join("")).toBe(`${JSON.stringify(document, undefined, 2)}\n`)
    expect(Math.max(...chunks.map((chunk) => chunk.length))).toBeLessThan(70_000)
  }
})

const turn = (id: string, status, span?) => ({
  id,
  status,
  startedAt: 1,
  updatedAt: 2,
  usage: { outputTokens: 3 },
  ...(span && { span }),
})
const saveTurns = (...turns) =>
  ConversationStore.use((store) => store.lease("a", "fail")).pipe(
    Effect.flatMap((lease) => lease.append({ at: 0, messages: [], blobs: [], turns })),
    Effect.scoped,
  )
const turnsOf = (name: string) => Effect.map(read(name), ({ turns }) => [...turns.values()])

test("turns travel with their messages, and lose a span that an edit has cut", function* () {
  const [first, second] = [turn("1", "finished", { from: 0, to: 2 }), turn("2", "suspended", { from: 2, to: 3 })]
  yield* saveTurns(first, second, turn("3", "running"))
  const text = yield* exportText("a")
  const document = JSON.parse(text)
  expect(text).toBe(`${JSON.stringify(document, undefined, 2)}\n`)
  yield* importText(text, { name: "b" })
  expect(yield* turnsOf("b")).toEqual([first, second, turn("3", "interrupted")])
  yield* importText(JSON.stringify({ ...document, messages: document.messages.slice(0, 2) }), { name: "c" })
  expect(yield* turnsOf("c")).toEqual([first, turn("2", "suspended"), turn("3", "interrupted")])
})

test("an older copy that replaces a conversation starts no turn again, and leaves none waiting", function* () {
  const span = { from: 0, to: 2 }
  yield* saveTurns(turn("ended since", "suspended", span), turn("still waits", "suspended", span))
  const older = yield* exportText("a")
  yield* saveTurns(turn("ended since", "finished", span), turn("later", "suspended", span))
  yield* importText(older, { replace: true })
  expect(yield* turnsOf("a")).toEqual([
    { ...turn("ended since", "finished"), result: { answer: "seen" } },
    turn("still waits", "suspended", span),
    turn("later", "cancelled"),
  ])
})
