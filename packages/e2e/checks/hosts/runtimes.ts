/** The packed library and `caretwire serve` on Bun and Deno, with the program and the commands from their page. */
import assert from "node:assert/strict"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { test, type TestContext } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import OpenAI from "openai"
import { call, page, project, say, user } from "./kit.ts"

const setup = page("runtimes", "bun", "deno")
writeFileSync(join(project, "turn.ts"), setup.block("ts"))

const start = async (t: TestContext) => {
  const me = await user(t, setup)
  Object.assign(me.env, { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" })
  return me
}

for (const runtime of ["bun", "deno"]) {
  const [program = "", serve = ""] = setup.lines(new RegExp(`^${runtime} `))

  await test(`${runtime}: the library runs a turn with a tool over HTTP/2, and the process ends`, async (t) => {
    const me = await start(t)
    assert.match(await me.run(program, project), /clock gave \d{4}-/)
    assert.deepEqual(
      me.runs().map((run) => run.httpVersion),
      ["http2"],
    )
  })

  await test(
    `${runtime}: serve streams a tool loop, cancels for a client that leaves, and drains`,
    { timeout: 60_000 },
    async (t) => {
      const me = await start(t)
      const server = await me.serve(serve, project)
      const [baseURL, apiKey] = server.printed.split("\n").map((line) => line.split("=")[1])
      const { completions } = new OpenAI({ baseURL, apiKey }).chat
      const asking = (content: string) => ({ model: "composer-2.5", messages: [{ role: "user" as const, content }] })

      me.add({ steps: [call("a", "clock", {}), say("It is {{a}}.")] })
      const clock = { name: "clock", description: "The time", parameters: {}, function: () => "noon" }
      const loop = completions.runTools({
        ...asking("Time?"),
        stream: true,
        tools: [{ type: "function", function: clock }],
      })
      assert.equal(await loop.finalContent(), "It is noon.")

      me.add({ steps: [say("So far"), { type: "stall" }] })
      for await (const _ of await completions.create({ ...asking("Stall"), stream: true })) break
      while (me.openStreams() > 0) await sleep(10, undefined, { signal: t.signal })

      me.add({ steps: [say("So far"), { type: "delay", ms: 500 }, say(", so good.")] })
      const last = completions.stream(asking("Last"))
      await last.emitted("content")
      const stopped = server.stop()
      assert.equal(await last.finalContent(), "So far, so good.")
      assert.equal(await stopped, 143)
      assert.deepEqual(
        me.runs().map((run) => [run.httpVersion, run.isCancelled]),
        [
          ["http2", false],
          ["http2", true],
          ["http2", false],
        ],
      )
    },
  )
}
