import { Effect, Stream } from "effect"
import { expect, it } from "vitest"
import { ThinkTags } from "../src/index.ts"

const sort = (type, pieces) => {
  const events = Effect.runSync(
    Stream.runCollect(ThinkTags.split(Stream.fromIterable(pieces.map((text) => ({ type, text }))))),
  )
  return ["thinking", "text"].map((kind) => events.map((event) => (event.type === kind ? event.text : "")).join(""))
}

it.each([
  ["text", "<think>plan</think>a < b, and <b>", ["plan", "a < b, and <b>"]],
  ["thinking", "plan</think><|final|>answer", ["plan", "answer"]],
  ["text", "ends in <thi", ["", "ends in <thi"]],
])("sorts %s deltas of %j wherever they are cut", (type, whole, sorted) => {
  expect(sort(type, [...whole])).toEqual(sorted)
  for (let cut = 0; cut <= whole.length; cut++)
    expect(sort(type, [whole.slice(0, cut), whole.slice(cut)])).toEqual(sorted)
})
