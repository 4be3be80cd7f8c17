import { hash } from "node:crypto"
import { create, toBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import * as Value from "@caretwire/protocol/Value"
import { createClient } from "@connectrpc/connect"
import { createConnectTransport, Http2SessionManager } from "@connectrpc/connect-node"
import { createWritableIterable } from "@connectrpc/connect/protocol"
import { onTestFinished } from "vitest"
import { LoopbackServer } from "../src/index.ts"

export const headers = { authorization: "Bearer good" }
export const say = (text) => ({ type: "text", text })
export const tool = (name, schema = {}) => ({
  name,
  toolName: name,
  inputSchema: Value.encode(schema),
  providerIdentifier: "mine",
})
export const entry = (role, text) => ({ role, content: [{ type: "text", text }] })
const schemas = { ...AgentV1 }
export const encode = (name, value) => toBinary(schemas[`${name}Schema`], create(schemas[`${name}Schema`], value))
/** An exec's answer, as in `result("readResult", "success", bytes)`. */
export const result = (kind, variant, value = {}) => ({ case: kind, value: { result: { case: variant, value } } })
export const mcpText = (text) =>
  result("mcpResult", "success", { content: [{ content: { case: "text", value: { text } } }] })

export const connect = async (scenario = {}, options = {}) => {
  const server = await LoopbackServer.start({ auth: { accessTokens: ["good"] }, ...scenario }, options)
  const sessionManager = new Http2SessionManager(server.url)
  onTestFinished(() => (sessionManager.abort(), server.close()))
  const transport = createConnectTransport({ baseUrl: server.url, httpVersion: "2", sessionManager })
  return { ...server, transport, client: createClient(AgentV1.AgentService, transport) }
}

/**
 * A whole Run with connect-node's client. `history` becomes root blobs, which it serves unless `losesBlobs`. A handler in
 * `on` gets a message of its kind and `send`; what it returns answers an exec. It ignores whatever has no handler.
 */
export const turn = async ({ client, simulator }, options = {}) => {
  const {
    history = [],
    tools = [],
    context,
    losesBlobs,
    model = "composer-2",
    prompt = "add 2 and 3",
    on,
    ...rest
  } = options
  const { extraHeaders, ...request } = rest
  const blobs = history.map((item) => Buffer.from(JSON.stringify(item)))
  const ids = blobs.map((blob) => hash("sha256", blob, "buffer"))
  const upload = createWritableIterable()
  const send = (kind, value) => void upload.write({ message: { case: kind, value } }).catch(() => {})
  const handlers = {
    requestContextArgs: () => result("requestContextResult", "success", { requestContext: { tools, ...context } }),
    mcpArgs: ({ args }) => mcpText(args.a ? `${Value.decode(args.a) + Value.decode(args.b)}` : "done"),
    getBlobArgs: ({ blobId }, _, id) => {
      const blobData = losesBlobs ? undefined : blobs[ids.findIndex((known) => known.equals(blobId))]
      send("kvClientMessage", { id, message: { case: "getBlobResult", value: { blobData } } })
    },
    ...on,
  }
  send("runRequest", {
    conversationId: "c",
    runId: "run",
    conversationState: { rootPromptMessagesJson: ids },
    action: { action: { case: "userMessageAction", value: { userMessage: { text: prompt } } } },
    requestedModel: { modelId: model },
    ...request,
  })
  const frames = []
  for await (const { message } of client.run(upload, { headers: { ...headers, ...extraHeaders } })) {
    const { id, execId, messageStartedAtMs: stamp } = message.value
    const { case: kind, value } = message.value.message ??
      message.value.query ?? { case: "checkpoint", value: message.value }
    frames.push({ kind, value, stamp, at: performance.now() })
    const answers = handlers[kind]?.(value, send, id)
    if (message.case !== "execServerMessage" || answers === undefined) continue
    for (const answer of [answers].flat()) send("execClientMessage", { id, execId, message: answer })
    send("execClientControlMessage", { message: { case: "streamClose", value: { id } } })
  }
  const of = (kind) => frames.filter((frame) => frame.kind === kind).map(({ value }) => value)
  const text = of("textDelta")
    .map((delta) => delta.text)
    .join("")
  return { text, frames, of, kinds: frames.map(({ kind }) => kind), log: simulator.runs().at(-1) }
}

/** One reply, played to one Run. */
export const play = async (steps, options = {}, reply = {}) =>
  turn(await connect({ replies: [{ steps, ...reply }] }), options)

export const resume = { action: { action: { case: "resumeAction", value: {} } } }
