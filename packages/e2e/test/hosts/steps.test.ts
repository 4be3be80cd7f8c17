/** Steps on the in-memory simulator, with the test's clock. */
import { Message, Steps } from "@caretwire/agent"
import { describe, expect, it } from "@effect/vitest"
import { Clock, Effect, Fiber, Stream } from "effect"
import { TestClock } from "effect/testing"
import { call, runs, say, simulated } from "../turn/support.ts"

const tools = [{ name: "work" }, { name: "other" }]
const GO = [Message.user("go")]
const always = (...steps) => [{ times: "always", steps }]
const settle = Effect.forEach([1, 2, 3], () => TestClock.adjust(10), { discard: true })

/** One step: what it said, how long it took, and the history with a result for each of its calls. */
const step = Effect.fn(function* (messages, request = {}, resultOf = (id) => id.toUpperCase()) {
  const events = []
  const startedAt = yield* Clock.currentTimeMillis
  const stream = (yield* Steps.Steps).stream({ messages, tools, ...request })
  const fiber = yield* Effect.forkChild(
    Effect.result(Stream.runForEach(stream, (event) => Effect.sync(() => events.push(event)))),
  )
  while (fiber.pollUnsafe() === undefined) yield* TestClock.adjust(25)
  const content = events.filter(({ type }) => type === "text" || type === "tool-call")
  const calls = content.filter(({ type }) => type === "tool-call")
  const results = calls.map(({ id, name }) => ({
    role: "tool",
    id,
    name,
    content: [{ type: "text", text: resultOf(id) }],
    isError: false,
  }))
  return {
    error: (yield* Fiber.join(fiber)).failure,
    ms: (yield* Clock.currentTimeMillis) - startedAt,
    finish: events.find(({ type }) => type === "finish"),
    text: Message.textOf({ content }),
    ids: calls.map(({ id }) => id),
    warnings: events.filter(({ kind }) => kind === "warning").map(({ text }) => text),
    next: [...messages, { role: "assistant", content }, ...results],
  }
})

const test = (name, replies, options, body) => it.effect(name, () => Effect.gen(body).pipe(simulated(replies, options)))

describe("a batch of calls", () => {
  const two = (reply, gap = 0) => [
    { ...reply, steps: [call("a"), { type: "delay", ms: gap }, call("b"), say("{{a}}{{b}}")] },
  ]

  test(
    "ends as soon as the count is reached",
    [{ callCount: "early", steps: [call("a"), call("b")] }],
    {},
    function* () {
      const { ids, ms } = yield* step(GO)
      expect(ids).toEqual(["a", "b"])
      expect(ms).toBeLessThan(200)
    },
  )

  test(
    "waits for a counted call",
    [{ callCount: "early", callGapMs: 800, steps: [call("a"), call("b")] }],
    {},
    function* () {
      expect((yield* step(GO)).ids).toEqual(["a", "b"])
    },
  )

  test(
    "gives up on a counted call after a second",
    [{ callCount: "early", callGapMs: 3000, steps: [call("a"), call("b")] }],
    {},
    function* () {
      const first = yield* step(GO)
      expect([first.ids, (yield* step(first.next)).ids, (yield* runs).length]).toEqual([["a"], ["b"], 1])
      expect(first.ms).toBeGreaterThanOrEqual(1000)
    },
  )

  test("takes in a call within 250 ms, with no sign of it", two({ isPlain: true }, 200), {}, function* () {
    expect((yield* step(GO)).ids).toEqual(["a", "b"])
  })

  test("leaves a later call to the next step", two({ isPlain: true }, 400), {}, function* () {
    const first = yield* step(GO)
    const second = yield* step(first.next)
    expect([first.ids, second.ids, (yield* step(second.next)).text]).toEqual([["a"], ["b"], "AB"])
  })

  test("follows batchWindow", two({ isPlain: true }, 1500), { batchWindow: 2000 }, function* () {
    expect((yield* step(GO)).ids).toEqual(["a", "b"])
  })

  test(
    "comes one call at a time from one Run, if asked",
    always(call("a"), call("b"), call("c"), say("{{a}}{{b}}{{c}}")),
    {},
    function* () {
      let last = { next: GO }
      for (const ids of [["a"], ["b"], ["c"], []]) {
        last = yield* step(last.next, { parallelCalls: false })
        expect(last.ids).toEqual(ids)
      }
      expect([last.text, (yield* runs).length]).toEqual(["ABC", 1])
    },
  )
})

