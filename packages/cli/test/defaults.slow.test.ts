import { execFile } from "node:child_process"
import { mkdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, it } from "vitest"
import { BIN, fixture, lines, ONLY_TOKENS, say, user } from "./support.ts"

it("joins a pipe to the prompt, and passes over one that stays silent", async () => {
  const { run, start, runs } = await user()
  const silent = start(["run", "Alone"], { keepsInput: true }).ended
  expect((await run(["run", "Review this"], { input: "the diff" })).stderr).toEqual(ONLY_TOKENS)
  await run(["run"], { input: "only piped" })
  expect((await run(["run", "Empty"])).stderr).toEqual(ONLY_TOKENS)
  expect(await silent).toMatchObject({ code: 0, stderr: expect.stringContaining("silent for 3 seconds") })
  const prompts = runs().map(({ prompt }) => prompt)
  expect(prompts.sort()).toEqual(["Alone", "Empty", "Review this\n\nthe diff", "only piped"])
})

it("joins a file on standard input, and waits for the end of a slow pipe", async () => {
  const { home, write } = await user()
  write("a.diff", "\uFEFFfrom a file")
  const cw = `"$0" "$1" run --sim --conversation c`
  const script = `${cw} One < a.diff; (echo early; sleep 4; echo late) | ${cw} Two; "$0" "$1" conversations show c`
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home } }
  const { stdout } = await promisify(execFile)("sh", ["-ec", script, process.execPath, BIN], options)
  expect(stdout).toMatch(/user:\s+One\s+from a file[^]*user:\s+Two\s+early\s+late/)
})

it("replaces no file without --force, and refuses before it runs anything", async () => {
  const { run, runs, write, home } = await user()
  await run(["run", "--conversation", "c", "--record", "turn.json", "hi"])
  const commands = [
    ["run", "hi", "--record"],
    ["inspect", "turn.json", "--to-scenario"],
    ["conversations", "export", "c"],
    ["check", "--runs", "1", "--junit"],
  ]
  for (const command of commands) {
    const [name, before] = [write("mine.txt", "mine"), runs().length]
    const text = () => readFileSync(join(home, name), "utf8")
    expect(await run([...command, name])).toMatchObject({ code: 2, stderr: expect.stringContaining("--force") })
    expect([text(), runs().length]).toEqual(["mine", before])
    expect([(await run([...command, name, "--force"])).code, text() === "mine"]).toEqual([0, false])
  }
  expect((await run([...commands[3], "mine.txt"])).code).toBe(0)
})

it("deletes a conversation's prompts from the chat history", async () => {
  const { run, write, home } = await user()
  const env = { XDG_DATA_HOME: home }
  mkdirSync(join(home, "caretwire"))
  const file = write("caretwire/chat-history.jsonl", readFileSync(fixture("chat-history-1.jsonl")))
  await run(["run", "--conversation", "trip", "Plan a trip to Oslo"], { env })
  expect((await run(["conversations", "delete", "trip"], { env })).code).toBe(0)
  const left = readFileSync(join(home, file), "utf8")
  expect([left.includes("Oslo"), left.includes("Keep this one")]).toEqual([false, true])
})

it("prints the work that could not be saved", async () => {
  // The lock stays, since a turn that loses it stops at once.
  const command = 'log=$(ls data/caretwire/conversations/*.log) && rm "$log" && mkdir "$log"'
  const { run, home } = await user({
    replies: [{ steps: [{ type: "shell", command, isForced: true }, say("The answer")] }],
  })
  const flags = ["--json", "--conversation", "c", "--workspace", ".", "--allow", "shell", "--allow", "unconfined"]
  const { stdout } = await run(["run", ...flags, "go"], { env: { XDG_DATA_HOME: join(home, "data") } })
  const { reason, partial } = lines(stdout).at(-1)
  expect([reason, partial.text]).toEqual(["StoreUnavailable", "The answer"])
  expect(partial.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "assistant"])
})

it.each([
  ["run --workspace . go", 0],
  ["chat", 0],
  ["run go", 4],
  ["run --workspace . --no-compact go", 4],
])("compacts by default in a chat and with a workspace: %s", async (line, code) => {
  const full = { steps: [{ type: "error", code: "invalid_argument", message: "prompt is too long" }] }
  const { run } = await user({ replies: [{ steps: [say("First")] }, full, { steps: [say("Fine")], times: 2 }] })
  await run(["run", "--conversation", "c", "hi"])
  const input = line.startsWith("chat") ? "go\n" : undefined
  expect(await run([...line.split(" "), "--conversation", "c"], { input })).toMatchObject({
    code,
    stdout: code ? "" : "Fine\n",
  })
})
