// A client as one might write it in an afternoon, on connect-node. It runs tools, and has no history or retries.
// It knows nothing of the checker: glue.js, program.js and client.js each connect it in one way.
import { randomUUID } from "node:crypto"
import { PassThrough } from "node:stream"
import { fromBinary, fromJson, toBinary, toJson } from "@bufbuild/protobuf"
import { ValueSchema } from "@bufbuild/protobuf/wkt"
import { ConnectError, createClient } from "@connectrpc/connect"
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node"
import { AgentService } from "caretwire/protocol/AgentV1"

const MODEL_OUTPUT = ["textDelta", "thinkingDelta", "partialToolCall", "toolCallStarted"]

const one = (kind, value) => ({ case: kind, value })

const advertise = ({ name, description, parameters }) => ({
  name,
  toolName: name,
  description,
  providerIdentifier: "plain",
  inputSchema: toBinary(ValueSchema, fromJson(ValueSchema, parameters)),
})

const runTool = async (tools, { toolName, args }) => {
  const entries = Object.entries(args).map(([key, bytes]) => [key, toJson(ValueSchema, fromBinary(ValueSchema, bytes))])
  try {
    const text = await tools.find(({ name }) => name === toolName).run(Object.fromEntries(entries))
    return one("success", { content: [{ content: one("text", { text }) }] })
  } catch (error) {
    return one("error", { error: error.message })
  }
}

/** Runs one turn. It resolves when the model has finished, and rejects otherwise. */
export const ask = async ({ baseUrl, token, model, prompt, tools = [], signal, onText, onThinking }) => {
  const outbox = new PassThrough({ objectMode: true })
  const send = (kind, value) => outbox.write({ message: one(kind, value) })
  const blobs = new Map()
  // A call that comes again while it runs, or right after its result, is a repeat.
  const running = new Map()
  const justEnded = new Map()
  let hasEnded = false

  const serve = async ({ case: kind, value }) => {
    if (kind === "requestContextArgs")
      return one("requestContextResult", {
        result: one("success", { requestContext: { tools: tools.map(advertise) } }),
      })
    if (kind !== "mcpArgs") return undefined
    const key = JSON.stringify([value.toolCallId, value.toolName, value.args])
    const repeated = value.toolCallId && (running.get(key) ?? justEnded.get(key))
    if (repeated) return one("mcpResult", { result: await repeated })
    justEnded.clear()
    const pending = runTool(tools, value)
    running.set(key, pending)
    const result = await pending
    running.delete(key)
    justEnded.set(key, result)
    return one("mcpResult", { result })
  }

  const handlers = {
    interactionUpdate: ({ message: { case: kind, value } }) => {
      if (MODEL_OUTPUT.includes(kind) && !value.isServerNotice) justEnded.clear()
      if (kind === "textDelta" && !value.isServerNotice) onText(value.text)
      if (kind === "thinkingDelta") onThinking?.(value.text)
      if (kind === "turnEnded") hasEnded = true
    },
    interactionQuery: ({ id }) => send("interactionResponse", { id }),
    kvServerMessage: ({ id, message: { case: kind, value } }) => {
      if (kind === "setBlobArgs") blobs.set(String(value.blobId), value.blobData)
      const found = one("getBlobResult", { blobData: blobs.get(String(value.blobId)) })
      send("kvClientMessage", { id, message: kind === "getBlobArgs" ? found : one("setBlobResult", {}) })
    },
    execServerMessage: async ({ id, execId, message }) => {
      const result = await serve(message)
      if (result) send("execClientMessage", { id, execId, message: result })
      else send("execClientControlMessage", { message: one("throw", { id, error: "Not supported" }) })
      send("execClientControlMessage", { message: one("streamClose", { id }) })
    },
  }

  send("runRequest", {
    conversationId: randomUUID(),
    conversationState: {},
    modelDetails: { modelId: model },
    action: { action: one("userMessageAction", { userMessage: { text: prompt } }) },
  })
  const sessionManager = new Http2SessionManager(baseUrl)
  const client = createClient(AgentService, createConnectTransport({ baseUrl, httpVersion: "2", sessionManager }))
  try {
    const headers = { authorization: `Bearer ${token}` }
    for await (const { message } of client.run(outbox, { headers, signal })) handlers[message.case]?.(message.value)
  } catch (error) {
    throw new Error(ConnectError.from(error).message.replaceAll(token, "[token]"))
  } finally {
    sessionManager.abort()
  }
  if (!hasEnded) throw new Error("The stream ended before the turn did.")
}
