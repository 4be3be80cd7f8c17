import { Message, Steps } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { call, fail, inTime, outline, runs, say, simulated, turn, worker } from "./support.ts"

const ok = { steps: [say("ok")], times: "always" }
const failing = (code, more) => ({ steps: [fail(code, more)] })

it.effect("spends one budget on every kind of passing fault", () =>
  Effect.gen(function* () {
    const { error, of } = yield* turn({ retries: 2 })
    expect(of("retry").map(({ reason }) => reason)).toEqual(["ServiceFailure", "Network"])
    expect([error.reason._tag, error.requestId]).toEqual(["Incomplete", (yield* runs)[2].requestId])
  }).pipe(simulated([failing("unavailable"), { steps: [{ type: "drop" }] }, { steps: [{ type: "close" }] }, ok])),
)

it.effect("honours Retry-After", () =>
  Effect.map(turn(), ({ of, text }) => expect([of("retry")[0].delayMs, text]).toEqual([7000, "ok"])).pipe(
    simulated([{ http: { status: 429, headers: { "retry-after": "7" } }, steps: [] }, ok]),
  ),
)

it.effect("waits for a running tool, resumes, and answers its repeated call from memory", () =>
  Effect.gen(function* () {
    const { started, tools } = worker("3 seconds")
    expect((yield* turn({ tools })).text).toBe("Before. did a")
    const [first, second] = yield* runs
    expect([started, second.isResume, second.conversationId]).toEqual([["a"], true, first.conversationId])
    expect(outline(second)).toEqual(["user: hi", "assistant: Before.  call a", "tool: did a"])
  }).pipe(
    simulated([
      { steps: [say("Before. "), call("a"), { type: "reset" }] },
      { steps: [say("Before. "), call("a"), say("{{a}}")], repeatsCalls: true },
    ]),
  ),
)

it.effect("never replays text, and hands over what it had", () =>
  Effect.gen(function* () {
    const { error } = yield* turn()
    expect([error.partial.text, error.partial.usage.outputTokens, (yield* runs).length]).toEqual(["Half", 3, 1])
  }).pipe(simulated([{ steps: [say("Half"), { type: "tokens", count: 3 }, { type: "drop" }] }, ok])),
)

it.effect("renews a refused token once", () =>
  Effect.gen(function* () {
    expect(yield* turn()).toMatchObject({ text: "ok", remedies: ["refresh-token"] })
    const simulator = yield* Simulator.Simulator
    simulator.add({ ...failing("unauthenticated"), times: "always" })
    expect(yield* turn()).toMatchObject({ error: { reason: { _tag: "Unauthenticated" } }, remedies: ["refresh-token"] })
    expect(simulator.exchanges()).toBe(3)
  }).pipe(
    simulated([{ steps: [{ type: "expire-token" }, fail("unauthenticated")] }, { steps: [say("ok")] }], {
      credentials: Credentials.layerApiKey("key"),
    }),
  ),
)

it.effect("takes a new conversation id for a bare resource_exhausted, once, and keeps the history", () =>
  Effect.gen(function* () {
    yield* turn({ conversation: "c" })
    const { error, remedies } = yield* turn({ conversation: "c", prompt: "more" })
    expect([error.reason._tag, remedies]).toEqual(["AmbiguousExhaustion", ["new-conversation-id"]])
    const [first, second, third] = yield* runs
    expect([second, third].map((run) => run.conversationId === first.conversationId)).toEqual([true, false])
    expect(outline(third)).toEqual(["user: hi", "assistant: ok"])
    expect((yield* turn({ conversation: "c", prompt: "more" })).remedies).toEqual([])
  }).pipe(simulated([{ steps: [say("ok")] }, { ...failing("resource_exhausted"), times: "always" }])),
)

it.effect("reports a full context with its figures, and compacts only when given a way", () =>
  Effect.gen(function* () {
    yield* turn({ conversation: "c" })
    const { error } = yield* turn({ conversation: "c" })
    expect(error.reason).toMatchObject({ _tag: "ContextOverflow", contextTokens: 999, contextLimit: 1000 })
    const compact = () => Effect.succeed([Message.user("summary"), Message.assistant("noted")])
    expect(yield* turn({ conversation: "c", compact })).toMatchObject({ text: "ok", remedies: ["compact"] })
    expect(outline((yield* runs).at(-1))).toEqual(["user: summary", "assistant: noted"])
  }).pipe(
    simulated([
      { steps: [say("ok"), { type: "end-turn" }, { type: "checkpoint", usedTokens: 999, maxTokens: 1000 }] },
      { ...failing("resource_exhausted"), times: 2 },
      ok,
    ]),
  ),
)

