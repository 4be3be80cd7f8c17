import { expect, it } from "vitest"
import { say, until, user } from "./support.ts"

it("prints each Run, and why it was refused", async () => {
  const { run, start, write } = await user()
  const file = write("s.json", JSON.stringify({ isStrict: true, replies: [{ when: "hi", steps: [say("Hello")] }] }))
  const { output } = start(["sim", "--scenario", file])
  await until(() => output.stdout.endsWith("\n"))
  const url = output.stdout.trim()
  await run(["run", "--base-url", url, "hi"])
  await run(["run", "--base-url", url, "\u001b[2Jbye"])
  await fetch(`${url}/agent.v1.AgentService/Run`, { method: "POST" })
  await until(() => output.stderr.includes("464"))
  expect(output.stderr).toMatch(
    /Run 1 \(.*"hi".*\): the turn ended\.\nRun 2 .*refused, because no reply .*\nPOST .*Run needs HTTP\/2/,
  )
  expect([output.stdout, output.stderr.includes("\u001b")]).toEqual([`${url}\n`, false])
})

it("plays a scenario file as an editor saves it, and names a mistyped key or a wrong step", async () => {
  const { run, write } = await user()
  const saved = '\uFEFF// Mine\r\n{ "replies": [{ "wen": "x", "steps": [{ "type": "text", "text": "Hello" },] }] }\r\n'
  const [good, bad, alone] = await Promise.all([
    run(["run", "--sim", "--scenario", write("s.json", saved), "hi"]),
    run(["run", "--sim", "--scenario", write("bad.json", '{"replies": [{"steps": [\n{"type": "read"}]}]}'), "hi"]),
    run(["run", "--scenario", "s.json", "hi"]),
  ])
  expect(good).toMatchObject({ code: 0, stdout: "Hello\n", stderr: expect.stringMatching(/ignores.*wen/) })
  expect(bad).toMatchObject({ code: 2, stderr: expect.stringContaining("bad.json:2:1: replies.0.steps.0.path") })
  expect(alone).toMatchObject({ code: 2, stderr: expect.stringContaining("--scenario needs --sim") })
})

it("turns a recording into a scenario file that plays the same answer", async () => {
  const { run } = await user({ replies: [{ steps: [{ type: "exec", name: "fetch" }, say("Kept")] }] })
  await run(["run", "--record", "turn.json", "--record-content", "hi"])
  expect((await run(["inspect", "turn.json", "--to-scenario", "./turn.json"])).code).toBe(2)
  const { stdout } = await run(["inspect", "turn.json", "--to-scenario", "s.json"])
  expect(stdout).toMatch(/Differs from what the simulator sends:\n.*kind fetch_args/)
  expect(await run(["run", "--sim", "--scenario", "s.json", "hi"])).toMatchObject({ code: 0, stdout: "Kept\n" })
})
