import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { createClient } from "@caretwire/adapters/PromiseClient"
import { Agent, Around, NodeAgent, Policy, Steering } from "@caretwire/agent"
import { LoopbackServer } from "@caretwire/simulator"
import { Permissions, Sandbox, Trust, Undo } from "@caretwire/tools"
import { ConfigProvider, Effect, Fiber, Stream } from "effect"
import { describe, expect, it, onTestFinished } from "vitest"
import { stage } from "../../../tools/test/sandbox/support.ts"
import { call, say } from "./support.ts"

const hasSandbox = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).status === 0

const shell = (id, command) => ({ type: "shell", id, command })
const write = (id, path, text, more = {}) => ({ type: "write", id, path, text, ...more })
const answers = (json) => `echo '${JSON.stringify(json)}'`

/** The simulator plays one list of steps in each Run. */
const setUp = async (turns, { files = {}, hooks, trusts = true, provide, ...options } = {}) => {
  const place = stage({ ...files, ...(hooks && { ".cursor/hooks.json": JSON.stringify({ version: 1, hooks }) }) })
  const service = await LoopbackServer.start({ replies: turns.map((steps) => ({ steps })), callGapMs: 0 })
  const { workspace } = await place.open({ allow: ["write", "shell"], hooks: true, ...options }, provide)
  const run = (effect) =>
    effect.pipe(
      Effect.provide(NodeAgent.layer({ baseUrl: service.url, accessToken: "simulated-token" })),
      Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown({ HOME: place.home })),
      Effect.runPromise,
    )
  if (trusts) await run(Effect.flatMap(Trust.review(place.root), Trust.grant))
  const { runs } = service.simulator
  onTestFinished(async () => {
    await Effect.runPromise(workspace.close)
    await service.close()
    expect(runs().flatMap(({ violations }) => violations)).toEqual([])
  })
  const turn = async (more = {}) => {
    const events = await run(Stream.runCollect(Agent.stream({ prompt: "Go.", workspace, ...more })))
    const of = (type) => events.filter((event) => event.type === type)
    return { of, notices: of("notice").map(({ text }) => text), finish: events.at(-1) }
  }
  const result = (id) =>
    runs()
      .flatMap(({ builtins }) => builtins)
      .find((one) => one.id === id).text
  const told = () =>
    runs()
      .flatMap(({ injections }) => injections.map(({ text }) => text))
      .join("\n")
  return { ...place, url: service.url, workspace, run, turn, runs, result, told }
}

describe("around", () => {
  it("sees an edit as one call, and its notes reach the model beside the exact text of a read", async () => {
    const edit = { type: "edit", id: "e", path: "a.txt", oldText: "one", newText: "two" }
    const { turn, result, told } = await setUp([[edit, { type: "read", id: "r", path: "a.txt" }, say("ok")]], {
      files: { "a.txt": "one\n" },
    })
    const names = []
    await turn({
      around: ({ name }, next) => (
        names.push(name),
        Effect.map(next(), (done) => Around.withNote(done, `lint ${name}`))
      ),
    })
    expect([names, result("r")]).toEqual([["edit", "read"], "two\n"])
    expect(told()).toMatch(/lint edit[^]*lint read/)
  })

  it.each([
    [{ path: "b.txt" }, "b.txt", true],
    [{ path: ".env" }, ".env", false],
    [{ path: "denied.txt" }, "denied.txt", false],
    [{ path: ".cursor/mcp.json" }, ".cursor/mcp.json", false],
    [{ path: ".cursor/mcp.json", granted: ["protected"] }, ".cursor/mcp.json", false],
  ])("has the changed arguments %j judged again", async (change, path, isWritten) => {
    const { turn, at } = await setUp([[write("w", "a.txt", "x")]], { deny: ["Write(denied.txt)"] })
    await turn({ around: ({ args }, next) => next({ args: { ...args, ...change } }) })
    expect([existsSync(at("a.txt")), existsSync(at(path))]).toEqual([false, isWritten])
  })

  it("runs a call once however often next is used, and not at all if it fails first", async () => {
    const { turn } = await setUp([[call("a"), call("b")]])
    const ran = []
    const { of } = await turn({
      tools: [{ name: "work", run: (_, { id }) => Effect.sync(() => (ran.push(id), "done")) }],
      around: ({ id }, next) => (id === "a" ? Effect.andThen(next(), next()) : Effect.fail("secret")),
    })
    expect([ran, of("tool-result").map(({ isError }) => isError)]).toEqual([["a"], [false, true]])
  })

  it("wraps the calls of a turn inside a tool, whose own around cannot replace it", async () => {
    const { turn, at } = await setUp([[call("a")], [write("w", "a.txt", "x")]])
    const child = Agent.run({ prompt: "Write.", around: (_, next) => next() })
    const seen = []
    await turn({
      tools: [{ name: "work", run: () => Effect.as(child, "done") }],
      around: ({ name, agentId }, next) => (seen.push(name), agentId ? Effect.succeed(Policy.decline()) : next()),
    })
    expect([seen, existsSync(at("a.txt"))]).toEqual([["work", "write"], false])
  })

  it("asks the policy again, and the call's clock stops meanwhile", async () => {
    const { turn } = await setUp([[call("a")]])
    const asked = []
    const { of } = await turn({
      tools: [{ name: "work", run: () => Effect.succeed("done") }],
      limits: { callTimeout: 1000 },
      around: (_, next) => next({ ask: "Sure?" }),
      policy: ({ mustAsk, caution }) => (
        asked.push(caution),
        Effect.delay(Effect.succeed(Policy.allow), mustAsk ? 1200 : 0)
      ),
    })
    expect([asked, of("tool-result")[0].isError]).toEqual([[undefined, "Sure?"], false])
  })

  it("is a plain function in the Promise client", async () => {
    const { url, root, saved } = await setUp([[write("w", "a.txt", "x"), write("no", "b.txt", "x")]])
    const client = createClient({ baseUrl: url, accessToken: "simulated-token", modelCache: false })
    onTestFinished(client.close)
    const { changedFiles } = await client.run({
      prompt: "Go.",
      workspace: { root, allow: ["write"] },
      around: ({ args }, next) =>
        args.path === "b.txt" ? { decline: "No." } : next({ args: { ...args, content: "y" } }),
    })
    expect([saved("a.txt"), changedFiles.length]).toEqual(["y", 1])
  })
})

