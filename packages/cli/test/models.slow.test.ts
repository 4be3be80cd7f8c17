import { expect, test } from "vitest"
import { user } from "./support.ts"

test("models shows sizes, and the flags choose among the variants", async () => {
  const { run, runs } = await user()
  expect((await run(["models"])).stdout).toMatch(/gpt-5\.6-sol-high +high +300k +yes +1m/)
  expect((await run(["run", "--model", "gpt-5.6-sol", "--effort", "high", "--context", "1m", "hi"])).code).toBe(0)
  expect((await run(["run", "--fast", "hi"])).code).toBe(0)
  expect(await run(["run", "--max-mode", "hi"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no max mode"),
  })
  expect(runs()).toMatchObject([{ parameters: { reasoning: "high", context: "1m" } }, { parameters: { fast: "true" } }])
})

test("status shows the team, the plan's use and its reset date", async () => {
  const planUsage = {
    billingCycleEnd: "1798761600000",
    planUsage: { limit: 2000, includedSpend: 512, totalPercentUsed: 25.6 },
  }
  const { run } = await user({ planUsage })
  const { stdout } = await run(["status"], { env: { CURSOR_TEAM_ID: "7" } })
  for (const line of [/team +7/, /plan +25\.6% used/, /\$5\.12 of \$20\.00/, /resets +2027-01-01/])
    expect(stdout).toMatch(line)
})
