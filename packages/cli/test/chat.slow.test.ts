import { expect, it } from "vitest"
import { user } from "./support.ts"

it("ends a piped prompt only at a line end", async () => {
  const { run, runs } = await user()
  await run(["chat"], { input: "\uFEFFone\u2028two\u2029three\r\nfour" })
  expect(runs().map(({ prompt }) => prompt)).toEqual(["one\u2028two\u2029three", "four"])
})
