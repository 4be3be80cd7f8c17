import { spawn, spawnSync } from "node:child_process"
import { randomInt } from "node:crypto"
import { once } from "node:events"
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { Agent, NodeAgent, Workspace } from "@caretwire/agent"
import { createClient } from "@caretwire/adapters/PromiseClient"
import { LoopbackServer } from "@caretwire/simulator"
import { NodeWorkspace, Undo } from "@caretwire/tools"
import { ConfigProvider, Effect, Stream } from "effect"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { processesWith, stage } from "../../../tools/test/sandbox/support.ts"

const hasSandbox = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).status === 0
const PATIENTLY = { timeout: 20_000 }
const TOKEN = "simulated-token-0123456789abcdef"

const start = (id, command, more = {}) => ({ type: "shell", id, command, form: "background", ...more })
const sleeper = () => `sleep 600.${randomInt(1e9)}`
const alive = (sleep) => processesWith(sleep.slice(6)).length

/** A workspace, and a simulator that plays one list of steps in each turn. */
const setUp = async (turns, options) => {
  const place = stage({ "token.txt": TOKEN })
  const service = await LoopbackServer.start({ replies: turns.map((steps) => ({ steps })), callGapMs: 0 })
  const { workspace } = await place.open(options)
  const run = (effect) =>
    effect.pipe(
      Effect.provide(NodeAgent.layer({ baseUrl: service.url, accessToken: TOKEN })),
      Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown({ HOME: place.home })),
      Effect.runPromise,
    )
  const { runs } = service.simulator
  onTestFinished(async () => {
    await Effect.runPromise(workspace.close)
    await service.close()
    expect(runs().flatMap(({ violations }) => violations)).toEqual([])
  })
  const turn = (more = {}) => Agent.run({ prompt: "Go.", workspace, conversation: "c", ...more })
  const result = (id) =>
    runs()
      .flatMap(({ builtins }) => builtins)
      .find((call) => call.id === id)
  return { ...place, url: service.url, workspace, run, turn, runs, result }
}

