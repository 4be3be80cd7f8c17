import { Agent, AgentEvent, ConversationStore, Policy, Tool } from "@caretwire/agent"
import { describe, expect, it } from "@effect/vitest"
import { Clock, Context, Effect, Fiber, Logger, Schema, Stream } from "effect"
import { Tool as AiTool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { call, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const wait = { type: "await" }
const outcomes = (of) => of("tool-result").map(({ id, outcome }) => `${id} ${outcome ?? "ran"}`)
const resultTexts = Effect.map(runs, (all) => all.flatMap(({ results }) => results.map(({ text }) => text)))
const logged = (lines) => Effect.provide(Logger.layer([Logger.make(({ cause }) => lines.push(String(cause)))]))

describe("a policy", () => {
  it.effect("sees each call first, may take longer than the idle timeout, and gives the model its reason", () =>
    Effect.gen(function* () {
      const { started, tools } = worker()
      const policy = ({ id }) =>
        Effect.delay(Effect.succeed(id === "a" ? Policy.allow : Policy.decline("Not on Fridays.")), 60_000)
      const { of } = yield* turn({ tools, policy, deadlines: { idle: 2000 }, limits: { callTimeout: 1000 } })
      expect([started, outcomes(of).toSorted(), of("retry")]).toEqual([["a"], ["a ran", "b declined"], []])
      expect(yield* resultTexts).toContainEqual(expect.stringContaining("Not on Fridays."))
      expect((yield* runs)[0].heartbeats).toBeGreaterThan(10)
    }).pipe(simulated([{ steps: [call("a"), call("b")] }])),
  )

  it.effect.each([() => Effect.fail("no"), () => Effect.die("no"), () => Effect.succeed(true), () => undefined])(
    "that does not plainly allow declines (%#)",
    (policy) =>
      Effect.gen(function* () {
        const { started, tools } = worker()
        expect([outcomes((yield* turn({ tools, policy })).of), started]).toEqual([["a declined"], []])
      }).pipe(simulated([{ steps: [call("a")] }]), logged([])),
  )

  it.effect("is asked once about a call whose stream breaks meanwhile", () =>
    Effect.gen(function* () {
      const [{ started, tools }, asked] = [worker(), []]
      const policy = ({ id }) =>
        Effect.delay(
          Effect.sync(() => (asked.push(id), Policy.allow)),
          5000,
        )
      expect([(yield* turn({ tools, policy })).text, asked, started]).toEqual(["did a", ["a"], ["a"]])
    }).pipe(
      simulated([{ steps: [call("a"), { type: "drop" }] }, { steps: [call("a"), say("{{a}}")], repeatsCalls: true }]),
    ),
  )
})

describe("a Toolkit", () => {
  class Boom extends Schema.TaggedError()("Boom", { code: Schema.Finite }) {}
  class Unit extends Context.Service()("Unit") {}
  const parameters = Schema.Struct({ n: Schema.Finite })
  const Kit = Toolkit.make(
    AiTool.make("always", { needsApproval: true, success: Schema.String }),
    AiTool.make("large", { parameters, success: Schema.String, needsApproval: ({ n }) => n > 9 }),
    AiTool.make("boom", { failure: Boom }),
    AiTool.make("weigh", {
      success: Schema.Finite,
      dependencies: [Unit],
      toModelOutput: (n) => [{ type: "text", text: `about ${n}` }],
    }),
  )
  const handlers = Effect.provide(
    Kit.toLayer({
      always: () => Effect.succeed("ran"),
      large: () => Effect.succeed("ran"),
      boom: () => Effect.fail(new Boom({ code: 7 })),
      weigh: (_, { preliminary }) => Effect.andThen(preliminary(1), Unit),
    }),
  )
  const events = (options) => inTime(Stream.runCollect(Agent.stream({ prompt: "hi", toolkit: Kit, ...options })))
  const guarded = [
    { steps: [call("a", "always"), wait, call("b", "large", { n: 10 }), wait, call("c", "large", { n: 1 })], times: 2 },
  ]

  it.effect("runs a tool that needs approval only if a policy allows it", () =>
    Effect.gen(function* () {
      const needs = []
      const policy = ({ needsApproval }) => Effect.sync(() => (needs.push(needsApproval), Policy.allow))
      const [without, withPolicy] = [yield* events(), yield* events({ policy })].map((all) =>
        outcomes((type) => all.filter((event) => event.type === type)),
      )
      expect([without, withPolicy, needs]).toEqual([
        ["a declined", "b declined", "c ran"],
        ["a ran", "b ran", "c ran"],
        [true, true, false],
      ])
    }).pipe(handlers, simulated(guarded)),
  )

  it.effect("carries a failure's fields, the mapped result and preliminary results, in events that have Schemas", () =>
    Effect.gen(function* () {
      const all = yield* Effect.provideService(events(), Unit, 340)
      expect(yield* resultTexts).toEqual(['{"_tag":"Boom","code":7}', "about 340"])
      expect(all).toContainEqual({ type: "tool-progress", id: "b", name: "weigh", kind: "preliminary", text: "1" })
      const Line = Schema.fromJsonString(Schema.toCodecJson(AgentEvent.AgentEvent))
      expect(all.map((event) => Schema.decodeSync(Line)(Schema.encodeSync(Line)(event)))).toEqual(all)
    }).pipe(
      handlers,
      simulated([
        { steps: [{ type: "error", code: "unavailable" }] },
        { steps: [call("a", "boom"), wait, call("b", "weigh"), say("ok")] },
      ]),
    ),
  )
})

describe("limits", () => {
  it.effect("on calls in a turn let running calls end, and leave a history that goes on", () =>
    Effect.gen(function* () {
      const { started, tools } = worker(3000)
      const { of, error } = yield* turn({ tools, conversation: "c", limits: { callsPerTurn: 2 } })
      expect([error.reason, started]).toEqual([{ _tag: "CallLimit", limit: 2 }, ["a", "b"]])
      expect(outcomes(of).toSorted()).toEqual(["a ran", "b ran", "c over-limit"])
      expect((yield* turn({ conversation: "c" })).error).toBeUndefined()
      const [first, second] = yield* runs
      expect([first.isCancelled, second.violations, outline(second).length]).toEqual([true, [], 5])
    }).pipe(simulated([{ steps: [call("a"), call("b"), call("c")] }])),
  )

  it.effect("on calls at once start each in order, and its time only then", () =>
    Effect.gen(function* () {
      const times = []
      const run = (_, { id }) =>
        Effect.flatMap(
          Clock.currentTimeMillis,
          (now) => (times.push([id, now]), Effect.delay(Effect.succeed("ok"), 4000)),
        )
      const { of } = yield* turn({ tools: [{ name: "work", run }], limits: { concurrentCalls: 2, callTimeout: 5000 } })
      expect(times.map(([id, now]) => `${id} ${(now - times[0][1]) / 1000}`)).toEqual([
        "a 0",
        "b 0",
        "c 4",
        "d 4",
        "e 8",
      ])
      expect(of("tool-result").some(({ isError }) => isError)).toBe(false)
    }).pipe(simulated([{ steps: [..."abcde"].map((id) => call(id)), isPlain: true }])),
  )

  it.effect("on a call's time stop that call alone", () =>
    Effect.gen(function* () {
      const { of, text } = yield* turn({ tools: worker(60_000).tools, limits: { callTimeout: "2 seconds" } })
      expect([outcomes(of), text]).toEqual([["a timed-out"], expect.stringContaining("timed out after 2000 ms")])
    }).pipe(simulated([{ steps: [call("a"), say("{{a}}")] }])),
  )

  it.effect.each(["x".repeat(630_000), "\u0001".repeat(120_000)])(
    "keep a huge result from spoiling a conversation (%#)",
    (huge) =>
      Effect.gen(function* () {
        const options = {
          model: "gpt-5.4-high",
          conversation: "c",
          tools: [{ name: "work", run: () => Effect.succeed(`A${huge}Z`) }],
        }
        yield* turn(options)
        expect((yield* resultTexts)[0] === `A${huge}Z`).toBe(true)
        expect((yield* turn(options)).error).toBeUndefined()
        expect(outline((yield* runs)[1])[2]).toMatch(/^tool: A[^]*\[Cut: \d+ characters.*range of lines[^]*Z$/)
      }).pipe(simulated([{ steps: [call("a"), say("ok")] }, { steps: [say("ok")] }])),
  )

  it.effect.each([{ callsPerTurn: -1 }, { concurrentCalls: 0 }, { resultBytes: 1.5 }, { callTimeout: 0 }])(
    "are checked: %j",
    (limits) =>
      Effect.gen(function* () {
        expect((yield* turn({ limits })).error.message).toContain(`limits.${Object.keys(limits)[0]}`)
      }).pipe(simulated([])),
  )
})

describe("a finalizer that throws", () => {
  const stuck = () => Effect.ensuring(Effect.never, Effect.die(new Error("key sk-secret")))
  const tools = [{ name: "work", run: stuck }]

  it.effect.each([
    ["a tool that timed out", { tools, limits: { callTimeout: 1000 } }, [call("a"), say("ok")]],
    [
      "a policy whose call was withdrawn",
      { tools, policy: stuck },
      [call("a"), { type: "withdraw", id: "a" }, say("ok")],
    ],
  ])("is logged, and the turn goes on: %s", ([, options, steps]) => {
    const lines = []
    return Effect.gen(function* () {
      expect((yield* turn(options)).text).toBe("ok")
      expect(lines).toEqual([expect.stringContaining("sk-secret")])
    }).pipe(simulated([{ steps }]), logged(lines))
  })
})

describe("a tool", () => {
  it.effect("that throws tells the model one fixed sentence, and the log its cause", () => {
    const lines = []
    const thrown = [new Error("key sk-secret"), { key: "sk-secret" }]
    const run = ({ n }) =>
      Effect.sync(() => {
        throw thrown[n]
      })
    return Effect.gen(function* () {
      yield* turn({ tools: [{ name: "work", run }] })
      expect(yield* resultTexts).toEqual(["The tool failed unexpectedly.", "The tool failed unexpectedly."])
      expect(lines).toEqual([expect.stringContaining("sk-secret"), expect.stringContaining("sk-secret")])
    }).pipe(simulated([{ steps: [call("a", "work", { n: 0 }), call("b", "work", { n: 1 })] }]), logged(lines))
  })

  it.effect("that fails with an object tells the model its fields and no stack", () =>
    Effect.gen(function* () {
      yield* turn({
        tools: [{ name: "work", run: () => Effect.fail({ status: 404, cause: new Error("gone"), stack: "at /home" }) }],
      })
      expect(yield* resultTexts).toEqual(['{"status":404,"cause":"gone"}'])
    }).pipe(simulated([{ steps: [call("a")] }])),
  )

  it.effect("has its finalizer awaited by a cancel, before the conversation is free", () =>
    Effect.gen(function* () {
      let isClean = false
      const clean = Effect.delay(
        Effect.sync(() => (isClean = true)),
        "2 minutes",
      )
      const run = () => Effect.ensuring(Effect.andThen(Tool.progress("begun"), Effect.never), clean)
      const events = Agent.stream({ prompt: "hi", conversation: "c", tools: [{ name: "work", run }] })
      const fiber = yield* Effect.forkChild(
        Stream.runDrain(Stream.takeUntil(events, ({ type }) => type === "tool-progress")),
      )
      for (let second = 0; second < 100; second++) yield* TestClock.adjust("1 second")
      const lease = ConversationStore.ConversationStore.use((store) => store.lease("c", "fail"))
      expect([fiber.pollUnsafe(), (yield* Effect.flip(lease)).reason._tag]).toEqual([undefined, "ConversationBusy"])
      yield* inTime(Fiber.join(fiber))
      expect(isClean).toBe(true)
    }).pipe(simulated([{ steps: [call("a")] }])),
  )
})