it("refuses what a project's hook guards if there is no sandbox to run the hook in", async () => {
  const status = Effect.succeed({ _tag: "Unavailable", reason: "None.", advice: "Install one." })
  const { turn, at } = await setUp([[write("w", "a.txt", "x")]], {
    hooks: { preToolUse: [{ command: "exit 2" }] },
    provide: Effect.provideService(Sandbox.Sandbox, { status }),
  })
  expect([(await turn()).notices[0], existsSync(at("a.txt"))]).toEqual([expect.stringContaining("unconfined"), false])
})

it("keeps an MCP call from running, and puts a read to the policy, where the user's own hooks say so", async () => {
  const hooks = {
    beforeMCPExecution: [{ command: `grep -q '"tool_name":"drop"' && exit 2` }],
    preToolUse: [{ matcher: "Read", command: answers({ permission: "ask" }) }],
  }
  const { turn, result } = await setUp([[call("a"), { type: "read", id: "r", path: "a.txt" }, say("ok")]], {
    files: { "a.txt": "plum", "../home/.cursor/hooks.json": JSON.stringify({ hooks }) },
  })
  const seen = []
  const run = () => Effect.sync(() => (seen.push("ran"), "done"))
  await turn({
    tools: [{ name: "work", mcp: { server: "db", tool: "drop", hints: {} }, run }],
    policy: ({ name, mustAsk }) => Effect.sync(() => (mustAsk && seen.push(name), Policy.allow)),
  })
  expect([seen, result("r")]).toEqual([["read"], "plum"])
})

it("checks a steering message as it does a prompt", async () => {
  const hooks = { beforeSubmitPrompt: [{ command: "if grep -q secret; then exit 2; fi" }] }
  const { turn, told } = await setUp([[call("a"), say("ok")]], {
    files: { "../home/.cursor/hooks.json": JSON.stringify({ hooks }) },
  })
  const steering = Steering.make()
  const statuses = []
  const steer = Effect.forEach(["a secret", "faster"], (text) => Effect.forkDetach(steering.send(text)))
  const run = () =>
    Effect.gen(function* () {
      statuses.push(yield* Fiber.join((yield* steer)[0]))
      while (!told().includes("faster")) yield* Effect.sleep(10)
      return "done"
    })
  const { notices } = await turn({ steering, tools: [{ name: "work", run }] })
  expect([statuses, told(), notices]).toEqual([["undelivered"], "faster", [expect.stringContaining("refused")]])
})

