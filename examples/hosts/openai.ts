// OpenAI's client against the server behind `caretwire serve`, here embedded and on the simulator. Node 22 or later.
import { NodeAgent } from "caretwire"
import { NodeGateway } from "caretwire/gateway"
import { Simulator } from "caretwire/simulator"
import { Effect, Layer, Redacted } from "effect"
import OpenAI from "openai"

const ask = (baseURL: string, apiKey: string): Promise<string | null> =>
  new OpenAI({ baseURL, apiKey }).chat.completions
    .runTools({
      model: "composer-2.5",
      messages: [{ role: "user", content: "Please add 2 and 3" }],
      tools: [
        {
          type: "function",
          function: {
            name: "add",
            description: "Adds two numbers",
            parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } },
            parse: JSON.parse,
            function: ({ a, b }: { a: number; b: number }) => a + b,
          },
        },
      ],
    })
    .finalContent()

const program = Effect.flatMap(NodeGateway.make(), ({ url, apiKey }) =>
  Effect.promise(() => ask(url, Redacted.value(apiKey))),
)

const Simulated = Layer.provide(NodeAgent.layerMemory(), Simulator.layer())
console.log(await Effect.runPromise(Effect.provide(Effect.scoped(program), Simulated)))
