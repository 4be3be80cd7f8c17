/** A check's report as text and as JUnit XML. */
import type * as Check from "@caretwire/harness/Check"
import * as Counterexample from "@caretwire/harness/Counterexample"
import type { Property } from "@caretwire/harness/Property"
import { clean } from "./clean.ts"
import { table } from "./table.ts"

export const rateOf = ({ runs, searchSeconds }: Check.Report): number => runs / searchSeconds

/** The last lines that an outside client wrote to standard error, in the last turn in which it wrote any. */
export const stderrOf = ({ trace }: Check.Violation): string | undefined =>
  trace.turns.findLast(({ stderr }) => stderr)?.stderr

export const describeViolation = (violation: Check.Violation, { advice, evidence, basis }: Property): string => {
  const stderr = stderrOf(violation)
  return [
    `${violation.property}: ${violation.message}`,
    Counterexample.chart(violation),
    ...(stderr ? [`The last lines of its standard error:\n${stderr.replace(/^/gm, "  ")}`] : []),
    `What to do: ${advice}\nWhy (${basis}): ${evidence}`,
  ].join("\n\n")
}

const UNEXERCISED = "No run put it to the test. Add runs."
const CUT_SHORT = "Shrinking ran out of time. A longer --shrink-timeout may give a smaller case."
const STALE = "It is listed as a known failure, but no case broke it. Take it off the list, or add runs."

const reachedRows = (reached: Check.Reached): Array<Array<string>> =>
  Object.entries(reached).flatMap(([group, counts]) => {
    const names = Object.keys(counts)
    const missed = names.filter((name) => counts[name] === 0)
    const note = missed.length === 0 ? "" : `not: ${missed.slice(0, 6).join(", ")}${missed.length > 6 ? ", …" : ""}`
    return names.length === 0 ? [] : [[group, `${names.length - missed.length} of ${names.length}`, note]]
  })

const counted = (runs: number): string => (runs === 1 ? "1 run" : `${runs} runs`)

const resultRow = ({ outcome, property, reason, exercised }: Check.Result): Array<string> => [
  outcome,
  property.id,
  outcome === "passed" ? counted(exercised) : "",
  reason ? `(${reason})` : property.statement,
]

const summary = (report: Check.Report): string => {
  const { results, runs, seed, seconds, shrinkSeconds, target } = report
  const tally = [...new Set(results.map(({ outcome }) => outcome))]
    .sort()
    .map((outcome) => `${results.filter((result) => result.outcome === outcome).length} ${outcome}`)
  const has = (outcome: Check.Result["outcome"]): boolean => results.some((result) => result.outcome === outcome)
  const shrinking = has("failed") ? `, of which shrinking took ${shrinkSeconds.toFixed(1)} s` : ""
  return [
    `Properties: ${tally.join(", ")}.${has("unexercised") ? " No run put the unexercised ones to the test: add runs." : ""}`,
    `${report.isPassed ? "Passed" : "Failed"}: ${counted(runs)} (${target}) from seed ${seed} in ${seconds.toFixed(1)} s${shrinking}, ${rateOf(report).toFixed(1)} runs a second.`,
  ].join("\n")
}

/** `replays` holds the command that repeats each counterexample, by property. */
export const toText = (report: Check.Report, replays: ReadonlyMap<string, string>): string => {
  const failures = report.results.flatMap(({ property, outcome, violation, isMinimal }) => {
    if (outcome === "stale") return [`${property.id}: ${STALE}`]
    if (outcome !== "failed" || violation === undefined) return []
    const repeat = `To repeat it: ${replays.get(property.id)}`
    return [[describeViolation(violation, property), ...(isMinimal ? [] : [CUT_SHORT]), repeat].join("\n")]
  })
  return [
    table(report.results.map(resultRow)),
    `Reached:\n${table(reachedRows(report.reached), "  ")}`,
    ...failures,
    summary(report),
  ].join("\n\n")
}

const escape = (text: string): string =>
  clean(text.toWellFormed())
    .replace(/[\uFFFE\uFFFF]/g, "")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`)

export const toJunit = ({ results, seconds, target }: Check.Report): string => {
  const count = (...outcomes: Array<Check.Result["outcome"]>): number =>
    results.filter(({ outcome }) => outcomes.includes(outcome)).length
  const cases = results.map(({ property, outcome, violation, reason = "" }) => {
    const failure = `<failure message="${escape(violation?.message ?? STALE)}">${escape(violation ? describeViolation(violation, property) : "")}</failure>`
    const body = {
      passed: "",
      failed: failure,
      stale: failure,
      known: '<skipped message="known failure"/>',
      skipped: `<skipped message="${escape(reason)}"/>`,
      unexercised: `<skipped message="${UNEXERCISED}"/>`,
    }
    return `  <testcase classname="caretwire.${target}" name="${property.id}">${body[outcome]}</testcase>`
  })
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuite name="caretwire check" tests="${results.length}" failures="${count("failed", "stale")}" skipped="${count("known", "skipped", "unexercised")}" time="${seconds.toFixed(3)}">`,
    ...cases,
    "</testsuite>\n",
  ].join("\n")
}
