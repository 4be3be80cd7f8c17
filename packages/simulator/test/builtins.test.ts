import { Code } from "@connectrpc/connect"
import { expect, it } from "vitest"
import { connect, encode, play, result, say, turn } from "./support.ts"

const success = (kind, schema, value) => result(kind, "success", encode(schema, value))
const file = (text, more) =>
  success("readResult", "ReadSuccess", {
    output: { case: "content", value: text },
    fileSize: BigInt(Buffer.byteLength(text)),
    ...more,
  })
const missing = result("readResult", "fileNotFound", new Uint8Array())
const written = ({ path, fileText }) =>
  success("writeResult", "WriteSuccess", { path, fileSize: Buffer.byteLength(fileText) })
const grepped = (union) =>
  success("grepResult", "GrepSuccess", { workspaceResults: union ? { "/w": { result: union } } : {} })
const event = (name, value = {}) => ({ case: "shellStream", value: { event: { case: name, value } } })
const failure = result("shellResult", "failure", encode("ShellFailure", { exitCode: 1 }))
const stream = [
  event("start"),
  event("stdout", { data: "1 " }),
  event("stderr", { data: "failed" }),
  event("exit", { code: 1 }),
]

const read = { type: "read", id: "x", path: "a.js" }
const edit = { type: "edit", id: "x", path: "a.js", oldText: "a - b", newText: "a + $&" }
const grep = { type: "grep", id: "x", pattern: "b" }
const shell = { type: "shell", id: "x", command: "npm test" }

it.each([
  [result("diagnosticsResult", "success", Buffer.from("no lints")), { outcome: "success", text: "no lints" }, 0],
  [result("diagnosticsResult", "rejected", { reason: "no" }), { outcome: "rejected", text: "rejected: no" }, 0],
  [missing, { outcome: "empty" }, 1],
])("calls a tool that has no step of its own by name (%#)", async (answer, outcome, violations) => {
  const step = { type: "builtin", id: "x", tool: "read_lints_tool_call", exec: "diagnostics", args: { path: "a.js" } }
  const { of, log } = await play([step], { on: { diagnosticsArgs: () => answer } }, { isPlain: true })
  expect(of("toolCallStarted")[0].toolCall.tool.case).toBe("readLintsToolCall")
  expect(of("diagnosticsArgs")).toMatchObject([{ toolCallId: "x", path: "a.js" }])
  expect(log.builtins).toMatchObject([outcome])
  expect(log.violations).toHaveLength(violations)
})

it("makes an edit from the text that the client returned, under one call id", async () => {
  const { kinds, of, log } = await play(
    [edit],
    { on: { readArgs: () => file("\uFEFFa - b\r\n"), writeArgs: written } },
    { isPlain: true },
  )
  expect(kinds.slice(1, 5)).toEqual(["toolCallStarted", "readArgs", "writeArgs", "toolCallCompleted"])
  expect(of("toolCallStarted")[0].toolCall.tool.case).toBe("editToolCall")
  expect([...of("readArgs"), ...of("writeArgs")]).toMatchObject([
    { toolCallId: "x" },
    { toolCallId: "x", fileText: "\uFEFFa + $&\r\n" },
  ])
  expect(log).toMatchObject({ violations: [], builtins: [{ id: "x", tool: "edit", outcome: "success" }] })
})

it.each([
  ["no_match", file("other")],
  ["file_not_found", missing],
  ["rejected", result("readResult", "rejected", { reason: "outside" })],
])("ends an edit in %s with no write", async (outcome, answer) => {
  const { of, log } = await play([edit], { on: { readArgs: () => answer } })
  expect([of("writeArgs"), of("toolCallCompleted").length, log.builtins]).toMatchObject([
    [],
    1,
    [{ outcome, isError: true }],
  ])
})

