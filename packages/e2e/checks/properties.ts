/** The long run of `caretwire check`: in memory, on sockets, and from outside. */
import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { resolve } from "node:path"
import { promisify } from "node:util"

const BIN = resolve("dist/cli/src/bin.js")
const MIN_SPEED_UP = 20

const check = async (...args: ReadonlyArray<string>) => {
  const { stdout } = await promisify(execFile)(process.execPath, [BIN, "check", "--json", ...args]).catch(
    (error) => error,
  )
  const report = JSON.parse(stdout)
  const failures = report.results?.filter(({ outcome }) => outcome === "failed" || outcome === "stale")
  assert.ok(report.isPassed, `check ${args.join(" ")}:\n${JSON.stringify(failures ?? report)}`)
  console.log(`Passed at ${report.runsPerSecond.toFixed(1)} runs a second: check ${args.join(" ")}`)
  return report
}

const halves = await Promise.all(["1", "50001"].map((seed) => check("--runs", "50000", "--seed", seed)))
for (const [group, counts] of Object.entries(halves[0].reached)) {
  const names = Object.keys(counts)
  assert.deepEqual(
    names.filter((name) => halves.every(({ reached }) => reached[group][name] === 0)),
    [],
  )
  console.log(`Reached all ${names.length} ${group}.`)
}

await check("--runs", "1000", "--seed", "1", "--transport", "http2", "--concurrency", "8")
await check("--runs", "1000", "--seed", "1001", "--transport", "http1", "--concurrency", "8")

// One at a time and on the same cases, so that the two rates can be compared.
const memory = await check("--runs", "200", "--seed", "1")
const sockets = await check("--runs", "200", "--seed", "1", "--transport", "http2")
const speedUp = memory.runsPerSecond / sockets.runsPerSecond
console.log(`In memory is ${speedUp.toFixed(0)} times as quick; the target is ${MIN_SPEED_UP}.`)

await check("--runs", "150", "--seed", "1", "--concurrency", "2", "--", process.execPath, BIN)
const example = ["--known-failures", "examples/plain-client/known-failures.txt", "--", process.execPath]
await check("--runs", "60", "--seed", "1", "--concurrency", "2", ...example, "examples/plain-client/client.js")
