/** Sums up runs, and puts the result into words. */
import { cpus, release, type } from "node:os"
import { median } from "./measure.js"

const PROFILE_ENTRIES = 25

/** `runs` holds the sides' medians for each run. A ratio is taken within a run, and then its median over the runs. */
export const summarise = ({ suite, name, title, unit, targets }, runs) => ({
  suite,
  name,
  title,
  unit,
  medians: Object.fromEntries(Object.keys(runs[0]).map((side) => [side, median(runs.map((run) => run[side]))])),
  targets: targets.map(({ of, ...target }) => {
    const value = median(runs.map(of))
    return { ...target, value, holds: value <= (target.atMost ?? Infinity) && value >= (target.atLeast ?? 0) }
  }),
  runs,
})

export const machine = () => ({
  node: process.version,
  system: `${type()} ${release().split(".", 2).join(".")}`,
  cpu: cpus()[0]?.model.trim() ?? "unknown",
  cores: cpus().length,
})

export const figure = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 })

export const caption = ({ machine: { node, system, cpu, cores }, runs }) =>
  `Node ${node}, ${system}, ${cores} cores of ${cpu}; ${runs === 1 ? "one run" : `the median of ${runs} runs`}.`

const markdown = (rows) => {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)))
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`
  return [rows[0], widths.map((width) => "-".repeat(width)), ...rows.slice(1)].map(line).join("\n")
}

const CLIENTS = ["caretwire", "floor", "connect-node"]

export const majorOf = ({ machine }) => parseInt(machine.node.slice(1))

/** A row for each workload and version of Node, without the columns that no row uses. */
const figures = (reports) => {
  const rows = reports
    .flatMap((report) => report.workloads.map((workload) => ({ ...workload, major: majorOf(report) })))
    .map(({ name, title, unit, major, medians }) => [
      name,
      `${title} (${unit})`,
      String(major),
      ...CLIENTS.map((client) => (client in medians ? figure(medians[client]) : "")),
      Object.keys(medians)
        .filter((side) => !CLIENTS.includes(side))
        .map((side) => `${side}: ${figure(medians[side])}`)
        .join("; "),
    ])
  const body = [...new Set(rows.map(([name]) => name))].flatMap((name) =>
    rows.filter((row) => row[0] === name).map((row, place) => (place === 0 ? row : ["", "", ...row.slice(2)])),
  )
  const head = ["workload", "work", "Node", ...CLIENTS, "other"]
  return [head, ...body].map((row) => row.filter((_, column) => body.some((cells) => cells[column] !== "")))
}

/** A row for each target, with a column for each version of Node. */
const targets = (reports) => {
  const rows = new Map()
  for (const [column, { workloads }] of reports.entries()) {
    for (const { name, targets } of workloads) {
      for (const { label, value, atMost, atLeast, holds, isAsserted } of targets) {
        const bound = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`
        const head = [name, label, isAsserted ? bound : `${bound} (information)`]
        const row = rows.get(`${name} ${label}`) ?? [...head, ...reports.map(() => "")]
        row[head.length + column] = holds ? figure(value) : `**${figure(value)}, missed**`
        rows.set(`${name} ${label}`, row)
      }
    }
  }
  return [["workload", "figure", "target", ...reports.map((report) => `Node ${majorOf(report)}`)], ...rows.values()]
}

/** Markdown that also reads well in a terminal. Each report is of another version of Node. */
export const tables = (reports) =>
  [figures(reports), targets(reports)]
    .filter((rows) => rows.length > 1)
    .map(markdown)
    .concat(reports.map(caption).join(" "))
    .join("\n\n")

/** The functions in which a CPU profile spent the most time of their own. */
export const topEntries = ({ nodes }) => {
  const hits = new Map()
  for (const { callFrame, hitCount = 0 } of nodes) {
    const { functionName, url, lineNumber } = callFrame
    const place = url === "" ? "" : `${url.split("/").slice(-2).join("/")}:${lineNumber + 1}`
    const key = `${functionName || "(anonymous)"} ${place}`.trim()
    if (functionName !== "(idle)") hits.set(key, (hits.get(key) ?? 0) + hitCount)
  }
  const total = [...hits.values()].reduce((sum, count) => sum + count, 0)
  return [...hits]
    .sort(([, a], [, b]) => b - a)
    .slice(0, PROFILE_ENTRIES)
    .map(([key, count]) => `${((100 * count) / total).toFixed(1).padStart(6)}%  ${key}`)
    .join("\n")
}
