// A review service whose turns outlive it: stop it while a comment waits for approval, start it again, and approve.
// It needs no account. It has no login of its own, so it listens on loopback only. docs/service.md walks through it.
import { createServer } from "node:http"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import {
  type AgentError,
  EmbeddedTurns,
  FileConversationStore,
  NodeAgent,
  Policy,
  TokenStore,
  type Tool,
  TurnEvent,
  Turns,
} from "caretwire"
import { LoopbackServer, type Scenario } from "caretwire/simulator"
import { ByteSize, Console, Effect, Layer, Schema, Stream } from "effect"
import { HttpRouter, HttpServerRequest as Request, HttpServerResponse as Response } from "effect/http"

const comment: Tool.Tool = {
  name: "comment",
  description: "Posts a comment on the pull request.",
  parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  needsApproval: true,
  run: ({ text }) => Effect.as(Console.log(`Posted: ${text}`), "Posted."),
}
const policy: Policy.Policy = (call) => Effect.succeed(call.needsApproval ? Policy.suspend : Policy.allow)
const agents = { default: { system: "You review pull requests.", tools: [comment], policy } }

const PATH = "/pulls/:conversation/reviews/:id"
const Turn = Schema.Struct({ conversation: Schema.String, id: Schema.String })
// A web page can reach loopback under a host name of its own, so every route refuses other names.
const Local = Schema.Struct({ host: Schema.String.check(Schema.isPattern(/^(127\.0\.0\.1|localhost)(:\d+)?$/)) })
const turnInPath = Effect.andThen(Request.schemaHeaders(Local), HttpRouter.schemaPathParams(Turn))

const start = Effect.gen(function* () {
  const { prompt } = yield* Request.schemaBodyJson(Schema.Struct({ prompt: Schema.String }))
  return Response.jsonUnsafe(yield* Turns.start({ ...(yield* turnInPath), prompt }), { status: 202 })
})

const result = Effect.flatMap(turnInPath, Turns.result).pipe(
  Effect.map(({ answer }) => Response.jsonUnsafe({ answer })),
  Effect.catchReason("AgentError", "Suspended", ({ calls }) => Effect.succeed(Response.jsonUnsafe({ waiting: calls }))),
)

const events = Effect.gen(function* () {
  const turn = yield* turnInPath
  const after = Number((yield* Request.HttpServerRequest).headers["last-event-id"] ?? 0)
  const latest = (yield* Turns.status(turn))?.sequence ?? -1
  if (!Number.isInteger(after) || after < 0 || after > latest) return Response.empty({ status: 404 })
  const toSse = (stored: TurnEvent.Stored) => `id: ${stored.sequence}\ndata: ${TurnEvent.toJson(stored)}\n\n`
  const body = Stream.encodeText(Stream.map((yield* Turns.Turns).events(turn, { after }), toSse))
  return Response.stream(body, { contentType: "text/event-stream" })
})

const decide = Effect.gen(function* () {
  const { call, allow } = yield* Request.schemaBodyJson(Schema.Struct({ call: Schema.String, allow: Schema.Boolean }))
  yield* Turns.decide(yield* turnInPath, { [call]: allow ? Policy.allow : Policy.declineByPerson() })
  return Response.empty()
})

const cancel = Effect.as(Effect.flatMap(turnInPath, Turns.cancel), Response.empty())

const refusal = ({ reason: { _tag: error }, message }: AgentError.AgentError) =>
  Effect.succeed(Response.jsonUnsafe({ error, message }, { status: error === "InvalidInput" ? 400 : 500 }))

const Routes = Layer.mergeAll(
  HttpRouter.add("PUT", PATH, start.pipe(Effect.catchTag("AgentError", refusal))),
  HttpRouter.add("GET", PATH, result.pipe(Effect.catchTag("AgentError", refusal))),
  HttpRouter.add("GET", `${PATH}/events`, events.pipe(Effect.catchTag("AgentError", refusal))),
  HttpRouter.add("PUT", `${PATH}/decision`, decide.pipe(Effect.catchTag("AgentError", refusal))),
  HttpRouter.add("DELETE", PATH, cancel.pipe(Effect.catchTag("AgentError", refusal))),
)

// The simulator plays the model. For the real service, agentOn is (stores) => NodeAgent.layer({ stores }).
const steps: ReadonlyArray<Scenario.Step> = [
  { type: "text", text: "The loop skips the last item. " },
  { type: "call", id: "c1", name: "comment", args: { text: "Use <= on line 12." } },
  { type: "text", text: "My comment: {{c1}}" },
]
const agentOn = (stores: NodeAgent.Options["stores"]) =>
  Layer.unwrap(
    Effect.map(LoopbackServer.make({ replies: [{ times: "always", steps }] }), ({ url }) =>
      NodeAgent.layer({ baseUrl: url, accessToken: "simulated", proxy: false, modelCache: false, stores }),
    ),
  )

const files = Layer.merge(FileConversationStore.layer({ directory: "reviews" }), TokenStore.layerMemory())
const Runner = Layer.provide(EmbeddedTurns.layer({ agents }), agentOn(files))

HttpRouter.serve(Routes, { disableLogger: true }).pipe(
  Layer.provide([Runner, Layer.succeed(Request.MaxBodySize, ByteSize.mebibytes(1))]),
  Layer.provide(NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: Number(process.env["PORT"] ?? 8717) })),
  Layer.launch,
  NodeRuntime.runMain,
)
