import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { Agent, NodeAgent, Policy } from "@caretwire/agent"
import { Credentials } from "@caretwire/auth"
import { Simulator } from "@caretwire/simulator"
import { Effect, Layer, Stream } from "effect"
import { describe, expect, it } from "vitest"
import { open } from "../../../tools/test/workspace/support.ts"
import { say } from "./support.ts"

const OLD = Array.from({ length: 40 }, (_, n) => `line ${n + 1};\n`).join("")
const MINE = OLD.replace("line 5;", "mine;")
const REWRITE = OLD.replace("line 30;", "thirty;")

const read = (more = {}) => ({ type: "read", path: "f", ...more })
const write = (text, more = {}) => ({ type: "write", path: "f", text, ...more })
const edit = (oldText, newText, more = {}) => ({ type: "edit", path: "f", oldText, newText, ...more })
const remove = { type: "delete", path: "f" }

/** Each turn has a Layer of its own and gets the history as JSON, as in a new process. */
const converse = async (files, settings = {}) => {
  const folder = await open(files, { allow: ["write"] })
  const talk = { ...folder, history: [], events: [], save: (text) => writeFileSync(folder.at("f"), text) }
  /** The results of the calls: "ok", or the error's text. */
  talk.turn = async (calls, options = {}) => {
    const steps = [...calls.flatMap((batch) => [batch, { type: "await" }].flat()), say("done")]
    const events = await Agent.stream({
      prompt: "hi",
      workspace: folder.workspace,
      history: talk.history,
      ...options,
    }).pipe(
      Stream.runCollect,
      Effect.provide(
        Layer.provideMerge(NodeAgent.layerMemory(settings), Simulator.layer({ replies: [{ steps }], callGapMs: 0 })),
      ),
      Effect.runPromise,
    )
    talk.events.push(...events)
    talk.history = JSON.parse(JSON.stringify([...talk.history, ...events.at(-1).messages]))
    const results = events.filter(({ type }) => type === "tool-result")
    return results.map(({ isError, content }) => (isError ? content[0].text : "ok"))
  }
  return talk
}

const REFUSED = expect.stringMatching(/after you last read or wrote it.*Read it again/)

describe("after the user has changed a file that the model read", () => {
  const changed = async (options) => {
    const talk = await converse({ f: OLD })
    await talk.turn([read()], options)
    talk.save(MINE)
    return talk
  }

  it.each([
    ["a rewrite", write(REWRITE)],
    ["a pi_write", write(REWRITE, { form: "pi" })],
    ["a deletion", remove],
  ])("%s fails, also when it is tried again, until the file is read", async (_, call) => {
    const { turn, saved } = await changed()
    expect(await turn([call, call])).toEqual([REFUSED, REFUSED])
    expect(saved("f")).toBe(MINE)
    expect(await turn([read(), call])).toEqual(["ok", "ok"])
  })

  it.each([{}, { form: "pi" }])("an edit elsewhere keeps the change, which stays unseen (%j)", async (form) => {
    const { turn, saved } = await changed()
    expect(await turn([edit("line 30;", "thirty;", form), write(REWRITE)])).toEqual(["ok", REFUSED])
    expect(saved("f")).toBe(MINE.replace("line 30;", "thirty;"))
  })

  it("a read that was asked for together with the rewrite comes too late", async () => {
    const { turn, saved } = await changed()
    expect([await turn([[read(), write(REWRITE)]]), saved("f")]).toEqual([["ok", REFUSED], MINE])
  })

  it("the same write succeeds after a new read, though every call has one id", async () => {
    const { turn } = await changed()
    const calls = [write(REWRITE), read(), write(REWRITE)].map((call) => ({ ...call, id: "call_0" }))
    expect(await turn(calls)).toEqual([REFUSED, "ok", "ok"])
  })

  it("an edit that matches nothing shows the model nothing", async () => {
    const { turn } = await changed()
    expect((await turn([edit("line 5;", "five;"), write(REWRITE)]))[1]).toEqual(REFUSED)
  })

  it("a range shows only the changes in it, and the refusal names the lines", async () => {
    const { turn } = await changed()
    expect((await turn([read({ offset: 20, limit: 5 }), write(REWRITE)]))[1]).toMatch(/lines 4 to 6/)
    expect(await turn([read({ offset: 4, limit: 3 }), write(REWRITE)])).toEqual(["ok", "ok"])
  })

  it("any name of the file counts", async () => {
    const { turn, at } = await changed()
    symlinkSync("f", at("link"))
    expect(await turn([write(REWRITE, { path: at("f") }), write(REWRITE, { path: "link" })])).toEqual([
      REFUSED,
      REFUSED,
    ])
  })

  it("a read counts though its copy in the history was cut, or a summary has replaced it", async () => {
    const talk = await changed({ limits: { resultBytes: 200 } })
    talk.history.push({ role: "user", content: [say("A summary.")], summary: { keeps: 0 } })
    expect(await talk.turn([edit("line 31;", "x;"), write(REWRITE)])).toEqual(["ok", REFUSED])
  })

  it("a history that has lost its start asks for a new read", async () => {
    const talk = await converse({ f: OLD })
    await talk.turn([read()])
    const start = talk.history.length
    await talk.turn([edit("line 9;", "nine;")])
    talk.history = talk.history.slice(start)
    expect(await talk.turn([write(REWRITE), read(), write(REWRITE)])).toEqual([REFUSED, "ok", "ok"])
  })
})

