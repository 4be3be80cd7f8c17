import { describe, expect, it } from "@effect/vitest"
import { fingerprint, normalise } from "../src/internal/history/repair.ts"
import { finder } from "../src/internal/request/blobs.ts"
import { historyEntries } from "../src/internal/request/rootMessages.ts"
import { assistant, textOf, user } from "../src/Message.ts"

const calls = (...ids) => ({
  role: "assistant",
  content: ids.map((id) => ({ type: "tool-call", id, name: "lookup", args: { id } })),
})
const result = (id, text) => ({ role: "tool", id, name: "", content: [{ type: "text", text }], isError: false })
const outline = (transcript) => normalise(transcript).messages.map((message) => [message.role, textOf(message)])

describe("a history", () => {
  it("has each result put after its own call, whatever order they came in", () => {
    expect(outline([calls("a"), calls("b"), result("b", "B"), user("more"), result("a", "A")])).toEqual([
      ["assistant", ""],
      ["tool", "A"],
      ["tool", "B"],
      ["user", "more"],
    ])
  })

  it("marks a call without a result as interrupted, even when a later call reuses its id", () => {
    const { messages } = normalise([calls("a"), user("again"), calls("a"), result("a", "second")])
    expect([messages[1].isInterrupted, textOf(messages[4])]).toEqual([true, "second"])
  })

  it("turns an orphan or a second result into labelled text", () => {
    const { messages, orphans } = normalise([
      calls("a"),
      result("a", "first"),
      result("a", "second"),
      result("z", "stray"),
    ])
    expect(messages.map(({ role }) => role)).toEqual(["assistant", "tool", "assistant", "assistant"])
    expect([textOf(messages[1]), orphans]).toEqual(["first", ["a", "z"]])
    expect(textOf(messages[3])).toMatch(/^\[Result of an earlier call.*\nstray$/)
  })

  it("gives a foreign id the same safe form on the call and on its result", () => {
    const [call, answer] = normalise([calls("call|fc"), result("call|fc", "")]).messages
    expect(answer.id).toBe(call.content[0].id)
    expect(answer).toMatchObject({
      id: expect.stringMatching(/^call_fc_[0-9a-f]{16}$/),
      name: "lookup",
      isError: false,
    })
  })

  it("loses its empty messages", () => {
    expect(outline([user(" \n"), assistant(""), user("hi")])).toEqual([["user", "hi"]])
  })

  it("keeps its fingerprint when trimmed, regrouped or stripped of reasoning, but not when edited", () => {
    const thought = { role: "assistant", content: [{ type: "thinking", text: "hm" }] }
    const original = fingerprint([user("hi "), thought, assistant("one "), assistant("two\n")])
    expect(fingerprint([user("hi"), assistant("one two")])).toBe(original)
    expect(fingerprint([user("hi"), assistant("one too")])).not.toBe(original)
  })

  it("replays a tool's image after the whole batch, and does not count it towards the size", () => {
    const image = { type: "image", mediaType: "image/png", data: new Uint8Array(30_000) }
    const blobs = new Map()
    const { ids, bytes } = historyEntries(
      normalise([calls("a", "b"), { ...result("a", ""), content: [image] }, result("b", "B")]).messages,
      blobs,
    )
    const found = ids.map((id) => finder([blobs])(id.toString("hex")))
    const json = found.map((blob) => JSON.parse(typeof blob === "function" ? blob() : blob))
    expect(json.map(({ role }) => role)).toEqual(["assistant", "tool", "tool", "user"])
    expect(json[3].content[1].image).toBe(`data:image/png;base64,${"A".repeat(40_000)}`)
    expect(bytes).toBeLessThan(1000)
  })

  it("writes a user's entry as JSON.stringify does, so that its id stays the same", () => {
    const [text, mediaType] = ['é "😀"\n\ud800', 'image/"é"']
    const blobs = new Map()
    const image = { type: "image", mediaType, data: Uint8Array.of(1, 2, 3) }
    historyEntries([{ role: "user", content: [{ type: "text", text }, image] }], blobs)
    const content = [
      { type: "text", text },
      { type: "image", image: `data:${mediaType};base64,AQID`, mediaType },
    ]
    expect([...blobs.values()].map((make) => String(make()))).toEqual([JSON.stringify({ role: "user", content })])
  })
})

it("sends an answer that a host kept delta by delta as the one text that it was", () => {
  const content = ["Hel", "lo"].map((text) => ({ type: "text", text }))
  expect(normalise([{ role: "assistant", content }]).messages).toEqual([
    { role: "assistant", content: [{ type: "text", text: "Hello" }] },
  ])
})
