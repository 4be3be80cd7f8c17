#!/usr/bin/env node
// Nothing that is imported here may import Effect, so that --help and a typing mistake answer at once.
import { clean } from "./output/clean.ts"
import { parse } from "./usage/parse.ts"

const parsed = parse(process.argv.slice(2))
if (parsed._tag === "Invocation") {
  const { execute } = await import("./execute.ts")
  process.exitCode = await execute(parsed)
} else if (parsed._tag === "Text") {
  console.log(parsed.text)
} else {
  if (parsed.isJson) console.log(JSON.stringify({ type: "error", message: parsed.message, code: "invalid_argument" }))
  console.error(clean(parsed.message))
  process.exitCode = 2
}