it("keeps parallel edits apart, also in a reply that comes in pieces", async () => {
  const edits = ["a", "b", "c"].map((path) => ({ type: "edit", path, oldText: "old", newText: "new" }))
  const on = { readArgs: ({ path }) => file(`old ${path}`), writeArgs: written }
  const { of, log } = await play(edits, { on }, { chunks: [50], callGapMs: 0 })
  expect([of("writeArgs").map(({ fileText }) => fileText), log.violations]).toEqual([["new a", "new b", "new c"], []])
})

const root = {
  absPath: "/w",
  childrenWereProcessed: true,
  childrenDirs: [{ absPath: "/w/src" }],
  childrenFiles: [{ name: "a.js" }],
}
const matches = [{ file: "a.js", matches: [{ lineNumber: 2, content: "a - b" }] }]
const pi = (kind) => success(kind, "PiReadExecSuccess", { output: "out" })

it.each([
  [read, "readArgs", file("text"), "text"],
  [{ ...read, offset: 2, limit: 1 }, "readArgs", file("two", { rangeApplied: true, fileSize: 9n }), "two"],
  [
    { type: "ls", id: "x", path: "." },
    "lsArgs",
    success("lsResult", "LsSuccess", { directoryTreeRoot: root }),
    "src/\na.js",
  ],
  [grep, "grepArgs", grepped({ case: "content", value: { matches } }), "a.js:2:a - b"],
  [
    { type: "glob", id: "x", pattern: "*.js" },
    "grepArgs",
    grepped({ case: "files", value: { files: ["a.js"] } }),
    "a.js",
  ],
  [{ type: "write", id: "x", path: "n", text: "é" }, "readArgs", missing, "Wrote n"],
  [
    { type: "delete", id: "x", path: "n" },
    "deleteArgs",
    success("deleteResult", "DeleteSuccess", { path: "n" }),
    "Deleted n",
  ],
  [shell, "shellStreamArgs", [...stream, failure], "1 failed"],
  [{ ...shell, form: "plain" }, "shellArgs", success("shellResult", "ShellSuccess", { stdout: "ok" }), "ok"],
  [
    { ...shell, form: "background" },
    "backgroundShellSpawnArgs",
    result("backgroundShellSpawnResult", "rejected", { reason: "no" }),
    "rejected: no",
  ],
  [{ ...shell, form: "pi" }, "piBashArgs", pi("piBashResult"), "out"],
  [{ ...read, form: "pi" }, "piReadArgs", pi("piReadResult"), "out"],
  [{ ...edit, form: "pi" }, "piEditArgs", pi("piEditResult"), "out"],
  [{ ...grep, form: "pi" }, "piGrepArgs", pi("piGrepResult"), "out"],
])("gives the model the result of %j", async (step, kind, answer, expected) => {
  const { text, log } = await play([step, say("{{x}}")], { on: { [kind]: () => answer, writeArgs: written } })
  expect([text, log.violations]).toEqual([expected, []])
})

it.each([
  ["cut short", read, "readArgs", file("a", { truncated: true })],
  ["file_size is 1", read, "readArgs", file("1| a", { fileSize: 1n })],
  ["no variant", read, "readArgs", { case: "readResult", value: {} }],
  ["not a read_result", read, "readArgs", failure],
  ["can stall", grep, "grepArgs", grepped()],
  ["not in the mode", grep, "grepArgs", grepped({ case: "files", value: {} })],
  ["offset_applied", { ...grep, offset: 5 }, "grepArgs", grepped({ case: "content", value: {} })],
  ["shell_result", shell, "shellStreamArgs", stream],
  ["exit code 2", { ...shell, form: "plain" }, "shellArgs", success("shellResult", "ShellSuccess", { exitCode: 2 })],
  ["of another kind", { type: "exec", name: "pi_read" }, "piReadArgs", pi("piBashResult")],
])("reports a wrong answer: %s", async (why, step, kind, answer) =>
  expect((await play([step], { on: { [kind]: () => answer } })).log.violations).toEqual([expect.stringContaining(why)]),
)

