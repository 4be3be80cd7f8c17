/** The server's process. It listens on loopback twice: in clear, and with TLS behind a slow link. */
import { once } from "node:events"
import { readFileSync } from "node:fs"
import * as Http2 from "node:http2"
import * as Net from "node:net"
import { fromBinary } from "@bufbuild/protobuf"
import { AgentV1, Envelope } from "caretwire/protocol"
import { ENDING, replies } from "./replies.js"

const ONE_WAY_MS = 25

const fixture = (name) =>
  readFileSync(new URL(`../../packages/transport/test/fixtures/${name}`, import.meta.url), "utf8")

const peerOf = (stream) => {
  const decoder = new Envelope.Decoder()
  const inbox = []
  let wake
  stream.on("data", (chunk) => {
    decoder.push(chunk, (bytes, start, end) => {
      const { message } = fromBinary(AgentV1.AgentClientMessageSchema, bytes.subarray(start, end))
      // A call that waits long for its result has heartbeats of its own.
      if (message.case !== "clientHeartbeat" && message.value.message?.case !== "heartbeat") inbox.push(message)
    })
    if (inbox.length > 0) wake?.()
  })
  const take = async () => {
    if (inbox.length === 0) await new Promise((resolve) => (wake = resolve))
    return inbox.shift()
  }
  return {
    write: (bytes) => new Promise((resolve) => stream.write(bytes, resolve)),
    take,
    next: async (kind) => {
      const message = await take()
      if (message.case !== kind) throw new Error(`Expected ${kind}, but got ${message.case}.`)
      return message.value
    },
  }
}

/** A wrong message ends this process, and with it the benchmark. */
const serve = async (stream) => {
  const peer = peerOf(stream.on("error", () => {}))
  const request = await peer.next("runRequest")
  const { reply, size } = JSON.parse(request.action.action.value.userMessage.text)
  stream.respond({ ":status": 200, "content-type": "application/connect+proto" })
  await replies[reply](peer, size, request)
  stream.end(ENDING)
}

/** Delays every byte, and does not limit their rate. */
const slowLinkTo = (port) =>
  Net.createServer({ noDelay: true }, (near) => {
    const far = Net.connect({ host: "127.0.0.1", port, noDelay: true })
    const relay = (from, to) =>
      from
        .on("data", (chunk) => setTimeout(() => to.write(chunk), ONE_WAY_MS))
        .on("close", () => setTimeout(() => to.destroy(), ONE_WAY_MS))
        .on("error", () => {})
    relay(near, far)
    relay(far, near)
  })

const listen = async (server) => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  return server.address().port
}

const options = { maxSessionMemory: 4096 }
const ca = fixture("loopback.crt")
const clear = await listen(Http2.createServer(options).on("stream", serve))
const secure = Http2.createSecureServer({ ...options, cert: ca, key: fixture("loopback.key") }).on("stream", serve)
const slow = await listen(slowLinkTo(await listen(secure)))

process.on("disconnect", () => process.exit())
process.send({ near: { url: `http://127.0.0.1:${clear}` }, far: { url: `https://127.0.0.1:${slow}`, ca } })
