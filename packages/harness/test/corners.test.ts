import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Check, Target } from "../src/index.ts"
import { corners } from "../src/internal/corners.ts"

it.live.each(Object.entries(corners))("reaches the transition %s", ([transition, moves]) =>
  Effect.map(Target.memory().play({ moves }), ({ transitions }) => expect([...transitions]).toContain(transition)),
)

const call = (id) => ({ type: "call", id, ms: 1, fails: false })
const builtin = (tool) => ({ type: "builtin", tool, ms: 1 })

it.live.each([
  [
    "a host's call is resent and withdrawn",
    [
      call("safe"),
      call("repeated"),
      { type: "captured", callCount: "late", ms: 300, hasLongIds: true },
      { type: "steps", repeats: false },
      { type: "fault", kind: "unavailable" },
      { type: "withdraw" },
    ],
  ],
  [
    "two rewrites are suspended and refused",
    [
      { type: "suspend", calls: "changes", oneByOne: false, resends: false },
      { type: "guard", policy: "allows", ms: 0, needsApproval: false },
      { type: "save", after: "read", count: 1 },
      { type: "captured", callCount: "early", ms: 1500, hasLongIds: false },
      builtin("view"),
      { type: "await" },
      builtin("rewrite"),
      builtin("edit"),
      { type: "await" },
      builtin("rewrite"),
    ],
  ],
])("plays a model that comes to an end when %s", ([, moves]) =>
  Effect.map(Check.once(Target.memory(), { moves }), (violations) => expect(violations).toEqual([])),
)
