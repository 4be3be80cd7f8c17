import { existsSync, readdirSync, writeFileSync } from "node:fs"
import { Agent, ConversationStore, FileConversationStore, Message, NodeAgent, Policy } from "@caretwire/agent"
import { FileTokenStore, TokenStore } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { Effect, Layer, Redacted, Stream } from "effect"
import { describe, expect, it } from "vitest"
import { open } from "../../../tools/test/workspace/support.ts"
import { say } from "./support.ts"

const EVERYTHING = { allow: ["write", "shell", "unconfined"] }
const WAIT = { type: "await" }
const edit = (id, oldText, newText, more = {}) => ({ type: "edit", id, path: "f", oldText, newText, ...more })

/** Plays a turn for each of `turns`. The clock is the real one, as it is for the files and the shell. */
const play = (replies, ...turns) =>
  Effect.gen(function* () {
    const events = []
    for (const options of turns) events.push(...(yield* Stream.runCollect(Agent.stream({ prompt: "hi", ...options }))))
    const runs = (yield* Simulator.Simulator).runs()
    expect(runs.flatMap(({ violations }) => violations)).toEqual([])
    const of = (type) => events.filter((event) => event.type === type)
    expect(
      of("tool-result")
        .map(({ id }) => id)
        .sort(),
    ).toEqual(
      of("tool-call")
        .map(({ id }) => id)
        .sort(),
    )
    return { of, runs, heard: Object.fromEntries(runs.at(-1).builtins.map((result) => [result.id, result])) }
  }).pipe(
    Effect.provide(Layer.provideMerge(NodeAgent.layerMemory(), Simulator.layer({ replies, callGapMs: 0 }))),
    Effect.runPromise,
  )

it("tells the model where it is, and keeps AGENTS.md in force on later turns", async () => {
  const { workspace, root } = await open({ "AGENTS.md": "Use tabs." })
  const options = { workspace, conversation: "c" }
  const { runs } = await play([], options, options)
  for (const run of runs) {
    expect(run.workspacePaths).toEqual([root])
    expect(run.instructions.join()).toContain("Use tabs.")
    expect(run.allowedTools).toContain("grep_tool_call")
    expect(run.allowedTools).not.toContain("shell_tool_call")
  }
})

it("goes on with a notice if AGENTS.md cannot be used", async () => {
  const { workspace } = await open({ "AGENTS.md": Buffer.from("a", "utf16le") })
  const { of } = await play([], { workspace })
  expect(of("notice")).toMatchObject([{ kind: "warning", text: expect.stringMatching(/AGENTS.md is not UTF-8/) }])
})

it("does not start if it is not known what a .cursorignore hides", async () => {
  const { workspace } = await open({ ".cursorignore": Buffer.from("café", "latin1") })
  await expect(play([], { workspace })).rejects.toThrow(/\.cursorignore is not UTF-8/)
})

it("refuses a hidden file, unless the caller reveals it", async () => {
  const { workspace } = await open({ ".env": "plum", ".env.test": "pear" }, { reveal: [".env.test"] })
  const { heard } = await play([{ steps: [".env", ".env.test"].map((path) => ({ type: "read", id: path, path })) }], {
    workspace,
  })
  expect(JSON.stringify(heard[".env"])).toMatch(/is hidden.*--reveal/)
  expect(JSON.stringify(heard[".env.test"])).toContain("pear")
})

it("hides a store of conversations and a login that a program keeps in the folder", async () => {
  const { call, at } = await open({ "app/login.json": '{"title": "caretwire"}' })
  const stores = Layer.merge(
    FileConversationStore.layer({ directory: at("chats") }),
    FileTokenStore.layer({ directory: at("auth") }),
  )
  await Effect.gen(function* () {
    yield* TokenStore.TokenStore.use((store) =>
      store.update(() => Effect.succeed({ accessToken: Redacted.make("a"), refreshToken: Redacted.make("r") })),
    )
    const lease = yield* ConversationStore.ConversationStore.use((store) => store.lease("c", "fail"))
    yield* lease.append({ at: 0, messages: [Message.user("hi")], blobs: [] })
  }).pipe(Effect.scoped, Effect.provide(stores), Effect.runPromise)
  expect([at("chats"), at("auth")].map((folder) => readdirSync(folder).length)).toEqual([1, 1])
  expect((await call("glob", { glob: "*" })).files).toEqual(["app/login.json"])
})