describe.runIf(process.platform === "linux").each([
  ["in the sandbox", ["shell"]],
  ["unconfined", ["shell", "unconfined"]],
])("%s", (_, allow) => {
  const test = it.runIf(hasSandbox || allow.includes("unconfined"))

  test("a server answers later turns, is killed by its pid, and the next prompt says so once", async () => {
    const serve = `node -e 'http.createServer((_, r) => r.end("plum")).listen(0, "127.0.0.1", function () { fs.writeFileSync("port", "" + this.address().port); console.log("ready") })'; echo never`
    const ask = `node -e "fetch('http://127.0.0.1:$(cat port)').then((r) => r.text()).then(console.log)"`
    const { run, turn, runs, result } = await setUp(
      [
        [start("server", serve), { type: "wait", shell: "server", until: "ready" }],
        [
          { type: "shell", id: "ask", command: ask },
          { type: "kill", shell: "server" },
          { type: "wait", id: "end", shell: "server" },
        ],
        [{ type: "text", text: "Noted." }],
        [{ type: "text", text: "Again." }],
      ],
      { allow },
    )
    await run(Effect.all([turn(), turn(), turn(), turn()]))
    expect(result("ask").text).toBe("plum\n")
    expect(result("end")).toMatchObject({ outcome: "failed", exitCode: 143 })
    expect(runs().map(({ prompt }) => /has ended: .* exited with code 143/.test(prompt))).toEqual([
      false,
      false,
      true,
      false,
    ])
  })

  test.each(["stream", "plain"])("a slow %s command moves there, and waiting counts towards no limit", async (form) => {
    const command = "printf 'early\\n'; sleep 1.5; printf '\\033[31mlate\\033[0m '; cat token.txt; exit 3"
    const steps = [
      { type: "shell", id: "slow", command, form, backgroundAfterMs: 500 },
      { type: "wait", id: "end", shell: "slow" },
    ]
    const { run, turn, result, workspace } = await setUp([steps], { allow })
    await run(turn({ limits: { callsPerTurn: 1, equalCalls: 2 } }))
    expect(result("slow").outcome).toBe("backgrounded")
    expect(result("end")).toMatchObject({ exitCode: 3, text: expect.stringMatching(/^early\nlate \S/) })
    const [{ file }] = await run(workspace.background.list)
    const as = (conversation) => Effect.provideService(Workspace.Caller, { conversation, conceal: (text) => text })
    const { output } = await run(workspace.shell({ command: `cat ${file}` }).pipe(as("c")))
    expect(output[0].text).toContain("exit_code: 3")
    expect(output[0].text + result("end").text).not.toContain(TOKEN)
    expect((await run(Effect.flip(workspace.read({ path: file }).pipe(as("other"))))).reason._tag).toBe("OutsideFolder")
  })

  test("typed text arrives, unless a rule denies it, even in pieces", async () => {
    const type = (id, text) => ({ type: "input", id, shell: "sh", text })
    const steps = [
      start("sh", "head -n 1", { acceptsInput: true }),
      type("first", "tou"),
      type("denied", "ch planted\n"),
      type("fine", "r\n"),
      { type: "wait", id: "end", shell: "sh" },
      type("late", "x"),
    ]
    const { run, turn, result } = await setUp([steps], { allow, deny: ["Shell(touch)"] })
    await run(turn())
    const texts = ["first", "denied", "fine", "late"].map((id) => result(id).text)
    expect(texts).toEqual(["", expect.stringContaining("Shell(touch)"), "", expect.stringContaining("has ended")])
    expect(result("end").text).toBe("tour\n")
  })

  test("their number and age are bounded, and a Layer ends them", async () => {
    const { root, run } = await setUp([], { allow })
    const sleep = sleeper()
    const request = { command: sleep, backgroundAfterMs: 0 }
    const file = await run(
      Effect.gen(function* () {
        const { shell, background } = yield* Workspace.Workspace
        const statuses = () => Effect.runSync(background.list).map(({ status }) => status)
        yield* shell({ ...request, timeoutMs: 200 })
        yield* Effect.promise(() => vi.waitFor(() => expect(statuses()).toEqual(["aborted"]), PATIENTLY))
        const { exit } = yield* shell(request)
        expect((yield* Effect.flip(shell(request))).message).toContain(`pids are ${exit.pid}`)
        return exit.file
      }).pipe(Effect.provide(NodeWorkspace.layer({ root, allow, limits: { backgroundCommands: 1 } }))),
    )
    expect([alive(sleep), existsSync(dirname(file))]).toEqual([0, false])
  })

  test.each(["exits by itself", "is killed"])("none is left after a program that %s", async (how) => {
    const { root, env } = stage()
    const sleep = sleeper()
    const program = `
      import * as NodeWorkspace from "caretwire/tools/NodeWorkspace"
      import * as Effect from "effect/Effect"
      const workspace = await Effect.runPromise(NodeWorkspace.make({ root: process.argv[1], allow: ${JSON.stringify(allow)} }))
      const { exit } = await Effect.runPromise(workspace.shell({ command: process.env.LINE, backgroundAfterMs: 300, acceptsInput: true }))
      console.log(exit._tag)
      process.stdin.resume()`
    const options = {
      env: { ...env, TMPDIR: dirname(root), LINE: `${sleep} & ${sleep}` },
      stdio: ["pipe", "pipe", "inherit"],
    }
    const child = spawn(process.execPath, ["--input-type=module", "-e", program, root], options)
    onTestFinished(() => void child.kill("SIGKILL"))
    expect(String(await once(child.stdout, "data"))).toBe("Backgrounded\n")
    expect(alive(sleep)).toBeGreaterThan(0)
    if (how === "is killed") child.kill("SIGKILL")
    else child.stdin.end()
    await once(child, "exit")
    await vi.waitFor(() => expect(alive(sleep)).toBe(0), PATIENTLY)
  })

  test("a command of 300 kB runs, one that leaves a server is told so, and a timeout keeps the output", async () => {
    const steps = [
      { type: "shell", id: "long", command: `wc -c <<'END'\n${"x".repeat(300_000)}\nEND` },
      { type: "shell", id: "server", command: "sleep 600 >/dev/null 2>&1 &" },
      { type: "shell", id: "slow", command: "echo so far; sleep 600", form: "plain", timeoutMs: 1_500 },
    ]
    const { run, turn, result } = await setUp([steps], { allow })
    await run(turn())
    expect(result("long").text).toBe("300001\n")
    expect(result("server").text).toContain("they were ended with it")
    expect(result("slow").text).toMatch(/^so far\nThe command timed out/)
  })
})

