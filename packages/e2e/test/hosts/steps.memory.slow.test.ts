/** What Steps holds between steps, measured on the heap of a process of its own. */
import { execFile } from "node:child_process"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { expect, it } from "vitest"
import { call, say, simulate } from "../../../adapters/test/support.ts"

const HOST = `
  import { Message, NodeAgent, Steps } from "caretwire"
  import { Effect, Stream } from "effect"
  const { prompt, count, options } = JSON.parse(process.argv[1])
  const mebibytes = () => (gc(), gc(), (process.memoryUsage().heapUsed + process.memoryUsage().external) / 2 ** 20)
  // Only the sleeps of a chat's hour are cut short, and only once every chat has ended.
  const [realTimeout, hours] = [setTimeout, []]
  globalThis.setTimeout = (run, ms) => (ms === 3_600_000 && hours.push(run), realTimeout(run, ms))
  await Effect.runPromise(Effect.provide(Effect.gen(function* () {
    const steps = yield* Steps.Steps
    const step = (text) => Stream.runDrain(steps.stream({ messages: [Message.user(text)], tools: [{ name: "lookup" }] }))
    yield* step(prompt)
    const before = mebibytes()
    for (let index = 0; index < count; index++) yield* step(Buffer.alloc(2 ** 20, prompt + index).toString())
    const held = mebibytes() - before
    for (const expire of hours) expire()
    yield* Effect.sleep(1)
    console.log(JSON.stringify({ held, left: mebibytes() - before }))
  }), NodeAgent.layer(options)))`

const measure = async (prompt: string, count: number, options = {}) => {
  const service = await simulate({
    isPlain: true,
    replies: [
      { when: "park", times: "always", steps: [call("a")] },
      { times: "always", steps: [say("Hi")] },
    ],
  })
  const task = JSON.stringify({ prompt, count, options: { ...service.options, batchWindow: 1, ...options } })
  const args = ["--expose-gc", "--input-type=module", "--eval", HOST, task]
  const cwd = fileURLToPath(new URL(".", import.meta.url))
  return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd })).stdout)
}

it("frees the history of ended chats after their hour", async () => {
  const { held, left } = await measure("chat", 20)
  expect(held).toBeGreaterThan(15)
  expect(left).toBeLessThan(8)
})

it("holds little more than maxParkedBytes for parked Runs", async () => {
  expect((await measure("park", 30, { maxParkedBytes: 12 * 2 ** 20 })).held).toBeLessThan(18)
})
