import { closeSync, existsSync, openSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { call, lines, ONLY_TOKENS, say, TOKEN, until, user } from "./support.ts"

it("runs a turn on the embedded simulator, says so, and sends nothing to the configured service", async () => {
  const { run, runs } = await user()
  const { code, stdout, stderr } = await run(["run", "--sim", "hello"], { env: { ALL_PROXY: "http://127.0.0.1:1" } })
  expect([code, stdout, runs()]).toEqual([0, "This is the simulator, in turn 1. You said: hello\n", []])
  expect(stderr).toMatch(/embedded simulator/)
})

it.each([
  [["run"], /Give a prompt/],
  [["run", "--modle", "x", "hi"], /no flag --modle. Did you mean --model\?/],
  [["run", "--image", "missing.png", "hi"], /missing\.png cannot be read/],
  [["run", "--sim", "--base-url", "http://127.0.0.1:1", "hi"], /cannot go with/],
  [["run", "--conversation", "c", "-"], /Give a prompt/],
  [["run", "--allow", "write", "hi"], /--allow needs --workspace/],
  [["run", "--reveal", ".env", "hi"], /--reveal needs --workspace/],
  [["run", "--workspace", "missing", "hi"], /missing/],
  [["run", "--ca", "/dev/null", "hi"], /holds no certificate/],
])("refuses %j with exit code 2, before anything is sent", async (args, message) => {
  const { run, runs } = await user()
  expect([await run(args), runs()]).toEqual([{ code: 2, stdout: "", stderr: expect.stringMatching(message) }, []])
})

it.runIf(existsSync("/dev/full"))("fails with a message when its output cannot be written", async () => {
  const { run } = await user()
  const stdout = openSync("/dev/full", "w")
  onTestFinished(() => closeSync(stdout))
  for (const args of [["run", "--conversation", "c", "hi"], ["conversations", "export", "c"], ["--help"]])
    expect(await run(args, { stdout })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^error: .*written: ENOSPC.*\n$/),
    })
})

const hostile = "a\u001B]0;title\u0007b\u001B[2Jc\u009Bm\u202Ed\r"

it("shows thinking, tools and usage on a terminal, and none of the server's control sequences", async () => {
  const steps = [{ type: "delay", ms: 400 }, { type: "thinking", text: hostile }, call("1", hostile), say(hostile)]
  const { run } = await user({ replies: [{ steps }] })
  const { stdout, stderr } = await run(["run", "hi"], { isTerminal: true })
  expect(stdout).toBe("abcd\n")
  expect(stderr).toContain("\u001B[2mabcd\u001B[22m")
  expect(stderr).toMatch(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏][^]*The model called abcd[^]*tokens in, \d+ out/)
  const ours = ["\u001B[2m", "\u001B[22m", "\r\u001B[K", "\r", "\n"]
  expect(ours.reduce((rest, sequence) => rest.replaceAll(sequence, ""), stderr)).not.toMatch(/[\p{Cc}\u202E]/u)
})

it("gives a pipe the answer unchanged", async () => {
  const { run } = await user({ replies: [{ steps: [{ type: "thinking", text: "hm" }, say(hostile)] }] })
  expect(await run(["run", "hi"])).toEqual({ code: 0, stdout: `${hostile}\n`, stderr: ONLY_TOKENS })
})

it("prints a plan that nobody can approve", async () => {
  const { run } = await user({
    replies: [{ steps: [say("Look."), { type: "plan", name: "N", plan: "1. **Do** it" }] }],
  })
  expect(await run(["run", "--mode", "plan", "hi"])).toMatchObject({
    code: 0,
    stdout: "Look.\n\n# N\n\n1. **Do** it\n",
  })
})

it("holds the server back while its pipe is not read, and loses nothing", async () => {
  const { start, runs } = await user({ replies: [{ steps: Array(400).fill(say("x".repeat(100_000))) }] })
  const { child, ended } = start(["run", "--idle-timeout", "200ms", "hi"])
  child.stdout.pause()
  // The client's first heartbeat shows that it has been running for a while.
  await until(() => runs()[0]?.heartbeats > 0)
  expect(runs()[0].said.length).toBeLessThan(15_000_000)
  child.stdout.resume()
  const { code, stdout } = await ended
  expect([code, stdout.length]).toEqual([0, 40_000_001])
})

it("cancels the turn when its pipe is closed", async () => {
  const { start, runs } = await user({ replies: [{ steps: [say("a"), { type: "stall" }] }] })
  const { child, ended } = start(["run", "hi"])
  child.stdout.destroy()
  expect(await ended).toMatchObject({ code: 141, stderr: "" })
  expect(runs()[0].isCancelled).toBe(true)
})

it("saves the turn when its terminal hangs up", async () => {
  const { start, run } = await user({ replies: [{ steps: [say("So far"), { type: "stall" }] }] })
  const { child, output, ended } = start(["run", "--conversation", "c", "hi"])
  await until(() => output.stdout !== "")
  child.kill("SIGHUP")
  expect([(await ended).code, (await run(["conversations", "show", "c"])).stdout]).toEqual([
    129,
    expect.stringContaining("So far"),
  ])
})

it("ends JSON output in one error line, with the reason and the request id and without the token", async () => {
  const error = {
    type: "error",
    code: "resource_exhausted",
    kind: "PRO_USER_USAGE_LIMIT",
    title: `No more for ${TOKEN}`,
  }
  const { run, runs } = await user({ replies: [{ steps: [say("a"), error] }] })
  const { code, stdout } = await run(["run", "--json", "hi"])
  expect([code, ...lines(stdout)]).toMatchObject([
    4,
    say("a"),
    { reason: "QuotaExceeded", requestId: runs()[0].requestId },
  ])
  expect(stdout).not.toContain(TOKEN)
})