describe.each([
  ["own", {}],
  ["pi", { form: "pi" }],
])("in the service's %s forms", (_, form) => {
  it("each tool is an ordinary call, and an edit changes nothing but its text", async () => {
    const { workspace, saved, at } = await open({ f: "\uFEFFone\r\ntwo\r\nthree", "d/old": "" }, EVERYTHING)
    const steps = [
      { type: "ls", id: "ls", path: ".", ...form },
      { type: "glob", id: "glob", pattern: "old", ...form },
      { type: "grep", id: "grep", pattern: "tw.$", ...form },
      { type: "read", id: "read", path: "f", offset: -1, ...form },
      edit("edit", "two", "2", form),
      { type: "write", id: "write", path: "new/g", text: "g\n", ...form },
      { type: "delete", id: "delete", path: "d/old" },
      { type: "shell", id: "shell", command: "echo out; exit 3", ...form },
    ]
    const { of, heard } = await play([{ steps: [...steps.flatMap((step) => [step, WAIT]), say("done")] }], {
      workspace,
    })

    expect([saved("f"), saved("new/g"), existsSync(at("d/old"))]).toEqual(["\uFEFFone\r\n2\r\nthree", "g\n", false])
    expect([heard.glob.text, heard.grep.text, heard.read.text]).toEqual(["d/old", "f:2:two", "three"])
    expect(heard.shell).toMatchObject({ isError: true, text: expect.stringContaining("out\n") })
    expect(
      of("tool-result")
        .map(({ name, isError }) => (isError ? `${name}!` : name))
        .join(" "),
    ).toBe("ls glob grep read edit write delete bash!")
    expect(of("tool-result")[4].diff).toContain("-two\r\n+2\r\n")
    expect(of("tool-progress")).toMatchObject([{ name: "bash", kind: "stdout", text: "out\n" }])
    expect(of("finish")[0].messages.filter(({ role }) => role === "tool")).toHaveLength(8)
  })

  it("parallel edits of one file all take effect", async () => {
    const { workspace, saved } = await open({ f: "a\nb\nc\n" }, EVERYTHING)
    const steps = [..."abc"].map((line) => edit(line, line, line.toUpperCase(), form))
    await play([{ steps }], { workspace })
    expect(saved("f")).toBe("A\nB\nC\n")
  })

  it("nothing is written or run without permission", async () => {
    const { workspace, saved, at } = await open({ f: "a" })
    const steps = [edit("edit", "a", "b"), { type: "shell", id: "shell", command: "touch ran" }]
    const { of, heard } = await play([{ steps: steps.map((step) => ({ ...step, ...form, isForced: true })) }], {
      workspace,
    })
    expect([saved("f"), existsSync(at("ran")), heard.edit.isError, heard.shell.isError]).toEqual([
      "a",
      false,
      true,
      true,
    ])
    expect(of("tool-result").map(({ outcome }) => outcome)).toEqual(["declined", "declined"])
  })

  it("a resume that asks again gets the same results, and nothing is done twice", async () => {
    const { workspace, saved } = await open({ f: "a\n" }, EVERYTHING)
    const calls = [
      edit("edit", "a\n", "a\na2\n", form),
      { type: "shell", id: "shell", command: "echo ran | tee -a log", ...form },
    ]
    const replies = [
      { steps: [...calls, WAIT, { type: "drop" }] },
      { steps: [...calls, say("done")], repeatsCalls: true },
    ]
    const { of, heard } = await play(replies, { workspace })
    expect([saved("f"), saved("log"), of("tool-call").length]).toEqual(["a\na2\n", "ran\n", 2])
    expect([heard.edit.isError, heard.shell.text]).toEqual([false, "ran\n"])
  })
})

it("after a resume, a command with no id that ran before the last batch runs again", async () => {
  const { workspace } = await open({ f: "old" }, EVERYTHING)
  const show = (id) => ({ type: "shell", id, command: "cat f", form: "pi" })
  const replies = [
    { steps: [show("before"), WAIT, edit("edit", "old", "new", { form: "pi" }), WAIT, { type: "drop" }] },
    { steps: [show("after"), say("done")], repeatsCalls: true },
  ]
  expect((await play(replies, { workspace })).heard.after.text).toBe("new")
})

it("the policy sees the diff, and what the user saves meanwhile is kept", async () => {
  const { workspace, saved, at } = await open({ f: "a\nb\nc\n" })
  const asked = []
  const policy = (call) =>
    Effect.sync(() => {
      if (!call.needsApproval) return Policy.allow
      asked.push(call)
      writeFileSync(at("f"), "a\nb\nmine\n")
      return Policy.allow
    })
  await play([{ steps: [edit("e", "a", "A")] }], { workspace, policy })
  expect(asked).toMatchObject([{ name: "edit", access: "write", diff: expect.stringContaining("-a\n+A\n") }])
  expect(saved("f")).toBe("A\nb\nmine\n")
})

it("of two parallel edits of one line, one is made and the model is told about the other", async () => {
  const { workspace, saved } = await open({ f: "a b\n" }, EVERYTHING)
  const { heard } = await play([{ steps: [edit("a", "a", "A"), edit("b", "b", "B")] }], { workspace })
  expect(saved("f")).toBe(`${heard.a.isError ? "a" : "A"} ${heard.b.isError ? "b" : "B"}\n`)
  expect(saved("f")).not.toBe("a b\n")
})

it("a limit on results cuts the history, never the read of an edit", async () => {
  const long = "line\n".repeat(5_000)
  const { workspace, saved } = await open({ f: `${long}middle\n${long}` }, EVERYTHING)
  await play([{ steps: [edit("e", "middle", "centre")] }], { workspace, limits: { resultBytes: 1_000 } })
  expect(saved("f")).toBe(`${long}centre\n${long}`)
})

it("the next turn's history holds the calls", async () => {
  const { workspace } = await open({ f: "plum\n" }, EVERYTHING)
  const options = { workspace, conversation: "c" }
  const steps = [{ type: "read", path: "f" }, WAIT, edit("e", "plum", "pear"), say("done")]
  const { runs } = await play([{ steps }], options, options)
  const parts = runs[1].history.flatMap(({ content }) => content).filter(({ toolName }) => toolName)
  expect(parts.map(({ type, toolName }) => `${type} ${toolName}`)).toEqual([
    "tool-call read",
    "tool-result read",
    "tool-call edit",
    "tool-result edit",
  ])
})

it.runIf(process.platform === "linux")("tells the model why a search that found nothing is not complete", async () => {
  const { workspace, at } = await open()
  writeFileSync(Buffer.concat([Buffer.from(at("caf")), Buffer.of(0xe9)]), "plum")
  const { heard } = await play([{ steps: [{ type: "grep", id: "grep", pattern: "plum" }] }], { workspace })
  expect(heard.grep.text).toMatch(/Nothing was found in what could be searched.*not UTF-8/)
})
