import { getEventListeners } from "node:events"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { AgentError, createClient, createSteering, type Tool, ToolError } from "@caretwire/adapters/PromiseClient"
import type { Step } from "@caretwire/simulator/Scenario"
import { expect, it, onTestFinished, vi } from "vitest"
import { z } from "zod"
import { call, LOOKUP, PNG, say, simulate } from "./support.ts"

const start = async (...steps: ReadonlyArray<Step>) => {
  const service = await simulate({ replies: [{ times: "always", steps }] })
  const client = createClient(service.options)
  onTestFinished(client.close)
  return { service, client }
}

const stalling = [say("So far"), { type: "stall" }] as const

it("sends what plain functions return or throw", async () => {
  const { service, client } = await start(call("text"), call("json"), call("image"), call("throw"), say("{{text}}"))
  const results: Record<string, unknown> = {
    text: "plain",
    json: Promise.resolve({ content: "not parts" }),
    image: { content: [{ type: "image", mediaType: "image/png", data: PNG }] },
  }
  const run: Tool["run"] = (_, { id }) => {
    if (id === "throw") throw new ToolError("It broke")
    return results[id]
  }
  expect((await client.run({ prompt: "go", tools: [{ ...LOOKUP, run }] })).text).toBe("plain")
  expect(service.runs()[0]?.results.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { images: [{ mediaType: "image/png" }] },
    { text: '{"content":"not parts"}' },
    { text: "plain" },
    { isError: true, text: expect.stringContaining("It broke") },
  ])
})

it.each([
  ["a thrown exception", () => Promise.reject(new Error("key")), "The tool failed unexpectedly.", ["Error: key"]],
  ["a returned exception", () => new Error("key"), "The tool failed unexpectedly.", ["Error: key"]],
  ["a ToolError with no message", () => new ToolError(), "ToolError", []],
  ["text marked as an error", () => ({ content: "No such city", isError: true }), "No such city", []],
])("makes an error result of %s", async (_, run, text, exceptions) => {
  const { service, client } = await start(call("a"), say("Done"))
  const seen: Array<string> = []
  await client.run({ prompt: "go", tools: [{ ...LOOKUP, run }], onToolError: (error) => seen.push(String(error)) })
  expect(service.runs()[0]?.results).toMatchObject([{ isError: true, text: expect.stringContaining(text) }])
  expect(seen).toEqual(exceptions)
})

it("lets a default onToolError choose what the model is told", async () => {
  const { service } = await start(call("a"), say("{{a}}"))
  const client = createClient({
    ...service.options,
    defaults: { onToolError: (error, { name }) => Promise.reject(new ToolError(`${name}: ${String(error)}`)) },
  })
  onTestFinished(client.close)
  const { answer } = await client.run({ prompt: "go", tools: [{ ...LOOKUP, run: () => Promise.reject("full") }] })
  expect(answer).toContain(`${LOOKUP.name}: full`)
})

it("rejects with the exception of an async onEvent", async () => {
  const { client } = await start(say("1"))
  const error = new Error("The socket closed")
  await expect(client.generate({ prompt: "go", schema: {}, onEvent: () => Promise.reject(error) })).rejects.toBe(error)
})

it.each([
  [{ tools: [null] }, "run function"],
  [{ tools: [{ name: "a", execute: String }] }, "run function"],
  [{ tools: [{ name: "a", run: String, parameters: z.object({}) }] }, "z.toJSONSchema"],
  [{ limits: { maxCalls: 1 } }, "limits.maxCalls is not an option"],
  [{ workspace: { root: ".", allow: ["bash"] } }, "write, shell, network, unconfined"],
  [{ workspace: { root: ".", allow: "write" } }, "write, shell, network, unconfined"],
  [{ mcp: 7 }, "servers by name"],
  [{ mcp: { mcpServers: { a: { command: "node" } } } }, '"mcpServers" needs a command'],
  [{ mcp: { a: { command: "node", args: "a.js" } } }, '"a" needs a command'],
  [{ schema: { name: "city", strict: true, schema: { type: "string" } } }, 'inside "schema"'],
  [{ schema: undefined }, "must be an object"],
])("explains a mistake of an untyped caller: case %#", async (options, advice) => {
  const { service, client } = await start(say("1"))
  await expect(client.generate({ prompt: "go", schema: {}, ...options })).rejects.toMatchObject({
    reason: { _tag: "InvalidInput" },
    message: expect.stringContaining(advice),
  })
  expect(service.runs()).toEqual([])
})

