import { describe, expect, it } from "@effect/vitest"
import { encodeArgs, Play, server } from "./support/machine.ts"

const count = (callCount) => server.update("toolRequestsListed", { callCount })
const partial = (callId) => server.update("partialToolCall", { callId })
const ownTool = (stage, callId) =>
  server.update(stage, { callId, toolCall: { tool: { case: "webSearchToolCall", value: new Uint8Array() } } })
const status = (play) => play.events.findLast(({ type }) => type === "batch")?.status
const hosted = () => new Play({ reportsBatches: true })
const [a, b, c] = [server.call(1, "a"), server.call(2, "b"), server.call(3, "c")]

describe("a batch of calls", () => {
  it.each([
    ["unknown", "with no sign", [a]],
    ["awaiting", "while a sibling is announced", [partial("b"), a]],
    ["awaiting", "below an early count", [count(3), a, b]],
    ["complete", "at an early count", [count(2), a, b]],
    ["complete", "at a late count", [a, b, count(2)]],
    ["complete", "at a count that includes the service's own call", [ownTool("toolCallStarted", "w"), a, count(2)]],
    [
      "awaiting",
      "if the service's own call was a step before",
      [ownTool("toolCallStarted", "w"), count(1), count(2), a],
    ],
    ["awaiting", "if one exec came twice", [count(2), a, server.call(9, "a")]],
  ])("is %s %s", (expected, _, frames) => {
    expect(status(hosted().receive(...frames))).toBe(expected)
  })

  it("is not ended by the count of the batch before it", () => {
    expect(status(hosted().receive(a).settle("a").receive(count(1), b))).toBe("unknown")
    expect(status(hosted().receive(a, count(1)).settle("a").receive(b, c))).toBe("unknown")
  })

  it("is reported to Steps alone", () => {
    expect(status(new Play().receive(count(1), a))).toBeUndefined()
  })
})

describe("an announced call", () => {
  const idleAt = (play) => {
    while (play.state._tag === "Streaming") play.input("Written").wake()
    return play.now
  }

  it("may take five minutes to write, unless it has completed", () => {
    expect(idleAt(new Play().receive(partial("a")))).toBe(300_000)
    expect(idleAt(new Play().receive(ownTool("toolCallStarted", "w"), ownTool("toolCallCompleted", "w")))).toBe(1000)
  })

  it("lends its arguments to a bare repeat, and not to another call under its id", () => {
    const args = { toolCallId: "a", args: encodeArgs({ say: "x", dryRun: true }) }
    const started = server.update("toolCallStarted", {
      callId: "a",
      toolCall: { tool: { case: "mcpToolCall", value: { args } } },
    })
    expect(new Play().receive(started, a).settle("a").receive(server.call(2, "a")).of("RunCall")).toEqual([])
    const trailed = new Play().receive(server.call(1, "a", { say: "x", dryRun: true })).settle("a")
    expect(trailed.receive(started, server.call(2, "a", { say: "x" })).of("RunCall")[0].call).toMatchObject({
      id: "a_2",
      args: { say: "x" },
    })
  })
})

describe("a call from an earlier Run", () => {
  it("is a repeat on the resume, but only until a new call has come", () => {
    const play = new Play().receive(a).settle("a").receive(b).settle("b").break().reconnect()
    expect(play.receive(a, b).of("RunCall")).toEqual([])
    expect(play.receive(c).settle("c").receive(a).of("RunCall")[0].call.id).toBe("a_2")
  })
})

describe("a call written as text", () => {
  const warnings = (...texts) =>
    new Play()
      .receive(...texts.map(server.text), server.update("turnEnded"))
      .input("Closed")
      .events.map(({ text }) => text)

  it.each([
    [["[TOOL_", "CALL]look", 'up[ARGS]{"q":1}']],
    [['<tool_call>\n{"name": "mcp_caretwire_lookup", "arguments": {}}</tool_call>']],
    [['<invoke name="lookup"><parameter name="q">1</parameter></invoke>']],
    [["<function=lookup>{}</function>"]],
    [['to=functions.lookup {"q":1}']],
  ])("gets a notice: %j", (texts) => {
    expect(warnings(...texts)).toEqual([expect.stringMatching(/lookup as text.*not run/)])
  })

  it("needs both a marker and a tool on offer", () => {
    expect(warnings('I can call lookup with {"q":1}. [TOOL_CALL]other[ARGS]{}')).toEqual([])
  })
})

it("an argument that is not a finite number gives an error result", () => {
  for (const number of [NaN, Infinity]) {
    const bytes = Buffer.alloc(9, 0x11)
    bytes.writeDoubleLE(number, 1)
    const play = new Play().receive(server.call(1, "a", { q: bytes }))
    expect([play.of("RunCall"), play.mcpResults[0].case]).toEqual([[], "error"])
  }
})
