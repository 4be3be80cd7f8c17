import { describe, expect, it, vi } from "@effect/vitest"
import { encodeArgs, Play, server } from "./support/machine.ts"

const argsOf = (play) => play.of("RunCall")[0]?.call.args
const announced = (args, toolCallId = "a") => ({
  tool: { case: "mcpToolCall", value: { args: { toolCallId, args: encodeArgs(args) } } },
})
const raw = (text) => new TextEncoder().encode(text)
const read = (id, toolCallId) => server.exec(id, "readArgs", { path: "f", toolCallId })
const result = { content: { type: "text", text: "old" }, totalLines: 1, bytes: 3 }
const wasRead = { builtin: { _tag: "Read", result } }

describe("tool calls", () => {
  it("answers with both exec ids, then closes the exec", () => {
    const play = new Play().receive(server.call(7, "a")).settle("a")
    expect(play.sentKinds).toEqual(["mcpResult", "streamClose"])
    expect(play.sent[0].value).toMatchObject({ id: 7, execId: "exec-7" })
    expect(play.state._tag).toBe("Streaming")
  })

  it("runs a repeated id once, whether it is still running or has finished", () => {
    const play = new Play().receive(server.call(1, "a"), server.call(2, "a"))
    expect(play.of("RunCall")).toHaveLength(1)
    expect(play.settle("a").mcpResults.map(({ id }) => id)).toEqual([1, 2])
    play.receive(server.call(3, "a"))
    expect([play.of("RunCall"), play.events]).toEqual([[], []])
    expect(play.mcpResults[0].value.content[0].content.value.text).toBe("found")
  })

  it("answers a repeated id from the history that it resumes", () => {
    const results = [
      { role: "assistant", content: [{ type: "tool-call", id: "a", name: "lookup", args: {} }] },
      { role: "tool", id: "a", name: "lookup", content: [{ type: "text", text: "earlier" }], isError: true },
    ]
    expect(new Play({ results }).receive(server.call(1, "a")).mcpResults).toEqual([
      { id: 1, case: "error", value: { error: "earlier" } },
    ])
  })

  it("writes nothing for a second result, or for one that nobody asked for", () => {
    const play = new Play().receive(server.call(1, "a"), server.call(2, "b")).settle("a")
    for (const id of ["a", "unknown"]) expect([play.settle(id).commands, play.events]).toEqual([[], []])
  })

  it("keeps ids apart that differ only in what is cleaned or cut, and names calls that have none", () => {
    const ids = ["x|y", "x\ny", `${"a".repeat(70)}1`, `${"a".repeat(70)}2`, "", ""]
    const safe = new Play()
      .receive(...ids.map((id, index) => server.call(index, id)))
      .of("RunCall")
      .map(({ call }) => call.id)
    expect(new Set(safe).size).toBe(ids.length)
    for (const id of safe) expect(id).toMatch(/^[\w-]{1,64}$/)
  })

  it("accepts the name as the model sees it, and says which tools exist for any other", () => {
    const play = new Play().receive(
      server.call(1, "a", {}, { toolName: "mcp_caretwire_lookup" }),
      server.call(2, "b", {}, { toolName: "nope" }),
    )
    expect(play.of("RunCall").map(({ call }) => call.name)).toEqual(["lookup"])
    expect(play.mcpResults).toEqual([
      { id: 2, case: "toolNotFound", value: { name: "nope", availableTools: ["lookup"] } },
    ])
  })

  it("approves a probe without running the tool, and runs the real call that follows", () => {
    const play = new Play().receive(server.call(1, "a", {}, { smartModeApprovalOnly: true }))
    expect([play.of("RunCall"), play.mcpResults[0].case]).toEqual([[], "approved"])
    expect(play.receive(server.call(2, "a")).of("RunCall")).toHaveLength(1)
  })

  it("stops a tool when the last exec that waits for it is withdrawn", () => {
    const play = new Play().receive(server.call(1, "a"), server.call(2, "a")).receive(server.abort(1))
    expect([play.of("StopCall"), play.mcpResults.map(({ id }) => id)]).toEqual([[], [1]])
    play.receive(server.abort(2))
    expect([play.of("StopCall").length, play.mcpResults.map(({ id }) => id), play.state._tag]).toEqual([
      1,
      [2],
      "Streaming",
    ])
  })

  it("refuses a call that comes after the turn has ended", () => {
    const play = new Play().receive(server.update("turnEnded"), server.call(1, "a"))
    expect([play.of("RunCall"), play.mcpResults[0].case]).toEqual([[], "error"])
  })
})

