import { expect, it } from "vitest"
import { Journal } from "../src/internal/history/Journal.ts"

it("takes a blob with no data for empty only if it holds none with that id", () => {
  const journal = new Journal(undefined, undefined, undefined)
  journal.keepBlob(Uint8Array.of(1), Uint8Array.of(7))
  for (const id of [1, 2]) journal.keepBlob(Uint8Array.of(id), new Uint8Array())
  expect([journal.blob("01"), journal.blob("02")]).toEqual([Uint8Array.of(7), new Uint8Array()])
})
