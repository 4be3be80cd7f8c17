/** The benchmark's command line. `docs/performance.md` describes the method. */
import { readFileSync, writeFileSync } from "node:fs"
import { parseArgs } from "node:util"
import { chart } from "./chart.js"
import { measure } from "./measure.js"
import { machine, summarise, tables, topEntries } from "./report.js"
import { workloads } from "./workloads.js"

const PAGE = new URL("../docs/performance.md", import.meta.url)
const CHART = new URL("../docs/performance.svg", import.meta.url)

const USAGE = `Usage: npm run bench -- [options]

  --only <names>  Run some workloads, or the suites of bench/suites, separated by commas:
                  ${workloads.map(({ name }) => name).join(", ")}
  --runs <count>  Repeat the whole run, and report the median. Default: 1
  --json          Print JSON instead of tables
  --profile       Also print where caretwire spends its time, which slows it down
  --smoke         Run each workload once at a hundredth of its size, only to check that it works
  --write-docs    Rewrite the tables and the chart of docs/performance.md`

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
if (flags["write-docs"] && (flags.only !== undefined || flags.smoke || flags.profile)) {
  refuse("--write-docs needs a full run, without --only, --smoke or --profile.")
}
const find = (wanted) => {
  const found = workloads.filter(({ name, suite }) => name === wanted || suite === wanted)
  return found.length > 0 ? found : refuse(`There is no workload "${wanted}".`)
}
const results = new Map((flags.only?.split(",").flatMap(find) ?? workloads).map((workload) => [workload, []]))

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
else console.log(flags.smoke ? "Every client got the right replies." : tables(report))
const missed = report.workloads.flatMap(({ targets }) => targets).filter((target) => target.isAsserted && !target.holds)
// A smoke run is too small, and a profiled one too slow, to be judged.
if (missed.length > 0 && !flags.smoke && !flags.profile) {
  console.error(`Missed: ${missed.map(({ label }) => label).join("; ")}`)
  process.exitCode = 1
}
if (flags["write-docs"]) {
  const page = readFileSync(PAGE, "utf8")
  writeFileSync(
    PAGE,
    page.replace(/(?<=<!-- figures -->\n).*(?=<!-- \/figures -->)/s, () => `${tables(report)}\n`),
  )
  writeFileSync(CHART, chart(report))
}