describe("arguments", () => {
  it("come from the start update when the exec has none", () => {
    const play = new Play().receive(server.update("toolCallStarted", { callId: "ui", toolCall: announced({ q: "x" }) }))
    expect(play.of("RunCall")).toEqual([])
    expect(argsOf(play.receive(server.call(1, "a")))).toEqual({ q: "x" })
  })

  it.each([
    ["snapshots", ['{"big":', '{"big":"xx', '{"big":"xxx","n":1}']],
    ["fragments", ['{"big":', '"xx', 'x","n":1}']],
  ])("are pieced together from %s, under an id that is only linked later", (_, pieces) => {
    const partials = pieces.map((argsTextDelta) => server.update("partialToolCall", { callId: "ui", argsTextDelta }))
    const completed = server.update("toolCallCompleted", { callId: "ui", toolCall: announced({ n: 2 }) })
    expect(argsOf(new Play().receive(...partials, completed, server.call(1, "a", { n: 3 })))).toEqual({
      big: "xxx",
      n: 3,
    })
  })

  it("are an error, not an empty call, when their JSON is unfinished", () => {
    const play = new Play().receive(
      server.update("partialToolCall", { callId: "a", argsTextDelta: '{"q": "x' }),
      server.call(1, "a"),
    )
    expect([play.of("RunCall"), play.mcpResults[0].case]).toEqual([[], "error"])
  })

  it("are an error when nested past the limit", () => {
    const play = new Play({ maxValueDepth: 2 }).receive(server.call(1, "a", { q: [[[1]]] }))
    expect(play.mcpResults[0].value.error).toMatch(/limit of 2/)
  })

  it("stay text unless the schema wants another type there", () => {
    const parameters = {
      properties: {
        text: { type: "string" },
        either: { anyOf: [{ type: "string" }, { type: "object" }] },
        count: { type: "integer" },
        quoted: { type: "integer" },
        nothing: { type: "null" },
        filter: { $ref: "#/$defs/filter" },
      },
      $defs: { filter: { type: "object", properties: { tags: { type: "array" } } } },
    }
    const args = {
      text: raw("2024"),
      free: raw("true"),
      either: "{}",
      count: raw("12"),
      quoted: "12",
      nothing: raw("null"),
      filter: '{"tags":"[1]"}',
    }
    expect(argsOf(new Play({ parameters }).receive(server.call(1, "a", args)))).toEqual({
      text: "2024",
      free: "true",
      either: "{}",
      count: 12,
      quoted: "12",
      nothing: null,
      filter: { tags: [1] },
    })
  })
})

