// A turn with two parallel tool calls, over HTTP/2 to a simulator on loopback. It needs no account.
import { readdir } from "node:fs/promises"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Agent, NodeAgent } from "caretwire"
import { LoopbackServer, type Scenario } from "caretwire/simulator"
import { Console, Effect, Layer, Schema, Stream } from "effect"
import { Tool, Toolkit } from "effect/ai"

const Tools = Toolkit.make(
  Tool.make("count_files", { parameters: Schema.Struct({ folder: Schema.String }), success: Schema.Int }),
  Tool.make("node_version", { success: Schema.String }),
)

const Handlers = Tools.toLayer({
  count_files: ({ folder }) => Effect.promise(async () => (await readdir(folder)).length),
  node_version: () => Effect.succeed(process.version),
})

// The simulator plays the model. It fills in {{id}} with whatever the tool really returned.
const scenario: Scenario.Scenario = {
  replies: [
    {
      steps: [
        { type: "thinking", text: "Two tools can answer this together." },
        { type: "call", id: "files", name: "count_files", args: { folder: "." } },
        { type: "call", id: "version", name: "node_version" },
        { type: "text", text: "This folder has {{files}} entries, " },
        { type: "text", text: "and this is Node {{version}}." },
      ],
    },
  ],
}

const turn = Effect.gen(function* () {
  const events = Agent.stream({ prompt: "What is here?", toolkit: Tools })
  yield* Stream.runForEach(events, (event) => {
    if (event.type === "thinking") return Console.log(`thinking  ${event.text}`)
    if (event.type === "tool-call") return Console.log(`call      ${event.name} ${JSON.stringify(event.args)}`)
    if (event.type === "tool-result") return Console.log(`result    ${event.name} ${JSON.stringify(event.content)}`)
    return event.type === "finish" ? Console.log(`answer    ${event.text}`) : Effect.void
  })
})

const Simulated = Layer.unwrap(
  Effect.map(LoopbackServer.make(scenario), ({ url }) =>
    NodeAgent.layer({ baseUrl: url, accessToken: "simulated", httpVersion: "http2", proxy: false }),
  ),
)

NodeRuntime.runMain(Effect.provide(turn, Layer.merge(Handlers, Simulated)))
