/** The transport against an independent Connect server. */
import * as Http from "node:http"
import * as Http2 from "node:http2"
import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import * as Agent from "@caretwire/protocol/AgentV1"
import { ErrorDetailsSchema } from "@caretwire/protocol/shared/AiServerV1"
import * as Route from "@caretwire/protocol/shared/Route"
import * as ServerFrame from "@caretwire/protocol/shared/ServerFrame"
import { Code, ConnectError } from "@connectrpc/connect"
import { connectNodeAdapter } from "@connectrpc/connect-node"
import { Effect, Stream } from "effect"
import { expect, test } from "vitest"
import { SECRET, certificate, listen, oneCall, oneTurn, open, signal, using } from "./support.ts"

const encode = (message) =>
  toBinary(Agent.AgentClientMessageSchema, create(Agent.AgentClientMessageSchema, { message }))
const request = (conversationId) => encode({ case: "runRequest", value: { conversationId } })
const say = (text) => ({
  message: { case: "interactionUpdate", value: { message: { case: "textDelta", value: { text } } } },
})
const run = { path: Route.run, opening: request("first"), decode: ServerFrame.decode }

const adapter = (service) =>
  connectNodeAdapter({
    routes: (router) => router.service(Agent.AgentService, service),
    requireConnectProtocolHeader: true,
  })

const serve = async (service) => {
  const { url } = await listen(Http2.createSecureServer(certificate, adapter(service)), "https")
  return { baseUrl: url, ca: certificate.cert }
}

test("a two-way call overlaps its two directions", async () => {
  const options = await serve({
    async *run(requests, { requestHeader }) {
      expect(requestHeader.get("authorization")).toBe(`Bearer ${SECRET}`)
      for await (const { message } of requests) {
        yield say(message.value.conversationId)
        if (message.value.conversationId === "first++") return
      }
    },
  })
  const texts = await using(options, function* (transport) {
    const duplex = yield* open(transport, run)
    return yield* duplex.messages.pipe(
      Stream.map(({ text }) => text),
      Stream.tap((text) => (text === "first++" ? Effect.void : duplex.send([request(`${text}+`)]))),
      Stream.runCollect,
    )
  })
  expect(texts).toEqual(["first", "first+", "first++"])
})

test("an error keeps its code, its details and the messages before it", async () => {
  const details = [
    { desc: ErrorDetailsSchema, value: { error: 50, details: { title: "Slow down", isRetryable: false } } },
  ]
  const options = await serve({
    async *run() {
      yield say("partial")
      throw new ConnectError("Error", Code.ResourceExhausted, undefined, details)
    },
  })
  const { messages, error } = await oneTurn(options, run)
  expect(messages).toEqual([{ type: "text", text: "partial" }])
  expect(error).toMatchObject({
    code: "resource_exhausted",
    isRetryable: false,
    message: expect.stringMatching("Slow down"),
  })
  expect(error.reason.service.kind).toBe("RATE_LIMITED")
})

test("a message sent just before the scope closes is read before the call is cancelled", async () => {
  const ended = signal()
  const options = await serve({
    async *run(requests, context) {
      const seen = []
      context.signal.addEventListener("abort", () => ended.resolve([...seen]))
      for await (const { message } of requests) {
        seen.push(message.value.conversationId)
        yield say("go on")
      }
    },
  })
  await using(options, function* (transport) {
    const duplex = yield* open(transport, run)
    yield* Stream.runHead(duplex.messages)
    yield* duplex.send([request("last")])
  })
  expect(await ended.promise).toEqual(["first", "last"])
})

test.for([
  ["HTTP/2", Http2.createServer],
  ["HTTP/1.1", Http.createServer],
])("unary calls succeed and fail over cleartext %s", async ([, createServer]) => {
  const getUsableModels = ({ customModelIds }) => {
    if (customModelIds.length > 0) throw new ConnectError("no such model", Code.NotFound)
    return { models: [{ modelId: "alpha" }] }
  }
  const { url } = await listen(createServer(adapter({ getUsableModels })))
  const { reply } = await oneCall({ baseUrl: url }, "unary", { path: Route.usableModels })
  expect(fromBinary(Agent.GetUsableModelsResponseSchema, reply).models[0].modelId).toBe("alpha")

  const schema = Agent.GetUsableModelsRequestSchema
  const message = toBinary(schema, create(schema, { customModelIds: ["x"] }))
  const { error } = await oneCall({ baseUrl: url }, "unary", { path: Route.usableModels, message })
  expect(error).toMatchObject({ code: "not_found", reason: { status: 404, service: { message: "no such model" } } })
})
