import { mkdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { expect, it } from "vitest"
import { call, fixture, lines, say, until, user } from "./support.ts"

/** An editor that allows everything, on the command's own standard input and output. */
const editor = async (me, flags = [], env = {}) => {
  const started = me.start(["acp", ...flags], { env })
  const send = (message) => started.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  const [answers, asked] = [[], []]
  createInterface({ input: started.child.stdout }).on("line", (line) => {
    const { id, method, params, result, error } = JSON.parse(line)
    if (method === undefined) answers[id](result ?? error)
    if (method !== "session/request_permission") return
    asked.push(params.toolCall.title)
    send({ id, result: { outcome: { outcome: "selected", optionId: "allow" } } })
  })
  const request = (method, params) => new Promise((answer) => send({ id: answers.push(answer) - 1, method, params }))
  await request("initialize", { protocolVersion: 1 })
  return { ...started, request, asked }
}

it("serves an editor with the defaults of chat, and keeps what narrowed a session", async () => {
  const edit = { type: "edit", id: "e", path: "a.txt", oldText: "old", newText: "new" }
  const me = await user({
    replies: [
      { when: "Mend", steps: [edit, { type: "await" }, call("m", "whoami"), say("I am {{m}}")] },
      { when: "Again", steps: [{ type: "read", id: "r", path: "b.sql" }, say("{{r}}"), { type: "stall" }] },
    ],
  })
  const cwd = join(me.home, "project")
  mkdirSync(join(cwd, ".cursor"), { recursive: true })
  me.write("project/a.txt", "old\n")
  me.write("project/b.sql", "private rows\n")
  me.write("project/.cursor/cli.json", JSON.stringify({ permissions: { allow: ["Write(**)"] } }))
  const mcpServers = [
    { name: "own", command: process.execPath, args: [fixture("mcp.mjs")], env: [{ name: "NAME", value: "tool" }] },
  ]

  const first = await editor(me, ["--deny", "Read(*.sql)"])
  const { sessionId } = await first.request("session/new", { cwd, mcpServers })
  await first.request("session/set_config_option", { sessionId, configId: "model", value: "gpt-5.6-sol-medium" })
  expect(await first.request("session/prompt", { sessionId, prompt: [say("Mend it")] })).toMatchObject({
    stopReason: "end_turn",
  })
  await first.request("session/set_mode", { sessionId, modeId: "ask" })
  first.child.stdin.end()
  const { code, stdout } = await first.ended
  const said = lines(stdout)
    .map(({ params }) => params?.update?.content?.text ?? "")
    .join("")
  expect(said).toMatch(/do not count until you run `caretwire trust`[^]*I am tool\/undefined/)
  expect([code, first.asked, readFileSync(join(cwd, "a.txt"), "utf8")]).toEqual([0, ["Edit a.txt", "whoami"], "new\n"])
  expect((await me.run(["undo", "--workspace", cwd])).code).toBe(0)
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("old\n")

  const second = await editor(me)
  expect(await second.request("session/list", { cwd })).toMatchObject({
    sessions: [{ sessionId, cwd, title: "Mend it" }],
  })
  const { configOptions } = await second.request("session/load", { sessionId, cwd, mcpServers: [] })
  expect(configOptions.map(({ currentValue }) => currentValue)).toEqual(["ask", "gpt-5.6-sol-medium"])
  void second.request("session/prompt", { sessionId, prompt: [say("Again")] })
  await until(() => /agent_message_chunk[^\n]*b\.sql/.test(second.output.stdout))
  second.child.kill("SIGTERM")
  expect(await second.ended).toMatchObject({ code: 143, stdout: expect.not.stringContaining("private rows") })
})

it("loads a session in the mode of its last turn, unless that would widen what --mode allows", async () => {
  const me = await user({})
  const session = { cwd: me.home, mcpServers: [] }
  const first = await editor(me)
  const leftIn = async (modeId) => {
    const { sessionId } = await first.request("session/new", session)
    await first.request("session/set_mode", { sessionId, modeId })
    await first.request("session/prompt", { sessionId, prompt: [say("Hello")] })
    return sessionId
  }
  const ids = [await leftIn("plan"), await leftIn("agent")]
  const second = await editor(me, ["--mode", "ask"])
  const modeOf = async (sessionId) =>
    (await second.request("session/load", { sessionId, ...session })).modes.currentModeId
  expect([await modeOf(ids[0]), await modeOf(ids[1])]).toEqual(["plan", "ask"])
  // Loading a session that is still open changes nothing.
  await second.request("session/set_mode", { sessionId: ids[1], modeId: "agent" })
  expect(await modeOf(ids[1])).toBe("agent")
})

it("asks for a login, and takes one that is made while it runs", async () => {
  const me = await user({})
  const env = { CURSOR_ACCESS_TOKEN: "" }
  const { request } = await editor(me, [], env)
  const session = { cwd: me.home, mcpServers: [] }
  expect(await request("session/new", session)).toMatchObject({
    code: -32000,
    message: expect.stringContaining("login"),
  })
  expect(await request("authenticate", { methodId: "stored-login" })).toMatchObject({ code: -32000 })
  expect(await me.run(["acp", "--login"], { env })).toMatchObject({ code: 0 })
  expect(await request("authenticate", { methodId: "stored-login" })).toEqual({})
  expect(await request("session/new", session)).toHaveProperty("sessionId")
})
