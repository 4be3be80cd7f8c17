import { inspect } from "node:util"
import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import * as UserJson from "../src/shared/UserJson.ts"

const Config = Schema.Struct({ servers: Schema.Array(Schema.Struct({ url: Schema.String, port: Schema.Finite })) })
const decode = (text: string) => UserJson.decode(Config, "my.json", text)

it.effect("a BOM, CRLF, comments and trailing commas change nothing, and text that looks like them is kept", () =>
  Effect.gen(function* () {
    const saved = '\uFEFF// mine\r\n{ /* all */ "servers": [\r\n{ "url": "a://b/*c*/,]", "port": 1, },\r\n], }\r\n'
    expect(yield* decode(saved)).toEqual({ servers: [{ url: "a://b/*c*/,]", port: 1 }] })
  }),
)

const broken: Array<[string, string, string]> = [
  ["a missing comma", '\uFEFF{\r\n  "servers": [1 2]\r\n}', "my.json:2:17: this is not valid JSON: comma expected."],
  ["an empty file", "", "my.json:1:1: this is not valid JSON: value expected."],
  ["text after the end", '{"servers":[]}\nmore', "my.json:2:1: this is not valid JSON"],
  ["a wrong type", '{"servers":[\n{"url":"","port":"SECRET"}]}', "my.json:2:18: servers.0.port: "],
  ["a missing key", '{"servers":[\n  {"url":"SECRET"}]}', "my.json:2:3: servers.0.port: "],
  ["UTF-16", Buffer.from("\uFEFF{}", "utf16le").toString(), "save it again as UTF-8"],
  ["endless nesting", "[".repeat(100_000), "my.json:1:1: it is nested too deeply."],
]
for (const [what, text, message] of broken)
  it.effect(`names the file and the place of ${what}, and quotes no value`, () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(decode(text))
      expect([error.reason._tag, error.message]).toEqual(["InvalidInput", expect.stringContaining(message)])
      expect(inspect(error, { depth: null })).not.toContain("SECRET")
    }),
  )

it.effect("__proto__ is a key like any other", () =>
  Effect.gen(function* () {
    const text = '{"__proto__":{"a":1}}'
    expect(JSON.stringify(yield* UserJson.decode(Schema.JsonObject, "my.json", text))).toBe(text)
  }),
)
