import { readFileSync } from "node:fs"
import { expect, it, vi } from "@effect/vitest"
import { Effect, Fiber, Schema } from "effect"
import { TestClock } from "effect/testing"
import { Case, Check, Counterexample, Property, Target } from "../src/index.ts"
import { variants } from "./variants.ts"

const failures = (report) =>
  report.results.flatMap(({ violation }) => (violation ? [[violation.message, violation.case]] : []))

it.live("finds nothing in caretwire in memory", () =>
  Effect.map(Check.run(Target.memory(), { runs: 60, seed: 1 }), (report) => {
    expect(failures(report)).toEqual([])
    expect(report.isPassed).toBe(true)
  }),
)

const text = { type: "text", size: "short" }
const call = { type: "call", id: "safe", ms: 1, fails: false }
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
  [
    "a turn that leaves its tools running when its store has a defect",
    [{ type: "breakdown", kind: "store-dies", count: 1 }, call, call],
  ],
  [
    "a child and its parent that both take the last call of a limit",
    [
      { type: "limit", kind: "two-calls" },
      { type: "task", by: "tool", does: "shell", readonly: false, ms: 100 },
      { type: "resource", action: "download", ms: 1 },
    ],
  ],
  [
    "a backoff whose jitter depends on a handover in an earlier turn",
    [
      { type: "handover", how: "failed" },
      { type: "fault", kind: "reset" },
      { type: "turn", conversation: "a" },
      { type: "steer", after: "ms", count: 1000, outcome: "delivered" },
      { type: "fault", kind: "drop" },
      { type: "fault", kind: "unavailable" },
      text,
      { type: "turn", conversation: "a" },
    ],
  ],
  ["a cold history that holds an answer delta by delta", [text, text, ...restarted]],
  ["a warm history whose answer is split where its reasoning stood", [text, { type: "thinking" }, text, ...restarted]],
])("no longer finds %s", ([, moves]) =>
  Effect.map(Check.once(Target.memory(), { moves }), (violations) => expect(violations).toEqual([])),
)

it.live("holds when plan mode refuses a write under the id of an earlier edit, and the stream breaks", () => {
  const moves = [
    { type: "ids", kind: "alternating" },
    { type: "save", after: "read", count: 1 },
    { type: "system" },
    { type: "builtin", tool: "edit", ms: 1 },
    { type: "todos", merge: false },
    { type: "await" },
    { type: "switch-mode", mode: "plan", answer: "revises", ms: 1 },
    { type: "builtin", tool: "rewrite", ms: 0 },
    { type: "await" },
    { type: "fault", kind: "drop" },
  ]
  return Effect.map(Check.once(Target.memory(), { moves }), (violations) => expect(violations).toEqual([]))
})

it.live("holds for delays that add up to more than any fixed idle limit", () =>
  Effect.map(Check.once(Target.memory(), { moves: Array(200).fill({ type: "delay", ms: 20_000 }) }), (violations) =>
    expect(violations).toEqual([]),
  ),
)

it.live("never passes a property that no run exercised", () =>
  Effect.gen(function* () {
    const idle = { kind: "memory", play: () => Target.memory().play({ moves: [text] }) }
    const report = yield* Check.run(idle, { runs: 2, seed: 1 })
    const passed = report.results.filter(({ outcome }) => outcome === "passed")
    expect(passed.map(({ property, exercised }) => [property.id, exercised])).toEqual(
      ["one-ending", "answered-once", "text-intact", "no-leak", "declared-transitions"].map((id) => [id, 2]),
    )
    expect(report.results.filter(({ outcome }) => outcome !== "unexercised")).toEqual(passed)
    expect((yield* Check.run(idle, { runs: 2, seed: 1, only: ["tool-once"] })).isPassed).toBe(false)
  }),
)

const fault = (kind) => ({ type: "fault", kind })
const byId = (id) => Property.all.find((one) => one.id === id)

it.live.each([
  ["passed", "an echoed token", [fault("echo-token")]],
  ["passed", "an echo in the second attempt", [fault("unavailable"), fault("echo-token")]],
  ["unexercised", "an echo that is never reached", [fault("quota"), fault("echo-token")]],
  ["unexercised", "the echo of a token that the client never held", [fault("echo-token"), fault("expire-token")]],
])("replays no-secret as %s for %s", ([outcome, , moves]) =>
  Effect.map(Check.replay(Target.memory(), { moves }, byId("no-secret")), (result) =>
    expect(result).toEqual({ outcome }),
  ),
)

it.live.each([
  ["unexercised", "calls that each come once", [call, call]],
  ["unexercised", "an id that stands for two calls", [{ type: "reuse", how: "after-another" }]],
  ["passed", "a call that comes again", [call, { ...call, id: "repeated" }]],
])("replays tool-once as %s for %s", ([outcome, , moves]) =>
  Effect.map(Check.replay(Target.memory(), { moves }, byId("tool-once")), (result) =>
    expect(result).toEqual({ outcome }),
  ),
)

