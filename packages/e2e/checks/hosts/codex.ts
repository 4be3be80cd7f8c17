/** The real Codex CLI, with the config from its page. */
import assert from "node:assert/strict"
import { test, type TestContext } from "node:test"
import type { Reply } from "caretwire/simulator/Scenario"
import { call, context, FULL, page, say, user } from "./kit.ts"

const setup = page("codex", "@openai/codex")

const QUIET = "-c check_for_update_on_startup=false -c analytics.enabled=false"
const CODEX = `codex exec ${QUIET} --skip-git-repo-check --sandbox workspace-write`
const PATCH = "*** Begin Patch\n*** Update File: notes.txt\n@@\n-plums\n+figs\n*** End Patch\n"

const start = async (t: TestContext, replies: ReadonlyArray<Reply>) => {
  const me = await user(t, setup, replies)
  me.write(".codex/config.toml", setup.block("toml"))
  return { ...me, server: await me.serve() }
}

await test("reads a file, applies a patch and runs a command, on one Run", async (t) => {
  const me = await start(t, [
    {
      steps: [
        { type: "thinking", text: "First a look." },
        say("Reading."),
        call("read", "exec_command", { cmd: "cat notes.txt" }),
        { type: "expect", id: "read", contains: "plums" },
        call("patch", "apply_patch", { input: PATCH }),
        { type: "await" },
        call("run", "exec_command", { cmd: "tr a-z A-Z < notes.txt" }),
        say("It gave {{run}}"),
      ],
    },
  ])
  assert.match(await me.run(`${CODEX} 'Change the fruit'`), /It gave [^]*FIGS/)
  assert.equal(me.read("notes.txt"), "figs\n")
  assert.deepEqual(
    me.runs().map((run) => [run.model, run.prompt.endsWith("Change the fruit")]),
    [["composer-2.5", true]],
  )
  assert.doesNotMatch(me.server.log(), /dropped/)
})

await test("finds a tool that Codex has deferred, and calls it", async (t) => {
  const me = await start(t, [
    { steps: [call("find", "tool_search", { query: "get the current goal" }), { type: "await" }] },
    { match: { tools: ["goals__get_goal"] }, steps: [call("goal", "goals__get_goal", {}), say("It gave {{goal}}")] },
  ])
  assert.match(await me.run(`${CODEX} 'What is the goal?'`), /It gave .*"goal"/)
})

const SUMMARY: Reply = { when: "summary", steps: [say("The user likes plums.")] }

await test("compacts when the context nears the window, and not for the sum of a turn", async (t) => {
  const me = await start(t, [
    SUMMARY,
    { when: "first", steps: [say("One."), { type: "end-turn", inputTokens: 900_000 }, context(60_000)] },
    { when: "second", steps: [say("Two."), { type: "end-turn" }, context(195_000)] },
    { when: "third", match: { history: ["likes plums"] }, steps: [say("Three.")] },
  ])
  await me.run(`${CODEX} first`)
  await me.run(`${CODEX} resume --last second`)
  assert.equal(me.runs().length, 2)
  assert.match(await me.run(`${CODEX} resume --last third`), /Three/)
})

await test("compacts after the service has found the context full", async (t) => {
  const me = await start(t, [
    SUMMARY,
    { when: "first", steps: [FULL] },
    { when: "second", match: { history: ["likes plums"] }, steps: [say("Two.")] },
  ])
  await assert.rejects(me.run(`${CODEX} first`), /ran out of room/)
  assert.match(await me.run(`${CODEX} resume --last second`), /Two/)
})
