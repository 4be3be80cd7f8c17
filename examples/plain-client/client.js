// A client as one might write it in an afternoon, on connect-node alone. It has no tools, history or retries.
//   caretwire check --seed 1 --runs 60 --known-failures known-failures.txt -- node client.js
import { randomUUID } from "node:crypto"
import { PassThrough } from "node:stream"
import { parseArgs } from "node:util"
import { ConnectError, createClient } from "@connectrpc/connect"
import { createConnectTransport } from "@connectrpc/connect-node"
import { AgentV1 } from "caretwire/protocol"

const names = ["base-url", "conversation", "mcp-config", "idle-timeout", "timeout", "retries"]
const options = { json: { type: "boolean" }, ...Object.fromEntries(names.map((name) => [name, { type: "string" }])) }
const { values, positionals } = parseArgs({ options, allowPositionals: true })

const print = (event) => console.log(JSON.stringify(event))
const end = (event, exitCode) => process.stdout.write(`${JSON.stringify(event)}\n`, () => process.exit(exitCode))
const outbox = new PassThrough({ objectMode: true })
const send = (kind, value) => outbox.write({ message: { case: kind, value } })
const blobs = new Map()

const handlers = {
  interactionUpdate: ({ message: { case: kind, value } }) => {
    if (kind === "textDelta" && !value.isServerNotice) print({ type: "text", text: value.text })
  },
  kvServerMessage: ({ id, message: { case: kind, value } }) => {
    if (kind === "setBlobArgs") blobs.set(String(value.blobId), value.blobData)
    const found = { case: "getBlobResult", value: { blobData: blobs.get(String(value.blobId)) } }
    send("kvClientMessage", { id, message: kind === "getBlobArgs" ? found : { case: "setBlobResult", value: {} } })
  },
  execServerMessage: ({ id, execId, message }) => {
    const context = { case: "requestContextResult", value: { result: { case: "success", value: {} } } }
    if (message.case === "requestContextArgs") send("execClientMessage", { id, execId, message: context })
    else send("execClientControlMessage", { message: { case: "throw", value: { id, error: "Not supported" } } })
    send("execClientControlMessage", { message: { case: "streamClose", value: { id } } })
  },
}

send("runRequest", {
  conversationId: randomUUID(),
  conversationState: {},
  modelDetails: { modelId: "composer-2" },
  action: { action: { case: "userMessageAction", value: { userMessage: { text: positionals[1] } } } },
})

try {
  const client = createClient(
    AgentV1.AgentService,
    createConnectTransport({ baseUrl: values["base-url"], httpVersion: "2" }),
  )
  const headers = { authorization: `Bearer ${process.env.CURSOR_ACCESS_TOKEN}` }
  const signal = AbortSignal.timeout(Number.parseInt(values["idle-timeout"]))
  for await (const { message } of client.run(outbox, { headers, signal })) handlers[message.case]?.(message.value)
  end({ type: "finish" }, 0)
} catch (error) {
  end({ type: "error", message: ConnectError.from(error).message }, 4)
}
