/** The benchmark's command line. `docs/performance.md` describes the method. */
import { parseArgs } from "node:util"
import { writeDocs } from "./docs.js"
import { measure } from "./measure.js"
import { machine, summarise, tables, topEntries } from "./report.js"
import { workloads } from "./workloads.js"

const USAGE = `Usage: npm run bench -- [options]

  --only <names>  Run some workloads, or the suites of bench/suites, separated by commas:
                  ${workloads.map(({ name }) => name).join(", ")}
  --runs <count>  Repeat the whole run, and report the median. Default: 1
  --json          Print JSON instead of tables
  --profile       Also print where caretwire spends its time, which slows it down
  --smoke         Run each workload once at a hundredth of its size, only to check that it works
  --write-docs    Put the figures of this version of Node into docs/performance.md and its chart`

const refuse = (message) => {
  console.error(`${message}\n\n${USAGE}`)
  process.exit(2)
}

const readFlags = () => {
  const flag = { type: "boolean", default: false }
  const flags = { json: flag, profile: flag, smoke: flag, "write-docs": flag, help: flag }
  try {
    return parseArgs({ options: { only: { type: "string" }, runs: { type: "string", default: "1" }, ...flags } }).values
  } catch (error) {
    return refuse(error.message)
  }
}

const flags = readFlags()
if (flags.help) {
  console.log(USAGE)
  process.exit()
}
const runs = Number(flags.runs)
if (!Number.isSafeInteger(runs) || runs < 1) refuse("--runs takes a whole number from 1.")
if (flags["write-docs"] && (flags.smoke || flags.profile)) refuse("--write-docs cannot go with --smoke or --profile.")
const find = (wanted) => {
  const found = workloads.filter(({ name, suite }) => name === wanted || suite === wanted)
  return found.length > 0 ? found : refuse(`There is no workload "${wanted}".`)
}
const chosen = flags.only?.split(",").flatMap(find) ?? workloads
const isPartial = workloads.some(
  (other) => !chosen.includes(other) && chosen.some(({ suite }) => suite === other.suite),
)
if (flags["write-docs"] && isPartial) refuse("--write-docs needs whole suites.")
const skipped = chosen.filter(({ skippedBecause }) => skippedBecause !== undefined)
const results = new Map(chosen.filter((workload) => !skipped.includes(workload)).map((workload) => [workload, []]))

for (let run = 1; run <= runs; run++) {
  for (const [workload, medians] of results) {
    console.error(`Run ${run} of ${runs}: ${workload.title}`)
    const result = await measure(workload, { isSmoke: flags.smoke, profiles: flags.profile })
    if (result.profile !== undefined) console.error(topEntries(result.profile))
    medians.push(result.medians)
  }
}

const report = { machine: machine(), runs, workloads: [...results].map((result) => summarise(...result)) }
if (flags.json) console.log(JSON.stringify(report, undefined, 2))
else console.log(flags.smoke ? "Every client got the right replies." : tables([report]))
for (const { name, skippedBecause } of skipped) console.error(`Skipped ${name}: ${skippedBecause}.`)
const missed = report.workloads.flatMap(({ name, targets }) =>
  targets.filter(({ isAsserted, holds }) => isAsserted && !holds).map(({ label }) => `${name}, ${label}`),
)
// A smoke run is too small, and a profiled one too slow, to be judged.
if (missed.length > 0 && !flags.smoke && !flags.profile) {
  console.error(`Missed: ${missed.join("; ")}`)
  process.exitCode = 1
}
if (flags["write-docs"]) writeDocs(report)
