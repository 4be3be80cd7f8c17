import { expect, it } from "vitest"
import { always, call, FULL, say, start, think } from "./support.ts"

const search = { type: "web_search" }
const PATH = "/responses"
const tools = [{ type: "function", name: "lookup" }]
const go = { role: "user", content: "go" }

it("streams the whole sequence of events, numbered without a gap", async () => {
  const { send } = await start(
    always(think("Hm."), say("Look"), say("ing."), call("a"), call("b", "patch", { input: "+x" })),
  )
  const { body } = await send(PATH, { input: "go", tools: [...tools, { type: "custom", name: "patch" }], stream: true })
  const item = (...names) => ["output_item.added", ...names, "output_item.done"]
  const block = (part, ...text) => item(`${part}.added`, ...text, `${part}.done`)
  expect(body.map(({ type }) => type.replace("response.", ""))).toEqual([
    "created",
    "in_progress",
    ...block("reasoning_summary_part", "reasoning_summary_text.delta", "reasoning_summary_text.done"),
    ...block("content_part", "output_text.delta", "output_text.delta", "output_text.done"),
    ...item("function_call_arguments.delta", "function_call_arguments.done"),
    ...item("custom_tool_call_input.delta", "custom_tool_call_input.done"),
    "completed",
  ])
  expect(body.map((event) => event.sequence_number)).toEqual([...body.keys()])
  const { output } = body.at(-1).response
  expect(body.filter(({ type }) => type.endsWith("item.done")).map((event) => event.item)).toEqual(output)
  for (const event of body.slice(2, -1)) expect(event.item_id ?? event.item.id).toBe(output[event.output_index].id)
  expect(output).toMatchObject([{}, { content: [{ text: "Looking." }] }, { arguments: "{}" }, { input: "+x" }])
})

it("continues from a previous response on one Run, without its instructions", async () => {
  const { send, service } = await start({ replies: [{ steps: [call("a"), say("{{a}}")] }] })
  const next = async (previous, input, instructions) =>
    (await send(PATH, { previous_response_id: previous?.id, input, tools, instructions })).body
  const first = await next(undefined, "go", "Be brief.")
  const second = await next(first, [{ type: "function_call_output", call_id: "a", output: "one" }], "Be brief.")
  expect(second).toMatchObject({ previous_response_id: first.id, output: [{ content: [{ text: "one" }] }] })
  expect(service.runs()).toHaveLength(1)
  await next(second, "more")
  expect(JSON.stringify(service.runs()[1].history)).toMatch(/^(?!.*Be brief).*"go".*one/)
})

it.each([
  ["past the count", { maxStoredResponses: 2 }, {}],
  ["past the size", { maxStoredBytes: 3000 }, {}],
  ["that was not to be stored", {}, { store: false }],
])("forgets a response %s, and says so as OpenAI does", async (_, options, first) => {
  const { send } = await start(always(say("ok")), options)
  const ids = []
  for (const extra of [first, {}, {}]) ids.push((await send(PATH, { input: "x".repeat(1000), ...extra })).body.id)
  expect(await send(PATH, { input: "go", previous_response_id: ids[0] })).toMatchObject({
    status: 400,
    body: {
      error: { type: "invalid_request_error", code: "previous_response_not_found", param: "previous_response_id" },
    },
  })
  expect((await send(PATH, { input: "go", previous_response_id: ids[1] })).status).toBe(200)
})

it("counts a chain's earlier items once, and for as long as a later response builds on them", async () => {
  const { send } = await start(always(say("ok")), { maxStoredResponses: 1, maxStoredBytes: 4000 })
  const statuses = []
  for (let id, turn = 0; turn < 5; turn++) {
    const { status, body } = await send(PATH, { input: "x".repeat(1000), previous_response_id: id })
    statuses.push(status)
    id = body.id
  }
  expect(statuses).toEqual([200, 200, 200, 200, 400])
})

it("reads a reference to an item that it remembers", async () => {
  const { send, service } = await start(always(think("Hm."), say("Plum.")))
  const { output } = (await send(PATH, { input: "go" })).body
  await send(PATH, { input: [go, ...output.map(({ id }) => ({ type: "item_reference", id })), go] })
  await send(PATH, { input: [go, ...output.map(({ id }) => ({ id })), go] })
  for (const run of [1, 2]) expect(JSON.stringify(service.runs()[run].history)).toContain("Plum.")
  expect((await send(PATH, { input: [{ id: output[1].id, role: "user", content: 7 }, go] })).status).toBe(400)
})

it("goes on after a restart, with a line for each item that it has forgotten", async () => {
  const { send, service, restart } = await start({ replies: [{ steps: [think("Hm."), say("Look."), call("a")] }] })
  const { output } = (await send(PATH, { input: [go], tools })).body
  await restart()
  const references = output.map(({ id }) => ({ type: "item_reference", id }))
  const input = [go, ...references, { type: "function_call_output", call_id: "a", output: "1 g" }]
  const { status, headers } = await send(PATH, { input, tools })
  expect([status, headers["x-caretwire-ignored"]]).toEqual([200, expect.stringContaining("does not remember")])
  expect(JSON.stringify(service.runs()[1].history).match(/Left out|1 g/g)).toEqual(["Left out", "Left out", "1 g"])
})

