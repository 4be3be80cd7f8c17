/**
 * The real pi command, set up by the commands in docs/hosts/pi.md. It takes a project in which the package is installed,
 * and must run where there is no network but loopback.
 */
import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { networkInterfaces } from "node:os"
import { delimiter, join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import * as LoopbackServer from "caretwire/simulator/LoopbackServer"

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run this in a network namespace of its own.")

const PI = fileURLToPath(new URL("bundle/cli.js", import.meta.resolve("@earendil-works/pi-coding-agent")))
const project = process.argv[2] ?? assert.fail("Give the project's folder.")
const page = readFileSync(new URL("../../../docs/hosts/pi.md", import.meta.url), "utf8")
const pasted = /^```sh\n([^]*?)^```/m.exec(page)?.[1] ?? assert.fail("The page has no commands.")

await using service = await LoopbackServer.start({
  replies: [
    {
      when: "greeting",
      steps: [
        { type: "call", id: "look", name: "read", args: { path: "hello.sh" } },
        { type: "expect", id: "look", contains: "Helo" },
        {
          type: "call",
          id: "mend",
          name: "edit",
          args: { path: "hello.sh", edits: [{ oldText: "Helo", newText: "Hello" }] },
        },
        { type: "expect", id: "mend", isError: false },
        { type: "call", id: "try", name: "bash", args: { command: "sh hello.sh" } },
        { type: "text", text: "It prints: {{try}}" },
      ],
    },
    { when: "Fact", times: "always", steps: [{ type: "text", text: "Noted." }] },
  ],
})

const bin = join(project, "bin")
mkdirSync(bin)
writeFileSync(join(bin, "pi"), '#!/bin/sh\nexec node "$PI_COMMAND" "$@"\n', { mode: 0o755 })
const env = {
  PATH: [bin, process.env.PATH].join(delimiter),
  HOME: project,
  PI_COMMAND: PI,
  PI_OFFLINE: "1",
  PI_CODING_AGENT_DIR: join(project, "pi"),
  CURSOR_BASE_URL: service.url,
  CURSOR_ACCESS_TOKEN: "simulated",
}
const run = async (program: string, ...args: ReadonlyArray<string>): Promise<string> => {
  const running = promisify(execFile)(program, args, { cwd: project, env, timeout: 300_000 })
  // pi reads its standard input to the end before it starts.
  running.child.stdin?.end()
  return (await running).stdout
}

writeFileSync(join(project, "hello.sh"), "echo Helo, world\n")
assert.match(await run("sh", "-ec", pasted), /It prints: Hello, world/)
assert.equal(readFileSync(join(project, "hello.sh"), "utf8"), "echo Hello, world\n")
assert.equal(service.simulator.runs().length, 1)
console.log("pi read a file, edited it and ran a command, on one Run.")

const prompts = Array.from({ length: 120 }, (_, index) => `Fact ${index + 1}.`)
assert.equal((await run("pi", "--model", "cursor/gpt-5.4-high", "--print", ...prompts)).trim(), "Noted.")
const chat = service.simulator.runs().slice(1)
assert.deepEqual(
  chat.map(({ prompt }) => prompt),
  prompts,
)
for (const [index, { history, instructions }] of chat.entries()) {
  assert.deepEqual(JSON.stringify(history).match(/Fact \d+\./g) ?? [], prompts.slice(0, index))
  assert.ok(history.length <= 192, `Prompt ${index + 1} came with ${history.length} entries.`)
  assert.match(
    instructions.join(),
    /coding assistant/,
    `pi's system prompt did not reach the model at prompt ${index + 1}.`,
  )
}
assert.deepEqual(
  service.simulator.runs().flatMap(({ violations }) => violations),
  [],
)
console.log("pi sent 120 prompts to a third-party model, each with all those before it and with its system prompt.")
