/** Feeds seeded mutations of valid inputs to each parser in `parsers.ts`, or to those that the arguments name. */
import { Dice } from "../../../dist/harness/src/internal/Dice.js"
import { parsers } from "./parsers.ts"

const COUNT = process.env["FULL"] ? 200_000 : 5000
// Most inputs end in an error, and its stack would be most of the cost.
Error.stackTraceLimit = 0

const WORDS = ["", "__proto__", "constructor", "\0", "\uFEFF", "\uD800", "😀", "\r\n", "\\", '"', "%", "..", "/*", "//"]
/** Once Node 24.16's `JSON.parse` has met a lone backslash as a key, it misreads other escaped keys as that one. */
const KEYS = WORDS.filter((word) => word !== "\\")
const VALUES = [null, true, 0, -1, 1.5, 1e308, [], {}, [null], [[]], { toString: 1 }, ...WORDS]

const withOtherBytes = (seed, dice) => {
  let bytes = seed
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const at = dice.below(bytes.length + 1)
    const [head, tail] = [bytes.subarray(0, at), bytes.subarray(at)]
    const byte = dice.chance(50) ? dice.below(256) : (seed[dice.below(seed.length)] ?? 0)
    const pieces = dice.pick([
      [head, Buffer.of(byte), tail.subarray(1)],
      [head, Buffer.of(byte), tail.subarray(1)],
      [head, Buffer.of(byte), tail],
      [head, Buffer.from(dice.pick(WORDS)), tail],
      [head, tail.subarray(1 + dice.below(8))],
      [head, tail.subarray(0, dice.below(16)), tail],
      [head],
    ])
    bytes = Buffer.concat(pieces)
  }
  return bytes
}

const placesIn = (json) =>
  typeof json === "object" && json !== null
    ? Object.keys(json).flatMap((key) => [[json, key], ...placesIn(json[key])])
    : []

/** Other bytes seldom leave JSON valid, so they would not reach the code behind the syntax. */
const withOtherValue = (seed, dice) => {
  const json = structuredClone(seed)
  const places = placesIn(json)
  if (places.length === 0) return dice.pick(VALUES)
  const [[parent, key], [other, otherKey]] = [dice.pick(places), dice.pick(places)]
  const old = parent[key]
  const text = typeof old === "string" ? withOtherBytes(Buffer.from(old), dice).toString() : dice.pick(VALUES)
  parent[key] = dice.pick([undefined, dice.pick(VALUES), structuredClone(other[otherKey]), text, text])
  if (dice.chance(10)) Object.defineProperty(parent, dice.pick(KEYS), { value: old, enumerable: true })
  return json
}

const mutate = (seed, dice) => {
  if (typeof seed === "string" || seed instanceof Uint8Array) return withOtherBytes(Buffer.from(seed), dice)
  return dice.chance(30)
    ? withOtherBytes(Buffer.from(JSON.stringify(seed)), dice)
    : Buffer.from(JSON.stringify(withOtherValue(seed, dice)))
}

const fuzz = async ({ seeds, parse, error, cost = 1 }) => {
  const dice = new Dice(1)
  const count = Math.ceil(COUNT / cost)
  let refused = 0
  for (let index = 0; index < count; index++) {
    const input = mutate(dice.pick(seeds), dice)
    try {
      await parse(input, dice)
    } catch (cause) {
      if (!error?.(cause)) throw new Error(`for the input ${JSON.stringify(input.toString("latin1"))}`, { cause })
      refused++
    }
  }
  if (refused === count) throw new Error("no input was accepted, so the seeds are not valid")
  if (error !== undefined && refused === 0) throw new Error("no input was refused")
  return `${count} inputs, ${refused} refused with a typed error`
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parsers)) {
  const start = performance.now()
  try {
    console.log(`${name}: ${await fuzz(parsers[name])}, in ${Math.round(performance.now() - start)} ms`)
  } catch (error) {
    console.error(`${name} FAILED:`, error)
    process.exitCode = 1
  }
}