it("takes null for no workspace or servers, and the JSON Schema that Zod writes", async () => {
  const { client } = await start(call("a"), say("{{a}}"))
  const tools = [{ ...LOOKUP, parameters: z.toJSONSchema(z.object({})), run: () => "ran" }]
  expect((await client.run({ prompt: "go", tools, workspace: null, mcp: null })).answer).toBe("ran")
})

it("checks an answer against a schema that is marked $async", async () => {
  const { client } = await start(say("1"))
  const generating = client.generate({ prompt: "go", schema: { $async: true, type: "string" }, repairs: 0 })
  await expect(generating).rejects.toMatchObject({ reason: { _tag: "InvalidOutput" } })
})

it.each([
  'Using {x} I get:\n{"a":1}',
  '{"a":1}\n\nNote that {a} is one.',
  'First try:\n{"a":2}\nNo, [rather]:\r\n{\r\n  "a": 1\r\n}\r\nThat is {all}.',
])("finds JSON on lines of its own among other brackets: %j", async (answer) => {
  const { client } = await start(say(answer))
  expect((await client.generate({ prompt: "go", schema: {}, repairs: 0 })).value).toEqual({ a: 1 })
})

it.each(['[\n{"a":1},\n{"a":2}\n', 'Here:\n{"list":\n[1]\n, broken }', '{"list": [1, 2]', '[{"a":1}'])(
  "takes no part of broken JSON for the answer: %j",
  async (answer) => {
    const { client } = await start(say(answer))
    await expect(client.generate({ prompt: "go", schema: {}, repairs: 0 })).rejects.toMatchObject({
      reason: { _tag: "InvalidOutput" },
    })
  },
)

it("streams events, continues from a history and lists models", async () => {
  const { service, client } = await start({ type: "thinking", text: "Hm" }, say("Hello"))
  const types: Array<string> = []
  for await (const event of client.stream("first")) if (event.type !== "usage") types.push(event.type)
  expect(types).toEqual(["thinking", "text", "finish"])
  await client.run({ prompt: "second", history: (await client.run("first")).messages })
  expect(JSON.stringify(service.runs()[2]?.history)).toContain("Hello")
  expect((await client.models()).source).toBe("live")
})

it("rejects with the AgentError itself", async () => {
  const { client } = await start(say("So far"), { type: "error", code: "unavailable" })
  const error: unknown = await client.run("go").catch((error: unknown) => error)
  expect(error).toBeInstanceOf(AgentError)
  expect(error).toMatchObject({ reason: { _tag: "ServiceFailure" }, partial: { text: "So far" } })
})

it("cancels the turn when the loop is left", async () => {
  const { service, client } = await start(...stalling)
  for await (const event of client.stream("go")) if (event.type === "text") break
  await service.allClosed()
  expect(service.runs()).toMatchObject([{ isCancelled: true }])
})

it("cancels on abort even while nobody reads, and then throws the reason", async () => {
  const { service, client } = await start(...stalling)
  const controller = new AbortController()
  const events = client.stream({ prompt: "go", signal: controller.signal })
  await events.next()
  controller.abort(new Error("Enough"))
  await service.allClosed()
  await expect(events.next()).rejects.toThrow("Enough")
})

it("passes an abort on to a running tool", async () => {
  const { client } = await start(call("a"))
  const controller = new AbortController()
  let toolSignal: AbortSignal | undefined
  const run: Tool["run"] = (_, { signal }) =>
    new Promise(() => {
      toolSignal = signal
      setImmediate(() => controller.abort())
    })
  const turn = client.run({ prompt: "go", tools: [{ ...LOOKUP, run }], signal: controller.signal })
  await expect(turn).rejects.toMatchObject({ name: "AbortError" })
  expect(toolSignal?.aborted).toBe(true)
})

it("leaves no listener on a signal that many turns share", async () => {
  const { client } = await start(say("Hello"))
  const { signal } = new AbortController()
  await client.run({ prompt: "go", signal })
  for await (const _ of client.stream({ prompt: "go", signal }));
  for await (const _ of client.stream({ prompt: "go", signal })) break
  expect(getEventListeners(signal, "abort")).toEqual([])
})

