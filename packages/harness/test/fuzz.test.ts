import { expect, it } from "vitest"
import { fuzz, parsers } from "./fuzz.ts"

it.each(Object.keys(parsers))("the parser of %s takes mutated inputs with only typed errors", async (name) => {
  const { accepted, refused } = await fuzz(name, 1000)
  expect(Math.min(accepted, refused)).toBeGreaterThan(0)
})
