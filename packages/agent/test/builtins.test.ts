import { create, fromBinary, toBinary } from "@bufbuild/protobuf"
import { WorkspaceError } from "@caretwire/agent/Workspace"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { Effect, Logger } from "effect"
import { describe, expect, it } from "vitest"
import { openBriefing } from "../src/internal/turn/Briefing.ts"
import { allowedTools, answer, decode, perform, preview, toOutput } from "../src/internal/builtins/registry.ts"
import { asEdit } from "../src/internal/builtins/tools/edit.ts"
import { basisOf, mayBeginEdit } from "../src/internal/builtins/tools/read.ts"

const call = (kind, value = {}) =>
  decode(create(AgentV1.ExecServerMessageSchema, { message: { case: `${kind}Args`, value } }))

/** The answer as the service would decode it. */
const sent = (made, outcome) =>
  answer(made, outcome).map((message) => {
    const schema = AgentV1.ExecClientMessageSchema
    return fromBinary(schema, toBinary(schema, create(schema, { message }))).message.value
  })
const resultOf = (made, outcome) => sent(made, outcome).at(-1).result
const opened = (schema, made, outcome) => fromBinary(schema, resultOf(made, outcome).value)

const failure = (_tag) => ({ _tag: "Failed", message: "why", reason: { _tag, actual: "directory" } })
const ran = (
  exit,
  output = [
    { stream: "stdout", text: "a" },
    { stream: "stderr", text: "b" },
  ],
) => ({
  _tag: "Ran",
  result: { output, exit, durationMs: 1.5 },
})
const text = (content) => ({
  _tag: "Read",
  result: { content: { type: "text", text: content }, totalLines: 9, bytes: 99 },
})

describe("decoding an exec", () => {
  const pair = toBinary(
    AgentV1.PiEditReplacementSchema,
    create(AgentV1.PiEditReplacementSchema, { oldText: "a", newText: "b" }),
  )

  it.each([
    ["read", { path: "f", limit: 0 }, "read", "read", { path: "f", limit: 0 }],
    ["ls", {}, "ls", "read", { path: "." }],
    ["grep", { glob: "*.ts" }, "glob", "read", { glob: "*.ts" }],
    ["grep", { pattern: "a", context: 2, contextAfter: 0 }, "grep", "read", { pattern: "a", before: 2 }],
    ["grep", { glob: "*", sort: "modified" }, "glob", "read", { glob: "*", sort: "modified", descending: true }],
    ["grep", { pattern: "a", sort: "created", sortAscending: true }, "grep", "read", { pattern: "a", sort: "created" }],
    ["grep", { pattern: "a", sort: "path", sortAscending: false }, "grep", "read", { pattern: "a", descending: true }],
    ["grep", { pattern: "a", sort: "path" }, "grep", "read", { pattern: "a" }],
    ["grep", { pattern: "a", sort: "none", sortAscending: false }, "grep", "read", { pattern: "a" }],
    ["write", { path: "f" }, "write", "write", { path: "f", content: "" }],
    ["delete", { path: "f" }, "delete", "write", { path: "f" }],
    ["piFind", { pattern: "*" }, "glob", "read", { glob: "*" }],
    ["piEdit", { path: "f", edits: [pair] }, "edit", "write", { path: "f", edits: [{ oldText: "a", newText: "b" }] }],
    ["piBash", { command: "c", timeout: 1.5 }, "bash", "shell", { command: "c", timeoutMs: 1_500 }],
  ])("%s %j", (kind, value, name, access, args) => {
    const made = call(kind, value)
    expect([made.name, made.access, made.args]).toStrictEqual([name, access, args])
  })

  it.each([
    [{ timeout: 500 }, 500],
    [{}, 30_000],
    [{ timeout: 500, hardTimeout: 900, timeoutBehavior: 1 }, 500],
    [{ timeout: 500, hardTimeout: 900, timeoutBehavior: 2 }, 900],
    [{ hardTimeout: 900 }, 900],
    [{ timeout: 500, timeoutBehavior: 2 }, undefined],
  ])("stops the command %j after %s ms", (value, timeoutMs) => {
    expect(call("shell", value).request.timeoutMs).toBe(timeoutMs)
  })

  it.each([
    ["shell", { timeout: 500, hardTimeout: 900 }, undefined],
    ["shell", { timeout: 500, timeoutBehavior: 2 }, 500],
    ["shell", { timeoutBehavior: 2 }, 0],
    ["shell", { hardTimeout: 900 }, 0],
    ["shellStream", { timeout: 500, isBackground: true }, 0],
    ["backgroundShellSpawn", {}, 0],
  ])("moves %s %j to the background after %s ms", (kind, value, ms) => {
    expect(call(kind, value).request.backgroundAfterMs).toBe(ms)
  })

  it("has no id for a pi exec", () => {
    expect([call("read", { toolCallId: "c" }).wireId, call("piRead").wireId]).toEqual(["c", undefined])
  })

  it("tells two writes of bytes apart without putting the bytes in the history", () => {
    const [one, two] = [1, 2].map((byte) => call("write", { fileBytes: Uint8Array.of(byte) }).args.content)
    expect([one, one === two]).toEqual([expect.stringMatching(/^<1 bytes, \w{64}>$/), false])
  })
})

