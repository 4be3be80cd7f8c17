import { create, fromBinary, fromJson, toBinary, toJson } from "@bufbuild/protobuf"
import { ValueSchema } from "@bufbuild/protobuf/wkt"
import { expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { Value } from "../src/index.ts"

const plain = (json) => JSON.parse(JSON.stringify(json))
/** Protobuf has no lone surrogates, and the generated codec loses a key named __proto__. */
const isCarried = (json) => !/\\ud[89a-f]|__proto__/.test(JSON.stringify(json))

it.prop(
  "agrees with the generated codec in both directions",
  [Schema.Json],
  ([generated]) => {
    const json = isCarried(generated) ? plain(generated) : null
    expect(plain(toJson(ValueSchema, fromBinary(ValueSchema, Value.encode(json))))).toEqual(json)
    expect(Value.decode(toBinary(ValueSchema, fromJson(ValueSchema, json)))).toEqual(json)
  },
  { arbitrary: { runs: 500, seed: 1 } },
)

it("keeps a key named __proto__ as data", () => {
  const decoded = Value.decode(Value.encode(JSON.parse('{"__proto__":{"admin":true}}')))
  expect([JSON.stringify(decoded), decoded.admin]).toEqual(['{"__proto__":{"admin":true}}', undefined])
})

it.each(["", "hello", " x", '{"a":1}', "2024", "*.ts"])("does not take the raw text %j for a Value", (text) => {
  expect(Value.decode(Buffer.from(text))).toBeUndefined()
})

it("refuses nesting past the limit in both directions", () => {
  const nested = (depth) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`)
  expect(Value.decode(Value.encode(nested(100)))).toEqual(nested(100))
  expect(() => Value.encode(nested(101))).toThrow(/limit of 100/)
  expect(() => Value.decode(Value.encode(nested(101), 101))).toThrow(/limit of 100/)
})

it.each([Number.NaN, Infinity, 2n ** 53n + 1n])("refuses %s, which would arrive changed", (number) => {
  expect(() => Value.encode({ number })).toThrow(/no exact form/)
})

it.each([NaN, Infinity, -Infinity])("%d is refused, alone or nested, and not taken for raw text", (number) => {
  const alone = create(ValueSchema, { kind: { case: "numberValue", value: number } })
  const nested = create(ValueSchema, { kind: { case: "listValue", value: { values: [alone] } } })
  for (const value of [alone, nested])
    expect(() => Value.decode(toBinary(ValueSchema, value))).toThrow(`The number ${number} has no form in JSON.`)
})
