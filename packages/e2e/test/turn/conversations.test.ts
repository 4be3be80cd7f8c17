import { Agent, ConversationFile, ConversationStore, Message } from "@caretwire/agent"
import { unavailable } from "@caretwire/agent/shared/StoreKit"
import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { call, fail, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const stored = (name) => ConversationStore.ConversationStore.use((store) => store.read(name))
const ok = { steps: [say("ok")], times: "always" }
const slow = { steps: [{ type: "delay", ms: 2000 }, say("ok")], times: "always" }

it.effect("keeps one id and the checkpoint's blobs, until the system prompt changes", () =>
  Effect.gen(function* () {
    yield* turn({ conversation: "c" })
    yield* turn({ conversation: "c", prompt: "again" })
    const [first, second] = yield* runs
    expect([second.conversationId, second.violations, (yield* stored("c")).blobs.size]).toEqual([
      first.conversationId,
      [],
      1,
    ])
    yield* turn({ conversation: "c", system: "New" })
    expect((yield* stored("c")).blobs.size).toBe(0)
    expect((yield* runs)[2].instructions).toEqual(["New"])
    expect(outline((yield* runs)[2]).slice(1)).toEqual(["user: hi", "assistant: ok", "user: again", "assistant: ok"])
  }).pipe(simulated([{ steps: [{ type: "blob", bytes: 50 }, say("ok")] }, { ...ok, isPlain: true }])),
)

it.effect("shows the model what a cancelled turn had done", () =>
  Effect.gen(function* () {
    const tools = [{ name: "work", run: (_, { id }) => (id === "a" ? Effect.succeed("done") : Effect.never) }]
    yield* inTime(
      Effect.timeoutOption(
        Stream.runDrain((yield* Agent.Agent).stream({ prompt: "hi", conversation: "c", tools })),
        2000,
      ),
    )
    yield* turn({ conversation: "c", prompt: "and?" })
    expect(outline((yield* runs)[1])).toEqual([
      "user: hi",
      "assistant: On it. call a call b",
      "tool: done",
      expect.stringContaining("interrupted"),
    ])
  }).pipe(simulated([{ steps: [say("On it."), call("a"), call("b")] }, ok])),
)

it.effect("does not let a refused prompt spoil the conversation", () =>
  Effect.gen(function* () {
    yield* turn({ conversation: "c", prompt: "blocked" })
    yield* turn({ conversation: "c" })
    expect(outline((yield* runs)[1])).toEqual([])
  }).pipe(simulated([{ steps: [fail("invalid_argument", { title: "Usage policy" })] }, ok])),
)

it.effect("lets a second turn wait, or fail as busy, and loses neither", () =>
  Effect.gen(function* () {
    const agent = yield* Agent.Agent
    const ask = (prompt, whenBusy) => Effect.result(agent.run({ prompt, conversation: "c", whenBusy }))
    const [, , third] = yield* inTime(Effect.all([ask("one"), ask("two"), ask("three", "fail")], { concurrency: 3 }))
    expect(third.failure.reason._tag).toBe("ConversationBusy")
    expect((yield* stored("c")).messages.map(Message.textOf)).toEqual(["one", "ok", "two", "ok"])
  }).pipe(simulated([slow])),
)

it.effect("continues an exported conversation under another name", () =>
  Effect.gen(function* () {
    yield* turn({ conversation: "c", ...worker() })
    yield* ConversationFile.importText(yield* ConversationFile.exportText("c"), { name: "d" })
    yield* turn({ conversation: "d" })
    expect(outline((yield* runs)[1])).toEqual(["user: hi", "assistant: call a", "tool: did a", "assistant: ok"])
  }).pipe(simulated([{ steps: [call("a"), say("ok")] }, ok])),
)

it.effect("drops a corrupt checkpoint with a warning", () =>
  Effect.gen(function* () {
    yield* turn({ conversation: "c" })
    const wire = { ...(yield* stored("c")).wire, checkpoint: Uint8Array.of(0xff) }
    const lease = ConversationStore.ConversationStore.use((store) => store.lease("c", "fail"))
    yield* Effect.scoped(Effect.flatMap(lease, ({ append }) => append({ at: 0, messages: [], blobs: [], wire })))
    const { text, of } = yield* turn({ conversation: "c" })
    expect([text, of("notice")[0].kind, outline((yield* runs)[1])]).toEqual([
      "ok",
      "warning",
      ["user: hi", "assistant: ok"],
    ])
  }).pipe(simulated([ok])),
)

it.effect("resumes a history that ends in a result with a foreign id", () =>
  Effect.gen(function* () {
    const id = "call|1"
    const history = [
      Message.user("hi"),
      { role: "assistant", content: [{ type: "tool-call", id, name: "work", args: { big: "x".repeat(5000) } }] },
      { role: "tool", id, name: "work", content: [{ type: "text", text: "done" }], isError: false },
    ]
    expect((yield* turn({ prompt: undefined, history })).text).toBe("ok")
    const [{ isResume, history: sent }] = yield* runs
    expect([isResume, sent[2].content[0].args.big.length, sent[3].id]).toEqual([
      true,
      5000,
      sent[2].content[0].toolCallId,
    ])
  }).pipe(simulated([ok])),
)

it.effect("ends the turn, and runs no tool, when a call cannot be saved", () =>
  Effect.gen(function* () {
    const store = yield* ConversationStore.ConversationStore
    const { lease } = store
    store.lease = (...args) =>
      Effect.map(lease(...args), (held) => ({
        ...held,
        append: (entry) =>
          entry.messages.length === 0 ? held.append(entry) : Effect.fail(unavailable("it is read only.", undefined)),
      }))
    const { started, tools } = worker()
    const { error } = yield* turn({ conversation: "c", tools })
    expect([error.reason._tag, started, yield* runs]).toMatchObject(["StoreUnavailable", [], [{ isCancelled: true }]])
  }).pipe(simulated([{ steps: [call("a"), { type: "await" }, { type: "stall" }] }])),
)
