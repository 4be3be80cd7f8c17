import assert from "node:assert"
import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import { BinaryReader } from "@bufbuild/protobuf/wire"
import { describe, expect, it, onTestFinished, vi } from "@effect/vitest"
import { Option, Schema } from "effect"
import { AgentServerMessageSchema } from "../src/AgentV1.ts"
import * as ServerFrame from "../src/shared/ServerFrame.ts"

const toBuffer = (message) =>
  Buffer.from(toBinary(AgentServerMessageSchema, create(AgentServerMessageSchema, { message })))
const encode = (kind, value, messageStartedAtMs) =>
  toBuffer({ case: "interactionUpdate", value: { message: { case: kind, value }, messageStartedAtMs } })

const generated = Option.liftThrowable((payload) => {
  const message = fromBinary(AgentServerMessageSchema, payload)
  const { case: kind, value } = message.message.case === "interactionUpdate" ? message.message.value.message : {}
  if (kind === "tokenDelta") return { type: "tokens", count: Math.max(0, value.tokens) }
  if (kind === "thinkingDelta") return { type: "thinking", text: value.text }
  return kind === "textDelta" && !value.isServerNotice
    ? { type: "text", text: value.text }
    : { type: "message", message }
})

/** The payload stands among other bytes, as it does in a read. */
const ours = Option.liftThrowable((payload) =>
  ServerFrame.decode(Buffer.concat([Buffer.of(10, 10), payload, Buffer.of(10)]), 2, 2 + payload.length),
)

const agree = (payload) => assert.deepStrictEqual(ours(payload), generated(payload), payload.toString("hex"))
const upTo = (maximum) => Schema.Int.check(Schema.isBetween({ minimum: 0, maximum }))
const Byte = upTo(255)
const STAMP = 1_790_000_000_000n

const blobRequest = (kind, value, rest) =>
  toBuffer({ case: "kvServerMessage", value: { ...rest, message: { case: kind, value } } })

const toolExec = (value, rest) =>
  toBuffer({ case: "execServerMessage", value: { ...rest, message: { case: "mcpArgs", value } } })

const announcement = (kind, call, rest, stamp) =>
  encode(kind, { ...rest, toolCall: { tool: { case: "mcpToolCall", value: call }, toolCallId: rest.callId } }, stamp)

it.prop(
  "the fast paths agree with the generated decoder, on frequent frames and on those with a byte changed",
  [Schema.String, Byte, Schema.Boolean, Schema.Boolean, Schema.Union([Byte, upTo(2 ** 31 - 1)]), Byte, Byte],
  ([start, padding, flag, isStamped, number, place, byte]) => {
    const text = start + "x".repeat(padding)
    const [stamp, blobId] = [isStamped ? BigInt(number) << 32n : undefined, Buffer.from(start)]
    const rest = { id: number, ...(isStamped && { spanContext: blobId }) }
    for (const payload of [
      encode("textDelta", { text, isServerNotice: flag }, stamp),
      encode("thinkingDelta", { text, ...(flag && { thinkingStyle: number }) }, stamp),
      encode("tokenDelta", { tokens: flag ? number : -number | 0 }, stamp),
      blobRequest("getBlobArgs", { blobId }, rest),
      blobRequest("setBlobArgs", { blobId, blobData: Buffer.from(text) }, rest),
      toolExec({ name: start, args: { [start]: blobId, text: Buffer.from(text) }, skipApproval: flag }, rest),
      announcement("partialToolCall", {}, { callId: start, argsTextDelta: text }, stamp),
      announcement("toolCallStarted", { args: { name: text, args: { a: blobId } } }, { modelCallId: start }, stamp),
    ]) {
      agree(payload)
      payload[(flag ? place % 12 : payload.length * 12 - 1 - (place % 12)) % payload.length] = byte
      agree(payload)
    }
  },
  { arbitrary: { runs: 250, seed: 1 } },
)

const [blobId, blobData] = [Buffer.of(1), Buffer.of(2)]
const frequent = {
  "a text delta": encode("textDelta", { text: "hé" }),
  "a stamped text delta": encode("textDelta", { text: "hé" }, STAMP),
  "a stamped thinking delta with a style": encode("thinkingDelta", { text: "a", thinkingStyle: 1 }, STAMP),
  "a token count": encode("tokenDelta", { tokens: 300 }),
  "a blob read": blobRequest("getBlobArgs", { blobId }),
  "a blob write": blobRequest("setBlobArgs", { blobId, blobData }, { id: 1, spanContext: blobId }),
  "a partial call": announcement("partialToolCall", {}, { callId: "c", argsTextDelta: "{", modelCallId: "m" }, STAMP),
  "a started call": announcement("toolCallStarted", { args: { name: "n" } }, { callId: "c", modelCallId: "m" }),
  "a tool call": toolExec(
    {
      name: "n",
      args: { a: blobData, b: blobId },
      toolCallId: "c",
      providerIdentifier: "p",
      toolName: "t",
      serverIdentifier: "s",
    },
    { id: 1, execId: "e", spanContext: blobId, acceptHookAdditionalContexts: true },
  ),
}

describe.each(Object.entries(frequent))("%s", (_, payload) => {
  it("is read without the generated decoder", () => {
    const tag = vi.spyOn(BinaryReader.prototype, "tag")
    onTestFinished(() => tag.mockRestore())
    expect(Option.isSome(ours(payload))).toBe(true)
    expect(tag).not.toHaveBeenCalled()
    generated(payload)
    expect(tag).toHaveBeenCalled()
  })

  it("is read alike when it is cut short, or one byte becomes a tag, a short length or a continuation", () => {
    const bytes = [0, 1, 2, 3, 4, 5, 0x08, 0x0a, 0x10, 0x12, 0x1a, 0x22, 0x42, 0x7f, 0x80, 0xc8, 0xff]
    for (const place of payload.keys()) {
      agree(payload.subarray(0, place))
      for (const byte of bytes) agree(Buffer.from(payload).fill(byte, place, place + 1))
    }
  })
})

it.each([
  "\uFEFFfirst",
  "\uFFFD",
  "",
  "x".repeat(12),
  "x".repeat(13),
  "😀".repeat(30),
  "x".repeat(123),
  "x".repeat(124),
  "é".repeat(20_000),
])("agrees on the edge text %#", (text) => agree(encode("textDelta", { text })))

it.each(["__proto__", "constructor", ""])("agrees on an argument named %j", (key) => {
  const payload = toolExec({ args: { ["k".repeat(key.length)]: blobData } })
  payload.write(key, payload.indexOf("k".repeat(key.length)))
  agree(payload)
})

it("skips unknown fields of every wire type, and refuses a varint without an end", () => {
  const unknown = Buffer.from("a53801020304" + "a1380102030405060708" + "a3380801a438", "hex")
  const payload = Buffer.concat([unknown, encode("textDelta", { text: "kept" })])
  expect(ours(payload)).toEqual(Option.some({ type: "text", text: "kept" }))
  expect(() => ServerFrame.decode(Buffer.alloc(12, 0xff), 0, 12)).toThrow(/not a valid server message/)
})
