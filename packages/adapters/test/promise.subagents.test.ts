import { expect, it, onTestFinished } from "vitest"
import { createClient } from "../src/PromiseClient.ts"
import { say, simulate } from "./support.ts"

const calling = (when, name) => ({ when, steps: [{ type: "call", id: name, name }, say(`{{${name}}}`)] })

const clientFor = async (replies, defaults) => {
  const service = await simulate({ replies, callGapMs: 0 })
  const client = createClient({ ...service.options, defaults })
  onTestFinished(client.close)
  return { client, service }
}

it("binds a turn that a tool starts, and asks the default policy once about each call", async () => {
  const asked = []
  const policy = ({ name }) => (asked.push(name), name === "nest")
  const replies = [calling("parent", "nest"), calling("child", "work")]
  const { client } = await clientFor(replies, { policy, permissions: { deny: ["Shell(rm)"] } })
  const run = async () => {
    await new Promise(setImmediate)
    return (await client.run({ prompt: "child", tools: [{ name: "work", run: () => "ran" }] })).answer
  }
  const events = []
  for await (const event of client.stream({ prompt: "parent", tools: [{ name: "nest", run }] })) events.push(event)
  expect([asked, events.at(-1).answer]).toEqual([["nest", "work"], expect.stringContaining("declined")])
  expect(events.filter(({ event }) => event?.type === "finish")).toHaveLength(1)
  expect((await client.run("alone")).type).toBe("finish")
})

it("ends such a turn with its parent, although the tool passed on no signal", async () => {
  const { client, service } = await clientFor([
    calling("parent", "nest"),
    { when: "child", steps: [say("a"), { type: "stall" }] },
  ])
  let child
  const run = () => (child = client.run("child"))
  for await (const { event } of client.stream({ prompt: "parent", tools: [{ name: "nest", run }] }))
    if (event?.type === "text") break
  await expect(child).rejects.toMatchObject({ reason: { _tag: "Incomplete" }, code: "canceled" })
  await service.allClosed()
})
