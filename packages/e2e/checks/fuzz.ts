import { fuzz, parsers } from "../../harness/test/fuzz.ts"

const COUNT = process.env["FULL"] ? 1_000_000 : 30_000
// Most inputs end in an error, and its stack would be most of the cost.
Error.stackTraceLimit = 0

for (const name of Object.keys(parsers)) {
  const { accepted, refused } = await fuzz(name, COUNT)
  console.log(`${name}: ${COUNT} inputs, ${accepted} accepted, ${refused} refused with a typed error`)
}
