/** A check's report as text and as JUnit XML. */
import type * as Check from "@caretwire/harness/Check"
import * as Counterexample from "@caretwire/harness/Counterexample"
import { clean } from "./clean.ts"
import { table } from "./table.ts"

export const rateOf = ({ runs, seconds }: Check.Report): number => runs / seconds

export const describeViolation = (violation: Check.Violation): string =>
  `${violation.property}: ${violation.message}\n\n${Counterexample.chart(violation)}`

const STALE = "It is listed as a known failure, but no case broke it. Take it off the list, or add runs."

const reachedRows = (reached: Check.Reached): Array<Array<string>> =>
  Object.entries(reached).flatMap(([group, counts]) => {
    const names = Object.keys(counts)
    const missed = names.filter((name) => counts[name] === 0)
    const note = missed.length === 0 ? "" : `not: ${missed.slice(0, 6).join(", ")}${missed.length > 6 ? ", …" : ""}`
    return names.length === 0 ? [] : [[group, `${names.length - missed.length} of ${names.length}`, note]]
  })

/** `replays` holds the command that repeats each counterexample, by property. */
export const toText = (report: Check.Report, replays: ReadonlyMap<string, string>): string => {
  const { results, runs, seed, seconds, target } = report
  const failures = results.flatMap(({ property: { id }, outcome, violation }) => {
    if (outcome === "stale") return [`${id}: ${STALE}`]
    return outcome === "failed" && violation
      ? [`${describeViolation(violation)}\n\nTo repeat it: ${replays.get(id)}`]
      : []
  })
  return [
    table(results.map(({ outcome, property }) => [outcome, property.id, property.statement])),
    `Reached:\n${table(reachedRows(report.reached), "  ")}`,
    ...failures,
    `${report.isPassed ? "Passed" : "Failed"}: ${runs} runs (${target}) from seed ${seed} in ${seconds.toFixed(1)} s, ${rateOf(report).toFixed(1)} runs a second.`,
  ].join("\n\n")
}

const escape = (text: string): string =>
  clean(text.toWellFormed())
    .replace(/[\uFFFE\uFFFF]/g, "")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`)

export const toJunit = ({ results, seconds, target }: Check.Report): string => {
  const count = (...outcomes: Array<Check.Result["outcome"]>): number =>
    results.filter(({ outcome }) => outcomes.includes(outcome)).length
  const cases = results.map(({ property, outcome, violation }) => {
    const failure = `<failure message="${escape(violation?.message ?? STALE)}">${escape(violation ? describeViolation(violation) : "")}</failure>`
    const body = {
      passed: "",
      failed: failure,
      stale: failure,
      known: '<skipped message="known failure"/>',
      skipped: "<skipped/>",
    }
    return `  <testcase classname="caretwire.${target}" name="${property.id}">${body[outcome]}</testcase>`
  })
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuite name="caretwire check" tests="${results.length}" failures="${count("failed", "stale")}" skipped="${count("known", "skipped")}" time="${seconds.toFixed(3)}">`,
    ...cases,
    "</testsuite>\n",
  ].join("\n")
}