describe.each([
  ["was never resumed", () => []],
  ["was interrupted", ({ id, name }) => [{ role: "tool", id, name, content: [], isError: true, isInterrupted: true }]],
])("after a change to a file that the model never read, whose turn %s", (_, resultOf) => {
  const SAVED = REWRITE.replace("line 5;", "mine;")
  const PI_EDIT = edit("line 30;", "thirty;", { form: "pi" })
  /** The change is made, and its result is lost. */
  const cutOff = async (talk, call) => {
    await talk.turn([{ ...call, id: "call_0" }])
    const at = talk.history.findLastIndex(({ role }) => role === "tool")
    talk.history = [...talk.history.slice(0, at), ...resultOf(talk.history[at])]
  }
  const saved = async (call) => {
    const talk = await converse({ f: OLD })
    await cutOff(talk, call)
    talk.save(SAVED)
    return talk
  }

  it.each([
    ["a direct write", write(REWRITE, { form: "direct" })],
    ["a rewrite", write(REWRITE)],
    ["a pi_edit", PI_EDIT],
    ["a deletion", remove],
  ])("the user's save outlasts any write under any name, if that was %s", async (_, call) => {
    const talk = await saved(call)
    symlinkSync("f", talk.at("link"))
    const calls = [
      write(OLD, { id: "call_0" }),
      write(OLD, { form: "direct", path: "./f" }),
      write(OLD, { form: "pi", path: "link" }),
      { ...remove, path: talk.at("f") },
    ]
    expect([await talk.turn(calls), talk.saved("f")]).toEqual([calls.map(() => REFUSED), SAVED])
    expect(await talk.turn([write(OLD, { path: "other" }), read(), write(OLD)])).toEqual(["ok", "ok", "ok"])
  })

  it("a pi_edit does not make the save count as seen", async () => {
    const { turn } = await saved(PI_EDIT)
    expect(await turn([edit("line 9;", "nine;", { form: "pi" }), write(OLD)])).toEqual(["ok", REFUSED])
  })

  it("nor does a second edit that is cut off, or a read of other lines", async () => {
    const talk = await saved(edit("line 30;", "thirty;"))
    await cutOff(talk, edit("line 20;", "twenty;"))
    expect(await talk.turn([write(OLD), read({ offset: 15 }), write(OLD)])).toEqual([REFUSED, "ok", REFUSED])
  })
})

