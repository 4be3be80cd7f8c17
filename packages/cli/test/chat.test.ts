import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as NodeWorkspace from "@caretwire/tools/NodeWorkspace"
import * as Permissions from "@caretwire/tools/Permissions"
import * as Effect from "effect/Effect"
import { expect, it, onTestFinished } from "vitest"
import { complete } from "../src/chat/complete.ts"
import { readLine } from "../src/chat/slash.ts"
import { isLateAnswer, makeConsent, readAnswer } from "../src/terminal/consent.ts"
import { Draft } from "../src/terminal/Draft.ts"
import { layout } from "../src/terminal/layout.ts"
import { Pastes } from "../src/terminal/Pastes.ts"

it.each([
  [" /model  gpt-9 ", { _tag: "Command", name: "model", argument: "gpt-9" }],
  ["/exit", { _tag: "Exit" }],
  ["/modle x", { _tag: "Mistake", message: expect.stringContaining("Did you mean /model?") }],
  ["/new idea: use tabs", { _tag: "Mistake" }],
  ["/no-such-skill", { _tag: "Mistake" }],
  ["/constructor", { _tag: "Mistake" }],
  ["/usr/bin/env is missing", { _tag: "Prompt" }],
  ["/tmp is full", { _tag: "Prompt" }],
  ["/exit\nis what I typed", { _tag: "Prompt" }],
])("reads the line %j", (line, wanted) => expect(readLine(line)).toMatchObject(wanted))

it("folds a long paste, or one with tabs, into one label, and unfolds it whole", () => {
  const pastes = new Pastes()
  const line = `${pastes.fold("short\rone")} ${pastes.fold("a\r$&\r\n\tc\r")} [paste 9: 1 line]`
  expect(line).toBe("short\none [paste 1: 3 lines] [paste 9: 1 line]")
  expect(pastes.unfold(line)).toBe("short\none a\n$&\n\tc\n [paste 9: 1 line]")
  expect(pastes.fold("x\n".repeat(7))).toBe("[paste 2: 7 lines]")
})

it("edits any line of a message, and Up never drops one that is not in the history", () => {
  const draft = new Draft(["old\nmessage"])
  const press = (...names) => names.forEach((name) => draft.press("", { name }))
  draft.paste("one\n😀three")
  press("left", "left", "left", "left", "up", "up", "up", "backspace")
  expect(draft.take(true)).toBe("oe\n😀three")
  press("up", "up", "up")
  expect(draft.text).toBe("old\nmessage")
})

it("wraps wide characters whole, and keeps the cursor in view when the message is too tall", () => {
  const view = { above: ["status"], prompt: "> ", text: "ab字字\nc", cursor: 4, below: [] }
  expect(layout(view, 7, 9)).toEqual({ rows: ["status", "> ab字", "字", "  c"], row: 2, column: 2 })
  expect(layout({ ...view, cursor: 0 }, 7, 2)).toEqual({ rows: ["> ab字", "字"], row: 0, column: 2 })
})

it.each([
  ["Y ", 60_000, true],
  ["yes", 500, true],
  ["2", 500, true],
  ["yes", 60_000, false],
  ["n use pnpm", 500, false],
])("takes %j, %i ms after a question, for its answer: %s", (line, ms, wanted) =>
  expect(isLateAnswer(line, ms)).toBe(wanted),
)

