import { existsSync } from "node:fs"
import { Agent, AgentEvent, NodeAgent, Policy, Subagent } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Undo from "@caretwire/tools/Undo"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Schema, Stream } from "effect"
import { Tool as AiTool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { open } from "../../../tools/test/workspace/support.ts"
import { call, fail, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const WAIT = { type: "await" }
const task = (id, prompt, more) => ({ type: "task", id, prompt, ...more })
const write = (path) => ({ type: "write", id: path, path, text: "new", form: "direct", isForced: true })
const billed = (inputTokens, outputTokens) => ({ type: "end-turn", inputTokens, outputTokens })
const on = (when, ...steps) => ({ when, steps })
const TASKS = { subagents: { task: true } }
const nesting = (options, name = "nest") => ({
  name,
  run: () => Effect.map(Agent.run({ prompt: "child", ...options }), ({ answer }) => answer),
})
const inner = (events, type) => events.flatMap(({ event }) => (event?.type === type ? [event] : []))

describe("the task tool", () => {
  it.effect("runs a child in its own conversation, and keeps its events apart from the parent's", () =>
    Effect.gen(function* () {
      const { events, of, text } = yield* turn({ ...TASKS, ...worker(), conversation: "c" })
      const [parent, child] = yield* runs
      expect([text, child.prompt, outline(child)]).toEqual(["It said: did a", "child", []])
      expect(child.conversationId).not.toBe(parent.conversationId)
      expect([parent, child].map((run) => run.allowedTools.includes("task_tool_call"))).toEqual([true, false])
      expect(of("tool-call").map(({ name }) => name)).toEqual(["task"])
      expect(inner(events, "tool-call")).toMatchObject([{ name: "work" }])
      expect(inner(events, "finish")).toMatchObject([{ answer: "did a" }])
      expect(new Set(of("subagent").map(({ id }) => id))).toEqual(new Set(["t"]))
      expect(of("finish")[0].usage).toMatchObject({ inputTokens: 7100, outputTokens: 15 })
      const Line = Schema.toCodecJson(AgentEvent.AgentEvent)
      for (const event of of("subagent")) expect(Schema.decodeSync(Line)(Schema.encodeSync(Line)(event))).toEqual(event)
    }).pipe(
      simulated([
        on("hi", task("t", "child"), say("It said: {{t}}"), billed(100, 5)),
        on("child", call("a"), say("{{a}}"), billed(7000, 10)),
      ]),
    ),
  )

  it.effect("is refused with neither a workspace nor kinds", () =>
    Effect.gen(function* () {
      expect((yield* turn()).text).toContain("not available")
      expect(yield* runs).toHaveLength(1)
    }).pipe(simulated([on("hi", task("t", "child", { isForced: true }), say("{{t}}"))])),
  )

  it.effect("announces a custom kind on every turn, and gives its child the kind's instructions, model and tools", () =>
    Effect.gen(function* () {
      const kinds = [{ name: "critic", description: "Finds faults", system: "Be harsh", model: "gpt-5", tools: [] }]
      const options = { ...worker(), subagents: { kinds }, system: "Use French", conversation: "c" }
      yield* turn(options)
      yield* turn({ ...options, prompt: "again" })
      const [first, critic, plain, second] = yield* runs
      for (const run of [first, second]) expect(run.instructions.join()).toContain("- critic: Finds faults")
      expect([critic.model, critic.tools, plain.model, plain.tools.length]).toEqual(["gpt-5", [], "grok-4", 1])
      expect(critic.instructions.join()).toContain("Use French\n\nBe harsh")
    }).pipe(
      simulated([
        on("hi", task("t", "one", { kind: "critic", model: "grok-4" }), WAIT, task("u", "two", { model: "grok-4" })),
      ]),
    ),
  )

  it.effect.each([[[{ name: "a", description: "", readOnly: true }]], [[{ name: "a" }]], ["a"]])(
    "refuses the kinds %j",
    ([kinds]) =>
      Effect.map(turn({ subagents: { kinds } }), ({ error }) =>
        expect(error.message).toContain("subagents.kinds must be"),
      ).pipe(simulated([])),
  )

  it.effect("resumes a child with its history, and says so if there is no such child", () =>
    Effect.gen(function* () {
      const { text } = yield* turn(TASKS)
      expect(outline((yield* runs)[2])).toEqual(["user: first", "assistant: one"])
      expect(text).toMatch(/^two .*no subagent with that id/)
    }).pipe(
      simulated([
        on(
          "hi",
          task("a", "first"),
          WAIT,
          task("b", "second", { resume: "a" }),
          task("c", "x", { resume: "nobody" }),
          say("{{b}} {{c}}"),
        ),
        on("first", say("one")),
        on("second", say("two")),
      ]),
    ),
  )

  it.effect("resumes a child from messages that another process kept", () =>
    Effect.gen(function* () {
      const { of } = yield* turn(TASKS).pipe(simulated([on("hi", task("a", "first")), on("first", say("one"))]))
      const history = JSON.parse(JSON.stringify(of("finish")[0].messages))
      const later = yield* Effect.andThen(turn({ ...TASKS, history }), runs).pipe(
        simulated([on("hi", task("b", "second", { resume: of("subagent")[0].agentId }))]),
      )
      expect(outline(later[1])).toEqual(["user: first", "assistant: one"])
    }),
  )

  it.effect("does not run the child again for a call that is repeated after a break", () =>
    Effect.gen(function* () {
      const { text, of } = yield* turn(TASKS)
      expect([text, of("retry").length]).toEqual(["once", 1])
      expect((yield* runs).filter(({ prompt }) => prompt === "child")).toHaveLength(1)
    }).pipe(
      simulated([
        on("hi", task("t", "child"), { type: "delay", ms: 1000 }, { type: "drop" }),
        { ...on("child", { type: "delay", ms: 5000 }, say("once")), times: "always" },
        { steps: [task("t", "child"), say("{{t}}")], repeatsCalls: true },
      ]),
    ),
  )

  it.effect("tells the model of a child's failure, and goes on", () =>
    Effect.map(turn(TASKS), ({ text }) => expect(text).toMatch(/^error: The subagent failed.*Not today/)).pipe(
      simulated([
        on("hi", task("t", "child"), say("{{t}}")),
        on("child", fail("invalid_argument", { message: "Not today" })),
      ]),
    ),
  )
})

describe("a child", () => {
  const stalled = [on("hi", { type: "delay", ms: 1000 }, task("t", "child")), on("child", { type: "stall" })]

  it.effect("ends at its parent's deadline", () =>
    Effect.gen(function* () {
      const { error } = yield* turn({ ...TASKS, deadlines: { turn: "5 seconds" } })
      yield* TestClock.adjust("1 second")
      expect([error.reason._tag, ...(yield* runs).map(({ isOpen }) => isOpen)]).toEqual(["Timeout", false, false])
    }).pipe(simulated(stalled)),
  )

  it.effect("has stopped its tools by the time that its parent is cancelled", () =>
    Effect.gen(function* () {
      const log = []
      const run = () => Effect.onInterrupt(Effect.never, () => Effect.sync(() => log.push("stopped")))
      const events = Agent.stream({ ...TASKS, prompt: "hi", tools: [{ name: "work", run }] })
      const isCall = ({ event }) => event?.type === "tool-call"
      const pause = (event) => (isCall(event) ? Effect.sleep(1000) : Effect.void)
      yield* inTime(Stream.runDrain(Stream.takeUntil(Stream.tap(events, pause), isCall)))
      expect(log).toEqual(["stopped"])
    }).pipe(simulated([stalled[0], on("child", call("a"))])),
  )

  it.effect("shares its parent's limit on calls with its siblings", () =>
    Effect.gen(function* () {
      const work = worker(1000)
      const { error } = yield* turn({ ...TASKS, ...work, limits: { callsPerTurn: 5 } })
      expect([error.reason, work.started.length]).toEqual([{ _tag: "CallLimit", limit: 5 }, 3])
    }).pipe(
      simulated(
        [
          on("hi", task("t", "child 1"), task("u", "child 2")),
          { ...on("child", { type: "delay", ms: 1000 }, call("a"), WAIT, call("b"), WAIT, call("c")), times: 2 },
        ],
        { scenario: { callGapMs: 0 } },
      ),
    ),
  )

  it.effect("stops its parent's clocks while a person decides its call, and no longer", () =>
    Effect.gen(function* () {
      const asked = []
      const policy = (one) => (asked.push(one), Effect.delay(Effect.succeed(Policy.allow), one.agentId ? 60_000 : 0))
      const limited = { ...TASKS, policy, deadlines: { turn: "20 seconds" }, limits: { callTimeout: "10 seconds" } }
      expect((yield* turn({ ...limited, ...worker() })).text).toBe("did a")
      expect(asked.map(({ name, access }) => `${name} ${access}`)).toEqual(["task subagent", "work tool"])
      expect((yield* turn({ ...limited, ...worker(9500) })).text).toContain("timed out after 10000 ms")
    }).pipe(
      simulated([
        { ...on("child", { type: "delay", ms: 1000 }, call("a"), say("{{a}}")), times: 2 },
        { ...on("hi", task("t", "child"), say("{{t}}")), times: 2 },
      ]),
    ),
  )

  it.effect("stops reading while its parent's consumer is slow, and loses nothing", () =>
    Effect.gen(function* () {
      const work = worker()
      let [startedMeanwhile, length] = [undefined, 0]
      const see = Effect.fnUntraced(function* ({ event }) {
        if (event?.type !== "text") return
        length += event.text.length
        if (startedMeanwhile !== undefined) return
        yield* Effect.sleep("30 seconds")
        startedMeanwhile = work.started.length
      })
      yield* inTime(Stream.runForEach(Agent.stream({ ...TASKS, ...work, prompt: "hi" }), see))
      expect([startedMeanwhile, work.started, length]).toEqual([0, ["a"], 2_000_000])
    }).pipe(
      simulated([
        on("hi", task("t", "child")),
        on(
          "child",
          ...Array(4)
            .fill([say("x".repeat(500_000)), { type: "delay", ms: 1000 }])
            .flat(),
          call("a"),
        ),
      ]),
    ),
  )

  it.effect("changes nothing once its parent has gone to plan mode", () =>
    Effect.gen(function* () {
      const work = worker(5_000)
      const { text } = yield* inTime(turn({ ...TASKS, ...work, onProposal: () => Effect.succeed(false) }))
      expect([text, work.started]).toEqual([expect.stringContaining("Nothing may be changed"), ["a"]])
    }).pipe(
      simulated([
        on("hi", task("t", "child"), { type: "delay", ms: 2_000 }, { type: "switch-mode", mode: "plan" }, say("{{t}}")),
        on("child", call("a"), WAIT, call("b"), say("{{b}}")),
      ]),
    ),
  )

  it.effect("has its parent's mode, and cannot leave it", () =>
    Effect.gen(function* () {
      const [work, asked] = [worker(), []]
      const onProposal = (proposal) => Effect.sync(() => (asked.push(proposal), true))
      const tools = [{ ...nesting({ ...work, mode: "agent", onProposal }), isReadOnly: true }]
      const { text } = yield* turn({ mode: "plan", tools })
      expect([text, work.started, asked]).toEqual([expect.stringContaining("Nothing may be changed"), [], []])
    }).pipe(
      simulated([
        on("hi", call("n", "nest"), say("{{n}}")),
        on("child", { type: "switch-mode", mode: "agent", isForced: true }, WAIT, call("a"), say("{{a}}")),
      ]),
    ),
  )
})

describe("a turn inside a tool", () => {
  const nested = [on("hi", call("n", "nest"), say("{{n}}"), billed(1, 1))]

  it.effect("passes its own policy and its parent's, and its tokens count", () =>
    Effect.gen(function* () {
      const work = worker()
      const without = (id) => (one) => Effect.succeed(one.id === id ? Policy.decline() : Policy.allow)
      const { of } = yield* turn({ policy: without("a"), tools: [nesting({ ...work, policy: without("b") })] })
      expect([work.started, of("finish")[0].usage.inputTokens]).toEqual([["c"], 7001])
    }).pipe(simulated([...nested, on("child", call("a"), call("b"), call("c"), billed(7000, 1))])),
  )

  it.effect("is bound in a Toolkit's handler too", () =>
    Effect.gen(function* () {
      const toolkit = Toolkit.make(AiTool.make("nest", { success: Schema.String }))
      const handlers = toolkit.toLayer({ nest: () => Effect.orDie(nesting().run()) })
      const { usage } = yield* inTime(Effect.provide(Agent.run({ prompt: "hi", toolkit }), handlers))
      expect(usage.inputTokens).toBe(7001)
    }).pipe(simulated([...nested, on("child", billed(7000, 1))])),
  )

  it.effect("fails at once in its parent's conversation", () =>
    Effect.gen(function* () {
      const run = () => Effect.map(Effect.flip(Agent.run({ prompt: "x", conversation: "c" })), (e) => e.reason._tag)
      const { text } = yield* turn({ conversation: "c", tools: [{ name: "nest", run }], deadlines: { turn: 5000 } })
      expect(text).toBe("ConversationBusy")
    }).pipe(simulated(nested)),
  )

  it.effect.each([
    [false, "Incomplete"],
    [true, "late"],
  ])("that outlives its call, with independent: %s, ends as %s", ([independent, expected]) =>
    Effect.gen(function* () {
      let fiber
      const child = Effect.match(Agent.run({ prompt: "child", independent }), {
        onFailure: ({ reason }) => reason._tag,
        onSuccess: ({ answer }) => answer,
      })
      const run = () =>
        Effect.flatMap(Effect.forkDetach(child), (one) => ((fiber = one), Effect.delay(Effect.succeed(""), 1000)))
      yield* turn({ tools: [{ name: "nest", run }] })
      expect(yield* inTime(Fiber.join(fiber))).toBe(expected)
    }).pipe(simulated([...nested, on("child", { type: "delay", ms: 9000 }, say("late"))])),
  )

  it.effect.each([
    [{}, 4, "limit of 3 levels"],
    [{ maxDepth: 1 }, 2, "limit of 1 levels"],
    [{ maxCount: 2 }, 3, "limit of 2 subagents"],
  ])("is bounded by %j, whatever it sets itself", ([subagents, count, words]) =>
    Effect.gen(function* () {
      const tools = []
      const unbounded = { maxDepth: Infinity, maxCount: Infinity }
      tools.push(Subagent.tool({ name: "nest", description: "", tools, subagents: unbounded }))
      expect((yield* turn({ tools, subagents })).text).toContain(words)
      expect(yield* runs).toHaveLength(count)
    }).pipe(simulated([{ steps: [call("n", "nest", { prompt: "deeper" }), say("{{n}}")], times: "always" }])),
  )
})

describe("in a real folder", () => {
  const play = (replies, options, defaults) =>
    Agent.run({ prompt: "hi", ...options }).pipe(
      Effect.provide(Layer.provide(NodeAgent.layerMemory({ defaults }), Simulator.layer({ replies, callGapMs: 0 }))),
      Effect.runPromise,
    )
  const nested = [on("hi", call("n", "nest"), say("{{n}}")), on("child", write("f"), say("{{f}}"))]

  it("a child's changes are its parent's, and one undo takes back both", async () => {
    const { workspace, root, at } = await open({}, { allow: ["write"] })
    const replies = [on("hi", write("a"), task("t", "child")), on("child", write("b"))]
    expect((await play(replies, { workspace })).changedFiles.map(({ path }) => path)).toEqual(["a", "b"])
    await Effect.runPromise(Undo.undo({ root }))
    expect([existsSync(at("a")), existsSync(at("b"))]).toEqual([false, false])
  })

  it.each([
    ["asks to be read-only", [task("t", "child", { readonly: true })]],
    ["explores", [task("t", "child", { kind: "explore" })]],
    ["is of a read-only kind", [task("t", "child", { kind: "critic" })]],
    ["was read-only before", [task("a", "x", { readonly: true }), WAIT, task("t", "child", { resume: "a" })]],
  ])("a child that %s changes nothing, whatever the policy allows", async (_, steps) => {
    const { workspace, at } = await open({}, { allow: ["write"] })
    const subagents = { kinds: [{ name: "critic", description: "", readonly: true }] }
    const policy = () => Effect.succeed(Policy.allow)
    const { answer } = await play([on("hi", ...steps, say("{{t}}")), nested[1]], { workspace, subagents, policy })
    expect([answer, existsSync(at("f"))]).toEqual([expect.stringMatching(/^rejected/), false])
  })

  it.skipIf(process.platform === "win32")(
    "a child's background command belongs to its parent's conversation",
    async () => {
      const { workspace } = await open({}, { allow: ["shell", "unconfined"] })
      const replies = [
        on("hi", task("t", "child")),
        on("child", { type: "shell", command: "true", form: "background" }),
      ]
      await play(replies, { workspace, conversation: "c" })
      const commands = await Effect.runPromise(Effect.ensuring(workspace.background.list, workspace.close))
      expect(commands).toMatchObject([{ conversation: "c" }])
    },
  )

  it("a turn inside a tool neither reads nor finds what only its own workspace hides", async () => {
    const { workspace, root } = await open({ "a.sql": "plum secret", "b.txt": "plum jam" })
    const own = await Effect.runPromise(NodeWorkspace.make({ root, deny: ["Read(*.sql)"] }))
    const steps = [
      { type: "read", id: "r", path: "a.sql" },
      { type: "grep", id: "g", pattern: "plum" },
    ]
    const { text } = await play(
      [on("hi", call("n", "nest"), say("{{n}}")), on("child", ...steps, say("{{r}} {{g}}"))],
      { workspace, tools: [nesting({ workspace: own })] },
    )
    expect(text).toMatch(/a\.sql is hidden.*plum jam/s)
    expect(text).not.toContain("plum secret")
  })

  it("a turn inside a tool writes only if both turns may", async () => {
    const { workspace: writable, root, at } = await open({}, { allow: ["write"] })
    const make = (options) => Effect.runPromise(NodeWorkspace.make({ root, ...options }))
    const [readable, denying] = [await make(), await make({ allow: ["write"], deny: ["Write(f)"] })]
    const pairs = [
      [false, undefined],
      [readable, undefined],
      [false, writable],
      [readable, writable],
      [writable, readable],
      [denying, writable],
      [writable, denying],
      [writable, await make({ allow: ["write"] })],
    ]
    const wrote = []
    for (const [workspace, own] of pairs) {
      const { changedFiles } = await play(
        nested,
        { workspace, tools: [nesting({ workspace: own })] },
        { workspace: writable },
      )
      wrote.push(existsSync(at("f")) && changedFiles.length)
    }
    expect(wrote).toEqual([...Array(7).fill(false), 1])
  })
})
