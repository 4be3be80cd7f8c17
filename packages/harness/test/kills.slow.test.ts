import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Check, Target } from "../src/index.ts"
import { builtin, call, kill, suspending, text, wait } from "./moves.ts"

it.live.each([
  ["a plain turn", [text, call(1), call(20), wait, builtin("edit"), text]],
  ["a turn that is suspended", [...suspending, call(1), builtin("edit"), text]],
])("survives a kill on either side of every save of %s", ([, turn]) =>
  Effect.gen(function* () {
    let save = 1
    while ((yield* Target.memory().play({ moves: [kill(save, "before"), ...turn] })).turns[0].kills.length > 0) {
      for (const when of ["before", "after"])
        expect(yield* Check.once(Target.memory(), { moves: [kill(save, when), ...turn] })).toEqual([])
      save++
    }
    expect(save).toBeGreaterThan(6)
  }),
)
