/** The server's replies. A turn's prompt is JSON that names one of them. Their bytes are prepared once. */
import { setTimeout as sleep } from "node:timers/promises"
import { Envelope, Value } from "caretwire/protocol"
import { prose, word } from "../text.js"
import { playCaptured } from "./captured.js"
import { frame, once, update } from "./frames.js"

/** A time in October 2026, in milliseconds. */
const FIRST_STAMP = 1_791_000_000_000

const delta = (text) => update("textDelta", { text })

const toolCall = (index) =>
  frame("execServerMessage", {
    id: index + 1,
    execId: `exec-${index}`,
    message: {
      case: "mcpArgs",
      value: { name: "echo", toolName: "echo", toolCallId: `call_${index}`, args: { text: Value.encode(word(index)) } },
    },
  })

const blobRequest = (blobId, id) =>
  frame("kvServerMessage", { id, message: { case: "getBlobArgs", value: { blobId } } })

export const ENDING = Buffer.concat([
  update("turnEnded", {}),
  Envelope.encode([Buffer.from("{}")], Envelope.END_STREAM),
])

const deltas = once((count) => Array.from({ length: count }, (_, index) => delta(word(index))))
const joinedDeltas = once((count) => Buffer.concat(deltas(count)))
const stampedDeltas = once((count) => {
  const tokens = update("tokenDelta", { tokens: 1 })
  const stamped = (index) => update("textDelta", { text: word(index) }, BigInt(FIRST_STAMP + index))
  return Array.from({ length: count }, (_, index) => [stamped(index), tokens]).flat()
})
const joinedStampedDeltas = once((count) => Buffer.concat(stampedDeltas(count)))
const largeDelta = once((bytes) => delta(prose(bytes)))
const toolCalls = once((count) => Array.from({ length: count }, (_, index) => toolCall(index)))

const held = []

/** Each frame is a write of its own. */
const trickling = (framesOf) => async (peer, count) => {
  for (const bytes of framesOf(count)) await peer.write(bytes)
}

const recalling =
  (count) =>
  async (peer, turns, { conversationState }) => {
    const all = conversationState.rootPromptMessagesJson
    if (conversationState.turns.length !== turns || all.length !== 2 * turns + 1) throw new Error("Turns are missing.")
    const ids = all.slice(-count)
    void peer.write(Buffer.concat(ids.map(blobRequest)))
    for (const _ of ids) {
      const { message } = await peer.next("kvClientMessage")
      if (message.value.blobData === undefined) throw new Error("A blob is missing.")
    }
    await peer.write(joinedDeltas(1))
  }

/** `peer.write` resolves once the bytes have left, and `peer.next` with the client's next message of a kind. */
export const replies = {
  burst: (peer, count) => peer.write(joinedDeltas(count)),

  trickle: trickling(deltas),

  stampedBurst: (peer, count) => peer.write(joinedStampedDeltas(count)),

  stampedTrickle: trickling(stampedDeltas),

  captured: (peer, _, request) => playCaptured(peer, request),

  /** As a model writes: with a pause after each delta, so that the client reads them one by one. */
  paced: async (peer, count) => {
    for (const bytes of deltas(count)) await Promise.all([peer.write(bytes), sleep(1)])
  },

  large: (peer, bytes) => peer.write(largeDelta(bytes)),

  tools: async (peer, count) => {
    for (const [index, call] of toolCalls(count).entries()) {
      void peer.write(call)
      const { id, message } = await peer.next("execClientMessage")
      const text = message.value.result.value.content[0].content.value.text
      if (id !== index + 1 || text !== word(index)) throw new Error(`The result of call ${index} is wrong.`)
      await peer.next("execClientControlMessage")
    }
    await peer.write(joinedDeltas(1))
  },

  /** A call, for a client that closes the Run instead of answering. */
  unanswered: (peer) => new Promise(() => void peer.write(toolCalls(1)[0])),

  /** One delta, then silence until a `release`. */
  hold: (peer) => {
    void peer.write(joinedDeltas(1))
    return new Promise((resolve) => held.push(resolve))
  },

  release: () => held.splice(0).forEach((resolve) => resolve()),

  /** Like a service with a cold cache, it fetches every message of the history. */
  recall: recalling(Infinity),

  /** Like a service with a warm cache, it fetches only the messages of the last turn. */
  recallNew: recalling(2),
}
