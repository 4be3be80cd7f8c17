/** A client generated from the same schema. It keeps no transcript and has no deadlines, heartbeats or retries. */
import { fromBinary, toJson } from "@bufbuild/protobuf"
import { ValueSchema } from "@bufbuild/protobuf/wkt"
import { createClient } from "@connectrpc/connect"
import { createConnectTransport } from "@connectrpc/connect-node"
import { AgentV1 } from "caretwire/protocol"
import { CONTEXT_RESULT, HEADERS, opening, SYSTEM_BLOB } from "./request.js"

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

const resultOf = (request) => {
  if (request.case === "requestContextArgs") return CONTEXT_RESULT
  const text = toJson(ValueSchema, fromBinary(ValueSchema, request.value.args.text))
  const result = { case: "success", value: { content: [{ content: { case: "text", value: { text } } }] } }
  return { case: "mcpResult", value: { result } }
}

const answer = ({ id, execId, message }) => [
  { message: { case: "execClientMessage", value: { id, execId, message: resultOf(message) } } },
  { message: { case: "execClientControlMessage", value: { message: { case: "streamClose", value: { id } } } } },
]

const answerBlob = ({ id, message: request }, blobs) => {
  const isRead = request.case === "getBlobArgs"
  if (!isRead) blobs.set(Buffer.from(request.value.blobId).toString("hex"), request.value.blobData)
  const message = isRead
    ? { case: "getBlobResult", value: { blobData: SYSTEM_BLOB } }
    : { case: "setBlobResult", value: {} }
  return { message: { case: "kvClientMessage", value: { id, message } } }
}

export const connect = ({ url, ca }) => {
  // Node's default limit on memory would reset some of the streams. All else is as it comes.
  const nodeOptions = { ca, maxSessionMemory: 4096 }
  const client = createClient(
    AgentV1.AgentService,
    createConnectTransport({ baseUrl: url, httpVersion: "2", nodeOptions }),
  )
  return async (prompt, listener, options) => {
    const [outbox, blobs] = [new Outbox(), new Map()]
    outbox.send(opening(prompt, options))
    for await (const { message } of client.run(outbox, { headers: HEADERS })) {
      if (message.case === "interactionUpdate") {
        const update = message.value.message
        if (update.case === "textDelta" || update.case === "thinkingDelta") listener.add(update.value.text)
        else if (update.case === "tokenDelta") listener.tokens += update.value.tokens
        else if (update.case === "turnEnded") outbox.close()
      } else if (message.case === "execServerMessage") outbox.send(...answer(message.value))
      else if (message.case === "kvServerMessage") outbox.send(answerBlob(message.value, blobs))
    }
  }
}
