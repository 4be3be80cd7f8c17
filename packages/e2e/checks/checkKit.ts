/** Runs `caretwire check` as a user does, for the checks that are built on it. */
import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { resolve } from "node:path"
import { promisify } from "node:util"

export const BIN = resolve("dist/cli/src/bin.js")
export const IS_FULL = Boolean(process.env["FULL"])

export const caretwire = async (...args: ReadonlyArray<string>) => {
  const { stdout, code = 0 } = await promisify(execFile)(process.execPath, [BIN, ...args]).catch((error) => error)
  return { code, json: JSON.parse(stdout) }
}

/** Gives the report of a check that must pass. */
export const passes = async (...args: ReadonlyArray<string>) => {
  const { json: report } = await caretwire("check", "--json", ...args)
  const failures = report.results?.filter(({ outcome }) => outcome === "failed" || outcome === "stale")
  assert.ok(report.isPassed, `check ${args.join(" ")}:\n${JSON.stringify(failures ?? report)}`)
  console.log(`Passed in ${report.seconds.toFixed(1)} s: check ${args.join(" ")}`)
  return report
}

export const idsWith = (report, wanted: string): Array<string> =>
  report.results.filter(({ outcome }) => outcome === wanted).map(({ id }) => id)