it("needs no input beside a previous response", async () => {
  const { send, service } = await start(always(say("Plum.")))
  const { id } = (await send(PATH, { input: "go" })).body
  expect((await send(PATH, { previous_response_id: id })).status).toBe(200)
  expect(JSON.stringify(service.runs()[1].history)).toContain("Plum.")
  expect((await send(PATH, {})).status).toBe(400)
})

it("blames wrong content, and not the role of its message", async () => {
  const { send } = await start()
  const { error } = (await send(PATH, { input: [{ role: "assistant", content: 7 }] })).body
  expect(error.message).toContain('["content"]')
  expect(error.message).not.toContain('["role"]')
})

it("takes reasoning that is replayed inside a message, and sends none of it", async () => {
  const { send, service } = await start(always(say("Fig.")))
  const content = [
    ...["reasoning", "reasoning_text", "thinking", "summary_text"].map((type) => ({ type, text: "secret" })),
    { type: "output_text", text: "Plum." },
  ]
  expect((await send(PATH, { input: [go, { role: "assistant", content }, go] })).status).toBe(200)
  expect(JSON.stringify(service.runs()[0].history)).toMatch(/^(?!.*secret).*Plum/)
})

it("offers the tools that a client's search found, and calls them by their namespace", async () => {
  const { send } = await start(
    always(call("s", "tool_search", { query: "jam" }), { type: "await" }, call("c", "pantry__count")),
  )
  const finder = [{ type: "tool_search", execution: "client" }]
  const { output } = (await send(PATH, { input: [go], tools: finder })).body
  expect(output).toMatchObject([{ type: "tool_search_call", execution: "client", arguments: { query: "jam" } }])
  const found = [{ type: "namespace", name: "pantry", tools: [{ type: "function", name: "count" }] }]
  const input = [go, ...output, { type: "tool_search_output", call_id: "s", tools: found }]
  expect((await send(PATH, { input, tools: finder })).body.output).toMatchObject([
    { type: "function_call", namespace: "pantry", name: "count" },
  ])
})

it("reports a full context inside the stream, where Codex looks for it", async () => {
  const { send } = await start(always(FULL))
  const error = { code: "context_length_exceeded" }
  expect((await send(PATH, { input: "go", stream: true })).body.slice(2)).toMatchObject([
    { type: "error", ...error },
    { type: "response.failed", response: { status: "failed", error } },
  ])
})

it("only warns of a choice, or an item, that needs the vendor's tool", async () => {
  const { send } = await start(always(say("ok")))
  const input = [go, { type: "web_search_call" }, go]
  const { headers } = await send(PATH, { input, tools: [search], tool_choice: search })
  expect(headers["x-caretwire-ignored"]).toBe("tool_choice, web_search, web_search_call")
})

it.each([
  [{ input: "go", conversation: "conv_1" }, /OpenAI stores/],
  [{ input: "go", tools: [{ type: "function" }] }, /name/],
  [{ input: "go", tools, tool_choice: { type: "function", name: "other" } }, /other/],
])("refuses %j rather than lose part of it", async (request, message) => {
  const { send, service } = await start()
  const { status, body } = await send(PATH, request)
  expect([status, body.error.message, service.runs()]).toEqual([400, expect.stringMatching(message), []])
})

it("repeats the request's settings with every field that Open Responses requires of them", async () => {
  const { send } = await start(always(say("{}")))
  const { body } = await send(PATH, {
    input: "go",
    tools: [...tools, { type: "web_search" }],
    tool_choice: { type: "allowed_tools", tools },
    reasoning: { effort: "low" },
    text: { format: { type: "json_schema", name: "answer", schema: {} } },
    background: true,
    stream: true,
  })
  expect(body[0].response).toMatchObject({ completed_at: null, usage: null })
  expect(body.at(-1).response).toMatchObject({
    completed_at: expect.any(Number),
    tools: [{ type: "function", name: "lookup", description: null, parameters: null, strict: null }],
    tool_choice: { mode: "auto" },
    reasoning: { effort: "low", summary: null },
    text: { format: { name: "answer", description: null, schema: null, strict: false } },
    background: false,
    temperature: 1,
  })
})

it.each([
  [{ tools: [...tools, search], tool_choice: search }, { tool_choice: "auto" }],
  [{ tools, tool_choice: { type: "function", name: "lookup" } }, { tool_choice: { type: "function", name: "lookup" } }],
  [
    { tools: [...tools, search], tool_choice: { type: "allowed_tools", tools: [...tools, search] } },
    { tool_choice: { tools: [{ name: "lookup" }] } },
  ],
  [{ tools: [{ ...tools[0], strict: "true" }] }, { tools: [{ strict: null }] }],
  [{ reasoning: { effort: "max", summary: "none" } }, { reasoning: { effort: null, summary: null } }],
  [
    { text: { verbosity: "max", format: { type: "json_schema", name: 1, strict: "yes" } } },
    {
      text: expect.toSatisfy(
        (text) => !("verbosity" in text) && text.format.name === "" && text.format.strict === false,
      ),
    },
  ],
  [
    { temperature: "0.2", top_p: 0.5, top_logprobs: 1.5, max_output_tokens: 9.5, safety_identifier: 7 },
    { temperature: 1, top_p: 0.5, top_logprobs: 0, max_output_tokens: null, safety_identifier: null },
  ],
])("repeats of %j only what Open Responses allows", async (settings, repeated) => {
  const { send } = await start(always(say("{}")))
  expect((await send(PATH, { input: "go", ...settings })).body).toMatchObject(repeated)
})