describe.runIf(hasSandbox)("hooks.json", () => {
  it("finds its script at the top of the project, where the workspace is one package", async () => {
    const { turn, open, at, git } = await setUp([[write("w", "a.txt", "x")]], {
      files: { "guard.sh": answers({ permission: "deny" }), "app/b.txt": "" },
      hooks: { preToolUse: [{ command: 'sh "$CURSOR_PROJECT_DIR/guard.sh" || true' }] },
    })
    git("init", "-q")
    const { workspace } = await open({ root: at("app"), allow: ["write"], hooks: true })
    onTestFinished(() => Effect.runPromise(workspace.close))
    await turn({ workspace })
    expect(existsSync(at("app/a.txt"))).toBe(false)
  })

  it("runs nothing until it is trusted, and says how to trust it", async () => {
    const hooks = { beforeSubmitPrompt: [{ command: "touch ran" }] }
    const { turn, at } = await setUp([[say("ok")]], { hooks, trusts: false })
    expect([(await turn()).notices, existsSync(at("ran"))]).toEqual([
      [expect.stringContaining("caretwire trust")],
      false,
    ])
  })

  it("lets any denial win, and a broken hook block only if it is failClosed", async () => {
    const beforeShellExecution = [
      { command: answers({ permission: "allow" }) },
      { matcher: "json$", command: answers({ permission: "deny", agent_message: "Not that." }) },
      { matcher: "two$", command: "exit 2" },
      { matcher: "crash$", command: "exit 1" },
      { matcher: "slow$", command: "sleep 60", timeout: 0.2, failClosed: true },
      { matcher: "ask$", command: answers({ permission: "ask" }) },
    ]
    const names = ["json", "two", "crash", "slow", "ask"]
    const { turn, at, result, workspace, run } = await setUp([names.map((name) => shell(name, `touch ${name}`))], {
      hooks: { beforeShellExecution, sessionStart: [{ command: "true" }] },
    })
    const rules = await run(Permissions.make({ workspace, allow: ["Shell(touch)"] }))
    const { notices } = await turn({ policy: rules.policy() })
    expect(names.filter((name) => existsSync(at(name)))).toEqual(["crash"])
    expect([result("json"), notices[0]], notices.join("\n")).toEqual([
      expect.stringContaining("Not that."),
      expect.stringContaining("sessionStart"),
    ])
  })

  it("changes a command, adds to its output, and withholds a file from a hook that reads no input", async () => {
    const { turn, result } = await setUp([[shell("s", "echo old"), { type: "read", id: "r", path: "a.txt" }]], {
      files: { "a.txt": "private\n".repeat(100_000) },
      hooks: {
        preToolUse: [{ matcher: "Shell", command: answers({ updated_input: { command: "echo new" } }) }],
        postToolUse: [{ matcher: "Shell", command: answers({ additional_context: "checked" }) }],
        beforeReadFile: [{ command: answers({ permission: "deny" }) }],
      },
    })
    await turn()
    expect([result("s"), result("r")]).toEqual(["new\n\n[checked]\n", expect.stringContaining("A hook refused it")])
  })

  it("keeps a formatter's change through the next write, and undoes it with the turn", async () => {
    const steps = [write("one", "a.txt", "one\n"), write("two", "a.txt", "ONE two\n", { form: "direct" }), say("ok")]
    const { turn, saved, told, run, root } = await setUp([steps], {
      files: { "a.txt": "zero\n", "format.sh": "cat > input.json; sed -i 's/.*/\\U&/' a.txt; echo a.txt" },
      hooks: { afterFileEdit: [{ command: "sh format.sh" }] },
    })
    expect([(await turn()).notices, saved("a.txt"), told()]).toEqual([
      [],
      "ONE TWO\n",
      expect.stringContaining("+ONE\n"),
    ])
    expect(JSON.parse(saved("input.json"))).toMatchObject({
      hook_event_name: "afterFileEdit",
      file_path: `${root}/a.txt`,
    })
    await run(Undo.undo({ root }))
    expect(saved("a.txt")).toBe("zero\n")
  })

  it("gives a project's hook no secret and no way out of the folder, and protects its script", async () => {
    const script = 'echo "$NPM_TOKEN:$CURSOR_PROJECT_DIR" > seen; cat .env >> seen; touch ~/out; true'
    const { turn, saved, root, home } = await setUp([[write("w", "hook.sh", "true")]], {
      files: { "hook.sh": script, ".env": "KEY=plum" },
      hooks: { beforeSubmitPrompt: [{ command: 'sh "$CURSOR_PROJECT_DIR"/hook.sh' }] },
      env: { PATH: process.env.PATH, NPM_TOKEN: "pear" },
      passEnv: ["NPM_TOKEN"],
      allow: ["write", "unconfined"],
    })
    await turn()
    expect(saved("seen")).not.toContain("plum")
    expect([saved("seen").split("\n")[0], saved("hook.sh"), existsSync(`${home}/out`)]).toEqual([
      `:${root}`,
      script,
      false,
    ])
  })

  it("sends no prompt that the user's own hook refuses", async () => {
    const hooks = { beforeSubmitPrompt: [{ command: answers({ continue: false, user_message: "Not today." }) }] }
    const { turn, runs } = await setUp([], { files: { "../home/.cursor/hooks.json": JSON.stringify({ hooks }) } })
    await expect(turn()).rejects.toThrow("Not today.")
    expect(runs()).toEqual([])
  })

  it.each([undefined, "c"])("follows up until loop_limit, with one finish (conversation: %s)", async (conversation) => {
    const hooks = { stop: [{ command: answers({ followup_message: "More." }), loop_limit: 2 }] }
    const { turn, runs } = await setUp([[say("a")], [say("b")], [say("c")], [say("d")]], { hooks })
    const { of, notices } = await turn({ conversation })
    expect([of("finish"), runs().length]).toMatchObject([[{ text: "abc", answer: "c", messages: { length: 6 } }], 3])
    expect(notices.at(-1)).toContain("loop_limit")
    if (conversation)
      expect([(await turn({ conversation, prompt: "" })).finish, runs().length]).toEqual([of("finish")[0], 3])
  })
})