describe("a stop sequence", () => {
  const stop = ["\nResult:"]

  test(
    "cuts the answer across deltas and cancels the turn",
    always(say("Step: weigh\nRes"), say("ult: made up"), { type: "stall" }),
    {},
    function* () {
      const { text, finish } = yield* step(GO, { stop })
      expect(text).toBe("Step: weigh")
      expect(finish).toMatchObject({ reason: "stop", stopSequence: "\nResult:" })
      expect(finish.usage.outputTokens).toBeGreaterThan(0)
      yield* settle
      expect(yield* runs).toMatchObject([{ isCancelled: true, isOpen: false }])
    },
  )

  for (const [name, ending] of [
    ["the end", []],
    ["a call", [call("a")]],
    ["a failure", [{ type: "close" }]],
  ]) {
    test(`that never completes loses no text before ${name}`, always(say("So far\nRes"), ...ending), {}, function* () {
      const { text, finish } = yield* step(GO, { stop })
      expect([text, finish?.stopSequence]).toEqual(["So far\nRes", undefined])
    })
  }
})

describe("a tool choice", () => {
  test("that forces a call reaches the model, and a missing call is a warning", always(say("No")), {}, function* () {
    expect((yield* step(GO)).warnings).toEqual([])
    expect((yield* step(GO, { toolChoice: "required" })).warnings).toEqual([expect.stringContaining("made no call")])
    yield* step(GO, { toolChoice: { name: "other" } })
    yield* step(GO, { toolChoice: "none" })
    expect(yield* runs).toMatchObject([
      { prompt: "go" },
      { prompt: expect.stringContaining("must call one of the tools"), tools },
      { prompt: expect.stringContaining("must call the tool other"), tools: [{ name: "other" }] },
      { prompt: "go", tools: [] },
    ])
  })

  test(
    "can change from step to step of one Run",
    always(call("a"), say("."), call("b"), say("Done")),
    {},
    function* () {
      const first = yield* step(GO, { toolChoice: "required" })
      const second = yield* step(first.next, { toolChoice: "required" })
      expect((yield* step(second.next)).text).toBe("Done")
      expect(yield* runs).toMatchObject([
        { results: [{ text: expect.stringMatching(/^A\s.*must call/s) }, { text: "B" }] },
      ])
    },
  )
})

describe("prompt tokens", () => {
  const size = (usedTokens) => ({ type: "checkpoint", usedTokens, maxTokens: 200_000 })
  const plain = (...steps) => [{ isPlain: true, steps }]
  const billed = { type: "end-turn", inputTokens: 180_300 }

  test(
    "follow the context while usage stays the bill",
    plain(size(60_000), call("a"), say("."), size(60_100), call("b"), say("."), billed, size(60_200)),
    {},
    function* () {
      const first = yield* step(GO)
      const second = yield* step(first.next)
      const finishes = [first, second, yield* step(second.next)].map(({ finish }) => finish)
      expect(finishes.map(({ promptTokens }) => promptTokens)).toEqual([60_000, 60_100, 60_200])
      expect(finishes.map(({ usage }) => usage.inputTokens)).toEqual([undefined, undefined, 180_300])
    },
  )

  test("are estimated before the first checkpoint", plain(call("a")), {}, function* () {
    expect((yield* step([Message.user("word".repeat(5000))])).finish.promptTokens).toBeCloseTo(5000, -2)
  })

  test(
    "take in a result that came after the checkpoint",
    plain(size(60_000), call("a"), say("."), call("b")),
    {},
    function* () {
      const first = yield* step(GO, {}, () => "word".repeat(20_000))
      expect((yield* step(first.next)).finish.promptTokens).toBeCloseTo(80_000, -2)
    },
  )

  test(
    "do not fall at the start of a chat's next turn",
    [...plain(say("Hi"), billed, size(60_000)), ...plain(call("a"))],
    {},
    function* () {
      const first = yield* step(GO)
      expect((yield* step([...first.next, ...GO])).finish.promptTokens).toBeCloseTo(60_000, -2)
    },
  )
})

