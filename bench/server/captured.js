/** The captured Run. Its frames are rebuilt from their kinds and sizes, and it waits only where it needs an answer. */
import assert from "node:assert/strict"
import { hash } from "node:crypto"
import { Value } from "caretwire/protocol"
import { readCapture, textOf } from "../capture.js"
import { prose } from "../text.js"
import { frame, once, update } from "./frames.js"

const HEADER_BYTES = 5
const UUID = "0f8fad5b-d9cb-469f-a165-70867728950"
const spanContext = Buffer.alloc(54, 7)
const idOf = (seed) => hash("sha256", String(seed), "buffer")

/** The frame of at least `size` bytes that `build` gives for the shortest filler. */
const fit = (size, build) => {
  let length = 0
  while (build(prose(length)).length < HEADER_BYTES + size) length++
  return build(prose(length))
}

const callId = (call) => `tool_${UUID}${call}`
const argumentOf = (call) => `The argument of call ${call}.`
const argsOf = (call) => ({
  name: "echo",
  args: { text: Value.encode(argumentOf(call)) },
  toolCallId: callId(call),
  providerIdentifier: "bench",
  toolName: "echo",
})
const resultOf = (call) => ({
  result: { case: "success", value: { content: [{ content: { case: "text", value: { text: argumentOf(call) } } }] } },
})

const announcement = (kind, { size, detail: call }, mcpToolCall) => {
  const toolCall = { tool: { case: "mcpToolCall", value: mcpToolCall }, toolCallId: callId(call) }
  return fit(size, (modelCallId) => update(kind, { callId: callId(call), toolCall, modelCallId }))
}

const exec = (size, id, message) =>
  fit(size, (execId) => frame("execServerMessage", { id, message, execId, spanContext }))
const blobRequest = (id, message) => frame("kvServerMessage", { id, message, spanContext })

const FRAMES = {
  heartbeat: () => update("heartbeat", {}),
  "set-blob": ({ index, detail }) =>
    blobRequest(index, { case: "setBlobArgs", value: { blobId: idOf(index), blobData: Buffer.alloc(detail, index) } }),
  "context-exec": ({ size, index }) => exec(size, index, { case: "requestContextArgs", value: {} }),
  thinking: (row) => update("thinkingDelta", { text: textOf(row), thinkingStyle: 1 }),
  "thinking-done": () => update("thinkingCompleted", { thinkingDurationMs: 100 }),
  text: (row) => update("textDelta", { text: textOf(row) }),
  tokens: ({ detail }) => update("tokenDelta", { tokens: detail }),
  "call-partial": (row) => announcement("partialToolCall", row, {}),
  "call-started": (row) => announcement("toolCallStarted", row, { args: argsOf(row.detail) }),
  "call-completed": (row) =>
    announcement("toolCallCompleted", row, { args: argsOf(row.detail), result: resultOf(row.detail) }),
  "call-exec": ({ size, detail }) => exec(size, detail, { case: "mcpArgs", value: argsOf(detail) }),
  checkpoint: ({ size, index }) =>
    fit(size, (pending) =>
      frame("conversationCheckpointUpdate", {
        rootPromptMessagesJson: Array.from({ length: 8 }, (_, place) => idOf(place)),
        turns: [idOf(index)],
        tokenDetails: { usedTokens: 9000 + index, maxTokens: 200_000 },
        pendingToolCalls: [pending],
      }),
    ),
  "step-completed": () => update("stepCompleted", { stepId: 1n, stepDurationMs: 1000n }),
}

/** An exec gets a result and a close. */
const ANSWERS = { "get-blob": 1, "set-blob": 1, "context-exec": 2, "call-exec": 2 }
/** After these rows the service cannot go on without its answers. The server ends every reply with `turn_ended`. */
const WAITS = new Set(["get-blob", "context-exec", "(all results in)", "turn-ended"])

/** The Run of a client whose first blob has this id: stretches of bytes, each with the answers that it calls for. */
const stretchesFor = once((blobKey) => {
  const blobId = Buffer.from(blobKey, "hex")
  const frames = {
    ...FRAMES,
    "get-blob": ({ index }) => blobRequest(index, { case: "getBlobArgs", value: { blobId } }),
  }
  const stretches = [[]]
  for (const row of readCapture().rows) {
    assert.ok(row.kind in frames || WAITS.has(row.kind), `The capture has an unknown kind of frame: ${row.kind}.`)
    stretches.at(-1).push(row)
    if (WAITS.has(row.kind)) stretches.push([])
  }
  return stretches.slice(0, -1).map((rows) => ({
    bytes: Buffer.concat(rows.flatMap((row) => frames[row.kind]?.(row) ?? [])),
    answers: rows.reduce((sum, { kind }) => sum + (ANSWERS[kind] ?? 0), 0),
  }))
})

const check = ({ id, message }, blobKey) => {
  if (message.case === "getBlobResult") assert.equal(hash("sha256", message.value.blobData), blobKey)
  else if (message.case === "requestContextResult")
    assert.equal(message.value.result.value.requestContext.tools.length, 1)
  else if (message.case === "mcpResult")
    assert.equal(message.value.result.value.content[0].content.value.text, argumentOf(id))
  else assert.match(message.case, /^(setBlobResult|streamClose)$/)
}

export const playCaptured = async (peer, { conversationState }) => {
  const blobKey = Buffer.from(conversationState.rootPromptMessagesJson[0]).toString("hex")
  for (const { bytes, answers } of stretchesFor(blobKey)) {
    void peer.write(bytes)
    for (let count = 0; count < answers; count++) check((await peer.take()).value, blobKey)
  }
}