it("joins a whole read and its write into one edit of the changed lines", () => {
  expect([{}, { offset: 1 }].map((range) => mayBeginEdit(call("read", range)))).toEqual([true, false])
  const write = call("write", { path: "f", fileText: "1\n2\n3\nfour\n" })
  expect(asEdit(write, basisOf(text("1\n2\n3\n4\n")))).toMatchObject({
    name: "edit",
    args: { path: "f", edits: [{ oldText: "3\n4\n", newText: "3\nfour\n" }] },
    request: { basis: "1\n2\n3\n4\n" },
  })
  expect(asEdit(write, basisOf(failure("NotFound")))).toMatchObject({ name: "write", request: { basis: null } })
  expect(asEdit(write, basisOf(failure("TooLarge")))).toBe(write)
})

describe("answering", () => {
  const declined = { _tag: "Declined", reason: "why" }

  it.each([
    ["read", failure("NotFound"), "fileNotFound"],
    ["read", failure("NotText"), "invalidFile"],
    ["read", failure("NotAFile"), "invalidFile"],
    ["read", failure("TooLarge"), "error"],
    ["read", failure("OutsideFolder"), "rejected"],
    ["write", failure("Conflict"), "error"],
    ["write", failure("PermissionDenied"), "permissionDenied"],
    ["write", declined, "rejected"],
    ["delete", failure("NotAFile"), "notFile"],
    ["ls", declined, "rejected"],
    ["grep", failure("OutsideFolder"), "error"],
    ["shell", ran({ _tag: "Exited", code: 0 }), "success"],
    ["shell", ran({ _tag: "Signaled", signal: "SIGKILL" }), "failure"],
    ["shell", { _tag: "TimedOut", afterMs: 2 ** 40 }, "timeout"],
    ["shell", { _tag: "Interrupted" }, "failure"],
    ["shell", failure("SystemFailure"), "spawnError"],
    ["piEdit", declined, "rejected"],
    ["piBash", ran({ _tag: "Exited", code: 2 }), "error"],
  ])("%s with %j as %s", (kind, outcome, variant) => expect(resultOf(call(kind), outcome).case).toBe(variant))

  it("a read with the raw text and the whole file's figures", () => {
    expect(opened(AgentV1.ReadSuccessSchema, call("read", { offset: 2 }), text("\uFEFFb\r\n"))).toMatchObject({
      totalLines: 9,
      fileSize: 99n,
      rangeApplied: true,
    })
    expect(Buffer.from(resultOf(call("read"), text("\uFEFFb\r\n")).value).includes("\uFEFFb\r\n")).toBe(true)
  })

  it("a merged write with what is really in the file", () => {
    const write = call("write", { path: "f", fileText: "mine" })
    const outcome = { _tag: "Written", result: { diff: "d", totalLines: 1, bytes: 4, text: "both" } }
    expect(opened(AgentV1.WriteSuccessSchema, write, outcome)).toMatchObject({
      fileContentAfterWrite: "both",
      fileSize: 4,
    })
    expect(toOutput(write.request, outcome)).toMatchObject({
      content: [{ text: expect.stringMatching(/merged/) }],
      diff: "d",
    })
  })

  it("a search under the workspace's path, even with no match, and with its offset", () => {
    const outcome = (files) => ({ _tag: "Grepped", folder: "/w", result: { files, isTruncated: false } })
    const found = (args, files) =>
      opened(AgentV1.GrepSuccessSchema, call("grep", args), outcome(files)).workspaceResults["/w"].result
    expect(found({ pattern: "a", outputMode: "count" }, [])).toMatchObject({ case: "count", value: { counts: [] } })
    const lines = [true, false].map((isContext, n) => ({ number: n + 1, text: "a", isContext, isTruncated: false }))
    expect(found({ pattern: "a", offset: 3 }, [{ path: "f", count: 1, lines }])).toMatchObject({
      case: "content",
      value: { totalLines: 2, totalMatchedLines: 1, offsetApplied: 3 },
    })
  })

  it("a streamed command with its start, output, exit and an ordinary result", () => {
    const messages = sent(call("shellStream"), ran({ _tag: "TimedOut", afterMs: 5 }))
    expect(messages.map(({ event, result }) => (event ?? result).case)).toEqual([
      "start",
      "stdout",
      "stderr",
      "exit",
      "timeout",
    ])
    expect(messages[3].event.value).toMatchObject({ code: 1, aborted: true, abortReason: 2 })
  })
})

describe("with a workspace of the caller's own", () => {
  const error = new WorkspaceError({ reason: { _tag: "NotText" }, message: "Not text." })
  const broken = () => {
    throw new Error("private detail")
  }
  const environment = { folder: "/w", os: "linux 6", shell: "sh", timeZone: "UTC" }
  const workspace = { environment, rules: Effect.fail(error), delete: broken, preview: broken }
  const run = (effect) => Effect.runPromise(Effect.provide(effect, Logger.layer([])))

  it("a defect reaches the model as one fixed sentence", async () => {
    const { request } = call("delete")
    expect(await run(perform(request, { workspace }))).toEqual({
      _tag: "Failed",
      message: "The tool failed unexpectedly.",
    })
    expect(await run(preview(request, { workspace }))).toBeUndefined()
  })

  it("rules that cannot be read become a warning", async () => {
    const { warnings } = await run(openBriefing(workspace, { blob: () => undefined }))
    expect(warnings).toEqual([expect.stringContaining("Not text.")])
  })

  it("the model is offered only the tools that could be allowed", () => {
    expect(allowedTools({ workspace: { possible: ["write"] } })).toBe(
      "mcp_tool_call,get_mcp_tools_tool_call,update_todos_tool_call,read_todos_tool_call,read_tool_call,ls_tool_call,grep_tool_call,glob_tool_call,edit_tool_call,delete_tool_call",
    )
  })
})