describe("an effort", () => {
  it.effect.each([
    [{ model: "gpt-5.4-high", defaultEffort: "medium" }, { reasoning: "high" }, 1],
    [{ model: "gpt-5.4-high", effort: "medium" }, { reasoning: "medium" }, 0],
    [{ model: "gpt-5.4", defaultEffort: "minimal" }, { reasoning: "low" }, 0],
    [{ model: "gpt-5.3-codex-high", defaultEffort: "medium" }, { reasoning: "high" }, 1],
    [{ model: "composer-2.5", effort: "high" }, { fast: "false" }, 1],
  ])("in %j is never an error", ([request, parameters, warnings]) =>
    Effect.gen(function* () {
      const said = yield* step(GO, request)
      expect([said.text, said.warnings.length]).toEqual(["Hi", warnings])
      expect(yield* runs).toMatchObject([{ parameters }])
    }).pipe(simulated(always(say("Hi")), { scenario: { models: MODELS } })),
  )
})

const MODELS = [
  "composer-2.5",
  "gpt-5.3-codex-low",
  "gpt-5.3-codex-high",
  "gpt-5.4-low",
  "gpt-5.4-medium",
  "gpt-5.4-high",
]

describe("a request", () => {
  test(
    "for Auto learns which model was chosen",
    always(say("Hi")),
    { scenario: { routedModel: "Big One" } },
    function* () {
      expect((yield* step(GO, { model: "auto" })).finish.routedModel).toBe("Big One")
    },
  )

  const policy = () => Effect.die("A policy was asked.")
  const defaults = { policy, compaction: true, limits: { callsPerTurn: 1, resultBytes: 10 } }
  test(
    "uses none of an agent's powers, and has no result cut",
    always(call("a"), call("b"), say("{{a}}")),
    { defaults },
    function* () {
      const [request, long] = [{ model: "gpt-5.4-high" }, "x".repeat(200_000)]
      const first = yield* step(GO, request, () => long)
      expect([first.ids, (yield* step(first.next, request)).text === long]).toEqual([["a", "b"], true])
    },
  )

  test("with another seed starts a Run, and with the same one is repeated", always(call("a")), {}, function* () {
    for (const seed of [1, 1, 2]) yield* step(GO, { seed })
    expect(yield* runs).toHaveLength(2)
  })

  test("with another model option does not continue the parked Run", always(call("a"), say("Done")), {}, function* () {
    yield* step((yield* step(GO)).next, { fast: false })
    expect(yield* runs).toMatchObject([{ isCancelled: true }, { isResume: true }])
  })

  const cyclic = {}
  cyclic.self = cyclic
  const deep = Array.from({ length: 20_000 }).reduce((inner) => ({ inner }), {})
  const called = (args) => [
    ...GO,
    { role: "assistant", content: [{ type: "tool-call", id: "a", name: "work", args }] },
    ...GO,
  ]
  for (const [name, request] of Object.entries({
    "a cyclic schema": { tools: [{ name: "work", parameters: cyclic }] },
    "a very deep schema": { tools: [{ name: "work", parameters: deep }] },
    "a cyclic answer format": { json: { schema: cyclic } },
    "cyclic arguments": { messages: called(cyclic) },
    "very deep arguments": { messages: called(deep) },
    "tools that are no list": { tools: "work" },
    "one text as its stop sequences": { stop: "END" },
    "an unknown tool choice": { toolChoice: "any" },
  })) {
    test(`with ${name} is invalid input`, [], {}, function* () {
      expect([(yield* step(GO, request)).error?.reason._tag, yield* runs]).toEqual(["InvalidInput", []])
    })
  }

  for (const verdicts of [
    [true, false],
    [false, true],
  ]) {
    const search = { type: "query", field: 2 }
    test(
      `decides the queries of its own step: ${verdicts}`,
      always(call("a"), say("."), search, say("Done")),
      {},
      function* () {
        const asked = []
        const approve = (index) => () => Effect.sync(() => (asked.push(index), verdicts[index]))
        const first = yield* step(GO, { approve: approve(0) })
        yield* step(first.next, { approve: approve(1) })
        expect([asked, (yield* runs).length]).toEqual([[1], 1])
      },
    )
  }
})