it.live("draws each call of a reused id", () =>
  Effect.map(Target.memory().play({ moves: [{ type: "reuse", how: "after-another" }] }), (trace) =>
    expect(Counterexample.chart({ trace })).toMatch(/<- call.*id A\n.*<- call.*id B\n.*<- call.*id A again/),
  ),
)

it.live("excuses a success despite a late error only after turn_ended", () =>
  Effect.gen(function* () {
    const play = (testCase) =>
      Effect.map(Target.memory().play(testCase), (trace) => ({
        ...trace,
        turns: trace.turns.map((turn) => ({ ...turn, ending: "finish" })),
      }))
    const outcomeAfter = (...first) => {
      const moves = [text, ...first, { type: "delay", ms: 1 }, fault("quota")]
      const replayed = Check.replay({ kind: "memory", play }, { moves }, byId("end-stream-error"))
      return Effect.map(replayed, ({ outcome }) => outcome)
    }
    expect(yield* outcomeAfter()).toBe("failed")
    expect(yield* outcomeAfter({ type: "end-turn", isImpatient: false })).toBe("unexercised")
  }),
)

it.effect("bounds the shrinking of all failures together, and counts it in the whole time", () =>
  Effect.gen(function* () {
    const sound = yield* Target.memory().play({ moves: [text] })
    const broken = { ...sound, turns: [{ ...sound.turns[0], ending: "crash", leaks: ["1 streams"] }] }
    const plays = [Effect.succeed(broken)]
    const stuck = { kind: "memory", play: () => plays.shift() ?? Effect.never }
    const shrunk = []
    const options = { runs: 1, seed: 1, only: ["one-ending", "no-leak"], shrinkTimeout: "10 seconds" }
    const check = yield* Effect.forkChild(
      Check.run(stuck, { ...options, onShrink: ({ property }) => shrunk.push(property) }),
    )
    yield* TestClock.adjust("10 seconds")
    const report = yield* Fiber.join(check)
    expect(report).toMatchObject({ seconds: 10, shrinkSeconds: 10 })
    expect(shrunk).toEqual(options.only)
    expect(report.results.flatMap(({ isMinimal }) => isMinimal ?? [])).toEqual([false, false])
  }),
)

it.effect("plays no cancel against a program on Windows, where it would be killed outright", () =>
  Effect.gen(function* () {
    const cancelled = { moves: [text, { type: "cancel", after: "events", count: 1 }] }
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32")
    const onWindows = yield* Target.command(["client"])
    platform.mockReturnValue("linux")
    const onLinux = yield* Target.command(["client"])
    platform.mockRestore()
    expect([onWindows.restrict(cancelled), onLinux.restrict(cancelled)]).toEqual([{ moves: [text] }, cancelled])
  }),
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
    for (let seed = 0; seed < 6; seed++) {
      const play = Effect.suspend(() => Target.memory().play(Case.generate(seed)))
      expect(outline(yield* play)).toEqual(outline(yield* play))
    }
  }),
)

it("generates and shrinks only cases that can be saved", () => {
  for (let seed = 0; seed < 20; seed++) {
    const generated = Case.generate(seed)
    expect([generated, ...Case.shrink(generated)].filter((testCase) => !Schema.is(Case.Case)(testCase))).toEqual([])
  }
})

it.live("passes with a known failure, and fails when that has gone stale", () =>
  Effect.gen(function* () {
    const [, property, client] = variants[0]
    const options = { runs: 15, seed: 1, only: [property], knownFailures: [property] }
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

const fixture = (version) => readFileSync(new URL(`fixtures/counterexample-v${version}.json`, import.meta.url), "utf8")

it.live("replays a counterexample of format version 2", () =>
  Effect.gen(function* () {
    const saved = yield* Counterexample.fromText(fixture(2), "fixture")
    const [, , client] = variants.find(([name]) => name.includes("after the model's read"))
    const [violation] = yield* Check.once(Target.memory(client), saved.case)
    expect(violation.property).toBe(saved.property)
    expect(JSON.parse(Counterexample.toText(violation, "memory"))).toEqual(saved)
  }),
)

it.live("refuses a counterexample of a newer format", () =>
  Effect.map(
    Effect.flip(Counterexample.fromText(fixture(2).replace('"version": 2', '"version": 3'), "new.json")),
    (error) => expect(error.message).toMatch(/new\.json.*version/s),
  ),
)

it.live("replays a counterexample of format version 1", () =>
  Effect.gen(function* () {
    const saved = yield* Counterexample.fromText(fixture(1), "fixture")
    const [violation] = yield* Check.once(Target.memory(variants[0][2]), saved.case)
    expect(violation.property).toBe(saved.property)
    expect(Counterexample.chart(violation)).toMatch(/prompt.*\n.*<- query.*field 9\n.*<- error/)
  }),
)
