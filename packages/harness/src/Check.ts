/**
 * Plays many cases against a target, judges each by the properties, and shrinks what fails. It gives a report as data,
 * and prints and saves nothing.
 */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Case from "./Case.ts"
import { HarnessError } from "./HarnessError.ts"
import { Coverage } from "./internal/Coverage.ts"
import { minimise } from "./internal/minimise.ts"
import { explainFirstTurn } from "./internal/outside/explain.ts"
import { MODULE_FEATURES } from "./internal/outside/playable.ts"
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

/** How one property fared. */
export interface Result {
  readonly property: Property.Property
  /**
   * A known failure that never showed is `stale`, which fails the check. A property that no run put to the test is
   * `unexercised`. One that was not chosen, or that the target cannot be judged by, is `skipped`.
   */
  readonly outcome: "passed" | "failed" | "known" | "stale" | "skipped" | "unexercised"
  /** The first counterexample: shrunk, unless the failure is known. */
  readonly violation: (Violation & { readonly seed: number }) | undefined
  /** How many runs put it to the test. */
  readonly exercised: number
  /** Why it was skipped. */
  readonly reason?: string | undefined
  /** For a failure: false if the time for shrinking ran out first. */
  readonly isMinimal?: boolean | undefined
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
  /** The whole time taken. */
  readonly seconds: number
  /** The part of that time in which the runs were played. */
  readonly searchSeconds: number
  /** The part of that time in which failures were shrunk. */
  readonly shrinkSeconds: number
  /** True if no property failed or went stale, and at least one was exercised. */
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
  /** The time for shrinking, which all failures share. Default: 60 seconds. */
  readonly shrinkTimeout?: Duration.Input | undefined
  /** Called after each run, with the ids of the properties that have been broken so far. */
  readonly onProgress?: ((done: number, broken: ReadonlyArray<string>) => void) | undefined
  /** Called when shrinking begins on a failure, and for each smaller case that still fails. */
  readonly onShrink?: ((smallest: Violation) => void) | undefined
}

const isOutside = ({ kind }: Target): boolean => kind === "command" || kind === "module"

/** Why the target cannot be judged by the property, if it cannot. */
const obstacle = (target: Target, { visibility, needs = [] }: Property.Property): string | undefined => {
  if (visibility === "in-process" && isOutside(target)) return "cannot be seen from outside"
  if (target.kind === "command" && needs.some((feature) => MODULE_FEATURES.includes(feature))) return "needs a module"
  const lacking = needs.filter((feature) => target.supports?.includes(feature) === false)
  return lacking.length > 0 ? `needs ${lacking.join(" and ")}` : undefined
}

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

/**
 * Plays one case, and gives the properties that it breaks.
 *
 * ```ts
 * import { Check, Target } from "caretwire/harness"
 * import { Effect } from "effect"
 *
 * const violations = await Effect.runPromise(
 *   Check.once(Target.memory(), { moves: [{ type: "thinking" }, { type: "fault", kind: "reset" }] }),
 * )
 * ```
 */
export const once = (
  target: Target,
  testCase: Case.Case,
  properties: ReadonlyArray<Property.Property> = Property.all.filter((property) => !obstacle(target, property)),
): Effect.Effect<ReadonlyArray<Violation>, HarnessError> =>
  Effect.flatMap(target.play(testCase), (trace) => judge(target, testCase, trace, properties))

/**
 * Plays one plain turn against an outside client, and fails with what the client printed unless its answer arrives.
 * {@link run} begins with this, because a client that cannot talk to the simulator breaks few properties.
 */
export const proveGlue = Effect.fnUntraced(function* (target: Target): Effect.fn.Return<void, HarnessError> {
  if (!isOutside(target)) return
  const { turns } = yield* target.play({ moves: [{ type: "text", size: "short" }] })
  const [message] = turns.map((turn) => explainFirstTurn(target, turn))
  if (message) return yield* new HarnessError({ reason: { _tag: "BadTarget" }, message })
})

/**
 * Plays a saved case again, and judges it by one property. The outcome is `skipped` if the target cannot be judged by
 * the property, or if it holds only because the client does not declare what the case needs.
 */
export const replay = Effect.fnUntraced(function* (
  target: Target,
  testCase: Case.Case,
  property: Property.Property,
): Effect.fn.Return<Pick<Result, "outcome" | "reason"> & { readonly violation?: Violation }, HarnessError> {
  const reason = obstacle(target, property)
  if (reason !== undefined) return { outcome: "skipped", reason }
  yield* proveGlue(target)
  const trace = yield* target.play(testCase)
  const [violation] = yield* judge(target, testCase, trace, [property])
  if (violation !== undefined) return { outcome: "failed", violation }
  // The full contract has no features to declare, so a move that it leaves out is not the client's doing.
  const played = target.supports && target.restrict?.(testCase).moves
  const [lost] = played ? testCase.moves.filter((move) => !played.includes(move)) : []
  if (lost !== undefined)
    return { outcome: "skipped", reason: `needs the move ${JSON.stringify(lost)}, which this client is not given` }
  return { outcome: (property.isExercised?.(trace) ?? true) ? "passed" : "unexercised" }
})