it("fails running and later turns once it is disposed of, and closes its connections", async () => {
  const { service, client } = await start(...stalling)
  const events = client.stream("go")
  await events.next()
  const failures = [events.next(), client.run("go")].map((turn) => expect(turn).rejects.toThrow("closed"))
  await client[Symbol.asyncDispose]()
  await Promise.all(failures)
  await expect(client.run("go")).rejects.toThrow("closed")
  await expect.poll(service.connections, { timeout: 5000 }).toBe(0)
})

it("asks a plain function to approve a web search", async () => {
  const { client } = await start({ type: "query", field: 2 }, say("Done"))
  const asked: Array<string> = []
  await client.run({ prompt: "go", approve: async ({ kind }) => asked.push(kind) > 0 })
  expect(asked).toEqual(["web-search"])
})

it("sends a result that merely has a content field as JSON, whole", async () => {
  const { client } = await start(call("a"), say("{{a}}"))
  const { text } = await client.run({ prompt: "go", tools: [{ ...LOOKUP, run: () => ({ content: [], page: 3 }) }] })
  expect(text).toBe('{"content":[],"page":3}')
})

it("keeps any other exception from the model, and logs it to standard error", async () => {
  const { client } = await start(call("a"), say("{{a}}"))
  const logged = vi.spyOn(console, "error").mockImplementation(() => {})
  onTestFinished(() => logged.mockRestore())
  const run = () => Promise.reject(new Error("password=hunter2"))
  expect((await client.run({ prompt: "go", tools: [{ ...LOOKUP, run }] })).text).not.toContain("hunter2")
  expect(logged.mock.calls.join()).toContain("hunter2")
})

it("lists a turn's changed files, shows them and takes them back", async () => {
  const root = mkdtempSync(join(tmpdir(), "caretwire-promise-"))
  onTestFinished(() => rmSync(root, { recursive: true }))
  writeFileSync(join(root, "a.txt"), "old\n")
  const { client } = await start(
    { type: "edit", id: "e", path: "a.txt", oldText: "old", newText: "new" },
    say("{{e}}"),
    say("\n{}"),
  )
  const workspace = { root, allow: ["write"] } as const
  const changedFiles = [{ path: "a.txt", change: "modified" }]
  expect(await client.run({ prompt: "go", workspace })).toMatchObject({ changedFiles })
  expect(await client.changes({ root })).toMatchObject([{ prompt: "go", status: "ended", changedFiles }])
  expect(await client.diff({ root })).toContain("-old\n+new\n")
  await expect(client.undo({ root, trun: "x" })).rejects.toThrow("trun is not an option")
  expect((await client.undo({ root })).restored).toEqual(changedFiles)
  expect(readFileSync(join(root, "a.txt"), "utf8")).toBe("old\n")
  await expect(client.undo({ root })).rejects.toMatchObject({ cause: { reason: { _tag: "NoTurn" } } })
  expect(await client.generate({ prompt: "go", schema: {}, workspace })).toMatchObject({ changedFiles })
})

it("edits a workspace once the policy has seen the diff", async () => {
  const root = mkdtempSync(join(tmpdir(), "caretwire-promise-"))
  onTestFinished(() => rmSync(root, { recursive: true }))
  writeFileSync(join(root, "a.txt"), "old\n")
  const { client } = await start(
    say("Looking."),
    { type: "edit", id: "e", path: "a.txt", oldText: "old", newText: "new" },
    say("{{e}}"),
  )
  const attempt = async (decision) => {
    const policy = async ({ diff }) => diff === undefined || (diff.includes("+new") && decision)
    const { answer } = await client.run({ prompt: "go", workspace: { root }, policy })
    return [answer, readFileSync(join(root, "a.txt"), "utf8")]
  }
  expect(await attempt({ decline: "Not today" })).toEqual([expect.stringMatching(/^(?!Looking).*Not today/), "old\n"])
  for (const notTrue of [false, undefined, "no"]) expect((await attempt(notTrue))[1]).toBe("old\n")
  expect((await attempt(true))[1]).toBe("new\n")
  for (const workspace of [{ root: join(root, "missing") }, root])
    await expect(client.run({ prompt: "go", workspace })).rejects.toMatchObject({ reason: { _tag: "InvalidInput" } })
})

