import { expect, it } from "vitest"
import { catchUp } from "../src/internal/runner/catchUp.ts"
import { History } from "../src/internal/runner/History.ts"
import { user } from "../src/Message.ts"
import { allow } from "../src/Policy.ts"

const text = (text) => ({ type: "text", text })
const thinking = (text) => ({ type: "thinking", text })
const reset = (text) => ({ type: "reset", text })
const call = { type: "tool-call", id: "a", name: "work", args: {} }
const outcome = { id: "a", name: "work", content: [text("did")], isError: false }
const result = { type: "tool-result", ...outcome }

const messages = [
  user("go"),
  { role: "assistant", content: [text("One. "), thinking("Hm"), { ...call, memo: { kind: "tool", batch: 1 } }] },
  { role: "tool", ...outcome },
  { role: "assistant", content: [text("Two.")] },
]

const historyOf = (events) => {
  const history = new History()
  events.forEach((event, index) => history.add({ sequence: index + 1, event }))
  return history
}

it.each([
  ["nothing", [], [text("One. "), thinking("Hm"), call, result, text("Two.")]],
  ["half a text", [text("On")], [text("e. "), thinking("Hm"), call, result, text("Two.")]],
  ["half a thought", [text("One. "), thinking("H")], [reset("One. "), thinking("Hm"), call, result, text("Two.")]],
  ["a call", [text("One. "), thinking("Hm"), call], [result, text("Two.")]],
  ["all", [text("One. "), call, result, text("Two.")], []],
  ["text that was not saved", [text("One. "), call, result, text("Two. Three.")], [reset("One. Two.")]],
  ["other text", [text("Uno. "), call, result], [reset(""), text("One. "), text("Two.")]],
])("brings a reader that has %s level with the history, once", (_, shown, missed) => {
  expect(catchUp(historyOf(shown), messages)).toEqual(missed)
  expect(catchUp(historyOf([...shown, ...missed]), messages)).toEqual([])
})

it.each([
  ["a call", 1, [text("One. "), call], [{ ...reset(""), calls: ["a"] }]],
  ["a result", 2, [text("One. "), thinking("Hm"), call, result], [{ ...reset("One. "), calls: ["a"] }, call]],
])("takes back %s that a reader got and the kill kept from the history", (_, saved, shown, missed) => {
  expect(catchUp(historyOf(shown), messages.slice(0, saved))).toEqual(missed)
  expect(catchUp(historyOf([...shown, ...missed]), messages.slice(0, saved))).toEqual([])
  expect(catchUp(historyOf([...shown, ...missed]), messages)).toContainEqual(result)
})

it("gives the result of a call that never started, since a later try is another call", () => {
  const unstarted = [...messages.slice(0, 2), { role: "tool", ...outcome, memo: { neverStarted: true } }]
  expect(catchUp(historyOf([text("One. "), call]), unstarted)).toEqual([result])
})

it("does not apply a decision to a call that has since come to need more", () => {
  const asked = { id: "a", name: "bash", args: { command: "make" }, needs: ["shell"] }
  const history = historyOf([
    { type: "suspended", calls: [asked] },
    { type: "decided", decisions: { a: allow } },
  ])
  expect(history.decisionsFor([asked])).toEqual({ a: allow })
  expect(history.decisionsFor([{ ...asked, needs: ["shell", "network"] }])).toEqual({})
})
