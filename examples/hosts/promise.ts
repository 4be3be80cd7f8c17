// A streamed turn with a plain function as its tool, and a policy that approves each call.
// Call createClient() with no options for the real service.
import { createClient, type Tool } from "caretwire/promise"
import { LoopbackServer } from "caretwire/simulator"

const simulator = await LoopbackServer.start()
const client = createClient({ baseUrl: simulator.url, accessToken: "simulated", proxy: false })

const add: Tool = {
  name: "add",
  parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } },
  needsApproval: true,
  run: ({ a, b }) => Number(a) + Number(b),
}

const events = client.stream({
  prompt: "Please add 2 and 3",
  tools: [add],
  policy: ({ name }) => name === "add" || { decline: "Only adding is allowed." },
  signal: AbortSignal.timeout(30_000),
})
for await (const event of events) {
  if (event.type === "text") process.stdout.write(event.text)
  if (event.type === "finish") console.log(`\n${event.usage.outputTokens} output tokens`)
}

await client.close()
await simulator.close()
