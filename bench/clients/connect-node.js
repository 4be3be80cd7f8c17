/** A client generated from the same schema. It keeps no transcript and has no deadlines, heartbeats or retries. */
import { fromBinary, toJson } from "@bufbuild/protobuf"
import { ValueSchema } from "@bufbuild/protobuf/wkt"
import { createClient } from "@connectrpc/connect"
import { createConnectTransport } from "@connectrpc/connect-node"
import { AgentV1 } from "caretwire/protocol"
import { HEADERS, opening } from "./request.js"

/** The messages to send. It is leaner than connect's own `createWritableIterable`. */
class Outbox {
  #messages = []
  #wake
  #isClosed = false

  send(...messages) {
    this.#messages.push(...messages)
    this.#wake?.()
  }

  close() {
    this.#isClosed = true
    this.#wake?.()
  }

  async *[Symbol.asyncIterator]() {
    while (!this.#isClosed) {
      if (this.#messages.length > 0) yield this.#messages.shift()
      else await new Promise((resolve) => (this.#wake = resolve))
    }
  }
}

const answer = ({ id, execId, message }) => {
  const text = toJson(ValueSchema, fromBinary(ValueSchema, message.value.args.text))
  const result = { case: "success", value: { content: [{ content: { case: "text", value: { text } } }] } }
  return [
    {
      message: { case: "execClientMessage", value: { id, execId, message: { case: "mcpResult", value: { result } } } },
    },
    { message: { case: "execClientControlMessage", value: { message: { case: "streamClose", value: { id } } } } },
  ]
}

export const connect = ({ url, ca }) => {
  // Node's default limit on memory would reset some of the streams. All else is as it comes.
  const nodeOptions = { ca, maxSessionMemory: 4096 }
  const client = createClient(
    AgentV1.AgentService,
    createConnectTransport({ baseUrl: url, httpVersion: "2", nodeOptions }),
  )
  return async (prompt, listener) => {
    const outbox = new Outbox()
    outbox.send(opening(prompt))
    for await (const { message } of client.run(outbox, { headers: HEADERS })) {
      if (message.case === "execServerMessage") outbox.send(...answer(message.value))
      else if (message.value.message.case === "textDelta") listener.add(message.value.message.value.text)
      else if (message.value.message.case === "turnEnded") outbox.close()
    }
  }
}
