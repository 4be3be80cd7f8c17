import { hash } from "node:crypto"
import { AgentService } from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import { Code, createClient } from "@connectrpc/connect"
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node"
import { createWritableIterable } from "@connectrpc/connect/protocol"
import { expect, it, onTestFinished } from "vitest"
import { LoopbackServer } from "../src/index.ts"

const headers = { authorization: "Bearer good" }

const connect = async (scenario = {}) => {
  const server = await LoopbackServer.start({ auth: { accessTokens: ["good"] }, ...scenario })
  const sessionManager = new Http2SessionManager(server.url)
  onTestFinished(() => (sessionManager.abort(), server.close()))
  const transport = createConnectTransport({ baseUrl: server.url, httpVersion: "2", sessionManager })
  return { ...server, client: createClient(AgentService, transport) }
}

/** A whole turn with connect-node's client. `history` becomes root blobs, which it serves unless `losesBlobs`. */
const turn = async (
  { client },
  { history = [], tools = [], losesBlobs = false, model = "composer-2", ...request } = {},
) => {
  const blobs = history.map((entry) => Buffer.from(JSON.stringify(entry)))
  const ids = blobs.map((blob) => hash("sha256", blob, "buffer"))
  const upload = createWritableIterable()
  const send = (kind, value) => void upload.write({ message: { case: kind, value } }).catch(() => {})
  send("runRequest", {
    conversationId: "c",
    conversationState: { rootPromptMessagesJson: ids },
    action: { action: { case: "userMessageAction", value: { userMessage: { text: "add 2 and 3" } } } },
    requestedModel: { modelId: model },
    ...request,
  })
  let text = ""
  for await (const { message } of client.run(upload, { headers })) {
    const { id, execId, message: inner } = message.value
    const answer = (kind, result) =>
      send("execClientMessage", { id, execId, message: { case: kind, value: { result } } })
    if (inner?.case === "textDelta") text += inner.value.text
    if (inner?.case === "requestContextArgs")
      answer("requestContextResult", { case: "success", value: { requestContext: { tools } } })
    if (inner?.case === "mcpArgs") {
      const sum = Value.decode(inner.value.args.a) + Value.decode(inner.value.args.b)
      answer("mcpResult", {
        case: "success",
        value: { content: [{ content: { case: "text", value: { text: `${sum}` } } }] },
      })
    }
    if (inner?.case === "getBlobArgs") {
      const blobData = losesBlobs ? undefined : blobs[ids.findIndex((known) => known.equals(inner.value.blobId))]
      send("kvClientMessage", { id, message: { case: "getBlobResult", value: { blobData } } })
    }
  }
  return text
}

const tool = (name, schema) => ({ name, toolName: name, inputSchema: Value.encode(schema) })
const user = { role: "user", content: [{ type: "text", text: "hi" }] }
const called = (toolCallId) => ({ role: "assistant", content: [{ type: "tool-call", toolCallId }] })
const answered = { role: "tool", content: [{ type: "tool-result", toolCallId: "a" }] }

it("serves a tool turn to connect-node's client, and calls only the tools that the prompt names", async () => {
  const server = await connect()
  const add = tool("add", { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } })
  expect(await turn(server, { history: [user, called("a"), answered], tools: [add, tool("erase", {})] })).toBe(
    "add gave 5.",
  )
  expect(server.simulator.runs()).toMatchObject([
    { violations: [], unanswered: [], hasEndedTurn: true, history: { length: 3 } },
  ])
})

it("lists models to the holder of a token alone", async () => {
  const { client } = await connect({ models: ["alpha"] })
  expect((await client.getUsableModels({}, { headers })).models.map((model) => model.modelId)).toEqual(["alpha"])
  await expect(client.getUsableModels({})).rejects.toMatchObject({ code: Code.Unauthenticated })
})

it("sends error details that connect-node reads", async () => {
  const server = await connect({
    replies: [{ steps: [{ type: "error", code: "resource_exhausted", kind: "RATE_LIMITED", title: "Slow" }] }],
  })
  await expect(turn(server)).rejects.toMatchObject({
    code: Code.ResourceExhausted,
    details: [{ type: "aiserver.v1.ErrorDetails" }],
  })
})

it.each([
  ["a custom system prompt", { customSystemPrompt: "Be brief" }, Code.InvalidArgument],
  ["no conversation state", { conversationState: undefined }, Code.InvalidArgument],
  ["an unlisted model", { model: "no-such-model" }, Code.NotFound],
  ["a lost blob", { history: [user], losesBlobs: true }, Code.Internal],
  ["a string as user content", { history: [{ role: "user", content: "hi" }], model: "gpt-5.4" }, Code.InvalidArgument],
  ["a result without a call", { history: [user, answered] }, Code.InvalidArgument],
  ["an unsafe call id", { history: [user, called("a|b")] }, Code.ResourceExhausted],
  ["208 entries for a third-party model", { history: Array(208).fill(user), model: "gpt-5.4" }, Code.InvalidArgument],
  ["a schema as JSON text", { tools: [{ name: "add", inputSchema: Buffer.from("{}") }] }, Code.Internal],
  ["333 tools", { tools: Array.from({ length: 333 }, (_, index) => tool(`t${index}`, {})) }, Code.ResourceExhausted],
  ["anyOf for Claude Fable", { tools: [tool("t", { anyOf: [{}] })], model: "claude-fable-5" }, Code.ResourceExhausted],
])("refuses %s", async (_, request, code) => {
  const server = await connect()
  await expect(turn(server, request)).rejects.toMatchObject({ code })
  expect(server.simulator.runs()[0].violations).toHaveLength(1)
})

it("answers 464 to a Run over HTTP/1.1", async () => {
  const { url } = await connect()
  expect((await fetch(`${url}/agent.v1.AgentService/Run`, { method: "POST", headers })).status).toBe(464)
})

it("names the cause when its port is taken", async () => {
  const { url } = await connect()
  await expect(LoopbackServer.start({}, { port: Number(new URL(url).port) })).rejects.toThrow(
    /EADDRINUSE.*Choose another port/,
  )
})
