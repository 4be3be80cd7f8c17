/** `caretwire check` as the author of another client meets it: with a sound client, faulty ones, and a broken one. */
import assert from "node:assert/strict"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Property } from "caretwire/harness"
import { caretwire, idsWith, IS_FULL, passes } from "./checkKit.ts"

const EXAMPLE = "examples/plain-client"
const CLIENTS = "packages/harness/test/outside"
const MAX_GLUE_LINES = 15
const MAX_SECONDS = 180
const MAX_MOVES = 3

const saved = mkdtempSync(join(tmpdir(), "caretwire-outside-"))
process.on("exit", () => rmSync(saved, { recursive: true }))

const node = ["--", process.execPath]
const runs = (count: number): Array<string> => ["--seed", "1", "--runs", String(count), "--save-to", saved]
const asModule = (name: string): Array<string> => ["--module", `${CLIENTS}/${name}.js`]
const asProgram = (name: string): Array<string> => [
  "--supports",
  "tools",
  ...node,
  `${CLIENTS}/as-program.js`,
  `${name}.js`,
]

const checkExample = async (): Promise<void> => {
  for (const glue of ["glue.js", "program.js"])
    assert.ok(readFileSync(`${EXAMPLE}/${glue}`, "utf8").trimEnd().split("\n").length <= MAX_GLUE_LINES)
  const report = await passes(...runs(IS_FULL ? 300 : 60), "--module", `${EXAMPLE}/glue.js`)
  const judged = Property.all.filter(({ visibility }) => visibility === "outside").map(({ id }) => id)
  assert.deepEqual(idsWith(report, "passed"), judged)
  await passes(...runs(IS_FULL ? 60 : 8), "--supports", "tools", ...node, `${EXAMPLE}/program.js`)
  // The list of known failures is that of 60 runs.
  const full = IS_FULL
    ? [...runs(60), "--known-failures", `${EXAMPLE}/known-failures.txt`]
    : [...runs(5), "--only", "one-ending,answered-once,text-intact"]
  await passes(...full, ...node, `${EXAMPLE}/client.js`)
}

const catches = async (property: string, client: Array<string>): Promise<void> => {
  const { code, json: report } = await caretwire("check", "--json", ...runs(40), ...client)
  const result = report.results.find(({ id }) => id === property)
  assert.deepEqual([code, result.outcome, result.isMinimal], [1, "failed", true])
  assert.ok(result.case.moves.length <= MAX_MOVES && result.advice && result.evidence, JSON.stringify(result))
  assert.ok(report.seconds < MAX_SECONDS, `It took ${report.seconds} s.`)
  const replayed = await caretwire("replay", "--json", join(saved, `${property}-${result.seed}.json`), ...client)
  assert.deepEqual([replayed.code, replayed.json.isPassed], [1, false])
  console.log(
    `Caught by ${property} and shrunk to ${result.case.moves.length} moves in ${report.seconds.toFixed(1)} s, of at most ${MAX_SECONDS}: ${client.join(" ")}`,
  )
}

const passesNothing = async (client: Array<string>): Promise<void> => {
  const { code, json } = await caretwire("check", "--json", ...runs(40), ...client)
  assert.deepEqual([code, json.type, json.results], [2, "error", undefined])
  assert.match(json.message, /cannot-start\.js[^]*(exit code|exited with) 1[^]*The configuration is missing/)
  console.log(`Stopped at once: ${client.join(" ")}`)
}

const faulty = { "repeats-text": "text-intact", "hides-errors": "truncation", "runs-twice": "tool-once" }

await Promise.all([
  (async () => {
    await checkExample()
    for (const [name, property] of Object.entries(faulty)) await catches(property, asModule(name))
    for (const client of [asModule("cannot-start"), asProgram("cannot-start"), [...node, `${CLIENTS}/cannot-start.js`]])
      await passesNothing(client)
  })(),
  (async () => {
    for (const [name, property] of Object.entries(faulty).slice(IS_FULL ? 0 : -1))
      await catches(property, asProgram(name))
  })(),
])