describe("a reused id", () => {
  const update = (stage, args) => server.update(stage, { callId: "a", toolCall: announced(args) })
  const ran = (play) => play.of("RunCall").length

  it("is a new call after another, even if an earlier Run made it twice", () => {
    const play = new Play().receive(server.call(1, "a")).settle("a")
    play.receive(server.call(2, "b")).settle("b").receive(server.call(3, "a")).settle("a_2").break().reconnect()
    expect(ran(play.receive(server.call(1, "a")))).toBe(0)
    expect(ran(play.receive(server.call(2, "c")).settle("c").receive(server.call(3, "a")))).toBe(1)
  })

  it("is a repeat in whatever order its arguments come", () => {
    const [one, two] = [
      { a: 1, b: { c: 1, d: 2 } },
      { b: { d: 2, c: 1 }, a: 1 },
    ]
    expect(ran(new Play().receive(server.call(1, "a", one), server.call(2, "a", two)))).toBe(1)
  })

  it("is not compared with every call that had it", () => {
    const play = new Play()
    for (let n = 0; n < 5; n++) play.receive(server.call(n, "a", { n })).settle(n === 0 ? "a" : `a_${n + 1}`)
    const shapes = vi.spyOn(play.break().reconnect().state.run.past.byId.get("a")[1], "shapes", "get")
    expect(play.receive(server.call(5, "a", { n: 5 })).of("RunCall")[0].call.id).toBe("a_6")
    expect(shapes).not.toHaveBeenCalled()
    expect(ran(play.receive(server.call(6, "a", { n: 4 })))).toBe(0)
  })

  it.each([
    ["bad arguments", [server.call(1, "a", { dryRun: Buffer.from("11000000000000f87f", "hex") })]],
    ["an unknown tool", [server.call(1, "a", {}, { toolName: "nothing" })]],
    ["no exec", []],
  ])("gets no arguments from an earlier call with %s", (_, execs) => {
    const play = new Play().receive(update("toolCallStarted", { dryRun: true }), ...execs)
    play.receive(update("toolCallCompleted", { dryRun: true }))
    if (execs.length === 0) play.receive(update("toolCallStarted", {}))
    expect(argsOf(play.receive(server.call(2, "a", { say: "b" })))).toEqual({ say: "b" })
  })

  it("gets the arguments that only its own start update carries, also after a resume", () => {
    const play = new Play()
    for (const [say, id] of Object.entries({ one: "a", two: "a_2", three: "a_3" })) {
      if (say === "three") play.break().reconnect()
      expect(argsOf(play.receive(update("toolCallStarted", { say }), server.call(1, "a")))).toEqual({ say })
      play.settle(id).receive(update("toolCallCompleted", { say }))
    }
  })

  it("reads the file afresh after a resume if it is announced as a read, and not as the edit that had the id", () => {
    const play = new Play({ workspaceAllows: ["write"] }).receive(read(1, "a")).settle("a", "old", wasRead)
    play.receive(server.exec(2, "writeArgs", { path: "f", fileText: "new", toolCallId: "a" }))
    play.break().settle("a").reconnect()
    const toolCall = { tool: { case: "readToolCall", value: new Uint8Array() } }
    expect(ran(play.receive(server.update("toolCallStarted", { callId: "a", toolCall }), read(1, "a")))).toBe(1)
  })
})

describe("a model that gets nowhere", () => {
  it.each([
    ["one call again and again", (id) => server.call(id, "a")],
    ["an unknown tool", (id) => server.call(id, `c${id}`, {}, { toolName: "nothing" })],
    ["bad arguments", (id) => server.call(id, `c${id}`, { n: Buffer.from("11000000000000f87f", "hex") })],
    ["a declined search", (id) => server.query(id, "webSearchRequestQuery")],
  ])("is stopped by the limit on calls: %s", (_, request) => {
    const play = new Play({ limits: { callsPerTurn: 20 } }).receive(server.call(0, "a")).settle("a")
    for (let id = 1; id <= 20; id++) play.receive(request(id))
    expect(play.state._tag).toBe("Streaming")
    expect(play.receive(request(21)).ending.error?.reason).toEqual({ _tag: "CallLimit", limit: 20 })
  })

  it("is not one whose reads succeed between its refusals", () => {
    const play = new Play({ workspaceAllows: [] })
    for (let id = 0; id < 20; id++)
      play.receive(server.exec(id, "fetchArgs"), read(id, `r${id}`)).settle(`r${id}`, "old", wasRead)
    expect(play.state._tag).toBe("Streaming")
  })
})

describe("a break after text", () => {
  it("is resumed if a declined call's result came since", () => {
    const play = new Play({ hasPolicy: true }).receive(server.call(1, "a"), server.text("Meanwhile."))
    play.input("CallDecided", { id: "a", decision: { _tag: "Decline", reason: "No." } })
    expect(play.break().state._tag).toBe("BackingOff")
  })
})
