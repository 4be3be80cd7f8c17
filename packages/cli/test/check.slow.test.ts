import { readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { lines, user } from "./support.ts"

const client = (name) => fileURLToPath(new URL(`../../harness/test/outside/${name}.js`, import.meta.url))
const SOUND = fileURLToPath(new URL("../../../examples/plain-client/glue.js", import.meta.url))

it("passes for caretwire, and reports its rate and what it reached", async () => {
  const { run, runs } = await user()
  const { code, stdout } = await run(["check", "--runs", "20", "--seed", "1", "--json"])
  const [report] = lines(stdout)
  expect([code, report.runs, report.isPassed, runs()]).toEqual([0, 20, true, []])
  expect(Math.min(report.runsPerSecond, report.reached.states.Finished, report.reached.messages.call)).toBeGreaterThan(
    0,
  )
})

it("shrinks, draws, explains, saves and replays the failure of a client that hides errors", async () => {
  const { run, write, home } = await user()
  const liar = ["--module", client("hides-errors")]
  const flags = ["check", "--runs", "30", "--seed", "1", "--only", "truncation"]
  const { code, stdout } = await run([...flags, "--junit", "report.xml", ...liar])
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/turn_ended was never sent[^]*-- prompt .*\n.*\n.*<- finish/),
  ])
  expect(stdout).toMatch(/standard error:\n {2}ignored: [^]*What to do: Report success only[^]*Why \(observed\): All/)
  expect(stdout).toMatch(/skipped +tool-once +\(needs tools\)[^]*of which shrinking took/)
  expect(readFileSync(join(home, "report.xml"), "utf8")).toMatch(/failures="1"[^]*name="truncation"><failure/)
  const [, file] = /To repeat it: caretwire replay (\S+) --module /.exec(stdout)
  expect((await run(["replay", file, ...liar])).code).toBe(1)
  expect((await run(["replay", file, "--module", SOUND])).code).toBe(0)

  const known = write("known.txt", "\uFEFF# ours\r\n truncation  # it lies\r\n\r\n")
  expect((await run([...flags, "--known-failures", known, ...liar])).code).toBe(0)
  expect(await run([...flags, "--known-failures", known])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/stale/),
  })
})

const call = { type: "call", id: "safe", ms: 0, fails: false }

it.each([
  ["right-result", [call], "tools", 0, /right-result holds for this case/],
  ["tool-once", [], "tools", 0, /did not put it to the test/],
  ["tool-once", [call], "text", 2, /cannot be judged for this client: tool-once needs tools/],
  ["answered-once", [call], "text", 2, /needs the move \{"type":"call"/],
  ["system-kept", [], "text", 2, /cannot be seen from outside/],
])("replays %s of %j for a client with %s, and exits with %i", async (property, moves, supports, code, words) => {
  const { run, write } = await user()
  const saved = { format: "caretwire-counterexample", version: 1, property, target: "module", case: { moves } }
  const file = write("saved.json", JSON.stringify(saved))
  const result = await run(["replay", file, "--module", SOUND, "--supports", supports])
  expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringMatching(words)])
})

it.each([
  [["--only", "nope"]],
  [["--runs", "0"]],
  [["true"]],
  [["--supports", "flying", "--", "client"]],
  [["--supports", "steering", "--", process.execPath]],
  [["--", "client", "https://example.test"]],
  [["--", "no-such-program"]],
])("takes %j for wrong usage", async (args) => expect((await (await user()).run(["check", ...args])).code).toBe(2))
