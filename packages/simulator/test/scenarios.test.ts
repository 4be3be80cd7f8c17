import { AiService } from "@caretwire/protocol/shared/AiServerV1"
import { Code, createClient } from "@connectrpc/connect"
import { Schema } from "effect"
import { expect, it } from "vitest"
import { Scenario } from "../src/index.ts"
import { connect, entry, headers, resume, say, tool, turn } from "./support.ts"

it("chooses a reply by the tools, the history, the model and the kind of Run", async () => {
  const matches = [{ tools: ["add"] }, { history: ['a "quote"'] }, { model: "glm-5" }, { isResume: true }, {}]
  const replies = matches.map((match, index) => ({ match, times: "always", steps: [say(`${index}`)] }))
  const server = await connect({ replies })
  const requests = [{}, resume, { model: "glm-5" }, { history: [entry("user", 'say a "quote"')] }]
  let texts = ""
  for (const request of requests) texts += (await turn(server, request)).text
  expect([texts, server.simulator.unused()]).toEqual(["4321", [replies[0]]])
  expect((await turn(server, { tools: [tool("add")] })).text).toBe("0")
})

const family = (modelId, id, value) => ({ requestedModel: { modelId, parameters: [{ id, value }] } })

it.each([
  ["composer-2.5-fast", family("composer-2.5", "fast", "true"), true],
  ["composer-2.5-fast", family("composer-2.5", "fast", "false"), false],
  ["gpt-5.4-high", family("gpt-5.4", "reasoning", "high"), true],
  ["gpt-5.4-high", family("gpt-5.4", "reasoning", "low"), false],
  ["gpt-5.4", family("gpt-5.4", "reasoning", "low"), true],
  ["glm-5-thinking", { model: "glm-5", modelDetails: { modelId: "glm-5-thinking" } }, true],
  ["auto", { model: "default" }, true],
])("matches the model %s against %j: %s", async (model, request, isMatch) => {
  const server = await connect({ replies: [{ match: { model }, steps: [say("true")] }, { steps: [say("false")] }] })
  expect((await turn(server, request)).text).toBe(`${isMatch}`)
})

it("refuses in a strict scenario the Run that it would improvise, and reports it", async () => {
  const reports = []
  const onRun = (run) => reports.push(run.refusal)
  const server = await connect({ isStrict: true, replies: [{ when: "other", steps: [] }] }, { onRun })
  await expect(turn(server, { tools: [tool("add")] })).rejects.toMatchObject({ code: Code.FailedPrecondition })
  await expect
    .poll(() => reports)
    .toEqual(['no reply of the strict scenario fits "add 2 and 3" (model: composer-2; tools: add)'])
})

it.each([
  [{ type: "call", id: "a", name: "sub" }, "calls sub, which the client does not offer (tools: add)"],
  [say("It is {{typo}}."), "says {{typo}}, but no call with that id has a result"],
])("refuses %j in a strict scenario, and says why", async (step, why) => {
  const server = await connect({ isStrict: true, replies: [{ steps: [step] }] })
  await expect(turn(server, { tools: [tool("add")] })).rejects.toThrow(why)
})

it("lets a strict scenario force an unknown tool, and say other text in double braces", async () => {
  const steps = [{ type: "call", id: "a", name: "sub", isForced: true }, say("style={{ top: 0 }}")]
  const server = await connect({ isStrict: true, replies: [{ steps }] })
  expect(await turn(server)).toMatchObject({ text: "style={{ top: 0 }}", log: { results: [{ id: "a" }] } })
})

it("ends a resume with nothing, and continues the turn at the next message", async () => {
  const steps = [{ type: "call", id: "a", name: "weigh" }, say("It is {{a}}.")]
  const server = await connect({ emptyResumes: true, replies: [{ when: "heavy", steps }] })
  const history = [
    entry("user", "How heavy?"),
    { role: "assistant", content: [{ type: "tool-call", toolCallId: "a" }] },
    { role: "tool", content: [{ type: "tool-result", toolCallId: "a", result: "340 g" }] },
  ]
  expect(await turn(server, { history, ...resume })).toMatchObject({ text: "", log: { hasEndedTurn: true } })
  expect((await turn(server, { history, prompt: "Continue." })).text).toBe("It is 340 g.")
})

it.each(["cursor-grok-4.5", "glm-5", "muse-spark-1", "composer-2.5", "composer-2"])("accepts %s", async (model) =>
  expect((await turn(await connect(), { model })).log).toMatchObject({ model, hasEndedTurn: true }),
)

it("refuses a retired model, and suggests its successor", async () => {
  const { details } = await turn(await connect({ retiredModels: { "composer-2": "composer-2.5" } })).catch(
    (error) => error,
  )
  expect(details[0].debug).toMatchObject({
    error: "ERROR_MODEL_NO_LONGER_SUPPORTED",
    details: { buttons: [{ switchModel: { suggestedModel: "composer-2.5" } }] },
  })
})

it.each([
  [true, ["Kimi"]],
  [false, []],
])("with the routed model flag %s, reports Auto's choice as %j", async (clientSupportsRoutedModelUpdate, names) => {
  const { of } = await turn(await connect({ routedModel: "Kimi" }), {
    model: "default",
    clientSupportsRoutedModelUpdate,
  })
  expect(of("routedModel").map(({ displayName }) => displayName)).toEqual(names)
})

it("lists a family's variants, and accepts only their parameters", async () => {
  const server = await connect({
    families: [{ name: "sage", contextTokens: 9, variants: [{ id: "sage-deep", parameters: { depth: "2" } }] }],
  })
  const { models } = await createClient(AiService, server.transport).availableModels(
    { useModelParameters: true },
    { headers },
  )
  expect(models).toMatchObject([{ name: "sage", contextTokenLimit: 9, variants: [{ legacySlug: "sage-deep" }] }])
  const ask = (value) => turn(server, { requestedModel: { modelId: "sage", parameters: [{ id: "depth", value }] } })
  expect((await ask("2")).log.violations).toEqual([])
  await expect(ask("3")).rejects.toMatchObject({ code: Code.NotFound })
})

it("serves the plan's usage, and fails the routes that the scenario names", async () => {
  const { url, client } = await connect({ failingRoutes: { GetUsableModels: 503 } })
  const usage = await fetch(`${url}/aiserver.v1.DashboardService/GetCurrentPeriodUsage`, {
    method: "POST",
    headers,
    body: "{}",
  })
  expect(await usage.json()).toMatchObject({
    billingCycleEnd: expect.stringMatching(/^\d+$/),
    planUsage: { totalPercentUsed: 25 },
  })
  await expect(client.getUsableModels({}, { headers })).rejects.toMatchObject({ code: Code.Unavailable })
})

it.each([
  [{ type: "exec", name: "fetc" }, /"fetch"/],
  [{ type: "exec", name: "fetch", args: { ulr: "u" } }, /ulr/],
])("refuses the step %j", (step, message) =>
  expect(() => Schema.decodeUnknownSync(Scenario.Scenario)({ replies: [{ steps: [step] }] })).toThrow(message),
)
