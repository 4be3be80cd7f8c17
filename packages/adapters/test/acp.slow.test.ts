import { symlinkSync, writeFileSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { edit, start } from "./editor.ts"
import { PNG, say } from "./support.ts"

const AWAIT = { type: "await" }
const POLL = { timeout: 30_000, interval: 2 }
const until = (condition) => expect.poll(condition, POLL).toBeTruthy()

describe("a turn", () => {
  it("streams thinking, text, todos and usage", async () => {
    const todos = [
      { id: "1", content: "Look", status: "in-progress" },
      { id: "2", content: "Dropped", status: "cancelled" },
    ]
    const checkpoint = { type: "checkpoint", usedTokens: 900, maxTokens: 200_000 }
    const editor = await start([
      {
        steps: [
          { type: "thinking", text: "Hm" },
          { type: "todos", todos },
          say("Hi"),
          { type: "end-turn" },
          checkpoint,
        ],
      },
    ])
    expect(await editor.prompt()).toMatchObject({ stopReason: "end_turn", _meta: { usage: { contextTokens: 900 } } })
    expect(editor.of("agent_thought_chunk")).toMatchObject([{ content: say("Hm") }])
    expect(editor.said()).toBe("Hi")
    expect(editor.of("plan")).toMatchObject([{ entries: [{ content: "Look", status: "in_progress" }] }])
    expect(editor.of("usage_update").at(-1)).toMatchObject({ used: 900, size: 200_000 })
    await editor.request("session/load", { cwd: editor.cwd, mcpServers: [] })
    expect(editor.updates.at(-1)).toEqual(editor.of("plan")[0])
  })

  it("shows an edit with its diff before it asks, and changes only what is allowed", async () => {
    const write = { type: "write", id: "w", path: "b.txt", text: "a\r@@ -1 +1 @@ unseen\nno line end" }
    const editor = await start(
      [{ steps: [edit("a", "two", "2"), AWAIT, edit("b", "one", "1"), AWAIT, write, AWAIT, edit("c", "one", "!")] }],
      {
        answers: ["allow", "reject", "allow", "not offered"],
      },
    )
    await editor.prompt()
    const diff = { type: "diff", path: editor.path("a.txt"), oldText: "one\ntwo\nthree\n", newText: "one\n2\nthree\n" }
    expect(editor.asked[0]).toMatchObject({ wasShown: true, toolCall: { kind: "edit", content: [diff] } })
    expect(editor.calls()).toMatchObject([
      { title: "Edit a.txt", status: "completed", content: [diff], locations: [{ path: diff.path, line: 1 }] },
      { status: "failed" },
      { status: "completed", content: [{ oldText: null, newText: write.text }] },
      { status: "failed" },
    ])
    expect(editor.file()).toBe(diff.newText)
  })

  it('takes "always" as a rule for the prefix, in later turns too', async () => {
    const run = (command) => ({ steps: [{ type: "shell", id: "same", command }] })
    const lines = ["npm test -- a", "npm test -- b", "npm test && rm x", "npm install"]
    const editor = await start(lines.map(run), { answers: ["always", "reject", "network"] })
    for (const line of lines) await editor.prompt(line)
    expect(editor.asked[0].options).toContainEqual(
      expect.objectContaining({ kind: "allow_always", name: expect.stringContaining("Shell(npm test)") }),
    )
    expect(editor.commands).toEqual(["npm test -- a", "npm test -- b", "npm install +network"])
    expect(new Set(editor.calls().map(({ toolCallId }) => toolCallId)).size).toBe(4)
    expect(editor.calls()[0]).toMatchObject({
      kind: "execute",
      content: [{ content: { text: expect.stringMatching(/^````\n```\nok\n/) } }],
    })
  })

  it("asks about a subagent's edit, and keeps its words out of the answer", async () => {
    const editor = await start(
      [
        { when: "Child", steps: [edit("e", "two", "2"), say("Secret working")] },
        { when: "Go", steps: [{ type: "task", id: "t", prompt: "Child" }, say("Done")] },
      ],
      { answers: ["allow"] },
    )
    await editor.prompt()
    expect([editor.said(), editor.file(), editor.asked[0].wasShown]).toEqual(["Done", "one\n2\nthree\n", true])
    expect(editor.calls()).toMatchObject([
      { kind: "think", status: "completed" },
      { kind: "edit", status: "completed" },
    ])
  })

  it("carries images, links and embedded files, but none that the model may not read", async () => {
    const editor = await start([{ steps: [say("Seen")] }], { capabilities: { session: { notices: {} } } })
    writeFileSync(editor.path(".env"), "KEY=hunter2")
    symlinkSync(".env", editor.path("harmless"))
    const uri = (name) => pathToFileURL(editor.path(name)).href
    const at = (uri, text = "KEY=hunter2") => ({ type: "resource", resource: { uri, text } })
    const embedded = (name, text) => at(uri(name), text)
    const spellings = [
      ".env",
      editor.path(".env"),
      `${uri(".env")}#L1`,
      `file://host${editor.path(".env")}`,
      `remote://host${editor.path("%2Eenv")}`,
      `own:///selection?path=${editor.path(".env")}`,
    ]
    await editor.prompt([
      say("See "),
      { type: "resource_link", name: "b c", uri: uri("b c") },
      embedded("a.txt", "selected words"),
      at("untitled:1", "a draft"),
      ...spellings.map((one) => at(one)),
      embedded("harmless", "KEY=hunter2"),
      embedded("../.aws/credentials", "KEY=hunter2"),
      { type: "image", mimeType: "image/png", data: PNG.toString("base64"), uri: uri("../shot.png") },
    ])
    const [run] = editor.simulator.runs()
    expect(run.prompt).toContain(`See [b c](${editor.path("b c")})`)
    expect(run.prompt).toMatch(/selected words[^]*a draft/)
    expect(run.prompt).not.toContain("hunter2")
    expect(editor.of("notice").map(({ title }) => /is (hidden|outside)/.exec(title)?.[1])).toEqual([
      ...spellings.map(() => "hidden"),
      "hidden",
      "outside",
    ])
    await editor.request("session/load", { cwd: editor.cwd, mcpServers: [] })
    expect(editor.of("user_message_chunk")[0].content.text).not.toContain("selected words")
    expect(editor.of("user_message_chunk").at(-1).content).toEqual({
      type: "image",
      mimeType: "image/png",
      data: PNG.toString("base64"),
    })
  })

  it("offers the skills as slash commands", async () => {
    const files = { ".cursor/skills/ship/SKILL.md": "---\nname: ship\ndescription: Releases\n---\nTag it first." }
    const editor = await start([], { files })
    await until(() => editor.updates.length > 0)
    expect(editor.updates[0].availableCommands).toContainEqual(
      expect.objectContaining({ name: "ship", description: "Releases" }),
    )
    await editor.prompt("/ship now")
    expect(editor.simulator.runs()[0].prompt).toContain("Tag it first.")
  })

  it("puts the model's questions in a form, and takes only what was offered", async () => {
    const options = ["red", "blue"].map((id) => ({ id, label: id.toUpperCase() }))
    const questions = [
      { id: "one", prompt: "Which?", options },
      { id: "many", prompt: "And?", options, allowMultiple: true },
      { id: "free", prompt: "Why?" },
    ]
    const content = { choice1: "red", choice2: ["blue", "green"], words3: " Because " }
    const editor = await start([{ times: 2, steps: [{ type: "question", id: "q", questions }, say("{{q}}")] }], {
      capabilities: { elicitation: { form: {} } },
      answers: [{ action: "accept", content }, { action: "decline" }],
    })
    await editor.prompt()
    expect(editor.asked[0].requestedSchema.properties).toMatchObject({
      choice1: { title: "Which?", oneOf: [{ const: "red", title: "RED" }, {}] },
      choice2: { type: "array" },
      words3: { title: "Why?" },
    })
    expect(editor.said()).toMatch(/red[^]*blue[^]*Because/i)
    expect(editor.said()).not.toContain("green")
    expect([(await editor.prompt()).stopReason, editor.asked.length]).toEqual(["end_turn", 2])
  })

  it("ends in a stop reason or a typed error", async () => {
    const reads = ["a", "b"].flatMap((id) => [{ type: "ls", id, path: id }, AWAIT])
    const refused = { type: "error", code: "unauthenticated" }
    const editor = await start(
      [
        { when: "loop", steps: reads },
        { when: "stale", times: "always", steps: [refused] },
      ],
      {
        turn: { limits: { callsPerTurn: 1 } },
      },
    )
    expect((await editor.prompt("loop")).stopReason).toBe("max_turn_requests")
    await expect(editor.prompt("stale")).rejects.toMatchObject({ code: -32000, data: { reason: "Unauthenticated" } })
    for (const prompt of [[], [{ type: "audio", mimeType: "audio/wav", data: "" }]])
      await expect(editor.prompt(prompt)).rejects.toMatchObject({ code: -32602, data: { reason: "InvalidInput" } })
    await expect(editor.request("session/prompt", { sessionId: "no", prompt: [] })).rejects.toMatchObject({
      code: -32002,
    })
    await expect(editor.request("session/new", { cwd: ".", mcpServers: [] })).rejects.toMatchObject({ code: -32602 })
  })
})

describe("cancelling", () => {
  it("withdraws an open permission request, and the session goes on", async () => {
    const editor = await start([{ steps: [edit("e", "two", "2")] }, { steps: [say("Again")] }])
    const [first, queued] = [editor.prompt(), editor.prompt("Queued")]
    await until(() => editor.asked.length === 1)
    await editor.cancel()
    expect([await first, await queued]).toEqual([{ stopReason: "cancelled" }, { stopReason: "cancelled" }])
    expect(editor.calls()).toMatchObject([{ status: "failed" }])
    await until(() => editor.asked[0].signal.aborted)
    expect((await editor.prompt("Next")).stopReason).toBe("end_turn")
    expect([editor.said(), editor.file(), editor.simulator.runs().length]).toEqual(["Again", "one\ntwo\nthree\n", 2])
    expect(await editor.statuses()).toEqual(["cancelled", "finished"])
  })

  it("counts when it follows the prompt at once", async () => {
    const editor = await start([{ steps: [{ type: "stall" }] }])
    const [answer] = await Promise.all([editor.prompt(), editor.cancel()])
    expect(answer.stopReason).toBe("cancelled")
  })

  it("spares a prompt that follows it at once", async () => {
    const editor = await start([{ steps: [say("First"), { type: "stall" }] }, { steps: [say("Second")] }])
    const first = editor.prompt()
    await until(() => editor.said())
    // The client complains of an answer to a request that it did not send.
    onTestFinished(vi.spyOn(console, "error").mockReturnValue().mockRestore)
    await editor.burst(
      { method: "session/cancel" },
      { id: "next", method: "session/prompt", params: { prompt: [say("Next")] } },
    )
    await first
    await expect.poll(editor.statuses, POLL).toEqual(["cancelled", "finished"])
  })

  it("ends the turn for good if its request is withdrawn or its session closed, and no other session's", async () => {
    const editor = await start([{ times: 3, steps: [say("."), { type: "stall" }] }])
    const { sessionId } = await editor.request("session/new", { cwd: editor.cwd, mcpServers: [] })
    const [prompt, withdrawal] = [[say("Go")], new AbortController()]
    editor.request("session/prompt", { sessionId, prompt }).catch(() => {})
    const first = editor.request("session/prompt", { prompt }, { cancellationSignal: withdrawal.signal })
    await until(() => editor.said() === "..")
    withdrawal.abort()
    await expect(first).rejects.toMatchObject({ code: -32800 })
    const second = editor.prompt()
    await until(() => editor.said() === "...")
    await editor.request("session/close")
    expect([await second, await editor.statuses()]).toEqual([{ stopReason: "cancelled" }, ["cancelled", "cancelled"]])
    await until(() => editor.simulator.openStreams() === 1)
  })

  it("ends the Run and closes the session when the editor goes away", async () => {
    const editor = await start([{ steps: [edit("e", "two", "2")] }])
    editor.prompt().catch(() => {})
    await until(() => editor.asked.length === 1)
    await editor.leave()
    expect([editor.state.closed, editor.file()]).toEqual([1, "one\ntwo\nthree\n"])
    expect(await editor.statuses()).toEqual(["interrupted"])
    await until(() => editor.simulator.openStreams() === 0)
  })
})

describe("a session", () => {
  it("is listed, and replayed before its loading is answered", async () => {
    const editor = await start([{ steps: [say("First"), edit("e", "two", "2"), say("Last")] }], { answers: ["allow"] })
    await editor.prompt("Mend it")
    const { cwd, session } = editor
    expect((await editor.request("session/list", { cwd })).sessions).toMatchObject([
      { sessionId: session.sessionId, cwd, title: "A title" },
    ])
    expect((await editor.request("session/list", { cwd: "/elsewhere" })).sessions).toEqual([])
    editor.updates.length = 0
    const mcpServers = [
      { name: "local", command: "/bin/tool", args: ["a"], env: [{ name: "A", value: "1" }] },
      { type: "sse", name: "remote", url: "http://127.0.0.1:9", headers: [{ name: "B", value: "2" }] },
    ]
    await editor.request("session/load", { cwd, mcpServers })
    expect(editor.updates).toMatchObject([
      { sessionUpdate: "user_message_chunk", content: say("Mend it") },
      { content: say("First") },
      { sessionUpdate: "tool_call", kind: "edit" },
      { status: "completed", content: [{ type: "diff", newText: "one\n2\nthree\n" }] },
      { content: say("Last") },
    ])
    expect(editor.state.closed).toBe(1)
    expect(editor.opened[1].mcpServers).toMatchObject({
      local: { cwd, env: { A: "1" } },
      remote: { type: "sse", headers: { B: "2" } },
    })
    await expect(editor.request("session/load", { sessionId: "no", cwd, mcpServers })).rejects.toMatchObject({
      code: -32002,
    })
  })

  it("uses the model that the user chooses", async () => {
    const editor = await start([])
    const { currentValue, options } = editor.session.configOptions.find(({ id }) => id === "model")
    const value = "gpt-5.6-sol-medium"
    expect(options).toContainEqual(expect.objectContaining({ value }))
    const choose = (model) => editor.request("session/set_config_option", { configId: "model", value: model })
    expect((await choose(value)).configOptions).toContainEqual(
      expect.objectContaining({ id: "model", currentValue: value }),
    )
    await expect(choose("no-such-model")).rejects.toMatchObject({ code: -32602 })
    await editor.prompt()
    expect([currentValue, editor.simulator.runs()[0].model]).toEqual(["composer-2.5", "gpt-5.6-sol"])
  })

  it("changes nothing in plan mode until the plan is approved", async () => {
    const plan = { type: "plan", name: "Mend", plan: "1. Change two" }
    const editor = await start(
      [{ steps: [edit("early", "one", "1"), AWAIT, plan, AWAIT, edit("e", "two", "2"), say("Done")] }],
      {
        answers: ["allow", "allow"],
      },
    )
    await editor.request("session/set_mode", { modeId: "plan" })
    await editor.prompt()
    expect(editor.asked.map(({ toolCall, wasShown }) => [toolCall.kind, wasShown])).toEqual([
      ["switch_mode", true],
      ["edit", true],
    ])
    expect(editor.said()).toContain("1. Change two")
    expect(editor.of("current_mode_update").map(({ currentModeId }) => currentModeId)).toEqual(["plan", "agent"])
    expect(editor.file()).toBe("one\n2\nthree\n")
  })

  it("asks before the model switches the mode", async () => {
    const editor = await start([{ steps: [{ type: "switch-mode", mode: "agent" }, say("Done")] }], {
      answers: ["allow"],
    })
    await editor.request("session/set_mode", { modeId: "plan" })
    await editor.prompt()
    expect([editor.asked[0].wasShown, editor.of("current_mode_update").at(-1).currentModeId]).toEqual([true, "agent"])
  })

  it("stops changing files when the user switches to ask mode during a turn", async () => {
    const switching = async () => (await editor.request("session/set_mode", { modeId: "ask" }), "always")
    const editor = await start([{ steps: [edit("a", "two", "2"), AWAIT, edit("b", "one", "1")] }], {
      answers: [switching],
    })
    await editor.prompt()
    expect(editor.file()).toBe("one\n2\nthree\n")
  })

  it("offers a login at a terminal only to an editor that has one", async () => {
    const [plain, able] = [await start([]), await start([], { capabilities: { auth: { terminal: true } } })]
    expect(able.hello.authMethods).toMatchObject([{ type: "terminal", args: ["--login"] }])
    expect(await plain.request("authenticate", { methodId: plain.hello.authMethods[0].id })).toEqual({})
  })
})
