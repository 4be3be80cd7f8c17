#!/usr/bin/env node
// Nothing that is imported here may import Effect, so that --help and a typing mistake answer at once.
import { clean } from "./output/clean.ts"
import { parse } from "./usage/parse.ts"

// Output that was lost is a failure, even if the command has already ended. A reader that went away is not.
process.stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
  if (code === "EPIPE" || process.stdout.isTTY || process.exitCode === 2) return
  console.error(`error: Standard output cannot be written: ${message}.`)
  process.exitCode = 2
})

const parsed = parse(process.argv.slice(2))
if (parsed._tag === "Invocation") {
  const { execute } = await import("./execute.ts")
  const code = await execute(parsed.command.load, parsed.args)
  process.exitCode ??= code
} else if (parsed._tag === "Text") {
  console.log(parsed.text)
} else {
  if (parsed.isJson) console.log(JSON.stringify({ type: "error", message: parsed.message, code: "invalid_argument" }))
  console.error(clean(parsed.message))
  process.exitCode = 2
}
