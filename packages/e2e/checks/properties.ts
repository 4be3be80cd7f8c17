/** The long run of `caretwire check` on caretwire itself: in memory, on sockets, and from outside. */
import assert from "node:assert/strict"
import { BIN, idsWith, IS_FULL, passes } from "./checkKit.ts"

/** No move switches compaction on. Its own tests cover it. */
const OUT_OF_REACH = ["Connecting Compacted Connecting"]
const counts = IS_FULL ? { memory: 50_000, sockets: 1000, outside: 150 } : { memory: 1000, sockets: 40, outside: 6 }

const check = (runs: number, seed: number, ...more: ReadonlyArray<string>) =>
  passes("--runs", String(runs), "--seed", String(seed), ...more)

const halves = await Promise.all([1, 50_001].map((seed) => check(counts.memory, seed)))
assert.deepEqual(idsWith(halves[0], "unexercised"), [])
for (const [group, reached] of Object.entries(halves[0].reached)) {
  const names = Object.keys(reached)
  const missed = names.filter((name) => halves.every((half) => half.reached[group][name] === 0))
  // The rarest transitions need the large count.
  const isAsserted = IS_FULL || group !== "transitions"
  if (isAsserted) assert.deepEqual(missed, group === "transitions" ? OUT_OF_REACH : [])
  console.log(
    `Reached ${names.length - missed.length} of ${names.length} ${group}${isAsserted ? "" : " (information)"}.`,
  )
}

await Promise.all([
  check(counts.sockets, 1, "--transport", "http2", "--concurrency", "8"),
  check(counts.sockets, 1001, "--transport", "http1", "--concurrency", "8"),
])

await check(counts.outside, 1, "--concurrency", "2", "--", process.execPath, BIN)
