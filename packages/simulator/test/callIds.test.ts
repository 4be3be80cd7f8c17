import { expect, it } from "vitest"
import { entry, play, resume, say, tool } from "./support.ts"

const tools = [tool("add")]
const add = (id, a, more) => ({ type: "call", id, name: "add", args: { a, b: 1 }, ...more })

it("sends calls under a shared id or none, and logs each with its answer", async () => {
  const steps = [add("x", 1, { wireId: "same" }), add("y", 2, { wireId: "same" }), add("z", 3, { wireId: "" })]
  const { of, text, log } = await play([...steps, say("{{x}} {{y}} {{z}}")], { tools }, { isPlain: true })
  expect(of("mcpArgs").map(({ toolCallId }) => toolCallId)).toEqual(["same", "same", ""])
  expect(text).toBe("2 3 4")
  expect(log.calls.map(({ id, wireId, place, answer }) => [id, wireId, place, answer.text])).toEqual([
    ["x", "same", 0, "2"],
    ["y", "same", 1, "3"],
    ["z", "", 2, "4"],
  ])
})

it("resends a request with no announcement, and counts it once", async () => {
  const { of } = await play([add("x", 1), add("x", 1, { isResent: true })], { tools })
  expect(["partialToolCall", "toolCallStarted", "mcpArgs"].map((kind) => of(kind).length)).toEqual([1, 1, 2])
  expect(of("toolRequestsListed")).toMatchObject([{ callCount: 1 }])
})

const done = (toolCallId, a) => [
  { role: "assistant", content: [{ type: "tool-call", toolCallId, toolName: "add", args: { a, b: 1 } }] },
  { role: "tool", content: [{ type: "tool-result", toolCallId, toolName: "add", result: `old ${a}` }] },
]

it.each(["same", ""])("resumes calls with the id %j after those that the history holds", async (wireId) => {
  const steps = [add("x", 1, { wireId }), add("y", 1, { wireId }), add("z", 1, { wireId }), say("{{x}}, {{y}}, {{z}}")]
  const history = [entry("system", ""), entry("user", "add"), ...done("first", 1), ...done("second", 1)]
  expect((await play(steps, { tools, history, ...resume })).text).toBe("old 1, old 1, 2")
})

it("does not say again what it said before a listing of resources, whose exec has no id", async () => {
  const steps = [say("First."), { type: "list-resources" }, say("Second."), say("Third.")]
  const history = [
    entry("system", ""),
    entry("user", "list"),
    entry("assistant", "First."),
    ...done("made-up", 1),
    entry("assistant", "Second."),
  ]
  expect((await play(steps, { tools, history, ...resume })).text).toBe("Third.")
})
