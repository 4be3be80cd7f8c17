import * as EffectAi from "@caretwire/adapters/EffectAi"
import * as NodeAgent from "@caretwire/agent/NodeAgent"
import type { Step } from "@caretwire/simulator/Scenario"
import * as Simulator from "@caretwire/simulator/Simulator"
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Chat, LanguageModel, Prompt, Tool, Toolkit } from "effect/ai"
import { toHostCall } from "../src/internal/effectAi/request.ts"
import { call, say } from "./support.ts"

const playing = (...steps: ReadonlyArray<Step>) =>
  Effect.provide(
    EffectAi.model("composer-2.5").pipe(
      Layer.provide(NodeAgent.layerMemory({ defaults: { retries: 0 } })),
      Layer.provideMerge(Simulator.layer({ replies: [{ steps }] })),
    ),
  )

const runs = Simulator.Simulator.useSync((simulator) => simulator.runs())

const Tools = Toolkit.make(
  Tool.make("lookup", {
    parameters: Schema.Struct({ key: Schema.String }),
    success: Schema.Struct({ value: Schema.String }),
    failure: Schema.String,
    failureMode: "return",
  }),
)
const Handlers = Tools.toLayer({
  lookup: ({ key }) => (key === "bad" ? Effect.fail("No such key") : Effect.succeed({ value: key.toUpperCase() })),
})

it.live("runs a Chat with a Toolkit on one stream, and marks a tool's failure", () =>
  Effect.gen(function* () {
    const chat = yield* Chat.empty
    yield* chat.generateText({ prompt: "go", toolkit: Tools })
    const last = yield* chat.generateText({ prompt: [], toolkit: Tools })
    expect(last.text).toBe('Got {"value":"A"}')
    expect(yield* runs).toMatchObject([{ results: [{ isError: false }, { isError: true, text: "No such key" }] }])
  }).pipe(Effect.provide(Handlers), playing(call("a"), call("bad"), say("Got {{a}}"))),
)

it.live("holds no timer that keeps the process alive while a turn is parked", () =>
  Effect.gen(function* () {
    const timers = (): number => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length
    const before = timers()
    const { finishReason } = yield* LanguageModel.generateText({ prompt: "go", toolkit: Tools })
    expect(finishReason).toBe("tool-calls")
    yield* Effect.yieldNow
    // The test runner has one timer of its own that comes and goes.
    expect(timers()).toBeLessThanOrEqual(before + 1)
  }).pipe(Effect.provide(Handlers), playing(call("a"))),
)

const City = Schema.Struct({ city: Schema.String, people: Schema.Int })

for (const [form, answer] of Object.entries({
  bare: '{"city":"Oslo","people":7}',
  "in a fence": 'Here {it} is:\n```json\n{"city":"Oslo","people":7}\n```\nDone.',
  corrected: '```json\n{"city":"Rome","people":1}\n```\nNo:\n```json\n{"city":"Oslo","people":7}\n```',
  "among words": 'See [1]: {"city":"Oslo","people":7}. Done.',
})) {
  it.live(`reads structured output that is ${form}`, () =>
    Effect.gen(function* () {
      const { value } = yield* LanguageModel.generateObject({ prompt: "A city", schema: City })
      expect(value).toEqual({ city: "Oslo", people: 7 })
      expect((yield* runs)[0]?.rules.join()).toContain('"people"')
    }).pipe(playing(say(answer.slice(0, 9)), say(answer.slice(9)))),
  )
}

it.live("reads the JSON forms that it showed the model", () =>
  Effect.gen(function* () {
    const schema = Schema.Struct({ note: Schema.optional(Schema.String), at: Schema.Date })
    expect((yield* LanguageModel.generateObject({ prompt: "When", schema })).value).toEqual({ at: new Date(0) })
  }).pipe(playing(say('{"note":null,"at":"1970-01-01T00:00:00Z"}'))),
)

it.live.each(['{"city":1}', 'It could be {"city":"Oslo","people":7}, but I refuse.'])(
  "fails on the output %s",
  (answer) =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(LanguageModel.generateObject({ prompt: "A city", schema: City }))
      expect(error.reason._tag).toBe("StructuredOutputError")
    }).pipe(playing(say(answer))),
)

it.live("gives a used-up quota its own reason, with the service's words", () =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(LanguageModel.generateText({ prompt: "go" }))
    expect(error.reason).toMatchObject({
      _tag: "QuotaExhaustedError",
      metadata: { cursor: { reason: "QuotaExceeded", message: expect.stringContaining("All used") } },
    })
  }).pipe(playing({ type: "error", code: "resource_exhausted", kind: "PRO_USER_USAGE_LIMIT", detail: "All used" })),
)

it.live("warns when a forced call is not made", () =>
  Effect.gen(function* () {
    const { content } = yield* LanguageModel.generateText({ prompt: "go", toolkit: Tools, toolChoice: "required" })
    expect(content.at(-1)?.metadata).toMatchObject({
      cursor: { notices: [{ kind: "warning", text: expect.stringContaining("made no call") }] },
    })
  }).pipe(Effect.provide(Handlers), playing(say("No"))),
)

it.live("names a file that it cannot carry, and leaves a later system message at its place", () =>
  Effect.gen(function* () {
    const content = [
      Prompt.makePart("file", { mediaType: "application/pdf", fileName: "jam.pdf", data: new Uint8Array(4) }),
      Prompt.makePart("file", { mediaType: "image/png", data: new URL("http://127.0.0.1/cat.png") }),
      Prompt.makePart("file", { mediaType: "image/*", data: new Uint8Array([0xff, 0xd8, 0xff]) }),
    ]
    const prompt = [Prompt.makeMessage("user", { content }), Prompt.makeMessage("system", { content: "Be brief." })]
    yield* LanguageModel.generateText({ prompt })
    expect(yield* runs).toMatchObject([
      {
        prompt: expect.stringMatching(/Left out.*jam\.pdf.*\n.*Left out.*cat\.png.*\n.*Be brief/),
        images: [{ mediaType: "image/jpeg" }],
      },
    ])
  }).pipe(playing(say("ok"))),
)

it("tells the model that it lacks another provider's tool, and forces no call to it", () => {
  const tools = [Tool.providerDefined({ id: "other.search", customName: "search", providerName: "search" })()]
  const options = { prompt: Prompt.make("go"), tools, toolChoice: { tool: "search" }, responseFormat: { type: "text" } }
  expect(toHostCall({}, options)).toMatchObject({
    request: { system: expect.stringMatching(/do not have.*search/), toolChoice: "auto" },
    ignored: ["other.search", "toolChoice"],
  })
})
