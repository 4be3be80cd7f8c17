import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import { expect, it } from "@effect/vitest"
import { Option, Schema } from "effect"
import { AgentServerMessageSchema } from "../src/AgentV1.ts"
import * as ServerFrame from "../src/shared/ServerFrame.ts"

const encode = (kind, value) => {
  const message = { case: "interactionUpdate", value: { message: { case: kind, value } } }
  return Buffer.from(toBinary(AgentServerMessageSchema, create(AgentServerMessageSchema, { message })))
}

const generated = Option.liftThrowable((payload) => {
  const message = fromBinary(AgentServerMessageSchema, payload)
  const { case: kind, value } = message.message.case === "interactionUpdate" ? message.message.value.message : {}
  if (kind === "thinkingDelta") return { type: "thinking", text: value.text }
  return kind === "textDelta" && !value.isServerNotice
    ? { type: "text", text: value.text }
    : { type: "message", message }
})

/** The payload stands among other bytes, as it does in a read. */
const ours = Option.liftThrowable((payload) =>
  ServerFrame.decode(Buffer.concat([Buffer.of(10, 10), payload, Buffer.of(10)]), 2, 2 + payload.length),
)

const agree = (payload) => expect(ours(payload)).toEqual(generated(payload))
const Byte = Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: 255 }))
const Kind = Schema.Literals(["textDelta", "thinkingDelta"])

it.prop(
  "the fast paths agree with the generated decoder, on deltas and on deltas with a byte changed",
  [Kind, Schema.String, Byte, Schema.Boolean, Byte, Byte],
  ([kind, text, padding, isServerNotice, place, byte]) => {
    const payload = encode(kind, { text: text + "x".repeat(padding), ...(kind === "textDelta" && { isServerNotice }) })
    agree(payload)
    payload[place % Math.min(payload.length, 12)] = byte
    agree(payload)
  },
  { arbitrary: { runs: 2000, seed: 1 } },
)

it("agrees on every change to one byte of a short delta", () => {
  const payload = encode("textDelta", { text: "héllo" })
  for (const place of payload.keys())
    for (let byte = 0; byte < 256; byte++) agree(Buffer.from(payload).fill(byte, place, place + 1))
})

it.each(["\uFEFFfirst", "\uFFFD", "", "😀".repeat(30), "x".repeat(123), "x".repeat(124), "é".repeat(20_000)])(
  "agrees on the edge text %#",
  (text) => agree(encode("textDelta", { text })),
)

it("skips unknown fields of every wire type, and refuses a varint without an end", () => {
  const unknown = Buffer.from("a53801020304" + "a1380102030405060708" + "a3380801a438", "hex")
  const payload = Buffer.concat([unknown, encode("textDelta", { text: "kept" })])
  expect(ours(payload)).toEqual(Option.some({ type: "text", text: "kept" }))
  expect(() => ServerFrame.decode(Buffer.alloc(12, 0xff), 0, 12)).toThrow(/not a valid server message/)
})
