import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Check, Property, Target } from "../src/index.ts"
import { variants } from "./variants.ts"

it.live.each(variants.map(([fault, property, client, moves]) => ({ fault, property, client, moves })))(
  "catches a client that $fault, by $property",
  ({ property, client, moves }) =>
    Effect.gen(function* () {
      const rule = Property.all.filter(({ id }) => id === property)
      expect(yield* Check.once(Target.memory(client), { moves }, rule)).toHaveLength(1)
      expect(yield* Check.once(Target.memory(), { moves })).toEqual([])
    }),
)

it("has a faulty client for each property that a wrapper can break", () => {
  const lacking = Property.all.filter(({ id }) => !variants.some(([, property]) => property === id))
  expect(lacking.map(({ id }) => id)).toEqual(["declared-transitions"])
})

it.live("catches a transition that the table does not declare", () =>
  Effect.map(Target.memory().play({ moves: [] }), (trace) => {
    const { judge } = Property.all.find(({ id }) => id === "declared-transitions")
    expect(judge({ ...trace, transitions: new Set(["Finished Tick Streaming"]) })).toContain("does not declare")
  }),
)
