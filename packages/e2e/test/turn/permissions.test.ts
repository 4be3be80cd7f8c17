import { existsSync } from "node:fs"
import { Agent, NodeAgent, Policy } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { NodeWorkspace, Sandbox } from "@caretwire/tools"
import { Effect, Layer, Stream } from "effect"
import { describe, expect, it } from "vitest"
import { open } from "../../../tools/test/workspace/support.ts"

const WAIT = { type: "await" }
const shell = (id, command) => ({ type: "shell", id, command })
const write = (id, path) => ({ type: "write", id, path, text: "new" })
const denying = (...deny) => ({ ".cursor/cli.json": JSON.stringify({ permissions: { deny } }) })
const always = (decision) => () => Effect.succeed(decision)

/** The turn's error, if any, and the outcome of each call. */
const play = async (steps, options) => {
  const events = []
  const turn = Agent.stream({ prompt: "hi", ...options }).pipe(
    Stream.runForEach((event) => Effect.sync(() => events.push(event))),
  )
  const simulator = Simulator.layer({ replies: [{ steps: [...steps, { type: "text", text: "ok" }] }], callGapMs: 0 })
  const error = await Effect.runPromise(
    Effect.provide(Effect.catch(turn, Effect.succeed), Layer.provide(NodeAgent.layerMemory(), simulator)),
  )
  const results = events.filter(({ type }) => type === "tool-result")
  const outcomes = Object.fromEntries(
    results.map(({ id, outcome, isError }) => [id, outcome ?? (isError ? "failed" : "ran")]),
  )
  return { error, outcomes, refusals: events.filter(({ kind }) => kind === "refusal").length }
}

it.each([
  ["no policy", undefined],
  ["a policy that always allows", always(Policy.allowWith("unconfined"))],
])("a project's denials count with %s", async (_, policy) => {
  const files = { ...denying("Shell(rm)", "Write(locked/**)", "Mcp(db:drop)"), keep: "" }
  const { workspace, at } = await open(files, { allow: ["write", "shell", "unconfined"] })
  const tools = ["drop", "list"].map((tool) => ({
    name: `db_${tool}`,
    mcp: { server: "db", tool, hints: {} },
    run: () => Effect.succeed(""),
  }))
  const calls = tools.map(({ name }) => ({ type: "call", id: name, name, args: {} }))
  const steps = [shell("rm", "true && rm keep"), write("locked", "locked/a"), write("free", "a"), ...calls]
  expect((await play(steps, { workspace, tools, policy })).outcomes).toEqual({
    rm: "declined",
    locked: "declined",
    free: "ran",
    db_drop: "declined",
    db_list: "ran",
  })
  expect(["keep", "locked", "a"].map((path) => existsSync(at(path)))).toEqual([true, false, true])
})

it("a protected path is changed with the policy's approval, and not with the permission to write", async () => {
  const { workspace, at } = await open({}, { allow: ["write"] })
  const steps = [write("w", ".cursor/mcp.json")]
  await play(steps, { workspace })
  expect(existsSync(at(".cursor/mcp.json"))).toBe(false)
  const asked = []
  await play(steps, { workspace, policy: (call) => Effect.sync(() => (asked.push(call), Policy.allow)) })
  expect(asked.at(-1)).toMatchObject({ needsApproval: true, needs: ["protected"], path: at(".cursor/mcp.json") })
  expect(existsSync(at(".cursor/mcp.json"))).toBe(true)
})

it("a link that a command makes after a change was decided does not lead it to a protected path", async () => {
  const { workspace, at } = await open({ ".cursor/rules/a": "" }, { allow: ["write", "shell", "unconfined"] })
  const { outcomes } = await play([shell("s", "ln -s .cursor way"), write("w", "way/mcp.json")], { workspace })
  expect([outcomes.s, existsSync(at(".cursor/mcp.json"))]).toEqual(["ran", false])
})

describe("with no working sandbox", () => {
  const status = Effect.succeed({ _tag: "Unavailable", reason: "It is missing.", advice: "Install bubblewrap." })
  const unconfinable = async (allow) => {
    const { root, at } = await open()
    const making = Effect.provideService(NodeWorkspace.make({ root, allow }), Sandbox.Sandbox, { status })
    return { workspace: await Effect.runPromise(making), hasRun: () => existsSync(at("ran")) }
  }
  const steps = [shell("s", "touch ran"), WAIT]

  it.each([
    [["shell"], undefined],
    [[], always(Policy.allow)],
    [[], always(Policy.allowWith("network"))],
  ])("an allowed command fails the turn, which names both ways out (%j, %#)", async (allow, policy) => {
    const { workspace, hasRun } = await unconfinable(allow)
    const { error, outcomes } = await play(steps, { workspace, policy })
    expect([error.reason._tag, outcomes, hasRun()]).toEqual(["NoSandbox", { s: "declined" }, false])
    expect(error.message).toMatch(/Install bubblewrap.*--allow unconfined/)
  })

  it.each([
    [["shell", "unconfined"], undefined, true],
    [[], always(Policy.allowWith("unconfined")), true],
    [["unconfined"], undefined, false],
    [["shell"], always(Policy.decline()), false],
  ])("the turn goes on if the command is unconfined or declined (%j, %#)", async (allow, policy, runs) => {
    const { workspace, hasRun } = await unconfinable(allow)
    expect([(await play(steps, { workspace, policy })).error, hasRun()]).toEqual([undefined, runs])
  })
})

it("a grant reaches the one command that got it", async () => {
  const { workspace } = await open({}, { allow: ["unconfined"] })
  const granted = {}
  const spy = (request) => ((granted[request.command] = request.granted), workspace.shell(request))
  const policy = ({ id }) => Effect.succeed(id === "a" ? Policy.allowWith("network") : Policy.allow)
  await play([shell("a", "echo a"), WAIT, shell("b", "echo b")], { workspace: { ...workspace, shell: spy }, policy })
  expect(granted).toEqual({ "echo a": ["network"], "echo b": undefined })
})

it.each([
  [true, "https://good.dev/", 0],
  [true, "https://evil.dev/", 1],
  ["no", "https://good.dev/", 1],
  [1, "https://good.dev/", 1],
  [Policy.decline(), "https://good.dev/", 1],
])("if approve gives %j, the fetch of %s is refused %i times", async (answer, url, refusals) => {
  const { workspace } = await open(denying("WebFetch(evil.dev)"))
  const steps = [{ type: "query", name: "web_fetch", args: { args: { url } } }]
  expect(await play(steps, { workspace, approve: always(answer) })).toMatchObject({ error: undefined, refusals })
})
