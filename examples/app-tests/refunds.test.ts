// An app's own test suite on the simulator, with Node's test runner. It needs no account, no network and no real time.
import assert from "node:assert/strict"
import { test } from "node:test"
import { NodeAgent } from "caretwire"
import { type Scenario, Simulator } from "caretwire/simulator"
import { Effect, Layer } from "effect"
import { TestClock } from "effect/testing"
import { support } from "./refunds.ts"

/** Runs the app against a model that gives these replies, one for each Run. */
const play = (...replies: Array<Scenario.Reply>) =>
  Effect.gen(function* () {
    const payments: Array<number> = []
    const pay = (cents: number) => `receipt ${payments.push(cents)}`
    // fastForward skips the wait before a retry.
    const answer = yield* Simulator.fastForward(support("My tea came cold.", pay))
    return { answer, payments, runs: (yield* Simulator.Simulator).runs() }
  }).pipe(
    Effect.provide(Layer.provideMerge(NodeAgent.layerMemory(), Simulator.layer({ isStrict: true, replies }))),
    Effect.provide(TestClock.layer()),
    Effect.runPromise,
  )

const refund = (cents: number): Scenario.Step => ({ type: "call", id: "r", name: "refund", args: { cents } })
const report: Scenario.Step = { type: "text", text: "Result: {{r}}" }

test("refunds a small amount, under the shop's instructions", async () => {
  const { answer, payments, runs } = await play({ steps: [refund(450), report] })
  assert.deepEqual([answer, payments], ["Result: receipt 1", [450]])
  assert.match(String(runs[0]?.instructions), /tea shop/)
})

test("declines a large refund, and tells the model why", async () => {
  const { answer, payments } = await play({ steps: [refund(90_000), report] })
  assert.deepEqual(payments, [])
  assert.match(String(answer), /A person must approve/)
})

test("pays once when the connection breaks and the model asks again", async () => {
  const { payments, runs } = await play(
    { steps: [refund(450), { type: "await" }, { type: "reset" }] },
    { steps: [refund(450), report], repeatsCalls: true },
  )
  assert.deepEqual([payments, runs.length], [[450], 2])
})

test("hands over to a person when the quota is used up", async () => {
  const { answer } = await play({
    steps: [{ type: "error", code: "resource_exhausted", message: "You've hit your usage limit" }],
  })
  assert.equal(answer, "A person will write to you soon.")
})
