/** Plays many cases against a target, and shrinks what fails. */
import * as Effect from "effect/Effect"
import * as Case from "./Case.ts"
import { HarnessError } from "./HarnessError.ts"
import { Coverage } from "./internal/Coverage.ts"
import * as Property from "./Property.ts"
import type { Target } from "./Target.ts"
import type { Trace } from "./Trace.ts"

/** A case that breaks a property. */
export interface Violation {
  readonly property: string
  readonly message: string
  readonly case: Case.Case
  readonly trace: Trace
}

/** How one property fared. A known failure that never showed is `stale`, which fails the check. */
export interface Result {
  readonly property: Property.Property
  readonly outcome: "passed" | "failed" | "known" | "stale" | "skipped"
  /** The first counterexample: shrunk, unless the failure is known. */
  readonly violation: (Violation & { readonly seed: number }) | undefined
}

/** How often each thing was reached, by name. What was not reached has 0. */
export type Reached = Readonly<
  Record<"states" | "transitions" | "messages" | "faults", Readonly<Record<string, number>>>
>

/** The outcome of {@link run}. */
export interface Report {
  readonly target: Target["kind"]
  readonly seed: number
  readonly runs: number
  readonly seconds: number
  readonly isPassed: boolean
  readonly results: ReadonlyArray<Result>
  readonly reached: Reached
}

/** Settings of {@link run}. */
export interface Options {
  readonly runs: number
  /** The seed of the first case. Each further case has the next. */
  readonly seed: number
  /** Property ids. Default: all that can be judged for the target. */
  readonly only?: ReadonlyArray<string> | undefined
  readonly knownFailures?: ReadonlyArray<string> | undefined
  /** Default: 1. */
  readonly concurrency?: number | undefined
  readonly onProgress?: ((done: number) => void) | undefined
}

const isVisible = (target: Target, { visibility }: Property.Property): boolean =>
  target.kind !== "command" || visibility === "outside"

const judge = Effect.fnUntraced(function* (
  target: Target,
  testCase: Case.Case,
  trace: Trace,
  properties: ReadonlyArray<Property.Property>,
): Effect.fn.Return<Array<Violation>, HarnessError> {
  const violations: Array<Violation> = []
  for (const property of properties) {
    const twin = property.twin?.(testCase, trace)
    const message = property.judge(trace, twin === undefined ? trace : yield* target.play(twin))
    if (message) violations.push({ property: property.id, message, case: testCase, trace })
  }
  return violations
})

/** Plays one case, and gives the properties that it breaks. */
export const once = (
  target: Target,
  testCase: Case.Case,
  properties: ReadonlyArray<Property.Property> = Property.all.filter((property) => isVisible(target, property)),
): Effect.Effect<ReadonlyArray<Violation>, HarnessError> =>
  Effect.flatMap(target.play(testCase), (trace) => judge(target, testCase, trace, properties))

/** In real time, each try can take seconds. */
const SHRINK_BUDGET_MS = 60_000

const shrink = Effect.fnUntraced(function* (target: Target, property: Property.Property, first: Violation) {
  const until = performance.now() + SHRINK_BUDGET_MS
  let smallest = first
  let candidates = Case.shrink(first.case)
  for (let candidate; (candidate = candidates.shift()) && performance.now() < until;) {
    const [violation] = yield* once(target, candidate, [property])
    if (violation !== undefined) [smallest, candidates] = [violation, Case.shrink(candidate)]
  }
  return smallest
})

/** A property is dropped from the search at its first counterexample, and the search ends when none is left. */
export const run = Effect.fnUntraced(function* (
  target: Target,
  options: Options,
): Effect.fn.Return<Report, HarnessError> {
  const { seed, only = [], knownFailures = [] } = options
  const unknown = [...only, ...knownFailures].find((id) => !Property.all.some((property) => property.id === id))
  const chosen = Property.all.filter(
    (property) => isVisible(target, property) && (only.length === 0 || only.includes(property.id)),
  )
  if (unknown !== undefined || chosen.length === 0) {
    const what =
      unknown === undefined
        ? "None of these properties is visible from outside"
        : `There is no property ${JSON.stringify(unknown)}`
    return yield* new HarnessError({
      reason: { _tag: "UnknownProperty" },
      message: `${what}. See \`caretwire check --list\`.`,
    })
  }

  const hidden = Property.all.find((property) => knownFailures.includes(property.id) && !isVisible(target, property))
  if (hidden !== undefined) {
    const message = `${hidden.id} cannot be judged from outside, so it cannot be a known failure of a program.`
    return yield* new HarnessError({ reason: { _tag: "UnknownProperty" }, message })
  }

  const coverage = new Coverage()
  const found = new Map<string, Result["violation"]>()
  const startedAt = performance.now()
  let [next, runs] = [0, 0]
  const worker = Effect.gen(function* () {
    while (next < options.runs && found.size < chosen.length) {
      const caseSeed = seed + next++
      const testCase = Case.generate(caseSeed)
      const trace = yield* target.play(testCase)
      coverage.add(trace)
      for (const violation of yield* judge(
        target,
        testCase,
        trace,
        chosen.filter(({ id }) => !found.has(id)),
      ))
        found.set(violation.property, { ...violation, seed: caseSeed })
      runs++
      options.onProgress?.(runs)
      // A run in memory never waits, so this is the only moment at which a signal can be heard.
      yield* Effect.yieldNow
    }
  })
  yield* Effect.replicateEffect(worker, Math.min(options.runs, options.concurrency ?? 1), { concurrency: "unbounded" })
  const seconds = (performance.now() - startedAt) / 1000

  const results: Array<Result> = []
  for (const property of Property.all) {
    const [violation, isKnown] = [found.get(property.id), knownFailures.includes(property.id)]
    if (!chosen.includes(property)) results.push({ property, violation, outcome: "skipped" })
    else if (violation === undefined) results.push({ property, violation, outcome: isKnown ? "stale" : "passed" })
    else if (isKnown) results.push({ property, violation, outcome: "known" })
    else
      results.push({
        property,
        violation: { ...violation, ...(yield* shrink(target, property, violation)) },
        outcome: "failed",
      })
  }
  const isPassed = results.every(({ outcome }) => outcome !== "failed" && outcome !== "stale")
  return {
    target: target.kind,
    seed,
    runs,
    seconds,
    isPassed,
    results,
    reached: coverage.reached(target.kind !== "command"),
  }
})
