// caretwire as the model provider of an agent runtime that has its own tool loop and knows no Effect. It needs no account.
import { Message, NodeAgent, Steps } from "caretwire"
import { LoopbackServer } from "caretwire/simulator"
import { Effect, ManagedRuntime, type Schema, Stream } from "effect"

// The runtime: it keeps the history, asks a provider for each step, and runs the calls itself.

type Call = { id: string; name: string; args: Schema.JsonObject }
type Reply = { role: "assistant"; text: string; calls: Array<Call> }
type Entry = { role: "user"; text: string } | Reply | { role: "tool"; call: Call; text: string }
type Tool = { name: string; parameters: Schema.JsonObject; run: (args: Schema.JsonObject) => string }
type Provider = (history: Array<Entry>, tools: Array<Tool>, signal: AbortSignal) => Promise<Reply>

const loop = async (provider: Provider, prompt: string, tools: Array<Tool>) => {
  const history: Array<Entry> = [{ role: "user", text: prompt }]
  for (let steps = 1; steps <= 10; steps++) {
    const reply = await provider(history, tools, AbortSignal.timeout(60_000))
    if (reply.calls.length === 0) return { answer: reply.text, steps }
    history.push(reply)
    for (const call of reply.calls) {
      const text = tools.find(({ name }) => name === call.name)?.run(call.args) ?? "There is no such tool."
      history.push({ role: "tool", call, text })
    }
  }
  throw new Error("The model gave no answer in 10 steps.")
}

// The provider: all that embedding caretwire takes.

const toMessage = (entry: Entry): Message.Message => {
  const content = [{ type: "text", text: entry.text } as const]
  if (entry.role === "user") return { role: "user", content }
  if (entry.role === "tool") return { role: "tool", id: entry.call.id, name: entry.call.name, content, isError: false }
  const calls = entry.calls.map((call) => ({ type: "tool-call", ...call }) as const)
  return { role: "assistant", content: [...content, ...calls] }
}

const createProvider = (options: NodeAgent.Options) => {
  // One runtime serves every step, so that the service's stream stays open between them.
  const runtime = ManagedRuntime.make(NodeAgent.layer(options))
  const provider: Provider = async (history, tools, signal) => {
    const request = {
      messages: history.map(toMessage),
      tools: tools.map(({ name, parameters }) => ({ name, parameters })),
    }
    const step = Effect.flatMap(Steps.Steps, (steps) => Stream.runCollect(steps.stream(request)))
    const events = await runtime.runPromise(step, { signal })
    const text = events.map((event) => (event.type === "text" ? event.text : "")).join("")
    return { role: "assistant", text, calls: events.filter((event) => event.type === "tool-call") }
  }
  return { provider, close: () => runtime.dispose() }
}

// The two together. For the real service, call createProvider({}).

const server = await LoopbackServer.start()
const { provider, close } = createProvider({ baseUrl: server.url, accessToken: "simulated", proxy: false })

const add: Tool = {
  name: "add",
  parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } },
  run: ({ a, b }) => String(Number(a) + Number(b)),
}
const { answer, steps } = await loop(provider, "Please add 2 and 3", [add])
console.log(`${answer}\n${steps} steps, on ${server.simulator.runs().length} Run`)

await close()
await server.close()
