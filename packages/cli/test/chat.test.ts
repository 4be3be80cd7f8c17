import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { readLine } from "../src/chat/slash.ts"
import { makeConsent, readAnswer } from "../src/terminal/consent.ts"
import { Pastes } from "../src/terminal/Pastes.ts"

it.each([
  [" /model  gpt-9 ", { _tag: "Command", name: "model", argument: "gpt-9" }],
  ["/exit", { _tag: "Exit" }],
  ["/modle x", { _tag: "Mistake", message: expect.stringContaining("Did you mean /model?") }],
  ["/new idea: use tabs", { _tag: "Mistake" }],
  ["/constructor", { _tag: "Mistake" }],
  ["/usr/bin/env is missing", { _tag: "Prompt" }],
  ["/tmp is full", { _tag: "Prompt" }],
  ["/exit\nis what I typed", { _tag: "Prompt" }],
])("reads the line %j", (line, wanted) => expect(readLine(line)).toMatchObject(wanted))

it("folds a paste of several lines into one label, and unfolds it whole", () => {
  const pastes = new Pastes()
  const line = `${pastes.fold("short")} ${pastes.fold("a\r$&\r\n\tc\r")} [paste 9: 1 line]`
  expect(line).toBe("short [paste 1: 3 lines] [paste 9: 1 line]")
  expect(pastes.unfold(line)).toBe("short a\n$&\n\tc\n [paste 9: 1 line]")
})

it.each([
  ["2", false, { selected: ["b"] }],
  ["2, 1 2", true, { selected: ["b", "a"] }],
  ["1 2", false, { text: "1 2" }],
  ["0", true, { text: "0" }],
  ["1 but smaller", true, { text: "1 but smaller" }],
])("reads the answer %j to a question", (line, allowsMultiple, wanted) => {
  const options = [
    { id: "a", label: "A" },
    { id: "b", label: "B" },
  ]
  expect(readAnswer({ id: "q", prompt: "", options, allowsMultiple }, line)).toEqual({ id: "q", ...wanted })
})

it("asks again at an empty answer, keeps always to its kind of call, and declines once input has ended", async () => {
  const answers = ["", "a", "n"]
  const policy = makeConsent(() => Effect.sync(() => answers.shift())).policy(() => {})
  const decide = async (access, needsApproval = true) =>
    (await Effect.runPromise(policy({ id: "1", name: "x", args: {}, access, needsApproval })))._tag
  const decisions = [await decide("read", false), await decide("write"), await decide("write")]
  expect([decisions, answers]).toEqual([["Allow", "Allow", "Allow"], ["n"]])
  expect([await decide("shell"), await decide("shell")]).toEqual(["Decline", "Decline"])
})