it.effect("refuses a history past the ceiling before it sends anything", () =>
  Effect.gen(function* () {
    const history = Array.from({ length: 100 }, () => [Message.user("q"), Message.assistant("a")]).flat()
    expect((yield* turn({ history, model: "gpt-5.4" })).error.reason).toMatchObject({
      _tag: "ContextOverflow",
      entries: 201,
    })
    expect(yield* runs).toEqual([])
  }).pipe(simulated([ok])),
)

it.effect("falls back to the listed id of a GPT model, and shows what it sent", () =>
  Effect.gen(function* () {
    const { error, remedies } = yield* turn({ model: "gpt-5.4-high" })
    expect((yield* runs).map(({ model, parameters }) => [model, parameters])).toEqual([
      ["gpt-5.4", { reasoning: "high" }],
      ["gpt-5.4-high", {}],
    ])
    expect([remedies, error.message]).toEqual([["listed-model-id"], expect.stringContaining("gpt-5.4-high")])
  }).pipe(simulated([], { scenario: { models: ["composer-2"] } })),
)

it.effect("chooses a listed sibling for an effort, or says which there are", () =>
  Effect.gen(function* () {
    yield* turn({ model: "grok-low", effort: "high" })
    expect((yield* runs)[0].model).toBe("grok-high")
    expect((yield* turn({ model: "grok-low", effort: "max" })).error.message).toContain("Choose from low, high")
  }).pipe(simulated([ok], { scenario: { models: ["grok-low", "grok-high", "grok-max-fast"] } })),
)

it.effect("rebuilds from the history when a blob is missing", () =>
  Effect.map(turn(), (outcome) => expect(outcome).toMatchObject({ text: "ok", remedies: ["drop-checkpoint"] })).pipe(
    simulated([failing("internal", { message: "Blob not found" }), ok]),
  ),
)

it.effect("tries text-only steps and then a continue message for a third-party model", () =>
  Effect.gen(function* () {
    const outcome = yield* turn({ model: "claude-4.5-sonnet", ...worker() })
    expect(outcome).toMatchObject({ text: "ok", remedies: [undefined, "text-only-steps", "continue-message"] })
    expect((yield* runs).at(-1)).toMatchObject({ prompt: "Continue.", isResume: false })
  }).pipe(
    simulated([
      { steps: [call("a"), { type: "await" }, { type: "reset" }] },
      { ...failing("invalid_argument"), times: 2 },
      ok,
    ]),
  ),
)

it.effect.each([
  ["QuotaExceeded", { kind: "PRO_USER_USAGE_LIMIT" }],
  ["PlanRestricted", { kind: "RATE_LIMITED_CHANGEABLE", detail: "Free plans can only use Auto" }],
  ["OutdatedClient", { kind: "OUTDATED_CLIENT" }],
  ["VendorFailure", { kind: "PROVIDER_ERROR", additionalInfo: { providerStatusCode: "400" } }],
])("reports %s at once, in the server's words", ([reason, details]) =>
  Effect.map(turn(), ({ error, remedies }) =>
    expect([error.reason._tag, error.message, remedies]).toEqual([reason, expect.stringContaining("The title"), []]),
  ).pipe(simulated([failing("resource_exhausted", { title: "The title", ...details }), ok])),
)

it.effect("renews a refused token for the next turn, when this one has no attempt left", () =>
  Effect.gen(function* () {
    expect((yield* turn({ retries: 0 })).error.message).toMatch(/has since been renewed/)
    expect((yield* turn({ retries: 0 })).text).toBe("ok")
  }).pipe(
    simulated([{ steps: [{ type: "expire-token" }, fail("unauthenticated")] }, ok], {
      credentials: Credentials.layerApiKey("key"),
      scenario: { auth: { apiKeys: ["key"] } },
    }),
  ),
)

it.effect("does not time a step out after its finish, however slowly that is read", () =>
  Effect.gen(function* () {
    const step = (yield* Steps.Steps).stream({ messages: [Message.user("hi")], deadlines: { turn: "1 minute" } })
    const slowly = Stream.tap(step, ({ type }) => Effect.sleep(type === "finish" ? "2 minutes" : 0))
    expect((yield* inTime(Stream.runCollect(slowly))).map(({ type }) => type)).toEqual(["text", "finish"])
  }).pipe(simulated([ok])),
)
