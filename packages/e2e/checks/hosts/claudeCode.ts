/** The real Claude Code, with the variables from its page. */
import assert from "node:assert/strict"
import { join } from "node:path"
import { test, type TestContext } from "node:test"
import type { Step } from "caretwire/simulator/Scenario"
import { call, FULL, page, say, user } from "./kit.ts"

const setup = page("claude-code", "@anthropic-ai/claude-code")

const claude = (words: string): string => `claude --allowedTools Read,Edit,Bash,WebSearch --print ${words}`
const LINT = { hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext: "Lint passed." } }
const hooks = {
  PostToolUse: [{ matcher: "*", hooks: [{ type: "command", command: `echo '${JSON.stringify(LINT)}'` }] }],
}

const start = async (t: TestContext) => {
  const me = await user(t, setup)
  me.write(".claude/settings.json", JSON.stringify({ hooks }))
  await me.serve()
  return me
}

await test("reads, edits and runs commands over 21 calls on one Run, and the model hears a hook after each", async (t) => {
  const me = await start(t)
  const file_path = join(me.work, "notes.txt")
  const heard = (id: string, name: string, args: Record<string, string>): Array<Step> => [
    call(id, name, args),
    { type: "expect", id, contains: "Lint passed." },
  ]
  const round = (index: number): Array<Step> => [
    { type: "thinking", text: "First a look." },
    say(`Round ${index}.`),
    ...heard(`read${index}`, "Read", { file_path }),
    ...heard(`edit${index}`, "Edit", { file_path, old_string: "plums", new_string: `${index} plums` }),
    ...heard(`run${index}`, "Bash", { command: "tr a-z A-Z < notes.txt" }),
  ]
  me.add({ steps: [...[1, 2, 3, 4, 5, 6, 7].flatMap(round), say("It gave {{run7}}")] })
  assert.match(await me.run(claude("'Count the fruit'")), /It gave 1 2 3 4 5 6 7 PLUMS/)
  assert.equal(me.read("notes.txt"), "1 2 3 4 5 6 7 plums\n")
  assert.deepEqual(
    me.runs().map((run) => [run.model, run.results.length]),
    [["composer-2.5", 21]],
  )
})

await test("goes on after a PDF, in that turn and in the next", async (t) => {
  const me = await start(t)
  me.write("work/label.pdf", "%PDF-1.4\n1 0 obj<<>>endobj\n%%EOF\n")
  me.add({ steps: [call("read", "Read", { file_path: join(me.work, "label.pdf") }), say("It gave {{read}}")] })
  assert.match(await me.run(claude("'Read the label'")), /It gave [^]*Left out.*application\/pdf/)
  me.add({ match: { history: ["application/pdf"] }, steps: [say("Still here.")] })
  assert.match(await me.run(claude("--continue 'And now?'")), /Still here/)
  assert.equal(me.runs().length, 2)
})

await test("loads a deferred tool, and does not pass off the model's memory as a web search", async (t) => {
  const me = await start(t)
  me.add({ steps: [call("find", "ToolSearch", { query: "select:WebSearch" }), { type: "await" }] })
  me.add({
    match: { tools: ["WebSearch"] },
    steps: [call("search", "WebSearch", { query: "plums" }), say("It gave {{search}}")],
  })
  me.add({ when: "web search", steps: [say("I could not search.")] })
  assert.match(await me.run(claude("'Look it up'")), /It gave [^]*could not search/)
  assert.match(me.runs().at(-1)?.rules.join() ?? "", /do not have these tools.*web_search/)
})

await test("compacts after the service has found the context full", async (t) => {
  const me = await start(t)
  assert.match(await me.run(claude("first")), /You said:\s+first/)
  await me.run(claude("--continue second"))
  me.add({ steps: [FULL] })
  me.add({ steps: [say("<summary>The user likes plums.</summary>")] })
  me.add({ steps: [say("Three.")] })
  assert.match(await me.run(claude("--continue third")), /Three/)
  const { history, prompt } = me.runs().at(-1) ?? assert.fail()
  assert.match(JSON.stringify([history, prompt]), /likes plums/)
})