it("honours needsApproval and limits", async () => {
  const { client } = await start(call("a"), { type: "await" }, call("b"), say("Done"))
  const run = vi.fn()
  await client.run({ prompt: "go", tools: [{ ...LOOKUP, run, needsApproval: async () => true }] })
  expect(run).not.toHaveBeenCalled()
  const limited = client.run({ prompt: "go", tools: [{ ...LOOKUP, run }], limits: { callsPerTurn: 1 } })
  await expect(limited).rejects.toMatchObject({ reason: { _tag: "CallLimit" } })
  expect(run).toHaveBeenCalledOnce()
})

it("answers a question and steers the turn", async () => {
  const questions = [{ id: "colour", prompt: "Which colour?" }]
  const { client } = await start(
    { type: "question", id: "q", questions },
    { type: "steer", id: "s" },
    say("{{q}} {{s}}"),
  )
  const steering = createSteering()
  let sent
  const onQuestion = async (form) => {
    sent = steering.send("and be brief")
    return [{ id: form.questions[0].id, text: "teal" }]
  }
  expect((await client.run({ prompt: "go", steering, onQuestion })).answer).toMatch(/teal.* and be brief/)
  expect([await sent, await steering.send("late")]).toEqual(["delivered", "undelivered"])
})

it.each([
  ["a JSON Schema", { type: "object", properties: { size: { type: "number" } } }, { size: 2 }],
  ["a Zod schema", z.object({ size: z.number().transform(BigInt) }), { size: 2n }],
])("has an answer repaired until it fits %s", async (_, schema, value) => {
  const service = await simulate({
    replies: ['{"size":"two"}', '{"size":2}', "[]"].map((text) => ({ steps: [say(text)] })),
  })
  const client = createClient(service.options)
  onTestFinished(client.close)
  expect((await client.generate({ prompt: "go", schema })).value).toEqual(value)
  expect(service.runs()[1]?.prompt).toMatch(/not valid:\n.*size.*number/)
  await expect(client.generate({ prompt: "go", schema, repairs: 0 })).rejects.toMatchObject({
    reason: { _tag: "InvalidOutput" },
  })
})

it("compacts a history past the ceiling, and a stored conversation on demand", async () => {
  const { client } = await start(say("Noted."))
  const settings = { conversation: "c", model: "claude-4.5-sonnet", historyCeiling: { entries: 12, bytes: 100_000 } }
  const types = new Set()
  for (let turn = 0; turn < 8; turn++)
    for await (const { type } of client.stream({ ...settings, prompt: `turn ${turn}`, compaction: true }))
      types.add(type)
  expect(types).toContain("compaction")
  expect(await client.compact("c")).toMatchObject({ type: "compaction", summary: expect.stringContaining("Noted.") })
})

it("applies permission rules before the policy, and takes a grant from it", async () => {
  const root = mkdtempSync(join(tmpdir(), "caretwire-promise-"))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  const commands = ["echo ruled", "printf granted", "ls", "echo a; rm x"]
  const { service, client } = await start(
    ...commands.map((command, id) => ({ type: "shell", id: `${id}`, command }) as const),
  )
  await client.run({
    prompt: "go",
    workspace: { root, allow: ["unconfined"] },
    permissions: { allow: ["Shell(echo)"], deny: ["Shell(rm)"] },
    policy: ({ id, needsApproval }) => (id === "1" || id === "3" ? { grant: ["network"] } : !needsApproval),
  })
  const heard = service.runs()[0]?.builtins.toSorted((a, b) => a.id.localeCompare(b.id))
  expect(heard?.map(({ text }) => text)).toEqual(
    ["ruled", "granted", "declined", "Shell(rm)"].map((text) => expect.stringContaining(text)),
  )
})

it("suspends a turn, reports its status, and takes plain decisions", async () => {
  const { client } = await start(call("a"), say("{{a}}"))
  const job = { conversation: "c", turn: "job" }
  const tools = [{ ...LOOKUP, run: (_, { idempotencyKey }) => idempotencyKey }]
  const turn = { ...job, prompt: "go", tools, policy: () => "suspend" }
  await expect(client.run(turn)).rejects.toMatchObject({ reason: { _tag: "Suspended", calls: [{ id: "a" }] } })
  await expect(client.run({ ...turn, decisions: { a: "yes" } })).rejects.toThrow(/decisions must be/)
  expect((await client.status(job)).status).toBe("suspended")
  expect((await client.run({ ...turn, decisions: { a: true } })).answer).toMatch(/^[\da-f-]{36}$/)
  expect((await client.cancel(job)).status).toBe("finished")
})
