import { fromBinary } from "@bufbuild/protobuf"
import * as AgentV1 from "@caretwire/protocol/AgentV1"
import { describe, expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { toOutput } from "../src/internal/builtins/registry.ts"
import { lastTurn, merge, normalise } from "../src/internal/history/repair.ts"
import { Message, user } from "../src/Message.ts"
import { wakeAt } from "../src/shared/TurnMachine.ts"
import { Play, server } from "./support/machine.ts"

const Stored = Schema.fromJsonString(Schema.toCodecJson(Schema.Array(Message)))
const throughStore = (messages) => Schema.decodeSync(Stored)(Schema.encodeSync(Stored)(messages))
const EVERYTHING = { workspaceAllows: ["write", "shell"] }

const readText = (bytes) => fromBinary(AgentV1.ReadSuccessSchema, bytes).output.value

let execs = 0
const exec = (name, value) => server.exec(++execs, name, value)
const tool = (id, n = 0) => server.call(++execs, id, { n })
const read = (toolCallId, path = "f") => exec("readArgs", { path, toolCallId })
const write = (toolCallId, fileText) => exec("writeArgs", { path: "f", fileText, toolCallId })
const shell = (toolCallId, command = "test") => exec("shellArgs", { command, toolCallId })
const remove = (toolCallId) => exec("deleteArgs", { path: "g", toolCallId })
const update = (stage) => (callId, kind) =>
  server.update(stage, {
    callId,
    toolCall: { tool: { case: kind, value: kind === "mcpToolCall" ? {} : new Uint8Array() } },
  })
const [started, completed] = [update("toolCallStarted"), update("toolCallCompleted")]

const running = (play) => play.of("RunCall").map(({ call }) => call.id)
const sentText = (play) =>
  JSON.stringify(play.sent, (_, value) => {
    if (typeof value === "bigint") return String(value)
    return value instanceof Uint8Array ? Buffer.from(value).toString() : value
  })

/** A machine with a workspace of one file, which carries out every call that starts. */
class World {
  file = "one\ntwo\n"
  ran = []
  heard = ""
  earlier = []

  constructor(resume = undefined, config = {}) {
    Object.assign(this, { how: resume, config: { ...EVERYTHING, ...config } })
    this.play = new Play(this.config)
  }

  outcomeOf(request) {
    const [totalLines, bytes] = [2, 8]
    if (request._tag === "Read")
      return { _tag: "Read", result: { content: { type: "text", text: this.file }, totalLines, bytes } }
    if (request._tag === "Grep") return { _tag: "Grepped", folder: "/", result: { files: [], isTruncated: false } }
    if (request._tag === "Shell") {
      const output = [{ stream: "stdout", text: this.file }]
      const result = { output, exit: { _tag: "Exited", code: 0 }, durationMs: this.ran.length }
      return { _tag: "Ran", result: { ...result, hasChangedFiles: request.command === "make" } }
    }
    Object.assign(this, { file: request.content, basis: request.basis })
    return { _tag: "Written", result: { diff: "a change", totalLines, bytes } }
  }

  /** Gives how many calls ran. */
  ask(...frames) {
    const { play, ran } = this
    const before = ran.length
    const todo = play.receive(...frames).of("RunCall")
    this.heard = sentText(play)
    for (const { call, job } of todo) {
      ran.push(call.name)
      const builtin = job.builtin && this.outcomeOf(job.builtin.request)
      play.settle(
        call.id,
        this.result ?? `result ${ran.length}`,
        builtin && { ...toOutput(job.builtin.request, builtin), builtin },
      )
      this.heard += sentText(play)
      todo.push(...play.of("RunCall"))
    }
    return ran.length - before
  }

  /** As the service does: the new text is made from whatever the read gave. */
  edit(id, from, to, isAnnounced = true) {
    this.ask(...(isAnnounced ? [started(id, "editToolCall")] : []), read(id))
    const seen = this.play.sent.find(({ value }) => value.message?.case === "readResult").value.message.value.result
      .value

    return this.ask(write(id, readText(seen).replace(from, to)))
  }

  resume() {
    if (this.how === "in the same process") return (this.play.break().reconnect(), this)
    this.earlier = throughStore(merge([...this.earlier, ...this.play.input("Cancel").recorded]))
    this.play = new Play({ ...this.config, results: this.earlier })
    return this
  }
}

describe("within one Run", () => {
  it("an edit's write takes its own read, and not one of two plain reads before it", () => {
    const world = new World()
    world.ask(...["readToolCall", "readToolCall", "editToolCall"].flatMap((kind) => [started("x", kind), read("x")]))
    world.ask(write("x", "ONE\ntwo\n"))
    expect(world.ask(shell("s"))).toBe(1)
  })

  it("an edit that is sent again while its write runs gets the old text, and is made once", () => {
    const world = new World()
    world.ask(started("x", "editToolCall"), read("x"))
    world.play.receive(write("x", "one!\ntwo\n"))
    expect([world.ask(read("x")), world.heard]).toEqual([0, expect.stringContaining("one\\ntwo")])
    expect(running(world.play.receive(write("x", "one!\ntwo\n")).settle("x"))).toEqual([])
  })

  it.each([
    ["still runs", () => []],
    ["has ended since", (world) => (world.play.settle("x"), [tool("t")])],
  ])("an edit that is announced again while its write runs is made once, if that write %s", (_, between) => {
    const world = new World()
    world.ask(started("x", "editToolCall"), read("x"))
    world.play.receive(write("x", "one!\ntwo\n"))
    world.file = "one!\ntwo\n"
    expect([world.ask(started("x", "editToolCall"), read("x")), world.heard]).toEqual([
      0,
      expect.stringContaining("one\\ntwo"),
    ])
    world.ask(...between(world), write("x", "one!\ntwo\n"))
    const calls = world.play.recorded.flatMap(({ role, content }) => (role === "assistant" ? content : []))
    expect(calls.filter(({ name }) => name === "edit" || name === "write").map(({ id }) => id)).toEqual(["x"])
  })

  it("a write with a start of its own leaves an edit its read and its place", () => {
    const world = new World()
    world.ask(started("x", "editToolCall"), read("x"))
    expect(world.ask(started("x", "editToolCall"), write("x", "new"))).toBe(0)
    world.ask(write("x", "ONE\ntwo\n"))
    expect([world.ran, world.file]).toEqual([["read", "edit", "write"], "new"])
  })

  it("a rewrite does not build on the read of another call under its id", () => {
    const [one, other] = [new World(), new World()]
    one.edit("x", "one", "ONE")
    one.play.receive(read("r", "g"), write("x", "new"))
    other.ask(started("x", "readToolCall"), read("x"))
    other.ask(started("x", "editToolCall"), write("x", "new"))
    for (const { play } of [one, other])
      expect(play.recorded.findLast(({ role }) => role === "assistant").content[0].name).toBe("write")
  })

  it("a read that is asked for behind an edit, under its id, shows that edit", () => {
    const world = new World()
    expect(world.ask(started("x", "editToolCall"), read("x"), started("x", "readToolCall"), read("x"))).toBe(1)
    expect([world.ask(write("x", "ONE\ntwo\n")), world.heard]).toEqual([2, expect.stringContaining("ONE")])
  })

  it("an edit that shares an earlier edit's read keeps its own place", () => {
    const world = new World()
    world.ask(...[..."xyx"].flatMap((id) => [started(id, "editToolCall"), read(id)]))
    world.ask(write("x", "1\ntwo\n"), write("x", "one\n2\n"))
    expect(world.ran).toEqual(["read", "edit", "read"])
    expect([world.ask(write("y", "1\ntwo\nthree\n")), world.file]).toEqual([2, "one\n2\n"])
  })

  it.each(["editToolCall", "shellToolCall", "readToolCall"])(
    "the completion of another %s under its id leaves an edit whole",
    (kind) => {
      const world = new World()
      world.edit("x", "one", "ONE")
      world.ask(started("x", "editToolCall"), read("x"))
      world.ask(completed("x", kind), write("x", "ONE\nTWO\n"), started("x", "editToolCall"), read("x"))
      world.ask(completed("x", kind), write("x", "new\n"))
      const results = world.play.recorded.filter(({ role }) => role === "tool")
      expect(results.map(({ name, isError }) => [name, isError])).toEqual([1, 2, 3].map(() => ["edit", false]))
    },
  )

  it.each([
    ["nothing", [], 0],
    ["a heartbeat", [server.update("heartbeat")], 0],
    ["the call's completion", [completed("a", "mcpToolCall")], 0],
    ["text", [server.text("Again.")], 1],
    ["thinking", [server.thinking("Again.")], 1],
    ["a new announcement", [started("a", "mcpToolCall")], 1],
    ["another call", [tool("b")], 1],
  ])("an equal call after %s runs as the rule says", (_, between, runs) => {
    const world = new World()
    world.ask(tool("a"))
    world.ask(...between)
    expect(world.ask(tool("a"))).toBe(runs)
  })

  it("a running call is repeated whatever came between, unless it has no id", () => {
    expect(running(new Play().receive(tool("a"), server.text("x"), tool("b", 1), tool("a")))).toEqual(["a", "b"])
    expect(running(new Play().receive(tool(""), tool("")))).toHaveLength(2)
  })
})

describe.each(["in the same process", "in another process"])("after a resume %s", (how) => {
  const after = (...batches) => {
    const world = new World(how)
    for (const frames of batches) world.ask(...frames)
    return world.resume()
  }

  it("a call with an id of its own is repeated once in each Run, however old it is", () => {
    const world = after([tool("a")], [tool("b")])
    expect([world.ask(tool("a")), world.heard.includes("result 1")]).toEqual([0, true])
    expect([world.resume().ask(tool("a")), world.ask(tool("a"))]).toEqual([0, 1])
  })

  it.each([
    ["shared", "call_0"],
    ["missing", ""],
  ])("only the last batch is repeated under a %s id", (_, id) => {
    const world = after([tool(id, 1)], [tool(id, 2), tool(id, 3)])
    expect([3, 2, 1, 2].map((n) => world.ask(tool(id, n)))).toEqual([0, 0, 1, 1])
  })

  it("equal calls without ids are matched one to one", () => {
    const world = after([tool(""), tool("")])
    expect([1, 2, 3].map(() => [world.ask(tool("")), /result \d/.exec(world.heard)[0]])).toEqual([
      [0, "result 1"],
      [0, "result 2"],
      [1, "result 3"],
    ])
  })

  it("a batch that a break cut in two stays one", () => {
    const world = after([tool("", 1)])
    expect(world.ask(tool("", 1), tool("", 2))).toBe(1)
    expect(world.resume().ask(tool("", 1), tool("", 2))).toBe(0)
  })

  it("a call that was repeated beside a new one is still of the last batch at the next break", () => {
    const world = after([tool("x", 1)], [tool("x", 2)])
    expect(world.ask(tool("x", 1), tool("x", 2))).toBe(1)
    expect(world.resume().ask(tool("x", 1), tool("x", 2))).toBe(0)
  })

  it("calls that were announced together are one batch, though the first ended before the second came", () => {
    const world = after(
      [started("a", "mcpToolCall"), tool("a", 1)],
      [started("a", "mcpToolCall"), started("b", "mcpToolCall"), tool("a", 2)],
      [tool("b")],
    )
    expect(world.ask(tool("a", 2))).toBe(0)
  })

  it("a call is known under the id that the history gave it", () => {
    expect(after([tool("a", 1)], [tool("a", 2)], [tool("b")]).ask(tool("a_2", 2))).toBe(0)
  })

  it("a command's repeat gets the very answer that it got", () => {
    const world = new World(how)
    const withoutIds = () => world.heard.replace(/^\[\]|"id":\d+|exec-\d+/g, "")
    world.ask(shell("a"))
    const first = withoutIds()
    expect([world.resume().ask(shell("a")), withoutIds()]).toEqual([0, first])
  })

  it("a repeat is said to be out of date after a file has changed, but a read's text stays exact", () => {
    const grep = () => exec("grepArgs", { pattern: "x", toolCallId: "g" })
    const world = after([tool("t")], [shell("s")], [grep()], [read("r")], [write("w", "new")], [tool("u")])
    const notes = [tool("t"), shell("s"), grep(), tool("u"), read("r")].map((frame) => [
      world.ask(frame),
      world.heard.includes("out of date"),
    ])
    expect(notes).toEqual([true, true, true, false, false].map((isNoted) => [0, isNoted]))
    expect(world.heard).toContain("one\\ntwo\\n")
  })

  it.each([true, false])("a finished edit is made once (announced: %s)", (isAnnounced) => {
    const world = new World(how)
    for (const [id, word] of [
      ["a", "one"],
      ["b", "two"],
    ])
      world.edit(id, word, `${word}!`, isAnnounced)
    world.resume()
    expect([world.edit("b", "two", "two!", isAnnounced), world.edit("a", "one", "one!", isAnnounced)]).toEqual([0, 0])
    expect(world.file).toBe("one!\ntwo!\n")
  })

  it("a different edit under the same id has the old text as its basis, and the next one reads afresh", () => {
    const world = new World(how)
    world.edit("call_0", "one", "ONE")
    expect([world.resume().edit("call_0", "two", "TWO"), world.basis]).toEqual([1, "one\ntwo\n"])
    world.file = "ONE\nTWO\n"
    expect([world.edit("call_0", "TWO", "2"), world.basis]).toEqual([1, "ONE\nTWO\n"])
  })

  it("two edits of one file under one id in one batch each build on their read, and are each made once", () => {
    const world = new World(how)
    const both = () => [
      world.ask(started("x", "editToolCall"), read("x"), started("x", "editToolCall"), read("x")),
      world.ask(write("x", "1\ntwo\n"), write("x", "one\n2\n")),
    ]
    expect([both(), world.basis]).toEqual([[1, 2], "one\ntwo\n"])
    world.resume()
    expect(both()).toEqual([0, 0])
  })

  it("a rewrite is made once, though its read is given the old text of the edit before it", () => {
    const world = new World(how)
    world.ask(started("x", "editToolCall"), read("x"))
    world.ask(write("x", "ONE\ntwo\n"), started("x", "editToolCall"))
    world.ask(read("x"))
    world.ask(write("x", "one\n2\n"))
    expect([world.ran, world.basis]).toEqual([["read", "edit", "read", "edit"], "ONE\ntwo\n"])
    world.resume().ask(started("x", "editToolCall"), read("x"))
    expect(world.ask(write("x", "one\n2\n"))).toBe(0)
  })

  describe.each([
    ["far apart", ["b\n", "b\nnew\n"], ["g\n", "g\nlast\n"]],
    ["on neighbouring lines", ["b", "b!"], ["c", "c?"]],
    ["within their lines", ["b", "b, more"], ["g", "(g)"]],
    ["that add lines at one place", ["c\n", "1\n2\nc\n"], ["c\n", "3\nc\n"]],
    ["that add the same line", ["b\n", "b\nnew\n"], ["g\n", "g\nnew\n"]],
  ])("two edits %s under one id", (_, first, second) => {
    const open = (world) => {
      world.ask(started("x", "editToolCall"), read("x"))
      const answer = world.play.sent.find(({ value }) => value.message?.case === "readResult")
      return readText(answer.value.message.value.result.value)
    }
    const made = () => {
      const world = Object.assign(new World(how), { file: [..."abcdefgh", ""].join("\n") })
      world.ask(write("x", open(world).replace(...first)), started("x", "editToolCall"))
      world.ask(read("x"))
      world.ask(write("x", world.file.replace(...second)))
      return world.resume()
    }

    it("are each made once, if they are asked for again in the other order", () => {
      const world = made()
      expect([world.edit("x", ...second), world.edit("x", ...first), world.ran.length]).toEqual([0, 0, 4])
    })

    it.each(["slice", "toReversed"])("are each made once, if both reads come before the writes (%s)", (order) => {
      const world = made()
      const writes = [second, first].map((edit) => write("x", open(world).replace(...edit)))
      expect(writes[order]().map((frame) => world.ask(frame))).toEqual([0, 0])
    })

    it("do not hide new edits that add the same text elsewhere", () => {
      const world = made()
      const texts = [
        [first, "e"],
        [second, "a"],
      ].map(([[from, to], line]) => open(world).replace(...[from, to].map((text) => text.replace(from[0], line))))
      expect(texts.map((text) => world.ask(write("x", text)))).toEqual([1, 1])
    })
  })

  it("a write that overtakes another under its id builds on its own read", () => {
    const world = new World(how)
    world.edit("x", "one", "ONE")
    world.resume().ask(read("x"), read("x"))
    expect([world.ask(write("x", "ONE\n2\n")), world.basis]).toEqual([1, "ONE\ntwo\n"])
    expect([world.ask(write("x", "one\ntwo\nthree\n")), world.basis]).toEqual([1, "one\ntwo\n"])
  })

  it("a repeated edit is made once, though a write without a read comes between its halves", () => {
    const world = new World(how)
    world.edit("x", "one", "ONE")
    world.resume().ask(started("x", "editToolCall"), read("x"), started("x", "editToolCall"), write("x", "new"))
    expect([world.ask(write("x", "ONE\ntwo\n")), world.ran, world.file]).toEqual([1, ["read", "edit", "write"], "new"])
  })

  it("a write keeps its basis when the write before it was nearer to that basis than to its own", () => {
    const world = new World(how)
    world.edit("x", "one", "ONE")
    world.resume().ask(read("x"), read("x"))
    world.ask(write("x", "ONE\n"))
    expect([world.ask(write("x", "ONE\ntwo\nthree\n")), world.basis]).toEqual([1, "ONE\ntwo\n"])
  })

  it("an edit keeps its basis beside a write that had no read, and when it shares a plain read", () => {
    const [one, other] = [new World(how), new World(how)]
    one.ask(started("x", "editToolCall"), read("x"))
    one.ask(write("x", "new"), write("x", "one\n2\n"))
    other.ask(started("x", "readToolCall"), read("x"), read("x"), read("x"))
    for (const text of ["1\ntwo\n", "one\n2\n"]) other.ask(write("x", text))
    expect([one.basis, other.basis]).toEqual(["one\ntwo\n", "one\ntwo\n"])
  })

  it("a write without a read is repeated, whatever has been read under its id before or since", () => {
    const view = () => [started("x", "readToolCall"), read("x")]
    const rewrite = () => [started("x", "editToolCall"), write("x", "1\ntwo\n")]
    expect(after([...view(), ...rewrite()]).ask(...rewrite())).toBe(0)
    expect(after(view(), [...rewrite(), ...view()]).ask(...rewrite())).toBe(0)
  })

  const afterFailedEdit = () => {
    const world = new World(how)
    world.ask(started("x", "editToolCall"), read("x"))
    world.play
      .receive(write("x", "one!\ntwo\n"))
      .settle("x", "", { isError: true, builtin: { _tag: "Failed", message: "Read it again." } })
    return world.resume()
  }

  it("an edit that failed is repeated as failed, and the edit made in its place is made only once", () => {
    const world = afterFailedEdit()
    expect([world.edit("x", "one", "one!"), world.heard]).toEqual([0, expect.stringContaining("Read it again.")])
    expect([world.edit("x", "one", "one!"), world.resume().edit("x", "one", "one!")]).toEqual([1, 0])
  })

  it.each([
    ["in the same Run", (world) => world],
    ["after another break", (world) => world.resume()],
  ])("an edit that failed is made after a new read, %s", (_, then) => {
    const world = afterFailedEdit()
    world.ask(started("r", "readToolCall"), read("r"))
    expect([then(world).edit("x", "one", "one!"), world.file]).toEqual([1, "one!\ntwo\n"])
  })

  it("an id is shared even if the other call under it failed, or never started", () => {
    const [one, other] = [afterFailedEdit(), new World(how, { limits: { concurrentCalls: 1 } })]
    one.edit("x", "two", "two!")
    one.ask(started("r", "readToolCall"), read("r"))
    one.ask(server.text("Next."), tool("t"))
    other.ask(tool("x", 1))
    other.play.receive(tool("y"), tool("x", 2)).receive(server.abort(execs), server.abort(execs - 1))
    expect([one.resume().edit("x", "two", "two!"), other.resume().ask(tool("x", 1))]).toEqual([1, 1])
  })

  it("an edit that failed does not share its id with the same edit, made from a newer text", () => {
    const world = afterFailedEdit()
    world.file = "one\n2\n"
    world.ask(started("r", "readToolCall"), read("r"))
    world.edit("x", "one", "one!")
    world.ask(server.text("Next."), tool("t"))
    expect([world.resume().edit("x", "one", "one!"), world.file]).toEqual([0, "one!\n2\n"])
  })

  it.each([
    ["make", true],
    ["look", false],
  ])("a repeat is out of date after a command only if that changed a file: %s", (command, isNoted) => {
    const world = after([tool("t")], [shell("s", command)])
    expect([world.ask(tool("t")), world.heard.includes("out of date")]).toEqual([0, isNoted])
    expect([world.ask(shell("s", command)), world.heard.includes("out of date")]).toEqual([0, false])
  })

  it("a read that is announced as one sees an earlier edit under its id", () => {
    const world = new World(how)
    world.edit("call_0", "one", "ONE")
    expect([world.resume().ask(started("call_0", "readToolCall"), read("call_0")), world.heard]).toEqual([
      1,
      expect.stringContaining("ONE"),
    ])
  })

  it("a read is repeated behind a new edit under its id, so that the next such read sees that edit", () => {
    const view = () => [started("x", "readToolCall"), read("x")]
    const world = after(view())
    world.ask(started("x", "editToolCall"), read("x"), ...view())
    expect(world.ask(write("x", "ONE\ntwo\n"))).toBe(1)
    expect([world.ask(...view()), world.heard]).toEqual([1, expect.stringContaining("ONE")])
  })

  it.each([
    ["a call of its own", [started("x", "readToolCall")], [started("x", "editToolCall"), read("x")], 1],
    ["the edit's first half", [], [], 0],
  ])("a read under an edit's id shares that id only if it was announced: %s", (_, announced, own, runs) => {
    const edit = write("x", "one!\ntwo\n")
    const world = after([...announced, read("x")], [tool("t")], own, [edit], [server.text("Next."), tool("u")])
    expect(world.edit("x", "one", "one!")).toBe(runs)
  })

  it("a write whose read came before the break builds on that read", () => {
    const world = after([started("a", "editToolCall"), read("a")])
    expect([world.ask(write("a", "1\ntwo\n")), world.basis]).toEqual([1, "one\ntwo\n"])
  })

  it("a call that was stopped before it started is run, and one that had started is not", () => {
    const world = new World(how, { limits: { concurrentCalls: 1 } })
    const [first, second] = [tool("a"), tool("b")]
    world.play.receive(first, second).receive(server.abort(execs), server.abort(execs - 1))
    expect([world.resume().ask(tool("a")), world.ask(tool("b"))]).toEqual([0, 1])
  })
})

describe("what is stored", () => {
  it("has no memo for an ordinary call", () => {
    const world = new World()
    for (const frames of [[tool("a"), tool("b")], [tool("c")]]) world.ask(...frames)
    expect(JSON.stringify(world.play.recorded)).not.toContain("memo")
  })

  it("holds a file once, however often it is edited", () => {
    const world = new World("in another process")
    world.file = Array.from({ length: 5000 }, (_, n) => `line${n};\n`).join("")
    for (let n = 0; n < 20; n++) world.edit(`e${n}`, `line${n * 200};`, "changed")
    const [file, stored] = [world.file, JSON.stringify(world.resume().earlier)]
    expect(stored.length).toBeLessThan(1.5 * file.length)
    expect([world.edit("e13", "line2600;", "changed"), world.file]).toEqual([0, file])
  })

  it.each(["call_0", "long".repeat(20)])("serves a host's history, which has none (id: %s)", (id) => {
    const world = new World()
    for (const n of [1, 2, 3]) world.ask(tool(id, n))
    const results = JSON.parse(
      JSON.stringify(normalise(world.play.recorded).messages, (key, value) => (key === "memo" ? undefined : value)),
    )
    world.play = new Play({ results })
    expect([3, 2].map((n) => world.ask(tool(id, n)))).toEqual([0, 1])
  })

  it("keeps a turn whole across steering and a summary", () => {
    const turn = [
      user("Go"),
      { ...user("Left"), memo: { isSteering: true } },
      { ...user("So far"), summary: { keeps: 0 } },
    ]
    expect(lastTurn([user("Before"), ...turn])).toEqual(turn)
  })
})

describe("the calls of a batch", () => {
  const wasRead = { builtin: new World().outcomeOf({ _tag: "Read" }) }
  const editThenShell = () =>
    new Play(EVERYTHING).receive(started("e", "editToolCall"), shell("s")).receive(read("e")).settle("e", "", wasRead)

  it("take effect in order, with reads together and commands together", () => {
    const play = new Play(EVERYTHING).receive(
      read("r1"),
      read("r2"),
      shell("s1"),
      shell("s2"),
      remove("d"),
      read("r3"),
      tool("t"),
    )
    expect([running(play), ...["r2", "r1", "s1", "s2", "d"].map((id) => running(play.settle(id)))]).toEqual([
      ["r1", "r2"],
      [],
      ["s1", "s2"],
      [],
      ["d"],
      ["r3", "t"],
    ])
  })

  it("keep their order when their approvals do not", () => {
    const play = new Play({ ...EVERYTHING, hasPolicy: true }).receive(remove("d"), shell("s"))
    const allow = (id) => running(play.input("CallDecided", { id, decision: { _tag: "Allow" } }))
    expect([allow("s"), allow("d"), running(play.settle("d"))]).toEqual([[], ["d"], ["s"]])
  })

  it("wait for an edit from its announcement to its write", () => {
    const play = editThenShell()
    expect([running(play), running(play.receive(write("e", "x"))), running(play.settle("e"))]).toEqual([
      [],
      ["e"],
      ["s"],
    ])
  })

  it("keep their places when they are announced under one id", () => {
    const play = new Play(EVERYTHING).receive(
      started("x", "editToolCall"),
      started("x", "shellToolCall"),
      read("x"),
      shell("x"),
    )
    const steps = [running(play), running(play.settle("x", "", wasRead)), running(play.receive(write("x", "new")))]
    expect([...steps, running(play.settle("x"))]).toEqual([["x"], [], ["x"], ["x_2"]])
  })

  it("keep their order when one has no id, and the next is announced before its exec", () => {
    const next = update("partialToolCall")("s", "shellToolCall")
    const play = new Play(EVERYTHING).receive(next, remove(""), started("s", "shellToolCall"), shell("s"))
    expect(play.of("RunCall").map(({ call }) => call.name)).toEqual(["delete"])
  })

  it("go on when the write will not come", () => {
    expect(running(editThenShell().receive(completed("e", "editToolCall")))).toEqual(["s"])
    expect(running(editThenShell().break())).toEqual(["s"])
    for (const play of [editThenShell(), new Play(EVERYTHING).receive(started("e", "editToolCall"), shell("s"))]) {
      while (running(play).length === 0 && play.now < 60_000) play.wake()
      expect(play.now).toBe(5000)
    }
  })
})

describe("a model in a loop", () => {
  const untilStopped = (world, act) => {
    const warned = []
    for (let n = 1; n <= 60; n++) {
      act(n)
      if (world.heard.includes("times in a row")) warned.push(n)
      if (world.play.ending.error)
        return { stoppedAt: n, firstWarning: warned[0], reason: world.play.ending.error.reason._tag }
    }
    return "never stopped"
  }

  it.each([
    ["tool", (world, n) => world.ask(tool(`c${n}`))],
    ["command", (world, n) => world.ask(shell(`c${n}`))],
    ["read", (world, n) => world.ask(read(`c${n}`))],
    ["edit", (world, n) => ((world.file = "one\n"), world.edit(`c${n}`, "one", "two"))],
  ])("on one %s is warned, and stopped at 25", (_, act) => {
    const world = Object.assign(new World(), { result: "same" })
    expect(untilStopped(world, (n) => act(world, n))).toEqual({ firstWarning: 20, stoppedAt: 25, reason: "CallLimit" })
  })

  it.each([
    ["a repeat", () => tool("a"), 26],
    ["an unknown tool", (n) => server.call(n, `c${n}`, {}, { toolName: "nothing" }), 25],
    ["a query", (n) => server.query(n, "webSearchRequestQuery"), 25],
  ])("on %s is stopped", (_, frame, stoppedAt) => {
    const world = new World()
    expect(untilStopped(world, (n) => world.ask(frame(n)))).toMatchObject({ stoppedAt, reason: "CallLimit" })
  })

  it("is not one whose results change, or who has a higher limit", () => {
    const patient = Object.assign(new World(undefined, { limits: { equalCalls: Infinity } }), { result: "same" })
    for (const world of [new World(), patient])
      expect(untilStopped(world, (n) => world.ask(tool(`c${n}`)))).toBe("never stopped")
  })
})

describe("a person", () => {
  const DEADLINE = { deadlines: { turn: 900 }, canApprove: true }

  it.each([
    ["a call", tool("a"), "CallDecided", { id: "a", decision: { _tag: "Allow" } }],
    ["a query", server.query(1, "webSearchRequestQuery"), "QueryDecided", { id: 1, isApproved: true }],
  ])("may take longer over %s than the turn's deadline, which then goes on", (_, frame, tag, decision) => {
    const play = new Play({ ...DEADLINE, hasPolicy: true })
    play.now = 100
    play.receive(frame)
    while (play.now < 20_000) play.wake()
    const decidedAt = play.now
    expect(wakeAt(play.input(tag, decision).state)).toBe(decidedAt + 800)
    expect(play.wake().ending.error.reason).toEqual({ _tag: "Timeout", deadline: "turn" })
  })

  it("is not waited for when only the workspace decides", () => {
    const play = new Play({ ...DEADLINE, ...EVERYTHING, canAssess: true }).receive(shell("s"))
    expect(play.of("AssessCall")).toHaveLength(1)
    expect(play.wake().ending.error.reason._tag).toBe("Timeout")
  })

  it.each([
    [true, undefined],
    [false, "BuiltinRefused"],
  ])("who declines 14 calls does not end the turn (by a person: %s)", (isByPerson, reason) => {
    const play = new Play({ ...EVERYTHING, hasPolicy: true })
    for (let n = 0; n < 14; n++)
      play
        .receive(shell(`s${n}`, `rm ${n}`))
        .input("CallDecided", { id: `s${n}`, decision: { _tag: "Decline", reason: "No.", isByPerson } })
    expect(play.ending.error?.reason._tag).toBe(reason)
  })
})
