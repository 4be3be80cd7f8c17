import { Agent, ConversationFile, ConversationStore, Message } from "@caretwire/agent"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber } from "effect"
import { open } from "../../../tools/test/workspace/support.ts"
import { call, inTime, runs, say, simulated, turn } from "./support.ts"

const AWAIT = { type: "await" }
const REPLY = { steps: [call("first"), call("a"), call("b"), say("{{a}}|{{b}}")], repeatsCalls: true }

it.effect.each(["the store", "an export"])("a call that waited when its process died is run from %s", (source) =>
  Effect.gen(function* () {
    const store = yield* ConversationStore.ConversationStore
    const [started, isRunning] = [[], yield* Deferred.make()]
    const options = (rest) => ({
      limits: { concurrentCalls: 1 },
      tools: [
        {
          name: "work",
          run: (_, { id }) =>
            Effect.suspend(() => (started.push(id), id === "first" ? Effect.delay(Effect.succeed(""), 500) : rest)),
        },
      ],
    })
    const hang = Effect.andThen(Deferred.succeed(isRunning, undefined), Effect.never)
    const doomed = yield* Effect.forkChild(Agent.run({ prompt: "hi", conversation: "old", ...options(hang) }))
    yield* inTime(Deferred.await(isRunning))
    // What is stored at this moment is all that a kill would leave.
    const { messages, wire } = yield* store.read("old")
    if (source === "an export")
      yield* ConversationFile.importText((yield* ConversationFile.exportText("old")).replace('"old"', '"new"'))
    else
      yield* Effect.scoped(
        Effect.flatMap(store.lease("new", "fail"), ({ append }) => append({ at: 0, messages, blobs: [], wire })),
      )
    yield* Fiber.interrupt(doomed)

    const { text } = yield* turn({ prompt: undefined, conversation: "new", ...options(Effect.succeed("ran")) })
    // An export has the record of the turn, from which the call is taken up under its own id.
    expect(started).toEqual(["first", "a", source === "an export" ? "b" : "b_2"])
    expect(text).toMatch(/may or may not.*\|ran$/)
  }).pipe(simulated([REPLY, REPLY])),
)

it("the workspace's calls and the caller's keep their own tools in the history, and no memo is sent", async () => {
  const { workspace } = await open({ f: "text" })
  const tools = ["read", "bash"].map((name) => ({ name, run: () => Effect.succeed("mine") }))
  const steps = [
    { type: "read", id: "1", path: "f" },
    call("2", "app_read"),
    { type: "shell", id: "3", command: "true", isForced: true },
    call("4", "bash"),
  ].flatMap((step) => [step, AWAIT])
  const histories = await Effect.gen(function* () {
    const { messages } = yield* Agent.run({ prompt: "first", tools, workspace })
    expect(JSON.stringify(messages)).toContain('"memo"')
    for (const offered of [tools, []])
      yield* Agent.run({ history: [...messages, Message.user("next")], tools: offered, workspace })
    return (yield* runs).slice(1).map(({ history }) => history)
  }).pipe(simulated([{ when: "first", steps: [...steps, say("done")] }]), Effect.runPromise)
  const names = histories.map((history) =>
    history
      .slice(1)
      .flatMap(({ content }) => content.flatMap((part) => (part.type === "tool-call" ? [part.toolName] : []))),
  )
  expect(names).toEqual([
    ["read", "app_read", expect.stringMatching(/._bash$/), "bash"],
    ["read", "app_read", "bash", "bash"],
  ])
  expect(JSON.stringify(histories)).not.toContain("memo")
})
