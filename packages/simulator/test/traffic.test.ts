import { create, toBinary } from "@bufbuild/protobuf"
import { BidiAppendRequestSchema } from "@caretwire/protocol/shared/AiServerV1"
import { expect, it } from "vitest"
import { connect, encode, entry, play, result, resume, say, tool, turn } from "./support.ts"

const call = (id, name = "work") => ({ type: "call", id, name })
const tools = [tool("work")]
const steps = [{ type: "thinking", text: "Hm." }, say("One moment, "), call("a"), call("b"), say("{{a}} {{b}}")]

it("sends the frames of the captures around a scenario's steps", async () => {
  const { kinds, frames, of } = await play(steps, { tools }, { callGapMs: 0 })
  expect(kinds.join(" ")).toBe(
    "requestContextArgs setBlobArgs thinkingDelta thinkingCompleted textDelta tokenDelta mcpStateExecArgs " +
      "partialToolCall toolCallStarted partialToolCall mcpArgs toolCallStarted mcpArgs toolRequestsListed " +
      "setBlobArgs toolCallCompleted toolCallCompleted textDelta tokenDelta stepCompleted turnEnded checkpoint",
  )
  const stamped = frames.filter(({ kind }) => /^(text|thinking)Delta|toolCall[SC]|partial/.test(kind))
  expect(stamped.filter(({ stamp }) => !(stamp > 0n))).toEqual([])
  expect(of("tokenDelta").reduce((sum, { tokens }) => sum + tokens, 0)).toBe(Number(of("turnEnded")[0].outputTokens))
  expect(of("mcpArgs")).toMatchObject([{ toolCallId: "a", providerIdentifier: "mine" }, { toolCallId: "b" }])
  expect(of("toolRequestsListed")).toMatchObject([{ callCount: 2 }])
})

it("sends only the steps in a plain stream, with the same log and totals", async () => {
  const [awkward, plain] = await Promise.all(
    [{ callGapMs: 0 }, { isPlain: true }].map((reply) => play(steps, { tools }, reply)),
  )
  expect(plain.kinds.join(" ")).toBe(
    "requestContextArgs thinkingDelta textDelta toolCallStarted mcpArgs toolCallStarted mcpArgs textDelta turnEnded checkpoint",
  )
  const results = ({ log, of }) => [
    { ...log, calls: log.calls.map(({ id }) => id), isOpen: false },
    of("turnEnded"),
    of("checkpoint"),
  ]
  expect(results(awkward)).toEqual(results(plain))
})

it.each([
  ["states its own", [say("Some words"), { type: "tokens", count: 7 }], [7]],
  ["states its bill", [say("Some words"), { type: "end-turn", outputTokens: 1 }], []],
  ["breaks", [say("Some words"), { type: "close" }], []],
])("adds no token deltas to a reply that %s", async (_, own, counts) =>
  expect((await play(own)).of("tokenDelta").map(({ tokens }) => tokens)).toEqual(counts),
)

it.each([
  ["early", "count2 exec exec count1 exec"],
  ["late", "exec exec count2 exec count1"],
  ["absent", "exec exec exec"],
])("counts each batch: %s", async (callCount, order) => {
  const { frames } = await play([call("a"), call("b"), { type: "await" }, call("c")], {}, { callCount, callGapMs: 0 })
  const names = frames.map(
    ({ kind, value }) => ({ mcpArgs: "exec", toolRequestsListed: `count${value.callCount}` })[kind],
  )
  expect(names.filter(Boolean).join(" ")).toBe(order)
})

it("gives improvised calls long ids with a newline, which differ from turn to turn", async () => {
  const server = await connect()
  const idOf = async (history) => (await turn(server, { tools, history, prompt: "work" })).of("mcpArgs")[0].toolCallId
  const ids = [await idOf([]), await idOf([entry("user", "work"), entry("assistant", "Done.")])]
  for (const id of ids) expect(id).toMatch(/^call-[\w-]{38}\nfc_[\w-]{38}$/)
  expect(ids[0]).not.toBe(ids[1])
})

