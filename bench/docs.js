/** Writes the figures of `docs/performance.md`. Those of other suites and versions of Node come from `results.json`. */
import { readFileSync, writeFileSync } from "node:fs"
import { chart } from "./chart.js"
import { majorOf, tables } from "./report.js"

const RESULTS = new URL("results.json", import.meta.url)
const PAGE = new URL("../docs/performance.md", import.meta.url)
const CHART = new URL("../docs/performance.svg", import.meta.url)
const CHARTED_SUITE = "traffic"

export const writeDocs = (report) => {
  /** By suite, then by major version of Node, which sorts them. */
  const results = JSON.parse(readFileSync(RESULTS, "utf8"))
  for (const suite of new Set(report.workloads.map((workload) => workload.suite))) {
    const workloads = report.workloads
      .filter((workload) => workload.suite === suite)
      .map((workload) => ({ ...workload, runs: undefined }))
    results[suite] = { ...results[suite], [majorOf(report)]: { ...report, workloads } }
  }
  const reportsOf = (suite) => Object.values(results[suite] ?? {})
  const page = readFileSync(PAGE, "utf8").replace(
    /(<!-- figures: (\w+) -->\n).*?(?=<!-- \/figures -->)/gs,
    (_, marker, suite) => `${marker}${tables(reportsOf(suite))}\n`,
  )
  writeFileSync(RESULTS, `${JSON.stringify(results, undefined, 2)}\n`)
  writeFileSync(PAGE, page)
  if (CHARTED_SUITE in results) writeFileSync(CHART, chart(reportsOf(CHARTED_SUITE).at(-1)))
}