it("completes names and paths, finds a file anywhere by its name, and offers no hidden one", async () => {
  const root = mkdtempSync(join(tmpdir(), "caretwire-complete-"))
  onTestFinished(() => rmSync(root, { recursive: true }))
  mkdirSync(join(root, "src"))
  for (const path of [".env", "my notes.md", "src/cart.ts", "src/card.ts"]) writeFileSync(join(root, path), "")
  const tab = (before) =>
    Effect.runPromise(
      Effect.scoped(
        Effect.flatMap(NodeWorkspace.make({ root }), (workspace) => complete(before, ["/model"], workspace)),
      ),
    )
  expect(await tab("/mo")).toEqual({ length: 3, text: "/model ", choices: [] })
  expect(await tab("see @sr")).toEqual({ length: 3, text: "@src/", choices: [] })
  expect(await tab("@src/")).toEqual({ length: 5, text: "@src/car", choices: ["@src/card.ts", "@src/cart.ts"] })
  expect((await tab("@cart")).text).toBe("@src/cart.ts ")
  expect((await tab('@"my n')).text).toBe('@"my notes.md" ')
  for (const before of ["@.en", "@../", "me@sr", "@[x"]) expect(await tab(before)).toBeUndefined()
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

/** A person who gives these answers, and then ends the input. */
const person = (answers, permissions) => {
  const shown = []
  const ask = (about, prompt) =>
    Effect.sync(() => (shown.push([...about.map(({ text }) => text), prompt].join("\n")), answers.shift()))
  const policy = makeConsent(ask).policy(() => {}, permissions)
  const decide = (call) =>
    Effect.runPromise(policy({ id: "1", name: "x", args: {}, needs: [], needsApproval: true, ...call }))
  return { shown, decide }
}
const bash = (command, more) => ({ access: "shell", args: { command }, needs: ["shell"], ...more })

it("takes only its keys for an answer, and declines once input has ended", async () => {
  const { decide, shown } = person(["", "ok", "yes please", "not now", "Y", "no, use pnpm", "w"])
  expect([await decide(bash("ls")), shown.length]).toEqual([{ _tag: "Allow" }, 5])
  expect(await decide(bash("ls"))).toMatchObject({ reason: expect.stringMatching(/said: use pnpm$/), isByPerson: true })
  expect(await decide(bash("ls"))).toEqual({ _tag: "Allow", grant: ["network"] })
  expect(await decide(bash("ls"))).toEqual({ _tag: "Decline", reason: "The user declined it." })
})

it("approves a plan only with a yes, passes on what to change, and shows a plan that is not on the terminal", async () => {
  const [answers, shown] = [["", "sure", "y", "n add tests", "no"], []]
  const ask = (about) => Effect.sync(() => (shown.push(...about.map(({ text }) => text)), answers.shift()))
  const onProposal = makeConsent(ask).onProposal({ hasShown: () => false })
  const plan = { type: "plan", name: "", overview: "", plan: "Do\u001B[8m it", todos: [] }
  const given = await Effect.runPromise(Effect.forEach([1, 2, 3, 4], () => onProposal(plan)))
  expect([given, shown[0]]).toEqual([[true, { revise: "add tests" }, false, false], "Do\\u001b[8m it"])
})

it("keeps always to a command's prefix", async () => {
  const { decide, shown } = person(["a"])
  const tags = []
  for (const command of ["npm test", "npm test -- a.ts", "npm publish", "npm test; rm x"])
    tags.push((await decide(bash(command)))._tag)
  expect(tags).toEqual(["Allow", "Allow", "Decline", "Decline"])
  expect(shown[0]).toContain("Shell(npm test)")
})

it("neither applies nor offers always where a hook wants a person's word", async () => {
  const { decide, shown } = person(["a", "a"])
  await decide(bash("npm test"))
  expect((await decide(bash("npm test", { mustAsk: true })))._tag).toBe("Decline")
  expect(shown[1]).not.toContain("lways")
})

it("lets always cover every change but one to a protected path", async () => {
  const { decide, shown } = person(["a", "a", "n"])
  const change = { access: "write", needs: ["write"] }
  expect([(await decide(change))._tag, (await decide(change))._tag]).toEqual(["Allow", "Allow"])
  const guarded = await decide({ ...change, needs: ["write", "protected"], caution: "It is protected." })
  expect([guarded._tag, shown.length]).toEqual(["Decline", 3])
  expect(shown[1]).toMatch(/It is protected\.\n\[y\]es, \[n\]o, or/)
})

it("says that a command would not be confined, even if a rule allows it", async () => {
  const { decide, shown } = person(["y"], await Effect.runPromise(Permissions.make({ allow: ["Shell(ls)"] })))
  expect([await decide(bash("ls")), shown]).toEqual([{ _tag: "Allow" }, []])
  expect(await decide(bash("ls", { needs: ["shell", "unconfined"] }))).toEqual({ _tag: "Allow", grant: ["unconfined"] })
  expect(shown[0]).toContain("would not be confined")
})

it("asks about each MCP tool that is neither read-only nor allowed by a rule", async () => {
  const { decide, shown } = person(["a"], await Effect.runPromise(Permissions.make({ allow: ["Mcp(db:ruled)"] })))
  const tags = []
  for (const [tool, hints] of [
    ["list", { readOnlyHint: true }],
    ["ruled", {}],
    ["add", {}],
    ["add", {}],
    ["drop", {}],
  ])
    tags.push((await decide({ access: "tool", needsApproval: false, mcp: { server: "db", tool, hints } }))._tag)
  expect([tags, shown.length]).toEqual([["Allow", "Allow", "Allow", "Allow", "Decline"], 2])
})

it("keeps a typed line separator in the draft", () => {
  const draft = new Draft([])
  for (const text of "a\u2028b\u2029c") draft.press(text, { sequence: text })
  expect(draft.take(false)).toBe("a\u2028b\u2029c")
})
