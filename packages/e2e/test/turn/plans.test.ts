import { readdirSync } from "node:fs"
import { createClient } from "@caretwire/adapters/PromiseClient"
import { Agent, Message, Policy, Steps } from "@caretwire/agent"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { simulate } from "../../../adapters/test/support.ts"
import { open } from "../../../tools/test/workspace/support.ts"
import { call, fail, runs, say, simulated, turn, worker } from "./support.ts"

const todo = (id, content, status = "pending") => ({ id, content, status })
const plan = { type: "plan", id: "p", name: "Rename", plan: "# Rename it", todos: [todo("1", "Rename")] }
const switchTo = (mode) => ({ type: "switch-mode", id: `to-${mode}`, mode, isForced: true })
const wait = { type: "await" }
const modes = ({ of }) => of("mode").map(({ mode }) => mode)
const lists = ({ of }) => of("todos").map(({ todos }) => todos)

/** A user who gives these answers in order. */
const user = (...answers) => {
  const asked = []
  const onProposal = (proposal) => Effect.sync(() => answers[asked.push(proposal) - 1])
  return Object.defineProperty({ onProposal }, "asked", { value: asked })
}

const scene = (name, replies, body) =>
  it.effect(name, () =>
    Effect.gen(function* () {
      yield* Effect.gen(body)
      expect((yield* runs).flatMap(({ violations }) => violations)).toEqual([])
    }).pipe(simulated(replies.map((steps) => ({ steps })))),
  )

describe.each(["ask", "plan"])("%s mode", (mode) => {
  it("changes nothing in a workspace that allows everything, and asks no policy about it", async () => {
    const { workspace, root } = await open({ f: "old" }, { allow: ["write", "shell", "unconfined"] })
    const changes = [
      ...[{}, { form: "direct" }, { form: "pi" }].map((form) => ({ type: "write", path: "new", text: "x", ...form })),
      ...[{}, { form: "pi" }].map((form) => ({ type: "edit", path: "f", oldText: "old", newText: "new", ...form })),
      ...["stream", "plain", "background", "pi"].map((form) => ({ type: "shell", command: "touch ran", form })),
      { type: "delete", path: "f" },
    ]
    const steps = [...changes.flatMap((step) => [step, wait]), { type: "read", id: "r", path: "f" }, say("{{r}}")]
    const seen = new Set()
    const policy = ({ access }) => Effect.sync(() => (seen.add(access), Policy.allow))
    const [{ text }, [run]] = await Effect.runPromise(
      Effect.all([Agent.run({ prompt: "hi", mode, workspace, policy }), runs]).pipe(simulated([{ steps }])),
    )
    expect([text, readdirSync(root), [...seen], run.mode, run.violations]).toEqual(["old", ["f"], ["read"], mode, []])
    expect(run.builtins.map(({ isError }) => isError)).toEqual([...changes.map(() => true), false])
  })

  const names = ["own", "reader", "mcp", "mcpReader"]
  scene("runs only the tools that say they only read", [names.map((name) => call(name, name))], function* () {
    const origin = (hints) => ({ mcp: { server: "s", tool: "t", hints } })
    const ran = []
    const tools = [{}, { isReadOnly: true }, origin({}), origin({ readOnlyHint: true })].map((more, index) => ({
      name: names[index],
      run: (_, { id }) => Effect.sync(() => (ran.push(id), "ok")),
      ...more,
    }))
    yield* turn({ mode, tools })
    expect(ran).toEqual(["reader", "mcpReader"])
  })
})