it("a write whose result was withheld still counts as made", async () => {
  const { turn, save } = await converse({})
  await turn([write(OLD)], { around: (_, next) => Effect.as(next(), Policy.decline("No.")) })
  save(MINE)
  expect(await turn([write(REWRITE)])).toEqual([REFUSED])
})

it("a file that the user has deleted or created is not brought back or replaced unseen", async () => {
  const { turn, save, at } = await converse({})
  await turn([write(OLD)])
  rmSync(at("f"))
  expect([await turn([write(REWRITE)]), existsSync(at("f"))]).toEqual([[REFUSED], false])
  await turn([read()])
  save(MINE)
  expect(await turn([write(REWRITE)])).toEqual([REFUSED])
  save(Buffer.of(0, 255))
  expect((await turn([remove, read(), remove, write(OLD)])).with(1, "")).toEqual([REFUSED, "", "ok", "ok"])
})

it("the model's own edits are seen, and each adds little to the history", async () => {
  const long = Array.from({ length: 2_000 }, (_, n) => `line ${n};\n`).join("")
  const talk = await converse({ f: long })
  const edits = [1, 700, 1_900].map((n) => edit(`line ${n};`, "x;"))
  expect(await talk.turn([read(), ...edits, write("new\n"), remove])).toEqual(Array(6).fill("ok"))
  const sizes = talk.history.flatMap(({ memo }) => (memo?.seen ? JSON.stringify(memo.seen).length : []))
  expect(sizes.map((size) => size < 200)).toEqual([false, true, true, true, true, true])
})

describe.each([
  [
    "access token",
    "eyJhbGciOiJub25lIn0.eyJzdWIiOiJxdWluY2UtYW5kLXBsdW0ifQ.c2lnbmVkLWJ5LW5vYm9keQ",
    Credentials.layerToken,
  ],
  ["API key", "key_0123456789abcdef0123456789abcdef", Credentials.layerApiKey],
])("a file that holds the %s", (_, secret, layer) => {
  const text = `key=${secret}\nplum\nagain ${secret}\n`
  const holding = () => converse({ f: text }, { credentials: layer(secret) })

  it.each([{}, { form: "pi" }])("is edited, and no event, diff or history has it (%j)", async (form) => {
    const talk = await holding()
    const asked = []
    const policy = (call) => Effect.sync(() => (asked.push(call), Policy.allow))
    const calls = [read(), { type: "grep", pattern: "key" }, edit("plum", "pear", form)]
    expect(await talk.turn(calls, { policy })).toEqual(["ok", "ok", "ok"])
    expect(talk.saved("f")).toBe(text.replace("plum", "pear"))
    expect(asked.at(-1).diff).toContain("+pear")
    expect(JSON.stringify([talk.events, asked])).not.toContain(secret.slice(-20))
  })

  it("keeps it through a rewrite, and gives it to no other file", async () => {
    const talk = await holding()
    await talk.turn([read()])
    const shown = talk.events.find(({ type }) => type === "tool-result").content[0].text
    expect(await talk.turn([write(`# note\n${shown}`), write(shown, { path: "copy" })])).toEqual([
      "ok",
      expect.stringMatching(/stands for a credential/),
    ])
    expect([talk.saved("f"), existsSync(talk.at("copy"))]).toEqual([`# note\n${text}`, false])
  })
})

it("a huge file is not rewritten from the cut copy that a later request replays", async () => {
  const talk = await converse({ f: OLD })
  await talk.turn([read()], { limits: { resultBytes: 300 } })
  const cut = talk.history.find(({ role }) => role === "tool").content[0].text
  const refused = expect.stringMatching(/not changed.*Read that part again/)
  expect(await talk.turn([write(cut), write(cut, { path: "moved" })])).toEqual([refused, refused])
  expect([talk.saved("f"), existsSync(talk.at("moved"))]).toEqual([OLD, false])
  talk.save(cut)
  expect(await talk.turn([read(), edit("line 1;", "one;")])).toEqual(["ok", "ok"])
})
