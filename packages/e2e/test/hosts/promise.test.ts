import { getEventListeners } from "node:events"
import { AgentError, createClient, type Tool } from "@caretwire/adapters/PromiseClient"
import type { Step } from "@caretwire/simulator/Scenario"
import { expect, it, onTestFinished } from "vitest"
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
    if (id === "throw") throw new Error("It broke")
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
