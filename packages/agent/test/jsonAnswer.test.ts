import { expect, it } from "vitest"
import { jsonIn } from "../src/internal/text/jsonAnswer.ts"

it("finds a line of JSON whose text holds a line separator", () =>
  expect(jsonIn('See [1] and {this}.\n{"a":"b\u2028c"}')).toBe('{"a":"b\u2028c"}'))
