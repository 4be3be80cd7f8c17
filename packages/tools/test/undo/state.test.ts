import { expect, it } from "vitest"
import { decode } from "../../src/internal/undo/State.ts"

const stored = (listing, pinned = []) =>
  Buffer.concat([Buffer.from(`${JSON.stringify([[listing], [], pinned])}\n`), Buffer.alloc(2 * 7 * 8)])

it("a stored state with a wrong shape, or with fewer names than numbers, is refused", () => {
  expect(decode(stored(["", "stamp", "rules", "a/b", ""])).listings.get("").names).toEqual(["a", "b"])
  expect(() => decode(stored(["", "stamp", "a/b", "a/b"]))).toThrow()
  expect(() => decode(stored(["", "stamp", "rules", "ab", ""]))).toThrow()
  expect(() => decode(stored(["", "stamp", "rules", "a/b", ""], [["c", {}]]))).toThrow()
})