it.each([
  ["x-cursor-agent-allowed-tools", "mcp_tool_call, get_mcp_tools_tool_call,ls_tool_call"],
  ["x-cursor-agent-exclude-tools", "read_tool_call"],
])("hides a tool by %s, unless the step is forced", async (header, names) => {
  const options = { extraHeaders: { [header]: names }, on: { readArgs: () => file("text") } }
  const { of, log } = await play([read, { ...read, id: "y", isForced: true }], options)
  expect([of("readArgs").length, of("toolRequestsListed")[0].callCount]).toEqual([1, 1])
  expect(log.builtins.map(({ outcome }) => outcome)).toEqual(["hidden", "success"])
})

it("goes on only while a result is as expected", async () => {
  const steps = (more) => [read, { type: "expect", id: "x", contains: "sum", ...more }, say("Found it.")]
  const on = (text) => ({ on: { readArgs: () => file(text) } })
  expect((await play(steps(), on("the sum"))).text).toBe("Found it.")
  expect((await play(steps({ lacks: "the", otherwise: "Only {{x}}." }), on("the sum"))).text).toBe("Only the sum.")
  await expect(play(steps(), on("other"))).rejects.toMatchObject({
    code: Code.FailedPrecondition,
    message: expect.stringContaining('x to contain "sum", but it is "other"'),
  })
})

const question = {
  type: "question",
  id: "q",
  questions: [{ id: "db", prompt: "Which?", options: [{ id: "pg", label: "PostgreSQL" }] }],
}
const chosen = (id) => ({
  result: {
    case: "success",
    value: encode("AskQuestionSuccess", { answers: [{ questionId: "db", selectedOptionIds: [id] }] }),
  },
})
const respond = (send, id, answer) =>
  send("interactionResponse", { id, result: { case: "askQuestionInteractionResponse", value: { result: answer } } })

it.each([
  ["pg", []],
  ["PostgreSQL", [expect.stringContaining("not an option's id")]],
])("checks the answer %s to a question", async (choice, violations) => {
  const on = { askQuestionInteractionQuery: (_, send, id) => respond(send, id, chosen(choice)) }
  const { text, log } = await play([question, say("{{q}}")], { on })
  expect([text, log.violations]).toEqual([`db: ${choice}`, violations])
})

it("talks on after a question that is answered later", async () => {
  let late
  const on = {
    askQuestionInteractionQuery: ({ args, toolCallId }, send, id) => {
      late = encode("AsyncAskQuestionCompletionAction", {
        originalToolCallId: toolCallId,
        originalArgs: args,
        result: chosen("pg"),
      })
      respond(send, id, { result: { case: "async", value: new Uint8Array() } })
    },
    thinkingDelta: (_, send) =>
      send("conversationAction", { action: { case: "asyncAskQuestionCompletionAction", value: late } }),
  }
  const steps = [
    { ...question, isAsync: true },
    { type: "thinking", text: "Meanwhile" },
    { type: "await" },
    say("{{q}}"),
  ]
  const { text, log } = await play(steps, { on })
  expect([text, log.violations, log.questions]).toMatchObject([
    "db: pg",
    [],
    [{ isAsync: true, answers: [{ optionIds: ["pg"] }] }],
  ])
})

it("sends any request by name, and logs its answer", async () => {
  const server = await connect({
    replies: [
      {
        steps: [
          { type: "exec", name: "fetch", args: { url: "u" } },
          { type: "query", name: "web_search" },
        ],
      },
    ],
  })
  const on = {
    fetchArgs: ({ url }) => result("fetchResult", "error", { url }),
    webSearchRequestQuery: (_, send, id) => send("interactionResponse", { id }),
  }
  expect((await turn(server, { on })).log.answers).toMatchObject([
    { request: "exec fetch", answer: { execClientMessage: { fetchResult: { error: { url: "u" } } } } },
    { request: "query web_search" },
  ])
})
