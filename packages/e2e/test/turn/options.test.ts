import { readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { createCursorV3 } from "@caretwire/adapters/AiSdk"
import { createOpencodeProvider } from "@caretwire/adapters"
import { createClient } from "@caretwire/adapters/PromiseClient"
import { Agent, Compaction, ConversationStore, Message, NodeAgent, Steps } from "@caretwire/agent"
import * as TurnOptions from "@caretwire/agent/shared/TurnOptions"
import { describe, expect, it } from "@effect/vitest"
import { Duration, Effect, Layer, Stream } from "effect"
import { call, fail, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const ok = { steps: [say("ok")], times: 99 }
const refusal = (advice) => ({ reason: { _tag: "InvalidInput" }, message: expect.stringContaining(advice) })
const step = (request) =>
  Steps.Steps.use((steps) => inTime(Stream.runDrain(steps.stream({ messages: [Message.user("hi")], ...request }))))

describe("a bad option is refused before anything is sent", () => {
  const mistakes = [
    [{ polcy: () => {} }, "polcy is not an option. Did you mean "],
    [{ Retries: 1 }, "retries?"],
    [{ deadlines: { idel: 5 } }, "deadlines.idle?"],
    [{ limits: { callsPerturn: 5 } }, "limits.callsPerTurn?"],
    [{ compaction: { modle: "a" } }, "compaction.model?"],
    [{ historyCeiling: { entry: 1 } }, "The options are bytes, entries."],
    [{ constructor: 1 }, "constructor is not an option"],
    [{ policy: "ask" }, "policy must be a function"],
    [{ whenBusy: "queue" }, "whenBusy must be one of wait, fail"],
    [{ deadlines: { turn: "soon" } }, "deadlines.turn must be a duration"],
    [{ limits: 5 }, "limits must be an object"],
  ]
  it.effect.each(mistakes)("in a turn: %j", ([options, advice]) =>
    Effect.gen(function* () {
      expect([(yield* turn(options)).error, yield* runs]).toMatchObject([refusal(advice), []])
    }).pipe(simulated([ok])),
  )
  it.effect.each(mistakes)("in the Layer's defaults: %j", ([defaults, advice]) =>
    Effect.gen(function* () {
      const errors = [(yield* turn()).error, yield* Effect.flip(step())]
      expect([errors, yield* runs]).toMatchObject([[refusal(advice), refusal(advice)], []])
    }).pipe(simulated([ok], { defaults })),
  )
  it.each(mistakes)("in the Promise client: %j", async (options, advice) => {
    const local = { baseUrl: "http://127.0.0.1:9", accessToken: "none", modelCache: false }
    await expect(createClient(local).run({ prompt: "hi", ...options })).rejects.toMatchObject(refusal(advice))
    await expect(createClient({ ...local, defaults: options }).run("hi")).rejects.toMatchObject(refusal(advice))
  })

  it.effect.each([
    ["a tool", Agent.run({ prompt: "hi", tools: [{ name: "a", run() {}, needApproval: true }] }), "needsApproval?"],
    ["run", Agent.run({ prompt: "hi", toolKit: {} }), "toolkit?"],
    ["generate", Agent.generate({ prompt: "hi", repair: 1 }), "repairs?"],
    ["a step", step({ toolchoice: "none" }), "toolChoice?"],
    ["a step's powers", step({ policy() {} }), "policy is not an option"],
    ["a summary", Compaction.compact("c", { instruction: "x" }), "instructions?"],
    ["the Layer", Layer.build(NodeAgent.layer({ accesToken: "x" })), "accessToken?"],
    ["the Layer's deadlines", Layer.build(NodeAgent.layer({ deadlines: { conect: 1 } })), "deadlines.connect?"],
  ])("in %s", ([, effect, advice]) =>
    Effect.map(Effect.flip(effect), (error) => expect(error).toMatchObject(refusal(advice))).pipe(simulated([ok])),
  )
  it.each([
    [{ alow: ["write"] }, "workspace.allow?"],
    [{ limits: { readByte: 1 } }, "workspace.limits.readBytes?"],
  ])("in a workspace: %j", async (options, advice) => {
    const client = createClient({ baseUrl: "http://127.0.0.1:9", accessToken: "none", modelCache: false })
    await expect(client.run({ prompt: "hi", workspace: { root: ".", ...options } })).rejects.toMatchObject(
      refusal(advice),
    )
  })
  it.effect("in the Layer in memory", () =>
    Effect.map(turn(), ({ error }) => expect(error).toMatchObject(refusal("defaults?"))).pipe(
      simulated([ok], { defualts: {} }),
    ),
  )
  it("in an adapter, while what a host adds for itself passes", async () => {
    const local = { baseUrl: "http://127.0.0.1:9", accessToken: "none", modelCache: false }
    const prompt = [{ role: "user", content: [{ type: "text", text: "hi" }] }]
    const cursor = createCursorV3(local)
    await expect(cursor("a", { efort: "low" }).doGenerate({ prompt })).rejects.toThrow("effort?")
    await expect(cursor("a").doGenerate({ prompt, providerOptions: { cursor: { chatID: "a" } } })).rejects.toThrow(
      "chatId?",
    )
    const hosted = createOpencodeProvider({ ...local, name: "cursor", fetch, defaults: { retries: 0 } })
    const providerOptions = { cursor: { promptCacheKey: "a", reasoningSummary: "auto" } }
    await expect(hosted.languageModel("auto").doGenerate({ prompt, providerOptions })).rejects.toMatchObject({
      reason: { _tag: "Network" },
    })
  })
})

describe("a default", () => {
  const scenario = { models: ["grok-low", "grok-high", "other-low", "other-high", "plain"] }
  const modelsOf = (...models) =>
    Effect.gen(function* () {
      for (const model of models) expect((yield* turn({ model })).error).toBeUndefined()
      return (yield* runs).map(({ model }) => model)
    })

  it.effect("effort goes with its model", () =>
    Effect.gen(function* () {
      const sent = yield* modelsOf(undefined, "grok-low", "plain", "other-low")
      yield* step({ model: "other-low" })
      expect([sent, (yield* runs)[4].model]).toEqual([["grok-high", "grok-high", "plain", "other-low"], "other-low"])
    }).pipe(simulated([ok], { scenario, defaults: { model: "grok-low", effort: "high" } })),
  )

  it.effect("effort with no model is used by the models that have it", () =>
    Effect.gen(function* () {
      expect(yield* modelsOf("grok-low", "plain")).toEqual(["grok-high", "plain"])
      expect((yield* turn({ model: "plain", effort: "high" })).error).toMatchObject(refusal("no effort high"))
    }).pipe(simulated([ok], { scenario, defaults: { effort: "high" } })),
  )

  it.effect("limit stays when a turn sets another", () =>
    Effect.gen(function* () {
      const { error } = yield* turn({ ...worker(), limits: { concurrentCalls: 1, callsPerTurn: undefined } })
      expect(error.reason).toEqual({ _tag: "CallLimit", limit: 0 })
    }).pipe(simulated([{ steps: [call("a")] }], { defaults: { limits: { callsPerTurn: 0 } } })),
  )

  const used = []
  const spy = (name) => () => Effect.sync(() => (used.push(name), true))
  it.effect("power is not inherited by a summary", () =>
    Effect.gen(function* () {
      const history = [Message.user("a"), Message.assistant("b")]
      yield* turn({ history })
      yield* inTime(Compaction.summarise(history))
      const [own, summary] = (yield* runs).map((run) => JSON.stringify(run))
      for (const sign of [/web_search_tool/, /ask_question/, /Be brief/])
        expect([sign.test(own), sign.test(summary)]).toEqual([true, false])
      expect(used).toEqual(["approve"])
    }).pipe(
      simulated([{ steps: [{ type: "query", name: "web_search" }, say("ok")], times: 2, isPlain: true }], {
        defaults: { system: "Be brief", approve: spy("approve"), onQuestion: spy("onQuestion") },
      }),
    ),
  )
})

describe("a huge result", () => {
  const huge = `A${"x".repeat(2_000_000)}Z`
  const tools = [{ name: "work", run: () => Effect.succeed(huge) }]

  it.effect("is stored whole, and replayed short on the default model", () =>
    Effect.gen(function* () {
      const { of } = yield* turn({ conversation: "c", tools })
      expect(Message.textOf(of("finish")[0].messages[2]) === huge).toBe(true)
      yield* turn({ conversation: "c" })
      yield* turn({ conversation: "c", limits: { resultBytes: Infinity } })
      const [, short, whole] = (yield* runs).map((run) => outline(run)[2])
      expect([short.length < 132_000, whole.length > huge.length]).toEqual([true, true])
      expect(short).toMatch(/^tool: Ax+\n\[Cut: .*range of lines.*\]\nx+Z$/)
    }).pipe(simulated([{ steps: [call("a"), say("ok")] }, ok])),
  )

  it.effect("that overflows the context is in the error's figures", () =>
    Effect.gen(function* () {
      const { reason, message } = (yield* turn({ tools })).error
      expect([reason._tag, reason.entries, reason.bytes > huge.length]).toEqual(["ContextOverflow", 3, true])
      expect(message).toContain(`3 entries and ${reason.bytes} bytes`)
    }).pipe(
      simulated([
        { steps: [call("a"), { type: "await" }, fail("invalid_argument", { message: "prompt is too long" })] },
      ]),
    ),
  )
})

describe("a store that hangs", () => {
  const hang = Effect.uninterruptible(Effect.never)
  const over = (change) => (effect) =>
    Effect.gen(function* () {
      const store = yield* ConversationStore.ConversationStore
      const lease = (name, whenBusy) => Effect.flatMap(store.lease(name, whenBusy), change)
      const hanging = Layer.succeed(ConversationStore.ConversationStore, { ...store, lease })
      return yield* Effect.provide(effect, Layer.provideMerge(Layer.fresh(Agent.layer()), hanging))
    })

  it.effect.each([[[say("ok")]], [[call("a"), say("ok")]]])("in a save fails the turn in time (%#)", ([steps]) => {
    let appends = 0
    return Effect.gen(function* () {
      const { started, tools } = worker()
      const { error } = yield* turn({ conversation: "c", tools })
      expect([error.reason._tag, error.partial.messages.length > 1, started, appends]).toEqual([
        "StoreUnavailable",
        true,
        [],
        1,
      ])
    }).pipe(
      over((lease) =>
        Effect.succeed({
          ...lease,
          append: (entry) => (entry.messages.length === 0 ? lease.append(entry) : (appends++, hang)),
        }),
      ),
      simulated([{ steps }]),
    )
  })

  it.effect("in its release does not keep a saved turn from finishing", () =>
    Effect.map(turn({ conversation: "c" }), ({ text }) => expect(text).toBe("ok")).pipe(
      over((lease) =>
        Effect.as(
          Effect.addFinalizer(() => hang),
          lease,
        ),
      ),
      simulated([ok]),
    ),
  )
})

it.effect("a conversation that the store in memory dropped fails until it is removed", () =>
  Effect.gen(function* () {
    const store = yield* ConversationStore.ConversationStore
    for (const conversation of ["a", "b"]) yield* turn({ conversation })
    expect((yield* turn({ conversation: "a" })).error).toMatchObject({
      reason: { _tag: "StoreUnavailable" },
      isRetryable: false,
    })
    expect([(yield* runs).length, yield* store.remove("a"), (yield* turn({ conversation: "a" })).text]).toEqual([
      2,
      true,
      "ok",
    ])
  }).pipe(
    Effect.provide(
      Layer.provideMerge(Layer.fresh(Agent.layer()), ConversationStore.layerMemory({ maxConversations: 1 })),
    ),
    simulated([ok]),
  ),
)

it("the docs' table of settings is the code's", async () => {
  const page = fileURLToPath(new URL("../../../../docs/agent.md", import.meta.url))
  const text = readFileSync(page, "utf8")
  const shown = ({ kind, fallback }) => {
    if (fallback === undefined) return ""
    if (fallback === Infinity) return "none"
    return kind.words.includes("duration")
      ? Duration.format(Duration.millis(fallback))
      : `\`${JSON.stringify(fallback)}\``
  }
  // The last column is written by hand.
  const meaningOf = (name) =>
    text
      .split("\n")
      .findLast((line) => line.startsWith(`| \`${name}\` |`))
      ?.split(" | ")
      .at(-1)
  const rows = Object.entries(TurnOptions.defaults).flatMap(([name, row]) =>
    (row.combines === "merges"
      ? Object.entries(row.fields).map(([field, own]) => [`${name}.${field}`, own])
      : [[name, row]]
    ).map(
      ([path, own]) =>
        `| \`${path}\` | ${shown(own)} | ${row.combines} | ${row.heirs.join(", ")} | ${meaningOf(path) ?? "? |"}`,
    ),
  )
  const table = [
    "| setting | default | a turn's value | also used by | meaning |",
    "|---|---|---|---|---|",
    ...rows,
  ].join("\n")
  await expect(text.replace(/(?<=<!-- settings -->\n)[^]*?(?=<!-- \/settings -->)/, `${table}\n`)).toMatchFileSnapshot(
    page,
  )
  expect(rows.filter((row) => row.endsWith("? |"))).toEqual([])
})
