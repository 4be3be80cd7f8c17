import { createCursor } from "@caretwire/adapters/AiSdk"
import type { Step } from "@caretwire/simulator/Scenario"
import { describe, expect, it, onTestFinished } from "vitest"
import { call, isOldNode, LOOKUP, say, simulate } from "./support.ts"

const start = async (...steps: ReadonlyArray<Step>) => {
  const service = await simulate({ replies: [{ times: "always", steps }] })
  const cursor = createCursor(service.options)
  onTestFinished(cursor.close)
  return { service, cursor, ai: await import("ai") }
}

describe.skipIf(isOldNode)("the AI SDK", () => {
  it("runs its own tool loop on one stream, with a tool that throws", async () => {
    const { service, cursor, ai } = await start(call("a"), say("Next. "), call("bad"), say("Got {{a}}"))
    const lookup = ai.tool({
      inputSchema: ai.jsonSchema<{ key: string }>(LOOKUP.parameters),
      execute: async ({ key }) => (key === "bad" ? Promise.reject(new Error("It broke")) : { key }),
    })
    const result = ai.streamText({
      model: cursor("composer-2"),
      prompt: "go",
      tools: { lookup },
      stopWhen: ai.isStepCount(5),
    })
    expect((await result.finalStep).text).toBe('Got {"key":"a"}')
    expect(service.runs()).toMatchObject([{ results: [{ isError: false }, { isError: true }] }])
  })

  it("gives structured output", async () => {
    const { cursor, ai } = await start(say('```json\n{"key":"k"}\n```'))
    const output = ai.Output.object({ schema: ai.jsonSchema(LOOKUP.parameters) })
    expect((await ai.generateText({ model: cursor("composer-2"), prompt: "go", output })).output).toEqual({ key: "k" })
  })

  it("warns about settings that the wire cannot carry, and maps reasoning to an effort", async () => {
    const { service, cursor } = await start(say("Hello"))
    const prompt = [{ role: "user" as const, content: [{ type: "text" as const, text: "go" }] }]
    const { warnings } = await cursor("gpt-5.4-medium").doGenerate({ prompt, temperature: 0, reasoning: "high" })
    expect(warnings).toEqual([{ type: "unsupported", feature: "temperature" }])
    expect(service.runs()).toMatchObject([{ model: "gpt-5.4", parameters: { reasoning: "high" } }])
  })

  it("cancels the turn when its stream is cancelled during a read", async () => {
    const { service, cursor } = await start(say("So far"), { type: "stall" })
    const { stream } = await cursor("composer-2").doStream({
      prompt: [{ role: "user", content: [{ type: "text", text: "go" }] }],
    })
    const reader = stream.getReader()
    while ((await reader.read()).value?.type !== "text-delta");
    await Promise.all([reader.read(), reader.cancel()])
    await service.allClosed()
  })

  it("finishes a broken stream with the reason error", async () => {
    const { cursor, ai } = await start(say("So far"), { type: "close" })
    const errors: Array<unknown> = []
    const result = ai.streamText({
      model: cursor("composer-2"),
      prompt: "go",
      onError: ({ error }) => void errors.push(error),
    })
    expect(await result.finishReason).toBe("error")
    expect(errors).toMatchObject([{ reason: { _tag: "Incomplete" } }])
  })

  it("works in a provider registry", async () => {
    const { cursor, ai } = await start(say("Hello"))
    const model = ai.createProviderRegistry({ cursor }).languageModel("cursor:composer-2")
    expect((await ai.generateText({ model, prompt: "go" })).text).toBe("Hello")
  })
})