describe.runIf(hasSandbox)("beside a user who goes on working", () => {
  it("leaves the user's new protected files, and renames those that the model makes", async () => {
    const { run, workspace, at, root } = await setUp([], { allow: ["shell"] })
    const command = "echo >.mcp.json; sh"
    const { exit } = await run(workspace.shell({ command, backgroundAfterMs: 0, acceptsInput: true }))
    const names = () => readdirSync(root).map((name) => name.replace(/-\w+$/, ""))
    await vi.waitFor(() => expect(names()).not.toContain(".cursorignore"), PATIENTLY)
    mkdirSync(at(".cursor/rules"))
    const mine = [".envrc", ".cursorignore", ".cursor/rules/new.mdc"]
    for (const name of mine) writeFileSync(at(name), "mine")
    await run(workspace.background.input({ id: exit.id, text: "echo >.bashrc; echo >.mcp.json; exit\n" }))
    await vi.waitFor(() => expect(Effect.runSync(workspace.background.list)[0].status).toBe("succeeded"), PATIENTLY)
    expect(mine.filter((name) => existsSync(at(name)))).toEqual(mine)
    expect(names().filter((name) => /bashrc|mcp/.test(name))).toEqual([
      ".bashrc.refused",
      ".mcp.json.refused",
      ".mcp.json.refused",
    ])
    const { content } = await run(workspace.read({ path: exit.file }))
    expect(content.text).toMatch(/\.envrc is protected.*Tell the user/)
  })

  it.each(["while :; do cat .env; sleep 0.02; done", "sleep 600"])(
    "stops %j once .env is replaced",
    async (command) => {
      const { run, workspace, at } = await setUp([], { allow: ["shell"] })
      writeFileSync(at(".env"), "KEY=old")
      const { exit } = await run(workspace.shell({ command, backgroundAfterMs: 500 }))
      writeFileSync(at("../saved"), "KEY=plum")
      renameSync(at("../saved"), at(".env"))
      await vi.waitFor(() => expect(Effect.runSync(workspace.background.list)[0].status).toBe("aborted"), PATIENTLY)
      const { content } = await run(workspace.read({ path: exit.file }))
      expect(content.text).toContain("has replaced the hidden file")
      expect(content.text).not.toContain("plum")
    },
  )
})

describe.runIf(process.platform === "linux")("a turn", () => {
  const allow = ["shell", "unconfined"]

  it("that is cancelled during a command keeps the output so far", async () => {
    const { run, turn, runs, workspace } = await setUp(
      [[{ type: "shell", command: "echo $((6 * 7))-so-far; sleep 600" }]],
      { allow },
    )
    const events = Agent.stream({ prompt: "Go.", workspace, conversation: "c" })
    await run(Effect.andThen(Stream.runDrain(Stream.takeUntil(events, ({ type }) => type === "tool-progress")), turn()))
    expect(JSON.stringify(runs()[1].history)).toMatch(/42-so-far\\n.*interrupted/)
  })

  it("that waited for a command is replayed with its output once", async () => {
    const polls = ["a", "b", "c"].map((id) => ({ type: "wait", id, shell: "job", until: "42-built" }))
    const steps = [start("job", "echo $((6 * 7))-built; sleep 600"), ...polls]
    const { run, turn, runs } = await setUp([steps, [{ type: "text", text: "Done." }]], { allow })
    await run(Effect.andThen(turn(), turn()))
    const history = JSON.stringify(runs()[1].history)
    expect(history.match(/42-built/g)).toHaveLength(1)
    expect(history).toContain("A later read has this file")
  })

  it("is undone, but for what changed while only a background command ran", async () => {
    const steps = [start("job", "until [ -e mine ]; do sleep 0.05; done; echo >made"), { type: "wait", shell: "job" }]
    const { run, workspace, at, root } = await setUp([steps], { allow })
    const events = Agent.stream({ prompt: "Go.", workspace })
    await run(
      Stream.runForEach(events, ({ type, name }) =>
        Effect.sync(() => type === "tool-result" && name === "bash" && writeFileSync(at("mine"), "")),
      ),
    )
    expect((await run(Undo.undo({ root }))).skipped.map(({ path, reason }) => `${path} ${reason}`)).toEqual([
      "made uncertain",
      "mine uncertain",
    ])
    await run(Undo.undo({ root, uncertain: "restore" }))
    expect(existsSync(at("made"))).toBe(false)
  })

  it("of the Promise client finds the commands of an earlier one, until the client is closed", async () => {
    const sleep = sleeper()
    const wait = { type: "wait", id: "look", shell: "one", timeoutMs: 0 }
    const { url, root, result } = await setUp([[start("one", sleep), start("two", sleep)], [wait]], { allow })
    const client = createClient({ baseUrl: url, accessToken: TOKEN })
    onTestFinished(client.close)
    for (const prompt of ["Start.", "Look."])
      await client.run({ prompt, conversation: "c", workspace: { root, allow, undo: false } })
    expect(result("look").outcome).toBe("running")
    await client.stopCommand((await client.commands())[0].id)
    expect((await client.commands()).map(({ status }) => status)).toEqual(["aborted", "running"])
    await client.close()
    expect(alive(sleep)).toBe(0)
  })

  it.runIf(hasSandbox)("changes no protected file while a sandbox that could not guard it runs", async () => {
    const { run, workspace } = await setUp([], { allow: ["shell"] })
    const write = workspace.write({ path: ".cursorignore", content: "", granted: ["protected"] })
    const { exit } = await run(workspace.shell({ command: "sleep 600", backgroundAfterMs: 0 }))
    expect((await run(Effect.flip(write))).message).toContain(`First kill ${exit.pid}.`)
    await run(Effect.andThen(workspace.background.stop(exit.id), write))
  })
})
