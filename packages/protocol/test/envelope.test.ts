import { gzipSync } from "node:zlib"
import { expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { Envelope } from "../src/index.ts"

const read = (chunks, options) => {
  const frames = []
  const decoder = new Envelope.Decoder(options)
  for (const chunk of chunks)
    decoder.push(chunk, (bytes, start, end, isEnd) => frames.push([bytes.toString("latin1", start, end), isEnd]))
  return { frames, isMidFrame: decoder.isMidFrame }
}

const reasonOf = (chunks, options) => {
  try {
    return read(chunks, options)
  } catch (error) {
    return error.reason._tag
  }
}

const Sizes = Schema.NonEmptyArray(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 12 })))

it.prop(
  "finds the same frames however the bytes are cut",
  [Schema.Array(Schema.Uint8Array), Sizes],
  ([payloads, sizes]) => {
    const bytes = Envelope.encode(payloads)
    const chunks = []
    for (let at = 0; at < bytes.length;) chunks.push(bytes.subarray(at, (at += sizes[chunks.length % sizes.length])))
    const frames = payloads.map((payload) => [Buffer.from(payload).toString("latin1"), false])
    expect(read(chunks)).toEqual({ frames, isMidFrame: false })
  },
  { arbitrary: { runs: 300, seed: 1 } },
)

it("knows that a body which stops inside a frame is cut short", () => {
  const bytes = Envelope.encode([Buffer.from("abc")])
  for (let length = 1; length < bytes.length; length++)
    expect(read([bytes.subarray(0, length)])).toEqual({ frames: [], isMidFrame: true })
})

it("refuses a frame past the limit from its header alone, and takes one at the limit", () => {
  const frame = (size) => Envelope.encode([Buffer.alloc(size, "x")])
  expect(reasonOf([frame(11).subarray(0, 5)], { maxFrameBytes: 10 })).toBe("FrameTooLarge")
  expect(read([frame(10)], { maxFrameBytes: 10 }).frames).toEqual([["xxxxxxxxxx", false]])
})

it("inflates gzip where it was declared, up to the limit", () => {
  const frame = Envelope.encode([gzipSync("x".repeat(1000))], Envelope.COMPRESSED | Envelope.END_STREAM)
  expect(read([frame], { isGzip: true }).frames).toEqual([["x".repeat(1000), true]])
  expect(reasonOf([frame], { isGzip: true, maxFrameBytes: 999 })).toBe("FrameTooLarge")
  expect(reasonOf([frame])).toBe("BadFrame")
  expect(reasonOf([Envelope.encode([Buffer.from("plain")], Envelope.COMPRESSED)], { isGzip: true })).toBe("BadFrame")
})

it("does not take a web page for a large frame", () => {
  expect(reasonOf([Buffer.from("<html><body>")])).toBe("BadFrame")
})
