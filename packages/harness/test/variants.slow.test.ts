import { Effect } from "effect"
import { expect, it } from "vitest"
import { Check, Counterexample, Target } from "../src/index.ts"
import { variants } from "./variants.ts"

/** The searches add up, so an ordinary run keeps to a few short ones. The quick tests give every variant its case. */
const ALWAYS = /a repeat,|with no id for|after thinking|policy fails|write twice|answers a query/
const searched = variants.filter(([fault]) => process.env.FULL || ALWAYS.test(fault))

it.each(searched)("generates and shrinks a case against a client that %s, by %s", async (_, property, client) => {
  const target = Target.memory(client)
  const report = await Effect.runPromise(Check.run(target, { runs: 1000, seed: 1, only: [property] }))
  const { outcome, violation } = report.results.find((result) => result.property.id === property)
  expect(outcome).toBe("failed")
  expect(violation.case.moves.length).toBeLessThanOrEqual(6)

  const saved = await Effect.runPromise(
    Counterexample.fromText(Counterexample.toText(violation, "memory"), "saved.json"),
  )
  const again = await Effect.runPromise(Check.once(target, saved.case))
  expect(again.map((found) => found.property)).toContain(property)
  expect(await Effect.runPromise(Check.once(Target.memory(), saved.case))).toEqual([])
})
