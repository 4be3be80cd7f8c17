/** The real opencode, with each config from its page. */
import assert from "node:assert/strict"
import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { test, type TestContext } from "node:test"
import type { Reply, Step } from "caretwire/simulator/Scenario"
import { call, context, FULL, page, project, say, user } from "./kit.ts"

const setup = page("opencode", "opencode-ai")

const QUIET = {
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  npm_config_offline: "true",
}

/** The title keeps opencode from asking the model for one. */
const ask = (prompt: string): string => `opencode run --title check '${prompt}'`

const WAYS = {
  "through serve": setup.block("json", 0),
  "as a provider, by path": setup.block("json", 1).replace("/path/to", project),
  "as a provider, by package name": setup.block("json", 1).replace(/file:[^"]*/, "caretwire"),
}

const start = async (t: TestContext, way: keyof typeof WAYS, replies: ReadonlyArray<Reply>) => {
  const me = await user(t, setup, replies)
  Object.assign(me.env, QUIET, { PWD: me.work })
  me.write("work/opencode.json", WAYS[way])
  if (way === "through serve") await me.serve()
  if (way === "as a provider, by package name") {
    // Where opencode keeps a package that it has fetched.
    const cache = join(me.work, "../.cache/opencode/packages/caretwire")
    mkdirSync(cache, { recursive: true })
    symlinkSync(join(project, "node_modules"), join(cache, "node_modules"))
  }
  return me
}

const read = (id: string): Step => call(id, "read", { filePath: "notes.txt" })
const SUMMARY: Reply = { when: "summary", steps: [say("The user likes plums.")] }
const AFTER_SUMMARY: Reply = { match: { history: ["likes plums"] }, steps: [say("Going on.")] }

for (const way of ["through serve", "as a provider, by path", "as a provider, by package name"] as const) {
  await test(`${way}: reads, edits and runs a command on one Run, and does not compact for its sum`, async (t) => {
    const steps: ReadonlyArray<Step> = [
      context(150_000),
      { type: "thinking", text: "First a look." },
      read("read"),
      { type: "expect", id: "read", contains: "plums" },
      call("edit", "edit", { filePath: "notes.txt", oldString: "plums", newString: "figs" }),
      { type: "await" },
      call("run", "bash", { command: "tr a-z A-Z < notes.txt", description: "Shouts the notes" }),
      say("It gave {{run}}"),
      { type: "end-turn", inputTokens: 600_000, cacheReadTokens: 450_000 },
      context(151_000),
    ]
    const me = await start(t, way, [{ steps }])
    assert.match(await me.run(ask("Change the fruit")), /It gave FIGS/)
    assert.equal(me.read("notes.txt"), "figs\n")
    assert.equal(me.runs().length, 1)
  })
}

for (const way of ["through serve", "as a provider, by package name"] as const) {
  await test(`${way}: compacts in mid-loop, at the step that nears the limit`, async (t) => {
    const steps = [
      context(100_000),
      read("a"),
      { type: "await" } as const,
      context(180_000),
      read("b"),
      say("Too late."),
    ]
    const me = await start(t, way, [{ when: "Read twice", steps }, SUMMARY, AFTER_SUMMARY])
    assert.match(await me.run(ask("Read twice")), /Going on/)
    assert.deepEqual(
      me.runs().map((run) => run.results.length),
      [1, 0, 0],
    )
  })

  await test(`${way}: compacts when the service finds the context full`, async (t) => {
    const me = await start(t, way, [
      { when: "Read once", steps: [read("a"), { type: "await" }, FULL] },
      SUMMARY,
      AFTER_SUMMARY,
    ])
    // opencode goes on, but its exit code tells of the error.
    await assert.rejects(me.run(ask("Read once")), { code: 1, stdout: /Going on/ })
  })
}
