// An Effect HTTP service that streams each turn to its own clients as server-sent events. It needs no account.
// It has no login of its own, so it listens on loopback only.
import { createServer } from "node:http"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Agent, AgentEvent, NodeAgent, type Tool } from "caretwire"
import { Simulator } from "caretwire/simulator"
import { Console, Effect, Layer, Schema, Stream } from "effect"
import { HttpRouter, HttpServer, HttpServerRequest, HttpServerResponse } from "effect/http"

const clock: Tool.Tool = {
  name: "clock",
  description: "The current time",
  run: () => Effect.sync(() => new Date().toISOString()),
}

const toJson = Schema.encodeSync(Schema.toCodecJson(AgentEvent.AgentEvent))
const sse = (name: string, data: unknown) => `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`

const chat = Effect.gen(function* () {
  const { conversation } = yield* HttpRouter.schemaPathParams(Schema.Struct({ conversation: Schema.String }))
  const { prompt } = yield* HttpServerRequest.schemaBodyJson(Schema.Struct({ prompt: Schema.NonEmptyString }))
  // A client that disconnects ends this stream, which stops the turn.
  const body = Agent.stream({ conversation, prompt, tools: [clock] }).pipe(
    Stream.map((event) => sse(event.type, toJson(event))),
    // The status has been sent by then, so a failure is the last event.
    Stream.catch(({ reason, message }) => Stream.make(sse("error", { reason: reason._tag, message }))),
    Stream.encodeText,
    // The body runs after this handler has returned, so it takes its services along.
    Stream.provideContext(yield* Effect.context<Agent.Agent>()),
  )
  return HttpServerResponse.stream(body, { contentType: "text/event-stream" })
})
const Routes = HttpRouter.add("POST", "/chats/:conversation", chat)

const Usage = Layer.effectDiscard(
  HttpServer.addressFormattedWith((url) =>
    Console.log(`Try: curl -N ${url}/chats/demo --json '{"prompt": "Look at the clock"}'`),
  ),
)

// The simulator improvises, except that a prompt with "quota" shows a failure. For the real service, use NodeAgent.layer().
const simulator = Simulator.layer({
  replies: [
    {
      when: "quota",
      times: "always",
      steps: [{ type: "error", code: "resource_exhausted", message: "You've hit your usage limit" }],
    },
  ],
})

Layer.merge(HttpRouter.serve(Routes, { disableListenLog: true }), Usage).pipe(
  Layer.provide(Layer.provide(NodeAgent.layerMemory(), simulator)),
  Layer.provide(NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: 0 })),
  Layer.launch,
  NodeRuntime.runMain,
)
