/** The long run of `caretwire check` on caretwire itself: in memory, on sockets, and from outside. */
import assert from "node:assert/strict"
import { BIN, idsWith, IS_FULL, passes } from "./checkKit.ts"

/** The transitions that the cases need not reach. The tests of compaction and of budgets cover them. */
const OUT_OF_REACH = [
  // No move switches compaction on. A summary reports what it spends as a child does.
  "Connecting Compacted Connecting",
  "Connecting Compacted Closing",
  "Connecting ChildReported Connecting",
  // No move sets `limits.tokens`, and it is a spent budget that leads here.
  "Connecting Opened Closing",
  "Streaming Received Settling",
  "Answering Received Settling",
]
const counts = IS_FULL ? { memory: 50_000, sockets: 1000, outside: 150 } : { memory: 600, sockets: 30, outside: 4 }

const check = (runs: number, seed: number, ...more: ReadonlyArray<string>) =>
  passes("--runs", String(runs), "--seed", String(seed), ...more)

const halves = await Promise.all([1, 50_001].map((seed) => check(counts.memory, seed)))
assert.deepEqual(idsWith(halves[0], "unexercised"), [])
for (const [group, reached] of Object.entries(halves[0].reached)) {
  const names = Object.keys(reached)
  const missed = names.filter((name) => halves.every((half) => half.reached[group][name] === 0))
  // The rarest transitions need the large count.
  const isAsserted = IS_FULL || group !== "transitions"
  if (isAsserted)
    assert.deepEqual(
      missed.filter((name) => !OUT_OF_REACH.includes(name)),
      [],
    )
  console.log(
    `Reached ${names.length - missed.length} of ${names.length} ${group}${isAsserted ? "" : " (information)"}.`,
  )
}

await Promise.all([
  check(counts.sockets, 1, "--transport", "http2", "--concurrency", "8"),
  check(counts.sockets, 1001, "--transport", "http1", "--concurrency", "8"),
])

await check(counts.outside, 1, "--concurrency", "2", "--", process.execPath, BIN)
