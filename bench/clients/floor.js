/** The floor: a bare `node:http2` loop that reads only the fields that it needs, and checks nothing. */
import * as Http2 from "node:http2"
import { create, toBinary } from "@bufbuild/protobuf"
import { AgentV1 } from "caretwire/protocol"
import { HEADERS, opening } from "./request.js"

const HEAD = {
  ...HEADERS,
  ":method": "POST",
  ":path": "/agent.v1.AgentService/Run",
  "content-type": "application/connect+proto",
}
const HEADER_BYTES = 5
const [INTERACTION_UPDATE, TEXT_DELTA, EXEC] = [0x0a, 0x0a, 0x12]

const framed = (payload) => {
  const frame = Buffer.allocUnsafe(HEADER_BYTES + payload.length)
  frame[0] = 0
  frame.writeUInt32BE(payload.length, 1)
  frame.set(payload, HEADER_BYTES)
  return frame
}

/** Steps over a one-byte tag and the varint after it. */
const enter = (bytes, at) => {
  at++
  while (bytes[at++] > 0x7f);
  return at
}

const field = (number, body) => [(number << 3) | 2, body.length, ...body]

/** It relies on the server's order of fields, and on every length being one byte. */
const answer = (bytes, exec) => {
  const mcpArgs = enter(bytes, exec)
  const id = bytes.subarray(exec, mcpArgs)
  const entry = mcpArgs + 4 + bytes[mcpArgs + 3]
  const string = entry + 6 + bytes[entry + 3]
  const text = Buffer.from(bytes.toString("utf8", string + 2, string + 2 + bytes[string + 1]))
  const result = field(2, [...id, ...field(11, field(1, field(1, field(1, field(1, text)))))])
  return Buffer.concat([framed(result), framed(field(5, field(1, id)))])
}

/** Calls `visit` for each frame. One that spans chunks is allocated once. */
const reader = (visit) => {
  let head
  let partial
  let filled = 0
  return (chunk) => {
    const bytes = head === undefined ? chunk : Buffer.concat([head, chunk])
    let at = 0
    head = undefined
    if (partial !== undefined) {
      filled += at = bytes.copy(partial, filled)
      if (filled < partial.length) return
      visit(partial, 0, filled)
      partial = undefined
    }
    while (bytes.length - at >= HEADER_BYTES) {
      const start = at + HEADER_BYTES
      at = start + bytes.readUInt32BE(at + 1)
      if (at <= bytes.length) visit(bytes, start, at)
      else filled = bytes.copy((partial = Buffer.allocUnsafe(at - start)), 0, start)
    }
    if (at < bytes.length) head = bytes.subarray(at)
  }
}

export const connect = ({ url, ca }) => {
  // The same windows as caretwire's.
  const session = Http2.connect(url, { ca, maxSessionMemory: 4096, settings: { initialWindowSize: 4 * 2 ** 20 } })
  session.once("connect", () => session.setLocalWindowSize(16 * 2 ** 20))
  return (prompt, listener) =>
    new Promise((resolve, reject) => {
      const stream = session.request(HEAD)
      const visit = (bytes, start, end) => {
        const inner = enter(bytes, start)
        if (bytes[start] === INTERACTION_UPDATE && bytes[inner] === TEXT_DELTA) {
          listener.add(bytes.toString("utf8", enter(bytes, enter(bytes, inner)), end))
        } else if (bytes[start] === EXEC) stream.write(answer(bytes, inner))
      }
      stream.on("data", reader(visit)).on("error", reject)
      stream.on("end", () => resolve(void stream.end()))
      const request = create(AgentV1.AgentClientMessageSchema, opening(prompt))
      stream.write(framed(toBinary(AgentV1.AgentClientMessageSchema, request)))
    })
}