describe("a long chat with a third-party model", () => {
  const turns = Array.from({ length: 120 }, (_, index) => [Message.user(`q${index}.`), Message.assistant(`a${index}.`)])
  const messages = [...turns.flat(), ...GO]
  const request = { model: "gpt-5.4-high", system: "Be brief." }

  test("overflows", [], {}, function* () {
    expect((yield* step(messages, request)).error.reason._tag).toBe("ContextOverflow")
  })

  test("goes on when it is packed, with every message", always(call("a"), say("Got {{a}}")), {}, function* () {
    const first = yield* step(messages, { ...request, packHistory: true })
    expect(first.warnings).toEqual([expect.stringContaining("sent as one")])
    expect((yield* step(first.next, { ...request, packHistory: true })).text).toBe("Got A")
    const [run, ...others] = yield* runs
    expect(JSON.stringify(run.history).match(/[qa]\d+\./g)).toEqual(turns.flat().map(Message.textOf))
    expect([run.history.length <= 192, others]).toEqual([true, []])
  })
})

describe("what is kept between steps", () => {
  const chat = (index, bytes = 10_000) => [Message.user(String(index).repeat(bytes))]
  const open = Effect.andThen(
    settle,
    Effect.map(runs, (all) => all.map(({ isOpen }) => isOpen)),
  )

  test(
    "is capped in bytes, and a cancelled Run still resumes",
    always(call("a"), say("Got {{a}}")),
    { maxParkedBytes: 80_000 },
    function* () {
      const first = yield* step(chat(1))
      for (const index of [2, 3]) yield* step(chat(index))
      expect(yield* open).toEqual([false, true, true])
      yield* step(chat(4, 100_000))
      expect(yield* open).toEqual([false, true, true, false])
      expect((yield* step(first.next)).text).toBe("Got A")
    },
  )

  for (const limit of [{ maxParkedBytes: 100_000 }, { maxParked: 3 }]) {
    const loop = always(call("a"), { type: "await" }, call("b"), say("Got {{b}}"))
    test(
      `lets the Runs that fit in ${JSON.stringify(limit)} continue, when more take turns`,
      loop,
      limit,
      function* () {
        const firsts = yield* Effect.forEach([1, 2, 3, 4, 5], (index) => step(chat(index)))
        for (const { next } of firsts) expect((yield* step(next)).ids).toEqual(["b"])
        expect((yield* runs).filter(({ isResume }) => isResume)).toHaveLength(2)
      },
    )
  }

  test(
    "is not cancelled by another chat's result with the same call id",
    always(call("a"), say("{{a}}")),
    {},
    function* () {
      const { next } = yield* step(chat(1))
      yield* step([...chat(2), ...next.slice(1)])
      expect((yield* open)[0]).toBe(true)
    },
  )

  test("is cancelled when its own chat's history was edited", always(call("a"), say("{{a}}")), {}, function* () {
    const { next } = yield* step(chat(1), { chatId: "mine" })
    yield* step([...chat(2), ...next.slice(1)], { chatId: "mine" })
    expect((yield* open)[0]).toBe(false)
  })

  test("holds a chat's wire id for an hour", always(say("Hi")), {}, function* () {
    let { next } = yield* step(GO)
    for (const wait of ["59 minutes", "61 minutes"]) {
      yield* TestClock.adjust(wait)
      next = (yield* step([...next, ...GO])).next
    }
    const [first, second, third] = (yield* runs).map(({ conversationId }) => conversationId)
    expect([second === first, third === first]).toEqual([true, false])
  })
})
