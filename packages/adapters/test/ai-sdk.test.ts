import { AgentError, createCursor, createCursorV3 } from "@caretwire/adapters/AiSdk"
import type { Reply, Step } from "@caretwire/simulator/Scenario"
import { describe, expect, it, onTestFinished } from "vitest"
import { toHostCall } from "../src/internal/aiSdk/request.ts"
import { call, isOldNode, LOOKUP, PNG, say, simulate } from "./support.ts"

const MODEL = "composer-2.5"
const GO = [{ role: "user" as const, content: [{ type: "text" as const, text: "go" }] }]
const UNAVAILABLE: Step = { type: "error", code: "unavailable", message: "Gone away" }
/** Its header makes the SDK's pause between attempts short. */
const BUSY: Reply = { http: { status: 503, headers: { "retry-after": "0" } }, steps: [] }

const starter =
  (load, create) =>
  async (replies: ReadonlyArray<Reply>, options = {}) => {
    const service = await simulate({ replies })
    const cursor = create({ ...service.options, ...options })
    onTestFinished(cursor.close)
    return { service, cursor, model: cursor(MODEL), ai: await load() }
  }

const always = (...steps: ReadonlyArray<Step>): Array<Reply> => [{ times: "always", steps }]

describe.skipIf(isOldNode).each([
  ["ai 7", starter(() => import("ai"), createCursor)],
  ["ai 6", starter(() => import("ai-6"), createCursorV3)],
  ["ai 7 with the provider for 6", starter(() => import("ai"), createCursorV3)],
])("%s", (_, start) => {
  it("streams a tool loop with parallel calls on one Run, with a tool that throws", async () => {
    const { service, model, ai } = await start(
      always(call("a"), call("b"), say("Next. "), call("bad"), say("Got {{a}}")),
    )
    const lookup = ai.tool({
      inputSchema: ai.jsonSchema(LOOKUP.parameters),
      execute: async ({ key }) => (key === "bad" ? Promise.reject(new Error("It broke")) : { key }),
    })
    const steps = await ai.streamText({ model, prompt: "go", tools: { lookup }, stopWhen: ai.stepCountIs(5) }).steps
    expect(steps.map(({ toolCalls }) => toolCalls.map(({ toolCallId }) => toolCallId))).toEqual([
      ["a", "b"],
      ["bad"],
      [],
    ])
    expect(steps.at(-1).text).toBe('Got {"key":"a"}')
    expect(steps.every(({ usage }) => usage.inputTokens > 0)).toBe(true)
    expect(service.runs()).toMatchObject([{ results: [{ isError: false }, { isError: false }, { isError: true }] }])
  })

  it("announces a tool's input, warns of a PDF, and keeps texts apart", async () => {
    const { service, model, ai } = await start(always(call("a")))
    const started = []
    const lookup = ai.tool({
      inputSchema: ai.jsonSchema(LOOKUP.parameters),
      onInputStart: ({ toolCallId }) => void started.push(toolCallId),
    })
    const pdf = { type: "file", mediaType: "application/pdf", data: Buffer.from("%PDF-1.4") }
    const content = [...["one", "two"].map((text) => ({ type: "text", text })), pdf]
    const warnings = await ai.streamText({ model, messages: [{ role: "user", content }], tools: { lookup } }).warnings
    expect([started, warnings]).toMatchObject([["a"], [{ message: expect.stringContaining("application/pdf") }]])
    expect(service.runs()).toMatchObject([{ prompt: expect.stringMatching(/^one\ntwo\n.*pdf/) }])
  })

  it("sends an image from the user and one from a tool", async () => {
    const { service, model, ai } = await start(always(call("a"), say("Two dots")))
    const lookup = ai.tool({
      inputSchema: ai.jsonSchema(LOOKUP.parameters),
      execute: async () => PNG.toString("base64"),
      toModelOutput: ({ output }) => ({
        type: "content",
        value: [{ type: "file-data", mediaType: "image/png", data: output }],
      }),
    })
    const messages = [{ role: "user", content: [{ type: "file", mediaType: "image/png", data: PNG }] }]
    await ai.generateText({ model, messages, tools: { lookup }, stopWhen: ai.stepCountIs(2) })
    const [run] = service.runs()
    expect([run.images, run.results[0].images].map(([{ data }]) => Buffer.from(data))).toEqual([PNG, PNG])
  })

  it("gives structured output", async () => {
    const { service, model, ai } = await start(always(say('```json\n{"key":'), say('"k"}\n```')))
    const request = { model, prompt: "go", output: ai.Output.object({ schema: ai.jsonSchema(LOOKUP.parameters) }) }
    expect([(await ai.generateText(request)).output, await ai.streamText(request).output]).toEqual([
      { key: "k" },
      { key: "k" },
    ])
    expect(service.runs()[0].rules.join()).toContain('"required":["key"]')
  })

  it("cancels the turn on abort", async () => {
    const { service, model, ai } = await start(always(say("So far"), { type: "stall" }))
    const controller = new AbortController()
    const types = []
    for await (const { type } of ai.streamText({ model, prompt: "go", abortSignal: controller.signal }).fullStream) {
      if (type === "text-delta") controller.abort()
      types.push(type)
    }
    expect(types.at(-1)).toBe("abort")
    await service.allClosed()
    expect(service.runs()).toMatchObject([{ isCancelled: true }])
  })

  it.each([
    ["before", [{ type: "error", code: "permission_denied" }], "", "PermissionDenied"],
    ["after", [say("So far"), UNAVAILABLE], "So far", "ServiceFailure"],
  ] as const)("reports an error %s the first token, as both kinds of error", async (_, steps, said, _tag) => {
    const { service, model, ai } = await start(always(...steps))
    const errors = []
    let text = ""
    for await (const delta of ai.streamText({ model, prompt: "go", onError: ({ error }) => void errors.push(error) })
      .textStream)
      text += delta
    expect([text, errors, service.runs().length]).toMatchObject([said, [{ _tag: "AgentError", reason: { _tag } }], 1])
    expect([errors[0] instanceof AgentError, ai.APICallError.isInstance(errors[0])]).toEqual([true, true])
  })

  it("lets the SDK retry when caretwire's own retries are off", async () => {
    const { model, ai } = await start([{ ...BUSY, times: 3 }, ...always(say("Hello"))], { defaults: { retries: 0 } })
    expect((await ai.generateText({ model, prompt: "go", maxRetries: 3 })).text).toBe("Hello")
  })

  it("applies stop sequences and one call at a time", async () => {
    const { model, ai } = await start([{ steps: [say("One E"), say("ND two")] }, { steps: [call("a"), call("b")] }])
    expect((await ai.generateText({ model, prompt: "go", stopSequences: ["END"] })).text).toBe("One ")
    const tools = { lookup: { inputSchema: ai.jsonSchema(LOOKUP.parameters) } }
    const providerOptions = { cursor: { parallelToolCalls: false } }
    expect((await ai.generateText({ model, prompt: "go", tools, providerOptions })).toolCalls).toHaveLength(1)
  })

  it("works in a provider registry", async () => {
    const { cursor, ai } = await start(always(say("Hello")))
    const model = ai.createProviderRegistry({ cursor }).languageModel(`cursor:${MODEL}`)
    expect((await ai.generateText({ model, prompt: "go" })).text).toBe("Hello")
  })
})

