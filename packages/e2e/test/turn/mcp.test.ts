import { existsSync, readFileSync } from "node:fs"
import { Agent, NodeAgent } from "@caretwire/agent"
import { Simulator } from "@caretwire/simulator"
import { Permissions } from "@caretwire/tools"
import { Effect, Layer, Stream } from "effect"
import { expect, it } from "vitest"
import { open } from "../../../tools/test/workspace/support.ts"

const PNG = Buffer.from("\x89PNG\r\n\x1a\n\xff", "latin1")
const DOCUMENTS = {
  "a://jam": { mediaType: "text/plain", data: "Boil the plums." },
  "a://photo": { mediaType: "image/jpeg", data: PNG },
}

const servers = (more = {}) => ({
  offer: () =>
    Effect.succeed({ tools: [], instructions: [], resourceServers: ["pantry", "down"], notices: [], ...more }),
  listResources: (server) =>
    server === "down"
      ? Effect.fail("It is down.")
      : Effect.succeed(Object.keys(DOCUMENTS).map((uri) => ({ server, uri }))),
  readResource: (_, uri) => Effect.succeed(DOCUMENTS[uri]),
})

const list = (id, args) => ({ type: "list-resources", id, ...args })
const read = (id, uri, saveTo) => ({ type: "read-resource", id, server: "pantry", uri, ...(saveTo && { saveTo }) })

/** The turn's events, and what the service saw. */
const play = (steps, options) => {
  const replies = [{ steps: [...steps.flatMap((step) => [step, { type: "await" }]), { type: "text", text: "ok" }] }]
  return Effect.gen(function* () {
    const events = yield* Stream.runCollect(Agent.stream({ prompt: "hi", mcp: servers(), ...options }))
    const [run] = (yield* Simulator.Simulator).runs()
    expect(run.violations).toEqual([])
    return { events, run, outcomes: run.builtins.map(({ outcome }) => outcome) }
  }).pipe(
    Effect.provide(Layer.provideMerge(NodeAgent.layerMemory(), Simulator.layer({ replies, callGapMs: 0 }))),
    Effect.runPromise,
  )
}

it("lists and reads resources with no workspace, and one server's failure does not cost the other's list", async () => {
  const steps = [list("all"), list("one", { server: "down" }), read("text", "a://jam"), read("image", "a://photo")]
  const { run, outcomes, events } = await play([...steps, read("none", "a://none"), read("save", "a://jam", "jam.txt")])
  expect(outcomes).toEqual(["success", "error", "success", "success", "not_found", "rejected"])
  expect(run.builtins.map(({ text }) => text).join()).toMatch(/a:\/\/photo.*It is down.*Boil the plums.*image\/png/s)
  expect(events.filter(({ type }) => type === "tool-result")[2]).toMatchObject({
    name: "read_mcp_resource",
    content: [{ text: "Boil the plums." }],
  })
})

it("offers the resource tools only if a server has resources", async () => {
  expect((await play([list("a")], { mcp: servers({ resourceServers: [] }) })).outcomes).toEqual(["hidden"])
})

it("treats a download as a write", async () => {
  const [writable, readOnly] = [await open({}, { allow: ["write"] }), await open({}, { allow: [] })]
  const paths = ["photo.png", ".cursor/mcp.json", ".env", "../photo.png"]
  const { outcomes } = await play(
    paths.map((path, index) => read(`c${index}`, "a://photo", path)),
    { workspace: writable.workspace },
  )
  expect([outcomes, readFileSync(writable.at("photo.png"))]).toEqual([
    ["success", "rejected", "rejected", "rejected"],
    PNG,
  ])
  const refused = await play([read("a", "a://photo", "photo.png")], { workspace: readOnly.workspace })
  expect([refused.outcomes, existsSync(readOnly.at("photo.png"))]).toEqual([["rejected"], false])
})

it("keeps the resources of a denied server from the model", async () => {
  const deny = ["Mcp(pantry:*)"]
  const { workspace } = await open({}, { allow: ["write"], deny })
  const steps = [
    list("one", { server: "pantry" }),
    read("text", "a://jam"),
    read("save", "a://jam", "jam.txt"),
    list("all"),
  ]
  const policy = (await Effect.runPromise(Permissions.make({ deny }))).policy()
  const [byWorkspace, byPolicy] = [await play(steps, { workspace }), await play(steps.slice(0, 3), { policy })]
  expect([byWorkspace.outcomes, byPolicy.outcomes]).toEqual([
    ["rejected", "rejected", "rejected", "success"],
    ["rejected", "rejected", "rejected"],
  ])
  expect(byWorkspace.run.builtins[3].text).not.toMatch(/jam/)
})

it("passes on the servers' instructions and notices", async () => {
  const mcp = servers({ instructions: [{ server: "pantry", text: "Weigh first." }], notices: ["One is down."] })
  const { run, events } = await play([], { mcp })
  expect(JSON.stringify(run.rules)).toMatch(/pantry.*Weigh first/)
  expect(events).toContainEqual({ type: "notice", kind: "warning", text: "One is down." })
})

it("sends an image under the type of its bytes, and keeps the label of bytes that it does not know", async () => {
  const images = [PNG, Buffer.from("pixels")].map((data) => ({ type: "image", mediaType: "image/jpeg", data }))
  const tools = [{ name: "snap", run: () => Effect.succeed({ content: images }) }]
  const { run } = await play([{ type: "call", id: "a", name: "snap", args: {} }], { images, tools })
  for (const sent of [run.images, run.results[0].images])
    expect(sent.map(({ mediaType }) => mediaType)).toEqual(["image/png", "image/jpeg"])
})

it("gives a tool a whole number as text, where its schema allows a string and no number", async () => {
  const text = { type: "string" }
  const cases = {
    plain: [text, 7, "7"],
    optional: [{ anyOf: [text, { type: "null" }] }, -7, "-7"],
    either: [{ type: ["string", "integer"] }, 7, 7],
    anything: [{ anyOf: [text, {}] }, 7, 7],
    choice: [{ enum: ["7", "8"] }, 7, "7"],
    nested: [
      { type: "array", items: { properties: { id: { $ref: "#/$defs/text" } } } },
      [{ id: 7, n: 7 }],
      [{ id: "7", n: 7 }],
    ],
  }
  const column = (index) => Object.fromEntries(Object.entries(cases).map(([name, row]) => [name, row[index]]))
  const parameters = { type: "object", properties: column(0), $defs: { text } }
  const tools = [{ name: "echo", parameters, run: (args) => Effect.succeed(JSON.stringify(args)) }]
  const { run } = await play([{ type: "call", id: "a", name: "echo", args: column(1) }], { tools })
  expect(JSON.parse(run.results[0].text)).toEqual(column(2))
})

it.each([1.5, 2 ** 60])("makes no text of %d, whose digits may not be the model's", async (id) => {
  const parameters = { type: "object", properties: { id: { type: "string" } } }
  const tools = [{ name: "echo", parameters, run: () => Effect.succeed("ran") }]
  const { run } = await play([{ type: "call", id: "a", name: "echo", args: { id } }], { tools })
  expect(run.results[0].text).toMatch(/not run[^]*string/)
})