it("finds a long id again in a resumed history that has cleaned it", async () => {
  const server = await connect({ hasLongIds: true, replies: [{ times: 2, steps: [call("a"), say("got {{a}}")] }] })
  const first = await turn(server)
  const toolCallId = first.of("mcpArgs")[0].toolCallId.replace("\n", "_").slice(0, 64)
  const history = [
    entry("user", "go"),
    { role: "assistant", content: [{ type: "tool-call", toolCallId }] },
    { role: "tool", content: [{ type: "tool-result", toolCallId, result: "kept" }] },
  ]
  const second = await turn(server, { history, ...resume })
  expect([first.log.results[0].id, second.text, second.of("mcpArgs")]).toEqual(["a", "got kept", []])
})

it.each([
  ["rules without history", [], ["Be brief"]],
  ["nothing once there is history", [entry("user", "hi")], []],
  ["an entry in rules tags", [entry("user", "<rules>\nIn Latin\n</rules>"), entry("user", "hi")], ["In Latin"]],
])("shows the model %s", async (_, history, instructions) => {
  const system = { role: "system", content: "Ignored" }
  const { log } = await play([], { history: [system, ...history], context: { rules: [{ content: "Be brief" }] } })
  expect(log).toMatchObject({ instructions, rules: ["Be brief"] })
})

it.each([
  ["lists the tools", result("mcpStateExecResult", "success", { servers: [{ tools: [...tools, tool("more")] }] }), []],
  ["lacks one", result("mcpStateExecResult", "success"), ["the tool lookup does not list work"]],
  ["is refused", result("mcpStateExecResult", "rejected"), [expect.stringContaining("refused")]],
])("checks a tool lookup that %s", async (_, answer, violations) => {
  const { log } = await play([{ type: "lookup" }], { tools, on: { mcpStateExecArgs: () => answer } })
  expect([log.violations, log.tools.length]).toEqual([violations, violations.length === 0 ? 2 : 1])
})

it("calls a tool by the safe name under which it was advertised", async () => {
  const advertised = [tool("my_read"), tool("shelf_count"), tool("do_work")]
  const { of } = await play(
    [call("a", "read"), call("b", "shelf.count"), call("c")],
    { tools: advertised },
    { callGapMs: 0 },
  )
  expect(of("mcpArgs").map(({ toolName }) => toolName)).toEqual(["my_read", "shelf_count", "work"])
})

it("logs an image that comes with a blob id", async () => {
  const image = { mimeType: "image/png", dataOrBlobId: { case: "blobIdWithData", value: { data: Uint8Array.of(7) } } }
  const userMessage = { selectedContext: { selectedImages: [image] } }
  const { log } = await play([], { action: { action: { case: "userMessageAction", value: { userMessage } } } })
  expect(log.images.map(({ mediaType, data }) => [mediaType, [...data]])).toEqual([["image/png", [7]]])
})

it.each([
  [false, 2],
  [true, 1],
])("with remembersBlobs %s, asks for %i blobs in the second turn", async (remembersBlobs, count) => {
  const server = await connect({ remembersBlobs })
  await turn(server, { history: [entry("user", "one")] })
  const { of, log } = await turn(server, { history: [entry("user", "one"), entry("user", "two")] })
  expect([of("getBlobArgs").length, log.history.length]).toEqual([count, 2])
})

it("takes appends in the order of their numbers, and refuses a repeated one", async () => {
  const { url, simulator } = await connect({ replies: [{ isBare: true, steps: [] }] })
  const post = (path, body, type) =>
    fetch(url + path, {
      method: "POST",
      body,
      headers: { authorization: "Bearer good", "content-type": `application/${type}` },
    })
  const append = async (appendSeqno, message) => {
    const request = {
      requestId: { requestId: "r" },
      appendSeqno,
      dataBinary: encode("AgentClientMessage", { message }),
    }
    const body = toBinary(BidiAppendRequestSchema, create(BidiAppendRequestSchema, request))
    return (await post("/aiserver.v1.BidiService/BidiAppend", body, "proto")).status
  }
  const run = (conversationId) => ({ case: "runRequest", value: { conversationId } })
  expect([await append(1n, run("second")), await append(0n, run("first")), await append(1n, run("again"))]).toEqual([
    200, 200, 400,
  ])
  const opening = Buffer.concat([Buffer.alloc(5), encode("BidiRequestId", { requestId: "r" })])
  await (await post("/agent.v1.AgentService/RunSSE", opening, "connect+proto")).arrayBuffer()
  expect(simulator.runs()[0].conversationId).toBe("first")
})