describe("a plan", () => {
  scene("lets the work begin once it is approved", [[call("early"), wait, plan, wait, call("late")]], function* () {
    const [work, person] = [worker(), user(true)]
    const result = yield* turn({ mode: "plan", ...work, ...person })
    const shown = { type: "plan", name: "Rename", overview: "", plan: "# Rename it", todos: plan.todos }
    expect([result.of("plan"), person.asked, lists(result)]).toEqual([[shown], [shown], [plan.todos]])
    expect([work.started, modes(result), result.of("finish")[0].mode]).toEqual([["late"], ["agent"], "agent"])
    expect(yield* runs).toHaveLength(1)
  })

  scene(
    "is carried out by a model that ends its turn after it",
    [
      [plan, say("Ready.")],
      [call("w"), say("Done.")],
    ],
    function* () {
      const work = worker()
      const { of } = yield* turn({ mode: "plan", ...work, ...user(true) })
      expect((yield* runs).map(({ mode }) => mode)).toEqual(["plan", "agent"])
      expect([work.started, of("retry"), of("finish").map(({ answer }) => answer)]).toEqual([["w"], [], ["Done."]])
    },
  )

  const second = { ...plan, id: "q", plan: "# With tests" }
  scene(
    "is revised in the user's words, and nothing changes meanwhile",
    [[plan, say("{{p}}"), call("early"), wait, second, wait, call("late")]],
    function* () {
      const work = worker()
      const result = yield* turn({ ...work, ...user({ revise: "Add tests." }, true) })
      expect(result.text).toContain("Add tests.")
      expect([work.started, modes(result)]).toEqual([["late"], ["plan", "agent"]])
    },
  )

  for (const answer of [false, "yes", 1, undefined, {}, { revise: " " }])
    scene(`ends the turn on the answer ${JSON.stringify(answer)}`, [[plan, wait, call("w")]], function* () {
      const work = worker()
      const result = yield* turn({ mode: "plan", ...work, ...user(answer) })
      const [run, ...later] = yield* runs
      expect([result.text, work.started, modes(result), run.isCancelled, later]).toEqual(["", [], [], true, []])
    })

  for (const [who, options] of Object.entries({
    nobody: {},
    "a handler that fails": { onProposal: () => Effect.fail("x") },
  }))
    scene(`is shown and not approved by ${who}`, [[plan, wait, call("w"), say("end")]], function* () {
      const work = worker()
      const { of, text } = yield* turn({ mode: "plan", ...work, ...options })
      expect([of("plan").length, work.started, text]).toEqual([1, [], "end"])
    })

  scene("stops the clocks while it waits", [[plan, wait, call("w"), say("end")]], function* () {
    const onProposal = () => Effect.delay(Effect.succeed(true), "60 seconds")
    const limits = { deadlines: { turn: "10 seconds", idle: "5 seconds" }, limits: { callTimeout: "5 seconds" } }
    const work = worker()
    expect((yield* turn({ mode: "plan", ...work, ...limits, onProposal })).text).toBe("end")
    expect(work.started).toEqual(["w"])
  })

  const resent = { ...plan, isResent: true }
  scene(
    "is asked once, and stays approved, across a resume",
    [
      [plan, wait, fail("unavailable")],
      [{ ...resent, id: "again", wireId: "p" }, wait, call("w")],
    ],
    function* () {
      const [work, person] = [worker(), user(true)]
      yield* turn({ mode: "plan", ...work, ...person })
      expect([person.asked.length, work.started]).toEqual([1, ["w"]])
      expect((yield* runs).map(({ mode, isResume }) => [mode, isResume])).toEqual([
        ["plan", false],
        ["agent", true],
      ])
    },
  )

  it.effect("is not approved by a history that says so", () =>
    Effect.gen(function* () {
      const { error } = yield* turn({ mode: "plan", retries: 0, ...user(true) })
      const [work, person] = [worker(), user({ revise: "Not yet." })]
      yield* turn({ mode: "plan", prompt: "", history: error.partial.messages, ...work, ...person })
      expect([person.asked.length, work.started, (yield* runs)[1].mode]).toEqual([1, [], "plan"])
    }).pipe(
      simulated([{ steps: [plan, wait, fail("unavailable")] }, { repeatsCalls: true, steps: [plan, wait, call("w")] }]),
    ),
  )

  it("goes to the Promise client's handler", async () => {
    const steps = [call("a"), call("b", "look"), wait, plan, wait, call("c")]
    const client = createClient((await simulate({ replies: [{ steps }] })).options)
    const ran = []
    const run = (_, { id }) => ran.push(id)
    const tools = [
      { name: "work", run },
      { name: "look", isReadOnly: true, run },
    ]
    const { mode } = await client
      .run({ prompt: "go", mode: "plan", tools, onProposal: async () => true })
      .finally(client.close)
    expect([mode, ran]).toEqual(["agent", ["b", "c"]])
  })
})