it("stops the turn at Ctrl-C in a chat, and goes on with what was said", async () => {
  const { start, runs } = await user({
    replies: [{ steps: [say("Once upon"), { type: "stall" }] }, { steps: [say("Yes")] }],
  })
  const { child, output, ended } = start(["chat"])
  child.stdin.write("Tell a story\n")
  await until(() => output.stdout.includes("Once upon"))
  child.kill("SIGINT")
  await until(() => output.stderr.includes("Stopped."))
  child.stdin.end("Still there?\r\n")
  expect(await ended).toMatchObject({ code: 0, stdout: "Once upon\nYes\n" })
  expect(runs()).toMatchObject([{ isCancelled: true }, { prompt: "Still there?" }])
  expect(JSON.stringify(runs()[1].history)).toMatch(/Tell a story.*Once upon/)
})

it("joins standard input to a prompt that has a - beside it, and takes one inside it for a word", async () => {
  const { run, start, runs } = await user()
  await run(["run", "Review this", "-"], { input: "the code" })
  await start(["run", "5", "-", "3"]).ended
  expect(runs().map(({ prompt }) => prompt)).toEqual(["Review this\n\nthe code", "5 - 3"])
})

it("does what --allow covers, refuses the rest, logs both, and keeps the steps' texts apart", async () => {
  const write = { type: "write", path: "a.txt", text: "\u001B[2Jnew\n" }
  const shell = { type: "shell", command: "touch ran", isForced: true }
  const { run, home } = await user({
    replies: [{ steps: [say("First."), write, { type: "await" }, shell, say("Then.")] }],
  })
  expect(await run(["run", "--workspace", ".", "--allow", "write", "hi"])).toEqual({
    code: 0,
    stdout: "First.\n\nThen.\n",
    stderr: expect.stringMatching(
      /\+\\u001b\[2Jnew\n→ bash touch ran\n✗ bash .*approval.*\nchanged: a\.txt\n1 file changed, 1 refusal\n\d+ tokens.*\n$/,
    ),
  })
  expect([readFileSync(join(home, "a.txt"), "utf8"), existsSync(join(home, "ran"))]).toEqual([write.text, false])
})

it("shows the model only the hidden files that --reveal names", async () => {
  const steps = [{ type: "grep", id: "g", pattern: "KEY" }, say("{{g}}")]
  const { run, write } = await user({ replies: [{ steps }] })
  for (const name of [".env", ".env.test"]) write(name, `KEY of ${name}!`)
  const { stdout } = await run(["run", "--workspace", ".", "--reveal", ".env.test", "hi"])
  expect(stdout.match(/KEY of .*!/g)).toEqual(["KEY of .env.test!"])
})

it("gives a command only the secrets that --pass-env names", async () => {
  const steps = [{ type: "shell", id: "s", command: 'echo "[$A_TOKEN|$B_TOKEN]"' }, say("{{s}}")]
  const { run } = await user({ replies: [{ steps }] })
  const flags = ["--workspace", ".", "--allow", "shell", "--allow", "unconfined", "--pass-env", "A_TOKEN"]
  const { stdout } = await run(["run", ...flags, "hi"], { env: { A_TOKEN: "plum", B_TOKEN: "quince" } })
  expect(stdout).toContain("[plum|]")
})

it("passes the limits on", async () => {
  const shell = (command) => [{ type: "shell", command }, { type: "await" }]
  const { run } = await user({ replies: [{ steps: [...shell("sleep 60"), ...shell("true")] }] })
  const limits = ["--max-calls", "1", "--call-timeout", "50ms"]
  const { code, stdout } = await run([
    "run",
    "--json",
    "--workspace",
    ".",
    "--allow",
    "shell",
    "--allow",
    "unconfined",
    ...limits,
    "hi",
  ])
  const ends = lines(stdout).flatMap((event) => event.outcome ?? event.reason ?? [])
  expect([code, ends]).toEqual([4, ["timed-out", "over-limit", "CallLimit"]])
})

it("prints only the JSON that fits --schema, after a repair, and names a schema's mistake", async () => {
  const answers = ['{"size":1,"extra":true}', '```json\n{ "size": 1 }\n```', '{"size":2}']
  const { run, write } = await user({ replies: answers.map((text) => ({ steps: [say(text)] })) })
  const schema = write("s.json", '\uFEFF// mine\r\n{ "properties": { "size": {} }, "additionalProperties": false, }')
  expect(await run(["run", "--schema", schema, "hi"])).toEqual({ code: 0, stdout: '{"size":1}\n', stderr: ONLY_TOKENS })
  expect(lines((await run(["run", "--json", "--schema", schema, "hi"])).stdout).at(-1)).toMatchObject({
    type: "finish",
    value: { size: 2 },
  })
  expect(await run(["run", "--schema", write("bad.json", '{ "type": "objekt" }'), "hi"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/bad\.json is not a usable JSON Schema.*objekt/),
  })
})

it.each(["run --schema - -", "chat --mcp-config -"])("refuses to read standard input twice: %s", async (line) => {
  const { run } = await user()
  expect(await run(line.split(" "), { input: '{"mcpServers":{}}' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Standard input is needed twice"),
  })
})
