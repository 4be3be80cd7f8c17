/**
 * Plants each fault in a copy of the example client, and holds `check` to catching it in 30 runs. The arguments are the
 * first seed, and a pattern that chooses among the faults.
 */
import assert from "node:assert/strict"
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Check, Property, Target } from "caretwire/harness"
import { Effect } from "effect"
import { type Fault, faults } from "./plantedFaults.ts"

const EXAMPLE = "examples/plain-client"
const MAX_RUNS = 30
const [seed = "1", pattern = ""] = process.argv.slice(2)

const scratch = mkdtempSync(join(tmpdir(), "caretwire-planted-"))
process.on("exit", () => rmSync(scratch, { recursive: true }))

// The copies lie outside the repository, where the names of packages would not be found.
const sound = readFileSync(`${EXAMPLE}/ask.js`, "utf8").replace(/(?<=^import .* from ").*(?="$)/gm, (name) =>
  import.meta.resolve(name),
)

const plant = ([does, before, after]: Fault): string => {
  assert.equal(sound.split(before).length, 2, `The patch "${does}" must fit exactly one place.`)
  const folder = mkdtempSync(join(scratch, "client-"))
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }')
  writeFileSync(
    join(folder, "ask.js"),
    sound.replace(before, () => after),
  )
  copyFileSync(`${EXAMPLE}/glue.js`, join(folder, "glue.js"))
  return join(folder, "glue.js")
}

const planted = Object.entries(faults)
  .flatMap(([id, list]) => list.map((fault) => ({ id, name: `${id}: ${fault[0]}`, glue: plant(fault) })))
  .filter(({ name }) => new RegExp(pattern).test(name))

/** How many runs it took, if the fault was caught. */
const hunt = Effect.fnUntraced(function* ({ id, name, glue }: (typeof planted)[number]) {
  const target = yield* Target.module(glue)
  const report = yield* Check.run(target, { runs: MAX_RUNS, seed: Number(seed), only: [id], shrinkTimeout: 0 })
  const message = report.results.find(({ property }) => property.id === id)?.violation?.message
  console.log(message ? `Run ${report.runs} caught ${name}. ${message}` : `MISSED ${name}`)
  return message ? [report.runs] : []
}, Effect.scoped)

const judged = Property.all.filter(({ visibility }) => visibility === "outside").map(({ id }) => id)
assert.deepEqual(Object.keys(faults).sort(), judged.sort())

const runs = (await Effect.runPromise(Effect.forEach(planted, hunt, { concurrency: 2 }))).flat().sort((a, b) => a - b)
console.log(
  `Caught ${runs.length} of ${planted.length}: half within ${runs[runs.length >> 1]} runs, all within ${runs.at(-1)}.`,
)
assert.equal(runs.length, planted.length)
