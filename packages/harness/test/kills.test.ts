import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Check, Target } from "../src/index.ts"
import { builtin, call, kill, suspending, text, wait } from "./moves.ts"

it.live("lets a killed process neither finish its tool nor start another", () =>
  Effect.map(Target.memory().play({ moves: [kill(3, "after"), call(20), call(20), text] }), ({ turns: [turn] }) => {
    expect(turn.kills).toMatchObject([{ runs: 1, running: ["t0m1x"], atEdge: ["t0m2x"] }])
    expect(turn.ledger).toEqual([{ type: "started", tag: "t0m1x" }])
    expect(turn).toMatchObject({ ending: "finish", rerun: { text: turn.plan.text, runs: 0 } })
  }),
)

it.live("suspends a turn whose deadline passes while it only waits for decisions", () =>
  Effect.map(
    Target.memory().play({ moves: [...suspending, { type: "timeout", ms: 100 }, call(1), text] }),
    ({ turns: [turn] }) => expect([turn.ending, turn.toolRuns]).toEqual(["finish", ["t0m3x"]]),
  ),
)

it.live.each([
  ["edit", 5],
  ["shell", 4],
])("warns that a result may be stale after a kill has cut off a later %s", ([tool, save]) =>
  Effect.map(
    Target.memory().play({ moves: [kill(save, "before"), call(1), wait, builtin(tool), text] }),
    ({ turns: [{ kills, runs }] }) => {
      expect(kills).toMatchObject([{ atEdge: ["t0m3x"] }])
      expect(runs[1].calls[0].answer.text).toMatch(/^Result t0m1x\.\s+\[.*out of date/)
    },
  ),
)

it.live("accepts that an overlapping edit succeeds when a kill parts it from the suspended edit before it", () =>
  Effect.gen(function* () {
    const moves = [
      kill(2, "after"),
      { type: "suspend", calls: "changes", oneByOne: false, resends: false },
      { type: "guard", policy: "allows", ms: 0, needsApproval: false },
      builtin("edit"),
      { type: "exec", field: 41 },
      { type: "cut", afterBytes: 0, how: "reset" },
      builtin("edit"),
    ]
    const { turns } = yield* Target.memory().play({ moves })
    expect(turns[0].files.get("notes.txt")).toMatch(/^t0m3x\nt0m6x\nTOP/)
    expect(yield* Check.once(Target.memory(), { moves })).toEqual([])
  }),
)

it.live("tells the model that a new file was not made, if the Run breaks between its read and its write", () =>
  Effect.gen(function* () {
    const moves = [
      { ...builtin("write"), ms: 0 },
      { type: "fault", kind: "unavailable" },
    ]
    const { turns } = yield* Target.memory().play({ moves })
    expect(turns[0].runs[1].history.at(-1).content).toMatchObject([{ result: "The edit was not made." }])
    const killed = [{ type: "turn", conversation: "b" }, kill(2, "before"), ...moves]
    expect(yield* Check.once(Target.memory(), { moves: killed })).toEqual([])
  }),
)

const save = { type: "save", after: "write", count: 1 }
const rewrite = { ...builtin("rewrite"), ms: 0 }
const again = { type: "again", back: 0 }

it.live.each([
  [
    "without a read",
    [
      { type: "handover", how: "failed" },
      save,
      { type: "buggy-tool" },
      rewrite,
      { type: "fault", kind: "reset" },
      again,
    ],
  ],
  ["after its own read", [kill(3, "before"), save, rewrite, again]],
])("keeps a user's save that follows a write which was cut off %s", ([, moves]) =>
  Effect.map(Target.memory().play({ moves }), ({ turns: [{ runs, files }] }) => {
    expect(JSON.stringify(runs[1].history)).toContain("may or may not have taken effect")
    expect(files.get("notes.txt")).toContain("t0m1x")
  }),
)

it.live("takes a file as never read if a kill has lost the result of its only read", () =>
  Effect.gen(function* () {
    const moves = [
      kill(7, "before"),
      { type: "suspend", calls: "all", oneByOne: false, resends: false },
      { type: "guard", policy: "allows", ms: 0, needsApproval: false },
      { type: "save", after: "read", count: 1 },
      call(1),
      wait,
      builtin("view"),
      { type: "turn", conversation: "a" },
      builtin("rewrite"),
    ]
    const { turns } = yield* Target.memory().play({ moves })
    expect(JSON.stringify(turns[1].runs[0].history)).not.toContain("MIDDLE")
    expect(yield* Check.once(Target.memory(), { moves })).toEqual([])
  }),
)

it.live("accepts a stored result with a text that the service began again after a kill", () =>
  Effect.gen(function* () {
    const moves = [kill(2, "after"), kill(2, "after"), text, { type: "fault", kind: "truncate" }]
    const { turns } = yield* Target.memory().play({ moves })
    expect(turns[0].runs.map(({ said }) => said)).toEqual(["t0m2x.", "t0m2x."])
    expect(yield* Check.once(Target.memory(), { moves })).toEqual([])
  }),
)
