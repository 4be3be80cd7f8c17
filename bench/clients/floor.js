/** The floor: a bare `node:http2` loop that reads only the fields that it needs, and checks nothing. */
import * as Http2 from "node:http2"
import { create, toBinary } from "@bufbuild/protobuf"
import { AgentV1 } from "caretwire/protocol"
import { CONTEXT_RESULT, HEADERS, opening, SYSTEM_BLOB } from "./request.js"

export const HEAD = {
  ...HEADERS,
  ":method": "POST",
  ":path": "/agent.v1.AgentService/Run",
  "content-type": "application/connect+proto",
}
const HEADER_BYTES = 5
const [INTERACTION_UPDATE, EXEC, BLOB_REQUEST] = [0x0a, 0x12, 0x22]
const [TEXT_DELTA, THINKING_DELTA, TOKEN_DELTA, MCP_ARGS, GET_BLOB] = [0x0a, 0x22, 0x42, 0x5a, 0x12]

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

/** The text of the delta at `at`. One whose length takes several bytes is the last field of its frame. */
const textOf = (bytes, at, end) => {
  const tag = enter(bytes, at)
  const length = bytes[tag + 1]
  return length < 0x80
    ? bytes.toString("utf8", tag + 2, tag + 2 + length)
    : bytes.toString("utf8", enter(bytes, tag), end)
}

const field = (number, body) =>
  body.length < 0x80
    ? [(number << 3) | 2, body.length, ...body]
    : [(number << 3) | 2, (body.length & 0x7f) | 0x80, body.length >> 7, ...body]

/** It relies on the server's order of fields, and on every inner length being one byte. */
const echo = (bytes, name) => {
  const entry = name + 2 + bytes[name + 1]
  const string = entry + 6 + bytes[entry + 3]
  const text = Buffer.from(bytes.toString("utf8", string + 2, string + 2 + bytes[string + 1]))
  return field(11, field(1, field(1, field(1, field(1, text)))))
}

const CONTEXT = toBinary(
  AgentV1.ExecClientMessageSchema,
  create(AgentV1.ExecClientMessageSchema, { message: CONTEXT_RESULT }),
)

const answerExec = (bytes, exec) => {
  const args = enter(bytes, exec)
  const id = bytes.subarray(exec, args)
  const result = bytes[args] === MCP_ARGS ? echo(bytes, enter(bytes, args)) : CONTEXT
  return Buffer.concat([framed(field(2, [...id, ...result])), framed(field(5, field(1, id)))])
}

const [BLOB_FOUND, BLOB_KEPT] = [field(2, field(1, SYSTEM_BLOB)), field(3, [])]

const answerBlob = (bytes, request) => {
  const args = enter(bytes, request)
  return framed(field(3, [...bytes.subarray(request, args), ...(bytes[args] === GET_BLOB ? BLOB_FOUND : BLOB_KEPT)]))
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

export const firstFrame = (prompt, options) =>
  framed(toBinary(AgentV1.AgentClientMessageSchema, create(AgentV1.AgentClientMessageSchema, opening(prompt, options))))

export const connect = ({ url, ca }) => {
  // The same windows as caretwire's.
  const session = Http2.connect(url, { ca, maxSessionMemory: 4096, settings: { initialWindowSize: 4 * 2 ** 20 } })
  session.once("connect", () => session.setLocalWindowSize(16 * 2 ** 20))
  return (prompt, listener, options) =>
    new Promise((resolve, reject) => {
      const stream = session.request(HEAD)
      const visit = (bytes, start, end) => {
        const inner = enter(bytes, start)
        if (bytes[start] === INTERACTION_UPDATE) {
          if (bytes[inner] === TEXT_DELTA || bytes[inner] === THINKING_DELTA) listener.add(textOf(bytes, inner, end))
          else if (bytes[inner] === TOKEN_DELTA) listener.tokens += bytes[inner + 3]
        } else if (bytes[start] === EXEC) stream.write(answerExec(bytes, inner))
        else if (bytes[start] === BLOB_REQUEST) stream.write(answerBlob(bytes, inner))
      }
      stream.on("data", reader(visit)).on("error", reject)
      stream.on("end", () => resolve(void stream.end()))
      stream.write(firstFrame(prompt, options))
    })
}
