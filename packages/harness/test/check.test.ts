import { readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Case, Check, Counterexample, Target } from "../src/index.ts"
import { variants } from "./variants.ts"

const failures = (report) =>
  report.results.flatMap(({ violation }) => (violation ? [[violation.message, violation.case]] : []))

it.live("finds nothing in caretwire in memory", () =>
  Effect.map(Check.run(Target.memory(), { runs: 400, seed: 1 }), (report) => {
    expect(failures(report)).toEqual([])
    expect(Object.values(report.reached.states)).not.toContain(0)
  }),
)

const text = { type: "text", size: "short" }
const stepwise = { type: "steps", repeats: false }
const restarted = [{ type: "turn", conversation: "a" }, { type: "restart" }, stepwise]

it.live.each([
  [
    "a step's deadline that passes after its finish",
    [
      { type: "slow-reader", ms: 1 },
      { type: "timeout", ms: 1 },
      { type: "connect", ms: 1, isRefused: false },
      stepwise,
      { type: "notice", size: "short" },
    ],
  ],
  ["a cold history that holds an answer delta by delta", [text, text, ...restarted]],
  ["a warm history whose answer is split where its reasoning stood", [text, { type: "thinking" }, text, ...restarted]],
])("no longer finds %s", ([, moves]) =>
  Effect.map(Check.once(Target.memory(), { moves }), (violations) => expect(violations).toEqual([])),
)

it.live.each(["http2", "http1"])("finds nothing in caretwire over %s", (version) =>
  Effect.map(Check.run(Target.sockets(version), { runs: 16, seed: 1, concurrency: 8 }), (report) =>
    expect(failures(report)).toEqual([]),
  ),
)

it.effect.prop(
  "serves as a property of a user's own test",
  [Case.Case],
  ([testCase]) => Effect.map(Check.once(Target.memory(), testCase), (violations) => expect(violations).toEqual([])),
  { arbitrary: { runs: 20, seed: 1 } },
)

it.live("gives the same run for the same seed", () =>
  Effect.gen(function* () {
    const outline = (trace) => [
      [...trace.transitions],
      trace.turns.map(({ events, ending, runs }) => [events, ending, runs.map((run) => run.played)]),
    ]
    for (let seed = 0; seed < 30; seed++) {
      const play = Effect.suspend(() => Target.memory().play(Case.generate(seed)))
      expect(outline(yield* play)).toEqual(outline(yield* play))
    }
  }),
)

it("generates and shrinks only cases that can be saved", () => {
  for (let seed = 0; seed < 50; seed++) {
    const generated = Case.generate(seed)
    expect([generated, ...Case.shrink(generated)].filter((testCase) => !Schema.is(Case.Case)(testCase))).toEqual([])
  }
})

it.live("passes with a known failure, and fails when that has gone stale", () =>
  Effect.gen(function* () {
    const [, property, client] = variants[0]
    const options = { runs: 50, seed: 1, only: [property], knownFailures: [property] }
    const outcomes = (report) => [
      report.isPassed,
      report.results.find((result) => result.property.id === property).outcome,
    ]
    expect(outcomes(yield* Check.run(Target.memory(client), options))).toEqual([true, "known"])
    expect(outcomes(yield* Check.run(Target.memory(), options))).toEqual([false, "stale"])
  }),
)

it.effect.each(
  [["--base-url", "http://127.0.0.1:1"], ["https://example.test"], ["--host=http://127.0.0.1.example.test/"]].map(
    (words) => ({ words }),
  ),
)("refuses a program that is given $words", ({ words }) =>
  Effect.map(Effect.flip(Target.command(["client", ...words])), (error) => expect(error.reason._tag).toBe("BadTarget")),
)

it.live("replays a counterexample of format version 1", () =>
  Effect.gen(function* () {
    const saved = yield* Counterexample.fromText(
      readFileSync(new URL("fixtures/counterexample-v1.json", import.meta.url), "utf8"),
      "fixture",
    )
    const [violation] = yield* Check.once(Target.memory(variants[0][2]), saved.case)
    expect(violation.property).toBe(saved.property)
    expect(Counterexample.chart(violation)).toMatch(/prompt.*\n.*<- query.*field 9\n.*<- error/)
  }),
)
