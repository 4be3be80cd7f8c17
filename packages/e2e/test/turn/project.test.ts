import { existsSync, writeFileSync } from "node:fs"
import { Agent, NodeAgent, Policy } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { NodeWorkspace } from "@caretwire/tools"
import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { open } from "../../../tools/test/workspace/support.ts"
import { say } from "./support.ts"

const FILES = {
  "AGENTS.md": "Be brief.",
  ".cursor/rules/ts.mdc": "---\nglobs: src/*.ts\n---\nUse tabs.",
  ".cursor/rules/db.mdc": "---\ndescription: On migrations\n---\nNever drop.",
  ".cursor/rules/manual.mdc": "Rhyme.",
  ".agents/skills/release/SKILL.md": "---\ndescription: Publishes\n---\nTag it.",
  "src/a.ts": "",
  "src/b.ts": "",
}
const read = (id, path) => ({ type: "read", id, path })
const policy = (call) => Effect.succeed(Policy.standard(call))

/** Each turn opens the folder anew, as another process would. */
const converse = async (replies, between = () => {}) => {
  const { root, at } = await open(FILES)
  return Effect.gen(function* () {
    for (const _ of replies) {
      yield* Agent.run({ prompt: "hi", conversation: "c", policy, workspace: yield* NodeWorkspace.make({ root }) })
      between(at)
    }
    const runs = (yield* Simulator.Simulator).runs()
    expect(runs.flatMap(({ violations }) => violations)).toEqual([])
    return runs
  }).pipe(
    Effect.provide(Layer.provideMerge(NodeAgent.layerMemory(), Simulator.layer({ replies, callGapMs: 0 }))),
    Effect.runPromise,
  )
}

const once = (...steps) => ({ times: 1, steps: [...steps, say("ok")] })

it("repeats the project ahead of the history, and no body that the model has to ask for", async () => {
  const [, { instructions }] = await converse([once(), once()])
  expect(instructions).toHaveLength(1)
  for (const text of ["Be brief.", "ts.mdc: src/*.ts", "db.mdc: On migrations", "SKILL.md: Publishes", "\nsrc/a.ts"])
    expect(instructions[0]).toContain(text)
  expect(instructions[0]).not.toMatch(/Use tabs|Never drop|Rhyme|Tag it/)
})

it("gives a glob's rule once when a file matches, and keeps the start of each request", async () => {
  let count = 0
  const reads = [read("1", "AGENTS.md"), read("2", "src/a.ts"), { type: "await" }, read("3", "src/b.ts")]
  const [, second, third, fourth] = await converse(
    [once(), once(...reads), once(read("4", "src/b.ts")), once()],
    (at) => writeFileSync(at(`new-${count++}`), ""),
  )
  expect(second.injections).toMatchObject([{ text: expect.stringContaining("Use tabs."), state: "delivered" }])
  expect(third.injections).toEqual([])
  expect(third.instructions.map((text) => text.includes("Use tabs."))).toEqual([false, true])
  expect(third.history.slice(0, second.history.length)).toEqual(second.history)
  expect(fourth.history.slice(0, third.history.length)).toEqual(third.history)
})

it("keeps the service's long output with the conversation, with no permission and no file", async () => {
  const path = "/caretwire/project/agent-tools/a1.txt"
  const [first, second] = await converse([
    once({ type: "write", id: "w", path, text: "one\ntwo\nthree\n", form: "direct" }),
    once({ ...read("r", path), offset: 2, limit: 1 }, read("other", path.replace("a1", "a2"))),
  ])
  expect(first.builtins).toMatchObject([{ id: "w", outcome: "success" }])
  expect(second.builtins.find(({ id }) => id === "r")).toMatchObject({ outcome: "success", text: "two\n" })
  expect(second.builtins.find(({ id }) => id === "other").outcome).not.toBe("success")
  expect(existsSync(path)).toBe(false)
})
