// The AI SDK's own tool loop, on Node 22 or later. Call createCursor() with no options for the real service.
import { generateText, isStepCount, jsonSchema, tool } from "ai"
import { createCursor } from "caretwire/ai-sdk"
import { LoopbackServer } from "caretwire/simulator"

const simulator = await LoopbackServer.start()
const cursor = createCursor({ baseUrl: simulator.url, accessToken: "simulated", proxy: false })

const add = tool({
  inputSchema: jsonSchema<{ a: number; b: number }>({
    type: "object",
    properties: { a: { type: "number" }, b: { type: "number" } },
  }),
  execute: async ({ a, b }) => a + b,
})

const { text, steps } = await generateText({
  model: cursor("composer-2.5"),
  prompt: "Please add 2 and 3",
  tools: { add },
  stopWhen: isStepCount(5),
})
console.log(`${text}\n${steps.length} steps on ${simulator.simulator.runs().length} Run stream`)

await cursor.close()
await simulator.close()
