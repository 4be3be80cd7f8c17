import { expect, it } from "vitest"
import { checkOf } from "../src/internal/callerTools/jsonSchema.ts"

const problem = (schema, a, more) =>
  checkOf({ type: "object", properties: { a: schema, n: { type: "number" } }, ...more })({ a })
const node = { type: "object", properties: { v: { type: "number" }, next: { $ref: "#/definitions/Node" } } }

it.each([
  [{ type: "integer" }, 1.5, /integer/],
  [{ type: ["integer", "null"] }, 1.5, /integer/],
  [{ type: "integer", maximum: 2 ** 53 }, 2 ** 60, /9007199254740992/],
  [{ enum: ["x", "y"] }, "z", /"x" \| "y"/],
  [{ type: "array", items: { type: "string" } }, ["x", 1], /\["a"\]\[1\]/],
  [{ type: "object", required: ["b"] }, {}, /Missing key\s+at \["a"\]\["b"\]/],
  [{ type: "object", properties: { b: {} }, additionalProperties: false }, { c: 1 }, /\["c"\]/],
  [{ type: "string", pattern: "^\\d+$" }, "x", /\\d/],
  [{ type: "string", nullable: true }, 1, /string/],
  [{ oneOf: [{ type: "string" }, { type: "boolean" }] }, 1, /string/],
  [{ type: "number", minimum: 1, not: { const: 3 } }, 0, /1/],
  [{ $ref: "#/definitions/Node" }, { next: { v: "x" } }, /\["next"\]\["v"\]/, { definitions: { Node: node } }],
])("%j refuses %j", (schema, value, words, more) => expect(problem(schema, value, more)).toMatch(words))

const unusual = [
  [{ type: "integer" }, 2 ** 60],
  [{ type: ["integer", "null"], maximum: 0 }, -1e300],
  [{ type: ["integer", "number"] }, 1.5],
  [{ type: "integer", enum: [1, 2 ** 60] }, 2 ** 60],
  [{ type: "string", nullable: true, enum: ["x"] }, null],
  [{ type: "String" }, "x"],
  [{ type: "string", format: "date-time" }, "tomorrow"],
  [{ type: "string", required: true, pattern: "(?P<x>a)\\Z" }, "a"],
  [{ type: "number", minimum: 0, exclusiveMinimum: true }, 0.5],
  [{ type: "number", multipleOf: 0.1 }, 0.3],
  [{ type: "string", maxLength: 1 }, "😀"],
  [{ enum: [{ b: 1 }] }, { b: 1 }],
  [{ oneOf: [{ format: "email" }, { format: "uri" }] }, "a@example.com"],
  [{ type: "array", prefixItems: [{ type: "string" }], items: { type: "number" } }, ["x", 1]],
  [{ type: "array", items: [{ type: "string" }, { type: "number" }] }, ["x", 1]],
  [{ type: "object", patternProperties: { "^x": {} }, additionalProperties: false }, { x1: 1 }],
  [
    { properties: { b: { type: "string" } }, additionalProperties: { type: "number" } },
    { b: "x", c: 1 },
  ],
  [{ type: "object", properties: { b: { type: "string" } } }, { c: 1 }],
  [{ type: "object", properties: { constructor: { type: "string" }, toString: { type: "string" } } }, {}],
  [{ $ref: "#" }, { a: {} }],
  [{ $ref: "https://example.com/a.json" }, 1],
  [{ type: "object", properties: {}, additionalProperties: false }, { dummy: "" }],
  [true, 1],
]

it.each(unusual)("%j allows %j, and the rest of its schema still counts", (schema, a) => {
  const check = checkOf({ type: "object", properties: { a: schema, n: { type: "number" } } })
  expect(check({ a })).toBeUndefined()
  expect(check({ a, n: "x" })).toMatch(/number/)
})

it("allows everything under a schema that cannot be read", () => {
  expect(problem({ $ref: "#/$defs/Missing" }, 1)).toBeUndefined()
  expect(problem({ $ref: "#/$defs/A" }, 1, { $defs: { A: { $ref: "#/$defs/A" } } })).toBeUndefined()
})
