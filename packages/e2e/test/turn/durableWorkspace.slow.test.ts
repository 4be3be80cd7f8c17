import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Agent, Message, NodeAgent, Policy } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { open } from "../../../tools/test/workspace/support.ts"
import { say } from "./support.ts"

const job = { conversation: "c", turn: "job", prompt: "hi" }
const edit = { type: "edit", id: "e", path: "f", oldText: "one", newText: "ONE" }
const later = ({ needsApproval }) => Effect.succeed(needsApproval ? Policy.suspend : Policy.allow)

const play = (replies, program) =>
  Effect.gen(program).pipe(
    Effect.provide(Layer.provideMerge(NodeAgent.layerMemory(), Simulator.layer({ replies, callGapMs: 0 }))),
    Effect.runPromise,
  )
const waitingIn = (options) => Effect.map(Effect.flip(Agent.run({ ...job, ...options })), ({ reason }) => reason.calls)
const allowing = (calls) => Object.fromEntries(calls.map(({ id }) => [id, Policy.allow]))
const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").map(Message.textOf)

it("keeps the order of a batch across a suspension, and reports the whole turn's changes", async () => {
  const { workspace } = await open({ f: "one\n" }, { allow: [] })
  const steps = [
    { type: "write", id: "g", path: "g", text: "first", form: "direct" },
    { type: "write", id: "f", path: "h", text: "second", form: "direct" },
    { type: "read", id: "r", path: "h" },
  ]
  await play([{ steps }, { steps: [say("done")] }], function* () {
    const policy = (call) => (call.args.path === "g" ? Effect.succeed(Policy.allow) : later(call))
    const calls = yield* waitingIn({ workspace, policy })
    expect(calls).toMatchObject([{ name: "write", args: { path: "h" } }])
    const finish = yield* Agent.run({ ...job, workspace, decisions: allowing(calls) })
    expect([resultsIn(finish)[2], finish.changedFiles.map(({ path }) => path)]).toEqual(["second", ["g", "h"]])
  })
})

it("lets the edits behind a suspended call wait with it, and makes them in order", async () => {
  const { workspace, root } = await open({ f: "one\n2\n3\n4\n5\nsix\n", g: "one\n" }, { allow: [] })
  const steps = [edit, { ...edit, id: "e2", oldText: "six", newText: "SIX" }, { ...edit, id: "e3", path: "g" }]
  const texts = () => ["f", "g"].map((path) => readFileSync(join(root, path), "utf8"))
  await play([{ steps }, { steps: [say("done")] }], function* () {
    const policy = (call) => (call.id === "e3" ? Effect.succeed(Policy.allow) : later(call))
    const calls = yield* waitingIn({ workspace, policy })
    expect([calls.map(({ id }) => id), texts()[1]]).toEqual([["e", "e2"], "one\n"])
    yield* Agent.run({ ...job, workspace, policy, decisions: allowing(calls) })
    expect(texts()).toEqual(["ONE\n2\n3\n4\n5\nSIX\n", "ONE\n"])
  })
})

it.each([
  ["overlaps a later change", "uno\n", undefined, /read/i],
  ["is denied by then", "one\n", "Frozen.", /Frozen/],
])("does not make an approved edit that %s", async (_, text, denial, words) => {
  const { workspace, root } = await open({ f: "one\n" }, { allow: [] })
  await play([{ steps: [edit] }, { steps: [say("done")] }], function* () {
    const decisions = allowing(yield* waitingIn({ workspace, policy: later }))
    writeFileSync(join(root, "f"), text)
    const assess = () => Effect.succeed({ needs: ["write"], denial })
    const finish = yield* Agent.run({ ...job, workspace: { ...workspace, assess }, decisions })
    expect([resultsIn(finish), readFileSync(join(root, "f"), "utf8")]).toEqual([[expect.stringMatching(words)], text])
  })
})

it("asks again about an approved call that has come to need more", async () => {
  const { workspace } = await open({ f: "one\n" }, { allow: [] })
  await play([{ steps: [edit] }], function* () {
    const decisions = allowing(yield* waitingIn({ workspace, policy: later }))
    const assess = () => Effect.succeed({ needs: ["protected"] })
    const calls = yield* waitingIn({ workspace: { ...workspace, assess }, policy: later, decisions })
    expect(calls).toMatchObject([{ name: "edit", needs: ["protected"] }])
  })
})

it("gets an edit made under a policy that suspends its read too", async () => {
  const { workspace, root } = await open({ f: "one\n" }, { allow: [] })
  await play([{ steps: [edit] }, { steps: [{ ...edit, id: "again" }] }, { steps: [say("done")] }], function* () {
    const options = { workspace, policy: () => Effect.succeed(Policy.suspend) }
    const read = yield* waitingIn(options)
    const change = yield* waitingIn({ ...options, decisions: allowing(read) })
    yield* Agent.run({ ...job, ...options, decisions: allowing(change) })
    expect([read[0].name, change[0].name, readFileSync(join(root, "f"), "utf8")]).toEqual(["read", "edit", "ONE\n"])
  })
})