/** What is wrong with the ids that the options name, if anything. */
const misnamed = (target: Target, { only = [], knownFailures = [] }: Options): string | undefined => {
  const byId = (id: string): Property.Property | undefined => Property.all.find((property) => property.id === id)
  const unknown = [...only, ...knownFailures].find((id) => byId(id) === undefined)
  if (unknown !== undefined) return `There is no property ${JSON.stringify(unknown)}.`
  const barred = (ids: ReadonlyArray<string>): Array<string> =>
    ids
      .flatMap((id) => byId(id) ?? [])
      .flatMap((property) => {
        const why = obstacle(target, property)
        return why ? [`${property.id} ${why}`] : []
      })
  if (only.length > 0 && barred(only).length === only.length)
    return `None of these properties can be judged for this client: ${barred(only).join(", ")}.`
  const [known] = barred(knownFailures)
  return known && `${known}, so it cannot be a known failure of this client.`
}

/** A property is dropped from the search at its first counterexample, and the search ends when none is left. */
const search = Effect.fnUntraced(function* (
  target: Target,
  chosen: ReadonlyArray<Property.Property>,
  options: Options,
) {
  const coverage = new Coverage()
  const found = new Map<string, Violation & { readonly seed: number }>()
  const exercised = new Map<string, number>()
  let [next, runs] = [0, 0]
  const worker = Effect.gen(function* () {
    while (next < options.runs && found.size < chosen.length) {
      const seed = options.seed + next++
      const generated = Case.generate(seed)
      const testCase = target.restrict?.(generated) ?? generated
      const trace = yield* target.play(testCase)
      const open = chosen.filter(({ id }) => !found.has(id))
      coverage.add(trace)
      for (const violation of yield* judge(target, testCase, trace, open))
        found.set(violation.property, { ...violation, seed })
      for (const { id, isExercised } of open)
        if (found.has(id) || (isExercised?.(trace) ?? true)) exercised.set(id, (exercised.get(id) ?? 0) + 1)
      runs++
      options.onProgress?.(runs, [...found.keys()])
      // A run in memory never waits, so this is the only moment at which a signal can be heard.
      yield* Effect.yieldNow
    }
  })
  yield* Effect.replicateEffect(worker, Math.min(options.runs, options.concurrency ?? 1), { concurrency: "unbounded" })
  return { runs, found, exercised, reached: coverage.reached(!isOutside(target)) }
})

/** Each failure gets an even share of the time that is left, so that a slow one does not starve the others. */
const shrinkFailures = Effect.fnUntraced(function* (target: Target, results: ReadonlyArray<Result>, options: Options) {
  const until = (yield* Clock.currentTimeMillis) + Duration.toMillis(options.shrinkTimeout ?? "60 seconds")
  let waiting = results.filter(({ outcome }) => outcome === "failed").length
  const shrunk: Array<Result> = []
  for (const result of results) {
    const { outcome, violation, property } = result
    if (outcome !== "failed" || violation === undefined) {
      shrunk.push(result)
      continue
    }
    const { smallest, isMinimal } = yield* minimise<Violation, HarnessError>(
      violation,
      (candidate) => Effect.map(once(target, candidate, [property]), ([found]) => found),
      (until - (yield* Clock.currentTimeMillis)) / waiting--,
      (found) => options.onShrink?.(found),
    )
    shrunk.push({ ...result, violation: { ...violation, ...smallest }, isMinimal })
  }
  return shrunk
})

/**
 * Plays `options.runs` generated cases, and shrinks the first counterexample of each property.
 *
 * ```ts
 * import { Check, Target } from "caretwire/harness"
 * import { Effect } from "effect"
 *
 * const report = await Effect.runPromise(Check.run(Target.memory(), { runs: 100, seed: 1 }))
 * for (const { property, outcome } of report.results) console.log(outcome, property.id)
 * ```
 */
export const run = Effect.fnUntraced(function* (
  target: Target,
  options: Options,
): Effect.fn.Return<Report, HarnessError> {
  const { seed, only = [], knownFailures = [] } = options
  const mistake = misnamed(target, options)
  if (mistake !== undefined) {
    const message = `${mistake} See \`caretwire check --list\`.`
    return yield* new HarnessError({ reason: { _tag: "UnknownProperty" }, message })
  }
  const whySkipped = (property: Property.Property): string | undefined =>
    obstacle(target, property) ?? (only.length === 0 || only.includes(property.id) ? undefined : "not chosen")

  const startedAt = yield* Clock.currentTimeMillis
  yield* proveGlue(target)
  const provedAt = yield* Clock.currentTimeMillis
  const chosen = Property.all.filter((property) => !whySkipped(property))
  const { runs, found, exercised, reached } = yield* search(target, chosen, options)
  const searchedAt = yield* Clock.currentTimeMillis

  const outcomeOf = ({ id }: Property.Property): Result["outcome"] => {
    if (knownFailures.includes(id)) return found.has(id) ? "known" : "stale"
    if (found.has(id)) return "failed"
    return exercised.has(id) ? "passed" : "unexercised"
  }
  const unshrunk = Property.all.map((property): Result => {
    const [reason, violation] = [whySkipped(property), found.get(property.id)]
    const outcome = reason ? "skipped" : outcomeOf(property)
    return { property, outcome, reason, violation, exercised: exercised.get(property.id) ?? 0 }
  })
  const results = yield* shrinkFailures(target, unshrunk, options)
  const endedAt = yield* Clock.currentTimeMillis
  return {
    target: target.kind,
    seed,
    runs,
    seconds: (endedAt - startedAt) / 1000,
    searchSeconds: (searchedAt - provedAt) / 1000,
    shrinkSeconds: (endedAt - searchedAt) / 1000,
    isPassed: exercised.size > 0 && results.every(({ outcome }) => outcome !== "failed" && outcome !== "stale"),
    results,
    reached,
  }
})
