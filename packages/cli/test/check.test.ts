import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { BIN, lines, user } from "./support.ts"

it("passes for caretwire, and reports its rate and what it reached", async () => {
  const { run } = await user()
  const { code, stdout } = await run(["check", "--runs", "50", "--seed", "1", "--json"])
  const [report] = lines(stdout)
  expect([code, report.runs, report.isPassed]).toEqual([0, 50, true])
  expect(Math.min(report.runsPerSecond, report.reached.states.Finished, report.reached.messages.call)).toBeGreaterThan(
    0,
  )
})

it("passes for caretwire's own command, from outside", async () => {
  const { run, runs } = await user()
  const { code, stdout } = await run(["check", "--runs", "3", "--seed", "1", "--", process.execPath, BIN])
  expect([code, stdout, runs()]).toEqual([0, expect.stringContaining("Passed: 3 runs (command)"), []])
})

it("ignores a program's own events and fields, and needs no last line end", async () => {
  const { run, write } = await user()
  const output = '{"type":"log","id":1}\n{"type":"finish","text":null}\n{"type":"bye"}'
  const program = write("own.mjs", `process.stdout.write(${JSON.stringify(output)})`)
  expect(
    (await run(["check", "--runs", "1", "--seed", "1", "--only", "one-ending", "--", process.execPath, program])).code,
  ).toBe(0)
})

it("shrinks, draws, saves and replays the failure of a program that only claims success", async () => {
  const { run, write, home } = await user()
  const program = ["--", process.execPath, write("liar.mjs", 'console.log(\'{"type":"finish"}\')')]
  const flags = ["check", "--runs", "2", "--seed", "1", "--only", "truncation"]
  const { code, stdout } = await run([...flags, "--junit", "report.xml", ...program])
  expect([code, stdout]).toEqual([1, expect.stringMatching(/turn_ended was never sent[^]*-- prompt .*\n.*<- finish/)])
  expect(readFileSync(join(home, "report.xml"), "utf8")).toMatch(/failures="1"[^]*name="truncation"><failure/)
  const [, file] = /To repeat it: caretwire replay (\S+) -- /.exec(stdout)
  expect((await run(["replay", file, ...program])).code).toBe(1)
  expect((await run(["replay", file, "--", process.execPath, BIN])).code).toBe(0)

  const known = write("known.txt", "\uFEFF# ours\r\n truncation  # it lies\r\n\r\n")
  expect((await run([...flags, "--known-failures", known, ...program])).code).toBe(0)
  expect(await run([...flags, "--known-failures", known])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/stale/),
  })
})

it.each([
  [["--only", "nope"]],
  [["--runs", "0"]],
  [["true"]],
  [["--", "client", "https://example.test"]],
  [["--", "no-such-program"]],
])("takes %j for wrong usage", async (args) => expect((await (await user()).run(["check", ...args])).code).toBe(2))
