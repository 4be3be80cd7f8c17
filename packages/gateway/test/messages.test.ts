import { expect, it } from "vitest"
import { always, call, KEY, say, start, think } from "./support.ts"

const PATH = "/messages"
const go = { role: "user", content: "go" }
const tools = [{ name: "lookup", input_schema: { type: "object" } }]

it("streams numbered blocks between a start and a stop", async () => {
  const { send } = await start(always(think("Hm."), say("Looking."), call("a")))
  const { body } = await send(PATH, { messages: [go], tools, thinking: { type: "enabled" }, stream: true })
  const block = (index, type, ...deltas) => [
    { type: "content_block_start", index, content_block: { type } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta: { type: `${delta}_delta` } })),
    { type: "content_block_stop", index },
  ]
  expect(body).toMatchObject([
    { type: "message_start", message: { role: "assistant", content: [] } },
    ...block(0, "thinking", "thinking", "signature"),
    ...block(1, "text", "text"),
    ...block(2, "tool_use", "input_json"),
    { type: "message_delta", delta: { stop_reason: "tool_use" } },
    { type: "message_stop" },
  ])
  expect(body[0].message.usage.input_tokens).toBeGreaterThan(0)
})

it("shows thinking only to a client that asked for it", async () => {
  const { send } = await start(always(think("Hm."), say("Plum.")))
  expect((await send(PATH, { messages: [go] })).body).toMatchObject({
    content: [{ text: "Plum." }],
    stop_reason: "end_turn",
  })
  const { body } = await send(PATH, { messages: [go], stream: true })
  expect(body[1]).toMatchObject({ index: 0, content_block: { type: "text" } })
})

it("names the stop sequence that ended the answer", async () => {
  const { send } = await start(always(say("one EN"), say("D two")))
  expect((await send(PATH, { messages: [go], stop_sequences: ["other", "END"] })).body).toMatchObject({
    content: [{ text: "one " }],
    stop_reason: "stop_sequence",
    stop_sequence: "END",
  })
})

it("passes on a tool's failure", async () => {
  const { send, service } = await start(always(call("a"), say("ok")))
  const { content } = (await send(PATH, { messages: [go], tools })).body
  const failed = { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "no", is_error: true }] }
  await send(PATH, { messages: [go, { role: "assistant", content }, failed], tools })
  expect(service.runs()).toMatchObject([{ results: [{ isError: true }] }])
})

it.each([
  ["<system-reminder>Lint failed.</system-reminder>", 1],
  ["Lint failed.", 2],
])("gives the model %s after a result, in %i Runs", async (text, runs) => {
  const { send, service } = await start(always(call("a"), say("ok")))
  const { content } = (await send(PATH, { messages: [go], tools })).body
  const next = [
    { type: "tool_result", tool_use_id: "a" },
    { type: "text", text },
  ]
  await send(PATH, { messages: [go, { role: "assistant", content }, { role: "user", content: next }], tools })
  expect(service.runs()).toHaveLength(runs)
  expect(JSON.stringify(service.runs().at(-1))).toContain("Lint failed.")
})

