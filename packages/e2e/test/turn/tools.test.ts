import { Agent, Policy, Tool } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Schema, Stream } from "effect"
import { Tool as AiTool, Toolkit } from "effect/ai"
import { TestClock } from "effect/testing"
import { call, inTime, runs, say, simulated, turn, worker } from "./support.ts"

it.effect("runs parallel calls at the same time, and answers them on the stream that asked", () =>
  Effect.gen(function* () {
    const second = yield* Deferred.make()
    const run = (_, { id }) =>
      Effect.as(id === "a" ? Deferred.await(second) : Deferred.succeed(second, 0), id.toUpperCase())
    expect((yield* turn({ tools: [{ name: "work", run }] })).text).toBe("A B")
    expect((yield* runs).map(({ results }) => results.map(({ id }) => id).sort())).toEqual([["a", "b"]])
  }).pipe(simulated([{ steps: [call("a"), call("b"), say("{{a}} {{b}}")] }])),
)

const Maths = Toolkit.make(
  AiTool.make("double", { parameters: Schema.Struct({ n: Schema.Finite }), success: Schema.Finite }),
)

it.effect("checks a Toolkit's arguments, and tells the model when they are wrong", () =>
  Effect.gen(function* () {
    yield* turn({ tools: yield* Tool.fromToolkit(Maths) })
    const [{ results, tools }] = yield* runs
    expect(tools[0].parameters).toMatchObject({ required: ["n"] })
    expect(results.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
      { isError: true },
      { text: "8", isError: false },
    ])
  }).pipe(
    Effect.provide(Maths.toLayer({ double: ({ n }) => Effect.succeed(n * 2) })),
    simulated([{ steps: [call("good", "double", { n: 4 }), call("bad", "double", { n: "four" })] }]),
  ),
)

it.effect("gives the model an error result for a tool that fails, throws or returns nonsense", () =>
  Effect.gen(function* () {
    const ways = { a: () => Effect.fail("no disk"), b: () => JSON.parse("{"), c: () => Effect.succeed(7) }
    expect((yield* turn({ tools: [{ name: "work", run: (_, { id }) => ways[id]() }] })).text).toBe("no disk")
    expect((yield* runs)[0].results.map(({ isError }) => isError)).toEqual([true, true, true])
  }).pipe(simulated([{ steps: [call("a"), call("b"), call("c"), say("{{a}}")] }])),
)

it.effect("carries images in a prompt and in a result intact, and the system prompt as a rule", () =>
  Effect.gen(function* () {
    const image = (byte) => ({ type: "image", mediaType: "image/png", data: Uint8Array.of(byte, 0, 255) })
    yield* turn({
      system: "Be brief",
      images: [image(1)],
      tools: [{ name: "work", run: () => Effect.succeed({ content: [image(2)] }) }],
    })
    const [{ images, results, rules, history }] = yield* runs
    expect([...images, ...results[0].images].map(({ mediaType, data }) => [mediaType, ...data])).toEqual([
      ["image/png", 1, 0, 255],
      ["image/png", 2, 0, 255],
    ])
    expect([rules, history]).toEqual([
      ["Be brief", expect.stringMatching(/tool: work\.$/)],
      [{ role: "system", content: "Be brief" }],
    ])
  }).pipe(simulated([{ steps: [call("a")] }])),
)

it.effect("sends heartbeats and serves blobs while a slow tool runs, without an idle timeout", () =>
  Effect.gen(function* () {
    expect((yield* turn({ ...worker("21 seconds"), deadlines: { idle: "1 second" } })).text).toBe("did a")
    expect(yield* runs).toMatchObject([{ heartbeats: 4, violations: [] }])
  }).pipe(simulated([{ steps: [call("a"), { type: "blob", bytes: 10 }, say("{{a}}")] }])),
)

it.effect("cancels on the wire and stops the tools when the consumer leaves", () =>
  Effect.gen(function* () {
    let isStopped = false
    const tools = [
      { name: "work", run: () => Effect.onInterrupt(Effect.never, () => Effect.sync(() => (isStopped = true))) },
    ]
    const events = (yield* Agent.Agent).stream({ prompt: "hi", tools })
    yield* inTime(Effect.timeoutOption(Stream.runDrain(events), "2 seconds"))
    expect([isStopped, yield* runs]).toMatchObject([true, [{ isCancelled: true, isOpen: false }]])
  }).pipe(simulated([{ steps: [call("a")] }])),
)

it.effect("holds the server back for a slow consumer, and loses nothing", () =>
  Effect.gen(function* () {
    const pull = yield* Stream.toPull((yield* Agent.Agent).stream({ prompt: "hi", deadlines: { idle: "1 second" } }))
    const events = [...(yield* inTime(pull))]
    yield* TestClock.adjust("1 minute")
    const [log] = (yield* Simulator.Simulator).runs()
    expect(log.said.length).toBeLessThan(3_000_000)
    while (events.at(-1).type !== "finish") events.push(...(yield* pull))
    expect(events.at(-1).text).toHaveLength(10_000_000)
  }).pipe(simulated([{ steps: [{ type: "delay", ms: 1 }, ...Array(100).fill(say("x".repeat(100_000)))] }])),
)

it.effect("sends Claude Fable a schema that it accepts", () =>
  Effect.gen(function* () {
    const tools = [
      { ...worker().tools[0], parameters: { properties: { a: { anyOf: [{ type: "string" }, { type: "null" }] } } } },
    ]
    expect((yield* turn({ model: "claude-fable-5", tools })).text).toBe("ok")
    const { error } = yield* turn({ model: "claude-fable-5", tools, simplifySchemas: false })
    expect([error.reason._tag, error.message]).toEqual(["VendorFailure", expect.stringMatching(/anyOf.*work/)])
  }).pipe(simulated([{ steps: [say("ok")] }])),
)