describe("a switch of mode", () => {
  scene(
    "to a narrower one needs no question, and one back does",
    [
      [
        switchTo("search"),
        wait,
        call("a"),
        wait,
        switchTo("debug"),
        wait,
        call("b"),
        wait,
        switchTo("agent"),
        wait,
        call("c"),
      ],
    ],
    function* () {
      const [work, person] = [worker(), user(false, true)]
      const result = yield* turn({ ...work, ...person })
      expect([modes(result), work.started, person.asked.length]).toEqual([["ask", "agent"], ["c"], 2])
    },
  )

  scene(
    "is refused with nobody to ask, or to an unknown mode",
    [[switchTo("agent"), wait, switchTo("constructor"), wait, call("w")]],
    function* () {
      const work = worker()
      expect([modes(yield* turn({ mode: "ask", ...work })), work.started]).toEqual([[], []])
      expect((yield* runs)[0].builtins.map(({ outcome }) => outcome)).toEqual(["rejected", "rejected"])
    },
  )

  scene("stops a call that was still being decided", [[call("w"), switchTo("plan"), say("end")]], function* () {
    const work = worker()
    const { text } = yield* turn({ ...work, policy: () => Effect.delay(Effect.succeed(Policy.allow), "5 seconds") })
    expect([text, work.started]).toEqual(["end", []])
  })
})

describe("the todo list", () => {
  const first = { type: "todos", todos: [todo("1", "Read"), todo("2", "Write")] }
  const change = { type: "todos", merge: true, todos: [{ id: "1", status: "completed" }, todo("3", "Test")] }
  const after = [todo("1", "Read", "completed"), todo("2", "Write"), todo("3", "Test")]
  const options = { mode: "plan", conversation: "c" }

  for (const hasResult of [true, false])
    scene(
      `is merged in the next turn, ${hasResult ? "by the service" : "from the changes"}`,
      [
        [first, say("a")],
        [{ ...change, hasResult }, { type: "todos", id: "t" }, say("{{t}}")],
      ],
      function* () {
        expect(lists(yield* turn(options))).toEqual([first.todos])
        const next = yield* turn(options)
        expect([lists(next), next.text]).toEqual([
          [first.todos, after],
          "completed: Read\npending: Write\npending: Test",
        ])
      },
    )

  it.effect("is still the model's after a summary", () =>
    Effect.gen(function* () {
      yield* turn(options)
      const { text, remedies } = yield* turn({ ...options, compaction: true })
      expect([remedies, text]).toEqual([["compact"], "pending: Read\npending: Write"])
    }).pipe(
      simulated([
        { when: "Write the summary", steps: [say("The gist.")] },
        { steps: [first, say("a".repeat(5000))] },
        { steps: [fail("resource_exhausted", { kind: "CONVERSATION_TOO_LONG" })] },
        { steps: [{ type: "todos", id: "t" }, say("{{t}}")] },
      ]),
    ),
  )

  scene("outlives the checkpoint, and not the history", [[first, say("a")]], function* () {
    yield* turn(options)
    yield* turn({ ...options, system: "Be brief." })
    expect(lists(yield* turn(options))).toEqual([first.todos])
    expect(
      lists(yield* turn({ ...options, replaceHistory: true, history: [Message.user("new"), Message.assistant("ok")] })),
    ).toEqual([])
    expect(lists(yield* turn(options))).toEqual([])
  })
})

scene("a turn with no use for them is offered none of these tools", [], function* () {
  yield* Stream.runDrain(Agent.stream({ prompt: "hi" }))
  expect((yield* runs)[0].allowedTools.join()).not.toMatch(/plan|mode|todo/)
})

it.effect("a host's step is offered none of them, and declines them without a call", () =>
  Effect.gen(function* () {
    const events = yield* Stream.runCollect((yield* Steps.Steps).stream({ messages: [Message.user("go")] }))
    const [{ allowedTools, builtins, mode }] = yield* runs
    expect([allowedTools.join().match(/plan|mode|todo/), mode]).toEqual([null, "agent"])
    expect(builtins.map(({ outcome }) => outcome)).toEqual(["error", "rejected"])
    expect(events.map(({ type }) => type)).toEqual(["notice", "notice", "text", "finish"])
  }).pipe(
    simulated([{ steps: [{ ...plan, isForced: true }, wait, switchTo("ask"), say("ok")] }], {
      defaults: { mode: "plan", onProposal: () => Effect.succeed(true) },
    }),
  ),
)