describe("the provider", () => {
  it("keeps the texts of an earlier answer apart", () => {
    const content = ["one", "two"].map((text) => ({ type: "text", text }))
    const { request } = toHostCall({}, { prompt: [...GO, { role: "assistant", content }, ...GO] })
    expect(request.messages.slice(1, -1).flatMap(({ content }) => content)).toMatchObject([
      { text: "one" },
      { text: "\ntwo" },
    ])
  })

  const start = starter(async () => (isOldNode ? undefined : import("ai")), createCursor)

  it.skipIf(isOldNode)("keeps an AgentError that it has retried out of the SDK's RetryError", async () => {
    const { model, ai } = await start([{ ...BUSY, times: "always" }], { defaults: { retries: 1 } })
    await expect(ai.generateText({ model, prompt: "go" })).rejects.toBeInstanceOf(AgentError)
  })

  it("warns about settings that the wire cannot carry, and maps both kinds of effort", async () => {
    const { service, cursor } = await start(always(say("Hello")))
    const model = cursor("gpt-5.4-medium")
    const { warnings } = await model.doGenerate({ prompt: GO, temperature: 0, reasoning: "high" })
    expect(warnings).toEqual([{ type: "unsupported", feature: "temperature" }])
    await model.doGenerate({ prompt: GO, providerOptions: { cursor: { reasoningEffort: "low" } } })
    expect(service.runs().map(({ parameters }) => parameters.reasoning)).toEqual(["high", "medium"])
    const unknown = await model.doGenerate({ prompt: GO, providerOptions: { cursor: { reasoningEffort: "ultra" } } })
    expect(unknown.warnings).toEqual([{ type: "unsupported", feature: "reasoningEffort" }])
  })

  it("puts a tool's examples in its description", () => {
    const tool = { type: "function", name: "a", description: "Looks up", inputExamples: [{ input: { key: "plum" } }] }
    expect(toHostCall({}, { prompt: GO, tools: [tool] }).request.tools).toMatchObject([
      { description: 'Looks up\nExamples of its input:\n{"key":"plum"}' },
    ])
  })

  it("tells the model that it lacks another provider's tool, and forces no call to it", () => {
    const tools = [{ type: "provider", id: "other.search", name: "search" }]
    expect(toHostCall({}, { prompt: GO, tools, toolChoice: { type: "tool", toolName: "search" } })).toMatchObject({
      request: { system: expect.stringMatching(/do not have.*search/), toolChoice: "auto" },
      ignored: ["other.search", "toolChoice"],
    })
  })

  it("counts a cached token once, and keeps the bill in its metadata", async () => {
    const billed = { type: "end-turn", inputTokens: 3000, cacheReadTokens: 2400 } as const
    const { model } = await start(always(say("Hello"), billed, { type: "checkpoint", usedTokens: 1000 }))
    expect(await model.doGenerate({ prompt: GO })).toMatchObject({
      usage: { inputTokens: { total: 1000, noCache: 200, cacheRead: 800 } },
      providerMetadata: { cursor: { billed: { inputTokens: 3000, cacheReadTokens: 2400 } } },
    })
  })

  it("cancels the turn when its stream is cancelled during a read", async () => {
    const { service, model } = await start(always(say("So far"), { type: "stall" }))
    const reader = (await model.doStream({ prompt: GO })).stream.getReader()
    while ((await reader.read()).value?.type !== "text-delta");
    await Promise.all([reader.read(), reader.cancel()])
    await service.allClosed()
  })

  it.skipIf(isOldNode)("finishes a broken stream with the reason error", async () => {
    const { model, ai } = await start(always(say("So far"), { type: "close" }))
    expect(await ai.streamText({ model, prompt: "go", onError: () => {} }).finishReason).toBe("error")
  })

  it("is the first create* export of the package's root, and tells opencode of a full context", async () => {
    const root = await import("@caretwire/adapters/index")
    const create = root[Object.keys(root).find((name) => name.startsWith("create"))]
    const service = await simulate({
      replies: always({ type: "error", code: "invalid_argument", kind: "CONVERSATION_TOO_LONG" }),
    })
    const provider = create({ ...service.options, name: "cursor" })
    onTestFinished(provider.close)
    const model = provider.languageModel(MODEL)
    const { responseBody } = await model.doStream({ prompt: GO }).catch((error) => error)
    expect([model.specificationVersion, JSON.parse(responseBody).error.code]).toEqual(["v3", "context_length_exceeded"])
  })
})
