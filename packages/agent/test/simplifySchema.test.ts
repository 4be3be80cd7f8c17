import { expect, it } from "vitest"
import { simplifySchema, usesCombinators } from "../src/internal/callerTools/simplifySchema.ts"

const text = { type: "string" }

it.each([
  [
    "a nullable",
    { anyOf: [{ type: "string", minLength: 1 }, { type: "null" }] },
    { type: ["string", "null"], minLength: 1 },
  ],
  ["constants", { oneOf: [{ const: "a" }, { const: "b" }], description: "d" }, { enum: ["a", "b"], description: "d" }],
  [
    "a union of objects",
    {
      anyOf: [
        { type: "object", properties: { kind: { const: 1 }, a: text }, required: ["kind", "a"] },
        { type: "object", properties: { kind: { const: 2 } }, required: ["kind"] },
      ],
    },
    { type: "object", properties: { kind: { enum: [1, 2] }, a: text }, required: ["kind"] },
  ],
  [
    "an intersection",
    {
      allOf: [
        { properties: { a: text }, required: ["a"] },
        { properties: { b: text }, required: ["b"] },
      ],
    },
    { properties: { a: text, b: text }, required: ["a", "b"] },
  ],
  [
    "a recursive reference",
    {
      properties: { root: { $ref: "#/$defs/Node" } },
      $defs: { Node: { type: "object", properties: { next: { $ref: "#/$defs/Node" } } } },
    },
    { properties: { root: { type: "object", properties: { next: {} } } } },
  ],
])("simplifies %s and leaves the original alone", (_, schema, simple) => {
  const original = structuredClone(schema)
  expect(simplifySchema(schema)).toEqual(simple)
  expect(schema).toEqual(original)
})

it("tells a keyword from a property of that name", () => {
  const schema = { properties: { anyOf: text } }
  expect([usesCombinators(schema), simplifySchema(schema)]).toEqual([false, schema])
  expect(usesCombinators({ properties: { list: { items: { oneOf: [text] } } } })).toBe(true)
})

it("does not let references multiply a schema", () => {
  const next = (level) => ({ $ref: `#/$defs/${level + 1}` })
  const $defs = Array.from({ length: 40 }, (_, level) => ({ properties: { a: next(level), b: next(level) } }))
  expect(JSON.stringify(simplifySchema({ ...next(-1), $defs: { ...$defs } })).length).toBeLessThan(100_000)
})
