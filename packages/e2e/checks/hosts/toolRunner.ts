/** The tool loop of Anthropic's SDK, which first tries to keep the chat on the server, as a thread. */
import assert from "node:assert/strict"
import { test } from "node:test"
import Anthropic from "@anthropic-ai/sdk"
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod"
import { z } from "zod"
import { call, page, say, user } from "./kit.ts"

const setup = page("anthropic", "@anthropic-ai/sdk")

const lookup = betaZodTool({
  name: "lookup",
  description: "Looks a key up",
  inputSchema: z.object({ key: z.string() }),
  run: ({ key }) => key.toUpperCase(),
})
const lookUp = (key: string) => [call(key, "lookup", { key }), { type: "await" } as const]

await test("toolRunner", async (t) => {
  const me = await user(t, setup)
  await me.serve()
  process.env = me.env
  const start = (content: string, stream: boolean) =>
    new Anthropic().beta.messages.toolRunner({
      model: "claude-for-the-alias",
      max_tokens: 1024,
      tools: [lookup],
      messages: [{ role: "user", content }],
      stream,
    })
  const answerOf = async (runner: ReturnType<typeof start>) =>
    (await runner.runUntilDone()).content.find((block) => block.type === "text")?.text

  for (const stream of [false, true]) {
    await t.test(`finishes three steps with calls on one Run (stream: ${stream})`, async () => {
      const before = me.runs().length
      me.add({ steps: [...["a", "b", "c"].flatMap(lookUp), say("{{a}}{{b}}{{c}}")] })
      assert.equal(await answerOf(start(`Look them up (${stream})`, stream)), "ABC")
      assert.equal(me.runs().length, before + 1)
    })

    await t.test(`compacts when it is asked to (stream: ${stream})`, async () => {
      me.add({ steps: [say("The user likes plums.")] })
      me.add({ steps: [say("Plums.")] })
      const runner = start("A long story", stream)
      runner.compactBeforeNextTurn()
      assert.equal(await answerOf(runner), "Plums.")
      const { history, prompt } = me.runs().at(-1) ?? assert.fail()
      assert.match(JSON.stringify([history, prompt]), /^(?!.*long story).*likes plums/)
    })
  }
})
