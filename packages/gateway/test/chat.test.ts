import { expect, it } from "vitest"
import { always, call, PNG, say, start } from "./support.ts"

const PATH = "/chat/completions"
const go = { role: "user", content: "go" }
const tools = [{ type: "function", function: { name: "lookup" } }]
const base64 = (text) => Buffer.from(text).toString("base64")

it("takes replayed reasoning in each spelling, and sends none of it", async () => {
  const { send, service } = await start(always(say("Fig.")))
  const content = [
    { type: "thinking", thinking: "secret" },
    { type: "redacted_thinking", data: "secret" },
    { type: "reasoning", text: "secret" },
    { type: "reasoning.text", text: "secret" },
    { type: "text", text: "Plum." },
  ]
  const earlier = {
    role: "assistant",
    content,
    reasoning_content: "secret",
    reasoning: "secret",
    reasoning_details: [{}],
  }
  expect((await send(PATH, { messages: [go, earlier, go] })).status).toBe(200)
  expect(JSON.stringify(service.runs()[0].history)).toMatch(/^(?!.*secret).*Plum/)
})

it("cuts the answer at a stop sequence that spans deltas", async () => {
  const { send } = await start(always(say("Step"), say("\nRes"), say("ult: invented")))
  expect((await send(PATH, { messages: [go], stop: "\nResult:" })).body.choices).toMatchObject([
    { message: { content: "Step" }, finish_reason: "stop" },
  ])
})

it("answers afresh when only the seed differs", async () => {
  const { send, service } = await start(always(call("a")))
  for (const seed of [1, 1, 2]) await send(PATH, { messages: [go], tools, seed })
  expect(service.runs()).toHaveLength(2)
})

it("runs a custom tool on one Run", async () => {
  const { send, service } = await start(always(call("a", "sql", { input: "SELECT 1" }), say("{{a}}")))
  const format = { type: "grammar", grammar: { syntax: "regex", definition: "SELECT .*" } }
  const request = { tools: [{ type: "custom", custom: { name: "sql", format } }] }
  const [{ message }] = (await send(PATH, { ...request, messages: [go] })).body.choices
  expect(message.tool_calls).toEqual([{ id: "a", type: "custom", custom: { name: "sql", input: "SELECT 1" } }])
  const messages = [go, message, { role: "tool", tool_call_id: "a", content: "one row" }]
  expect((await send(PATH, { ...request, messages })).body.choices[0].message.content).toBe("one row")
  expect(service.runs()).toMatchObject([{ tools: [{ name: "sql", parameters: { required: ["input"] } }] }])
})

it("speaks the older function calls", async () => {
  const { send, service } = await start({
    replies: [{ steps: [call("a"), call("b")] }, { steps: [say("ok")], times: 2 }],
  })
  const functions = [{ name: "lookup" }]
  const [{ message, finish_reason }] = (await send(PATH, { functions, messages: [go] })).body.choices
  expect([message.function_call, finish_reason]).toEqual([{ name: "lookup", arguments: "{}" }, "function_call"])
  const result = { role: "function", name: "lookup", content: "forty-two" }
  await send(PATH, { functions, messages: [go, message, result] })
  expect(JSON.stringify(service.runs()[1].history)).toMatch(/tool-result.*forty-two/)
  await send(PATH, { messages: [go, result] })
  expect(service.runs()[2].prompt).toContain("forty-two")
})

it.each([
  ["a.txt", base64("plums"), { prompt: expect.stringContaining("plums") }],
  ["a.ts", base64("let plums"), { prompt: expect.stringContaining("let plums") }],
  [undefined, base64("plums"), { prompt: expect.stringContaining("plums") }],
  ["a.PNG", PNG, { images: [expect.anything()] }],
  ["a.pdf", base64("%PDF-1.7"), { prompt: expect.stringMatching(/Left out.*a\.pdf/) }],
  ["a.bin", PNG, { images: [expect.objectContaining({ mediaType: "image/png" })] }],
  ["a.bin", "/wAB", { prompt: expect.stringMatching(/Left out.*a\.bin/) }],
])("reads a file named %s in bare base64, if it is text or an image", async (filename, file_data, run) => {
  const { send, service } = await start(always(say("ok")))
  const content = [{ type: "file", file: { filename, file_data } }]
  const { status } = await send(PATH, { messages: [{ role: "user", content }] })
  expect([status, service.runs()]).toMatchObject([200, [run]])
})
