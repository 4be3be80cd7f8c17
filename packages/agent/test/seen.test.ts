import { afterRead, afterWrite, discarded, viewOf } from "@caretwire/agent/shared/Seen"
import { expect, it } from "vitest"
import { dice } from "../../tools/test/workspace/support.ts"

const view = (lines) => viewOf(lines.map((line) => `${line}\n`).join(""))

/** Like code: a third of the lines are braces or blank. */
const generate = (seed) => {
  const { below, pick } = dice(seed)
  let count = 0
  const line = () => (below(3) === 0 ? pick(["", "}"]) : `line ${count++}`)
  const half = () => Array.from({ length: 12 }, line)
  const change = (lines) => {
    const changed = lines.toSpliced(below(lines.length), below(3), ...Array.from({ length: below(3) }, line))
    return changed.join("\n") === lines.join("\n") ? change(lines) : changed
  }
  const [top, bottom, middle] = [half(), half(), ["a", "b", "c", "d", "e"]]
  const [mine, models] = [change(top), change(bottom)]
  const [old, saved] = [view([...top, ...middle, ...bottom]), view([...mine, ...middle, ...bottom])]
  return { old, saved, rewritten: view([...top, ...middle, ...models]), edited: view([...mine, ...middle, ...models]) }
}

const SEEDS = Array.from({ length: 1_000 }, (_, seed) => seed)

it("refuses every rewrite from an older read, and no edit elsewhere", () => {
  const wrong = SEEDS.filter((seed) => {
    const { old, saved, rewritten, edited } = generate(seed)
    return (
      discarded(old, saved, rewritten) === undefined ||
      discarded(old, saved, edited) !== undefined ||
      discarded(afterWrite(old, saved, edited), edited, rewritten) === undefined
    )
  })
  expect(wrong).toEqual([])
})

it("knows the whole file once it has been read in pages", () => {
  const wrong = SEEDS.filter((seed) => {
    const { old, edited } = generate(seed)
    let known = old
    for (let start = 0; start < edited.length; start += 4) known = afterRead(known, edited, { start, end: start + 4 })
    return known.join() !== edited.join()
  })
  expect(wrong).toEqual([])
})

it("refuses to bring back a removed line with an edit in it", () => {
  expect(discarded(view([..."abc"]), view([..."ac"]), view([..."aBc"]))).toEqual({ start: 1, end: 1 })
  expect(discarded(view([..."abc"]), view([..."ac"]), view([..."aC"]))).toBeUndefined()
})

it("knows a very long file only as a whole", () => {
  const [old, saved, next] = ["a", "b", "c"].map((first) => viewOf(first + "\n".repeat(60_000)))
  expect([old.length, discarded(old, saved, next), discarded(saved, saved, next)]).toEqual([1, "file", undefined])
})
