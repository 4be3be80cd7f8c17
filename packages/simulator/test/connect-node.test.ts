import { Code } from "@connectrpc/connect"
import { expect, it } from "vitest"
import { LoopbackServer } from "../src/index.ts"
import { connect, headers, tool, turn } from "./support.ts"

const user = { role: "user", content: [{ type: "text", text: "hi" }] }
const called = (toolCallId) => ({ role: "assistant", content: [{ type: "tool-call", toolCallId }] })
const answered = { role: "tool", content: [{ type: "tool-result", toolCallId: "a" }] }

it("serves a tool turn to connect-node's client, and calls only the tools that the prompt names", async () => {
  const server = await connect()
  const add = tool("add", { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } })
  const { text } = await turn(server, { history: [user, called("a"), answered], tools: [add, tool("erase", {})] })
  expect(text).toBe("add gave 5.")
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
  [
    "hiding the tool lookup",
    { extraHeaders: { "x-cursor-agent-allowed-tools": "mcp_tool_call" } },
    Code.InvalidArgument,
  ],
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