it.effect("warns of too many tools, sends them all, and repeats the figures in the error", () =>
  Effect.gen(function* () {
    const { of, error } = yield* turn({
      tools: Array.from({ length: 333 }, (_, index) => ({ ...worker().tools[0], name: `t${index}` })),
    })
    expect([of("notice")[0].text, error.message]).toEqual(Array(2).fill(expect.stringContaining("333 tools")))
    expect((yield* runs)[0].tools).toHaveLength(333)
  }).pipe(simulated([])),
)

it.effect("under a used id, runs a call again unless it is resent with nothing in between", () =>
  Effect.gen(function* () {
    const started = []
    const tools = [{ name: "work", run: ({ n }) => Effect.sync(() => String(started.push(n))) }]
    const { of } = yield* turn({ tools })
    expect([started, new Set(of("tool-call").map(({ id }) => id)).size]).toEqual([[1, 2, 1], 3])
    expect((yield* runs)[0].results.map(({ id, text }) => id + text)).toEqual(["a1", "a2", "a2", "a3"])
  }).pipe(
    simulated([
      {
        steps: [1, 2, 2, 1].flatMap((n, at) => [
          { ...call("a", "work", { n }), isResent: at === 2 },
          { type: "await" },
        ]),
      },
    ]),
  ),
)

it.effect("takes whatever an untyped tool returns, and keeps the arguments that it changes", () =>
  Effect.gen(function* () {
    const ways = {
      a: async ({ files }) => files.pop(),
      b: () => Effect.succeed({ content: [], isError: null }),
      c: () => Effect.succeed({ content: [{ type: "image", mediaType: "image/png", data: new Uint8Array() }] }),
    }
    const [{ text, messages }] = (yield* turn({ tools: [{ name: "work", run: (args, { id }) => ways[id](args) }] })).of(
      "finish",
    )
    expect([text, messages[1].content[0].args]).toEqual(["x", { files: ["x"] }])
    expect(Object.fromEntries(messages.flatMap(({ id, isError }) => (id ? [[id, isError]] : [])))).toEqual({
      a: false,
      b: false,
      c: true,
    })
  }).pipe(simulated([{ steps: [call("a", "work", { files: ["x"] }), call("b"), call("c"), say("{{a}}")] }])),
)

const TOKEN = "a-token-that-is-long-enough"

it.effect("keeps an echoed token out of calls and notices", () =>
  Effect.map(turn(worker()), ({ events, of }) => {
    expect([of("tool-call").length, of("notice").length]).toEqual([1, 1])
    expect(JSON.stringify(events)).not.toContain(TOKEN)
  }).pipe(
    simulated([{ steps: [call("a", "work", { key: TOKEN }), call("b", TOKEN)] }], {
      credentials: Credentials.layerToken(TOKEN),
    }),
  ),
)

it.effect("warns when the model ends its turn without a word", () =>
  Effect.map(turn(), ({ events }) =>
    expect(events[0].text).toMatch(/composer-2.5 ended its turn without any output/),
  ).pipe(simulated([{ steps: [{ type: "end-turn" }, { type: "close" }] }])),
)

it.effect("tells a repeat from a new call in a turn that it resumes from the history", () =>
  Effect.gen(function* () {
    const first = { type: "tool-call", id: "a", name: "work", args: { n: 1, memo: "x" } }
    const result = { role: "tool", id: "a", name: "work", content: [say("old")], isError: false }
    const history = [{ role: "user", content: [say("hi")] }, { role: "assistant", content: [first] }, result]
    yield* turn({ prompt: undefined, history, tools: [{ name: "work", run: () => Effect.succeed("new") }] })
    expect((yield* runs)[0].results.map(({ text }) => text)).toEqual(["old", "new"])
  }).pipe(
    simulated([{ steps: [call("a", "work", { memo: "x", n: 1 }), call("a", "work", { n: 1 })], repeatsCalls: true }]),
  ),
)

const counter = (seen) => ({
  name: "work",
  parameters: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] },
  run: ({ n }) => Effect.sync(() => (seen.push(`ran ${n}`), "ok")),
})

it.effect.each([false, true])("runs no call that breaks its schema, nor asks about it (policy: %s)", (hasPolicy) =>
  Effect.gen(function* () {
    const seen = []
    const policy = ({ args }) => Effect.sync(() => (seen.push(`asked ${args.n}`), Policy.allow))
    const { answer } = yield* Agent.run({ prompt: "hi", tools: [counter(seen)], ...(hasPolicy && { policy }) })
    expect(answer).toMatch(/not run.*do not fit.*\nExpected number\s+at \["n"\]/)
    expect(seen).toEqual(hasPolicy ? ["asked 2", "ran 2"] : ["ran 2"])
  }).pipe(simulated([{ steps: [call("a", "work", { n: "two" }), call("b", "work", { n: 2 }), say("{{a}}")] }])),
)

it.effect("tells the model in plain words of a tool that interrupts itself", () =>
  Effect.gen(function* () {
    const { text } = yield* turn({ tools: [{ name: "work", run: () => Effect.interrupt }] })
    expect(text).toContain("The tool stopped before it had a result.")
  }).pipe(simulated([{ steps: [call("a"), say("{{a}}")] }])),
)