it("reads a text document, and names a PDF and a link", async () => {
  const { send, service } = await start(always(say("ok")))
  const statusOf = async (source) =>
    (await send(PATH, { messages: [{ role: "user", content: [{ type: "document", source }] }] })).status
  expect(await statusOf({ type: "text", media_type: "text/plain", data: "plums" })).toBe(200)
  expect(await statusOf({ type: "base64", media_type: "application/pdf", data: "JVBERg==" })).toBe(200)
  expect(await statusOf({ type: "url", url: "http://127.0.0.1/a.pdf" })).toBe(200)
  expect(service.runs()).toMatchObject([
    { prompt: "plums" },
    { prompt: expect.stringMatching(/^\[Left out.*application\/pdf]$/) },
    { prompt: expect.stringMatching(/^\[Left out.*a\.pdf"]$/) },
  ])
})

it("estimates tokens from the system prompt, the messages and the tools, without a Run", async () => {
  const { send, service } = await start()
  const count = async (extra) =>
    (await send(`${PATH}/count_tokens?beta=true`, { messages: [go], ...extra })).body.input_tokens
  const [least, words] = [await count({}), "plum ".repeat(1000)]
  for (const extra of [
    { system: words },
    { messages: [{ role: "user", content: words }] },
    { tools: [{ name: "a", description: words }] },
  ]) {
    expect((await count(extra)) - least).toSatisfy((tokens) => tokens > 900 && tokens < 2000)
  }
  expect(service.runs()).toEqual([])
})

it("takes the key as x-api-key, and refuses in Anthropic's shape", async () => {
  const { send } = await start()
  const withKey = (key) => ({ headers: { authorization: "", "x-api-key": key, "anthropic-version": "2023-06-01" } })
  expect((await send(PATH, { messages: [go] }, withKey(KEY))).status).toBe(200)
  expect((await send(PATH, { messages: [go] }, withKey("wrong"))).body).toEqual({
    type: "error",
    error: { type: "authentication_error", message: expect.any(String) },
    request_id: null,
  })
  expect((await send("/files", undefined, withKey(KEY))).body.error.type).toBe("not_found_error")
  expect((await send("/models", undefined, withKey(KEY))).body).toMatchObject({
    has_more: false,
    data: expect.arrayContaining([expect.objectContaining({ type: "model", id: "composer-2.5" })]),
  })
})

it.each([false, true])("answers a request to compact with a compaction block (stream: %s)", async (stream) => {
  const { send, service } = await start(always(think("Hm."), say("They like "), say("plums.")))
  const compaction = { type: "summarize", instructions: "Keep the fruit." }
  const { body } = await send(PATH, { messages: [go], tools, compaction, thinking: { type: "adaptive" }, stream })
  const content = "They like plums."
  expect(body).toMatchObject(
    stream
      ? [
          {},
          { content_block: { type: "compaction" } },
          { delta: { type: "compaction_delta", content } },
          {},
          { delta: { stop_reason: "compaction" } },
          {},
        ]
      : { content: [{ type: "compaction", content }], stop_reason: "compaction" },
  )
  expect(service.runs()).toMatchObject([{ prompt: "Keep the fruit.", tools: [] }])
})

it("offers the tools that the history has added or found, and not those that it has removed", async () => {
  const { send, service } = await start(always(say("ok")))
  const change = (type, name) => ({ type, tool: { type: "tool_reference", name } })
  const deferred = ["found", "added", "hidden"].map((name) => ({ name, defer_loading: true }))
  const defined = { type: "tool_addition", tool: { type: "tool_definition", definition: { name: "defined" } } }
  const found = { type: "tool_result", tool_use_id: "a", content: [{ type: "tool_reference", tool_name: "found" }] }
  const messages = [
    go,
    { role: "assistant", content: [{ type: "tool_use", id: "a", name: "lookup" }] },
    { role: "user", content: [found] },
    { role: "system", content: [change("tool_removal", "lookup"), change("tool_addition", "added"), defined] },
  ]
  await send(PATH, { messages, tools: [...tools, ...deferred] })
  await send(PATH, { messages: [go], tools: [{ type: "tool_search_tool_bm25_20251119" }, ...deferred] })
  expect(service.runs().map((run) => run.tools.map(({ name }) => name))).toEqual([
    ["found", "added", "defined"],
    ["found", "added", "hidden"],
  ])
})

it("refuses to continue a thread with the error at which the SDKs send the whole history", async () => {
  const { send, service } = await start()
  expect(await send(PATH, { messages: [], thread: { type: "continue", previous_message_id: "msg_1" } })).toMatchObject({
    status: 404,
    body: { error: { details: { error_code: "thread_not_found" } } },
  })
  expect(service.runs()).toEqual([])
})

it("gives the texts around hidden thinking as one block", async () => {
  const { send } = await start(always(say("One, "), think("Hm."), say("two."), call("a")))
  const request = (content) => ({ messages: [{ role: "user", content }], tools: [{ name: "lookup" }] })
  expect((await send("/messages", request("go"))).body.content).toMatchObject([{ text: "One, two." }, { id: "a" }])
  const { body } = await send("/messages", { ...request("again"), stream: true })
  expect(
    body
      .slice(1, -2)
      .map(({ type, index }) => `${type.replace("content_block_", "")} ${index}`)
      .join(),
  ).toBe("start 0,delta 0,delta 0,stop 0,start 1,delta 1,stop 1")
})
