/** Feeds seeded mutations of valid inputs to the parsers that we wrote. Each must succeed or fail with its typed error. */
import { readFileSync } from "node:fs"
import { gzipSync } from "node:zlib"
import { Envelope, ProtocolError, ServiceStatus, Value } from "../../../dist/protocol/src/index.js"
import * as ServerFrame from "../../../dist/protocol/src/shared/ServerFrame.js"
import { Effect } from "effect"
import { HarnessError, Recording } from "../../../dist/harness/src/index.js"
import { Dice } from "../../../dist/harness/src/internal/Dice.js"

const recording = JSON.parse(readFileSync(new URL("fixtures/recording-v1.json", import.meta.url), "utf8"))
const [{ frames }] = recording.attempts
const payloads = frames.filter(({ from }) => from === "server").map(({ payload }) => Buffer.from(payload, "base64"))
const json = (value) => Buffer.from(JSON.stringify(value))

const detail = {
  type: "aiserver.v1.ErrorDetails",
  value: "CDISCAoBdBIBZCAB",
  debug: { error: 50, details: { title: "t" } },
}
const retry = { type: "google.rpc.RetryInfo", value: "CgIIAg", debug: { retryDelay: "2s" } }
const error = { code: "aborted", message: "m", kind: "K" }
const endings = [{ how: "close" }, { how: "error", httpStatus: 503, error }]

export const parsers = {
  envelopes: {
    seeds: [Envelope.encode(payloads), Envelope.encode([gzipSync(payloads[0])], 1), Envelope.encode([json({})], 2)],
    parse: (bytes, dice) => {
      const decoder = new Envelope.Decoder({ isGzip: true, maxFrameBytes: 4096 })
      const visit = (frame, start, end, isEnd) =>
        isEnd ? ServiceStatus.fromEndStream(frame.subarray(start, end)) : ServerFrame.decode(frame, start, end)
      const cut = dice.below(bytes.length + 1)
      decoder.push(bytes.subarray(0, cut), visit)
      decoder.push(bytes.subarray(cut), visit)
    },
  },
  "end-stream": {
    seeds: [json({}), json({ error: { code: "resource_exhausted", message: "Error", details: [detail, retry] } })],
    parse: (bytes) => ServiceStatus.fromEndStream(bytes),
  },
  Value: {
    seeds: [{ a: [1, "é", null, { b: true }] }, [[[[[1.5]]]]], "text"].map((value) => Buffer.from(Value.encode(value))),
    parse: (bytes) => Value.decode(bytes, 4),
  },
  recordings: {
    seeds: endings.map((ending, index) =>
      json({ ...recording, attempts: [{ frames: frames.slice(3 + index * 3, 5 + index * 3), ending }] }),
    ),
    parse: async (bytes) => {
      const read = await Effect.runPromise(Recording.fromText(bytes.toString(), "fuzz"))
      return [Recording.inspect(read), Recording.toScenario(read)]
    },
  },
}

const mutate = (seed, dice) => {
  let bytes = Buffer.from(seed)
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const at = dice.below(bytes.length + 1)
    const [head, tail] = [bytes.subarray(0, at), bytes.subarray(at)]
    const byte = dice.chance(50) ? dice.below(256) : (seed[dice.below(seed.length)] ?? 0)
    const pieces = dice.pick([
      [head, Buffer.of(byte), tail.subarray(1)],
      [head, Buffer.of(byte), tail.subarray(1)],
      [head, Buffer.of(byte), tail],
      [head, tail.subarray(1 + dice.below(8))],
      [head, tail.subarray(0, dice.below(16)), tail],
      [head],
    ])
    bytes = Buffer.concat(pieces)
  }
  return bytes
}

/** Throws at the first untyped error. */
export const fuzz = async (name, count) => {
  const { seeds, parse } = parsers[name]
  const dice = new Dice(1)
  let refused = 0
  for (let index = 0; index < count; index++) {
    const input = mutate(dice.pick(seeds), dice)
    try {
      await parse(input, dice)
    } catch (cause) {
      if (!(cause instanceof ProtocolError.ProtocolError || cause instanceof HarnessError.HarnessError))
        throw new Error(`${name} threw an untyped error for ${input.toString("base64")}`, { cause })
      refused++
    }
  }
  return { accepted: count - refused, refused }
}
